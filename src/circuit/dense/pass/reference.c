/* The definition of right: one gate at a time, over the whole state, in double. */
#include "base/memory.h"
#include "circuit/dense/state.h"

#define GATES_BETWEEN_REPORTS 256 /* on a state of one block */
#define MAX_ROWS (1 << UD_OPERATOR_MAX_TARGETS)

static void apply_gate(ud_complex *amplitudes, uint64_t count, const ud_operator *gate)
{
    const ud_complex *matrix = ud_operator_matrix(gate);
    int rows = ud_operator_rows(gate);
    uint64_t targets = ud_operator_targets(gate), row_bits[MAX_ROWS];
    for (int row = 0; row < rows; row++) row_bits[row] = ud_operator_row_bits(gate, row);

    for (uint64_t index = 0; index < count; index++) {
        if ((index & targets) || (index & gate->controls) != gate->controls) continue;
        ud_complex before[MAX_ROWS];
        for (int row = 0; row < rows; row++) before[row] = amplitudes[index | row_bits[row]];
        for (int row = 0; row < rows; row++) {
            ud_complex sum = 0;
            for (int column = 0; column < rows; column++)
                sum += matrix[row * rows + column] * before[column];
            amplitudes[index | row_bits[row]] = sum;
        }
    }
}

static void lay_out(ud_state *state, int tile_bits)
{
    (void)tile_bits;
    state->precision = UD_DOUBLE;
}

static undula_status open_state(ud_state *state)
{
    ud_complex *amplitudes = ud_alloc_zeroed(ud_state_bytes(state), 1);
    if (!amplitudes) return UNDULA_ENOMEM;
    amplitudes[0] = 1;
    state->amplitudes = amplitudes;
    return UNDULA_OK;
}

static undula_status apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    const ud_operator_list *gates = request->gates;
    for (size_t i = 0; i < gates->count; i++) {
        if (state->qubits > UD_BLOCK_BITS || i % GATES_BETWEEN_REPORTS == 0)
            UD_TRY(ud_progress(&state->job->monitor, ud_span_part(span, 0, i, gates->count).to));
        apply_gate(state->amplitudes, ud_bit(state->qubits), &gates->items[i]);
    }
    state->steps += gates->count;
    return UNDULA_OK;
}

static undula_status weigh(const ud_state *state, double *weights)
{
    const ud_complex *amplitudes = state->amplitudes;
    for (size_t block = 0; block < ud_state_blocks(state); block++) {
        weights[block] = 0;
        for (size_t i = 0; i < UD_BLOCK; i++)
            weights[block] += ud_norm(amplitudes[block * UD_BLOCK + i]);
    }
    return UNDULA_OK;
}

const ud_state_engine ud_reference_state = {lay_out, open_state, apply, .weigh = weigh};
