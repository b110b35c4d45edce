/* The sweeps on a device that multiply by a diagonal or a matrix. */
#include "base/memory.h"
#include "circuit/dense/sweep/device.h"

/* It bounds the scratch. */
#define MOST_PANEL_BITS 21
/* Multiply-adds in one launch of a product: about a tenth of a second. */
#define PRODUCT_BITS_GPU 36
#define PRODUCT_BITS_CPU 28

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

undula_status ud_device_diagonal(ud_state *state, const ud_sweep_site *site,
                                 const ud_complex *factors)
{
    uint64_t targets = ud_mask_of(site->targets, site->target_count);
    table t = {state, site, factors, .keys = ud_lowest_bits(targets, UD_MOST_SUMS_BITS)};
    ud_sweep_params params = ud_sweep_every_place(0, ud_spectators(state, site) | t.keys);
    params.keys = t.keys;
    size_t count = 2 * ud_bit(ud_bit_count(t.keys));
    ud_buffer *buffer;
    undula_status status =
        ud_buffer_create(state->job->device, count * ud_amplitude_bytes(state), &buffer);
    while (!status) {
        params.base = site->controls | t.others;
        status = ud_upload_filled(state, buffer, count, fill_factors, &t);
        if (!status)
            status = ud_sweep_launch(state, "apply_table", &params, state->buffer, buffer, NULL);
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
    for (size_t i = 0; i < size; i++)
        rows[i] = ud_unsorted_state(i, site->targets, site->target_count);
    undula_status status = ud_upload_filled(state, *bands, count, fill_bands,
                                            &(table){state, site, matrix, .rows = rows});
    ud_free(rows);
    return status;
}

undula_status ud_device_multiply(ud_state *state, const ud_sweep_site *site,
                                 const ud_complex *matrix)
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
    ud_sweep_params fill = ud_sweep_every_place(0, product.keys | product.columns);
    fill.keys = product.keys;
    fill.columns = product.columns;

    ud_buffer *bands, *panel = NULL;
    undula_status status = upload_matrix(state, site, matrix, &bands);
    if (!status)
        status =
            ud_buffer_create(device, ud_amplitude_bytes(state) << (bits + column_bits), &panel);
    while (!status) {
        fill.base = product.base = site->controls | slab;
        status = ud_sweep_launch(state, "copy_amplitudes", &fill, state->buffer, panel, NULL);
        if (!status)
            status =
                ud_sweep_launch(state, "multiply_panel", &product, state->buffer, panel, bands);
        if (!status) status = ud_device_finish(device);
        if (!status) status = ud_state_poll(state);
        slab = ud_next_subset(slab, spectators ^ product.columns);
        if (!slab) break;
    }
    ud_buffer_destroy(bands);
    ud_buffer_destroy(panel);
    return status;
}
