#include "circuit/wiring.h"

#include <stdatomic.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "circuit/noise/attach.h"
#include "circuit/observe/observable.h"
#include "circuit/precision.h"
#include "circuit/roles.h"
#include "circuit/simplify/cone.h"
#include "circuit/tracing.h"

ud_complex ud_wiring_initial(const ud_wiring *wiring, uint64_t index)
{
    uint64_t given = 0;
    for (uint32_t qubit = 0; qubit < wiring->circuit->initial_qubits; qubit++) {
        given |= (index >> wiring->start[qubit] & 1) << qubit;
        index &= ~ud_bit(wiring->start[qubit]);
    }
    return index ? 0 : wiring->circuit->initial[given];
}

undula_status ud_wiring_states(const ud_wiring *wiring, size_t qubits, const char *const *states,
                               size_t count, const char ***out)
{
    *out = ud_alloc(count, sizeof **out + qubits + 1);
    if (!*out) return UNDULA_ENOMEM;
    char *text = (char *)(*out + count);
    for (size_t i = 0; i < count; i++, text += qubits + 1) {
        (*out)[i] = text;
        for (size_t k = 0; k < qubits; k++)
            text[k] =
                (states[i][k] == '0') == ud_wiring_ends_as_1(wiring, qubits - 1 - k) ? '1' : '0';
        text[qubits] = '\0';
    }
    return UNDULA_OK;
}

void ud_wiring_explain(const ud_wiring *wiring, ud_job *job)
{
    if (!wiring->folded && !wiring->dropped) return;
    ud_job_explain(job,
                   "simplified: %zu operations folded on known basis states and %zu outside the "
                   "light cone, which leaves %zu on %u qubits",
                   wiring->folded, wiring->dropped, wiring->circuit->operations.count,
                   wiring->circuit->qubits);
}

/* ---- What is added first ---- */

static bool is_shown(const undula_circuit *circuit, uint32_t bit)
{
    const ud_register *registers = circuit->registers.items;
    size_t low = 0;
    for (size_t high = circuit->registers.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(registers[middle].first <= bit ? &low : &high) = middle;
    }
    return !registers[low].is_hidden;
}

/* Whether it measures, or stores to a bit that keys show. */
static bool has_outcomes(const undula_circuit *circuit)
{
    if (!undula_circuit_register(circuit, 0)) return false;
    for (size_t i = circuit->operations.count; i-- > 0;) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_MEASURE) return true;
        if (operation->kind == UD_OPERATION_ASSIGN && is_shown(circuit, operation->assign.first))
            return true;
    }
    return false;
}

static undula_status copy_circuit(const undula_circuit *from, undula_circuit **out)
{
    UD_TRY(ud_circuit_derive(from, out));
    UD_TRY(UD_LIST_ADD((*out)->operations, from->operations.items, from->operations.count));
    return UD_LIST_ADD((*out)->operands, from->operands.items, from->operands.count);
}

static undula_status measure_all(const undula_circuit *from, undula_circuit **out)
{
    UD_TRY(copy_circuit(from, out));
    undula_circuit *circuit = *out;
    for (size_t i = 0; i < circuit->registers.count; i++)
        circuit->registers.items[i].is_hidden = true;
    const ud_register all = {{"meas", from->qubits}, from->clbits, false};
    UD_TRY(UD_LIST_ADD(circuit->registers, &all, 1));
    circuit->clbits += from->qubits;
    for (uint32_t qubit = 0; qubit < from->qubits; qubit++)
        UD_TRY(ud_circuit_add_measurement(circuit, qubit, all.first + qubit));
    return UNDULA_OK;
}

/* Noise that follows a final measurement, as on a delay, must not make it collapse the state. */
static undula_status leave_out_finals(const undula_circuit *from, undula_circuit **out)
{
    UD_TRY(copy_circuit(from, out));
    uint8_t *roles;
    UD_TRY(ud_roles_find(from, UD_UNSEEN_KEPT, &roles, &(ud_role_summary){0}));
    for (size_t i = 0; i < from->operations.count; i++)
        (*out)->operations.items[i].is_left_out =
            from->operations.items[i].kind == UD_OPERATION_MEASURE &&
            (roles[i] == UD_ROLE_FINAL || roles[i] == UD_ROLE_DROPPED);
    ud_free(roles);
    return UNDULA_OK;
}

typedef struct listener {
    ud_wiring *wiring;
    undula_status status;
} listener;

static void keep_notice(void *context, const char *message)
{
    listener *l = context;
    if (!l->status) l->status = UD_LIST_ADD(l->wiring->notices, message, strlen(message) + 1);
}

static undula_status attach_noise(ud_wiring *wiring, const undula_circuit *circuit,
                                  const ud_job *job, const char *name)
{
    listener heard = {wiring, UNDULA_OK};
    ud_monitor monitor;
    ud_monitor_start(&monitor, &(ud_callbacks){.notice = keep_notice, .notice_context = &heard},
                     false);
    UD_TRY(ud_noise_attach(circuit, wiring->noise, strlen(wiring->noise), name, job, &monitor,
                           &wiring->noisy));
    return heard.status;
}

static undula_status make(ud_wiring *wiring, const undula_circuit *circuit, const ud_job *job,
                          const char *noise_name)
{
    if (wiring->policy) {
        UD_TRY(copy_circuit(circuit, &wiring->marked));
        for (size_t i = 0; i < circuit->operations.count; i++)
            wiring->marked->operations.items[i].wants_double = wiring->policy[i];
        circuit = wiring->marked;
    }
    wiring->measures_all = wiring->purpose == UD_WIRE_OUTCOMES && !has_outcomes(circuit);
    if (wiring->measures_all) {
        UD_TRY(measure_all(circuit, &wiring->measured));
        circuit = wiring->measured;
    }
    if (wiring->noise && wiring->purpose != UD_WIRE_OUTCOMES && !wiring->collapses) {
        UD_TRY(leave_out_finals(circuit, &wiring->measured));
        circuit = wiring->measured;
    }
    if (wiring->noise) {
        UD_TRY(attach_noise(wiring, circuit, job, noise_name));
        circuit = wiring->noisy;
    }
    if (wiring->policy)
        ud_policy_spread(wiring->noise          ? wiring->noisy
                         : wiring->measures_all ? wiring->measured
                                                : wiring->marked);
    return ud_wiring_trace(wiring, circuit);
}

/* ---- Keeping it ---- */

/* A file is read for every run, as it may have changed. */
static undula_status read_noise(const char *option, ud_text *text, const char **name)
{
    if (option[strspn(option, " \t\r\n")] == '{') {
        *name = "the noise model";
        ud_text_append(text, option, strlen(option));
        return ud_text_status(text);
    }
    *name = ud_input_name(option);
    UD_TRY(ud_input_read(option, UD_CIRCUIT_MAX_TEXT, text));
    if (strlen(text->data) == text->length) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s is not text; a noise model is a JSON file", *name);
}

static undula_status read_needs(const undula_circuit *circuit, const ud_wiring_request *request,
                                uint8_t **out)
{
    uint8_t *needs = *out = ud_alloc_zeroed(circuit->qubits, sizeof *needs);
    if (!needs) return UNDULA_ENOMEM;
    for (size_t i = 0; i < request->count; i++) {
        const undula_observable *sum = request->observables[i];
        for (size_t k = 0; k < sum->factors.count; k++) {
            const ud_pauli_factor factor = sum->factors.items[k];
            needs[factor.qubit] =
                UD_MAX(needs[factor.qubit], factor.x ? UD_NEED_STATE : UD_NEED_BIT);
        }
    }
    return UNDULA_OK;
}

/* Fills in what a wiring is made for. */
static undula_status read_request(const undula_circuit *circuit,
                                  const ud_circuit_settings *settings,
                                  const ud_wiring_request *request, ud_wiring *wanted,
                                  const char **noise_name)
{
    wanted->purpose = request->purpose;
    wanted->collapses = settings->collapse;
    wanted->simplifies =
        settings->fusion && !settings->collapse && request->purpose != UD_WIRE_EVERY_QUBIT;
    ud_text noise = {0};
    undula_status status =
        settings->noise ? read_noise(settings->noise, &noise, noise_name) : UNDULA_OK;
    wanted->noise = noise.data;
    UD_TRY(status);
    UD_TRY(ud_policy_read(circuit, &settings->in_double, &wanted->policy));
    if (!wanted->simplifies || request->purpose != UD_WIRE_VALUES) return UNDULA_OK;
    return read_needs(circuit, request, &wanted->needs);
}

static bool are_equal(const void *a, const void *b, size_t bytes)
{
    return a && b ? !memcmp(a, b, bytes) : a == b;
}

static bool serves(const ud_wiring *kept, const ud_wiring *wanted, const undula_circuit *circuit)
{
    if (kept->purpose != wanted->purpose || kept->collapses != wanted->collapses ||
        kept->simplifies != wanted->simplifies ||
        !are_equal(kept->policy, wanted->policy, circuit->operations.count) ||
        !are_equal(kept->needs, wanted->needs, circuit->qubits))
        return false;
    return kept->noise && wanted->noise ? !strcmp(kept->noise, wanted->noise)
                                        : kept->noise == wanted->noise;
}

/* To callers the circuit is constant, as what it keeps changes no result. */
static ud_wiring *exchange_kept(const undula_circuit *circuit, ud_wiring *wiring)
{
    return atomic_exchange(&((undula_circuit *)circuit)->kept, wiring);
}

undula_status ud_wiring_take(const undula_circuit *circuit, const ud_job *job,
                             const ud_circuit_settings *settings, const ud_wiring_request *request,
                             ud_wiring **out)
{
    *out = NULL;
    ud_wiring *wiring = ud_alloc_zeroed(1, sizeof *wiring);
    if (!wiring) return UNDULA_ENOMEM;
    const char *noise_name = NULL;
    undula_status status = read_request(circuit, settings, request, wiring, &noise_name);
    ud_wiring *kept = status ? NULL : exchange_kept(circuit, NULL);
    if (kept && serves(kept, wiring, circuit)) {
        ud_wiring_destroy(wiring);
        wiring = kept;
        wiring->was_kept = true;
    } else if (!status) {
        ud_wiring_destroy(kept);
        status = make(wiring, circuit, job, noise_name);
    }
    if (status) {
        ud_wiring_destroy(wiring);
        return status;
    }
    for (size_t at = 0; at < wiring->notices.count; at += strlen(wiring->notices.items + at) + 1)
        ud_notice(&job->monitor, "%s", wiring->notices.items + at);
    *out = wiring;
    return UNDULA_OK;
}

void ud_wiring_give_back(const undula_circuit *circuit, ud_wiring *wiring)
{
    if (wiring) ud_wiring_destroy(exchange_kept(circuit, wiring));
}

void ud_wiring_destroy(ud_wiring *wiring)
{
    if (!wiring) return;
    undula_circuit_destroy(wiring->circuit);
    undula_circuit_destroy(wiring->noisy);
    undula_circuit_destroy(wiring->measured);
    undula_circuit_destroy(wiring->marked);
    ud_free(wiring->policy);
    ud_free(wiring->needs);
    ud_free(wiring->ones);
    ud_schedule_store_free(wiring->schedules);
    ud_free(wiring->start);
    ud_free(wiring->finals.items);
    ud_free(wiring->notices.items);
    ud_free(wiring->noise);
    ud_free(wiring);
}
