/* The sweeps on the CPU that move amplitudes or change their phases. */
#include "circuit/dense/sweep/host.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

UD_VARIANT_TABLE(ud_sweep_loops, ud_circuit_sweeps);

#define TASK_AMPLITUDES (UD_RUN << UD_TASK_BITS)
#define LOAD_STRETCH 1024

const ud_sweep_loops *ud_sweep_loops_of(const ud_state *state)
{
    return ud_circuit_sweeps[state->job->isa][state->precision];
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
    ud_cut cut;
    const ud_state *from;
} copying;

static void copy_part(void *context, size_t number, int worker)
{
    (void)worker;
    const copying *c = context;
    const ud_state *to = c->cut.state;
    uint64_t base = ud_cut_base(&c->cut, number), at = 0;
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
    enum { SLAB_BITS = 21 };
    uint64_t slab = to->precision == from->precision ? bits : ud_lowest_bits(bits, SLAB_BITS);
    uint64_t first = 0;
    do {
        copying c = {ud_cut_bits(to, first, slab, UD_RUN_BITS + UD_TASK_BITS), from};
        ud_cut_run(&c.cut, copy_part, &c);
        if (slab != bits)
            ud_return_pages(address(from, first), (slab + 1) * ud_amplitude_bytes(from));
        first = ud_next_subset(first, bits ^ slab);
    } while (first);
    return UNDULA_OK;
}

typedef struct loading {
    ud_cut cut;
    ud_fill_fn fill;
    const void *context;
} loading;

static void load_part(void *context, size_t number, int worker)
{
    (void)worker;
    const loading *l = context;
    const ud_state *state = l->cut.state;
    uint64_t first = ud_cut_base(&l->cut, number), count = l->cut.inner + 1;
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
    loading l = {ud_cut_bits(state, 0, ud_low_bits(state->qubits), UD_RUN_BITS + UD_TASK_BITS),
                 fill, context};
    ud_cut_run(&l.cut, load_part, &l);
    return UNDULA_OK;
}

typedef struct trading {
    ud_cut cut;
    uint64_t partner;
} trading;

static void trade_part(void *context, size_t number, int worker)
{
    (void)worker;
    const trading *t = context;
    uint64_t base = ud_cut_base(&t->cut, number);
    t->cut.loops->trade(address(t->cut.state, base), address(t->cut.state, base | t->partner),
                        t->cut.inner);
}

static undula_status trade(ud_state *state, int qubit)
{
    trading t = {ud_cut_bits(state, 0, state->filled ^ ud_bit(qubit), UD_RUN_BITS + UD_TASK_BITS),
                 ud_bit(qubit)};
    ud_cut_run(&t.cut, trade_part, &t);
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

/* ---- Phases ---- */

typedef struct phasing {
    ud_cut cut;
    const ud_sweep_site *site;
    const ud_complex *factors;
    uint64_t targets, run_states[UD_RUN];
} phasing;

static void scale_part(void *context, size_t number, int worker)
{
    (void)worker;
    const phasing *p = context;
    const ud_sweep_site *site = p->site;
    uint64_t base = ud_cut_base(&p->cut, number), keys = p->cut.inner & p->targets, at = 0;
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
    phasing p = {.cut = ud_cut_bits(state, site->controls & ~UD_RUN_MASK,
                                    ud_run_numbers(state) & ~site->controls, UD_TASK_BITS),
                 .site = site,
                 .factors = factors,
                 .targets = ud_mask_of(site->targets, site->target_count)};
    ud_find_run_states(site->targets, site->target_count, p.run_states);
    ud_cut_run(&p.cut, scale_part, &p);
    return UNDULA_OK;
}

typedef struct marking {
    ud_cut cut;
    const ud_sweep_site *site;
    const uint64_t *marks;
    size_t count, shares; /* of the marks */
} marking;

static void negate_part(void *context, size_t number, int worker)
{
    (void)worker;
    const marking *m = context;
    const ud_sweep_site *site = m->site;
    uint64_t base = ud_cut_base(&m->cut, number / m->shares), previous = 0;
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
    marking m = {ud_cut_bits(state, site->controls, spectators, UD_TASK_BITS), site, marks,
                 .count = count};
    m.shares = UD_MIN(count, 1 + (count << ud_bit_count(m.cut.inner)) / TASK_AMPLITUDES);
    int threads = ud_sweep_threads(state, ldexp((double)count, ud_bit_count(spectators)));
    ud_parallel_for(threads, ud_cut_tasks(&m.cut) * m.shares, negate_part, &m);
    return UNDULA_OK;
}

const ud_sweep_engine ud_cpu_sweeps = {
    restart,  copy,   load,           gather, ud_cpu_marginal, ud_cpu_reduce, ud_cpu_multiply,
    diagonal, oracle, ud_cpu_diffuse, trade};
