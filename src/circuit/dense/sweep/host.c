/* Sweeps on the CPU. Work is cut by the bits of an index, and never by the number of threads. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "circuit/dense/sweep/loops.h"

UD_VARIANT_TABLE(ud_sweep_loops, ud_circuit_sweeps);

/* One task takes this many runs, which fit in the second cache. */
#define TASK_BITS 10
#define TASK_AMPLITUDES (UD_RUN << TASK_BITS)
/* A sum is cut until there are this many tasks. */
#define ENOUGH_TASKS_BITS 8
#define LOAD_STRETCH 1024

const ud_sweep_loops *ud_sweep_loops_of(const ud_state *state)
{
    return ud_circuit_sweeps[state->job->isa][state->precision];
}

/* One sweep, whose task `number` has the places `fixed`, with that subset of `outer`, and with
 * every subset of `inner`. */
typedef struct sweep {
    const ud_state *state;
    const ud_sweep_loops *loops;
    uint64_t fixed, outer, inner;
} sweep;

static sweep cut(const ud_state *state, uint64_t fixed, uint64_t bits, int inner_bits)
{
    uint64_t inner = ud_lowest_bits(bits, inner_bits);
    return (sweep){state, ud_sweep_loops_of(state), fixed, bits ^ inner, inner};
}

static uint64_t base_of(const sweep *s, size_t number)
{
    return s->fixed | ud_deposit_bits(number, s->outer);
}

static size_t task_count(const sweep *s)
{
    return ud_bit(ud_bit_count(s->outer));
}

static void run_tasks(const sweep *s, ud_task_fn task, void *context)
{
    int threads = ud_sweep_threads(s->state, (double)ud_bit(s->state->qubits));
    ud_parallel_for(threads, task_count(s), task, context);
}

/* The bits that number a state's runs. */
static uint64_t run_numbers(const ud_state *state)
{
    return ud_low_bits(state->qubits) & ~UD_RUN_MASK;
}

static char *address(const ud_state *state, uint64_t index)
{
    return (char *)state->amplitudes + index * ud_amplitude_bytes(state);
}

/* ---- Moving amplitudes ---- */

static undula_status restart(ud_state *state)
{
    ud_state_write_first_run(state, state->amplitudes);
    return UNDULA_OK;
}

typedef struct copying {
    sweep cut;
    const ud_state *from;
} copying;

static void copy_part(void *context, size_t number, int worker)
{
    (void)worker;
    const copying *c = context;
    const ud_state *to = c->cut.state;
    uint64_t base = base_of(&c->cut, number), at = 0;
    uint64_t together = c->cut.inner & ~(c->cut.inner + 1);
    do {
        if (to->precision == c->from->precision)
            memcpy(address(to, base | at), address(c->from, base | at),
                   (together + 1) * ud_amplitude_bytes(to));
        else
            c->cut.loops->convert(address(to, base | at), address(c->from, base | at),
                                  together + 1);
        at = ud_next_subset(at, c->cut.inner ^ together);
    } while (at);
}

/* Between precisions `from` is being given up, and its pages go back as they are read. */
static undula_status copy(ud_state *to, const ud_state *from, uint64_t bits)
{
    enum { SLAB_BITS = 22 };
    uint64_t slab = to->precision == from->precision ? bits : ud_lowest_bits(bits, SLAB_BITS);
    uint64_t first = 0;
    do {
        copying c = {cut(to, first, slab, UD_RUN_BITS + TASK_BITS), from};
        run_tasks(&c.cut, copy_part, &c);
        if (slab != bits)
            ud_return_pages(address(from, first), (slab + 1) * ud_amplitude_bytes(from));
        first = ud_next_subset(first, bits ^ slab);
    } while (first);
    return UNDULA_OK;
}

typedef struct loading {
    sweep cut;
    ud_fill_fn fill;
    const void *context;
} loading;

static void load_part(void *context, size_t number, int worker)
{
    (void)worker;
    const loading *l = context;
    const ud_state *state = l->cut.state;
    uint64_t first = base_of(&l->cut, number), count = l->cut.inner + 1;
    if (state->precision == UD_DOUBLE) {
        l->fill(l->context, first, count, (ud_complex *)address(state, first));
        return;
    }
    ud_complex stretch[LOAD_STRETCH];
    size_t length = UD_MIN(count, LOAD_STRETCH);
    for (uint64_t at = first; at < first + count; at += length) {
        l->fill(l->context, at, length, stretch);
        l->cut.loops->convert(address(state, at), stretch, length);
    }
}

static undula_status load(ud_state *state, ud_fill_fn fill, const void *context)
{
    loading l = {cut(state, 0, ud_low_bits(state->qubits), UD_RUN_BITS + TASK_BITS), fill, context};
    run_tasks(&l.cut, load_part, &l);
    return UNDULA_OK;
}

static undula_status gather(const ud_state *state, const uint64_t *indices, size_t count,
                            ud_complex *to)
{
    for (size_t i = 0; i < count; i++) {
        const char *at = address(state, indices[i] & state->filled);
        to[i] = indices[i] & ~state->filled ? 0
                                            : CMPLX(ud_real_get(at, state->precision, 0),
                                                    ud_real_get(at, state->precision, 1));
    }
    return UNDULA_OK;
}

/* ---- Sums ---- */

/* Keeps the bits in `kept`, and of those in `summed` as few as give enough tasks. */
static sweep cut_sum(const ud_state *state, uint64_t fixed, uint64_t kept, uint64_t summed)
{
    int spare = UD_MAX(ENOUGH_TASKS_BITS - ud_bit_count(kept), 0);
    sweep s = cut(state, fixed, summed, UD_MAX(TASK_BITS, ud_bit_count(summed) - spare));
    s.outer |= kept;
    return s;
}

typedef struct summing {
    sweep cut;
    bool squares;
    ud_run_values *sums; /* one per task */
} summing;

static void sum_part(void *context, size_t number, int worker)
{
    (void)worker;
    const summing *s = context;
    s->cut.loops->sum(s->cut.state->amplitudes, base_of(&s->cut, number), s->cut.inner, s->squares,
                      &s->sums[number]);
}

/* For each place of a run, the bits that it gives to a basis state of these qubits. */
static void find_run_states(const int *qubits, int count, uint64_t states[UD_RUN])
{
    states[0] = 0;
    for (int bit = 0; bit < UD_RUN_BITS; bit++) {
        uint64_t added = ud_basis_state_of(ud_bit(bit), qubits, count);
        for (int i = 0; i < 1 << bit; i++) states[i + (1 << bit)] = states[i] | added;
    }
}

static undula_status marginal(const ud_state *state, const int *qubits, int count, double *chances)
{
    enum { FEW = 4, BATCH_BITS = 10 };
    uint64_t kept = ud_mask_of(qubits, count) & ~UD_RUN_MASK, run_states[UD_RUN];
    uint64_t batches = kept ^ ud_lowest_bits(kept, BATCH_BITS);
    summing s = {cut_sum(state, 0, kept ^ batches, run_numbers(state) & ~kept), .squares = true};
    ud_run_values few[FEW];
    size_t tasks = task_count(&s.cut);
    s.sums = tasks <= FEW ? few : ud_alloc(tasks, sizeof *s.sums);
    if (!s.sums) return UNDULA_ENOMEM;

    find_run_states(qubits, count, run_states);
    memset(chances, 0, sizeof *chances << count);
    do {
        run_tasks(&s.cut, sum_part, &s);
        for (size_t task = 0; task < tasks; task++) {
            double *of_run = chances + ud_basis_state_of(base_of(&s.cut, task), qubits, count);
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
    const sweep *s = &d->sum.cut;
    uint64_t over = d->targets & ~UD_RUN_MASK, base = base_of(s, number), at = 0;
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
    size_t number = task_count(&d->sum.cut) - 1 - turn; /* the last summed are still cached */
    reflect(d, base_of(&d->sum.cut, number), d->sum.cut.inner, &d->sum.sums[number]);
}

/* Gives each task the total of those that differ from it in targets alone. */
static void share_sums(const diffusing *d)
{
    size_t tasks = task_count(&d->sum.cut), step = 1;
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

static undula_status diffuse(ud_state *state, const ud_sweep_site *site)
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
        d.sum.cut = cut(state, fixed, kept, TASK_BITS - ud_bit_count(summed));
        run_tasks(&d.sum.cut, diffuse_part, &d);
        return UNDULA_OK;
    }
    d.sum.sums = ud_alloc(task_count(&d.sum.cut), sizeof *d.sum.sums);
    if (!d.sum.sums) return UNDULA_ENOMEM;
    run_tasks(&d.sum.cut, sum_part, &d.sum);
    share_sums(&d);
    run_tasks(&d.sum.cut, reflect_part, &d);
    ud_free(d.sum.sums);
    return UNDULA_OK;
}

/* ---- Phases ---- */

typedef struct phasing {
    sweep cut;
    const ud_sweep_site *site;
    const ud_complex *factors;
    uint64_t targets, run_states[UD_RUN];
} phasing;

static void scale_part(void *context, size_t number, int worker)
{
    (void)worker;
    const phasing *p = context;
    const ud_sweep_site *site = p->site;
    uint64_t base = base_of(&p->cut, number), keys = p->cut.inner & p->targets, at = 0;
    double sign = site->conjugate ? -1 : 1;
    do {
        const ud_complex *of_run =
            p->factors + ud_basis_state_of(base | at, site->targets, site->target_count);
        ud_run_values factors;
        for (uint64_t i = 0; i < UD_RUN; i++) {
            ud_complex factor = site->controls & UD_RUN_MASK & ~i ? 1 : of_run[p->run_states[i]];
            factors.of[2 * i] = creal(factor);
            factors.of[2 * i + 1] = sign * cimag(factor);
        }
        p->cut.loops->scale(p->cut.state->amplitudes, base | at, p->cut.inner ^ keys, &factors);
        at = ud_next_subset(at, keys);
    } while (at);
}

static undula_status diagonal(ud_state *state, const ud_sweep_site *site, const ud_complex *factors)
{
    phasing p = {.cut = cut(state, site->controls & ~UD_RUN_MASK,
                            run_numbers(state) & ~site->controls, TASK_BITS),
                 .site = site,
                 .factors = factors,
                 .targets = ud_mask_of(site->targets, site->target_count)};
    find_run_states(site->targets, site->target_count, p.run_states);
    run_tasks(&p.cut, scale_part, &p);
    return UNDULA_OK;
}

typedef struct marking {
    sweep cut;
    const ud_sweep_site *site;
    const uint64_t *marks;
    size_t count, shares; /* of the marks */
} marking;

static void negate_part(void *context, size_t number, int worker)
{
    (void)worker;
    const marking *m = context;
    const ud_sweep_site *site = m->site;
    uint64_t base = base_of(&m->cut, number / m->shares), previous = 0;
    size_t end = ud_share_begin(m->count, number % m->shares + 1, m->shares);
    for (size_t i = ud_share_begin(m->count, number % m->shares, m->shares); i < end; i++) {
        for (uint64_t changed = m->marks[i] ^ previous; changed;)
            base ^= ud_bit(site->targets[ud_pop_bit(&changed)]);
        previous = m->marks[i];
        m->cut.loops->negate(m->cut.state->amplitudes, base, m->cut.inner);
    }
}

static undula_status oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count)
{
    uint64_t spectators = ud_spectators(state, site);
    marking m = {cut(state, site->controls, spectators, TASK_BITS), site, marks, .count = count};
    m.shares = UD_MIN(count, 1 + (count << ud_bit_count(m.cut.inner)) / TASK_AMPLITUDES);
    int threads = ud_sweep_threads(state, ldexp((double)count, ud_bit_count(spectators)));
    ud_parallel_for(threads, task_count(&m.cut) * m.shares, negate_part, &m);
    return UNDULA_OK;
}

const ud_sweep_engine ud_cpu_sweeps = {restart,       copy,            load,     gather, marginal,
                                       ud_cpu_reduce, ud_cpu_multiply, diagonal, oracle, diffuse};
