/* The responses in the slots, and how much of each is kept in a table. */
#include <math.h>

#include "base/memory.h"
#include "wave/cpu/spectral_plan.h"

#define SMALL_TABLES_BYTES (2.25 * (1 << 20)) /* allowed whatever the size of the field */
#define CACHED_TABLE_BYTES (512 << 10)
#define POINTS_PER_TASK 4096

static size_t bundle_bytes(const ud_wave_sheet_fft *transform)
{
    return transform->modes.columns * transform->point_bytes;
}

static size_t all_bundles(const ud_wave_sheet_fft *transform)
{
    return transform->bundles * transform->modes.slabs;
}

/* Tables get most of what the engine's other arrays leave of a second field. */
static size_t bundles_allowed(const ud_wave_shape *shape, const ud_wave_sheet_fft *transform)
{
    if (transform->is_padded) return SIZE_MAX; /* such a response takes two transforms to form */
    size_t halves =
        shape->potential_planes * shape->potential_parts * (1 + shape->potential_frames) +
        shape->map_planes + 2 * shape->drive_planes +
        (ud_wave_is_staged(shape) ? 2 * shape->members : 0);
    double planes = 0.8 * (double)ud_wave_plane_count(shape) - (double)halves / 2;
    return (size_t)fmax(planes * (double)all_bundles(transform),
                        SMALL_TABLES_BYTES / (double)bundle_bytes(transform));
}

double ud_wave_responses_bytes(const ud_wave_shape *shape, const ud_wave_sheet_fft *transform,
                               int slots)
{
    double tables = (double)slots * (double)shape->components + (shape->blurs ? 1 : 0);
    double bundles =
        fmin(tables * (double)all_bundles(transform), (double)bundles_allowed(shape, transform));
    double bytes = bundles * (double)bundle_bytes(transform);
    /* The padded response in double, and as much again several times for FFTW's plans. */
    return transform->is_padded ? bytes + ud_lane_fft_bytes(transform->grid->size[0]) : bytes;
}

void ud_wave_responses_free(ud_wave_responses *responses)
{
    for (int slot = 0; slot <= UD_WAVE_SLOTS; slot++)
        for (int j = 0; j < UD_WAVE_COMPONENTS; j++) ud_free(responses->own[slot][j].table);
}

static void describe(ud_wave_factors *factors, const ud_wave_sheet_fft *transform,
                     const ud_wave_equation *equation, ud_wave_response response, size_t component)
{
    bool blurs = response.kind == UD_WAVE_BLUR;
    factors->response = blurs ? (ud_wave_response){UD_WAVE_BLUR, 1} : response;
    factors->is_flat = !blurs && !ud_wave_diffracts(equation, component);
    factors->bend = blurs ? 0 : equation->bend[component];
    factors->listed = blurs ? equation->blur_spectrum : NULL;
    double gain = 1;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        double product = equation->blur_length[axis] * UD_WAVE_TURN / equation->window[axis];
        factors->unit[axis] =
            blurs ? product * product : ud_wave_axis_rate(equation, component, axis, 1);
        factors->listed_size[axis] = UD_MAX(equation->blur_size[axis], 1);
        gain *= transform->along[axis].gain;
    }
    factors->scale = response.kind == UD_WAVE_DIFFRACT ? 1 / gain : 0;
    if (transform->modes.precision == UD_SINGLE) factors->scale = (float)factors->scale;
}

/* Without a sine or a root, a response is formed as fast as it is fetched from memory. */
static bool deserves_table(const ud_wave_sheet_fft *transform, const ud_wave_factors *factors)
{
    return transform->is_padded || factors->response.kind == UD_WAVE_DIFFRACT || factors->listed ||
           factors->bend != 0 ||
           all_bundles(transform) * bundle_bytes(transform) <= CACHED_TABLE_BYTES;
}

/* First come, first served: the rest of a response is formed whenever it is needed. */
static undula_status make_table(ud_wave_spectral *spectral, ud_wave_factors *factors)
{
    const ud_wave_sheet_fft *transform = &spectral->transform;
    size_t allowed = bundles_allowed(&spectral->setting->shape, transform);
    size_t kept = UD_MIN(all_bundles(transform), allowed - spectral->responses.bundles_kept);
    if (factors->table || kept == 0 || !deserves_table(transform, factors)) return UNDULA_OK;
    factors->table = ud_alloc(kept, bundle_bytes(transform));
    if (!factors->table) return UNDULA_ENOMEM;
    factors->kept = kept;
    spectral->responses.bundles_kept += kept;
    return UNDULA_OK;
}

typedef struct filling {
    const ud_wave_spectral *spectral;
    const ud_wave_equation *equation;
    size_t component;
    ud_wave_factors *factors;
    size_t tasks;
    double *pairs;
} filling;

static void fill_bundles(void *context, size_t task, int worker)
{
    (void)worker;
    const filling *job = context;
    const ud_wave_factors *factors = job->factors;
    const ud_wave_sheet_fft *transform = &job->spectral->transform;
    size_t end = ud_share_begin(factors->kept, task + 1, job->tasks);
    uint64_t mode = ud_subnormals_flush();
    for (size_t i = ud_share_begin(factors->kept, task, job->tasks); i < end; i++)
        job->spectral->factor_loops->form(transform, factors, i,
                                          (char *)factors->table + i * bundle_bytes(transform));
    ud_subnormals_restore(mode);
}

static undula_status fill_table(filling *job)
{
    const ud_wave_sheets *modes = &job->spectral->transform.modes;
    size_t points = job->factors->kept * modes->columns * modes->lanes;
    job->tasks = UD_MIN(job->factors->kept, points / POINTS_PER_TASK + 1);
    return ud_wave_crew_run(job->spectral->crew, points, job->tasks, fill_bundles, job);
}

static void list_values(void *context, size_t task, int worker)
{
    (void)worker;
    const filling *job = context;
    size_t first[UD_WAVE_AXES] = {task * POINTS_PER_TASK};
    size_t count = UD_MIN(POINTS_PER_TASK, job->equation->shape.grid.size[0] - first[0]);
    ud_wave_response_row(job->equation, job->factors->response, job->component, first, count,
                         job->pairs + 2 * first[0]);
}

static undula_status fill_padded_table(filling *job)
{
    const ud_wave_sheet_fft *transform = &job->spectral->transform;
    size_t size = transform->grid->size[0],
           padded = transform->modes.columns * transform->modes.rows;
    job->pairs = ud_alloc_zeroed(padded, 2 * sizeof(double));
    if (!job->pairs) return UNDULA_ENOMEM;
    job->factors->listed = job->pairs;
    job->factors->listed_size[0] = padded;
    undula_status status =
        ud_wave_crew_run(job->spectral->crew, size, (size + POINTS_PER_TASK - 1) / POINTS_PER_TASK,
                         list_values, job);
    if (!status) status = ud_lane_fft_pad_response(job->pairs, size, padded);
    if (!status) status = fill_table(job);
    job->factors->listed = NULL;
    ud_free(job->pairs);
    return status;
}

static bool components_are_alike(const ud_wave_equation *equation)
{
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        if (equation->curvature[0][axis] != equation->curvature[1][axis]) return false;
    return equation->bend[0] == equation->bend[1];
}

undula_status ud_wave_spectral_set(ud_wave_spectral *spectral, int slot,
                                   const ud_wave_equation *equation, ud_wave_response response)
{
    ud_wave_responses *responses = &spectral->responses;
    size_t planes = slot == UD_WAVE_BLUR_SLOT ? 1 : equation->shape.components;
    for (size_t j = 0; j < planes; j++) {
        bool is_shared = j > 0 && components_are_alike(equation);
        ud_wave_factors *factors = &responses->own[slot][is_shared ? 0 : j];
        responses->used[slot][j] = factors;
        if (is_shared) continue;
        describe(factors, &spectral->transform, equation, response, j);
        if (factors->is_flat) continue;
        UD_TRY(make_table(spectral, factors));
        filling job = {
            .spectral = spectral, .equation = equation, .component = j, .factors = factors};
        UD_TRY(spectral->transform.is_padded ? fill_padded_table(&job) : fill_table(&job));
    }
    return UNDULA_OK;
}
