/* Finds power at the sides of the box, where the input had none. */
#include <math.h>

#include "base/memory.h"
#include "wave/run/run.h"

/* Densities at the sides, over the mean. A Gaussian beam has the first when its waist is 0.3 of
 * the box, and 0.1% of its power has left. */
#define WRAPPED_RIM 0.01
#define RIM_GROWTH 4 /* for an input with a faint background */
#define FILLED_RIM 0.25
#define DARK_RIM 1e-3

/* Variances in boxes squared, about the 1/12 of a flat field. The last two take in every grating of
 * three or more periods, and leave out two beams at the quarters. */
#define BROAD_VARIANCE 0.055
#define LEAST_EVEN_VARIANCE 0.069
#define MOST_EVEN_VARIANCE 0.09

static double rim_share_of_box(const ud_wave_grid *grid, size_t axis)
{
    return fmin(1, 2 * (double)ud_wave_rim(grid->size[axis]) / (double)grid->size[axis]);
}

static double first_rim(const ud_wave_grid *grid, const ud_wave_moments *sums, size_t axis)
{
    if (!(sums->total > 0)) return 0;
    double rim = sums->rim[axis] / sums->total / rim_share_of_box(grid, axis);
    double variance = ud_wave_variance(sums, axis);
    bool fills = rim > FILLED_RIM || (rim > DARK_RIM && variance > BROAD_VARIANCE) ||
                 (variance > LEAST_EVEN_VARIANCE && variance < MOST_EVEN_VARIANCE);
    return fills ? INFINITY : rim;
}

/* Components that trade power count as one. */
static ud_wave_moments moments_of(const ud_wave_run *run, size_t plane)
{
    ud_wave_moments sums = run->looks.moments[plane];
    if (!run->model.equation.has_rabi) return sums;
    const ud_wave_moments *other = &run->looks.moments[plane ^ 1];
    sums.total += other->total;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        sums.first[axis] += other->first[axis];
        sums.second[axis] += other->second[axis];
        sums.rim[axis] += other->rim[axis];
    }
    return sums;
}

/* Drives have two axes. */
static ud_wave_moments measure_drive(const ud_wave_equation *equation, size_t plane)
{
    const size_t *size = equation->shape.grid.size;
    ud_wave_moments sums = {0};
    ud_wave_span span;
    for (size_t point = 0; point < size[0] * size[1]; point += span.count) {
        size_t index[] = {point % size[0], point / size[0]};
        span.count = UD_MIN(UD_WAVE_SPAN, size[0] - index[0]);
        ud_wave_read_span(&equation->drives, plane, &equation->shape.grid, point, &span);
        for (size_t i = 0; i < span.count; i++, index[0]++) {
            double u = span.re[i] * span.re[i] + span.im[i] * span.im[i];
            sums.total += u;
            for (size_t axis = 0; axis < 2; axis++) {
                double x = ud_wave_coordinate(index[axis], size[axis]);
                sums.first[axis] += u * x;
                sums.second[axis] += u * x * x;
                if (UD_MIN(index[axis], size[axis] - 1 - index[axis]) < ud_wave_rim(size[axis]))
                    sums.rim[axis] += u;
            }
        }
    }
    return sums;
}

static void allow_for(const ud_wave_grid *grid, const ud_wave_moments *source,
                      ud_wave_history *history)
{
    for (size_t axis = 0; axis < grid->rank; axis++)
        history->first_rim[axis] = fmax(history->first_rim[axis], first_rim(grid, source, axis));
}

static void allow_for_drive(ud_wave_run *run, size_t drive)
{
    const ud_wave_equation *equation = &run->model.equation;
    uint32_t measured = UD_WAVE_NO_PLANE;
    ud_wave_moments sums = {0};
    for (size_t plane = 0; plane < run->model.input.count; plane++) {
        uint32_t own = equation->members[plane / equation->shape.components].drive[drive];
        if (own != measured) sums = measure_drive(equation, measured = own);
        allow_for(&equation->shape.grid, &sums, &run->looks.histories[plane]);
    }
}

/* The rate at which the potential takes power at a point. */
static double absorption_at(const ud_wave_model *model, size_t plane, size_t point)
{
    const ud_wave_equation *equation = &model->equation;
    size_t j = plane % equation->shape.components;
    ud_wave_span value;
    value.count = 1;
    ud_wave_read_span(&model->potential.stack,
                      equation->members[plane / equation->shape.components].potential[j],
                      &equation->shape.grid, point, &value);
    return 2 * equation->coupling[j] * value.im[0] * (model->delta_z < 0 ? -1 : 1);
}

void ud_wave_update_histories(ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    ud_wave_looks *looks = &run->looks;
    bool absorbs = model->equation.shape.potential_parts == 2, is_first = run->course.steps == 0;
    for (size_t plane = 0; plane < model->input.count; plane++) {
        ud_wave_history *history = &looks->histories[plane];
        const ud_wave_moments sums = moments_of(run, plane);
        /* A callback may light a field that starts dark. */
        if (is_first || (history->whole == 0 && run->on_step.function))
            allow_for(&model->equation.shape.grid, &sums, history);
        if (is_first && absorbs)
            history->fading =
                run->survey.peak_loss + fmax(0, absorption_at(model, plane, sums.peak_at));
        double kept = absorbs ? exp(history->fading * (looks->last_z - run->course.z)) : 0;
        history->whole = UD_MAX(sums.total, kept * history->whole);
    }
    for (size_t drive = 0; is_first && model->equation.drives.count && drive < UD_WAVE_DRIVES;
         drive++)
        allow_for_drive(run, drive);
}

/* The rms number of cycles across the box, of what is at the two ends of a line. */
static double cycles_at_ends(const double *line, size_t size)
{
    double power = 0, change = 0;
    for (size_t i = size - ud_wave_rim(size); i < size + ud_wave_rim(size); i++) {
        const double *here = line + 2 * (i % size), *next = line + 2 * ((i + 1) % size);
        power += here[0] * here[0] + here[1] * here[1] + next[0] * next[0] + next[1] * next[1];
        change += pow(next[0] - here[0], 2) + pow(next[1] - here[1], 2);
    }
    return acos(fmax(-1, power > 0 ? 1 - change / power : -1)) / UD_WAVE_TURN * (double)size;
}

/* The share of what is at the sides that gets out through an absorbing potential there, judged
 * along the line through the peak. */
static undula_status find_passage(const ud_wave_run *run, size_t plane, size_t axis, double *share)
{
    const ud_wave_equation *equation = &run->model.equation;
    const ud_wave_grid *grid = &equation->shape.grid;
    size_t size = grid->size[axis], stride = ud_wave_stride(grid, axis);
    size_t start = ud_wave_line_start(grid, axis, run->looks.moments[plane].peak_at);
    double middle = absorption_at(&run->model, plane, start + size / 2 * stride), depth = 0;
    for (size_t i = 0; i < size; i++)
        if (UD_MIN(i, size - i) < size / 4)
            depth += (absorption_at(&run->model, plane, start + i * stride) - middle) / 2;
    *share = 1;
    if (!(depth > 0)) return UNDULA_OK;

    const ud_wave_probe probe = {run->plan, run->looks.moments, axis, size, .lines = 1};
    double *line = NULL;
    undula_status status =
        ud_wave_probe_lines(&probe, &(ud_wave_spectrum){.plane = plane}, 1, &line);
    if (!status) {
        double speed = ud_wave_speed(equation, plane % equation->shape.components, axis,
                                     cycles_at_ends(line, size));
        *share = exp(-depth / (double)size / fabs(speed));
    }
    ud_free(line);
    return status;
}

static undula_status check_axis(ud_wave_run *run, size_t axis)
{
    const ud_wave_shape *shape = &run->model.equation.shape;
    ud_wave_finding found = {UD_WAVE_SEEN, .axis = axis, .z = run->course.z};
    double excess = 1, rim_width = rim_share_of_box(&shape->grid, axis);
    for (size_t plane = 0; plane < run->model.input.count; plane++) {
        if (!ud_wave_is_worth_a_look(run, plane, axis)) continue;
        const ud_wave_history *history = &run->looks.histories[plane];
        double share = run->looks.moments[plane].rim[axis] / history->whole;
        double limit = rim_width * UD_MAX(WRAPPED_RIM, RIM_GROWTH * history->first_rim[axis]);
        if (share > excess * limit)
            excess = share / limit, found.plane = plane, found.share = share;
    }
    double passage = 1;
    if (excess > 1 && shape->potential_parts == 2)
        UD_TRY(find_passage(run, found.plane, axis, &passage));
    if (passage < 1) found.evidence = UD_WAVE_SEEN_PAST_ABSORBER;
    found.share *= passage;
    if (excess * passage > 1) ud_wave_report_finding(run, UD_WAVE_WRAPPED, found);
    return UNDULA_OK;
}

undula_status ud_wave_check_rims(ud_wave_run *run)
{
    const ud_wave_grid *grid = &run->model.equation.shape.grid;
    for (size_t spoken = 0; spoken < grid->rank; spoken++)
        if (!run->looks.findings[UD_WAVE_WRAPPED].evidence)
            UD_TRY(check_axis(run, ud_wave_axis_of(grid, spoken)));
    return UNDULA_OK;
}
