/* Sweeps on a device. Kernels take qubits in rising order, so tables are put in that order here. */
#include <math.h>

#include "base/memory.h"
#include "circuit/dense/sweep/engine.h"
#include "circuit/dense/sweep/launch.h"
#include "runtime/kernel.h"

extern const char ud_source_sweep_sweeps[];

#define GROUP_SIZE 256
/* Threads that run in step read neighbouring amplitudes, so laps leave these bits to them. */
#define NEIGHBOURS 31
#define LAP_BITS 3
#define SUM_LAP_BITS 6
/* These bound the scratch: the sums of one launch, a panel, and what is uploaded at once. */
#define MOST_SUMS_BITS 18
#define MOST_PANEL_BITS 21
#define STRETCH 65536
/* Multiply-adds in one launch of a product: about a tenth of a second. */
#define PRODUCT_BITS_GPU 36
#define PRODUCT_BITS_CPU 28

enum { PLAIN, OTHER_MODE };

/* `state` gives the program's precision. */
static undula_status launch(const ud_state *state, const char *name, const ud_sweep_params *params,
                            ud_buffer *first, ud_buffer *second, ud_buffer *third)
{
    size_t group_size = ud_group_size(state->job->device, GROUP_SIZE);
    const ud_program_spec spec = {ud_source_sweep_sweeps, state->precision, group_size, NULL};
    ud_kernel *kernel;
    UD_TRY(ud_kernel_get(state->job->device, &spec, name, &kernel));
    return ud_kernel_launch(kernel,
                            &(ud_launch){.groups = (params->threads + group_size - 1) / group_size,
                                         .params = params,
                                         .params_bytes = sizeof *params,
                                         .buffers = {first, second, third}});
}

/* The places with any of `bits` set, where a thread's laps go over `count` of `lap_choice`. */
static ud_sweep_params places(uint64_t base, uint64_t bits, uint64_t lap_choice, int count)
{
    uint64_t laps = ud_lowest_bits(lap_choice & ~(uint64_t)NEIGHBOURS, count);
    laps |= ud_lowest_bits(lap_choice & NEIGHBOURS, count - ud_bit_count(laps));
    return (ud_sweep_params){.threads = ud_bit(ud_bit_count(bits ^ laps)),
                             .base = base,
                             .by_thread = bits ^ laps,
                             .by_lap = laps};
}

static ud_sweep_params every_place(uint64_t base, uint64_t bits)
{
    return places(base, bits, bits & ~(uint64_t)NEIGHBOURS, LAP_BITS);
}

/* The bits of `value` that are in `mask`, moved together. */
static uint64_t collect(uint64_t value, uint64_t mask)
{
    uint64_t collected = 0;
    for (int bit = 0; mask; bit++) collected |= (value >> ud_pop_bit(&mask) & 1) << bit;
    return collected;
}

/* The basis state of `qubits` that is number `sorted` when they are in rising order. */
static uint64_t unsorted(uint64_t sorted, const int *qubits, int count)
{
    return ud_basis_state_of(ud_deposit_bits(sorted, ud_mask_of(qubits, count)), qubits, count);
}

static ud_complex complex_at(const void *parts, ud_precision precision, size_t index)
{
    return CMPLX(ud_real_get(parts, precision, 2 * index),
                 ud_real_get(parts, precision, 2 * index + 1));
}

/* Writes the first `count` complex numbers of a buffer. */
static undula_status upload(const ud_state *state, ud_buffer *buffer, uint64_t count,
                            ud_fill_fn fill, const void *context)
{
    size_t bytes = ud_amplitude_bytes(state), most = UD_MIN(count, STRETCH);
    ud_complex *values = ud_alloc(most, 2 * sizeof *values);
    undula_status status = values ? UNDULA_OK : UNDULA_ENOMEM;
    for (uint64_t first = 0; !status && first < count; first += most) {
        void *rounded = values + most;
        fill(context, first, most, values);
        for (size_t i = 0; i < 2 * most; i++)
            ud_real_put(rounded, state->precision, i, ((const double *)values)[i]);
        status = ud_buffer_write(buffer, first * bytes, rounded, most * bytes);
        if (!status) status = ud_state_poll(state);
    }
    ud_free(values);
    return status;
}

/* ---- Moving amplitudes ---- */

static undula_status restart(ud_state *state)
{
    ud_complex run[UD_BLOCK];
    ud_state_write_first_run(state, run);
    return ud_buffer_write(state->buffer, 0, run,
                           ud_amplitude_bytes(state) << state->plan.tiling.run_bits);
}

static undula_status copy(ud_state *to, const ud_state *from, uint64_t bits)
{
    ud_sweep_params params = every_place(0, bits);
    params.columns = ud_low_bits(to->plan.tiling.width);
    if (to->precision != from->precision)
        params.mode = to->precision == UD_DOUBLE ? UD_COPY_WIDENING : UD_COPY_NARROWING;
    return launch(to->precision == UD_DOUBLE ? to : from, "copy_amplitudes", &params, from->buffer,
                  to->buffer, NULL);
}

static undula_status trade(ud_state *state, int qubit)
{
    ud_sweep_params params = every_place(0, state->filled ^ ud_bit(qubit));
    params.partner = ud_bit(qubit);
    return launch(state, "trade_parts", &params, state->buffer, NULL, NULL);
}

static undula_status load(ud_state *state, ud_fill_fn fill, const void *context)
{
    return upload(state, state->buffer, ud_bit(state->qubits), fill, context);
}

/* Reads the amplitudes at these places into `read`, or without it negates them and those that
 * differ in `spectators`. */
static undula_status visit(const ud_state *state, const uint64_t *listed, size_t count,
                           uint64_t spectators, void *read)
{
    ud_sweep_params params = every_place(0, spectators);
    params.threads *= count;
    params.mode = read ? PLAIN : OTHER_MODE;
    size_t bytes = read ? count * ud_amplitude_bytes(state) : 0;
    ud_buffer *list, *output = NULL;
    UD_TRY(ud_buffer_upload(state->job->device, listed, count * sizeof *listed, &list));
    undula_status status = ud_buffer_create(state->job->device, bytes, &output);
    if (!status) status = launch(state, "visit_listed", &params, state->buffer, list, output);
    if (!status) status = ud_buffer_read(output, 0, read, bytes);
    ud_buffer_destroy(list);
    ud_buffer_destroy(output);
    return status;
}

static undula_status gather(const ud_state *state, const uint64_t *indices, size_t count,
                            ud_complex *to)
{
    void *read = ud_alloc(UD_MIN(count, STRETCH), ud_amplitude_bytes(state));
    undula_status status = read ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t first = 0; !status && first < count; first += STRETCH) {
        size_t length = UD_MIN(count - first, STRETCH);
        status = visit(state, indices + first, length, 0, read);
        for (size_t i = 0; !status && i < length; i++)
            to[first + i] =
                indices[first + i] & ~state->filled ? 0 : complex_at(read, state->precision, i);
    }
    ud_free(read);
    return status;
}

static undula_status oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count)
{
    uint64_t *listed = ud_alloc(UD_MIN(count, STRETCH), sizeof *listed);
    undula_status status = listed ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t first = 0; !status && first < count; first += STRETCH) {
        size_t length = UD_MIN(count - first, STRETCH);
        for (size_t i = 0; i < length; i++)
            listed[i] =
                site->controls | ud_index_of(marks[first + i], site->targets, site->target_count);
        status = visit(state, listed, length, ud_spectators(state, site), NULL);
    }
    ud_free(listed);
    return status;
}

/* ---- Sums ---- */

/* Sums over the bits in `summed`, for each subset of `kept`. */
typedef struct summing {
    const ud_state *state;
    uint64_t kept, summed;
    ud_sweep_params first; /* the launch that reads the state */
    ud_buffer *sums[2];    /* the first ends with the result: a long sum is two complex numbers */
} summing;

static undula_status begin_sums(summing *s)
{
    uint64_t bits = s->kept | s->summed;
    s->first =
        places(0, bits, s->summed, UD_MAX(SUM_LAP_BITS, ud_bit_count(bits) - MOST_SUMS_BITS));
    size_t bytes = s->first.threads * 2 * ud_amplitude_bytes(s->state);
    UD_TRY(ud_buffer_create(s->state->job->device, bytes, &s->sums[0]));
    if (s->first.by_lap == s->summed) return UNDULA_OK;
    return ud_buffer_create(s->state->job->device, bytes, &s->sums[1]);
}

static undula_status take_sums(summing *s)
{
    UD_TRY(launch(s->state, "sum_amplitudes", &s->first, s->state->buffer, s->sums[0], NULL));
    ud_sweep_params params = s->first;
    for (uint64_t left = collect(s->summed, params.by_thread); left;
         left = collect(left, params.by_thread)) {
        params = places(0, params.threads - 1, left, SUM_LAP_BITS);
        ud_buffer *parts = s->sums[0];
        s->sums[0] = s->sums[1];
        s->sums[1] = parts;
        UD_TRY(launch(s->state, "fold_sums", &params, parts, s->sums[0], NULL));
    }
    return UNDULA_OK;
}

static undula_status end_sums(summing *s, undula_status status)
{
    ud_buffer_destroy(s->sums[0]);
    ud_buffer_destroy(s->sums[1]);
    return status;
}

/* Gives the diagonal of the qubits' density matrix, or all of it. */
static undula_status correlate(const ud_state *state, const int *qubits, int count, double *chances,
                               ud_complex *matrix)
{
    summing s = {state, .kept = ud_mask_of(qubits, count)};
    s.summed = ud_low_bits(state->qubits) & ~s.kept;
    size_t rows = ud_bit(count), bytes = rows * 2 * ud_amplitude_bytes(state);
    void *read = ud_alloc(bytes, 1);
    undula_status status = read ? begin_sums(&s) : UNDULA_ENOMEM;
    s.first.mode = OTHER_MODE;
    for (size_t apart = 0; !status && apart < (matrix ? rows : 1); apart++) {
        s.first.partner = ud_index_of(apart, qubits, count);
        status = take_sums(&s);
        if (!status) status = ud_buffer_read(s.sums[0], 0, read, bytes);
        for (size_t i = 0; !status && i < rows; i++) {
            ud_complex sum = complex_at(read, state->precision, 2 * i) +
                             complex_at(read, state->precision, 2 * i + 1);
            size_t row = unsorted(i, qubits, count);
            if (matrix) matrix[row * rows + (row ^ apart)] = apart ? sum : creal(sum);
            if (chances) chances[row] = creal(sum);
        }
    }
    ud_free(read);
    return end_sums(&s, status);
}

static undula_status marginal(const ud_state *state, const int *qubits, int count, double *chances)
{
    return correlate(state, qubits, count, chances, NULL);
}

static undula_status reduce(const ud_state *state, const int *qubits, int count, ud_complex *matrix)
{
    return correlate(state, qubits, count, NULL, matrix);
}

static undula_status diffuse(ud_state *state, const ud_sweep_site *site)
{
    uint64_t spectators = ud_spectators(state, site), slab = 0;
    summing s = {state, .kept = ud_lowest_bits(spectators, MOST_SUMS_BITS),
                 ud_mask_of(site->targets, site->target_count)};
    ud_sweep_params params = every_place(0, s.kept | s.summed);
    params.keys = s.kept;
    params.weight = ud_scalar_of(state->precision, ldexp(2, -site->target_count));
    params.mode = OTHER_MODE;
    undula_status status = begin_sums(&s);
    while (!status) {
        params.base = s.first.base = site->controls | slab;
        status = take_sums(&s);
        if (!status) status = launch(state, "apply_table", &params, state->buffer, s.sums[0], NULL);
        slab = ud_next_subset(slab, spectators ^ s.kept);
        if (!slab) break;
    }
    return end_sums(&s, status);
}

/* ---- Tables and matrices ---- */

typedef struct table {
    const ud_state *state;
    const ud_sweep_site *site;
    const ud_complex *entries;
    uint64_t others; /* the targets that are set, of those that this part of the table leaves out */
    uint64_t keys;
    const uint64_t *rows; /* of a matrix, for each with the targets in rising order */
} table;

/* Each factor is followed by what rounding takes from it. */
static void fill_factors(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const table *t = context;
    uint64_t at = ud_deposit_bits(first / 2, t->keys);
    for (size_t i = 0; i < count; i += 2, at = ud_next_subset(at, t->keys)) {
        ud_complex factor =
            t->entries[ud_basis_state_of(t->others | at, t->site->targets, t->site->target_count)];
        to[i] = t->site->conjugate ? conj(factor) : factor;
        to[i + 1] = t->state->precision == UD_DOUBLE ? 0 : to[i] - (float complex)to[i];
    }
}

static undula_status diagonal(ud_state *state, const ud_sweep_site *site, const ud_complex *factors)
{
    uint64_t targets = ud_mask_of(site->targets, site->target_count);
    table t = {state, site, factors, .keys = ud_lowest_bits(targets, MOST_SUMS_BITS)};
    ud_sweep_params params = every_place(0, ud_spectators(state, site) | t.keys);
    params.keys = t.keys;
    size_t count = 2 * ud_bit(ud_bit_count(t.keys));
    ud_buffer *buffer;
    undula_status status =
        ud_buffer_create(state->job->device, count * ud_amplitude_bytes(state), &buffer);
    while (!status) {
        params.base = site->controls | t.others;
        status = upload(state, buffer, count, fill_factors, &t);
        if (!status) status = launch(state, "apply_table", &params, state->buffer, buffer, NULL);
        t.others = ud_next_subset(t.others, targets ^ t.keys);
        if (!t.others) break;
    }
    ud_buffer_destroy(buffer);
    return status;
}

static void fill_bands(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const table *t = context;
    int bits = t->site->target_count;
    for (uint64_t at = first; at < first + count; at++) {
        uint64_t row = (at / UD_PRODUCT_ROWS >> bits) * UD_PRODUCT_ROWS + at % UD_PRODUCT_ROWS;
        *to++ = ud_site_entry(t->site, t->entries, t->rows[row & ud_low_bits(bits)],
                              t->rows[at / UD_PRODUCT_ROWS & ud_low_bits(bits)]);
    }
}

static undula_status upload_matrix(const ud_state *state, const ud_sweep_site *site,
                                   const ud_complex *matrix, ud_buffer **bands)
{
    size_t size = ud_bit(site->target_count), count = UD_MAX(size, UD_PRODUCT_ROWS) * size;
    UD_TRY(ud_buffer_create(state->job->device, count * ud_amplitude_bytes(state), bands));
    uint64_t *rows = ud_alloc(size, sizeof *rows);
    if (!rows) return UNDULA_ENOMEM;
    for (size_t i = 0; i < size; i++) rows[i] = unsorted(i, site->targets, site->target_count);
    undula_status status =
        upload(state, *bands, count, fill_bands, &(table){state, site, matrix, .rows = rows});
    ud_free(rows);
    return status;
}

static undula_status multiply(ud_state *state, const ud_sweep_site *site, const ud_complex *matrix)
{
    ud_device *device = state->job->device;
    int bits = site->target_count;
    int work = ud_device_traits_of(device)->is_gpu ? PRODUCT_BITS_GPU : PRODUCT_BITS_CPU;
    uint64_t spectators = ud_spectators(state, site), slab = 0;
    ud_sweep_params product = {
        .keys = ud_mask_of(site->targets, bits),
        .columns = ud_lowest_bits(spectators, UD_MIN(MOST_PANEL_BITS - bits, work - 2 * bits))};
    int column_bits = ud_bit_count(product.columns);
    product.threads = (ud_bit(bits) + UD_PRODUCT_ROWS - 1) / UD_PRODUCT_ROWS << column_bits;
    ud_sweep_params fill = every_place(0, product.keys | product.columns);
    fill.keys = product.keys;
    fill.columns = product.columns;

    ud_buffer *bands, *panel = NULL;
    undula_status status = upload_matrix(state, site, matrix, &bands);
    if (!status)
        status =
            ud_buffer_create(device, ud_amplitude_bytes(state) << (bits + column_bits), &panel);
    while (!status) {
        fill.base = product.base = site->controls | slab;
        status = launch(state, "copy_amplitudes", &fill, state->buffer, panel, NULL);
        if (!status)
            status = launch(state, "multiply_panel", &product, state->buffer, panel, bands);
        if (!status) status = ud_device_finish(device);
        if (!status) status = ud_state_poll(state);
        slab = ud_next_subset(slab, spectators ^ product.columns);
        if (!slab) break;
    }
    ud_buffer_destroy(bands);
    ud_buffer_destroy(panel);
    return status;
}

const ud_sweep_engine ud_device_sweeps = {restart,  copy,     load,   gather,  marginal, reduce,
                                          multiply, diagonal, oracle, diffuse, trade};
