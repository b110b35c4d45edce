#include "circuit/dense/mixing.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "circuit/dense/distributed/slice.h"
#include "circuit/dense/mixed.h"

/* Stretches grow to this length, as most states that differ do so in the first. */
#define LONGEST_STRETCH 16384
/* Of a squared distance: far above any rounding. */
#define PLAINLY_APART 1e-8
#define ENTRIES_PER_THREAD 65536

undula_status ud_state_refill(ud_state *state, const ud_state *like, ud_fill_fn fill,
                              const void *context)
{
    ud_state_progress progress = like->progress;
    if (state->precision < like->precision) UD_TRY(ud_state_convert(state, UD_DOUBLE, true));
    UD_TRY(ud_state_load(state, fill, context));
    state->progress = progress;
    state->progress.squared_norm = NAN;
    return ud_state_admit(state, (ud_sweep_cost){.scatter = 1});
}

typedef struct stretch {
    uint64_t indices[LONGEST_STRETCH];
    ud_complex values[2][LONGEST_STRETCH];
} stretch;

static undula_status read_stretch(const ud_state *state, uint64_t first, size_t count,
                                  uint64_t *indices, ud_complex *to)
{
    for (size_t i = 0; i < count; i++) indices[i] = first + i;
    UD_TRY(ud_state_poll(state));
    return ud_state_gather(state, indices, count, to);
}

/* Of a, and of what is left of b once `factor` times a is taken from it. */
typedef struct products {
    double first, rest;
    ud_complex both;
} products;

static bool are_apart(const products *sums)
{
    return sums->first * sums->rest - ud_norm(sums->both) > PLAINLY_APART;
}

static undula_status compare(const ud_state *a, const ud_state *b, ud_complex factor, stretch *room,
                             products *sums)
{
    *sums = (products){0};
    uint64_t end = ud_bit(a->qubits);
    for (uint64_t first = 0, count; first < end && !are_apart(sums); first += count) {
        count = UD_MIN(UD_MIN(UD_MAX(first, UD_BLOCK), LONGEST_STRETCH), end);
        UD_TRY(read_stretch(a, first, count, room->indices, room->values[0]));
        UD_TRY(read_stretch(b, first, count, room->indices, room->values[1]));
        products part = {0};
        for (size_t i = 0; i < count; i++) {
            ud_complex own = room->values[0][i], rest = room->values[1][i] - factor * own;
            part.first += ud_norm(own);
            part.rest += ud_norm(rest);
            part.both += conj(own) * rest;
        }
        *sums =
            (products){sums->first + part.first, sums->rest + part.rest, sums->both + part.both};
    }
    return UNDULA_OK;
}

/* If one pair of slices is apart, so are the wholes, wherever its rank stopped reading. */
static undula_status compare_wholes(const ud_state *a, const ud_state *b, ud_complex factor,
                                    stretch *room, products *sums)
{
    if (!a->slice) return compare(a, b, factor, room, sums);
    UD_TRY(ud_slice_align(b->slice, &a->slice->layout));
    UD_TRY(compare(&a->slice->queue.state, &b->slice->queue.state, factor, room, sums));
    return ud_slice_sum(a->slice, (double *)sums, sizeof *sums / sizeof(double));
}

/* The overlap alone would give a small distance to only half the digits, so it takes two sweeps. */
undula_status ud_state_distance(const ud_state *a, const ud_state *b, double *distance)
{
    *distance = INFINITY;
    stretch *room = ud_alloc(1, sizeof *room);
    if (!room) return UNDULA_ENOMEM;
    products sums;
    undula_status status = compare_wholes(a, b, 0, room, &sums);
    if (!status && !are_apart(&sums)) {
        status = compare_wholes(a, b, sums.both / sums.first, room, &sums);
        *distance = sqrt(fmax(sums.rest - ud_norm(sums.both) / sums.first, 0));
    }
    ud_free(room);
    return status;
}

typedef struct blend {
    const ud_state *states[2];
    double share;
    atomic_bool *has_failed;
} blend;

static void fill_blend(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    enum { LENGTH = 2048 };
    const blend *b = context;
    uint64_t indices[LENGTH];
    ud_complex values[2][LENGTH];
    for (size_t done = 0; done < count && !*b->has_failed; done += LENGTH) {
        size_t length = UD_MIN(count - done, LENGTH);
        for (size_t i = 0; i < length; i++) indices[i] = first + done + i;
        for (int k = 0; k < 2; k++)
            if (ud_state_gather(b->states[k], indices, length, values[k])) *b->has_failed = true;
        for (size_t i = 0; i < length && !*b->has_failed; i++)
            to[done + i] = (1 - b->share) * values[0][i] + b->share * values[1][i];
    }
}

undula_status ud_state_blend(ud_state *to, const ud_state *from, double share)
{
    atomic_bool has_failed = false;
    UD_TRY(ud_state_refill(to, from->error > to->error ? from : to, fill_blend,
                           &(blend){{to, from}, share, &has_failed}));
    return has_failed ? UNDULA_EBACKEND : ud_state_poll(to); /* only a device can fail */
}

typedef struct outer_product {
    const ud_complex *amplitudes;
    size_t side;
    double scale;
    ud_complex *matrix;
    ud_monitor *monitor;
} outer_product;

static void add_row(void *context, size_t row, int worker)
{
    (void)worker;
    const outer_product *p = context;
    if (row % UD_BLOCK == UD_BLOCK - 1) ud_progress_again(p->monitor);
    if (p->amplitudes[row] == 0 || p->monitor->cancelled) return;
    double re = p->scale * creal(p->amplitudes[row]), im = p->scale * cimag(p->amplitudes[row]);
    const double *from = (const double *)p->amplitudes;
    double *to = (double *)(p->matrix + row * p->side);
    for (size_t i = 0; i < 2 * p->side; i += 2) {
        to[i] += re * from[i] + im * from[i + 1];
        to[i + 1] += im * from[i] - re * from[i + 1];
    }
}

undula_status ud_state_add_density(const ud_state *state, double trace, ud_complex *matrix)
{
    size_t side = ud_bit(state->qubits);
    uint64_t *indices = ud_alloc(side, sizeof *indices);
    ud_complex *amplitudes = indices ? ud_alloc(side, sizeof *amplitudes) : NULL;
    undula_status status =
        amplitudes ? read_stretch(state, 0, side, indices, amplitudes) : UNDULA_ENOMEM;
    if (!status) {
        double norm = 0;
        for (size_t i = 0; i < side; i++) norm += ud_norm(amplitudes[i]);
        outer_product product = {amplitudes, side, trace / norm, matrix, &state->job->monitor};
        size_t threads = UD_MIN((size_t)state->job->threads, side * side / ENTRIES_PER_THREAD);
        ud_parallel_for((int)threads, side, add_row, &product);
        status = ud_progress_again(product.monitor);
    }
    ud_free(indices);
    ud_free(amplitudes);
    return status;
}
