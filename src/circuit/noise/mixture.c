#include "circuit/noise/mixture.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/noise/channels.h"

typedef struct mixture {
    const json_t *terms;
    size_t count;
    uint32_t qubits;
    bool is_pauli;
    ud_pauli_error *errors;  /* each term's probability, and its string if all are Pauli */
    ud_index_list operands;  /* of the instruction being read */
    ud_kraus_set step, term; /* likewise */
    ud_kraus_set sum;
} mixture;

static const char *name_of(const json_t *instruction)
{
    const char *name = json_string_value(json_object_get(instruction, "name"));
    return name ? name : "";
}

static undula_status read_qubits(const json_t *instruction, ud_index_list *qubits)
{
    return ud_json_indices(json_object_get(instruction, "qubits"), "qubits", UD_CIRCUIT_MAX_BITS,
                           qubits);
}

/* NULL unless it is a Pauli string. */
static const char *label_of(const json_t *instruction)
{
    static const char *const gates[][2] = {{"id", "I"}, {"x", "X"}, {"y", "Y"}, {"z", "Z"}};
    const char *name = name_of(instruction);
    for (size_t i = 0; i < UD_COUNT(gates); i++)
        if (strcmp(name, gates[i][0]) == 0) return gates[i][1];
    if (strcmp(name, "pauli") != 0) return NULL;
    const char *label =
        json_string_value(json_array_get(json_object_get(instruction, "params"), 0));
    return label ? label + strspn(label, "-i") : ""; /* its phase has no effect */
}

undula_status ud_mixture_pauli(const json_t *instruction, ud_index_list *qubits, const char **label)
{
    *label = label_of(instruction);
    if (!*label) return ud_json_refuse(instruction, "an instruction", "a Pauli string");
    size_t first = qubits->count;
    UD_TRY(read_qubits(instruction, qubits));
    return ud_check_pauli_label(*label, qubits->count - first);
}

static undula_status survey_term(mixture *m, const json_t *term)
{
    if (!json_is_array(term)) return ud_json_refuse(term, "a term", "a list of instructions");
    for (size_t i = 0; i < json_array_size(term); i++) {
        json_t *instruction = json_array_get(term, i);
        if (!*name_of(instruction))
            return ud_json_refuse(instruction, "an instruction", "an object with a name");
        UD_TRY(ud_json_check_keys(instruction, "name qubits params label", ""));
        m->operands.count = 0;
        UD_TRY(read_qubits(instruction, &m->operands));
        for (size_t k = 0; k < m->operands.count; k++)
            m->qubits = UD_MAX(m->qubits, m->operands.items[k] + 1);
        m->is_pauli = m->is_pauli && label_of(instruction);
    }
    return UNDULA_OK;
}

static undula_status survey(mixture *m, const json_t *probabilities)
{
    if (json_array_size(probabilities) != m->count)
        return ud_json_refuse(probabilities, "probabilities", "one for each list of instructions");
    double total = 0;
    for (size_t i = 0; i < m->count; i++) {
        double *probability = &m->errors[i].probability;
        UD_TRY(ud_json_number(json_array_get(probabilities, i), "a probability", probability));
        UD_TRY(ud_check_probability("a probability", *probability));
        UD_TRY(survey_term(m, json_array_get(m->terms, i)));
        total += *probability;
    }
    if (fabs(total - 1) <= UD_PROBABILITY_SLACK) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "the probabilities add up to %s; make that 1",
                   ud_real_label(total).text);
}

/* ---- All Pauli strings ---- */

static undula_status add_paulis(mixture *m, undula_circuit *circuit, uint32_t *channel)
{
    for (size_t i = 0; m->qubits <= UD_PAULI_ERROR_MAX_QUBITS && i < m->count; i++) {
        const json_t *term = json_array_get(m->terms, i);
        for (size_t k = 0; k < json_array_size(term); k++) {
            const char *label;
            m->operands.count = 0;
            UD_TRY(ud_mixture_pauli(json_array_get(term, k), &m->operands, &label));
            for (size_t left = m->operands.count; left > 0; left--)
                ud_pauli_error_flip(&m->errors[i], *label++, m->operands.items[left - 1]);
        }
    }
    return ud_channel_pauli(circuit, m->qubits, m->errors, m->count, channel);
}

/* ---- Anything else ---- */

static undula_status set_to(ud_kraus_set *set, uint32_t qubits, const ud_complex *entries,
                            size_t count)
{
    set->qubits = qubits;
    set->entries.count = 0;
    return UD_LIST_ADD(set->entries, entries, count);
}

/* The identity, times `factor`. */
static undula_status start_set(ud_kraus_set *set, uint32_t qubits, double factor)
{
    UD_TRY(set_to(set, qubits, NULL, ud_kraus_size(qubits)));
    for (size_t i = 0; i < set->entries.count; i++)
        set->entries.items[i] = i % (ud_bit((int)qubits) + 1) ? 0 : factor;
    return UNDULA_OK;
}

static undula_status follow_with_gate(mixture *m, const ud_gate *gate, const double *angles,
                                      const uint32_t *qubits)
{
    static const int in_order[] = {0, 1, 2, 3, 4};
    ud_operator parts[UD_GATE_MAX_PARTS];
    int count = ud_gate_operators(gate, angles, in_order, parts);
    int width = gate->controls + gate->targets;
    for (int i = 0; i < count; i++) {
        UD_TRY(set_to(&m->step, (uint32_t)width, NULL, ud_bit(2 * width)));
        ud_operator_as_matrix(&parts[i], ud_bit(width), m->step.entries.items);
        UD_TRY(ud_kraus_follow(&m->term, &m->step, qubits));
    }
    return UNDULA_OK;
}

static undula_status follow_with_pauli(mixture *m, const json_t *instruction)
{
    const char *label;
    UD_TRY(ud_mixture_pauli(instruction, &m->operands, &label));
    for (size_t left = m->operands.count; left > 0; left--) {
        const char name = ud_lower(*label++);
        if (name != 'i')
            UD_TRY(follow_with_gate(m, ud_gate_find(&name, 1), NULL, m->operands.items + left - 1));
    }
    return UNDULA_OK;
}

static undula_status check_operands(const mixture *m, const char *name, size_t wanted)
{
    if (m->operands.count == wanted) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "the instruction \"%s\" is on %zu qubit%s; give it %zu", name,
                   m->operands.count, m->operands.count > 1 ? "s" : "", wanted);
}

static undula_status follow(mixture *m, const json_t *instruction)
{
    static const ud_complex reset[] = {1, 0, 0, 0, 0, 1, 0, 0};
    const char *name = name_of(instruction);
    const json_t *params = json_object_get(instruction, "params");
    m->operands.count = m->step.entries.count = 0;
    if (label_of(instruction)) return follow_with_pauli(m, instruction);
    UD_TRY(read_qubits(instruction, &m->operands));

    const ud_gate *gate = ud_gate_find(name, strlen(name));
    if (gate) {
        double angles[UD_GATE_MAX_ANGLES] = {0};
        UD_TRY(check_operands(m, name, (size_t)gate->controls + (size_t)gate->targets));
        if (gate->parameters)
            UD_TRY(ud_json_numbers(params, "params", (size_t)gate->parameters, angles));
        return follow_with_gate(m, gate, angles, m->operands.items);
    }
    if (strcmp(name, "reset") == 0)
        UD_TRY(set_to(&m->step, 1, reset, UD_COUNT(reset)));
    else if (strcmp(name, "kraus") == 0 || strcmp(name, "unitary") == 0)
        UD_TRY(ud_json_matrices(params, "params", &m->step));
    else
        return ud_fail(UNDULA_EINVAL,
                       "the instruction \"%s\" is unknown; give a standard gate, pauli, reset, "
                       "unitary or kraus",
                       ud_quoted(name).text);
    UD_TRY(check_operands(m, name, m->step.qubits));
    return ud_kraus_follow(&m->term, &m->step, m->operands.items);
}

static undula_status add_matrices(mixture *m, undula_circuit *circuit, uint32_t *channel)
{
    UD_TRY(ud_kraus_check_width(m->qubits));
    ud_kraus_set *sum = &m->sum;
    sum->qubits = m->qubits;
    for (size_t i = 0; i < m->count; i++) {
        const json_t *term = json_array_get(m->terms, i);
        UD_TRY(start_set(&m->term, m->qubits, sqrt(m->errors[i].probability)));
        for (size_t k = 0; k < json_array_size(term); k++)
            UD_TRY(follow(m, json_array_get(term, k)));
        UD_TRY(UD_LIST_ADD(sum->entries, m->term.entries.items, m->term.entries.count));
        if (ud_kraus_count(sum) > 2 * ud_kraus_size(m->qubits) + 256) UD_TRY(ud_kraus_shorten(sum));
    }
    return ud_channel_kraus(circuit, m->qubits, sum->entries.items, ud_kraus_count(sum), channel);
}

undula_status ud_mixture_read(undula_circuit *circuit, const json_t *error, uint32_t *channel)
{
    const json_t *terms = json_object_get(error, "instructions");
    mixture m = {.terms = terms, .count = json_array_size(terms), .qubits = 1, .is_pauli = true};
    if (!m.count) return ud_json_refuse(terms, "instructions", "a list of lists of instructions");
    m.errors = ud_alloc_zeroed(m.count, sizeof *m.errors);
    if (!m.errors) return UNDULA_ENOMEM;
    undula_status status = survey(&m, json_object_get(error, "probabilities"));
    if (!status) status = (m.is_pauli ? add_paulis : add_matrices)(&m, circuit, channel);
    ud_free(m.errors);
    ud_free(m.operands.items);
    ud_free(m.step.entries.items);
    ud_free(m.term.entries.items);
    ud_free(m.sum.entries.items);
    return status;
}
