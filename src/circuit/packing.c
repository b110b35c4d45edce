/* Each pass_ function writes its part, and then changes nothing; or reads it into a new circuit.
 * Gates go by name, and kinds by their places in the lists below, which only ever grow at the end.
 */
#include "circuit/packing.h"

#include <string.h>

#include "base/memory.h"
#include "base/parcel.h"
#include "circuit/build/builder.h"
#include "circuit/noise/channels.h"
#include "circuit/soundness.h"

enum { VERSION = 1, WORD_BITS = 64 };

static const uint8_t operation_kinds[] = {
    UD_OPERATION_GATE,      UD_OPERATION_MATRIX,  UD_OPERATION_DIAGONAL, UD_OPERATION_ORACLE,
    UD_OPERATION_DIFFUSION, UD_OPERATION_MEASURE, UD_OPERATION_RESET,    UD_OPERATION_CHANNEL,
    UD_OPERATION_ASSIGN,    UD_OPERATION_JUMP,    UD_OPERATION_CALL};

static const uint8_t node_kinds[] = {
    UD_NODE_NUMBER,       UD_NODE_INPUT,        UD_NODE_BITS,       UD_NODE_NEGATE,
    UD_NODE_ABS,          UD_NODE_NOT,          UD_NODE_POPCOUNT,   UD_NODE_TO_INTEGER,
    UD_NODE_BITS_OF_REAL, UD_NODE_REAL_OF_BITS, UD_NODE_TO_REAL,    UD_NODE_FLOOR,
    UD_NODE_SIN,          UD_NODE_COS,          UD_NODE_TAN,        UD_NODE_ASIN,
    UD_NODE_ACOS,         UD_NODE_ATAN,         UD_NODE_EXP,        UD_NODE_LOG,
    UD_NODE_SQRT,         UD_NODE_ADD,          UD_NODE_SUBTRACT,   UD_NODE_MULTIPLY,
    UD_NODE_DIVIDE,       UD_NODE_MODULO,       UD_NODE_POWER,      UD_NODE_EQUAL,
    UD_NODE_LESS,         UD_NODE_BOTH,         UD_NODE_AND,        UD_NODE_OR,
    UD_NODE_XOR,          UD_NODE_SHIFT_LEFT,   UD_NODE_SHIFT_RIGHT};

_Static_assert(UD_COUNT(operation_kinds) == UD_OPERATION_CALL + 1, "list every kind of operation");
_Static_assert(UD_COUNT(node_kinds) == UD_NODE_SHIFT_RIGHT + 1, "list every kind of node");

typedef struct passage {
    ud_parcel parcel;
    undula_circuit *circuit;
    /* Of the gates so far, each of which was named when it first came: when reading, their places
     * in ud_gates; when writing, for each of ud_gates, 0 or one more than its place among them. */
    uint32_t *gates;
    uint32_t gate_count;
} passage;

/* Passes the length of a list, and when reading gives it so many zeroed items. */
#define PASS_LENGTH(p, list) \
    pass_length(p, &(list).items, &(list).count, &(list).capacity, sizeof *(list).items)

static size_t pass_length(passage *p, void *items, size_t *count, size_t *capacity, size_t size)
{
    const size_t length = ud_parcel_count(&p->parcel, *count, 1);
    if (!p->parcel.reads || !length) return length;
    if (!ud_parcel_note(&p->parcel, ud_list_add(items, count, capacity, NULL, length, size)))
        return 0;
    char *start;
    memcpy(&start, items, sizeof start);
    memset(start, 0, length * size);
    return length;
}

/* Other threads may be running a circuit that is being written. */
#define KEEP(p, place, value)                      \
    do {                                           \
        const __typeof__(place) passed_ = (value); \
        if ((p)->parcel.reads) (place) = passed_;  \
    } while (0)

static uint32_t pass_index(passage *p, uint32_t index, size_t limit)
{
    return (uint32_t)ud_parcel_below(&p->parcel, index, UD_MIN(limit, (size_t)UINT32_MAX + 1));
}

/* Where `count` items start in a list of this length. */
static size_t pass_start(passage *p, size_t first, size_t count, size_t length)
{
    ud_parcel_require(&p->parcel, count <= length);
    return ud_parcel_below(&p->parcel, first, length - count + 1);
}

static uint8_t pass_kind(passage *p, const uint8_t *kinds, size_t count, int kind)
{
    size_t place = 0;
    while (!p->parcel.reads && kinds[place] != kind) place++;
    return kinds[ud_parcel_below(&p->parcel, place, count)];
}

/* One of the first `count`, or else none. */
static ud_formula pass_optional_formula(passage *p, ud_formula formula, size_t count)
{
    return pass_index(p, formula + 1, count + 1) - 1;
}

static void pass_complexes(passage *p, ud_complex *values, size_t count)
{
    ud_parcel_reals(&p->parcel, (double *)values, 2 * count);
}

/* ---- Declarations ---- */

static void pass_registers(passage *p)
{
    ud_parcel *parcel = &p->parcel;
    undula_circuit *circuit = p->circuit;
    const size_t count = ud_parcel_count(parcel, circuit->registers.count, 1);
    for (uint32_t i = 0, first = 0; i < count && !parcel->status; i++) {
        const ud_register own =
            parcel->reads ? (ud_register){.first = first} : circuit->registers.items[i];
        const char *name = ud_parcel_text(parcel, own.info.name);
        const uint32_t bits = pass_index(p, (uint32_t)own.info.bits, UINT32_MAX - first);
        ud_parcel_require(parcel, own.first == first);
        first += bits;
        const bool is_hidden = ud_parcel_flag(parcel, own.is_hidden);
        if (parcel->reads)
            ud_parcel_note(parcel,
                           ud_circuit_add_register(circuit, name, strlen(name), bits, is_hidden));
    }
}

static void pass_names(passage *p, char **names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = ud_parcel_text(&p->parcel, names[i]);
        if (p->parcel.reads) names[i] = ud_copy_string(name, strlen(name));
        ud_parcel_note(&p->parcel, names[i] ? UNDULA_OK : UNDULA_ENOMEM);
    }
}

static void pass_initial_state(passage *p)
{
    undula_circuit *circuit = p->circuit;
    if (!ud_parcel_flag(&p->parcel, circuit->initial)) return;
    const size_t widest = UD_MIN(circuit->qubits, WORD_BITS - 1);
    KEEP(p, circuit->initial_qubits, pass_index(p, circuit->initial_qubits, widest + 1));
    const size_t count = (size_t)1 << circuit->initial_qubits;
    const size_t stored = ud_parcel_count(&p->parcel, count, sizeof *circuit->initial);
    if (!ud_parcel_require(&p->parcel, stored == count)) return;
    if (p->parcel.reads) circuit->initial = ud_alloc(count, sizeof *circuit->initial);
    if (ud_parcel_note(&p->parcel, circuit->initial ? UNDULA_OK : UNDULA_ENOMEM))
        pass_complexes(p, circuit->initial, count);
}

/* ---- What operations refer to ---- */

/* The depth and the like follow from making the node again. */
static undula_status pass_node(passage *p, ud_node node, size_t place)
{
    ud_parcel *parcel = &p->parcel;
    ud_formulas *list = &p->circuit->formulas;
    const ud_node_kind kind = pass_kind(p, node_kinds, UD_COUNT(node_kinds), (int)node.kind);
    if (kind == UD_NODE_NUMBER) {
        node.is_real = ud_parcel_flag(parcel, node.is_real);
        if (node.is_real)
            node.number.real = ud_parcel_real(parcel, node.number.real);
        else
            node.number.integer = (int64_t)ud_parcel_number(parcel, (uint64_t)node.number.integer);
    } else if (kind == UD_NODE_INPUT) {
        node.first = pass_index(p, node.first, p->circuit->inputs.count);
    } else if (kind == UD_NODE_BITS) {
        node.count = pass_index(p, node.count, WORD_BITS + 1);
        node.first = (uint32_t)pass_start(p, node.first, node.count, p->circuit->clbits);
    } else {
        node.left = pass_index(p, node.left, place);
        node.right = pass_optional_formula(p, node.right, place);
        ud_parcel_require(parcel, (node.right == UD_NO_FORMULA) == (kind < UD_NODE_ADD));
    }
    if (!parcel->reads || parcel->status) return parcel->status;
    ud_formula made;
    switch (kind) {
    case UD_NODE_NUMBER:
        return node.is_real ? ud_formula_real(list, node.number.real, &made)
                            : ud_formula_integer(list, node.number.integer, &made);
    case UD_NODE_INPUT: return ud_formula_input(list, node.first, &made);
    case UD_NODE_BITS: return ud_formula_bits(list, node.first, node.count, &made);
    default: return ud_formula_combine(list, kind, node.left, node.right, &made);
    }
}

static void pass_formulas(passage *p)
{
    const ud_formulas *list = &p->circuit->formulas;
    const size_t count = ud_parcel_count(&p->parcel, list->count, 1);
    for (size_t i = 0; i < count && !p->parcel.status; i++)
        ud_parcel_note(&p->parcel,
                       pass_node(p, p->parcel.reads ? (ud_node){0} : list->nodes[i], i));
}

static ud_channel pass_channel(passage *p, ud_channel channel)
{
    const undula_circuit *circuit = p->circuit;
    channel.is_pauli = ud_parcel_flag(&p->parcel, channel.is_pauli);
    const size_t widest = channel.is_pauli ? UD_PAULI_ERROR_MAX_QUBITS : UD_OPERATOR_MAX_TARGETS;
    channel.qubits = pass_index(p, channel.qubits, widest + 1);
    const size_t each = channel.is_pauli ? 1 : (size_t)1 << 2 * channel.qubits;
    const size_t length = channel.is_pauli ? circuit->pauli_errors.count : circuit->entries.count;
    channel.count = ud_parcel_below(&p->parcel, channel.count, length + 1);
    channel.first = pass_start(p, channel.first, channel.count * each, length);
    return channel;
}

static void pass_noise(passage *p)
{
    undula_circuit *circuit = p->circuit;
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->pauli_errors); i < count; i++) {
        ud_pauli_error *error = &circuit->pauli_errors.items[i];
        KEEP(p, error->x, pass_index(p, error->x, SIZE_MAX));
        KEEP(p, error->z, pass_index(p, error->z, SIZE_MAX));
        ud_parcel_reals(&p->parcel, &error->probability, 1);
    }
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->channels); i < count; i++)
        KEEP(p, circuit->channels.items[i], pass_channel(p, circuit->channels.items[i]));
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->misreadings); i < count; i++)
        ud_parcel_reals(&p->parcel, circuit->misreadings.items[i].of, 2);
}

static void pass_tables(passage *p)
{
    undula_circuit *circuit = p->circuit;
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->operands); i < count; i++)
        KEEP(p, circuit->operands.items[i], pass_index(p, circuit->operands.items[i], SIZE_MAX));
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->marks); i < count; i++)
        KEEP(p, circuit->marks.items[i], ud_parcel_number(&p->parcel, circuit->marks.items[i]));
    const size_t entries = PASS_LENGTH(p, circuit->entries);
    pass_complexes(p, circuit->entries.items, entries);
    pass_noise(p);
    pass_formulas(p);
}

/* ---- Operations ---- */

static uint32_t pass_gate_name(passage *p, uint32_t index)
{
    ud_parcel *parcel = &p->parcel;
    const uint32_t known = pass_index(p, parcel->reads ? 0 : p->gates[index], p->gate_count + 1);
    if (known) return parcel->reads ? p->gates[known - 1] : index;
    const char *name = ud_parcel_text(parcel, ud_gates[index].name);
    if (!parcel->reads) {
        p->gates[index] = ++p->gate_count;
        return index;
    }
    const ud_gate *gate = ud_gate_find(name, strlen(name));
    if (!gate && !parcel->status)
        parcel->status = ud_fail(UNDULA_EINVAL,
                                 "the stored circuit has the gate '%s', which this release lacks; "
                                 "use the release of Undula that wrote it",
                                 ud_quoted(name).text);
    if (!ud_parcel_require(parcel, p->gate_count < ud_gate_count)) return 0;
    return p->gates[p->gate_count++] = (uint32_t)(gate - ud_gates);
}

static void pass_gate(passage *p, ud_operation *operation)
{
    undula_circuit *circuit = p->circuit;
    operation->gate.index = pass_gate_name(p, operation->gate.index);
    const ud_gate *gate = &ud_gates[operation->gate.index];
    ud_parcel_require(&p->parcel, operation->qubit_count - operation->controls ==
                                      (uint32_t)(gate->controls + gate->targets));
    if (p->parcel.reads) operation->gate.angles = circuit->angles.count;
    for (size_t i = 0; i < (size_t)gate->parameters; i++) {
        ud_angle angle = {0};
        if (!p->parcel.reads) angle = circuit->angles.items[operation->gate.angles + i];
        if (operation->has_formulas)
            angle.formula = pass_index(p, angle.formula, circuit->formulas.count);
        else
            angle.value = ud_parcel_real(&p->parcel, angle.value);
        if (p->parcel.reads) ud_parcel_note(&p->parcel, UD_LIST_ADD(circuit->angles, &angle, 1));
    }
}

static void pass_entries(passage *p, ud_operation *operation)
{
    const size_t own = operation->qubit_count - operation->controls;
    const size_t bits = operation->kind == UD_OPERATION_MATRIX ? 2 * own : own;
    if (!ud_parcel_require(&p->parcel, bits < WORD_BITS)) return;
    operation->entries =
        pass_start(p, operation->entries, (size_t)1 << bits, p->circuit->entries.count);
    operation->slack = ud_parcel_real(&p->parcel, operation->slack);
}

static void pass_particulars(passage *p, ud_operation *o, size_t place)
{
    const undula_circuit *c = p->circuit;
    switch (o->kind) {
    case UD_OPERATION_GATE: pass_gate(p, o); break;
    case UD_OPERATION_MATRIX:
    case UD_OPERATION_DIAGONAL: pass_entries(p, o); break;
    case UD_OPERATION_ORACLE:
        o->oracle.count = ud_parcel_number(&p->parcel, o->oracle.count);
        o->oracle.first = pass_start(p, o->oracle.first, o->oracle.count, c->marks.count);
        break;
    case UD_OPERATION_MEASURE:
        o->measure.bit = pass_index(p, o->measure.bit, c->clbits);
        o->measure.misreading = pass_index(p, o->measure.misreading, c->misreadings.count + 1);
        break;
    case UD_OPERATION_CHANNEL: o->channel = pass_index(p, o->channel, c->channels.count); break;
    case UD_OPERATION_ASSIGN:
        o->assign.count = pass_index(p, o->assign.count, WORD_BITS + 1);
        o->assign.first = (uint32_t)pass_start(p, o->assign.first, o->assign.count, c->clbits);
        o->assign.value = pass_index(p, o->assign.value, c->formulas.count);
        break;
    case UD_OPERATION_JUMP:
        o->jump.to = pass_index(p, o->jump.to, c->operations.count + 1);
        o->jump.unless = pass_optional_formula(p, o->jump.unless, c->formulas.count);
        break;
    case UD_OPERATION_CALL:
        o->call.name = pass_index(p, o->call.name, c->names.count);
        o->call.length = pass_index(p, o->call.length, c->operations.count - place);
        break;
    default: break;
    }
}

static ud_operation pass_operation(passage *p, size_t place)
{
    enum { INVERSE = 1, FORMULAS = 2, NOISELESS = 4, ALL_FLAGS = 7 };
    const undula_circuit *circuit = p->circuit;
    ud_operation o = circuit->operations.items[place];
    o.kind = pass_kind(p, operation_kinds, UD_COUNT(operation_kinds), o.kind);
    const uint32_t flags = pass_index(
        p,
        (uint32_t)(o.is_inverse * INVERSE | o.has_formulas * FORMULAS | o.is_noiseless * NOISELESS),
        ALL_FLAGS + 1);
    o.is_inverse = flags & INVERSE;
    o.has_formulas = flags & FORMULAS;
    o.is_noiseless = flags & NOISELESS;
    o.qubit_count = pass_index(p, o.qubit_count, (size_t)circuit->qubits + 1);
    o.controls = pass_index(p, o.controls, (size_t)o.qubit_count + 1);
    o.operands = pass_start(p, o.operands, o.qubit_count, circuit->operands.count);
    for (uint32_t k = 0; k < o.qubit_count && !p->parcel.status; k++)
        ud_parcel_require(&p->parcel, ud_operation_qubits(circuit, &o)[k] < circuit->qubits);
    pass_particulars(p, &o, place);
    return o;
}

static void pass_parities(passage *p, ud_parities *list)
{
    for (size_t i = 0, count = PASS_LENGTH(p, list->bits); i < count; i++)
        KEEP(p, list->bits.items[i], pass_index(p, list->bits.items[i], p->circuit->clbits));
    for (size_t i = 0, count = PASS_LENGTH(p, list->sums); i < count; i++) {
        ud_bit_sum sum = list->sums.items[i];
        sum.count = pass_index(p, sum.count, SIZE_MAX);
        sum.first = pass_start(p, sum.first, sum.count, list->bits.count);
        sum.is_inverted = ud_parcel_flag(&p->parcel, sum.is_inverted);
        KEEP(p, list->sums.items[i], sum);
    }
}

static void pass_circuit(passage *p)
{
    undula_circuit *circuit = p->circuit;
    if (p->parcel.status) return;
    p->gates = ud_alloc_zeroed(ud_gate_count, sizeof *p->gates);
    if (!ud_parcel_note(&p->parcel, p->gates ? UNDULA_OK : UNDULA_ENOMEM)) return;
    KEEP(p, circuit->qubits, pass_index(p, circuit->qubits, UD_CIRCUIT_MAX_BITS + 1));
    pass_registers(p);
    const size_t inputs = PASS_LENGTH(p, circuit->inputs);
    pass_names(p, circuit->inputs.items, inputs);
    const size_t names = PASS_LENGTH(p, circuit->names);
    pass_names(p, circuit->names.items, names);
    pass_initial_state(p);
    pass_tables(p);
    for (size_t i = 0, count = PASS_LENGTH(p, circuit->operations); i < count; i++)
        KEEP(p, circuit->operations.items[i], pass_operation(p, i));
    pass_parities(p, &circuit->detectors);
    pass_parities(p, &circuit->logicals);
    ud_free(p->gates);
}

undula_status ud_circuit_pack(const undula_circuit *circuit, char **bytes, size_t *length)
{
    passage p = {ud_parcel_start("circuit", VERSION), .circuit = (undula_circuit *)circuit};
    ud_parcel_note(&p.parcel, ud_builder_check_closed(circuit));
    pass_circuit(&p);
    return ud_parcel_seal(&p.parcel, bytes, length);
}

undula_status ud_circuit_unpack(const char *bytes, size_t length, undula_circuit **out)
{
    passage p = {.parcel = ud_parcel_open("circuit", VERSION, bytes, length)};
    ud_parcel_note(&p.parcel, ud_circuit_create(&p.circuit));
    pass_circuit(&p);
    bool is_sound = false;
    if (!p.parcel.status) ud_parcel_note(&p.parcel, ud_circuit_is_sound(p.circuit, &is_sound));
    ud_parcel_require(&p.parcel, is_sound);
    if (ud_parcel_close(&p.parcel)) undula_circuit_destroy(p.circuit);
    *out = p.parcel.status ? NULL : p.circuit;
    return p.parcel.status;
}
