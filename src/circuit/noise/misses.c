#include "circuit/noise/misses.h"

#include <string.h>

#include "base/wording.h"

void ud_note_name(ud_name_list *list, const char *name)
{
    if (list->has_more) return;
    const ud_label label = ud_quoted(name);
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i].text, label.text) == 0) return;
    list->has_more = list->count == UD_NAMES_IN_A_NOTICE;
    if (!list->has_more) list->names[list->count++] = label;
}

void ud_note_misplaced(ud_noise_misses *misses, const char *name, const uint32_t *qubits,
                       size_t count)
{
    char place[sizeof(ud_label)];
    if (count == 2)
        ud_format(place, sizeof place, "%.40s on qubits %u and %u", name, qubits[0], qubits[1]);
    else
        ud_format(place, sizeof place, "%.40s on qubit %u", name, qubits[0]);
    ud_note_name(&misses->misplaced, place);
}

static void tell(const ud_monitor *monitor, const char *before, const ud_name_list *list,
                 const char *after)
{
    if (!list->count) return;
    ud_text names = {0};
    for (size_t i = 0; i < list->count; i++)
        ud_text_add(&names, "%s%s", i ? ", " : "", list->names[i].text);
    ud_notice(monitor, "%s%s%s%s", before, ud_wording(&names), list->has_more ? " and others" : "",
              after);
    ud_text_free(&names);
}

static bool has_name(const undula_circuit *circuit, const char *name)
{
    for (size_t i = 0; i < circuit->names.count; i++)
        if (strcmp(circuit->names.items[i], name) == 0) return true;
    return false;
}

/* Names that may be slips of the pen. Aer's are left alone, as they include labels. */
static void find_strangers(const ud_noise_model *model, const undula_circuit *circuit,
                           ud_name_list *strangers)
{
    for (size_t i = 0; i < model->rules.count && !strangers->has_more;) {
        const ud_rule_range named = ud_rules_named(model, model->rules.items[i].name);
        const char *name = named.begin->name;
        bool is_sure = ud_noise_name_is_standard(name);
        for (const ud_noise_rule *rule = named.begin; rule != named.end; rule++, i++)
            is_sure |= rule->is_exact;
        if (is_sure || has_name(circuit, name)) continue;
        char quoted[sizeof(ud_label)];
        ud_format(quoted, sizeof quoted, "\"%.40s\"", name);
        ud_note_name(strangers, quoted);
    }
}

void ud_noise_give_notices(const ud_noise_misses *misses, const ud_noise_model *model,
                           const undula_circuit *circuit, const ud_monitor *monitor)
{
    ud_name_list idle = {0};
    for (size_t i = 0; !misses->has_attached && i < model->rules.count; i++) {
        const ud_noise_rule *rule = &model->rules.items[i];
        if (rule->kind != UD_RULE_BASIS) ud_note_name(&idle, *rule->name ? rule->name : "measure");
    }
    tell(monitor, "the noise model changes nothing: its errors are on ", &idle,
         ", which the circuit does not have on those qubits");
    if (idle.count) return;
    find_strangers(model, circuit, &idle);
    tell(monitor, "the noise model has errors for ", &idle,
         ", but no standard gate and none of the circuit's is called that");
    if (!model->has_basis) return;
    tell(monitor, "gates outside the noise model's basis run without noise: ", &misses->unknown,
         "; transpile the circuit for the device first");
    tell(monitor, "the noise model has errors on other qubits, but none for ", &misses->misplaced,
         "");
}
