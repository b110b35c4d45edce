/* The reference engine: whole-array transforms and one point at a time, in double precision. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "runtime/fft.h"
#include "wave/layout.h"
#include "wave/reference/point.h"

#define POINTS_BETWEEN_REPORTS (1 << 16)

/* Every array is complex and in C order. */
typedef struct reference {
    const ud_wave_shape *shape;
    const ud_wave_crew *crew;
    const ud_wave_equation *equation;
    ud_wave_layout layout;
    size_t points, planes;
    double complex *fields[UD_WAVE_FIELDS], *potential, *frames[2], *maps, *drives;
    double complex *density;  /* by member: a component in each part */
    double complex *spectrum; /* of one plane */
    ud_host_fft *forward, *backward;
    ud_wave_response slots[UD_WAVE_SLOTS];
} reference;

static undula_status go_on(const reference *state, size_t point)
{
    if ((point + 1) % POINTS_BETWEEN_REPORTS != 0) return UNDULA_OK;
    return ud_progress(state->crew->monitor, state->crew->done);
}

static ud_wave_needs needs(const ud_wave_setting *setting, int fields, int slots)
{
    (void)slots;
    const ud_wave_shape *shape = &setting->shape;
    size_t planes = (size_t)fields * ud_wave_plane_count(shape) + 1 +
                    shape->potential_planes * (1 + shape->potential_frames) + shape->map_planes +
                    shape->drive_planes + (ud_wave_is_staged(shape) ? shape->members : 0);
    double points = (double)planes * (double)ud_wave_point_count(&shape->grid);
    return (ud_wave_needs){.host_bytes = points * sizeof(double complex)};
}

static undula_status make_planes(const reference *state, size_t planes, double complex **out)
{
    if (planes > 0 && !*out) *out = ud_alloc(planes * state->points, sizeof **out);
    return planes == 0 || *out ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status keep_fields(void *context, int count)
{
    reference *state = context;
    for (int i = count; i < UD_WAVE_FIELDS; i++) {
        ud_free(state->fields[i]);
        state->fields[i] = NULL;
    }
    for (int i = 0; i < count; i++) UD_TRY(make_planes(state, state->planes, &state->fields[i]));
    return UNDULA_OK;
}

static undula_status prepare(void *context, const ud_wave_setting *setting,
                             const ud_wave_crew *crew)
{
    reference *state = context;
    const ud_wave_shape *shape = state->shape = &setting->shape;
    state->crew = crew;
    state->layout = ud_wave_square_tiles(&shape->grid, UD_DOUBLE, 1, 2);
    state->points = ud_wave_point_count(&shape->grid);
    state->planes = ud_wave_plane_count(shape);
    UD_TRY(keep_fields(state, 1));
    UD_TRY(make_planes(state, 1, &state->spectrum));
    UD_TRY(make_planes(state, shape->potential_planes, &state->potential));
    for (size_t i = 0; i < shape->potential_frames; i++)
        UD_TRY(make_planes(state, shape->potential_planes, &state->frames[i]));
    UD_TRY(make_planes(state, shape->map_planes, &state->maps));
    UD_TRY(make_planes(state, shape->drive_planes, &state->drives));
    UD_TRY(make_planes(state, ud_wave_is_staged(shape) ? shape->members : 0, &state->density));

    ud_fft_shape transform = {.precision = UD_DOUBLE, .rank = (int)shape->grid.rank, .batch = 1};
    for (size_t axis = 0; axis < shape->grid.rank; axis++)
        transform.size[shape->grid.rank - 1 - axis] = shape->grid.size[axis];
    UD_TRY(ud_host_fft_create(&transform, UD_FFT_FORWARD, true, &state->forward));
    return ud_host_fft_create(&transform, UD_FFT_BACKWARD, true, &state->backward);
}

static void release(void *context)
{
    reference *state = context;
    keep_fields(state, 0);
    void *arrays[] = {state->potential, state->frames[0], state->frames[1], state->maps,
                      state->drives,    state->density,   state->spectrum};
    for (size_t i = 0; i < UD_COUNT(arrays); i++) ud_free(arrays[i]);
    ud_host_fft_destroy(state->forward);
    ud_host_fft_destroy(state->backward);
}

static void explain(const void *context, ud_job *job)
{
    (void)context;
    ud_job_explain(job, "method: whole-array transforms, and the medium one point at a time");
}

static undula_status pack(const reference *state, const ud_wave_stack *from, double complex *to)
{
    return ud_wave_pack(from, &state->shape->grid, &state->layout, to, state->crew);
}

static undula_status begin(void *context, const ud_wave_equation *equation)
{
    reference *state = context;
    state->equation = equation;
    UD_TRY(pack(state, &equation->maps, state->maps));
    return pack(state, &equation->drives, state->drives);
}

static undula_status load_potential(void *context, int frame, const ud_wave_stack *potential)
{
    reference *state = context;
    return pack(state, potential, frame < 0 ? state->potential : state->frames[frame]);
}

static undula_status blend_potential(void *context, const double weights[2])
{
    reference *state = context;
    for (size_t i = 0; i < state->shape->potential_planes * state->points; i++)
        state->potential[i] = weights[0] * state->frames[0][i] + weights[1] * state->frames[1][i];
    return UNDULA_OK;
}

static undula_status set_slot(void *context, int slot, ud_wave_response response)
{
    ((reference *)context)->slots[slot] = response;
    return UNDULA_OK;
}

static undula_status load(void *context, const ud_wave_stack *from)
{
    return pack(context, from, ((reference *)context)->fields[0]);
}

static undula_status store(void *context, undula_array *to)
{
    reference *state = context;
    return ud_wave_unpack(state->fields[0], &state->shape->grid, &state->layout, to, state->crew);
}

static undula_status filter_plane(reference *state, ud_wave_response response, size_t component,
                                  double complex *to, const double complex *from)
{
    const size_t *size = state->shape->grid.size;
    memcpy(state->spectrum, from, state->points * sizeof *from);
    ud_host_fft_run(state->forward, state->spectrum, state->spectrum);
    for (size_t i = 0; i < state->points; i++) {
        size_t mode[] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        double pair[2];
        ud_wave_response_row(state->equation, response, component, mode, 1, pair);
        double complex factor = (response.kind == UD_WAVE_DIFFRACT) + pair[0] + pair[1] * I;
        state->spectrum[i] *= factor / (double)state->points;
        UD_TRY(go_on(state, i));
    }
    ud_host_fft_run(state->backward, state->spectrum, state->spectrum);
    memcpy(to, state->spectrum, state->points * sizeof *to);
    return UNDULA_OK;
}

static undula_status filter(void *context, int to, int from, int slot)
{
    reference *state = context;
    for (size_t plane = 0, at = 0; plane < state->planes; plane++, at += state->points)
        UD_TRY(filter_plane(state, state->slots[slot], plane % state->shape->components,
                            state->fields[to] + at, state->fields[from] + at));
    return UNDULA_OK;
}

static double complex value_in(const reference *state, const double complex *planes, uint32_t plane,
                               size_t point)
{
    return plane == UD_WAVE_NO_PLANE ? 0 : planes[plane * state->points + point];
}

/* Where a component lies of the point with this number among all members' points. */
static size_t place_of(const reference *state, size_t number, size_t component)
{
    size_t plane = number / state->points * state->shape->components + component;
    return plane * state->points + number % state->points;
}

static ud_wave_point read_point(const reference *state, int field, size_t number)
{
    const ud_wave_equation *equation = state->equation;
    const ud_wave_member *member = &equation->members[number / state->points];
    size_t at = number % state->points;
    ud_wave_point point = {.seed = equation->seed,
                           .number = number,
                           .points_before = equation->first_member * state->points};
    memcpy(point.value, member->value, sizeof point.value);
    for (size_t i = 0; i < UD_WAVE_MAPPABLE; i++)
        if (member->map[i] != UD_WAVE_NO_PLANE)
            point.value[i] = creal(value_in(state, state->maps, member->map[i], at));
    for (size_t j = 0; j < state->shape->components; j++) {
        double complex potential = value_in(state, state->potential, member->potential[j], at);
        point.field[j] = state->fields[field][place_of(state, number, j)];
        point.turning[j] =
            point.value[UD_WAVE_OFFSET + j] + equation->coupling[j] * creal(potential);
        point.absorption[j] = 2 * equation->coupling[j] * cimag(potential);
    }
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        point.drive[i] = value_in(state, state->drives, member->drive[i], at);
    if (state->density) memcpy(point.density, &state->density[number], sizeof point.density);
    if (state->shape->components == 1) point.density[1] = 0;
    return point;
}

static undula_status write_point(reference *state, int field, const ud_wave_point *point)
{
    for (size_t j = 0; j < state->shape->components; j++)
        state->fields[field][place_of(state, point->number, j)] = point->field[j];
    return go_on(state, point->number);
}

static undula_status run_pass(void *context, int field, const ud_wave_pass *pass)
{
    reference *state = context;
    if (pass->before != UD_WAVE_NO_SLOT) UD_TRY(filter(state, field, field, pass->before));
    for (size_t i = 0; i < state->shape->members * state->points; i++) {
        ud_wave_point point = read_point(state, field, i);
        ud_wave_point_step(&point, &pass->local);
        UD_TRY(write_point(state, field, &point));
    }
    return UNDULA_OK;
}

static undula_status average(void *context, int field, double length, bool first)
{
    reference *state = context;
    size_t count = state->shape->members * state->points;
    for (size_t i = 0; i < count; i++) {
        ud_wave_point point = read_point(state, field, i);
        ud_wave_point_average(&point, length, first);
        memcpy(&state->density[i], point.density, sizeof point.density);
        UD_TRY(go_on(state, i));
    }
    for (size_t at = 0; state->shape->blurs && at < count; at += state->points)
        UD_TRY(filter_plane(state, (ud_wave_response){UD_WAVE_BLUR, 0}, 0, state->density + at,
                            state->density + at));
    return UNDULA_OK;
}

static undula_status apply(void *context, int field, double length)
{
    reference *state = context;
    for (size_t i = 0; i < state->shape->members * state->points; i++) {
        ud_wave_point point = read_point(state, field, i);
        ud_wave_point_apply(&point, length);
        UD_TRY(write_point(state, field, &point));
    }
    return UNDULA_OK;
}

static undula_status add_rates(void *context, int to, int from, const ud_wave_terms *terms)
{
    reference *state = context;
    for (size_t i = 0; i < state->shape->members * state->points; i++) {
        ud_wave_point point = read_point(state, from, i);
        for (size_t j = 0; j < state->shape->components; j++)
            state->fields[to][place_of(state, i, j)] +=
                ud_wave_point_rate(&point, terms, ud_wave_is_staged(state->shape), j);
        UD_TRY(go_on(state, i));
    }
    return UNDULA_OK;
}

static undula_status combine(void *context, int to, int x, int y, const double *factors,
                             bool per_plane)
{
    reference *state = context;
    for (size_t i = 0; i < state->planes * state->points; i++) {
        const double *parts = factors + (per_plane ? i / state->points * 4 : 0);
        state->fields[to][i] = (parts[0] + parts[1] * I) * state->fields[x][i] +
                               (parts[2] + parts[3] * I) * state->fields[y][i];
    }
    return UNDULA_OK;
}

static undula_status dot(void *context, int x, int y, double *pairs)
{
    reference *state = context;
    for (size_t plane = 0; plane < state->planes; plane++) {
        long double complex sum = 0;
        for (size_t i = plane * state->points; i < (plane + 1) * state->points; i++)
            sum += conj(state->fields[x][i]) * state->fields[y][i];
        pairs[2 * plane] = (double)creall(sum);
        pairs[2 * plane + 1] = (double)cimagl(sum);
    }
    return UNDULA_OK;
}

static ud_wave_moments measure_plane(const reference *state, const double complex *plane)
{
    ud_wave_moments sums = {0};
    for (size_t i = 0; i < state->points; i++) {
        double u = creal(plane[i] * conj(plane[i]));
        sums.total += u;
        for (size_t axis = 0, rest = i; axis < state->shape->grid.rank; axis++) {
            size_t size = state->shape->grid.size[axis], index = rest % size;
            double x = ud_wave_coordinate(index, size);
            sums.first[axis] += u * x;
            sums.second[axis] += u * x * x;
            if (UD_MIN(index, size - 1 - index) < ud_wave_rim(size)) sums.rim[axis] += u;
            rest /= size;
        }
        if (u > sums.peak) sums.peak = u, sums.peak_at = i;
    }
    return sums;
}

static undula_status measure(void *context, ud_wave_moments *planes)
{
    reference *state = context;
    for (size_t plane = 0; plane < state->planes; plane++)
        planes[plane] = measure_plane(state, state->fields[0] + plane * state->points);
    return UNDULA_OK;
}

static undula_status fetch(void *context, const ud_wave_lines *lines, double *pairs)
{
    const reference *state = context;
    for (size_t i = 0; i < lines->count * lines->length; i++) {
        size_t point = lines->firsts[i / lines->length] + i % lines->length * lines->stride;
        memcpy(pairs + 2 * i, &state->fields[0][point], 2 * sizeof *pairs);
    }
    return UNDULA_OK;
}

const ud_wave_engine ud_wave_reference_engine = {
    .state_bytes = sizeof(reference),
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
    .store = store,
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
