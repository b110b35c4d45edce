#include "wave/device/whole_array.h"

#include <float.h>
#include <math.h>
#include <string.h>

extern const char ud_source_device_propagator[], ud_source_device_whole_array[];

#define MOST_STRETCH 2e-6

void ud_wave_transform_free(ud_wave_transform *transform)
{
    ud_device_fft_destroy(transform->fft);
    ud_fused_fft_destroy(transform->fused);
    *transform = (ud_wave_transform){0};
}

static undula_status multiply_and_return(const ud_wave_transform *transform, bool fused,
                                         ud_buffer *planes, const ud_wave_response_table *table)
{
    if (fused)
        return ud_fused_fft_run(transform->fused, planes, &table->params, sizeof table->params,
                                table->room.buffer);
    ud_launch launch = {.params = &table->params,
                        .params_bytes = sizeof table->params,
                        .buffers = {planes, table->room.buffer}};
    UD_TRY(ud_wave_launch_points(transform->store, ud_source_device_whole_array, true,
                                 "wave_multiply", table->params.extent, launch));
    return transform->fft ? ud_device_fft_run(transform->fft, planes, UD_FFT_BACKWARD) : UNDULA_OK;
}

undula_status ud_wave_transform_filter(const ud_wave_transform *transform, ud_buffer *planes,
                                       const ud_wave_response_table *table)
{
    if (transform->fft) UD_TRY(ud_device_fft_run(transform->fft, planes, UD_FFT_FORWARD));
    return multiply_and_return(transform, transform->fuses, planes, table);
}

/* Noise that goes to the device, and then the result's sums against more of it. */
typedef struct digest {
    ud_precision precision;
    uint64_t noise;
    double projection, squares;
} digest;

/* In [-1/2, 1/2). Quality matters less than speed here. */
static double next_noise(digest *sums)
{
    sums->noise = sums->noise * UINT64_C(6364136223846793005) + 1;
    return (double)(sums->noise >> 40) * 0x1p-24 - 0.5;
}

static void fill_noise(void *context, size_t first, size_t count, void *to)
{
    (void)first;
    digest *sums = context;
    for (size_t i = 0; i < count; i++) ud_real_put(to, sums->precision, i, next_noise(sums));
}

static void add_to_digest(void *context, size_t first, size_t count, const void *from)
{
    (void)first;
    digest *sums = context;
    for (size_t i = 0; i < count; i++) {
        double value = ud_real_get(from, sums->precision, i);
        sums->projection += value * next_noise(sums);
        sums->squares += value * value;
    }
}

/* Rounded roots stretch the field by the same part in 1e7 or so at every step, which would show as
 * a steady drift of power. Knowing the mean stretch, the response can undo it. */
static undula_status measure_round_trip(ud_wave_transform *transform)
{
    const ud_wave_store *store = transform->store;
    ud_buffer *field = store->fields[0];
    size_t reals = 2 * (size_t)store->extent.points;
    digest sent = {.precision = UD_SINGLE, .noise = 1}, back = sent;
    UD_TRY(ud_buffer_clear(field, 0, ud_fft_bytes(&transform->shape)));
    UD_TRY(ud_wave_write_items(store, field, 0, reals, sizeof(float), fill_noise, &sent));
    UD_TRY(ud_device_fft_run(transform->fft, field, UD_FFT_FORWARD));
    UD_TRY(ud_device_fft_run(transform->fft, field, UD_FFT_BACKWARD));
    UD_TRY(ud_wave_read_items(store, field, reals, sizeof(float), add_to_digest, &back));
    /* More than rounding is a fault, which is not to be hidden. */
    double measured = back.squares / back.projection / store->extent.points - 1;
    if (fabs(measured) < MOST_STRETCH) transform->stretch = measured;
    return UNDULA_OK;
}

static undula_status plan(ud_wave_transform *transform, const ud_wave_store *store,
                          size_t components)
{
    const ud_wave_setting *setting = store->setting;
    const size_t *size = setting->shape.grid.size;
    ud_wave_transform_free(transform);
    ud_fft_shape *shape = &transform->shape;
    *shape = (ud_fft_shape){.precision = setting->precision,
                            .batch = store->extent.members * components};
    for (int axis = UD_WAVE_AXES - 1; axis >= 0; axis--)
        if (size[axis] > 1) shape->size[shape->rank++] = size[axis];
    if (shape->rank) UD_TRY(ud_device_fft_create(setting->device, shape, &transform->fft));
    transform->store = store;
    if (shape->rank && setting->precision == UD_SINGLE) UD_TRY(measure_round_trip(transform));
    transform->components = components;
    return UNDULA_OK;
}

/* Takes noise back by one route, with noise for its response. */
static undula_status try_route(const ud_wave_transform *transform, bool fused,
                               ud_wave_response_table *table, digest *out)
{
    const ud_wave_store *store = transform->store;
    ud_buffer *field = store->fields[0];
    size_t real_bytes = store->point_bytes / 2;
    size_t reals = ud_fft_bytes(&transform->shape) / real_bytes;
    size_t entries = transform->components * table->params.component_entries;
    *out = (digest){.precision = store->setting->precision, .noise = 1};
    UD_TRY(ud_wave_make_room(store, &table->room, entries * store->point_bytes));
    UD_TRY(ud_wave_write_items(store, table->room.buffer, 0, 2 * entries, real_bytes, fill_noise,
                               out));
    UD_TRY(ud_wave_write_items(store, field, 0, reals, real_bytes, fill_noise, out));
    UD_TRY(multiply_and_return(transform, fused, field, table));
    return ud_wave_read_items(store, field, reals, real_bytes, add_to_digest, out);
}

/* A library's callbacks have limits that it does not always report, so each plan must prove itself.
 */
static undula_status start_fusing(ud_wave_transform *transform)
{
    const ud_wave_store *store = transform->store;
    UD_TRY(ud_fused_fft_create(store->setting->device, &transform->shape,
                               ud_source_device_propagator, &transform->fused));
    ud_wave_response_table table = {
        .params = ud_wave_response_params(store, UD_WAVE_DIFFRACT, transform->components)};
    digest apart, fused;
    undula_status status = try_route(transform, false, &table, &apart);
    if (!status) status = try_route(transform, true, &table, &fused);
    ud_buffer_destroy(table.room.buffer);
    UD_TRY(status);
    double tolerance = store->setting->precision == UD_DOUBLE ? 1e-11 : 100 * FLT_EPSILON;
    if (fabs(fused.projection - apart.projection) <= tolerance * sqrt(apart.squares))
        return UNDULA_OK;
    return ud_fail(UNDULA_EBACKEND, "the folded transform gave another answer");
}

/* The separate kernel gives the same answer, so a failure to fuse only costs time. */
undula_status ud_wave_transform_begin(ud_wave_transform *transform, const ud_wave_store *store,
                                      size_t components)
{
    if (transform->components != components) UD_TRY(plan(transform, store, components));
    bool wanted =
        transform->fft && ud_device_fuses(store->setting->device) && store->equation->may_fuse;
    bool is_untried = !transform->fused && !*transform->refusal.text;
    undula_status status = wanted && is_untried ? start_fusing(transform) : UNDULA_OK;
    if (status) {
        const char *reason = undula_last_error();
        if (status != UNDULA_ECANCELLED)
            transform->refusal = ud_excerpt(reason, strcspn(reason, "\n"));
        ud_fused_fft_destroy(transform->fused);
        transform->fused = NULL;
    }
    transform->fuses = wanted && transform->fused;
    return status == UNDULA_ECANCELLED ? status : UNDULA_OK;
}

void ud_wave_transform_explain(const ud_wave_transform *transform, ud_job *job)
{
    if (transform->fuses)
        ud_job_explain(job, "propagator: applied by the backward transform as it reads");
    else if (transform->fft)
        ud_job_explain(job, "propagator: a kernel of its own%s%s",
                       *transform->refusal.text ? ", since " : "", transform->refusal.text);
}
