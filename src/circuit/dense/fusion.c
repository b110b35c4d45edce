/* With a tile in cache, arithmetic is the limit. Per amplitude a gate on one qubit takes 4
 * multiply-adds, with all the phases before it; a dense gate on two takes 16, and on three 32. So
 * fusion stops at two qubits, and a pair becomes dense only when its gates hold more than one
 * entangler and do not multiply out to a diagonal. */
#include "circuit/dense/fusion.h"

#include <math.h>

#include "base/memory.h"

typedef struct matrix2 {
    ud_complex m[4];
} matrix2;

static const matrix2 identity = {{1, 0, 0, 1}};

/* A run of gates on one pair of qubits. */
typedef struct block {
    matrix2 lead[2];        /* what came before on each of core.targets */
    ud_operator core;        /* from the first gate on both qubits to the last */
    const ud_operator *only; /* the core's one gate, while it has just one */
} block;

typedef struct fuser {
    matrix2 pending[UD_MASK_BITS]; /* one-qubit gates since the qubit's last wider one */
    block *open[UD_MASK_BITS];
    block blocks[UD_MASK_BITS]; /* by their lower qubit */
    ud_operator_list *fused;
} fuser;

/* Writes a diagonal as one phase for each subset of its targets. */
static undula_status emit_phases(fuser *f, const ud_operator *gate)
{
    int rows = ud_operator_rows(gate);
    ud_complex phase[4];
    for (int row = 0; row < rows; row++) {
        phase[row] = gate->matrix[row * rows + row];
        for (int subset = 0; subset < row; subset++)
            if (!(subset & ~row)) phase[row] *= conj(phase[subset]);
        phase[row] /= sqrt(ud_norm(phase[row]));
        if (ud_negligible(phase[row] - 1)) continue;
        ud_operator term = {.controls = gate->controls | ud_operator_row_bits(gate, row),
                           .matrix = {phase[row]}};
        UD_TRY(ud_operator_append(f->fused, &term));
    }
    return UNDULA_OK;
}

static undula_status emit(fuser *f, const ud_operator *gate)
{
    if (ud_matrix_is_diagonal(gate->matrix, ud_operator_rows(gate))) return emit_phases(f, gate);
    return ud_operator_append(f->fused, gate);
}

/* Leaves `matrix` as the identity. */
static undula_status emit_single(fuser *f, int qubit, matrix2 *matrix)
{
    const ud_complex *m = matrix->m;
    if (m[0] == 1 && m[1] == 0 && m[3] == 1) return UNDULA_OK;
    ud_operator gate = {.target_count = 1, .targets = {qubit}, .matrix = {m[0], m[1], m[2], m[3]}};
    *matrix = identity;
    return emit(f, &gate);
}

/* The 4x4 matrix of one gate on each qubit of a pair. */
static void side_by_side(const matrix2 *low, const matrix2 *high, ud_complex *matrix)
{
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            matrix[4 * row + column] =
                low->m[2 * (row % 2) + column % 2] * high->m[2 * (row / 2) + column / 2];
}

/* The 4x4 matrix of a gate that involves both qubits of `pair` and no other. */
static void widen(const ud_operator *gate, const ud_operator *pair, ud_complex *matrix)
{
    int rows = ud_operator_rows(gate), place[4];
    for (int row = 0; row < rows; row++) {
        uint64_t bits = gate->controls | ud_operator_row_bits(gate, row);
        place[row] = (int)((bits >> pair->targets[0] & 1) + 2 * (bits >> pair->targets[1] & 1));
    }
    for (int i = 0; i < 16; i++) matrix[i] = i % 5 == 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            matrix[4 * place[row] + place[column]] = gate->matrix[rows * row + column];
}

static void absorb_pending(fuser *f, ud_operator *core)
{
    matrix2 *low = &f->pending[core->targets[0]], *high = &f->pending[core->targets[1]];
    ud_complex both[16];
    side_by_side(low, high, both);
    ud_matrix_follow(core->matrix, both, 4);
    *low = *high = identity;
}

static undula_status emit_dense(fuser *f, block *run)
{
    absorb_pending(f, &run->core);
    ud_operator gate = run->core;
    side_by_side(&run->lead[0], &run->lead[1], gate.matrix);
    ud_matrix_follow(gate.matrix, run->core.matrix, 4);
    return emit(f, &gate);
}

/* CX is H CZ H, and a Hadamard costs nothing next to another gate that mixes the same qubit. */
static bool absorb_hadamards(matrix2 *before, matrix2 *after)
{
    if (ud_matrix_is_diagonal(before->m, 2) && ud_matrix_is_diagonal(after->m, 2)) return false;
    const double root = sqrt(0.5);
    matrix2 hadamard = {{root, root, root, -root}};
    ud_matrix_follow(before->m, hadamard.m, 2);
    ud_matrix_follow(hadamard.m, after->m, 2);
    *after = hadamard;
    return true;
}

static undula_status close_block(fuser *f, int qubit)
{
    block *run = f->open[qubit];
    if (!run) return UNDULA_OK;
    const int *pair = run->core.targets;
    f->open[pair[0]] = f->open[pair[1]] = NULL;

    bool controlled = run->only && run->only->target_count < 2;
    if (!controlled && !ud_matrix_is_diagonal(run->core.matrix, 4)) return emit_dense(f, run);

    ud_operator gate = controlled ? *run->only : run->core;
    int target = gate.targets[0];
    if (ud_operator_is_flip(&gate) &&
        absorb_hadamards(&run->lead[target == pair[1]], &f->pending[target]))
        gate = (ud_operator){.controls = gate.controls | ud_bit(target), .matrix = {-1}};
    for (int i = 0; i < 2; i++) UD_TRY(emit_single(f, pair[i], &run->lead[i]));
    return emit(f, &gate);
}

static undula_status add_pair(fuser *f, const ud_operator *gate, uint64_t qubits)
{
    int low = ud_pop_bit(&qubits), high = ud_lowest_bit(qubits);
    block *run = f->open[low];
    if (run && run == f->open[high]) {
        ud_complex matrix[16];
        widen(gate, &run->core, matrix);
        absorb_pending(f, &run->core);
        ud_matrix_follow(run->core.matrix, matrix, 4);
        run->only = NULL;
        return UNDULA_OK;
    }
    UD_TRY(close_block(f, low));
    UD_TRY(close_block(f, high));
    run = f->open[low] = f->open[high] = &f->blocks[low];
    *run = (block){.lead = {f->pending[low], f->pending[high]},
                   .core = {.target_count = 2, .targets = {low, high}},
                   .only = gate};
    widen(gate, &run->core, run->core.matrix);
    f->pending[low] = f->pending[high] = identity;
    return UNDULA_OK;
}

static undula_status flush(fuser *f, uint64_t qubits)
{
    for (uint64_t left = qubits; left;) UD_TRY(close_block(f, ud_pop_bit(&left)));
    while (qubits) {
        int qubit = ud_pop_bit(&qubits);
        UD_TRY(emit_single(f, qubit, &f->pending[qubit]));
    }
    return UNDULA_OK;
}

static undula_status fuse_all(fuser *f, const ud_operator_list *gates)
{
    for (size_t i = 0; i < gates->count; i++) {
        const ud_operator *gate = &gates->items[i];
        uint64_t qubits = gate->controls | ud_operator_targets(gate);
        if (gate->target_count == 1 && !gate->controls) {
            ud_matrix_follow(f->pending[gate->targets[0]].m, gate->matrix, 2);
        } else if (ud_bit_count(qubits) == 2) {
            UD_TRY(add_pair(f, gate, qubits));
        } else {
            UD_TRY(flush(f, qubits));
            UD_TRY(emit(f, gate));
        }
    }
    return flush(f, UINT64_MAX);
}

undula_status ud_fuse(const ud_operator_list *gates, ud_operator_list *fused)
{
    fuser *f = ud_alloc(1, sizeof *f);
    if (!f) return UNDULA_ENOMEM;
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) {
        f->pending[qubit] = identity;
        f->open[qubit] = NULL;
    }
    f->fused = fused;
    fused->count = 0;
    undula_status status = fuse_all(f, gates);
    ud_free(f);
    return status;
}
