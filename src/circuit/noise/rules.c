#include "circuit/noise/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define FORMAT_VERSION 1

void ud_noise_model_free(ud_noise_model *model)
{
    ud_noise_errors_free(&model->errors);
    json_decref(model->json);
    ud_free(model->rules.items);
    ud_free(model->qubits.items);
}

/* ---- Where an error is attached ---- */

/* Spellings that a program's reader has already replaced. */
static const char *usual_name(const char *name)
{
    static const char *const spellings[][2] = {
        {"cnot", "cx"},   {"ccnot", "ccx"},    {"i", "id"},    {"si", "sdg"},
        {"ti", "tdg"},    {"v", "sx"},         {"vi", "sxdg"}, {"cv", "csx"},
        {"phase", "p"},   {"phaseshift", "p"}, {"prx", "r"},   {"cphaseshift", "cp"},
        {"cphase", "cp"}, {"xx", "rxx"},       {"yy", "ryy"},  {"zz", "rzz"},
    };
    for (size_t i = 0; i < UD_COUNT(spellings); i++)
        if (strcmp(name, spellings[i][0]) == 0) return spellings[i][1];
    return NULL;
}

/* 0 if the name does not tell. */
static size_t width_of(const char *name)
{
    if (!*name || strcmp(name, "measure") == 0 || strcmp(name, "reset") == 0) return 1;
    const ud_gate *gate = ud_gate_find(name, strlen(name));
    return gate ? (size_t)gate->controls + (size_t)gate->targets : 0;
}

bool ud_noise_name_is_standard(const char *name)
{
    static const char *const others[] = {"unitary", "diagonal", "phase_oracle", "diffusion"};
    for (size_t i = 0; i < UD_COUNT(others); i++)
        if (strcmp(name, others[i]) == 0) return true;
    if (width_of(name) || usual_name(name)) return true;
    const char *bare = name + (name[0] == 'm');
    return bare[0] == 'c' && ud_gate_find(bare + 1, strlen(bare + 1));
}

/* `may_split` lets a list of qubits stand for each of them, if the gate has one. */
static undula_status add_on_list(ud_noise_model *model, ud_noise_rule rule, const json_t *qubits,
                                 bool may_split)
{
    rule.range = (ud_index_range){model->qubits.count, json_array_size(qubits)};
    UD_TRY(ud_json_indices(qubits, "qubits", UD_CIRCUIT_MAX_BITS, &model->qubits));
    size_t width = width_of(rule.name);
    if (may_split && width == 1) {
        for (rule.range.count = 1; rule.range.first < model->qubits.count; rule.range.first++)
            UD_TRY(UD_LIST_ADD(model->rules, &rule, 1));
        return UNDULA_OK;
    }
    if (!rule.is_exact && width && width != rule.range.count) {
        char wanted[96];
        ud_format(wanted, sizeof wanted, "the %zu of %s in order, or a list of such lists", width,
                  *rule.name ? rule.name : "a measurement");
        return ud_json_refuse(qubits, "qubits", wanted);
    }
    return UD_LIST_ADD(model->rules, &rule, 1);
}

static undula_status add_on_qubits(ud_noise_model *model, ud_noise_rule rule, const json_t *qubits)
{
    if (!qubits) return UD_LIST_ADD(model->rules, &rule, 1);
    if (!json_is_array(json_array_get(qubits, 0))) return add_on_list(model, rule, qubits, true);
    for (size_t i = 0; i < json_array_size(qubits); i++)
        UD_TRY(add_on_list(model, rule, json_array_get(qubits, i), false));
    return UNDULA_OK;
}

static undula_status add_on_gates(ud_noise_model *model, ud_noise_rule rule, const json_t *gates,
                                  const char *key, const json_t *qubits)
{
    size_t count = json_array_size(gates);
    for (size_t i = 0; i < UD_MAX(count, 1); i++) {
        rule.name = json_string_value(count ? json_array_get(gates, i) : gates);
        if (!rule.name || !*rule.name)
            return ud_json_refuse(gates, key, "the name of a gate, or a list of names");
        bool is_idling = rule.kind == UD_RULE_ERROR &&
                         model->errors.errors.items[rule.error].kind == UD_ERROR_IDLING;
        if (is_idling && strcmp(rule.name, "delay") != 0)
            return ud_json_refuse(NULL, "time", "one, as only a delay has its own");
        UD_TRY(add_on_qubits(model, rule, qubits));
        rule.name = rule.is_exact ? NULL : usual_name(rule.name);
        if (rule.name) UD_TRY(add_on_qubits(model, rule, qubits));
    }
    return UNDULA_OK;
}

/* ---- Entries ---- */

static undula_status read_misreading(const json_t *rows, ud_misreading *misreading)
{
    if (json_array_size(rows) != 2)
        return ud_json_refuse(rows, "probabilities",
                              "[[P(0|0), P(1|0)], [P(0|1), P(1|1)]], a row for each true value");
    for (size_t value = 0; value < 2; value++) {
        double row[2];
        UD_TRY(ud_json_numbers(json_array_get(rows, value), "a row of probabilities", 2, row));
        for (size_t i = 0; i < 2; i++) UD_TRY(ud_check_probability("a probability", row[i]));
        if (fabs(row[0] + row[1] - 1) > UD_PROBABILITY_SLACK)
            return ud_fail(UNDULA_EINVAL,
                           "the probabilities for a true %zu add up to %s; make that 1", value,
                           ud_real_label(row[0] + row[1]).text);
        misreading->of[value] = row[!value];
    }
    return UNDULA_OK;
}

static bool has_type(const json_t *entry, const char *type)
{
    const char *given = json_string_value(json_object_get(entry, "type"));
    return given && strcmp(given, type) == 0;
}

static undula_status read_entry(ud_noise_model *model, json_t *entry, size_t index,
                                const ud_monitor *monitor)
{
    const ud_attachment_keys *keys = ud_noise_error_attachment(entry);
    const json_t *qubits = json_object_get(entry, keys->qubits);
    ud_noise_rule rule = {.name = "", .is_exact = ud_noise_error_is_aers(entry), .entry = index};
    if (!has_type(entry, "readout") && !has_type(entry, "roerror")) {
        rule.error = model->errors.errors.count;
        UD_TRY(ud_noise_error_read(&model->errors, entry, keys->all));
        return add_on_gates(model, rule, json_object_get(entry, keys->gates), keys->gates, qubits);
    }
    const json_t *rows = json_object_get(entry, "probabilities");
    UD_TRY(ud_json_check_keys(entry, "type probabilities",
                              rule.is_exact ? keys->all : "qubits comment"));
    if (rule.is_exact && json_array_size(rows) > 2) {
        ud_notice(monitor, "a readout error on several qubits at once is left out, as in Aer, "
                           "since each qubit is measured on its own; give one for each qubit");
        return UNDULA_OK;
    }
    rule.kind = UD_RULE_READOUT;
    UD_TRY(read_misreading(rows, &rule.misreading));
    return add_on_qubits(model, rule, qubits);
}

static undula_status check_version(const json_t *json, const json_t *entries)
{
    const json_t *version = json_object_get(json, "format_version");
    bool is_aers = !version;
    for (size_t i = 0; is_aers && i < json_array_size(entries); i++)
        is_aers = ud_noise_error_is_aers(json_array_get(entries, i));
    if (is_aers || json_number_value(version) == FORMAT_VERSION) return UNDULA_OK;
    return ud_json_refuse(version, "format_version",
                          json_number_value(version) > FORMAT_VERSION
                              ? "the file to a later release of Undula: this one reads version 1"
                              : "\"format_version\": 1");
}

static undula_status read_head(ud_noise_model *model, const json_t *entries)
{
    json_t *json = model->json;
    if (!json_is_object(json)) return ud_json_refuse(json, "the model", "an object");
    UD_TRY(check_version(json, entries));
    UD_TRY(ud_json_check_keys(json, "format_version errors basis_gates dt comment", ""));
    if (!json_is_array(entries)) return ud_json_refuse(entries, "errors", "a list of errors");

    const json_t *dt = json_object_get(json, "dt"), *basis = json_object_get(json, "basis_gates");
    model->dt = json_number_value(dt);
    if (dt && !(model->dt > 0)) return ud_json_refuse(dt, "dt", "a positive number of seconds");
    model->has_basis = basis;
    if (!basis) return UNDULA_OK;
    const ud_noise_rule rule = {.kind = UD_RULE_BASIS, .is_exact = true, .entry = SIZE_MAX};
    return add_on_gates(model, rule, basis, "basis_gates", NULL);
}

/* ---- Order ---- */

static int by_name(const ud_noise_rule *one, const ud_noise_rule *other)
{
    return strcmp(one->name, other->name);
}

static int by_qubits(const ud_noise_rule *one, const ud_noise_rule *other)
{
    size_t count = one->range.count;
    if (count != other->range.count) return count < other->range.count ? -1 : 1;
    for (size_t i = 0; i < count; i++)
        if (one->qubits[i] != other->qubits[i]) return one->qubits[i] < other->qubits[i] ? -1 : 1;
    return 0;
}

static int by_all(const void *a, const void *b)
{
    const ud_noise_rule *one = a, *other = b;
    int order = by_name(one, other);
    if (!order) order = by_qubits(one, other);
    return order ? order : (one->entry > other->entry) - (one->entry < other->entry);
}

/* An entry that names a gate twice, or under two spellings, still acts once. */
static void sort_rules(ud_noise_model *model)
{
    ud_noise_rule *rules = model->rules.items;
    size_t count = model->rules.count, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rules[i].range.count) rules[i].qubits = model->qubits.items + rules[i].range.first;
    if (count) qsort(rules, count, sizeof *rules, by_all);
    for (size_t i = 0; i < count; i++)
        if (!kept || by_all(&rules[kept - 1], &rules[i])) rules[kept++] = rules[i];
    model->rules.count = kept;
}

undula_status ud_noise_model_read(ud_noise_model *model, const char *json, size_t length,
                                  const char *name, const ud_monitor *monitor)
{
    UD_TRY(ud_json_parse(json, length, name, &model->json));
    const json_t *entries = json_object_get(model->json, "errors");
    undula_status status = read_head(model, entries);
    if (status) return ud_fail(status, "%s: %s", name, undula_last_error());
    for (size_t i = 0; i < json_array_size(entries); i++) {
        status = read_entry(model, json_array_get(entries, i), i, monitor);
        if (status) return ud_fail(status, "%s, errors[%zu]: %s", name, i, undula_last_error());
    }
    sort_rules(model);
    return UNDULA_OK;
}

typedef int (*comparison)(const ud_noise_rule *one, const ud_noise_rule *other);

/* The first rule that compares with the key as more than `least`. */
static const ud_noise_rule *bound(ud_rule_range range, const ud_noise_rule *key, comparison compare,
                                  int least)
{
    while (range.begin < range.end) {
        const ud_noise_rule *middle = range.begin + (range.end - range.begin) / 2;
        if (compare(middle, key) > least)
            range.end = middle;
        else
            range.begin = middle + 1;
    }
    return range.begin;
}

static ud_rule_range equals(ud_rule_range range, ud_noise_rule key, comparison compare)
{
    range.begin = bound(range, &key, compare, -1);
    range.end = bound(range, &key, compare, 0);
    return range.begin == range.end ? (ud_rule_range){0} : range;
}

ud_rule_range ud_rules_named(const ud_noise_model *model, const char *name)
{
    const ud_noise_rule *rules = model->rules.items;
    if (!rules) return (ud_rule_range){0};
    return equals((ud_rule_range){rules, rules + model->rules.count}, (ud_noise_rule){.name = name},
                  by_name);
}

ud_rule_range ud_rules_on(ud_rule_range named, const uint32_t *qubits, size_t count)
{
    if (!named.begin) return named;
    ud_rule_range own =
        equals(named, (ud_noise_rule){.qubits = qubits, .range.count = count}, by_qubits);
    return own.begin ? own : equals(named, (ud_noise_rule){0}, by_qubits);
}
