/* What the CPU's sweeps share. Work is cut by the bits of an index, and never by the number of
 * threads, so sums do not depend on that. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_HOST_H
#define UD_CIRCUIT_DENSE_SWEEP_HOST_H

#include "base/threads.h"
#include "circuit/dense/sweep/loops.h"

/* One task takes this many runs, which fit in the second cache. */
#define UD_TASK_BITS 10
#define UD_LEAST_WORK_FOR_THREADS 65536

const ud_sweep_loops *ud_sweep_loops_of(const ud_state *state);

undula_status ud_cpu_marginal(const ud_state *state, const int *qubits, int count, double *chances);
undula_status ud_cpu_diffuse(ud_state *state, const ud_sweep_site *site);
undula_status ud_cpu_reduce(const ud_state *state, const int *qubits, int count,
                            ud_complex *matrix);
undula_status ud_cpu_multiply(ud_state *state, const ud_sweep_site *site, const ud_complex *matrix);

/* `work` is in amplitudes. */
static inline int ud_sweep_threads(const ud_state *state, double work)
{
    return work < UD_LEAST_WORK_FOR_THREADS ? 1 : UD_MAX(state->most_threads, 1);
}

/* One sweep, whose task `number` has the places `fixed`, with that subset of `outer`, and with
 * every subset of `inner`. */
typedef struct ud_cut {
    const ud_state *state;
    const ud_sweep_loops *loops;
    uint64_t fixed, outer, inner;
} ud_cut;

static inline ud_cut ud_cut_bits(const ud_state *state, uint64_t fixed, uint64_t bits,
                                 int inner_bits)
{
    uint64_t inner = ud_lowest_bits(bits, inner_bits);
    return (ud_cut){state, ud_sweep_loops_of(state), fixed, bits ^ inner, inner};
}

static inline uint64_t ud_cut_base(const ud_cut *s, size_t number)
{
    return s->fixed | ud_deposit_bits(number, s->outer);
}

static inline size_t ud_cut_tasks(const ud_cut *s)
{
    return ud_bit(ud_bit_count(s->outer));
}

static inline void ud_cut_run(const ud_cut *s, ud_task_fn task, void *context)
{
    int threads = ud_sweep_threads(s->state, (double)ud_bit(s->state->qubits));
    ud_parallel_for(threads, ud_cut_tasks(s), task, context);
}

/* The bits that number a state's runs. */
static inline uint64_t ud_run_numbers(const ud_state *state)
{
    return ud_low_bits(state->qubits) & ~UD_RUN_MASK;
}

/* For each place of a run, the bits that it gives to a basis state of these qubits. */
static inline void ud_find_run_states(const int *qubits, int count, uint64_t states[UD_RUN])
{
    states[0] = 0;
    for (int bit = 0; bit < UD_RUN_BITS; bit++) {
        uint64_t added = ud_basis_state_of(ud_bit(bit), qubits, count);
        for (int i = 0; i < 1 << bit; i++) states[i + (1 << bit)] = states[i] | added;
    }
}

#endif
