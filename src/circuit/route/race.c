/* Best first: the hopeful candidate with the lowest known time runs until it finishes, or until it
 * can tell that it would take well over what the next one is known to need. */
#include "circuit/route/race.h"

#include <math.h>
#include <string.h>

#include "circuit/result.h"
#include "circuit/route/running.h"

/* Of a sure method's time, what a trial may take. Too little loses a quicker method, and too much
 * is wasted on a slower one; at this share neither costs much over half as much again. */
#define TRIAL_SHARE 0.6
/* With no sure method, what one may need before the job is refused. */
#define MOST_UNSURE_SECONDS 120
#define FIRST_TRIAL_SECONDS 1.5e-3
/* Each trial of a method is allowed between these multiples of its known time: as many as keep the
 * work that would be lost to a share of that time. */
#define LEAST_STEP 6
#define MOST_STEP 100
#define LOST_SHARE 0.2
#define LEAD_KEPT 2
/* A method that was given up is tried again only with room for this multiple of its known time. */
#define HEADROOM 1.3
/* The safest is run out once a trial would cover this share of its bound. */
#define SHARE_TO_RUN_OUT 0.25
#define SHOTS_PER_SAMPLED 16
#define LEAST_SAMPLE 16
/* No rank shares a sample and no checkpoint keeps it, so a longer one is halved, for as long as
 * that leaves at most this share of its runs. */
#define LONGEST_SAMPLE 1.0
#define RUNS_OF_HALF 0.75
/* The option `analyze` stops a trial after this much work. */
#define ANALYSIS_SECONDS 0.1

static double ceiling_of(const ud_candidates *all, ud_circuit_method method)
{
    double safest = ud_safest_seconds(all, method);
    if (isfinite(safest)) return TRIAL_SHARE * safest - all->wasted;
    return isfinite(all->of[method].most_seconds) ? INFINITY : MOST_UNSURE_SECONDS;
}

/* Gives auto if none is worth a trial. */
static ud_circuit_method most_hopeful(const ud_candidates *all, ud_circuit_method other_than)
{
    ud_circuit_method best = UD_METHOD_AUTO;
    for (ud_circuit_method method = UD_METHOD_STABILIZER; method < UD_METHOD_COUNT; method++) {
        const ud_candidate *candidate = &all->of[method];
        if (method == other_than || candidate->standing != UD_HOPEFUL ||
            candidate->least_seconds * (candidate->trials ? HEADROOM : 1) >=
                ceiling_of(all, method))
            continue;
        if (best == UD_METHOD_AUTO || candidate->least_seconds < all->of[best].least_seconds)
            best = method;
    }
    return best;
}

/* INFINITY if its bound is low enough to run it out. */
static double allowance_of(const ud_candidates *all, ud_circuit_method method)
{
    const ud_candidate *candidate = &all->of[method];
    double allowed = ceiling_of(all, method);
    ud_circuit_method next = most_hopeful(all, method);
    if (next != UD_METHOD_AUTO) {
        double known = candidate->least_seconds;
        double step = candidate->trials ? LOST_SHARE * known / candidate->last_spent : LEAST_STEP;
        double own = fmax(fmin(fmax(step, LEAST_STEP), MOST_STEP) * known, FIRST_TRIAL_SECONDS);
        allowed = fmin(allowed, fmax(own, LEAD_KEPT * all->of[next].least_seconds));
    }
    bool is_safest = ud_safest_method(all, UD_METHOD_AUTO) == method;
    if (is_safest &&
        (next == UD_METHOD_AUTO || SHARE_TO_RUN_OUT * candidate->most_seconds <= allowed))
        return INFINITY;
    return allowed;
}

static undula_status run(ud_candidates *all, ud_circuit_method method, ud_effort *effort,
                         ud_run_kind kind, ud_ruling *ruling)
{
    ud_circuit_task *task = all->task;
    const ud_estimate *estimate = &all->of[method].estimate;
    task->method = method;
    task->plan = estimate->plan;
    task->effort = effort;
    task->is_on_trial = task->settings->method == UD_METHOD_AUTO;
    ud_task_take_shots(task, estimate->needs_shots);
    undula_status status = ud_run_method(task, all->job, kind, estimate, ruling->reason);
    task->effort = NULL;
    if (status) {
        ud_result_clear(task->result);
        ud_job_retract(all->job, 0);
        return status;
    }
    bool was_measured = estimate->is_loose && kind != UD_RUN_NOTHING;
    ruling->method = method;
    ruling->seconds = was_measured ? ud_effort_seconds(effort) : estimate->seconds;
    ruling->bytes = was_measured ? (double)effort->peak_bytes : estimate->bytes;
    return UNDULA_OK;
}

static undula_status run_out(ud_candidates *all, ud_circuit_method method, ud_ruling *ruling)
{
    ud_effort effort = {.allowed = INFINITY};
    return run(all, method, &effort, all->task->settings->analyze ? UD_RUN_NOTHING : UD_RUN_WHOLE,
               ruling);
}

/* An analysis does not wait for a long trial: it names a sure method, or else the one on trial. */
static undula_status run_trial(ud_candidates *all, ud_circuit_method method, ud_effort *effort,
                               ud_ruling *ruling)
{
    bool only_analyses = all->task->settings->analyze;
    effort->most_spent = only_analyses ? ANALYSIS_SECONDS : 0;
    undula_status status =
        run(all, method, effort, only_analyses ? UD_RUN_SAMPLE : UD_RUN_TRIAL, ruling);
    bool was_cut_short = status == UNDULA_ELIMIT && ud_effort_is_used_up(effort) &&
                         ud_effort_seconds(effort) <= effort->allowed;
    if (status && !was_cut_short) return status;
    if (!only_analyses && !ud_job_names_device(all->job)) return UNDULA_OK;

    ud_job_retract(all->job, 0);
    ud_circuit_method safest = ud_safest_method(all, UD_METHOD_AUTO);
    if (was_cut_short && safest && safest != method && isfinite(effort->allowed)) {
        ud_format(ruling->reason, sizeof ruling->reason,
                  "which is sure to answer, unless %s finishes its trial first",
                  ud_method_name(method));
        return run_out(all, safest, ruling);
    }
    if (was_cut_short)
        ud_format(ruling->reason, sizeof ruling->reason,
                  "which led when its trial was cut short; it may take longer, or be given up");
    UD_TRY(run_out(all, method, ruling));
    ruling->seconds = ud_effort_seconds(effort);
    ruling->bytes = (double)effort->peak_bytes;
    return UNDULA_OK;
}

static undula_status run_until(ud_candidates *all, ud_circuit_method method, ud_effort *effort,
                               ud_ruling *ruling)
{
    bool needs_a_look = all->task->settings->analyze && all->of[method].estimate.is_loose;
    return isfinite(effort->allowed) || needs_a_look ? run_trial(all, method, effort, ruling)
                                                     : run_out(all, method, ruling);
}

undula_status ud_commit(ud_candidates *all, ud_circuit_method method, const char *reason,
                        ud_ruling *ruling)
{
    ud_format(ruling->reason, sizeof ruling->reason, "%s", reason);
    return run_until(all, method, &(ud_effort){.allowed = INFINITY}, ruling);
}

static void note_failure(ud_candidates *all, ud_circuit_method method, const ud_effort *effort)
{
    ud_candidate *candidate = &all->of[method];
    double spent = fmin((double)effort->spent * 1e-9, effort->allowed);
    all->wasted += spent;
    if (ud_effort_seconds(effort) <= effort->allowed) {
        ud_candidates_note_failure(all, method);
        return;
    }
    /* How far threads got beyond the allowance varies, and must not sway the choice. */
    bool is_repeatable = !all->task->wiring->is_dynamic && !all->task->wiring->has_channels &&
                         all->task->bindings == 1 && !all->task->settings->gradient;
    all->wasted += is_repeatable ? 0 : effort->allowed - spent;
    candidate->least_seconds =
        is_repeatable ? fmax((double)effort->foreseen * 1e-9, effort->allowed) : effort->allowed;
    candidate->last_spent = is_repeatable ? fmax(spent, 1e-9) : effort->allowed;
    candidate->trials++;
}

/* ---- Trials on a sample of the shots ---- */

/* A trajectory cannot tell what the others will take, so a whole trial would be given up late. */
static bool takes_a_sample(const ud_candidates *all, ud_circuit_method method)
{
    const ud_circuit_task *task = all->task;
    return task->wiring->has_channels && task->question == UD_ASK_COUNTS &&
           task->settings->shots >= LEAST_SAMPLE * SHOTS_PER_SAMPLED && !all->of[method].trials &&
           isfinite(ud_safest_seconds(all, method));
}

/* `fewer` is the task's settings. Returns the runs that its shots then take. */
static double shorten_sample(const ud_circuit_task *task, ud_circuit_settings *fewer,
                             double seconds_of_run)
{
    for (double runs = ud_walk_runs(task);; runs = ud_walk_runs(task)) {
        const int64_t shots = fewer->shots;
        if (runs * seconds_of_run <= LONGEST_SAMPLE || shots < 2 * LEAST_SAMPLE) return runs;
        fewer->shots /= 2;
        if (ud_walk_runs(task) <= RUNS_OF_HALF * runs) continue;
        fewer->shots = shots;
        return runs;
    }
}

/* If the sample ends in time, it stands for the whole, and the method counts as sure. */
static undula_status try_sample(ud_candidates *all, ud_circuit_method method)
{
    ud_circuit_task *task = all->task;
    ud_candidate *candidate = &all->of[method];
    const ud_circuit_settings *whole = task->settings;
    ud_circuit_settings fewer = *whole;
    fewer.shots /= SHOTS_PER_SAMPLED;
    double runs = ud_walk_runs(task), safest = ud_safest_seconds(all, UD_METHOD_AUTO);
    task->settings = &fewer;
    double share = shorten_sample(task, &fewer, safest / runs) / runs;
    ud_effort effort = {.allowed = fmin(share, TRIAL_SHARE) * safest};
    undula_status status = run(all, method, &effort, UD_RUN_SAMPLE, &(ud_ruling){0});
    task->settings = whole;
    ud_result_clear(task->result);
    ud_job_retract(all->job, 0);
    if (status && status != UNDULA_ELIMIT) return status;
    candidate->trials++;
    candidate->last_spent = effort.allowed;
    all->wasted += status ? effort.allowed : ud_effort_seconds(&effort);
    candidate->least_seconds = (status ? effort.allowed : ud_effort_seconds(&effort)) / share;
    if (status) return UNDULA_OK;
    candidate->standing = UD_SURE;
    candidate->most_seconds = candidate->estimate.seconds = candidate->least_seconds;
    candidate->estimate.bytes = (double)effort.peak_bytes;
    candidate->rival = INFINITY;
    return UNDULA_OK;
}

/* ---- The race ---- */

/* Before one is run out on the strength of its bound, the next gets a first trial. */
static ud_circuit_method next_to_run(const ud_candidates *all)
{
    ud_circuit_method method = most_hopeful(all, UD_METHOD_AUTO), next = most_hopeful(all, method);
    bool waits = next && !all->of[next].trials && isinf(allowance_of(all, method)) &&
                 all->of[next].least_seconds < SHARE_TO_RUN_OUT * all->of[method].most_seconds;
    return waits ? next : method;
}

/* Being given up, or meeting a limit, is no failure of the call. */
static undula_status give_turn(ud_candidates *all, ud_circuit_method method, double allowed,
                               const char *reason, ud_ruling *ruling)
{
    if (isfinite(allowed) && takes_a_sample(all, method)) return try_sample(all, method);
    ud_effort effort = {.allowed = allowed};
    ud_format(ruling->reason, sizeof ruling->reason, "%s",
              isfinite(allowed) ? "which was the first to finish its trial" : reason);
    undula_status status = run_until(all, method, &effort, ruling);
    if (status != UNDULA_ELIMIT) return status;
    /* With a seed, whether there is room just now must not decide the method. */
    if (isinf(allowed) && all->task->shots && !strcmp(undula_last_error_cause(), "memory") &&
        ud_options_given(all->job->options, "seed"))
        return status;
    note_failure(all, method, &effort);
    return UNDULA_OK;
}

undula_status ud_race(ud_candidates *all, const char *reason, ud_ruling *ruling)
{
    for (int failures = all->failures; !ruling->method && failures == all->failures;) {
        ud_circuit_method method = next_to_run(all);
        double allowed = method ? allowance_of(all, method) : INFINITY;
        if (!method) method = ud_safest_method(all, UD_METHOD_AUTO);
        if (!method) break;
        UD_TRY(give_turn(all, method, allowed, reason, ruling));
    }
    return UNDULA_OK;
}

undula_status ud_head_start(ud_candidates *all, double seconds, ud_ruling *ruling)
{
    ud_circuit_method method = most_hopeful(all, UD_METHOD_AUTO);
    if (!method || all->of[method].trials || HEADROOM * all->of[method].least_seconds > seconds)
        return UNDULA_OK;
    bool runs_out = ud_safest_method(all, UD_METHOD_AUTO) == method &&
                    SHARE_TO_RUN_OUT * all->of[method].most_seconds <= seconds;
    return give_turn(all, method, runs_out ? INFINITY : fmin(seconds, ceiling_of(all, method)),
                     "which is too quick to be worth bettering", ruling);
}
