#include "circuit/route/candidates.h"

#include <math.h>
#include <string.h>

#include "circuit/observe/rows.h"
#include "circuit/route/dense_cost.h"
#include "circuit/route/distributed_cost.h"
#include "circuit/route/running.h"

/* A job's budget is less than all the memory, by an amount that changes from moment to moment. */
#define MEMORY_MARGIN 1.3

/* With the last error as the reason. */
static void rule_out(ud_candidate *candidate, ud_standing standing)
{
    candidate->standing = standing;
    candidate->most_seconds = INFINITY;
    ud_format(candidate->why_out, sizeof candidate->why_out, "%s", undula_last_error());
}

/* What would make an estimate beside the point. */
static undula_status check_suits(const ud_circuit_task *task, ud_circuit_method method)
{
    bool is_chosen = task->settings->method == UD_METHOD_AUTO, is_wide = ud_method_is_wide(method);
    if (is_wide && task->question == UD_ASK_DENSITY_MATRIX)
        return ud_unable("gives no density matrix");
    if (is_wide && task->settings->in_double.dtype)
        return ud_unable("works in double precision alone, so it takes no in_double");
    if (!is_chosen) return UNDULA_OK;
    if (method != UD_METHOD_DENSITY_MATRIX && task->question == UD_ASK_DENSITY_MATRIX)
        return ud_unable("is not for a density matrix");
    if (is_wide && task->question == UD_ASK_STATEVECTOR)
        return ud_unable("is not for a whole state vector");
    if (method == UD_METHOD_TRAJECTORIES && !task->wiring->has_channels)
        return ud_unable("is only for noise");
    return UNDULA_OK;
}

static undula_status estimate(const ud_candidates *all, ud_circuit_method method, double rival,
                              ud_estimate *found)
{
    const ud_circuit_task *task = all->task;
    UD_TRY(check_suits(task, method));
    UD_TRY(ud_progress_again(&all->job->monitor));
    if (ud_method_is_wide(method))
        UD_TRY(ud_simulator_of(method)->estimate(task, all->job, rival, found));
    else if (method == UD_METHOD_DISTRIBUTED)
        UD_TRY(ud_distributed_estimate(task, all->job, found));
    else
        UD_TRY(ud_dense_estimate(task, all->job, method, found));
    bool draws_anyway = task->question == UD_ASK_COUNTS || task->settings->collapse;
    bool may_draw = task->settings->method != UD_METHOD_AUTO || all->accepts_means;
    if (found->needs_shots && !draws_anyway && !may_draw)
        return ud_unable("would give a mean over trajectories, and not the exact answer");
    return UNDULA_OK;
}

bool ud_surely_fits(const ud_job *job, double bytes)
{
    bool has_limit = ud_options_given(job->options, "memory_limit");
    return ud_job_could_hold(job, has_limit ? bytes : MEMORY_MARGIN * bytes);
}

undula_status ud_candidates_consider(ud_candidates *all, ud_circuit_method method, double rival)
{
    ud_candidate *candidate = &all->of[method];
    if (candidate->standing != UD_UNSEEN) return UNDULA_OK;
    const ud_estimate *found = &candidate->estimate;
    candidate->rival = rival;
    undula_status status = estimate(all, method, rival, &candidate->estimate);
    /* An estimate may trip on an angle that no shot meets. If one does, the run will say so. */
    bool is_unable = status == UNDULA_EINVAL && (all->task->settings->method != (int)method ||
                                                 !strcmp(undula_last_error_cause(), "method"));
    if (status == UNDULA_ELIMIT || is_unable) {
        rule_out(candidate, status == UNDULA_ELIMIT ? UD_TOO_LARGE : UD_UNABLE);
        return UNDULA_OK;
    }
    UD_TRY(ud_blame_row(all->task, 0, status)); /* most estimates read only that one */
    bool surely_fits = ud_surely_fits(all->job, found->bytes);
    candidate->standing = found->is_loose ? UD_HOPEFUL : surely_fits ? UD_SURE : UD_TOO_LARGE;
    double seconds = method == UD_METHOD_DISTRIBUTED ? found->racing_seconds : found->seconds;
    candidate->most_seconds = surely_fits ? seconds : INFINITY;
    candidate->least_seconds = found->is_loose ? found->least_seconds : found->seconds;
    if (candidate->standing == UD_TOO_LARGE)
        ud_format(candidate->why_out, sizeof candidate->why_out, "needs %s, for %s",
                  found->bytes < 0x1p63 ? ud_bytes_label(found->bytes).text
                                        : "more memory than any machine has",
                  found->note);
    return UNDULA_OK;
}

void ud_candidates_forget(ud_candidates *all, ud_circuit_method method)
{
    if (all->of[method].estimate.plan)
        ud_simulator_of(method)->forget(all->of[method].estimate.plan);
    all->of[method] = (ud_candidate){0};
}

void ud_candidates_note_failure(ud_candidates *all, ud_circuit_method method)
{
    rule_out(&all->of[method], UD_TOO_LARGE);
    all->of[method].has_failed = true;
    all->failures++;
    double safest = ud_safest_seconds(all, UD_METHOD_AUTO);
    for (ud_circuit_method other = UD_METHOD_STABILIZER; other < UD_METHOD_COUNT; other++) {
        const ud_candidate *candidate = &all->of[other];
        if (!candidate->has_failed && !candidate->trials && candidate->standing > UD_UNABLE &&
            candidate->estimate.seconds > candidate->rival && candidate->rival < safest)
            ud_candidates_forget(all, other);
    }
}

void ud_candidates_free(ud_candidates *all)
{
    for (ud_circuit_method method = UD_METHOD_STABILIZER; method < UD_METHOD_COUNT; method++)
        ud_candidates_forget(all, method);
}

ud_circuit_method ud_safest_method(const ud_candidates *all, ud_circuit_method other_than)
{
    ud_circuit_method best = UD_METHOD_AUTO;
    double least = INFINITY;
    for (ud_circuit_method method = UD_METHOD_STATEVECTOR; method < UD_METHOD_COUNT; method++) {
        const ud_candidate *candidate = &all->of[method];
        if (method == other_than || candidate->standing < UD_SURE ||
            !(candidate->most_seconds < least))
            continue;
        best = method;
        least = candidate->most_seconds;
    }
    return best;
}

double ud_safest_seconds(const ud_candidates *all, ud_circuit_method other_than)
{
    ud_circuit_method best = ud_safest_method(all, other_than);
    return best == UD_METHOD_AUTO ? INFINITY : all->of[best].most_seconds;
}
