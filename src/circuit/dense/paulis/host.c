/* Pauli strings on the CPU: each thread takes whole tiles through its own cache. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "circuit/dense/paulis/engine.h"
#include "circuit/dense/paulis/loops.h"

UD_VARIANT_TABLE(ud_pauli_loops, ud_circuit_paulis);

/* Small tiles are quicker to work on, and large ones save trips through a state that no cache
 * holds. Two states have half a tile each. */
#define SMALL_TILE_BITS 13
#define LARGE_TILE_BITS 15
#define CACHED_BITS 22
/* Memory is slow to read in shorter runs than 256 bytes. */
#define RUN_BITS 5
/* Tiles are summed in this many chunks whatever the threads, so that the sums repeat. */
#define MOST_CHUNKS 256
#define MOST_PARTIAL_SUMS (1 << 21)
/* Fewer products are not worth a thread. */
#define LEAST_SHARED_WORK (1 << 17)
/* Sums that different threads write lie on different cache lines. */
#define SUMS_PER_LINE 8

typedef struct sweep {
    const ud_pauli_plan *plan;
    const ud_pauli_pass *pass;
    const ud_state *bra, *ket; /* the bra is where a sum is applied to */
    double *room;              /* two tiles for each thread */
    size_t chunks, stride;
    double *partial; /* for each chunk, `stride` sums */
} sweep;

static const ud_pauli_loops *loops_of(const ud_job *job, ud_precision precision)
{
    return ud_circuit_paulis[job->isa][precision];
}

static void lay_out(ud_pauli_plan *plan, const ud_job *job)
{
    int bits = plan->bits > CACHED_BITS ? LARGE_TILE_BITS : SMALL_TILE_BITS;
    plan->tile_bits = UD_MIN(bits - (plan->use != UD_PAULI_EXPECT), plan->bits);
    plan->run_bits = RUN_BITS;
    plan->lane_bits = loops_of(job, UD_DOUBLE)->lane_bits;
}

static double *room_of(const sweep *s, int worker, int which)
{
    return s->room + ((2 * (size_t)worker + (size_t)which) << s->plan->tile_bits);
}

/* Whether a tile can be used where it is in the state. */
static bool is_in_place(const sweep *s, const ud_state *state)
{
    uint64_t bits = s->pass->controls ? UINT64_MAX : 0;
    for (int bit = 0; bit < s->plan->tile_bits; bit++) bits |= s->pass->basis[bit];
    return state->precision == UD_DOUBLE && bits == ud_low_bits(s->plan->tile_bits);
}

static double *open_tile(const sweep *s, const ud_pauli_tile *tile, const ud_state *state,
                         double *room)
{
    if (is_in_place(s, state)) return (double *)state->amplitudes + tile->start;
    loops_of(state->job, state->precision)->load(tile, state->amplitudes, room);
    return room;
}

static ud_pauli_tile tile_of(const sweep *s, uint64_t number)
{
    return (ud_pauli_tile){s->plan, s->pass, ud_deposit_bits(number, s->pass->outer)};
}

static int threads_of(const sweep *s)
{
    double work = ldexp(s->pass->group_count + 1, s->plan->bits);
    return (int)fmax(1, fmin(s->ket->threads, work / LEAST_SHARED_WORK));
}

static void measure_chunk(void *context, size_t chunk, int worker)
{
    const sweep *s = context;
    ud_job *job = s->ket->job;
    uint64_t tiles = ud_pauli_tiles(s->plan) / s->chunks;
    double *sums = s->partial + chunk * s->stride;
    memset(sums, 0, s->stride * sizeof *sums);
    for (uint64_t number = chunk * tiles; number < (chunk + 1) * tiles; number++) {
        if (ud_progress_again(&job->monitor)) return;
        const ud_pauli_tile tile = tile_of(s, number);
        const double *ket = open_tile(s, &tile, s->ket, room_of(s, worker, 0));
        const double *bra =
            s->bra == s->ket ? ket : open_tile(s, &tile, s->bra, room_of(s, worker, 1));
        loops_of(job, UD_DOUBLE)->measure(&tile, bra, ket, sums);
    }
}

static undula_status measure_pass(sweep *s, double *sums)
{
    size_t terms = s->pass->term_count;
    s->stride = (terms + SUMS_PER_LINE - 1) / SUMS_PER_LINE * SUMS_PER_LINE;
    s->chunks = UD_MIN(ud_pauli_tiles(s->plan), MOST_CHUNKS);
    while (s->chunks > 1 && s->chunks * s->stride > MOST_PARTIAL_SUMS) s->chunks /= 2;
    s->partial = ud_alloc(s->chunks * s->stride, sizeof *s->partial);
    if (!s->partial) return UNDULA_ENOMEM;
    ud_parallel_for(threads_of(s), s->chunks, measure_chunk, s);
    for (size_t half = s->chunks / 2 * s->stride; half >= s->stride; half /= 2)
        for (size_t i = 0; i < half; i++) s->partial[i] += s->partial[half + i];
    ud_pauli_collect(s->plan, s->pass, s->partial, sums);
    ud_free(s->partial);
    return UNDULA_OK;
}

static void apply_to_tile(void *context, size_t number, int worker)
{
    const sweep *s = context;
    const ud_state *to = s->bra;
    if (ud_progress_again(&to->job->monitor)) return;
    const ud_pauli_tile tile = tile_of(s, number);
    const double *ket = open_tile(s, &tile, s->ket, room_of(s, worker, 0));
    double *room = room_of(s, worker, 1), *sum = room;
    bool is_first = s->pass == s->plan->passes.items;
    if (!is_first || is_in_place(s, to)) sum = open_tile(s, &tile, to, room);
    if (is_first) memset(sum, 0, sizeof *sum << s->plan->tile_bits);
    loops_of(to->job, UD_DOUBLE)->apply(&tile, sum, ket);
    if (sum == room) loops_of(to->job, to->precision)->store(&tile, sum, to->amplitudes);
}

/* Without `sums`, it applies the strings. */
static undula_status run(const ud_pauli_plan *plan, const ud_state *bra, const ud_state *ket,
                         double *sums)
{
    size_t threads = UD_MIN((size_t)ket->threads, ud_pauli_tiles(plan));
    sweep s = {.plan = plan, .bra = bra, .ket = ket};
    s.room = ud_alloc(2 * threads << plan->tile_bits, sizeof *s.room);
    undula_status status = s.room ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t i = 0; !status && i < plan->passes.count; i++) {
        s.pass = &plan->passes.items[i];
        if (sums)
            status = measure_pass(&s, sums);
        else
            ud_parallel_for(threads_of(&s), ud_pauli_tiles(plan), apply_to_tile, &s);
        if (!status) status = ud_progress_again(&ket->job->monitor);
    }
    ud_free(s.room);
    return status;
}

static undula_status apply(const ud_pauli_plan *plan, ud_state *to, const ud_state *ket)
{
    return run(plan, to, ket, NULL);
}

const ud_pauli_engine ud_cpu_paulis = {lay_out, run, apply};
