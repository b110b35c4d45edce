/* Gradients by shift rules. A value is a trigonometric polynomial in the angle of any gate that
 * runs at most once, whatever noise and branches surround it, so a few shifted values give its
 * slope. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/paulis/paulis.h"
#include "circuit/observe/gradient.h"
#include "circuit/observe/rounds.h"

#define PI 3.14159265358979323846
/* How many shifted rows run together. */
#define BATCH 256

typedef struct shift {
    size_t input; /* that moves the angle */
    ud_formula angle;
    double by, share;
} shift;

typedef struct shifter {
    const ud_gradient_job *asked;
    undula_circuit *circuit; /* the wired one, with a further input added to each angle */
    size_t width;
    UD_LIST(shift) shifts;
    double *inputs, *values; /* of a batch */
    uint64_t *bits;          /* all 0 */
} shifter;

/* Whether the formula's derivatives by the inputs may differ from branch to branch. */
static bool slope_reads_bits(const ud_formulas *list, ud_formula formula)
{
    const ud_node *node = &list->nodes[formula];
    if (!node->reads_inputs || !node->reads_bits) return false;
    bool is_scaled = node->kind == UD_NODE_MULTIPLY || node->kind == UD_NODE_DIVIDE;
    if (node->kind == UD_NODE_ADD || node->kind == UD_NODE_SUBTRACT)
        return slope_reads_bits(list, node->left) || slope_reads_bits(list, node->right);
    if (node->kind == UD_NODE_NEGATE || (is_scaled && !list->nodes[node->right].reads_bits &&
                                         !list->nodes[node->right].reads_inputs))
        return slope_reads_bits(list, node->left);
    if (node->kind == UD_NODE_MULTIPLY && !list->nodes[node->left].reads_bits &&
        !list->nodes[node->left].reads_inputs)
        return slope_reads_bits(list, node->right);
    return true;
}

/* In halves: the differences between the frequencies of the gate's matrix. */
static unsigned value_frequencies(const ud_operation *operation, int angle)
{
    const ud_gate *gate = &ud_gates[operation->gate.index];
    unsigned own = ud_gate_frequencies(gate, angle), differences = 0;
    if (operation->controls || gate->controls) own |= 1U << 2;
    for (uint64_t left = own; left;) differences |= own >> ud_pop_bit(&left);
    return differences & ~1U;
}

/* The slope at 0 of a polynomial of degree n, from 2n values evenly spaced around its period. */
static undula_status add_rule(shifter *s, shift point, unsigned frequencies)
{
    if (!frequencies) return UNDULA_OK;
    int unit = frequencies & 0xA ? 1 : frequencies & 4 ? 2 : 4;
    int degree = (31 - __builtin_clz(frequencies)) / unit;
    for (int k = 0; k < 2 * degree; k++) {
        double phase = (2 * (k - degree) + 1) * PI / (2 * degree), sine = sin(phase / 2);
        point.by = 2 * phase / unit;
        point.share = ((k + degree) % 2 ? -unit : unit) / (8 * degree * sine * sine);
        UD_TRY(UD_LIST_ADD(s->shifts, &point, 1));
    }
    return UNDULA_OK;
}

static undula_status add_gate(shifter *s, ud_operation *operation)
{
    undula_circuit *circuit = s->circuit;
    const ud_gate *gate = &ud_gates[operation->gate.index];
    /* Gates may share their angles. */
    ud_angle angles[UD_GATE_MAX_ANGLES];
    memcpy(angles, circuit->angles.items + operation->gate.angles,
           (size_t)gate->parameters * sizeof *angles);
    for (uint64_t left = ud_angles_with_inputs(circuit, operation); left; s->width++) {
        int i = ud_pop_bit(&left);
        if (slope_reads_bits(&circuit->formulas, angles[i].formula))
            return ud_fail(
                UNDULA_EINVAL,
                "there is no gradient for a gate '%s' whose angle mixes inputs with "
                "measured bits other than by a sum; put a gate in each branch of an 'if'",
                gate->name);
        UD_TRY(add_rule(s, (shift){s->width, angles[i].formula, 0, 0},
                        value_frequencies(operation, i)));
        ud_formula input;
        UD_TRY(ud_formula_input(&circuit->formulas, (uint32_t)s->width, &input));
        UD_TRY(ud_formula_combine(&circuit->formulas, UD_NODE_ADD, angles[i].formula, input,
                                  &angles[i].formula));
    }
    operation->gate.angles = circuit->angles.count;
    return UD_LIST_ADD(circuit->angles, angles, (size_t)gate->parameters);
}

static undula_status add_gates(shifter *s)
{
    undula_circuit *circuit = s->circuit;
    size_t loop_start = SIZE_MAX;
    for (size_t i = circuit->operations.count; i--;) {
        ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_JUMP)
            loop_start = UD_MIN(loop_start, operation->jump.to);
        if (operation->kind == UD_OPERATION_ASSIGN &&
            circuit->formulas.nodes[operation->assign.value].reads_inputs)
            return ud_fail(UNDULA_EINVAL,
                           "there is no gradient for a circuit that keeps an input in a variable "
                           "while it runs; write the input in the gates' angles instead");
        if (!ud_angles_with_inputs(circuit, operation)) continue;
        if (loop_start <= i)
            return ud_fail(UNDULA_EINVAL,
                           "there is no gradient for a gate '%s' with inputs in a loop that "
                           "measurements end; repeat it a fixed number of times, under an 'if'",
                           ud_gates[operation->gate.index].name);
        UD_TRY(add_gate(s, operation));
    }
    return UNDULA_OK;
}

static undula_status run_batch(const shifter *s, const ud_carrier_setup *setup, size_t row,
                               size_t first, size_t count)
{
    const ud_value_table *table = &s->asked->table;
    const ud_values values = {table->inputs + row * table->width, s->bits};
    const shift *shifts = s->shifts.items + first;
    size_t sums = table->sums->count;
    memset(s->inputs, 0, count * s->width * sizeof *s->inputs);
    for (size_t i = 0; i < count; i++) {
        memcpy(s->inputs + i * s->width, values.inputs, table->width * sizeof *s->inputs);
        s->inputs[i * s->width + shifts[i].input] = shifts[i].by;
    }
    const ud_value_table batch = {table->sums,       s->inputs,         count,
                                  s->width,          s->values,         s->values + count * sums,
                                  table->host_bytes, .is_made_up = true};
    double error;
    UD_TRY(ud_values_by_row(s->asked->kind, setup, &batch, &error));
    for (size_t i = 0; i < count; i++)
        for (size_t sum = 0; sum < sums; sum++)
            UD_TRY(ud_formula_differentiate(
                &s->circuit->formulas, shifts[i].angle, &values,
                shifts[i].share * (s->values[i * sums + sum] - table->sums->constants[sum]),
                s->asked->gradient + (row * sums + sum) * table->width));
    return UNDULA_OK;
}

static undula_status run_batches(shifter *s)
{
    ud_stand_in stand_in;
    const ud_carrier_setup *setup = ud_stand_in_for(&stand_in, s->asked->setup, s->circuit);
    ud_job *job = setup->job;
    size_t batches = (s->shifts.count + BATCH - 1) / BATCH, total = s->asked->table.rows * batches;
    bool was_repeating = job->is_repeating;
    undula_status status = UNDULA_OK;
    job->is_repeating = true;
    for (size_t i = 0; !status && i < total; i++) {
        size_t first = i % batches * BATCH;
        ud_progress_range outer = ud_progress_narrow(&job->monitor, i, total);
        status = run_batch(s, setup, i / batches, first, UD_MIN(BATCH, s->shifts.count - first));
        status = ud_blame_row(setup->task, s->asked->table.first_row + i / batches, status);
        ud_progress_restore(&job->monitor, outer);
    }
    job->is_repeating = was_repeating;
    return status;
}

static undula_status differentiate(shifter *s, const undula_circuit *wired)
{
    UD_TRY(ud_circuit_derive(wired, &s->circuit));
    for (size_t i = 0; i < wired->operations.count; i++) {
        const ud_operation *operation = &wired->operations.items[i];
        UD_TRY(ud_circuit_add(s->circuit, *operation, ud_operation_qubits(wired, operation)));
    }
    UD_TRY(add_gates(s));

    size_t rows = UD_MIN(BATCH, s->shifts.count) + 1, sums = s->asked->table.sums->count;
    UD_TRY(ud_job_reserve(s->asked->setup->job,
                          s->asked->table.host_bytes +
                              (double)rows * (double)(s->width + 2 * sums) * sizeof(double),
                          0, "the gradient", "use fewer gates or observables"));
    s->inputs = ud_alloc(rows, (s->width + 1) * sizeof *s->inputs);
    s->values = ud_alloc(rows, 2 * sums * sizeof *s->values);
    s->bits = ud_alloc_zeroed(ud_bit_words(wired->clbits) + 1, sizeof *s->bits);
    if (!s->inputs || !s->values || !s->bits) return UNDULA_ENOMEM;
    UD_TRY(run_batches(s));
    ud_job_explain(s->asked->setup->job,
                   "gradient: by shift rules, in %zu more runs for each row of inputs, which %s",
                   s->shifts.count,
                   s->asked->setup->task->shots ? "scatter as the value does" : "are exact");
    return UNDULA_OK;
}

undula_status ud_gradient_by_shifts(const ud_gradient_job *asked)
{
    shifter s = {.asked = asked, .width = asked->table.width};
    undula_status status = differentiate(&s, asked->setup->task->wiring->circuit);
    undula_circuit_destroy(s.circuit);
    ud_free(s.shifts.items);
    ud_free(s.inputs);
    ud_free(s.values);
    ud_free(s.bits);
    return status;
}
