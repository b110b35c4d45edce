#include "circuit/observe/rounds.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define QUARTER_TURN 1.57079632679489661923
/* A round stops looking after this many operations in a row that it can do nothing with. */
#define PATIENCE 512
/* More strings than this are not carried through a Clifford gate. */
#define MOST_CARRIED 1024
/* Up to this many controls are written as Z strings. More make a pass of their own. */
#define MOST_EXPANDED_CONTROLS 4

typedef struct ud_gate_notes {
    ud_gate_facts facts;
    bool is_clifford; /* of a gate without angles */
    ud_clifford_map map;
} notes;

/* The qubits on which something has a part in X, in Y and in Z. */
typedef struct axes {
    uint64_t x, y, z;
} axes;

typedef struct planner {
    ud_rounds *out;
    const undula_circuit *circuit;
    const ud_pauli_subject *subject;
    bool *is_waiting; /* for each operation: it has a generator that no round has taken */
    size_t waiting;

    UD_LIST(ud_pauli_string) strings; /* this round's */
    axes collected, blocked;          /* of those, and of the operations that it leaves */
    uint64_t controls;                /* of those strings */
} planner;

static axes joined(axes a, axes b)
{
    return (axes){a.x | b.x, a.y | b.y, a.z | b.z};
}

/* If not, they commute. */
static bool clash(axes a, axes b)
{
    return (a.x & (b.y | b.z)) | (a.y & (b.x | b.z)) | (a.z & (b.x | b.y));
}

static axes axes_of_string(ud_pauli_string s)
{
    return (axes){s.x & ~s.z, s.x & s.z, (s.z & ~s.x) | s.controls};
}

static uint64_t mask_of(const uint32_t *qubits, size_t count)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++) mask |= ud_bit((int)qubits[i]);
    return mask;
}

static ud_pauli_string place_string(int local, const uint32_t *qubits)
{
    ud_pauli_string string = {0};
    for (int i = 0; i < 2; i++) {
        if (local >> i & 1) string.x |= ud_bit((int)qubits[i]);
        if (local >> i & 4) string.z |= ud_bit((int)qubits[i]);
    }
    return string;
}

static size_t controls_of(const ud_operation *operation)
{
    bool is_gate = operation->kind == UD_OPERATION_GATE;
    return operation->controls + (is_gate ? (size_t)ud_gates[operation->gate.index].controls : 0);
}

/* `gate` is NULL for any other operation. */
static axes axes_of_operation(const ud_operation *operation, const uint32_t *qubits,
                              const notes *gate)
{
    size_t controls = controls_of(operation);
    uint64_t all = mask_of(qubits, operation->qubit_count);
    if (operation->kind == UD_OPERATION_DIAGONAL || operation->kind == UD_OPERATION_ORACLE)
        return (axes){.z = all};
    axes used = {.z = mask_of(qubits, controls)};
    if (!gate) return (axes){all ^ used.z, all ^ used.z, all};
    for (uint64_t left = gate->facts.strings; left;)
        used = joined(used, axes_of_string(place_string(ud_pop_bit(&left), qubits + controls)));
    return used;
}

static bool can_be_clifford(const ud_gate *gate)
{
    return gate->targets > 0 && gate->controls + gate->targets <= 2;
}

static undula_status find_notes(planner *p, const ud_operation *operation, const notes **out)
{
    *out = NULL;
    if (operation->kind != UD_OPERATION_GATE) return UNDULA_OK;
    notes **kept = &p->out->notes[2 * operation->gate.index + operation->is_inverse];
    if (!*kept) {
        const ud_gate *gate = &ud_gates[operation->gate.index];
        *kept = ud_alloc(1, sizeof **kept);
        if (!*kept) return UNDULA_ENOMEM;
        ud_gate_study(gate, operation->is_inverse, &(*kept)->facts);
        (*kept)->is_clifford = !gate->parameters && can_be_clifford(gate) &&
                               ud_gate_clifford(gate, operation->is_inverse, NULL, &(*kept)->map);
    }
    *out = *kept;
    return UNDULA_OK;
}

static bool find_map(const planner *p, const ud_operation *operation, const notes *known,
                     ud_clifford_map *map)
{
    if (!known || operation->controls || operation->has_formulas) return false;
    const ud_gate *gate = &ud_gates[operation->gate.index];
    if (known->is_clifford) *map = known->map;
    if (!gate->parameters || !can_be_clifford(gate)) return known->is_clifford;
    double angles[UD_GATE_MAX_ANGLES];
    for (int i = 0; i < gate->parameters; i++) {
        angles[i] = p->circuit->angles.items[operation->gate.angles + (size_t)i].value;
        if (fabs(remainder(angles[i], QUARTER_TURN)) > 1e-9) return false;
    }
    return ud_gate_clifford(gate, operation->is_inverse, angles, map);
}

/* Takes the round's strings to just before the operation, if they stay strings. */
static bool carry_through(planner *p, const ud_operation *operation, const notes *gate)
{
    const uint32_t *qubits = ud_operation_qubits(p->circuit, operation);
    uint64_t mask = mask_of(qubits, operation->qubit_count);
    ud_clifford_map map;
    if (p->strings.count > MOST_CARRIED || (mask & p->controls) ||
        !find_map(p, operation, gate, &map))
        return false;
    p->collected = (axes){p->collected.x & ~mask, p->collected.y & ~mask, p->collected.z & ~mask};
    for (size_t i = 0; i < p->strings.count; i++) {
        ud_pauli_string *string = &p->strings.items[i];
        if (!((string->x | string->z) & mask)) continue;
        unsigned local = 0;
        for (uint32_t k = 0; k < operation->qubit_count; k++)
            local |= (unsigned)((string->x >> qubits[k] & 1) | (string->z >> qubits[k] & 1) << 2)
                     << k;
        const ud_pauli_string image = place_string(map.image[local], qubits);
        string->x = (string->x & ~mask) | image.x;
        string->z = (string->z & ~mask) | image.z;
        if (map.negated >> local & 1) string->weight = -string->weight;
        p->collected = joined(p->collected, axes_of_string(image));
    }
    return true;
}

/* A control is (1 - Z) / 2. The identity adds nothing, as <bra|ket> is real. */
static undula_status collect_string(planner *p, ud_pauli_string string, uint64_t controls)
{
    uint64_t expanded = ud_bit_count(controls) <= MOST_EXPANDED_CONTROLS ? controls : 0, subset = 0;
    string.controls = controls ^ expanded;
    p->controls |= string.controls;
    do {
        ud_pauli_string term = string;
        term.z |= subset;
        term.weight = (ud_parity(subset) ? -2 : 2) / (double)ud_bit(ud_bit_count(expanded));
        p->collected = joined(p->collected, axes_of_string(term));
        if (term.x | term.z | term.controls) UD_TRY(UD_LIST_ADD(p->strings, &term, 1));
        subset = ud_next_subset(subset, expanded);
    } while (subset);
    return UNDULA_OK;
}

static undula_status collect(planner *p, size_t index, const notes *gate)
{
    const ud_operation *operation = &p->circuit->operations.items[index];
    const uint32_t *qubits = ud_operation_qubits(p->circuit, operation);
    size_t controls = controls_of(operation);
    ud_probe probe = {index, &gate->facts, ud_angles_with_inputs(p->circuit, operation), 0,
                      p->out->slots};
    for (uint64_t left = probe.angles; left;)
        probe.strings |= gate->facts.angle[ud_pop_bit(&left)].strings;
    for (uint64_t left = probe.strings; left;) {
        ud_pauli_string string = place_string(ud_pop_bit(&left), qubits + controls);
        string.slot = p->out->slots++;
        UD_TRY(collect_string(p, string, mask_of(qubits, controls)));
    }
    p->is_waiting[index] = false;
    p->waiting--;
    return UD_LIST_ADD(p->out->probes, &probe, 1);
}

static undula_status consider(planner *p, uint32_t index, bool *is_undone)
{
    const ud_operation *operation = &p->circuit->operations.items[index];
    const notes *gate;
    UD_TRY(find_notes(p, operation, &gate));
    axes own = axes_of_operation(operation, ud_operation_qubits(p->circuit, operation), gate);
    bool is_reached = !clash(own, p->blocked);
    if (is_reached && gate && p->is_waiting[index]) UD_TRY(collect(p, index, gate));
    *is_undone = is_reached && p->waiting &&
                 (!clash(own, p->collected) || carry_through(p, operation, gate));
    if (*is_undone) return UD_LIST_ADD(p->out->undone, &index, 1);
    p->blocked = joined(p->blocked, own);
    return UNDULA_OK;
}

static undula_status close_round(planner *p)
{
    ud_rounds *out = p->out;
    const ud_round round = {.end = out->undone.count};
    UD_TRY(UD_LIST_ADD(out->rounds, &round, 1));
    ud_pauli_plan *plan = &out->rounds.items[out->rounds.count - 1].plan;
    return ud_pauli_plan_make(plan, p->subject, UD_PAULI_IMAGINARY, p->strings.items,
                              p->strings.count);
}

static bool is_all_blocked(const planner *p)
{
    const axes b = p->blocked;
    uint64_t closed = (b.x & b.y) | (b.x & b.z) | (b.y & b.z);
    return closed && closed == ud_low_bits(p->subject->qubits);
}

static undula_status add_round(planner *p)
{
    uint32_t *kept = p->out->kept.items;
    size_t end = p->out->kept.count, at = end, left = end; /* those left are [left, end) */
    p->strings.count = 0;
    p->collected = p->blocked = (axes){0};
    p->controls = 0;
    for (size_t idle = 0; at && p->waiting && idle < PATIENCE && !is_all_blocked(p);) {
        size_t waiting = p->waiting;
        bool is_undone;
        UD_TRY(consider(p, kept[--at], &is_undone));
        if (!is_undone) kept[--left] = kept[at];
        idle = is_undone || p->waiting < waiting ? 0 : idle + 1;
    }
    memmove(kept + at, kept + left, (end - left) * sizeof *kept);
    p->out->kept.count = at + end - left;
    return close_round(p);
}

unsigned ud_angles_with_inputs(const undula_circuit *circuit, const ud_operation *operation)
{
    if (operation->kind != UD_OPERATION_GATE || !operation->has_formulas) return 0;
    unsigned angles = 0;
    for (int i = 0; i < ud_gates[operation->gate.index].parameters; i++) {
        ud_formula formula = circuit->angles.items[operation->gate.angles + (size_t)i].formula;
        angles |= (unsigned)circuit->formulas.nodes[formula].reads_inputs << i;
    }
    return angles;
}

double ud_rounds_bytes(const undula_circuit *circuit)
{
    double bytes = 0;
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        bytes += 4 * sizeof(uint32_t);
        int angles = ud_bit_count(ud_angles_with_inputs(circuit, operation));
        if (angles)
            bytes += ldexp(2 * angles * UD_PAULI_PLAN_BYTES,
                           (int)UD_MIN(controls_of(operation), MOST_EXPANDED_CONTROLS));
    }
    return bytes;
}

static undula_status add_rounds(planner *p)
{
    UD_TRY(UD_LIST_ADD(p->out->kept, NULL, p->circuit->operations.count));
    for (size_t i = 0; i < p->circuit->operations.count; i++) {
        p->out->kept.items[i] = (uint32_t)i;
        p->is_waiting[i] = ud_angles_with_inputs(p->circuit, &p->circuit->operations.items[i]);
        p->waiting += p->is_waiting[i];
    }
    while (p->waiting) {
        UD_TRY(ud_progress_again(&p->subject->job->monitor));
        UD_TRY(add_round(p));
    }
    return UNDULA_OK;
}

undula_status ud_rounds_plan(ud_rounds *rounds, const undula_circuit *circuit,
                             const ud_pauli_subject *subject)
{
    planner p = {.out = rounds, .circuit = circuit, .subject = subject};
    rounds->notes = ud_alloc_zeroed(2 * ud_gate_count, sizeof(notes *));
    p.is_waiting = ud_alloc(circuit->operations.count + 1, sizeof *p.is_waiting);
    undula_status status = rounds->notes && p.is_waiting ? add_rounds(&p) : UNDULA_ENOMEM;
    ud_free(p.is_waiting);
    ud_free(p.strings.items);
    return status;
}

void ud_rounds_free(ud_rounds *rounds)
{
    for (size_t i = 0; i < rounds->rounds.count; i++)
        ud_pauli_plan_free(&rounds->rounds.items[i].plan);
    for (size_t i = 0; rounds->notes && i < 2 * ud_gate_count; i++) ud_free(rounds->notes[i]);
    ud_free(rounds->notes);
    ud_free(rounds->rounds.items);
    ud_free(rounds->undone.items);
    ud_free(rounds->kept.items);
    ud_free(rounds->probes.items);
}

static undula_status differentiate_angle(const ud_probe *probe, int angle,
                                         const undula_circuit *circuit, const ud_values *values,
                                         const double *slots, double *gradient)
{
    const ud_operation *operation = &circuit->operations.items[probe->operation];
    const ud_generator *generator = &probe->facts->angle[angle].generator;
    ud_generator own;
    if (!probe->facts->angle[angle].is_fixed) {
        double angles[UD_GATE_MAX_ANGLES];
        UD_TRY(ud_operation_angles(circuit, operation, values, angles));
        ud_gate_generator(&ud_gates[operation->gate.index], operation->is_inverse, angles, angle,
                          &own);
        generator = &own;
    }
    double slope = 0;
    for (uint64_t left = probe->strings; left;)
        slope += generator->weight[ud_pop_bit(&left)] * *slots++;
    ud_formula formula = circuit->angles.items[operation->gate.angles + (size_t)angle].formula;
    return ud_formula_differentiate(&circuit->formulas, formula, values, slope, gradient);
}

undula_status ud_rounds_differentiate(const ud_rounds *rounds, const undula_circuit *circuit,
                                      const ud_values *values, const double *slots,
                                      double *gradient)
{
    for (size_t i = 0; i < rounds->probes.count; i++) {
        const ud_probe *probe = &rounds->probes.items[i];
        for (uint64_t left = probe->angles; left;)
            UD_TRY(differentiate_angle(probe, ud_pop_bit(&left), circuit, values,
                                       slots + probe->first_slot, gradient));
    }
    return UNDULA_OK;
}
