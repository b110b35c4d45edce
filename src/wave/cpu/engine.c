/* The CPU engine: its memory, and the operations that only move or mix arrays. */
#include <string.h>

#include "base/memory.h"
#include "wave/cpu/sweeps.h"

UD_VARIANT_TABLE(ud_wave_vector_loops, ud_wave_vectors_cpu);
UD_VARIANT_TABLE(ud_wave_medium_loops, ud_wave_medium_cpu);
UD_VARIANT_TABLE(ud_lane_fft_loops, ud_lane_fft_cpu);

#define PAGE 4096
/* Every array of planes but the fields. */
#define OTHER_ARRAYS(cpu)                                                                      \
    {                                                                                          \
        &(cpu)->potential, &(cpu)->frames[0], &(cpu)->frames[1], &(cpu)->maps, &(cpu)->drives, \
            &(cpu)->density                                                                    \
    }

/* Sets all that needs no memory. */
static void describe(ud_wave_cpu *cpu, const ud_wave_setting *setting)
{
    const ud_wave_shape *shape = &setting->shape;
    cpu->setting = setting;
    cpu->vectors = ud_wave_vectors_cpu[setting->isa][setting->precision];
    cpu->medium = ud_wave_medium_cpu[setting->isa][setting->precision];
    cpu->lane_fft = ud_lane_fft_cpu[setting->isa][setting->precision];

    size_t lanes = cpu->vectors->lanes, size[UD_WAVE_AXES];
    ud_wave_spectral_fold(&shape->grid, lanes, size);
    cpu->sheets = ud_wave_sheets_of(setting->precision, lanes, size);
    cpu->vector_bytes = lanes * ud_real_bytes(setting->precision);
    for (size_t i = 0; i < UD_WAVE_FIELDS; i++)
        cpu->fields[i] = (ud_wave_planes){.count = ud_wave_plane_count(shape), .parts = 2};
    cpu->potential = (ud_wave_planes){NULL, shape->potential_planes, shape->potential_parts};
    for (size_t i = 0; i < shape->potential_frames; i++) cpu->frames[i] = cpu->potential;
    cpu->maps = (ud_wave_planes){.count = shape->map_planes, .parts = 1};
    cpu->drives = (ud_wave_planes){.count = shape->drive_planes, .parts = 2};
    if (ud_wave_is_staged(shape))
        cpu->density = (ud_wave_planes){.count = shape->members, .parts = 2};

    cpu->separates = shape->grid.rank > 1 && !shape->bends;
    if (!cpu->separates) return;
    cpu->line_bytes = ud_wave_scratch_points(&cpu->sheets) * 2 * cpu->vector_bytes;
    cpu->scratch_bytes = (ud_wave_scratch_lines(shape) * cpu->line_bytes + PAGE - 1) / PAGE * PAGE;
}

static bool filters_whole_fields(const ud_wave_cpu *cpu)
{
    return !cpu->separates || cpu->setting->filters;
}

static bool needs_spectral(const ud_wave_cpu *cpu)
{
    return filters_whole_fields(cpu) || cpu->setting->shape.blurs;
}

static size_t plane_bytes(const ud_wave_cpu *cpu, const ud_wave_planes *planes)
{
    return cpu->sheets.plane_pitch * planes->parts * cpu->vector_bytes;
}

static ud_wave_needs needs(const ud_wave_setting *setting, int fields, int slots)
{
    ud_wave_cpu cpu = {0};
    describe(&cpu, setting);
    double bytes = (double)cpu.scratch_bytes * setting->threads + ud_wave_cpu_sums_bytes(&cpu);
    bytes += fields * (double)cpu.fields[0].count * (double)plane_bytes(&cpu, cpu.fields);
    const ud_wave_planes *others[] = OTHER_ARRAYS(&cpu);
    for (size_t i = 0; i < UD_COUNT(others); i++)
        bytes += (double)others[i]->count * (double)plane_bytes(&cpu, others[i]);
    if (cpu.separates) bytes += ud_wave_filters_bytes(&setting->shape);
    if (needs_spectral(&cpu))
        bytes +=
            ud_wave_spectral_bytes(setting, &cpu.sheets, filters_whole_fields(&cpu) ? slots : 0);
    return (ud_wave_needs){.host_bytes = bytes};
}

typedef struct clearing {
    const ud_wave_cpu *cpu;
    const ud_wave_planes *planes;
} clearing;

static void clear_slab_margins(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const clearing *job = context;
    const ud_wave_sheets *sheets = &job->cpu->sheets;
    size_t point_bytes = job->planes->parts * job->cpu->vector_bytes;
    size_t points = ud_wave_point_count(&job->cpu->setting->shape.grid);
    size_t whole_rows = points / sheets->slabs / sheets->columns; /* fewer than all, if folded */
    for (size_t slab = first; slab < end; slab++) {
        char *start = job->planes->data + slab * sheets->slab_pitch * point_bytes;
        for (size_t strip = 0; strip < sheets->strips; strip++) {
            bool is_whole = (strip + 1) * sheets->lanes <= sheets->columns;
            size_t from = strip * sheets->strip_pitch + (is_whole ? whole_rows : 0);
            size_t to =
                strip + 1 < sheets->strips ? (strip + 1) * sheets->strip_pitch : sheets->slab_pitch;
            memset(start + from * point_bytes, 0, (to - from) * point_bytes);
        }
    }
}

/* Zeroes the places beyond the grid's edges, and some within them. */
static undula_status clear_margins(const ud_wave_cpu *cpu, const ud_wave_planes *planes)
{
    if (!planes->data) return UNDULA_OK;
    const ud_wave_sheets *sheets = &cpu->sheets;
    return ud_wave_cpu_share(cpu, planes->count * sheets->slabs, sheets->rows * sheets->columns,
                             clear_slab_margins, &(clearing){cpu, planes});
}

static undula_status allocate(const ud_wave_cpu *cpu, ud_wave_planes *planes)
{
    if (planes->count == 0 || planes->parts == 0) return UNDULA_OK;
    planes->data = ud_alloc(planes->count, plane_bytes(cpu, planes));
    return planes->data ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status keep_fields(void *state, int count)
{
    ud_wave_cpu *cpu = state;
    for (int i = count; i < UD_WAVE_FIELDS; i++) {
        ud_free(cpu->fields[i].data);
        cpu->fields[i].data = NULL;
    }
    for (int i = 0; i < count; i++) {
        if (cpu->fields[i].data) continue;
        UD_TRY(allocate(cpu, &cpu->fields[i]));
        UD_TRY(clear_margins(cpu, &cpu->fields[i]));
    }
    return UNDULA_OK;
}

static undula_status prepare(void *state, const ud_wave_setting *setting, const ud_wave_crew *crew)
{
    ud_wave_cpu *cpu = state;
    describe(cpu, setting);
    cpu->crew = crew;
    cpu->scratch = ud_alloc((size_t)setting->threads, cpu->scratch_bytes);
    if (!cpu->scratch) return UNDULA_ENOMEM;
    UD_TRY(allocate(cpu, cpu->fields));
    ud_wave_planes *others[] = OTHER_ARRAYS(cpu);
    for (size_t i = 0; i < UD_COUNT(others); i++) UD_TRY(allocate(cpu, others[i]));
    if (cpu->separates) UD_TRY(ud_wave_filters_init(&cpu->filters, setting));
    if (!needs_spectral(cpu)) return UNDULA_OK;
    return ud_wave_spectral_create(setting, &cpu->sheets, crew, &cpu->spectral);
}

static void release(void *state)
{
    ud_wave_cpu *cpu = state;
    ud_wave_spectral_destroy(cpu->spectral);
    ud_wave_filters_free(&cpu->filters);
    keep_fields(cpu, 0);
    ud_wave_planes *others[] = OTHER_ARRAYS(cpu);
    for (size_t i = 0; i < UD_COUNT(others); i++) ud_free(others[i]->data);
    ud_free(cpu->scratch);
}

static void explain(const void *state, ud_job *job)
{
    const ud_wave_cpu *cpu = state;
    const ud_wave_grid *grid = &cpu->setting->shape.grid;
    if (cpu->separates)
        ud_job_explain(job,
                       "method: one pass through memory per diffraction, %zu lines to a vector",
                       cpu->sheets.lanes);
    for (size_t spoken = 0; cpu->separates && spoken < grid->rank; spoken++) {
        const char *name = spoken == 0 ? "x" : spoken == 1 ? "y" : "the third axis";
        const ud_lane_fft *fft = &cpu->filters.fft[ud_wave_axis_of(grid, spoken)];
        if (fft->padded > fft->size)
            ud_job_explain(job,
                           "lines along %s are padded to %zu points, because %zu has a prime "
                           "factor above 7",
                           name, fft->padded, fft->size);
    }
    if (cpu->spectral) ud_wave_spectral_explain(cpu->spectral, job);
}

static undula_status pack(const ud_wave_cpu *cpu, const ud_wave_stack *from,
                          const ud_wave_planes *to)
{
    if (!to->data) return UNDULA_OK;
    ud_wave_layout layout = ud_wave_sheets_layout(&cpu->sheets, to->parts);
    return ud_wave_pack(from, &cpu->setting->shape.grid, &layout, to->data, cpu->crew);
}

static undula_status begin(void *state, const ud_wave_equation *equation)
{
    ud_wave_cpu *cpu = state;
    cpu->equation = equation;
    cpu->has_stored = false;
    /* An earlier run may have left NaN there. */
    for (size_t i = 0; i < UD_WAVE_FIELDS; i++) UD_TRY(clear_margins(cpu, &cpu->fields[i]));
    const ud_wave_planes *others[] = OTHER_ARRAYS(cpu);
    for (size_t i = 0; i < UD_COUNT(others); i++) UD_TRY(clear_margins(cpu, others[i]));

    UD_TRY(pack(cpu, &equation->maps, &cpu->maps));
    UD_TRY(pack(cpu, &equation->drives, &cpu->drives));
    if (!equation->shape.blurs) return UNDULA_OK;
    return ud_wave_spectral_set(cpu->spectral, UD_WAVE_BLUR_SLOT, equation,
                                (ud_wave_response){.kind = UD_WAVE_BLUR});
}

static undula_status load_potential(void *state, int frame, const ud_wave_stack *potential)
{
    const ud_wave_cpu *cpu = state;
    return pack(cpu, potential, frame < 0 ? &cpu->potential : &cpu->frames[frame]);
}

static undula_status set_slot(void *state, int slot, ud_wave_response response)
{
    ud_wave_cpu *cpu = state;
    if (cpu->separates && response.kind == UD_WAVE_DIFFRACT)
        return ud_wave_filters_set(&cpu->filters, slot, cpu->equation, response.amount);
    return ud_wave_spectral_set(cpu->spectral, slot, cpu->equation, response);
}

static undula_status load(void *state, const ud_wave_stack *from)
{
    const ud_wave_cpu *cpu = state;
    return pack(cpu, from, cpu->fields);
}

static undula_status store(void *state, undula_array *to)
{
    ud_wave_cpu *cpu = state;
    /* As a rule the output's pages come into use only now, so the density makes way for them. */
    if (!cpu->has_stored)
        ud_return_pages(cpu->density.data, cpu->density.count * plane_bytes(cpu, &cpu->density));
    cpu->has_stored = true;
    ud_wave_layout layout = ud_wave_sheets_layout(&cpu->sheets, 2);
    return ud_wave_unpack(cpu->fields[0].data, &cpu->setting->shape.grid, &layout, to, cpu->crew);
}

static undula_status fetch(void *state, const ud_wave_lines *lines, double *pairs)
{
    const ud_wave_cpu *cpu = state;
    ud_wave_layout layout = ud_wave_sheets_layout(&cpu->sheets, 2);
    for (size_t i = 0; i < lines->count; i++)
        ud_wave_read_line(cpu->fields[0].data, &cpu->setting->shape.grid, &layout, lines->firsts[i],
                          lines->stride, lines->length, pairs + 2 * i * lines->length);
    return UNDULA_OK;
}

static undula_status filter(void *state, int to, int from, int slot)
{
    const ud_wave_cpu *cpu = state;
    return ud_wave_spectral_filter(cpu->spectral, slot, cpu->fields[to].data,
                                   cpu->fields[from].data, NULL);
}

/* Units are points of sheets.h, through all planes. */
typedef struct mixture {
    const ud_wave_cpu *cpu;
    const ud_wave_planes *to, *x, *y;
    const double *factors;
    bool per_plane;
} mixture;

static undula_status mix(const mixture *job, ud_wave_cpu_work work)
{
    const ud_wave_sheets *sheets = &job->cpu->sheets;
    return ud_wave_cpu_share(job->cpu, job->to->count * sheets->plane_pitch, sheets->lanes, work,
                             job);
}

static void combine_points(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const mixture *job = context;
    const ud_wave_cpu *cpu = job->cpu;
    while (first < end) {
        size_t plane = first / cpu->sheets.plane_pitch;
        size_t stop = job->per_plane ? UD_MIN(end, (plane + 1) * cpu->sheets.plane_pitch) : end;
        cpu->vectors->combine(ud_wave_cpu_at(cpu, job->to, 0, first),
                              ud_wave_cpu_at(cpu, job->x, 0, first),
                              ud_wave_cpu_at(cpu, job->y, 0, first),
                              job->factors + (job->per_plane ? 4 * plane : 0), stop - first);
        first = stop;
    }
}

static undula_status combine(void *state, int to, int x, int y, const double *factors,
                             bool per_plane)
{
    const ud_wave_cpu *cpu = state;
    const ud_wave_planes *fields = cpu->fields;
    return mix(&(mixture){cpu, &fields[to], &fields[x], &fields[y], factors, per_plane},
               combine_points);
}

static void blend_points(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const mixture *job = context;
    const ud_wave_cpu *cpu = job->cpu;
    cpu->vectors->blend(
        ud_wave_cpu_at(cpu, job->to, 0, first), ud_wave_cpu_at(cpu, job->x, 0, first),
        ud_wave_cpu_at(cpu, job->y, 0, first), job->factors, (end - first) * job->to->parts);
}

static undula_status blend_potential(void *state, const double weights[2])
{
    const ud_wave_cpu *cpu = state;
    return mix(&(mixture){cpu, &cpu->potential, &cpu->frames[0], &cpu->frames[1], weights, false},
               blend_points);
}

const ud_wave_engine ud_wave_cpu_engine = {
    .state_bytes = sizeof(ud_wave_cpu),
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
    .pass = ud_wave_cpu_pass,
    .average = ud_wave_cpu_average,
    .apply = ud_wave_cpu_apply,
    .filter = filter,
    .add_rates = ud_wave_cpu_add_rates,
    .combine = combine,
    .dot = ud_wave_cpu_dot,
    .measure = ud_wave_cpu_measure,
    .fetch = fetch,
};
