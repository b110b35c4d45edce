#include "wave/cpu/sweeps.h"

#include <string.h>

/* The line filter fetches one run ahead for every so many points. */
#define RUN_POINTS 8

/* Bundles along axis 0 count by slab and band of rows, those along axis 1 by slab and strip, and
 * those along axis 2 by strip and row. */
typedef struct bundle {
    size_t member, outer, inner;
} bundle;

static size_t band_count(const ud_wave_sheets *sheets)
{
    return (sheets->rows + sheets->lanes - 1) / sheets->lanes;
}

static size_t outer_count(const ud_wave_sheets *sheets, size_t axis)
{
    return axis == 2 ? sheets->strips : sheets->slabs;
}

static size_t inner_count(const ud_wave_sheets *sheets, size_t axis)
{
    return axis == 0 ? band_count(sheets) : axis == 1 ? sheets->strips : sheets->rows;
}

size_t ud_wave_bundle_count(const ud_wave_sheets *sheets, size_t axis)
{
    return outer_count(sheets, axis) * inner_count(sheets, axis);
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

static bundle bundle_at(const ud_wave_sheets *sheets, size_t axis, size_t number)
{
    size_t inners = inner_count(sheets, axis), outers = outer_count(sheets, axis);
    return (bundle){number / inners / outers, number / inners % outers, number % inners};
}

/* Short lines would feel the divisions of bundle_at. */
static void advance(bundle *at, size_t outers, size_t inners)
{
    if (++at->inner < inners) return;
    at->inner = 0;
    if (++at->outer < outers) return;
    at->outer = 0;
    at->member++;
}

/* Of the bundle's first point, in a plane. */
static size_t offset_of(const ud_wave_sheets *sheets, size_t axis, bundle at)
{
    if (axis == 2) return at.outer * sheets->strip_pitch + at.inner;
    return at.outer * sheets->slab_pitch +
           at.inner * (axis == 0 ? sheets->lanes : sheets->strip_pitch);
}

/* Tells a line where on the grid it is. */
static void place_line(ud_wave_line *line, const ud_wave_sheets *sheets, size_t axis, bundle at)
{
    size_t columns = sheets->columns, slab_points = sheets->rows * columns;
    size_t across = (axis == 2 ? at.outer : at.inner) * sheets->lanes; /* the index of lane 0 */
    line->member = at.member;
    line->count = axis == 0 ? columns : axis == 1 ? sheets->rows : sheets->slabs;
    line->stride = axis == 0 ? 1 : axis == 1 ? columns : slab_points;
    line->lane_stride = axis == 0 ? columns : 1;
    line->first =
        across * line->lane_stride + (axis == 2 ? at.inner * columns : at.outer * slab_points);
    line->live_lanes = UD_MIN(sheets->lanes, (axis == 0 ? sheets->rows : columns) - across);
}

static void *home_of(const ud_wave_cpu *cpu, const ud_wave_planes *field, size_t member,
                     size_t component, size_t offset)
{
    return ud_wave_cpu_at(cpu, field, member * cpu->setting->shape.components + component, offset);
}

ud_wave_line ud_wave_strip(const ud_wave_cpu *cpu, const ud_wave_planes *field, size_t strip)
{
    bundle at = bundle_at(&cpu->sheets, 1, strip);
    size_t offset = offset_of(&cpu->sheets, 1, at);
    const ud_wave_member *member = &cpu->equation->members[at.member];
    ud_wave_line line = {.equation = cpu->equation};
    place_line(&line, &cpu->sheets, 1, at);
    for (size_t j = 0; j < cpu->setting->shape.components; j++) {
        line.field[j] = home_of(cpu, field, at.member, j, offset);
        line.potential[j] = ud_wave_cpu_at(cpu, &cpu->potential, member->potential[j], offset);
    }
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        line.drive[i] = ud_wave_cpu_at(cpu, &cpu->drives, member->drive[i], offset);
    for (size_t i = 0; i < UD_WAVE_MAPPABLE; i++)
        line.map[i] = ud_wave_cpu_at(cpu, &cpu->maps, member->map[i], offset);
    line.density = ud_wave_cpu_at(cpu, &cpu->density, at.member, offset);
    return line;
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
                             uint32_t plane, size_t offset, char **scratch)
{
    const void *home = ud_wave_cpu_at(sweep->cpu, planes, plane, offset);
    return !home || sweep->axis == 1 ? home : gather(sweep, home, planes->parts, scratch);
}

static void step_locally(const ud_wave_sweep *sweep, ud_wave_line *line, size_t offset,
                         char *scratch)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_wave_member *member = &cpu->equation->members[line->member];
    for (size_t j = 0; j < cpu->setting->shape.components; j++) {
        bool is_shared = j > 0 && member->potential[j] == member->potential[0];
        line->potential[j] =
            is_shared ? line->potential[0]
                      : read_line(sweep, &cpu->potential, member->potential[j], offset, &scratch);
    }
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        line->drive[i] = read_line(sweep, &cpu->drives, member->drive[i], offset, &scratch);
    cpu->medium->step(line, sweep->local);
}

static void filter_line(const ud_wave_sweep *sweep, void *line, const void *table,
                        ud_lane_prefetch *ahead)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    if (table) cpu->lane_fft->filter(&cpu->filters.fft[sweep->axis], line, table, ahead);
}

static void sweep_bundle(const ud_wave_sweep *sweep, ud_wave_line *line, size_t offset,
                         ud_lane_prefetch *ahead, char *scratch)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_lane_fft *fft = &cpu->filters.fft[sweep->axis];
    bool stays = sweep->axis == 1 && (fft->padded == fft->size || !ud_wave_sweep_filters(sweep));
    size_t components = cpu->setting->shape.components;
    for (size_t j = 0; j < components; j++) {
        void *home = home_of(cpu, sweep->field, line->member, j, offset);
        line->field[j] = stays ? home : gather(sweep, home, 2, &scratch);
        filter_line(sweep, line->field[j], sweep->before[j], &ahead[j]);
    }
    if (sweep->local) step_locally(sweep, line, offset, scratch);
    for (size_t j = components; j-- > 0;) {
        filter_line(sweep, line->field[j], sweep->after[j], &ahead[j]);
        if (!stays)
            scatter(sweep, home_of(cpu, sweep->field, line->member, j, offset), line->field[j]);
    }
}

/* Along axis 2 a bundle has one point in each slab, so this covers RUN_POINTS bundles. */
static void look_ahead(const ud_wave_sweep *sweep, bundle next, ud_lane_prefetch *ahead)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    const ud_wave_sheets *sheets = &cpu->sheets;
    size_t axis = sweep->axis, point_bytes = 2 * cpu->vector_bytes;
    size_t runs[] = {sheets->strips, sheets->rows / RUN_POINTS, sheets->slabs};
    size_t run = axis == 0 ? sheets->lanes : UD_MIN(RUN_POINTS, sheets->rows);
    size_t pitch[] = {sheets->strip_pitch, RUN_POINTS, sheets->slab_pitch};
    for (size_t j = 0; j < cpu->setting->shape.components; j++)
        ahead[j] = (ud_lane_prefetch){
            home_of(cpu, sweep->field, next.member, j, offset_of(sheets, axis, next)), runs[axis],
            run * point_bytes, pitch[axis] * point_bytes};
}

void ud_wave_sweep_bundles(const ud_wave_sweep *sweep, size_t first, size_t end, char *scratch)
{
    const ud_wave_sheets *sheets = &sweep->cpu->sheets;
    size_t axis = sweep->axis, lead = axis == 2 ? RUN_POINTS : 1;
    size_t outers = outer_count(sheets, axis), inners = inner_count(sheets, axis);
    bundle at = bundle_at(sheets, axis, first), next = bundle_at(sheets, axis, first + lead);
    ud_lane_prefetch ahead[UD_WAVE_COMPONENTS] = {0};
    ud_wave_line line = {.equation = sweep->cpu->equation};
    for (size_t number = first; number < end; number++) {
        if ((axis != 2 || number % RUN_POINTS == 0) && number + lead < end)
            look_ahead(sweep, next, ahead);
        place_line(&line, sheets, axis, at);
        sweep_bundle(sweep, &line, offset_of(sheets, axis, at), ahead, scratch);
        advance(&at, outers, inners);
        advance(&next, outers, inners);
    }
}
