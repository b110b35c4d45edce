#include "circuit/walk/course.h"

#include <math.h>

#include "circuit/walk/liveness.h"

/* An exact walk follows the most branches, or as many as make up these bytes of states, but never
 * gives up before the least. */
#define MOST_BRANCHES 0x1p20
#define BYTES_OF_BRANCHES 0x1p37
#define LEAST_BRANCHES 4096
/* Likewise for the branches that wait for others to merge with. */
#define MOST_WAITING 1024
#define BYTES_WAITING 0x1p30
#define LEAST_WAITING 4
/* No probability that is followed is below 2^-100, and each copy stands for a halving. */
#define EXACT_DEPTH 100
/* An outcome is held by a carrier's list, by the ledger, and while that is sorted. */
#define BYTES_PER_LISTED 80
/* Weights are counted in these parts of the total, which a whole number holds. */
#define PARTS 0x1p60

/* The largest of `wanted`, half that, and so on, that the budget has room for; at least 1. */
static double most_that_fit(const ud_course *course, double wanted, double host, double device)
{
    while (wanted > 1 && ud_job_reserve(course->job, wanted * host, wanted * device, "", ""))
        wanted = wanted > 16 ? floor(wanted / 2) : wanted - 1;
    return wanted;
}

static void set_limits(ud_course *course)
{
    const ud_job *job = course->job;
    double bytes = course->carrier_bytes, depth = log2(course->total);
    if (course->is_exact) depth = EXACT_DEPTH;
    double wanted = course->may_fork ? floor(depth + 2) * (course->setup->threads + 1) : 1;
    if (course->may_merge) {
        course->most_waiting =
            (size_t)fmax(fmin(BYTES_WAITING / bytes, MOST_WAITING), LEAST_WAITING);
        wanted += (double)course->most_waiting;
    }
    /* A quarter of the budget is left for outcomes and plans. */
    double room = bytes * 4 / 3;
    course->most_carriers = (size_t)most_that_fit(course, wanted, job->device ? 0 : room, room);

    double branches = fmax(fmin(BYTES_OF_BRANCHES / bytes, MOST_BRANCHES), LEAST_BRANCHES);
    if (ud_options_given(job->options, "max_outcomes"))
        branches = fmax(branches, (double)course->task->settings->max_outcomes);
    course->most_branches = (uint64_t)branches;

    if (course->task->question != UD_ASK_PROBABILITIES) return;
    if (!course->may_fork && !course->task->wiring->misreads) return;
    int measured = (int)course->circuit->qubits - course->task->wiring->hidden;
    course->most_listed =
        (size_t)most_that_fit(course, ldexp(1, UD_MIN(measured, 40)), BYTES_PER_LISTED, 0);
}

/* Ranks that walk in step go by the one with the least memory. */
static undula_status share_limits(ud_course *course)
{
    uint64_t least[] = {~course->most_carriers, ~course->most_waiting, ~course->most_branches,
                        ~course->most_listed};
    UD_TRY(ud_ranks_largest(course->task->ranks, least, UD_COUNT(least)));
    course->most_carriers = ~least[0];
    course->most_waiting = ~least[1];
    course->most_branches = ~least[2];
    course->most_listed = ~least[3];
    return UNDULA_OK;
}

static undula_status make_odds(ud_course *course)
{
    const undula_circuit *circuit = course->circuit;
    course->odds = ud_alloc_zeroed(circuit->channels.count, sizeof *course->odds);
    if (!course->odds) return UNDULA_ENOMEM;
    for (size_t i = 0; i < circuit->channels.count; i++) {
        UD_TRY(ud_progress_again(&course->job->monitor));
        UD_TRY(ud_odds_make(circuit, &circuit->channels.items[i], &course->odds[i]));
    }
    return UNDULA_OK;
}

undula_status ud_course_open(ud_course *course, const ud_walk *walk)
{
    const ud_circuit_task *task = walk->setup.task;
    const undula_circuit *circuit = task->wiring->circuit;
    bool draws_channels = task->wiring->has_channels && !walk->kind->is_mixed;
    bool is_exact = !task->shots;
    size_t bit_words = UD_MAX(ud_bit_words(circuit->clbits), 1);
    size_t qubit_words = ud_bit_words(circuit->qubits);
    *course = (ud_course){
        .kind = walk->kind,
        .setup = &walk->setup,
        .task = task,
        .job = walk->setup.job,
        .circuit = circuit,
        .inputs = walk->inputs,
        .is_exact = is_exact,
        .may_fork = task->wiring->is_dynamic || draws_channels,
        .total = is_exact ? 1 : (double)task->shots,
        .bit_words = bit_words,
        .qubit_words = qubit_words,
        .branch_bytes = sizeof(ud_branch) + 2 * (bit_words + qubit_words) * sizeof(uint64_t),
    };
    UD_TRY(walk->kind->reserve(&walk->setup, &course->carrier_bytes));
    if (draws_channels) UD_TRY(make_odds(course));
    UD_TRY(ud_liveness_find(course));
    set_limits(course);
    return task->method == UD_METHOD_DISTRIBUTED ? share_limits(course) : UNDULA_OK;
}

void ud_course_close(ud_course *course)
{
    for (size_t i = 0; course->odds && i < course->circuit->channels.count; i++)
        ud_odds_free(&course->odds[i]);
    ud_free(course->odds);
    ud_free(course->shown);
    ud_free(course->live);
    ud_free(course->late);
    ud_free(course->needed_until);
}

double ud_course_progress(const ud_course *course, double weight)
{
    double share = (double)course->finished / PARTS + weight / course->total;
    return ud_span_at((ud_span){course->trunk_progress, 1}, share);
}

void ud_course_finish(ud_course *course, double weight)
{
    course->finished += (uint64_t)(weight / course->total * PARTS);
}
