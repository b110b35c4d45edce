/* A chain's threads, effort and memory. */
#include <math.h>

#include "base/failure.h"
#include "base/threads.h"
#include "circuit/mps/sites.h"

/* In modelled seconds. */
#define LEAST_SHARED 40e-6
#define BETWEEN_REPORTS 200e-6
/* From here a hand that works alone shares its products and reflections, with about this gain. */
#define LEAST_HELPED 1e-3
#define CORES_WHEN_HELPED 1.4
#define CORES_WHEN_SHARED 1.8
/* Of the roots and of unused room, with the tensors, to the tensors alone. */
#define HELD_FACTOR 1.75
/* The entries of scratch, to the square of the largest bond. */
#define SCRATCH_FACTOR 56
/* For a chain that may grow far more: without a memory_limit, and the most of one. */
#define MOST_BYTES_ASSUMED 0x1p21
#define SHARE_OF_LIMIT 0.75
/* Asking what is free takes time, so a little growth goes unasked. */
#define UNASKED_FACTOR 1.1

undula_status ud_hand_account(const ud_chain *chain, ud_hand *hand)
{
    double cores = hand->is_sharing                       ? CORES_WHEN_SHARED
                   : hand->algebra.seconds > LEAST_HELPED ? CORES_WHEN_HELPED
                                                          : 1;
    double seconds = hand->algebra.seconds / cores;
    hand->algebra.seconds = 0;
    hand->spent += seconds;
    hand->unreported += seconds;
    UD_TRY(ud_effort_spend(chain->setup->task->effort, seconds));
    if (hand->unreported < BETWEEN_REPORTS) return UNDULA_OK;
    hand->unreported = 0;
    return ud_progress_again(&chain->setup->job->monitor);
}

undula_status ud_chain_account(ud_chain *chain)
{
    ud_hand *hand = chain->hands;
    undula_status status = ud_hand_account(chain, hand);
    chain->form.seconds += hand->spent;
    hand->spent = 0;
    return status;
}

typedef struct labour {
    ud_chain *chain;
    ud_hand_fn task;
    void *context;
    ud_first_failure failure;
} labour;

static void work(void *context, size_t index, int worker)
{
    labour *l = context;
    ud_hand *hand = &l->chain->hands[worker];
    if (l->failure.status) return;
    hand->is_sharing = true;
    undula_status status = l->task(hand, index, l->context);
    ud_failure_note(&l->failure, status ? status : ud_hand_account(l->chain, hand));
}

undula_status ud_chain_share(ud_chain *chain, size_t count, double seconds, ud_hand_fn task,
                             void *context)
{
    if (count < 2 || seconds < LEAST_SHARED) {
        for (size_t i = 0; i < count; i++) {
            UD_TRY(task(chain->hands, i, context));
            UD_TRY(ud_chain_account(chain));
        }
        return UNDULA_OK;
    }
    int threads = chain->setup->threads;
    labour l = {chain, task, .context = context};
    chain->hands->algebra.threads = 1;
    ud_parallel_for(threads, count, work, &l);
    chain->hands->algebra.threads = threads;
    for (ud_hand *hand = chain->hands; hand < chain->hands + threads; hand++) {
        hand->is_sharing = false;
        chain->form.seconds += hand->spent;
        hand->spent = 0;
    }
    return ud_failure_raise(&l.failure);
}

double ud_chain_bytes(double entries, double bond)
{
    return (HELD_FACTOR * entries + SCRATCH_FACTOR * bond * bond) * sizeof(ud_complex);
}

/* A chain that grows asks what is free, which counts the other copies. But it has all of a
 * memory_limit to itself, so then there may only be as many as would fit at their largest. */
double ud_chain_bytes_to_assume(const ud_job *job, double least, double most)
{
    if (!ud_options_given(job->options, "memory_limit"))
        return least + fmin(most, MOST_BYTES_ASSUMED);
    most = fmin(most, 0x1p63);
    while (most > 1 && !ud_job_could_hold(job, (least + most) / SHARE_OF_LIMIT)) most *= 0.8;
    return least + most;
}

undula_status ud_chain_reserve(ud_chain *chain, double entries)
{
    double held = HELD_FACTOR * chain->form.entries * sizeof(ud_complex);
    double bytes = held + entries * sizeof(ud_complex);
    if (bytes <= chain->reserved) return UNDULA_OK;
    ud_effort_hold(chain->setup->task->effort, bytes);
    char what[80];
    ud_format(what, sizeof what, "a matrix product state whose bonds have reached %u",
              chain->form.largest_bond);
    const char *remedy = "set max_bond or a tolerance, which approximate";
    const ud_job *job = chain->setup->job;
    held = fmin(held, chain->reserved);
    if (!ud_job_reserve_more(job, held, UNASKED_FACTOR * bytes, what, remedy))
        bytes *= UNASKED_FACTOR;
    else
        UD_TRY(ud_job_reserve_more(job, held, bytes, what, remedy));
    chain->reserved = bytes;
    return UNDULA_OK;
}
