/* Curves whose rings have one size are uploaded in loads. A load is one curve, which may take many
 * rounds, or as many curves as fit in one round. */
#include "period/harmonic/sums_device.h"

#include <string.h>

#include "base/memory.h"
#include "period/harmonic/sums_round.h"
#include "period/harmonic/sums_sites.h"

extern const char ud_source_harmonic_sums[];

#define FEWEST_CELL_BITS 12 /* a transform that fits in local memory */
#define MOST_CELL_BITS 22   /* a float holds a cell's number exactly */
/* The cells or sites in a round: enough to fill a GPU, or to stay in a processor's cache. */
#define ROUND_GPU ((size_t)1 << 23)
#define ROUND_CPU ((size_t)1 << 17)
#define MOST_SITES ((size_t)1 << 30) /* three laps of them are counted in 32 bits */
#define MOST_RINGS 65535

static size_t sites_of(const ud_sums_request *request)
{
    size_t sites = 0;
    for (size_t t = 0; t < request->term_count; t++) sites += request->terms[t].count;
    return sites;
}

static size_t blocks_of(const ud_device_sums *s, const ud_sums_request *request)
{
    return (request->grid->count - 1) / s->params.block_trials + 1;
}

/* With the outputs, the starts and the transform's own scratch. */
static double ring_bytes(const ud_device_sums *s, u32 cell_bits)
{
    return (double)((5 * s->real_bytes + sizeof(u32)) << cell_bits);
}

/* Every block spreads all the points again, so a ring has several cells for each. Sizes go up in
 * fours because a transform of a new shape takes long to build. */
static u32 choose_cell_bits(const ud_device_sums *s, const ud_sums_request *request)
{
    double room = (double)ud_device_traits_of(s->job->device)->memory_bytes / 4;
    u32 bits = FEWEST_CELL_BITS;
    while (bits < MOST_CELL_BITS && (size_t)1 << bits < 4 * request->points &&
           ldexp(request->window.band, (int)bits) < (double)request->grid->count &&
           (double)request->term_count * ring_bytes(s, bits + 2) <= room)
        bits += 2;
    return bits;
}

/* ---- A load ---- */

static bool fits_round(const ud_device_sums *s, size_t rings, size_t sites)
{
    return rings <= s->most_rings && sites <= s->round_size;
}

static size_t choose_load(const ud_device_sums *s, const ud_sums_item *items, size_t count)
{
    size_t rings = 0, sites = 0, taken = 0;
    for (; taken < count; taken++) {
        const ud_sums_request *request = items[taken].request;
        rings += blocks_of(s, request) * request->term_count;
        sites += blocks_of(s, request) * sites_of(request);
        if (!fits_round(s, rings, sites)) break;
    }
    return UD_MAX(taken, 1);
}

static void sort_term(void *context, size_t index, int worker)
{
    (void)worker;
    const ud_device_sums *s = context;
    const placed_term *placed = &s->terms[index];
    ud_sums_sort_sites(placed->request, placed->term, s->bucket_bits,
                       (ud_sums_site *)s->mirrors[SITES].host + placed->first_site,
                       (u32 *)s->mirrors[STARTS].host + index * s->start_pitch);
}

static undula_status upload(ud_device_sums *s, const ud_sums_item *items, size_t count)
{
    size_t terms = 0, sites = 0, table_bytes = 0;
    for (const ud_sums_item *item = items; item < items + count; item++) {
        for (size_t t = 0; t < item->request->term_count; t++) {
            s->terms[terms++] = (placed_term){item->request, &item->request->terms[t], sites};
            sites += item->request->terms[t].count;
        }
        UD_TRY(ud_sums_make_room(s, TABLES, table_bytes + item->table_bytes));
        memcpy(s->mirrors[TABLES].host + table_bytes, item->table, item->table_bytes);
        table_bytes += item->table_bytes;
    }
    if (sites > MOST_SITES)
        return ud_fail(UNDULA_EUNSUPPORTED, "a device takes at most %zu points x sums", MOST_SITES);
    size_t site_bytes = sites * sizeof(ud_sums_site);
    size_t start_bytes = terms * s->start_pitch * sizeof(u32);
    UD_TRY(ud_job_reserve(s->job, (double)(site_bytes + start_bytes),
                          (double)(site_bytes + 4 * s->real_bytes * sites) +
                              (double)s->most_rings * ring_bytes(s, s->params.cell_bits),
                          "the non-uniform FFT", "bin the curve"));
    UD_TRY(ud_sums_make_room(s, SITES, site_bytes));
    UD_TRY(ud_sums_make_room(s, STARTS, start_bytes));
    ud_sums_share_out(s, sites, terms, sort_term);
    UD_TRY(ud_sums_send(s, SITES, site_bytes));
    UD_TRY(ud_sums_send(s, STARTS, start_bytes));
    return ud_sums_send(s, TABLES, table_bytes);
}

static undula_status run_load(ud_device_sums *s, const ud_sums_item *items, size_t count)
{
    UD_TRY(upload(s, items, count));
    size_t first_term = 0, table_at = 0;
    for (const ud_sums_item *item = items; item < items + count; item++) {
        const ud_sums_request *request = item->request;
        size_t sites = sites_of(request);
        for (size_t trial = 0; trial < request->grid->count; trial += s->params.block_trials) {
            if (s->block_count &&
                !fits_round(s, s->ring_count + request->term_count, s->turned_count + sites))
                UD_TRY(ud_sums_run_round(s));
            ud_sums_add_block(s, item, trial, first_term, table_at);
        }
        first_term += request->term_count;
        table_at += item->table_bytes;
    }
    return ud_sums_run_round(s);
}

/* ---- Curves with one size of ring ---- */

/* Where a library builds transforms for a processor, one shape serves most jobs. */
static size_t choose_most_rings(const ud_device_sums *s, const ud_sums_item *items, size_t count)
{
    size_t rings = 1, needed = 0;
    for (size_t i = 0; i < count; i++) {
        rings = UD_MAX(rings, items[i].request->term_count);
        needed += blocks_of(s, items[i].request) * items[i].request->term_count;
    }
    const ud_device_traits *traits = ud_device_traits_of(s->job->device);
    size_t most = s->round_size / s->params.cells / (traits->is_gpu ? 1 : 2);
    if (!traits->is_gpu && traits->has_fft && rings <= most) return most;
    while (2 * rings <= most && rings < needed) rings *= 2;
    return rings;
}

static undula_status set_up_rings(ud_device_sums *s, const ud_sums_item *items, size_t count,
                                  u32 cell_bits)
{
    const ud_window *window = &items->request->window;
    size_t cells = (size_t)1 << cell_bits;
    s->params = (ud_sums_params){
        .edge_scale = ud_scalar_of(window->precision, 2 / (window->band * (double)cells)),
        .cells = (u32)cells,
        .cell_bits = cell_bits,
        .block_trials = (u32)(window->band * (double)cells) / 64 * 64};
    s->bucket_bits = cell_bits - UD_SUMS_BUCKET_BITS(8 * s->real_bytes);
    s->start_pitch = ((size_t)1 << s->bucket_bits) + UD_SUMS_EXTRA_STARTS;
    size_t rings = s->most_rings = choose_most_rings(s, items, count);
    if (rings > MOST_RINGS)
        return ud_fail(UNDULA_EUNSUPPORTED, "a device takes at most %d sums", MOST_RINGS);
    UD_TRY(ud_job_reserve(s->job, (double)(rings * cells * s->real_bytes),
                          (double)rings * ring_bytes(s, cell_bits), "the non-uniform FFT",
                          "bin the curve"));

    ud_fft_shape shape = {
        .precision = window->precision, .rank = 1, .size = {cells}, .batch = rings};
    UD_TRY(ud_device_fft_create(s->job->device, &shape, &s->fft));
    UD_TRY(ud_buffer_create(s->job->device, ud_fft_bytes(&shape), &s->rings));
    /* A short round transforms more rings than it fills. */
    UD_TRY(ud_buffer_clear(s->rings, 0, ud_fft_bytes(&shape)));
    UD_TRY(ud_sums_make_room(s, LAYOUTS, rings * sizeof(ud_sums_ring)));
    UD_TRY(ud_sums_make_room(s, BLOCKS, rings * sizeof(ud_sums_block)));
    s->terms = ud_alloc(rings, sizeof *s->terms);
    s->blocks = ud_alloc(rings, sizeof *s->blocks);
    return s->terms && s->blocks ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status run_size(ud_device_sums *s, const ud_sums_item *items, size_t count,
                              u32 cell_bits)
{
    undula_status status = set_up_rings(s, items, count, cell_bits);
    size_t loads = 0;
    for (size_t first = 0, taken; !status && first < count; first += taken, loads++) {
        taken = choose_load(s, items + first, count - first);
        status = run_load(s, items + first, taken);
    }
    ud_job_explain(s->job,
                   "non-uniform FFT to %.0e: transforms of %u, for %zu curve(s) in %zu load(s)",
                   items->request->window.accuracy, s->params.cells, count, loads);
    ud_device_fft_destroy(s->fft);
    ud_buffer_destroy(s->rings);
    ud_free(s->terms);
    ud_free(s->blocks);
    s->fft = NULL;
    s->rings = NULL;
    s->terms = NULL;
    s->blocks = NULL;
    return status;
}

/* Moves the items with this size of ring to the front, and counts them. */
static size_t bring_forward(const ud_device_sums *s, ud_sums_item *items, size_t count,
                            u32 cell_bits)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (choose_cell_bits(s, items[i].request) != cell_bits) continue;
        ud_sums_item item = items[i];
        items[i] = items[found];
        items[found++] = item;
    }
    return found;
}

static undula_status run_all(ud_device_sums *s, ud_sums_item *items, size_t count)
{
    ud_device *device = s->job->device;
    const ud_program_spec *program = &s->method->program;
    const ud_program_spec spreading = {ud_source_harmonic_sums, program->precision,
                                       program->group_size, NULL};
    UD_TRY(ud_kernel_get(device, &spreading, "sums_turn", &s->turn));
    UD_TRY(ud_kernel_get(device, &spreading, "sums_gather", &s->gather));
    UD_TRY(ud_kernel_get(device, program, s->method->kernel, &s->finish));
    UD_TRY(ud_buffer_upload(device, &items->request->window.table, UD_WINDOW_REALS * s->real_bytes,
                            &s->window));
    for (size_t i = 0; i < count; i++) s->trials_in_all += (double)items[i].request->grid->count;
    for (size_t first = 0, found; first < count; first += found) {
        u32 cell_bits = choose_cell_bits(s, items[first].request);
        found = bring_forward(s, items + first, count - first, cell_bits);
        UD_TRY(run_size(s, items + first, found, cell_bits));
    }
    return UNDULA_OK;
}

undula_status ud_sums_on_device(ud_job *job, const ud_sums_method *method, ud_sums_item *items,
                                size_t count)
{
    const ud_device_traits *traits = ud_device_traits_of(job->device);
    ud_device_sums s = {
        .job = job, .method = method, .real_bytes = ud_real_bytes(method->program.precision)};
    uint64_t room = UD_MIN(traits->memory_bytes / 8, traits->max_buffer_bytes);
    s.round_size = UD_MIN(traits->is_gpu ? ROUND_GPU : ROUND_CPU, room / (5 * s.real_bytes));
    undula_status status = run_all(&s, items, count);
    for (int which = 0; which < MIRRORS; which++) {
        ud_free(s.mirrors[which].host);
        ud_buffer_destroy(s.mirrors[which].device);
    }
    ud_buffer_destroy(s.window);
    return status;
}
