/* The CPU engine: one trip through memory per step, along x and y in turn. */
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "wave/layout.h"
#include "wave/line_filters.h"
#include "wave/strips.h"

UD_VARIANT_TABLE(ud_wave_strip_loops, ud_wave_strips_cpu);

/* A few, so that a thread that is held up does not hold up the pass. */
#define TASKS_PER_THREAD 4

typedef struct cpu_engine {
    const ud_wave_setting *setting;
    const ud_wave_strip_loops *loops;
    ud_wave_filters filters;
    ud_wave_strips strips;
    char *scratch;
    size_t scratch_bytes; /* per thread */
    ud_wave_axis axis;    /* of the next pass */
} cpu_engine;

static size_t bundle_count(const cpu_engine *state, ud_wave_axis across)
{
    return (state->setting->grid.size[across] + state->loops->lanes - 1) / state->loops->lanes;
}

static size_t vector_bytes(const cpu_engine *state)
{
    return state->loops->lanes * ud_real_bytes(state->setting->precision);
}

static void choose_sizes(cpu_engine *state, const ud_wave_setting *setting)
{
    state->setting = setting;
    state->loops = ud_wave_strips_cpu[setting->isa][setting->precision];
    size_t lanes = state->loops->lanes, longest = 0;
    state->strips.count = bundle_count(state, UD_WAVE_X);
    /* An odd number of tiles spreads a row of them over all of the cache's sets. */
    state->strips.pitch = (bundle_count(state, UD_WAVE_Y) | 1) * lanes;
    state->strips.potential_parts = setting->grid.potential_parts;
    for (int axis = 0; axis < UD_WAVE_AXES; axis++)
        longest = UD_MAX(longest, ud_lane_fft_padded_size(setting->grid.size[axis]));
    size_t vectors = (longest + lanes) * (2 + setting->grid.potential_parts);
    state->scratch_bytes = (vectors * vector_bytes(state) + 4095) / 4096 * 4096;
}

static ud_wave_needs needs(const ud_wave_setting *setting)
{
    cpu_engine sizes = {0};
    choose_sizes(&sizes, setting);
    double vectors = (double)sizes.strips.count * (double)sizes.strips.pitch *
                     (double)(2 + sizes.strips.potential_parts);
    return (ud_wave_needs){.host_bytes = vectors * (double)vector_bytes(&sizes) +
                                         (double)sizes.scratch_bytes * setting->threads +
                                         ud_wave_filters_bytes(&setting->grid)};
}

static undula_status prepare(void *context, const ud_wave_setting *setting)
{
    cpu_engine *state = context;
    choose_sizes(state, setting);
    ud_wave_strips *strips = &state->strips;
    size_t points = strips->count * strips->pitch;
    strips->field = ud_alloc(points, 2 * vector_bytes(state));
    state->scratch = ud_alloc((size_t)setting->threads, state->scratch_bytes);
    if (!strips->field || !state->scratch) return UNDULA_ENOMEM;
    if (strips->potential_parts > 0) {
        strips->potential = ud_alloc_zeroed(points, strips->potential_parts * vector_bytes(state));
        if (!strips->potential) return UNDULA_ENOMEM;
    }
    return ud_wave_filters_init(&state->filters, setting);
}

static void release(void *context)
{
    cpu_engine *state = context;
    ud_wave_filters_free(&state->filters);
    ud_free(state->strips.field);
    ud_free(state->strips.potential);
    ud_free(state->scratch);
}

static void explain(const void *context, ud_job *job)
{
    const cpu_engine *state = context;
    ud_job_explain(job, "method: one pass through memory per diffraction, %zu lines to a vector",
                   state->loops->lanes);
    for (int axis = 0; axis < UD_WAVE_AXES; axis++) {
        const ud_lane_fft *fft = &state->filters.fft[axis];
        if (fft->padded > fft->size)
            ud_job_explain(job,
                           "lines along %c are padded to %zu points, because %zu has a prime "
                           "factor above 7",
                           "xy"[axis], fft -> padded, fft -> size);
    }
}

static ud_wave_layout strip_layout(const cpu_engine *state, size_t parts)
{
    size_t lanes = state->loops->lanes, point = parts * lanes;
    return (ud_wave_layout){
        .precision = state->setting->precision,
        .tile = lanes,
        .within = {1, point},
        .between = {state->strips.pitch * point, lanes * point},
        .imaginary = point - lanes,
    };
}

/* An earlier run may have left NaN beyond the grid's edges. */
static void clear_margins(cpu_engine *state)
{
    const ud_wave_strips *strips = &state->strips;
    size_t point_bytes = 2 * vector_bytes(state);
    for (size_t strip = 0; strip < strips->count; strip++) {
        size_t filled = strip + 1 < strips->count ? state->setting->grid.size[UD_WAVE_Y] : 0;
        memset((char *)strips->field + (strip * strips->pitch + filled) * point_bytes, 0,
               (strips->pitch - filled) * point_bytes);
    }
}

static undula_status load(void *context, const ud_wave_model *model)
{
    cpu_engine *state = context;
    const ud_wave_strips *strips = &state->strips;
    ud_wave_layout layout = strip_layout(state, 2);
    clear_margins(state);
    ud_wave_pack(&model->field, &model->grid, &layout, strips->field, state->setting->threads);
    if (strips->potential) {
        layout = strip_layout(state, strips->potential_parts);
        ud_wave_pack(&model->potential, &model->grid, &layout, strips->potential,
                     state->setting->threads);
    }
    return UNDULA_OK;
}

static undula_status begin_leg(void *context, const ud_wave_model *model, const ud_wave_leg *leg)
{
    cpu_engine *state = context;
    state->axis = UD_WAVE_Y;
    return ud_wave_filters_fill(&state->filters, model, leg);
}

typedef struct shared_sweep {
    const cpu_engine *state;
    ud_wave_sweep sweep;
    size_t bundles, tasks;
} shared_sweep;

static void sweep_task(void *context, size_t task, int worker)
{
    const shared_sweep *shared = context;
    const cpu_engine *state = shared->state;
    uint64_t mode = ud_subnormals_flush();
    state->loops->sweep(&shared->sweep, ud_share_begin(shared->bundles, task, shared->tasks),
                        ud_share_begin(shared->bundles, task + 1, shared->tasks),
                        state->scratch + (size_t)worker * state->scratch_bytes);
    ud_subnormals_restore(mode);
}

static undula_status run_pass(void *context, const ud_wave_pass *pass)
{
    cpu_engine *state = context;
    ud_wave_axis axis = state->axis, across = axis == UD_WAVE_X ? UD_WAVE_Y : UD_WAVE_X;
    int threads = state->setting->threads;
    shared_sweep shared = {
        .state = state,
        .sweep = {&state->strips, axis, &state->filters.fft[axis],
                  ud_wave_table(&state->filters, axis, pass->before),
                  ud_wave_table(&state->filters, axis, pass->after), &pass->local},
        .bundles = bundle_count(state, across),
    };
    shared.tasks = UD_MIN(shared.bundles, (size_t)threads * TASKS_PER_THREAD);
    ud_parallel_for(threads, shared.tasks, sweep_task, &shared);
    state->axis = across;
    return UNDULA_OK;
}

static undula_status sample(void *context, double *value)
{
    const cpu_engine *state = context;
    *value = ud_real_get(state->strips.field, state->setting->precision, 0);
    return UNDULA_OK;
}

static undula_status store(void *context, undula_array *out)
{
    const cpu_engine *state = context;
    ud_wave_layout layout = strip_layout(state, 2);
    ud_wave_unpack(state->strips.field, &state->setting->grid, &layout, out,
                   state->setting->threads);
    return UNDULA_OK;
}

const ud_wave_engine ud_wave_cpu_engine = {
    sizeof(cpu_engine), needs, prepare, release, explain, load, begin_leg, run_pass, sample, store};
