/* Sharing a filter out among threads. */
#include "base/memory.h"
#include "wave/cpu/spectral_plan.h"

UD_VARIANT_TABLE(ud_wave_spectral_loops, ud_wave_spectral_cpu);
UD_VARIANT_TABLE(ud_wave_factor_loops, ud_wave_factors_cpu);

/* Less than this is done sooner than it is handed to another thread. */
#define LEAST_TASK_BYTES (32 << 10)
#define LARGEST_TASK_BYTES (4 << 20)
#define LEAST_SHARED_BYTES (128 << 10) /* of a member whose sweeps are shared */
#define TASKS_PER_THREAD 4

static size_t member_bytes(const ud_wave_setting *setting, const ud_wave_sheet_fft *transform)
{
    return setting->shape.components * transform->modes.plane_pitch * transform->point_bytes;
}

/* A member that one thread takes through all its sweeps stays in that core's cache. */
static bool goes_by_member(const ud_wave_setting *setting, const ud_wave_sheet_fft *transform)
{
    size_t bytes = member_bytes(setting, transform);
    size_t members = setting->shape.members, threads = (size_t)setting->threads;
    bool shares_evenly = members % threads == 0 || members >= TASKS_PER_THREAD * threads;
    return bytes < LEAST_SHARED_BYTES || (shares_evenly && bytes <= LARGEST_TASK_BYTES);
}

static size_t padded_members(const ud_wave_setting *setting, const ud_wave_sheet_fft *transform)
{
    if (!transform->is_padded) return 0;
    return goes_by_member(setting, transform)
               ? UD_MIN((size_t)setting->threads, setting->shape.members)
               : 1;
}

double ud_wave_spectral_bytes(const ud_wave_setting *setting, const ud_wave_sheets *sheets,
                              int slots)
{
    ud_wave_sheet_fft transform = ud_wave_sheet_fft_of(&setting->shape.grid, sheets);
    return sizeof(ud_wave_spectral) + ud_wave_sheet_fft_bytes(&transform) +
           ud_wave_responses_bytes(&setting->shape, &transform, slots) +
           (double)setting->threads * (double)transform.scratch_bytes +
           (double)padded_members(setting, &transform) * (double)member_bytes(setting, &transform);
}

static undula_status prepare(ud_wave_spectral *spectral)
{
    const ud_wave_setting *setting = spectral->setting;
    ud_wave_sheet_fft *transform = &spectral->transform;
    const ud_wave_sheets *modes = &transform->modes;
    size_t *units = spectral->units, padded = padded_members(setting, transform);
    units[UD_WAVE_STRIPS_FORWARD] = units[UD_WAVE_STRIPS_BACKWARD] = modes->slabs * modes->strips;
    units[UD_WAVE_SLABS_FORWARD] = units[UD_WAVE_SLABS_BACKWARD] =
        modes->slabs > 1 ? modes->strips * transform->bundles : 0;
    units[UD_WAVE_BUNDLES] = modes->slabs * transform->bundles;
    spectral->by_member = goes_by_member(setting, transform);
    spectral->scratch = ud_alloc((size_t)setting->threads, transform->scratch_bytes);
    if (padded > 0) spectral->padded = ud_alloc(padded, member_bytes(setting, transform));
    if (!spectral->scratch || (padded > 0 && !spectral->padded)) return UNDULA_ENOMEM;
    return ud_wave_sheet_fft_init(transform, setting->isa);
}

undula_status ud_wave_spectral_create(const ud_wave_setting *setting, const ud_wave_sheets *sheets,
                                      const ud_wave_crew *crew, ud_wave_spectral **out)
{
    *out = NULL;
    ud_wave_spectral *spectral = ud_alloc(1, sizeof *spectral);
    if (!spectral) return UNDULA_ENOMEM;
    *spectral = (ud_wave_spectral){
        .setting = setting,
        .crew = crew,
        .loops = ud_wave_spectral_cpu[setting->isa][setting->precision],
        .factor_loops = ud_wave_factors_cpu[setting->isa][setting->precision],
        .transform = ud_wave_sheet_fft_of(&setting->shape.grid, sheets),
    };
    undula_status status = prepare(spectral);
    if (status)
        ud_wave_spectral_destroy(spectral);
    else
        *out = spectral;
    return status;
}

void ud_wave_spectral_destroy(ud_wave_spectral *spectral)
{
    if (!spectral) return;
    ud_wave_responses_free(&spectral->responses);
    ud_wave_sheet_fft_free(&spectral->transform);
    ud_free(spectral->scratch);
    ud_free(spectral->padded);
    ud_free(spectral);
}

void ud_wave_spectral_explain(const ud_wave_spectral *spectral, ud_job *job)
{
    const ud_wave_sheet_fft *transform = &spectral->transform;
    const ud_wave_sheets *modes = &transform->modes;
    if (transform->is_padded)
        ud_job_explain(job,
                       "the line is padded to %zu points, because %zu has a prime factor above 7",
                       modes->columns * modes->rows, transform->grid->size[0]);
    if (transform->is_folded)
        ud_job_explain(job, "filters: the line is folded into %zu rows of %zu points", modes->rows,
                       modes->columns);
    else
        ud_job_explain(job, "filters: %d passes through memory each", modes->slabs > 1 ? 5 : 3);
}

typedef struct sweep {
    const ud_wave_spectral *spectral;
    ud_wave_filtering job; /* of member 0 */
    size_t member_bytes;
    ud_wave_stage stage;
    size_t count, tasks; /* `count` members, or units of the stage */
} sweep;

static ud_wave_filtering job_for(const sweep *all, size_t member, int worker)
{
    const ud_wave_spectral *spectral = all->spectral;
    ud_wave_filtering job = all->job;
    job.member = member;
    job.from = (const char *)job.from + member * all->member_bytes;
    job.modes = job.to = (char *)job.to + member * all->member_bytes;
    if (spectral->padded)
        job.modes =
            spectral->padded + (size_t)worker * member_bytes(spectral->setting, job.transform);
    return job;
}

static void run_range(const sweep *all, size_t first, size_t end, int worker)
{
    const ud_wave_spectral *spectral = all->spectral;
    void *scratch = spectral->scratch + (size_t)worker * spectral->transform.scratch_bytes;
    uint64_t mode = ud_subnormals_flush();
    if (!spectral->by_member) {
        ud_wave_filtering job = job_for(all, all->job.member, 0);
        spectral->loops->stage[all->stage](&job, first, end, scratch);
    }
    for (size_t member = first; spectral->by_member && member < end; member++) {
        ud_wave_filtering job = job_for(all, member, worker);
        for (int stage = 0; stage < UD_WAVE_STAGES; stage++)
            if (spectral->units[stage] > 0)
                spectral->loops->stage[stage](&job, 0, spectral->units[stage], scratch);
    }
    ud_subnormals_restore(mode);
}

static void run_task(void *context, size_t task, int worker)
{
    const sweep *all = context;
    run_range(all, ud_share_begin(all->count, task, all->tasks),
              ud_share_begin(all->count, task + 1, all->tasks), worker);
}

static undula_status run_sweep(sweep *all, size_t count, size_t bytes)
{
    const ud_wave_spectral *spectral = all->spectral;
    size_t threads = (size_t)spectral->setting->threads;
    size_t wanted = UD_MAX(threads * TASKS_PER_THREAD, bytes / LARGEST_TASK_BYTES);
    all->count = count;
    all->tasks = UD_MIN(count, UD_MIN(wanted, bytes / LEAST_TASK_BYTES));
    if (all->tasks <= 1) {
        run_range(all, 0, count, 0);
        return UNDULA_OK;
    }
    const ud_wave_shape *shape = &spectral->setting->shape;
    size_t points = ud_wave_plane_count(shape) * ud_wave_point_count(&shape->grid);
    return ud_wave_crew_run(spectral->crew, points, all->tasks, run_task, all);
}

undula_status ud_wave_spectral_filter(ud_wave_spectral *spectral, int slot, void *to,
                                      const void *from, const ud_wave_strip_task *then)
{
    const ud_wave_sheet_fft *transform = &spectral->transform;
    const ud_wave_shape *shape = &spectral->setting->shape;
    size_t planes = slot == UD_WAVE_BLUR_SLOT ? 1 : shape->components;
    sweep all = {
        .spectral = spectral,
        .job = {transform, spectral->responses.used[slot], spectral->factor_loops, .planes = planes,
                .to = to, .from = from, .then = then},
        .member_bytes = planes * transform->sheets->plane_pitch * transform->point_bytes,
    };
    size_t bytes = planes * transform->modes.plane_pitch * transform->point_bytes;
    if (spectral->by_member) return run_sweep(&all, shape->members, shape->members * bytes);
    for (; all.job.member < shape->members; all.job.member++)
        for (all.stage = 0; all.stage < UD_WAVE_STAGES; all.stage++)
            if (spectral->units[all.stage] > 0)
                UD_TRY(run_sweep(&all, spectral->units[all.stage], bytes));
    return UNDULA_OK;
}
