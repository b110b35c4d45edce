/* The device engine. Where lines are powers of two that fit in local memory, a pass is one kernel;
 * otherwise it is whole-array transforms with kernels between them. */
#include "wave/device/one_pass.h"
#include "wave/device/points.h"
#include "wave/device/sums.h"
#include "wave/device/whole_array.h"

typedef struct device_engine {
    ud_wave_store store;
    ud_wave_sums sums;
    bool is_one_pass;
    ud_wave_one_pass one_pass;

    /* For whole-array transforms. */
    ud_wave_transform of_field, of_density;
    ud_wave_response_table slots[UD_WAVE_SLOTS], blur;
} device_engine;

static ud_wave_needs needs(const ud_wave_setting *setting, int fields, int slots)
{
    size_t tile = ud_wave_one_pass_tile(setting);
    /* A library's transform may want a second array. */
    ud_wave_needs total = ud_wave_store_needs(setting, UD_MAX(tile, 1), fields + !tile);
    ud_wave_needs path = tile ? ud_wave_one_pass_needs(setting)
                              : (ud_wave_needs){0, ud_wave_response_bytes(setting, slots)};
    total.host_bytes += path.host_bytes;
    total.device_bytes += path.device_bytes + ud_wave_sums_bytes(setting);
    return total;
}

static undula_status prepare(void *context, const ud_wave_setting *setting,
                             const ud_wave_crew *crew)
{
    device_engine *state = context;
    size_t tile = ud_wave_one_pass_tile(setting);
    state->is_one_pass = tile > 0;
    state->sums.store = &state->store;
    UD_TRY(ud_wave_store_init(&state->store, setting, crew, UD_MAX(tile, 1)));
    return tile ? ud_wave_one_pass_init(&state->one_pass, &state->store) : UNDULA_OK;
}

static void release(void *context)
{
    device_engine *state = context;
    ud_wave_one_pass_free(&state->one_pass);
    ud_wave_transform_free(&state->of_field);
    ud_wave_transform_free(&state->of_density);
    for (size_t i = 0; i < UD_WAVE_SLOTS; i++) ud_buffer_destroy(state->slots[i].room.buffer);
    ud_buffer_destroy(state->blur.room.buffer);
    ud_wave_sums_free(&state->sums);
    ud_wave_store_free(&state->store);
}

static void explain(const void *context, ud_job *job)
{
    const device_engine *state = context;
    ud_wave_one_pass_explain(state->store.setting, job);
    ud_wave_transform_explain(&state->of_field, job);
}

static ud_wave_store *store_of(void *context)
{
    return &((device_engine *)context)->store;
}

static undula_status keep_fields(void *context, int count)
{
    return ud_wave_store_keep_fields(store_of(context), count);
}

static undula_status begin(void *context, const ud_wave_equation *equation)
{
    device_engine *state = context;
    UD_TRY(ud_wave_store_begin(&state->store, equation));
    if (state->is_one_pass)
        return equation->has_noise
                   ? ud_fail(UNDULA_EUNSUPPORTED, "a device adds noise only in a cavity")
                   : UNDULA_OK;
    size_t moving = ud_wave_diffracts(equation, 0) ? equation->shape.components : 1;
    UD_TRY(ud_wave_transform_begin(&state->of_field, &state->store, moving));
    if (!equation->shape.blurs) return UNDULA_OK;
    UD_TRY(ud_wave_transform_begin(&state->of_density, &state->store, 1));
    return ud_wave_response_table_set(&state->store, (ud_wave_response){UD_WAVE_BLUR, 0}, 1,
                                      &state->blur);
}

static undula_status load_potential(void *context, int frame, const ud_wave_stack *potential)
{
    const ud_wave_store *store = store_of(context);
    size_t parts = store->setting->shape.potential_parts;
    if (parts == 0) return UNDULA_OK;
    return ud_wave_upload(store, potential, 1, parts,
                          frame < 0 ? store->potential : store->frames[frame]);
}

static undula_status blend_potential(void *context, const double weights[2])
{
    return ud_wave_points_blend(store_of(context), weights);
}

static undula_status set_slot(void *context, int slot, ud_wave_response response)
{
    device_engine *state = context;
    if (state->is_one_pass) return ud_wave_one_pass_set(&state->one_pass, slot, response.amount);
    state->slots[slot].stretch = state->of_field.stretch;
    return ud_wave_response_table_set(&state->store, response, state->of_field.components,
                                      &state->slots[slot]);
}

static undula_status load(void *context, const ud_wave_stack *from)
{
    const ud_wave_store *store = store_of(context);
    return ud_wave_upload(store, from, store->extent.components, 2, store->fields[0]);
}

static undula_status store_field(void *context, undula_array *to)
{
    const ud_wave_store *store = store_of(context);
    return ud_wave_download(store, store->fields[0], to);
}

static undula_status run_pass(void *context, int field, const ud_wave_pass *pass)
{
    device_engine *state = context;
    if (state->is_one_pass) return ud_wave_one_pass_run(&state->one_pass, field, pass);
    if (pass->before != UD_WAVE_NO_SLOT)
        UD_TRY(ud_wave_transform_filter(&state->of_field, state->store.fields[field],
                                        &state->slots[pass->before]));
    return ud_wave_points_step(&state->store, field, &pass->local);
}

static undula_status average(void *context, int field, double length, bool first)
{
    device_engine *state = context;
    UD_TRY(ud_wave_points_average(&state->store, field, length, first));
    if (!state->store.setting->shape.blurs) return UNDULA_OK;
    return ud_wave_transform_filter(&state->of_density, state->store.density, &state->blur);
}

static undula_status apply(void *context, int field, double length)
{
    return ud_wave_points_apply(store_of(context), field, length);
}

/* A component that does not diffract is not transformed: its response is 0 or 1 throughout. */
static undula_status filter(void *context, int to, int from, int slot)
{
    device_engine *state = context;
    const ud_wave_response_table *table = &state->slots[slot];
    bool vanishes = state->of_field.components < state->store.extent.components &&
                    table->response.kind == UD_WAVE_DERIVE;
    if (to != from || vanishes)
        UD_TRY(ud_wave_points_copy(&state->store, to, from, (const double[]){!vanishes, 1}));
    return ud_wave_transform_filter(&state->of_field, state->store.fields[to], table);
}

static undula_status add_rates(void *context, int to, int from, const ud_wave_terms *terms)
{
    return ud_wave_points_add_rates(store_of(context), to, from, terms);
}

static undula_status combine(void *context, int to, int x, int y, const double *factors,
                             bool per_plane)
{
    return ud_wave_points_combine(store_of(context), to, x, y, factors, per_plane);
}

static undula_status dot(void *context, int x, int y, double *pairs)
{
    return ud_wave_sums_dot(&((device_engine *)context)->sums, x, y, pairs);
}

static undula_status measure(void *context, ud_wave_moments *planes)
{
    return ud_wave_sums_measure(&((device_engine *)context)->sums, planes);
}

static undula_status fetch(void *context, const ud_wave_lines *lines, double *pairs)
{
    return ud_wave_sums_fetch(&((device_engine *)context)->sums, lines, pairs);
}

const ud_wave_engine ud_wave_device_engine = {
    .state_bytes = sizeof(device_engine),
    .needs = needs,
    .prepare = prepare,
    .release = release,
    .explain = explain,
    .keep_fields = keep_fields,
    .begin = begin,
    .load_potential = load_potential,
    .blend_potential = blend_potential,
    .set_slot = set_slot,
    .load = load,
    .store = store_field,
    .pass = run_pass,
    .average = average,
    .apply = apply,
    .filter = filter,
    .add_rates = add_rates,
    .combine = combine,
    .dot = dot,
    .measure = measure,
    .fetch = fetch,
};
