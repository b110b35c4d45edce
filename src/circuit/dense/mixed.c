#include "circuit/dense/mixed.h"

#include <math.h>

#include "circuit/dense/sweep/engine.h"

/* Of the tolerance. The rest is for what runs in double, and for rounding the answer. */
#define SHARE_FOR_SINGLE 0.9
/* Fewer gates in single precision save less time than a change of precision takes. */
#define LEAST_GATES_IN_SINGLE 64
/* Nor is it worth planning gates again for less than one of this many parts of them. */
#define MOST_PARTS 24
#define SHARE_OF_FORECAST 0.95
#define MOST_SHARE 1000
/* A check of the norm takes about as long as three steps. */
#define STEPS_BETWEEN_CHECKS 128
/* A drift of the norm is one part of the error, and a small one as a rule. */
#define ERROR_PER_DRIFT 4

static bool may_change(const ud_state *state)
{
    return state->rule && state->rule->may_mix && state->job->engine != UD_REFERENCE;
}

static bool is_on_budget(const ud_state *state)
{
    return may_change(state) && state->rule->tolerance && state->precision == UD_SINGLE;
}

ud_precision ud_first_precision(const ud_job *job, const ud_precision_rule *rule)
{
    return rule && rule->may_mix && !rule->starts_in_double ? UD_SINGLE : job->precision;
}

size_t ud_state_most_bytes(const ud_state *state)
{
    return ud_state_bytes(state) << (may_change(state) && state->precision == UD_SINGLE);
}

static bool is_whole(const ud_state *state)
{
    return state->filled == ud_low_bits(state->plan.tiling.width);
}

/* ---- Changing the precision ---- */

static double held_bytes(const ud_state *state)
{
    return ldexp((double)ud_amplitude_bytes(state), state->room.width);
}

/* A device holds both states during a change. */
static undula_status reserve_single(const ud_state *state)
{
    if (!state->job->device) return UNDULA_OK;
    return ud_job_reserve(state->job, 0, 1.5 * held_bytes(state),
                          "the state, which must go to single precision,",
                          "use one precision for every gate, or fewer qubits");
}

static undula_status reserve_double(const ud_state *state)
{
    const ud_job *job = state->job;
    if (job->device && !ud_device_traits_of(job->device)->has_double)
        return ud_fail(UNDULA_EUNSUPPORTED, "the device has no double precision");
    double held = held_bytes(state);
    const char *what = "the state, which must go to double precision,";
    const char *remedy = state->rule->tolerance
                             ? "raise the tolerance, or use single precision or fewer qubits"
                             : "use single precision for every gate, or fewer qubits";
    if (job->device) return ud_job_reserve(job, 0, 3 * held, what, remedy);
    return ud_job_reserve_more(job, state->progress.has_begun ? held : 0, 2 * held, what, remedy);
}

undula_status ud_state_convert(ud_state *state, ud_precision precision, bool keep)
{
    if (keep && !is_whole(state)) {
        const ud_plan_request fill = {.gates = &(ud_operator_list){0}, .last = true};
        state->allowed = INFINITY;
        UD_TRY(state->engine->apply(state, &fill, (ud_span){0, 0}));
    }
    ud_state other = *state;
    bool has_shrunk = state->plan.tiling.width < state->room.width;
    if (has_shrunk) other.qubits = state->room.width;
    ud_state_lay_out(&other, precision);
    other.plan.multiply_adds = state->plan.multiply_adds;
    other.plan.amplitudes_moved = state->plan.amplitudes_moved;
    undula_status status = other.engine->open(&other);
    if (has_shrunk) ud_state_resize(&other, state->qubits);
    if (!status && keep) {
        other.filled = ud_low_bits(UD_MIN(other.plan.tiling.width, state->plan.tiling.width));
        status = ud_sweeps_of(state)->copy(&other, state, other.filled);
    }
    ud_state_release(status ? &other : state);
    if (!status) *state = other;
    return status;
}

/* ---- Drift ---- */

/* A unitary keeps the norm, so a drift past the estimate proves the estimate too low. */
static undula_status check_drift(ud_state *state)
{
    ud_state_progress *progress = &state->progress;
    if (!is_whole(state)) return UNDULA_OK;
    double squared;
    UD_TRY(ud_state_marginal(state, NULL, 0, &squared));
    progress->unchecked = 0;
    if (isnan(progress->squared_norm)) progress->squared_norm = squared;
    double drift = fabs(sqrt(squared / progress->squared_norm) - 1);
    if (drift <= state->error || !progress->squared_norm) return UNDULA_OK;
    progress->rounding.bias += ERROR_PER_DRIFT * fmin(drift, 1);
    progress->has_drifted = true;
    state->error = ud_rounding_error(&progress->rounding);
    atomic_store(&state->rule->has_drifted, true);
    return UNDULA_OK;
}

static undula_status change_to(ud_state *state, ud_precision precision)
{
    if (precision == state->precision) return UNDULA_OK;
    UD_TRY(precision == UD_DOUBLE ? reserve_double(state) : reserve_single(state));
    if (is_on_budget(state) && state->progress.unchecked) UD_TRY(check_drift(state));
    if (precision == UD_SINGLE)
        ud_rounding_add(&state->progress.rounding, UD_SINGLE_ROUNDING, 0, 0);
    return ud_state_convert(state, precision, state->progress.has_begun);
}

static undula_status watch(ud_state *state)
{
    if (!is_on_budget(state) || state->progress.unchecked < STEPS_BETWEEN_CHECKS) return UNDULA_OK;
    UD_TRY(check_drift(state));
    return state->progress.has_drifted ? change_to(state, UD_DOUBLE) : UNDULA_OK;
}

/* ---- Gates ---- */

static double allowed_error(const ud_state *state)
{
    return is_on_budget(state) ? SHARE_FOR_SINGLE * state->rule->tolerance : INFINITY;
}

static void account(ud_state *state)
{
    state->progress.has_begun = true;
    state->error = ud_rounding_error(&state->progress.rounding);
}

/* Runs gates [begin, end) of a request, unless that leaves `state->refused` set. */
static undula_status run_part(ud_state *state, const ud_plan_request *request, size_t begin,
                              size_t end, ud_span span)
{
    size_t count = request->gates->count;
    const ud_operator_list gates = {count ? request->gates->items + begin : NULL,
                                    .count = end - begin};
    ud_plan_request part = *request;
    part.gates = &gates;
    part.is_first = request->is_first && !begin;
    part.last = request->last && end == count;
    part.moduli_only = request->moduli_only && end == count;
    if (count) span = ud_span_part(span, begin, end, count);
    state->allowed = gates.count ? allowed_error(state) : INFINITY;
    state->refused = 0;
    size_t steps = state->steps;
    UD_TRY(state->engine->apply(state, &part, span));
    if (state->refused) return UNDULA_OK;

    const ud_precision_rule *rule = state->rule;
    ud_rounding_add_gates(&state->progress.rounding, &gates, rule ? rule->gain_weight : 0);
    account(state);
    state->operations[state->precision] += gates.count;
    if (!is_on_budget(state)) return UNDULA_OK;
    state->progress.unchecked += state->steps - steps;
    for (size_t i = 0; i < gates.count; i++)
        if (gates.items[i].is_general) state->progress.squared_norm = NAN;
    return watch(state);
}

/* How many more gates fit, if `count` of them take the error from `before` to `after`. */
static size_t gates_that_fit(const ud_state *state, size_t count, double before, double after)
{
    double allowed = allowed_error(state), left = allowed * allowed - state->error * state->error;
    double share = SHARE_OF_FORECAST * left / (after * after - before * before);
    return left > 0 && share > 0 ? (size_t)(fmin(share, MOST_SHARE) * (double)count) : 0;
}

/* Runs as many as the tolerance allows in single precision, and the rest in double. */
static undula_status run_within_tolerance(ud_state *state, const ud_plan_request *request,
                                          size_t begin, size_t end, ud_span span)
{
    size_t least = UD_MAX(LEAST_GATES_IN_SINGLE, (end - begin) / MOST_PARTS);
    for (size_t count = end - begin;;) {
        double before = state->error;
        UD_TRY(run_part(state, request, begin, begin + count, span));
        if (!state->refused) begin += count;
        if (begin == end) return UNDULA_OK;
        if (!is_on_budget(state)) break;
        UD_TRY(reserve_double(state)); /* before any work that its refusal would waste */
        count =
            gates_that_fit(state, count, before, state->refused ? state->refused : state->error);
        if (count < least) break;
        count = UD_MIN(count, end - begin);
    }
    UD_TRY(change_to(state, UD_DOUBLE));
    return run_part(state, request, begin, end, span);
}

static size_t next_in_double(const ud_operator_list *gates, size_t from)
{
    while (from < gates->count && !gates->items[from].wants_double) from++;
    return from;
}

/* Where the policy next lets a state in double go back to single. */
static size_t next_in_single(const ud_state *state, const ud_operator_list *gates, size_t from)
{
    if (state->rule->tolerance) return gates->count;
    for (size_t end; from < gates->count; from = end + 1) {
        end = next_in_double(gates, from);
        if (end - from >= LEAST_GATES_IN_SINGLE) return from;
    }
    return gates->count;
}

undula_status ud_state_apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    const ud_operator_list *gates = request->gates;
    if (!may_change(state) || !gates->count) return run_part(state, request, 0, gates->count, span);
    for (size_t begin = 0, end; begin < gates->count; begin = end) {
        bool is_single = state->precision == UD_SINGLE;
        end = is_single ? next_in_double(gates, begin) : next_in_single(state, gates, begin);
        if (end == begin)
            UD_TRY(change_to(state, is_single ? UD_DOUBLE : UD_SINGLE));
        else
            UD_TRY(run_within_tolerance(state, request, begin, end, span));
    }
    return UNDULA_OK;
}

/* ---- Sweeps ---- */

static void charge(ud_rounding *rounding, ud_precision precision, ud_sweep_cost cost)
{
    double unit = precision == UD_DOUBLE ? UD_DOUBLE_ROUNDING : UD_SINGLE_ROUNDING;
    ud_rounding_add(rounding, cost.scatter * unit, cost.alike * unit, cost.key);
}

undula_status ud_state_admit(ud_state *state, ud_sweep_cost cost)
{
    UD_TRY(watch(state));
    bool needs_double = may_change(state) && cost.wants_double;
    if (is_on_budget(state)) {
        ud_rounding trial = state->progress.rounding;
        charge(&trial, UD_SINGLE, cost);
        needs_double |= ud_rounding_error(&trial) > allowed_error(state);
        state->progress.unchecked += STEPS_BETWEEN_CHECKS / 16;
    }
    if (needs_double) UD_TRY(change_to(state, UD_DOUBLE));
    charge(&state->progress.rounding, state->precision, cost);
    account(state);
    return UNDULA_OK;
}
