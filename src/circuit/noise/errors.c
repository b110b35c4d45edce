#include "circuit/noise/errors.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/noise/mixture.h"

void ud_noise_errors_free(ud_noise_errors *list)
{
    ud_free(list->errors.items);
    ud_free(list->parts.items);
    ud_free(list->indices.items);
    ud_free(list->scratch.items);
}

/* ---- Reading ---- */

typedef struct reading {
    ud_noise_errors *list;
    const json_t *json;
    ud_noise_error error;
    uint32_t channel; /* for an error that has added no parts */
} reading;

static undula_status read_depolarizing(reading *r)
{
    double width = 1;
    UD_TRY(ud_json_field(r->json, "strength", &r->error.strength));
    UD_TRY(ud_json_optional_field(r->json, "width", &width));
    if (!(width >= 1 && width <= UD_CIRCUIT_MAX_BITS) || width != floor(width))
        return ud_json_refuse(json_object_get(r->json, "width"), "width", "a number of qubits");
    if (!json_object_get(r->json, "width")) r->error.kind = UD_ERROR_DEPOLARIZING;
    return ud_channel_depolarizing(r->list->circuit, (uint32_t)width, r->error.strength,
                                   &r->channel);
}

static undula_status read_amplitude_damping(reading *r)
{
    double gamma, excited = 0;
    UD_TRY(ud_json_field(r->json, "gamma", &gamma));
    UD_TRY(ud_json_optional_field(r->json, "excited", &excited));
    return ud_channel_amplitude_damping(r->list->circuit, gamma, excited, &r->channel);
}

static undula_status read_phase_damping(reading *r)
{
    double strength;
    UD_TRY(ud_json_field(r->json, "strength", &strength));
    return ud_channel_phase_damping(r->list->circuit, strength, &r->channel);
}

static undula_status read_relaxation(reading *r)
{
    ud_relaxation *qubit = &r->error.relaxation;
    if (!json_object_get(r->json, "t1") && !json_object_get(r->json, "t2"))
        return ud_json_refuse(NULL, "t1", "t1, t2 or both");
    qubit->t1 = INFINITY;
    UD_TRY(ud_json_optional_field(r->json, "t1", &qubit->t1));
    qubit->t2 = 2 * qubit->t1;
    UD_TRY(ud_json_optional_field(r->json, "t2", &qubit->t2));
    UD_TRY(ud_json_optional_field(r->json, "excited", &qubit->excited));
    UD_TRY(ud_json_optional_field(r->json, "time", &r->error.time));
    if (!json_object_get(r->json, "time")) r->error.kind = UD_ERROR_IDLING;
    return ud_channel_relaxation(r->list->circuit, *qubit, r->error.time, &r->channel);
}

static undula_status read_reset(reading *r)
{
    double to[2];
    UD_TRY(ud_json_numbers(json_object_get(r->json, "probabilities"), "probabilities", 2, to));
    return ud_channel_reset(r->list->circuit, to, &r->channel);
}

static undula_status read_kraus(reading *r)
{
    ud_kraus_set set = {0};
    undula_status status = ud_json_matrices(json_object_get(r->json, "matrices"), "matrices", &set);
    if (!status)
        status = ud_channel_kraus(r->list->circuit, set.qubits, set.entries.items,
                                  ud_kraus_count(&set), &r->channel);
    ud_free(set.entries.items);
    return status;
}

static undula_status read_strings(json_t *table, size_t width, ud_pauli_error *errors)
{
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at), errors++) {
        const char *label = json_object_iter_key(at);
        UD_TRY(ud_check_pauli_label(label, width));
        UD_TRY(ud_json_number(json_object_iter_value(at), ud_quoted(label).text,
                              &errors->probability));
        for (uint32_t i = 0; i < UD_MIN(width, UD_PAULI_ERROR_MAX_QUBITS); i++)
            ud_pauli_error_flip(errors, label[width - 1 - i], i);
    }
    return UNDULA_OK;
}

static undula_status read_pauli(reading *r)
{
    json_t *table = json_object_get(r->json, "probabilities");
    size_t count = json_object_size(table);
    if (!count) return ud_json_refuse(table, "probabilities", "an object such as {\"XZ\": 0.01}");
    size_t width = strlen(json_object_iter_key(json_object_iter(table)));
    ud_pauli_error *errors = ud_alloc_zeroed(count, sizeof *errors);
    undula_status status = errors ? read_strings(table, width, errors) : UNDULA_ENOMEM;
    if (!status)
        status = ud_channel_pauli(r->list->circuit, (uint32_t)width, errors, count, &r->channel);
    ud_free(errors);
    return status;
}

static undula_status read_mixture(reading *r)
{
    return ud_mixture_read(r->list->circuit, r->json, &r->channel);
}

/* A generator is an error of its own, on just the qubits where it is not the identity. */
static undula_status add_generator(reading *r, const json_t *instruction, double rate)
{
    ud_noise_errors *list = r->list;
    const char *label;
    ud_error_part part = {.qubits.first = list->indices.count};
    UD_TRY(ud_mixture_pauli(instruction, &list->indices, &label));
    uint32_t *qubits = list->indices.items + part.qubits.first;
    ud_pauli_error flip = {.probability = -0.5 * expm1(-2 * rate)};
    for (size_t i = 0, width = strlen(label); i < width; i++) {
        r->error.width = UD_MAX(r->error.width, qubits[i] + (size_t)1);
        char letter = label[width - 1 - i];
        if (letter == 'I' && (part.qubits.count || i + 1 < width)) continue;
        ud_pauli_error_flip(&flip, letter, part.qubits.count % UD_PAULI_ERROR_MAX_QUBITS);
        qubits[part.qubits.count++] = qubits[i];
    }
    list->indices.count = part.qubits.first + part.qubits.count;
    UD_TRY(ud_channel_pauli(list->circuit, (uint32_t)part.qubits.count, &flip, 1, &part.channel));
    return UD_LIST_ADD(list->parts, &part, 1);
}

static undula_status read_lindblad(reading *r)
{
    const json_t *terms = json_object_get(r->json, "instructions");
    const json_t *rates = json_object_get(r->json, "rates");
    if (!json_array_size(rates) || json_array_size(rates) != json_array_size(terms))
        return ud_json_refuse(rates, "rates", "one for each list of instructions");
    for (size_t i = 0; i < json_array_size(terms); i++) {
        const json_t *term = json_array_get(terms, i), *rate = json_array_get(rates, i);
        if (!json_is_number(rate) || json_number_value(rate) < 0)
            return ud_json_refuse(rate, "a rate", "a number that is not negative");
        if (json_array_size(term) != 1) return ud_json_refuse(term, "a term", "one Pauli string");
        UD_TRY(add_generator(r, json_array_get(term, 0), json_number_value(rate)));
    }
    return UNDULA_OK;
}

static const struct {
    const char *name, *keys;
    undula_status (*read)(reading *r);
} types[] = {
    {"depolarizing", "type strength width on", read_depolarizing},
    {"pauli", "type probabilities on", read_pauli},
    {"amplitude_damping", "type gamma excited on", read_amplitude_damping},
    {"phase_damping", "type strength on", read_phase_damping},
    {"thermal_relaxation", "type t1 t2 time excited on", read_relaxation},
    {"reset", "type probabilities on", read_reset},
    {"kraus", "type matrices on", read_kraus},
    {"qerror", "type instructions probabilities on", read_mixture},
    {"plerror", "type instructions rates on", read_lindblad},
};

bool ud_noise_error_is_aers(const json_t *error)
{
    const char *type = json_string_value(json_object_get(error, "type"));
    return type && (strcmp(type, "qerror") == 0 || strcmp(type, "plerror") == 0 ||
                    strcmp(type, "roerror") == 0);
}

const ud_attachment_keys *ud_noise_error_attachment(const json_t *error)
{
    static const ud_attachment_keys keys[] = {
        {"gates", "qubits", "gates qubits comment"},
        {"operations", "gate_qubits", "operations gate_qubits id"},
    };
    return &keys[ud_noise_error_is_aers(error)];
}

static undula_status finish(reading *r)
{
    ud_noise_errors *list = r->list;
    if (list->parts.count == r->error.parts.first) {
        r->error.width = list->circuit->channels.items[r->channel].qubits;
        UD_TRY(UD_LIST_ADD(list->parts, &(ud_error_part){.channel = r->channel}, 1));
    }
    r->error.parts.count = list->parts.count - r->error.parts.first;

    const json_t *on = json_object_get(r->json, "on");
    r->error.on = (ud_index_range){list->indices.count, json_array_size(on)};
    if (on) UD_TRY(ud_json_indices(on, "on", UD_CIRCUIT_MAX_BITS, &list->indices));
    return UD_LIST_ADD(list->errors, &r->error, 1);
}

undula_status ud_noise_error_read(ud_noise_errors *list, json_t *error, const char *other_keys)
{
    if (!json_is_object(error)) return ud_json_refuse(error, "the error", "an object with a type");
    const json_t *type = json_object_get(error, "type");
    for (size_t i = 0; json_is_string(type) && i < UD_COUNT(types); i++) {
        if (strcmp(json_string_value(type), types[i].name) != 0) continue;
        reading r = {.list = list, .json = error, .error.parts.first = list->parts.count};
        UD_TRY(ud_json_check_keys(error, types[i].keys, other_keys));
        UD_TRY(types[i].read(&r));
        return finish(&r);
    }
    return ud_json_refuse(type, "type",
                          "depolarizing, pauli, amplitude_damping, phase_damping, "
                          "thermal_relaxation, reset or kraus; or, in a noise model, readout");
}

/* ---- Placing ---- */

static undula_status fit(ud_noise_errors *list, ud_noise_error *error, size_t qubits, double time)
{
    uint32_t *channel = &list->parts.items[error->parts.first].channel;
    if (error->kind == UD_ERROR_DEPOLARIZING && error->width != qubits) {
        error->width = qubits;
        return ud_channel_depolarizing(list->circuit, (uint32_t)qubits, error->strength, channel);
    }
    if (error->kind == UD_ERROR_IDLING && error->time != time) {
        if (isnan(time)) return ud_json_refuse(NULL, "time", "one, as only a delay has its own");
        error->time = time;
        return ud_channel_relaxation(list->circuit, error->relaxation, time, channel);
    }
    if (error->width == qubits || error->width == 1) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "an error on %zu qubits cannot act on %zu; give one of that width or of one "
                   "qubit, or pick its qubits with \"on\"",
                   error->width, qubits);
}

static undula_status add_parts(ud_noise_errors *list, const ud_noise_error *error,
                               const uint32_t *qubits)
{
    for (size_t i = 0; i < error->parts.count; i++) {
        const ud_error_part *part = &list->parts.items[error->parts.first + i];
        uint32_t picked[UD_PAULI_ERROR_MAX_QUBITS];
        for (size_t k = 0; k < part->qubits.count; k++)
            picked[k] = qubits[list->indices.items[part->qubits.first + k]];
        UD_TRY(ud_circuit_add_channel(list->circuit, part->channel,
                                      part->qubits.count ? picked : qubits));
    }
    return UNDULA_OK;
}

undula_status ud_noise_error_add(ud_noise_errors *list, size_t error, const uint32_t *qubits,
                                 size_t count, double time)
{
    ud_noise_error *added = &list->errors.items[error];
    list->scratch.count = 0;
    for (size_t i = 0; i < added->on.count; i++) {
        uint32_t place = list->indices.items[added->on.first + i];
        if (place >= count)
            return ud_fail(UNDULA_EINVAL,
                           "the error is on place %u of the gate's qubits, but the places here are "
                           "0 to %zu; attach it to wider gates only",
                           place, count - 1);
        UD_TRY(UD_LIST_ADD(list->scratch, &qubits[place], 1));
    }
    if (added->on.count) {
        qubits = list->scratch.items;
        count = added->on.count;
    }
    UD_TRY(fit(list, added, count, time));
    for (size_t at = 0; at < count; at += added->width) UD_TRY(add_parts(list, added, qubits + at));
    return UNDULA_OK;
}

static undula_status add_errors(ud_noise_errors *list, json_t *errors, const uint32_t *qubits,
                                size_t count)
{
    if (!count) return ud_fail(UNDULA_EINVAL, "an error needs at least one qubit");
    for (size_t i = 0; i < (json_is_array(errors) ? json_array_size(errors) : 1); i++) {
        json_t *error = json_is_array(errors) ? json_array_get(errors, i) : errors;
        UD_TRY(
            ud_noise_error_read(list, error, ud_noise_error_is_aers(error) ? "id operations" : ""));
        UD_TRY(ud_noise_error_add(list, i, qubits, count, NAN));
    }
    return UNDULA_OK;
}

undula_status ud_circuit_add_error(undula_circuit *circuit, const char *json,
                                   const uint32_t *qubits, size_t count)
{
    json_t *errors;
    UD_TRY(ud_json_parse(json, strlen(json), "the error", &errors));
    size_t operations = circuit->operations.count;
    ud_noise_errors list = {.circuit = circuit};
    undula_status status = add_errors(&list, errors, qubits, count);
    if (status) circuit->operations.count = operations;
    ud_noise_errors_free(&list);
    json_decref(errors);
    return status;
}
