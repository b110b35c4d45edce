#include "wave/device/points.h"

#include <math.h>

extern const char ud_source_device_whole_array[], ud_source_device_stages[];

#define FACTOR_PARTS 4 /* of one plane in a combination */

static ud_wave_local_params common_params(const ud_wave_store *store, bool in_medium,
                                          const double (*drive)[2])
{
    ud_precision precision = store->setting->precision;
    ud_wave_local_params params = {.extent = store->extent,
                                   .seed = store->equation->seed,
                                   .first_member = store->equation->first_member,
                                   .potential_parts = (u32)store->setting->shape.potential_parts,
                                   .in_medium = in_medium};
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++)
        params.coupling[j] = ud_scalar_of(precision, store->equation->coupling[j]);
    for (size_t i = 0; drive && i < UD_WAVE_DRIVES; i++)
        for (size_t part = 0; part < 2; part++)
            params.drive[i][part] = ud_scalar_of(precision, drive[i][part]);
    return params;
}

static ud_wave_medium_params medium_params(const ud_wave_store *store, double length,
                                           bool in_medium)
{
    ud_precision precision = store->setting->precision;
    double half_turns = length / (2 * UD_WAVE_TURN);
    ud_wave_medium_params params = {.kerr = ud_scalar_of(precision, in_medium * half_turns),
                                    .offset = ud_scalar_of(precision, half_turns),
                                    .saturation = ud_scalar_of(precision, in_medium),
                                    .loss = ud_scalar_of(precision, in_medium * length)};
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) {
        params.attraction[j] = ud_scalar_of(precision, store->equation->coupling[j] * half_turns);
        params.absorption[j] = ud_scalar_of(precision, store->equation->coupling[j] * 2 * length);
    }
    return params;
}

ud_wave_local_params ud_wave_step_params(const ud_wave_store *store, const ud_wave_local *local)
{
    ud_precision precision = store->setting->precision;
    ud_wave_local_params params = common_params(store, local->in_medium, local->drive);
    bool joins = store->extent.components == 1;
    double lengths[] = {local->medium[0] + (joins ? local->medium[1] : 0),
                        joins ? 0 : local->medium[1]};
    for (size_t i = 0; i < 2; i++) {
        params.length[i] = ud_scalar_of(precision, lengths[i]);
        params.medium[i] = medium_params(store, lengths[i], local->in_medium);
        params.rabi[i] = ud_scalar_of(precision, local->rabi[i]);
    }
    params.noise = ud_scalar_of(precision, local->noise);
    params.step = local->step;
    params.dither = ud_scalar_of(precision, ud_wave_dither(local));
    return params;
}

undula_status ud_wave_points_step(const ud_wave_store *store, int field, const ud_wave_local *local)
{
    if (!ud_wave_has_step(local)) return UNDULA_OK;
    ud_wave_local_params params = ud_wave_step_params(store, local);
    ud_launch launch = {
        .params = &params,
        .params_bytes = sizeof params,
        .buffers = {store->fields[field], store->members, store->potential, store->drives}};
    return ud_wave_launch_points(store, ud_source_device_whole_array, true, "wave_step_points",
                                 store->extent, launch);
}

static ud_launch stage_launch(const ud_wave_store *store, const ud_wave_local_params *params,
                              ud_buffer *to, ud_buffer *from)
{
    return (ud_launch){.params = params,
                       .params_bytes = sizeof *params,
                       .buffers = {to, from, store->members, store->potential, store->maps}};
}

static undula_status run_stage(const ud_wave_store *store, const char *name, ud_launch launch)
{
    return ud_wave_launch_points(store, ud_source_device_stages, false, name, store->extent,
                                 launch);
}

undula_status ud_wave_points_average(const ud_wave_store *store, int field, double length,
                                     bool first)
{
    ud_wave_local_params params = common_params(store, true, NULL);
    params.length[0] = ud_scalar_of(store->setting->precision, length);
    params.has_density = !first;
    return run_stage(store, "wave_average",
                     stage_launch(store, &params, store->density, store->fields[field]));
}

undula_status ud_wave_points_apply(const ud_wave_store *store, int field, double length)
{
    ud_wave_local_params params = common_params(store, true, NULL);
    params.length[0] = ud_scalar_of(store->setting->precision, length);
    return run_stage(store, "wave_apply",
                     stage_launch(store, &params, store->fields[field], store->density));
}

undula_status ud_wave_points_add_rates(const ud_wave_store *store, int to, int from,
                                       const ud_wave_terms *terms)
{
    ud_wave_local_params params = common_params(store, terms->in_medium, terms->drive);
    params.dissipates = terms->dissipates;
    params.has_density = terms->in_medium && ud_wave_is_staged(&store->setting->shape);
    ud_launch launch = stage_launch(store, &params, store->fields[to], store->fields[from]);
    launch.buffers[5] = store->density;
    launch.buffers[6] = store->drives;
    return run_stage(store, "wave_add_rates", launch);
}

/* A kernel may not reach one buffer by two names. */
static undula_status combine(const ud_wave_store *store, ud_wave_combine_params params,
                             ud_buffer *to, ud_buffer *x, ud_buffer *y)
{
    params.x_source = x == to ? UD_WAVE_FROM_TARGET : UD_WAVE_OWN_BUFFER;
    params.y_source = y == x    ? UD_WAVE_FROM_FIRST
                      : y == to ? UD_WAVE_FROM_TARGET
                                : UD_WAVE_OWN_BUFFER;
    ud_launch launch = {.params = &params,
                        .params_bytes = sizeof params,
                        .buffers = {to, params.x_source == UD_WAVE_OWN_BUFFER ? x : store->unused,
                                    params.y_source == UD_WAVE_OWN_BUFFER ? y : store->unused,
                                    store->factors}};
    return ud_wave_launch_points(store, ud_source_device_stages, false, "wave_combine",
                                 params.extent, launch);
}

typedef struct factor_list {
    const double *values;
    ud_precision precision;
} factor_list;

static void fill_factors(void *context, size_t first, size_t count, void *to)
{
    const factor_list *list = context;
    for (size_t i = 0; i < count; i++) ud_real_put(to, list->precision, i, list->values[first + i]);
}

undula_status ud_wave_points_combine(const ud_wave_store *store, int to, int x, int y,
                                     const double *factors, bool per_plane)
{
    ud_precision precision = store->setting->precision;
    ud_wave_combine_params params = {.extent = store->extent,
                                     .tabulated = per_plane && store->extent.members > 1};
    for (size_t j = 0; j < store->extent.components; j++)
        for (size_t i = 0; i < FACTOR_PARTS; i++)
            params.factors[j][i] =
                ud_scalar_of(precision, factors[(per_plane ? j * FACTOR_PARTS : 0) + i]);
    if (params.tabulated)
        UD_TRY(ud_wave_write_items(
            store, store->factors, 0, FACTOR_PARTS * ud_wave_plane_count(&store->setting->shape),
            ud_real_bytes(precision), fill_factors, &(factor_list){factors, precision}));
    return combine(store, params, store->fields[to], store->fields[x], store->fields[y]);
}

undula_status ud_wave_points_copy(const ud_wave_store *store, int to, int from,
                                  const double factors[UD_WAVE_COMPONENTS])
{
    ud_wave_combine_params params = {.extent = store->extent};
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++)
        params.factors[j][0] = ud_scalar_of(store->setting->precision, factors[j]);
    return combine(store, params, store->fields[to], store->fields[from], store->fields[from]);
}

undula_status ud_wave_points_blend(const ud_wave_store *store, const double weights[2])
{
    size_t stretches = ud_wave_potential_pairs(&store->setting->shape) / UD_WAVE_BLEND_POINTS;
    ud_wave_combine_params params = {.extent = {stretches, UD_WAVE_BLEND_POINTS, 1}};
    for (size_t i = 0; i < 2; i++)
        params.factors[0][2 * i] = ud_scalar_of(store->setting->precision, weights[i]);
    return combine(store, params, store->potential, store->frames[0], store->frames[1]);
}
