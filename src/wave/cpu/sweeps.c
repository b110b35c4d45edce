#include "wave/cpu/sweeps.h"

#include <string.h>

/* The line filter fetches one run ahead for every so many points. */
#define RUN_POINTS 8

typedef struct bundle {
    ud_wave_line line; /* without its arrays */
    size_t offset;     /* of its first point in a plane */
} bundle;

static size_t band_count(const ud_wave_sheets *sheets)
{
    return (sheets->rows + sheets->lanes - 1) / sheets->lanes;
}

size_t ud_wave_bundle_count(const ud_wave_sheets *sheets, size_t axis)
{
    if (axis == 0) return sheets->slabs * band_count(sheets);
    return sheets->strips * (axis == 1 ? sheets->slabs : sheets->rows);
}

size_t ud_wave_scratch_lines(const ud_wave_shape *shape)
{
    return shape->components * (shape->potential_parts > 0 ? 2 : 1) +
           (shape->drive_planes > 0 ? UD_WAVE_DRIVES : 0);
}

size_t ud_wave_scratch_points(const ud_wave_sheets *sheets)
{
    size_t sizes[] = {sheets->columns, sheets->rows, sheets->slabs};
    size_t points = sheets->strips * sheets->lanes;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        points = UD_MAX(points, ud_lane_fft_padded_size(sizes[axis]));
    /* The extra keeps the same point of different lines in different sets of the cache. */
    return points + RUN_POINTS;
}

static bundle locate(const ud_wave_cpu *cpu, size_t axis, size_t number)
{
    const ud_wave_sheets *sheets = &cpu->sheets;
    size_t count = ud_wave_bundle_count(sheets, axis), index = number % count;
    size_t lanes = sheets->lanes, slab = 0, strip = 0, row = 0;
    ud_wave_line line = {.equation = cpu->equation, .member = number / count, .lane_stride = 1};
    if (axis == 0) {
        slab = index / band_count(sheets), row = index % band_count(sheets) * lanes;
        line.count = line.lane_stride = sheets->columns, line.stride = 1;
    } else if (axis == 1) {
        slab = index / sheets->strips, strip = index % sheets->strips;
        line.count = sheets->rows, line.stride = sheets->columns;
    } else {
        strip = index / sheets->rows, row = index % sheets->rows;
        line.count = sheets->slabs, line.stride = sheets->rows * sheets->columns;
    }
    line.first = (slab * sheets->rows + row) * sheets->columns + strip * lanes;
    line.live_lanes =
        UD_MIN(lanes, axis == 0 ? sheets->rows - row : sheets->columns - strip * lanes);
    return (bundle){line, slab * sheets->slab_pitch + strip * sheets->strip_pitch + row};
}

static void *home_of(const ud_wave_cpu *cpu, const ud_wave_planes *field, const bundle *at,
                     size_t component)
{
    size_t plane = at->line.member * cpu->setting->shape.components + component;
    return ud_wave_cpu_at(cpu, field, plane, at->offset);
}

ud_wave_line ud_wave_strip(const ud_wave_cpu *cpu, const ud_wave_planes *field, size_t strip)
{
    bundle at = locate(cpu, 1, strip);
    ud_wave_line *line = &at.line;
    const ud_wave_member *member = &cpu->equation->members[line->member];
    for (size_t j = 0; j < cpu->setting->shape.components; j++) {
        line->field[j] = home_of(cpu, field, &at, j);
        line->potential[j] = ud_wave_cpu_at(cpu, &cpu->potential, member->potential[j], at.offset);
    }
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        line->drive[i] = ud_wave_cpu_at(cpu, &cpu->drives, member->drive[i], at.offset);
    for (size_t i = 0; i < UD_WAVE_MAPPABLE; i++)
        line->map[i] = ud_wave_cpu_at(cpu, &cpu->maps, member->map[i], at.offset);
    line->density = ud_wave_cpu_at(cpu, &cpu->density, line->member, at.offset);
    return *line;
}

/* Makes a bundle's points neighbours, in the next free line of the scratch memory. */
static void *gather(const ud_wave_sweep *sweep, const void *home, size_t parts, char **scratch)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_wave_sheets *sheets = &cpu->sheets;
    void *line = *scratch;
    *scratch += cpu->line_bytes;
    if (sweep->axis == 0)
        cpu->vectors->transpose(line, sheets->lanes, home, sheets->strip_pitch, sheets->strips,
                                parts);
    else if (sweep->axis == 1)
        memcpy(line, home, sheets->rows * parts * cpu->vector_bytes);
    else
        cpu->vectors->copy(line, 1, home, sheets->slab_pitch, sheets->slabs, parts);
    return line;
}

static void scatter(const ud_wave_sweep *sweep, void *home, char *line)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_wave_sheets *sheets = &cpu->sheets;
    size_t point_bytes = 2 * cpu->vector_bytes;
    if (sweep->axis == 0) {
        /* Padding leaves values beyond the line's end, which must not reach the strips. */
        size_t spare = sheets->strips * sheets->lanes - sheets->columns;
        memset(line + sheets->columns * point_bytes, 0, spare * point_bytes);
        cpu->vectors->transpose(home, sheets->strip_pitch, line, sheets->lanes, sheets->strips, 2);
    } else if (sweep->axis == 1) {
        memcpy(home, line, sheets->rows * point_bytes);
    } else {
        cpu->vectors->copy(home, sheets->slab_pitch, line, 1, sheets->slabs, 2);
    }
}

static const void *read_line(const ud_wave_sweep *sweep, const ud_wave_planes *planes,
                             uint32_t plane, const bundle *at, char **scratch)
{
    const void *home = ud_wave_cpu_at(sweep->cpu, planes, plane, at->offset);
    return !home || sweep->axis == 1 ? home : gather(sweep, home, planes->parts, scratch);
}

static void step_locally(const ud_wave_sweep *sweep, bundle *at, char *scratch)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    ud_wave_line *line = &at->line;
    const ud_wave_member *member = &cpu->equation->members[line->member];
    for (size_t j = 0; j < cpu->setting->shape.components; j++) {
        bool is_shared = j > 0 && member->potential[j] == member->potential[0];
        line->potential[j] =
            is_shared ? line->potential[0]
                      : read_line(sweep, &cpu->potential, member->potential[j], at, &scratch);
    }
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        line->drive[i] = read_line(sweep, &cpu->drives, member->drive[i], at, &scratch);
    cpu->medium->step(line, sweep->local);
}

static void filter_line(const ud_wave_sweep *sweep, void *line, const void *table,
                        ud_lane_prefetch *ahead)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    if (table) cpu->lane_fft->filter(&cpu->filters.fft[sweep->axis], line, table, ahead);
}

static void sweep_bundle(const ud_wave_sweep *sweep, bundle *at, ud_lane_prefetch *ahead,
                         char *scratch)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_lane_fft *fft = &cpu->filters.fft[sweep->axis];
    bool stays = sweep->axis == 1 && (fft->padded == fft->size || !ud_wave_sweep_filters(sweep));
    size_t components = cpu->setting->shape.components;
    void **lines = at->line.field;
    for (size_t j = 0; j < components; j++) {
        void *home = home_of(cpu, sweep->field, at, j);
        lines[j] = stays ? home : gather(sweep, home, 2, &scratch);
        filter_line(sweep, lines[j], sweep->before[j], &ahead[j]);
    }
    if (sweep->local) step_locally(sweep, at, scratch);
    for (size_t j = components; j-- > 0;) {
        filter_line(sweep, lines[j], sweep->after[j], &ahead[j]);
        if (!stays) scatter(sweep, home_of(cpu, sweep->field, at, j), lines[j]);
    }
}

/* Along axis 2 a bundle has one point in each slab, so this covers RUN_POINTS bundles. */
static void look_ahead(const ud_wave_sweep *sweep, size_t number, ud_lane_prefetch *ahead)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_wave_sheets *sheets = &cpu->sheets;
    bundle next = locate(cpu, sweep->axis, number);
    size_t runs[] = {sheets->strips, sheets->rows / RUN_POINTS, sheets->slabs};
    size_t run[] = {sheets->lanes, RUN_POINTS, UD_MIN(RUN_POINTS, sheets->rows)};
    size_t pitch[] = {sheets->strip_pitch, RUN_POINTS, sheets->slab_pitch};
    size_t axis = sweep->axis, point_bytes = 2 * cpu->vector_bytes;
    for (size_t j = 0; j < cpu->setting->shape.components; j++)
        ahead[j] = (ud_lane_prefetch){home_of(cpu, sweep->field, &next, j), runs[axis],
                                      run[axis] * point_bytes, pitch[axis] * point_bytes};
}

void ud_wave_sweep_bundles(const ud_wave_sweep *sweep, size_t first, size_t end, char *scratch)
{
    ud_lane_prefetch ahead[UD_WAVE_COMPONENTS] = {0};
    size_t lead = sweep->axis == 2 ? RUN_POINTS : 1;
    for (size_t number = first; number < end; number++) {
        if (number % lead == 0 && number + lead < end) look_ahead(sweep, number + lead, ahead);
        bundle at = locate(sweep->cpu, sweep->axis, number);
        sweep_bundle(sweep, &at, ahead, scratch);
    }
}
