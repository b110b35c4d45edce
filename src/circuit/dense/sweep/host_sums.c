/* The sweeps on the CPU that sum runs: marginals and diffusion. */
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/sweep/host.h"

/* A sum is cut until there are this many tasks. */
#define ENOUGH_TASKS_BITS 8

/* Keeps the bits in `kept`, and of those in `summed` as few as give enough tasks. */
static ud_cut cut_sum(const ud_state *state, uint64_t fixed, uint64_t kept, uint64_t summed)
{
    int spare = UD_MAX(ENOUGH_TASKS_BITS - ud_bit_count(kept), 0);
    ud_cut s =
        ud_cut_bits(state, fixed, summed, UD_MAX(UD_TASK_BITS, ud_bit_count(summed) - spare));
    s.outer |= kept;
    return s;
}

typedef struct summing {
    ud_cut cut;
    bool squares;
    ud_run_values *sums; /* one per task */
} summing;

static void sum_part(void *context, size_t number, int worker)
{
    (void)worker;
    const summing *s = context;
    s->cut.loops->sum(s->cut.state->amplitudes, ud_cut_base(&s->cut, number), s->cut.inner,
                      s->squares, &s->sums[number]);
}

undula_status ud_cpu_marginal(const ud_state *state, const int *qubits, int count, double *chances)
{
    enum { FEW = 4, BATCH_BITS = 10 };
    uint64_t kept = ud_mask_of(qubits, count) & ~UD_RUN_MASK, run_states[UD_RUN];
    uint64_t batches = kept ^ ud_lowest_bits(kept, BATCH_BITS);
    summing s = {cut_sum(state, 0, kept ^ batches, ud_run_numbers(state) & ~kept), .squares = true};
    ud_run_values few[FEW];
    size_t tasks = ud_cut_tasks(&s.cut);
    s.sums = tasks <= FEW ? few : ud_alloc(tasks, sizeof *s.sums);
    if (!s.sums) return UNDULA_ENOMEM;

    ud_find_run_states(qubits, count, run_states);
    memset(chances, 0, sizeof *chances << count);
    do {
        ud_cut_run(&s.cut, sum_part, &s);
        for (size_t task = 0; task < tasks; task++) {
            double *of_run = chances + ud_basis_state_of(ud_cut_base(&s.cut, task), qubits, count);
            for (int i = 0; i < UD_RUN; i++)
                of_run[run_states[i]] += s.sums[task].of[2 * i] + s.sums[task].of[2 * i + 1];
        }
        s.cut.fixed = ud_next_subset(s.cut.fixed, batches);
    } while (s.cut.fixed);
    if (s.sums != few) ud_free(s.sums);
    return UNDULA_OK;
}

/* ---- Diffusion ---- */

typedef struct diffusing {
    summing sum;
    uint64_t targets;
    ud_run_values scale, weight; /* of an amplitude, and of the sum that it is reflected in */
} diffusing;

/* Reflects the runs of one task, given the sums of all runs that share their spectators. */
static void reflect(const diffusing *d, uint64_t base, uint64_t over, ud_run_values *sums)
{
    for (uint64_t low = d->targets & UD_RUN_MASK; low;) {
        int step = 2 << ud_pop_bit(&low);
        for (int first = 0; first < 2 * UD_RUN; first += 2 * step)
            for (int i = first; i < first + step; i++)
                sums->of[i] = sums->of[i + step] = sums->of[i] + sums->of[i + step];
    }
    for (int i = 0; i < 2 * UD_RUN; i++) sums->of[i] *= d->weight.of[i];
    d->sum.cut.loops->reflect(d->sum.cut.state->amplitudes, base, over, &d->scale, sums);
}

/* Each sum is one task's, which uses it while its runs are in the cache. */
static void diffuse_part(void *context, size_t number, int worker)
{
    (void)worker;
    const diffusing *d = context;
    const ud_cut *s = &d->sum.cut;
    uint64_t over = d->targets & ~UD_RUN_MASK, base = ud_cut_base(s, number), at = 0;
    do {
        ud_run_values sums;
        s->loops->sum(s->state->amplitudes, base | at, over, false, &sums);
        reflect(d, base | at, over, &sums);
        at = ud_next_subset(at, s->inner);
    } while (at);
}

static void reflect_part(void *context, size_t turn, int worker)
{
    (void)worker;
    const diffusing *d = context;
    size_t number = ud_cut_tasks(&d->sum.cut) - 1 - turn; /* the last summed are still cached */
    reflect(d, ud_cut_base(&d->sum.cut, number), d->sum.cut.inner, &d->sum.sums[number]);
}

/* Gives each task the total of those that differ from it in targets alone. */
static void share_sums(const diffusing *d)
{
    size_t tasks = ud_cut_tasks(&d->sum.cut), step = 1;
    for (uint64_t left = d->sum.cut.outer; left; step *= 2) {
        if (!(d->targets & ud_bit(ud_pop_bit(&left)))) continue;
        for (size_t task = 0; task < tasks; task++) {
            if (task & step) continue;
            ud_run_values *low = &d->sum.sums[task], *high = low + step;
            for (int i = 0; i < 2 * UD_RUN; i++) low->of[i] += high->of[i];
            *high = *low;
        }
    }
}

undula_status ud_cpu_diffuse(ud_state *state, const ud_sweep_site *site)
{
    diffusing d = {.targets = ud_mask_of(site->targets, site->target_count)};
    double twice_the_mean = 2 / (double)ud_bit(site->target_count);
    for (uint64_t i = 0; i < 2 * UD_RUN; i++) {
        bool acts = !(site->controls & UD_RUN_MASK & ~(i / 2));
        d.scale.of[i] = acts ? -1 : 1;
        d.weight.of[i] = acts ? twice_the_mean : 0;
    }
    uint64_t fixed = site->controls & ~UD_RUN_MASK, summed = d.targets & ~UD_RUN_MASK;
    uint64_t kept = ud_spectators(state, site) & ~UD_RUN_MASK;
    d.sum.cut = cut_sum(state, fixed, kept, summed);
    if (d.sum.cut.inner == summed) {
        d.sum.cut = ud_cut_bits(state, fixed, kept, UD_TASK_BITS - ud_bit_count(summed));
        ud_cut_run(&d.sum.cut, diffuse_part, &d);
        return UNDULA_OK;
    }
    d.sum.sums = ud_alloc(ud_cut_tasks(&d.sum.cut), sizeof *d.sum.sums);
    if (!d.sum.sums) return UNDULA_ENOMEM;
    ud_cut_run(&d.sum.cut, sum_part, &d.sum);
    share_sums(&d);
    ud_cut_run(&d.sum.cut, reflect_part, &d);
    ud_free(d.sum.sums);
    return UNDULA_OK;
}
