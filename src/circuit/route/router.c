#include "circuit/route/router.h"

#include <math.h>

#include "base/wording.h"
#include "circuit/result.h"
#include "circuit/route/analysis.h"
#include "circuit/route/division.h"
#include "circuit/route/running.h"
#include "circuit/shots/sharing.h"

/* Estimating the other methods takes up to about this long, and this for each operation. */
#define LOOKING_SECONDS 1e-3
#define LOOKING_AT_OPERATION 150e-9
#define REHEARSING_OPERATION 1000e-9
/* In rehearsals: a quick plan, and a trial that may spare them all. */
#define QUICK_REHEARSALS 1.5
#define HEAD_START 0.5

#define QUICKEST "which is predicted to be the quickest that can answer"
#define QUICK_ENOUGH "which is too quick to be worth bettering"

static bool is_worth_looking_on(const ud_candidates *all)
{
    double operations = (double)all->task->wiring->circuit->operations.count;
    return ud_safest_seconds(all, UD_METHOD_AUTO) >
           LOOKING_SECONDS + LOOKING_AT_OPERATION * operations;
}

static undula_status consider(ud_candidates *all, ud_circuit_method method)
{
    return ud_candidates_consider(all, method, ud_safest_seconds(all, UD_METHOD_AUTO));
}

/* What a rehearsal of the whole circuit takes. */
static double rehearsing_seconds(const ud_candidates *all)
{
    return LOOKING_SECONDS +
           REHEARSING_OPERATION * (double)all->task->wiring->circuit->operations.count;
}

/* Its plan takes long where it is of no use, so it first gets only the time for a quick one. */
static undula_status glance_at_near_clifford(ud_candidates *all)
{
    const ud_candidate *near = &all->of[UD_METHOD_NEAR_CLIFFORD];
    double quick = QUICK_REHEARSALS * rehearsing_seconds(all);
    if (near->standing != UD_UNSEEN || quick >= ud_safest_seconds(all, UD_METHOD_AUTO))
        return UNDULA_OK;
    UD_TRY(ud_candidates_consider(all, UD_METHOD_NEAR_CLIFFORD, quick));
    if (near->standing != UD_UNABLE && !(near->most_seconds <= quick))
        ud_candidates_forget(all, UD_METHOD_NEAR_CLIFFORD);
    return UNDULA_OK;
}

/* Those whose estimates are quick come first, as their bounds or a trial can spare the rest theirs.
 */
static undula_status consider_wide_methods(ud_candidates *all, ud_ruling *ruling)
{
    static const ud_circuit_method surveyed[] = {UD_METHOD_STABILIZER, UD_METHOD_SPARSE,
                                                 UD_METHOD_PAULI_PROPAGATION};
    static const ud_circuit_method rehearsed[] = {UD_METHOD_MPS, UD_METHOD_NEAR_CLIFFORD,
                                                  UD_METHOD_STABILIZER_MPS};
    for (size_t i = 0; i < UD_COUNT(surveyed) && is_worth_looking_on(all); i++)
        UD_TRY(consider(all, surveyed[i]));
    UD_TRY(ud_head_start(all, HEAD_START * rehearsing_seconds(all), ruling));
    if (ruling->method) return UNDULA_OK;
    UD_TRY(glance_at_near_clifford(all));
    for (size_t i = 0; i < UD_COUNT(rehearsed); i++)
        if (ud_safest_seconds(all, UD_METHOD_AUTO) > rehearsing_seconds(all))
            UD_TRY(consider(all, rehearsed[i]));
    return UNDULA_OK;
}

static undula_status consider_dense_methods(ud_candidates *all)
{
    UD_TRY(consider(all, UD_METHOD_STATEVECTOR));
    UD_TRY(consider(all, UD_METHOD_TRAJECTORIES));
    if (ud_ranks_on_offer(all->job->options, true) > 1 || all->task->settings->rank_count)
        UD_TRY(consider(all, UD_METHOD_DISTRIBUTED));
    bool is_needless = all->of[UD_METHOD_STATEVECTOR].standing != UD_UNABLE &&
                       (!all->task->wiring->is_dynamic || !is_worth_looking_on(all));
    return is_needless ? UNDULA_OK : consider(all, UD_METHOD_DENSITY_MATRIX);
}

/* The one that needs the least memory, though that is too much. */
static ud_circuit_method last_resort(const ud_candidates *all)
{
    ud_circuit_method best = UD_METHOD_AUTO;
    for (ud_circuit_method method = UD_METHOD_STATEVECTOR; !ud_method_is_wide(method); method++) {
        const ud_candidate *candidate = &all->of[method];
        if (candidate->standing != UD_TOO_LARGE) continue;
        if (!best || candidate->estimate.bytes < all->of[best].estimate.bytes) best = method;
    }
    return best;
}

static void word_remedies(const ud_candidates *all, ud_text *text)
{
    for (ud_circuit_method method = UD_METHOD_STABILIZER; method < UD_METHOD_COUNT; method++) {
        if (!all->of[method].has_failed || all->of[method].estimate.is_loose) continue;
        ud_text_add(text, "the method %s could hold the state, but %s", ud_method_name(method),
                    all->of[method].why_out);
        return;
    }
    ud_text_add(text, "no other method is sure to do better");
    bool is_first = true;
    for (ud_circuit_method method = UD_METHOD_STABILIZER; method < UD_METHOD_COUNT; method++) {
        if (all->of[method].standing != UD_HOPEFUL) continue;
        ud_text_add(text, is_first ? ", and these were given up as too slow: %s" : ", %s",
                    ud_method_name(method));
        is_first = false;
    }
    if (!is_first)
        ud_text_add(text, "; set method to let one run on%s",
                    isnan(all->task->settings->tolerance) ? ", or a tolerance to let it truncate"
                                                          : ", or a higher tolerance");
}

/* A dense method words its own refusal, with the bytes; and it may just fit. */
static undula_status refuse(ud_candidates *all, ud_ruling *ruling)
{
    ud_circuit_method method = last_resort(all);
    const ud_candidate *dense = &all->of[method];
    ud_text remedies = {0};
    word_remedies(all, &remedies);
    undula_status status = UNDULA_OK;
    if (all->task->settings->analyze && !ud_job_could_hold(all->job, dense->estimate.bytes)) {
        *ruling = (ud_ruling){.seconds = NAN, .bytes = dense->estimate.bytes};
        ud_format(ruling->reason, sizeof ruling->reason, "%s %s; %s", ud_method_name(method),
                  dense->why_out, ud_wording(&remedies));
    } else {
        status = dense->has_failed ? ud_fail(UNDULA_ELIMIT, "%s", dense->why_out)
                                   : ud_commit(all, method, "as no other can answer", ruling);
        if (status == UNDULA_ELIMIT && all->of[UD_METHOD_MPS].standing > UD_UNABLE)
            ud_error_set("", "%s; %s", undula_last_error(), ud_wording(&remedies));
    }
    ud_text_free(&remedies);
    return status;
}

/* A method that fails may have put off the estimates of others, or cut them short. */
static undula_status race_all(ud_candidates *all, ud_ruling *ruling)
{
    for (int failures = -1; !ruling->method && failures < all->failures;) {
        failures = all->failures;
        UD_TRY(consider_dense_methods(all));
        UD_TRY(consider_wide_methods(all, ruling));
        UD_TRY(ud_race(all, is_worth_looking_on(all) ? QUICKEST : QUICK_ENOUGH, ruling));
    }
    return UNDULA_OK;
}

/* Means over trajectories serve if the user gave shots, and nothing exact can be had. */
static undula_status race_for_means(ud_candidates *all, ud_ruling *ruling)
{
    if (all->task->question != UD_ASK_EXPECTATION || !ud_options_given(all->job->options, "shots"))
        return UNDULA_OK;
    all->accepts_means = true;
    for (ud_circuit_method method = UD_METHOD_STATEVECTOR; method < UD_METHOD_COUNT; method++) {
        if (!all->of[method].estimate.needs_shots) continue;
        ud_candidates_forget(all, method);
        UD_TRY(consider(all, method));
    }
    UD_TRY(race_all(all, ruling));
    if (ruling->method && !all->task->settings->analyze)
        ud_notice(
            &all->job->monitor,
            "the exact value with noise is out of reach, so this is a mean over trajectories");
    return UNDULA_OK;
}

static undula_status choose(ud_candidates *all, ud_ruling *ruling)
{
    UD_TRY(consider_dense_methods(all));
    if (!is_worth_looking_on(all))
        UD_TRY(ud_race(all, QUICK_ENOUGH, ruling));
    else if (ud_job_names_device(all->job))
        UD_TRY(ud_race(all, "which fits, and runs on the device that was named", ruling));
    if (ruling->method) return UNDULA_OK;

    UD_TRY(consider(all, UD_METHOD_STABILIZER));
    /* Parts and trials draw shots before any run joins the ranks. */
    UD_TRY(ud_sharing_meet(all->task, all->job, ud_safest_seconds(all, UD_METHOD_AUTO)));
    if (is_worth_looking_on(all))
        UD_TRY(ud_answer_by_parts(all->task, all->job, ud_safest_seconds(all, UD_METHOD_AUTO),
                                  ruling));
    if (ruling->is_by_parts) return UNDULA_OK;
    UD_TRY(race_all(all, ruling));
    if (!ruling->method) UD_TRY(race_for_means(all, ruling));
    return ruling->method ? UNDULA_OK : refuse(all, ruling);
}

static undula_status obey(ud_candidates *all, ud_circuit_method method, ud_ruling *ruling)
{
    const ud_candidate *candidate = &all->of[method];
    UD_TRY(ud_candidates_consider(all, method, INFINITY));
    if (candidate->standing == UD_UNABLE)
        return ud_unable("the method %s %s; use auto, or analyze to see which can answer",
                         ud_method_name(method), candidate->why_out);
    if (candidate->standing == UD_TOO_LARGE && ud_method_is_wide(method) &&
        !(candidate->estimate.bytes > 0 && ud_job_could_hold(all->job, candidate->estimate.bytes)))
        return ud_fail(UNDULA_ELIMIT, "the method %s %s; use auto, or a smaller circuit",
                       ud_method_name(method), candidate->why_out);
    return ud_commit(all, method, "as asked", ruling);
}

undula_status ud_route(ud_circuit_task *task, ud_job *job)
{
    const ud_circuit_settings *settings = task->settings;
    if (task->wiring->has_channels && ud_task_asks_amplitudes(task) && !settings->collapse)
        return ud_fail(UNDULA_EINVAL, "a circuit with noise has no amplitudes; ask for its density "
                                      "matrix, or set collapse for the state of one shot");
    ud_candidates all = {.task = task, .job = job};
    ud_ruling ruling;
    ruling.method = UD_METHOD_AUTO;
    ruling.is_by_parts = false;
    ud_text earlier = job->explanation; /* a method that is given up takes all lines with it */
    job->explanation = (ud_text){0};
    undula_status status = settings->method == UD_METHOD_AUTO
                               ? choose(&all, &ruling)
                               : obey(&all, (ud_circuit_method)settings->method, &ruling);
    if (!status) status = ud_analysis_report(&all, &ruling);
    if (!status && settings->analyze) ud_result_clear(task->result);
    if (!status && !settings->analyze && !task->ruling &&
        (ruling.is_by_parts || ud_method_is_wide(ruling.method)))
        ud_mention_truncation(task, job);
    if (task->ruling) *task->ruling = ruling;
    task->result->method = ruling.method ? ud_method_name(ruling.method) : NULL;
    if (!status) ud_text_append(&job->explanation, earlier.data, earlier.length);
    job->explanation.failed |= earlier.failed;
    ud_text_free(&earlier);
    ud_candidates_free(&all);
    return status;
}
