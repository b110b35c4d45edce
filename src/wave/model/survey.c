#include "wave/model/survey.h"

#include <math.h>

#include "base/memory.h"
#include "wave/model/broadcast.h"

#define PART_SPANS 64

/* Each point of a span adds to its own entry. Unlike one running sum, that vectorises. */
typedef struct tally {
    double sum[UD_WAVE_SPAN], peak[UD_WAVE_SPAN];
} tally;

typedef struct total {
    double sum, peak;
} total;

typedef struct summation summation;
struct summation {
    const ud_wave_model *model;
    const ud_wave_stack *field;
    void (*add_span)(const summation *job, size_t plane, size_t point, size_t count,
                     tally *restrict out);
    size_t row_spans, spans, parts; /* the last two of a plane */
    total *totals;                  /* by part */
};

static void sum_part(void *context, size_t task, int worker)
{
    (void)worker;
    const summation *job = context;
    size_t width = job->model->equation.shape.grid.size[0], first = task % job->parts * PART_SPANS;
    size_t used = UD_MIN(width, UD_WAVE_SPAN);
    tally out;
    for (size_t i = 0; i < used; i++) out.sum[i] = out.peak[i] = 0;
    for (size_t span = first; span < UD_MIN(first + PART_SPANS, job->spans); span++) {
        size_t column = span % job->row_spans * UD_WAVE_SPAN;
        job->add_span(job, task / job->parts, span / job->row_spans * width + column,
                      UD_MIN(UD_WAVE_SPAN, width - column), &out);
    }
    total part = {0};
    for (size_t i = 0; i < used; i++)
        part = (total){part.sum + out.sum[i], UD_MAX(part.peak, out.peak[i])};
    job->totals[task] = part;
}

/* On success, job->totals holds one for each plane, and is the caller's to free. */
static undula_status sum_planes(summation *job, const ud_wave_crew *crew)
{
    const ud_wave_grid *grid = &job->model->equation.shape.grid;
    size_t planes = job->field->count;
    job->row_spans = (grid->size[0] + UD_WAVE_SPAN - 1) / UD_WAVE_SPAN;
    job->spans = job->row_spans * grid->size[1] * grid->size[2];
    job->parts = (job->spans + PART_SPANS - 1) / PART_SPANS;
    job->totals = ud_alloc(planes * job->parts, sizeof *job->totals);
    if (!job->totals) return UNDULA_ENOMEM;
    UD_TRY(ud_wave_crew_run(crew, planes * ud_wave_point_count(grid), planes * job->parts, sum_part,
                            job));
    for (size_t plane = 0; plane < planes; plane++) {
        total whole = {0};
        for (size_t i = plane * job->parts; i < (plane + 1) * job->parts; i++)
            whole = (total){whole.sum + job->totals[i].sum, fmax(whole.peak, job->totals[i].peak)};
        job->totals[plane] = whole;
    }
    return UNDULA_OK;
}

static void read_span(const summation *job, const ud_wave_stack *stack, size_t plane, size_t point,
                      size_t count, ud_wave_span *span)
{
    span->count = count;
    ud_wave_read_span(stack, plane, &job->model->equation.shape.grid, point, span);
}

static double density_at(const ud_wave_span *field, size_t i)
{
    return field->re[i] * field->re[i] + field->im[i] * field->im[i];
}

static void add_density(const summation *job, size_t plane, size_t point, size_t count,
                        tally *restrict out)
{
    ud_wave_span field;
    read_span(job, job->field, plane, point, count, &field);
    for (size_t i = 0; i < count; i++) out->sum[i] += density_at(&field, i);
}

/* Adds a coefficient's size, times the density, to `sums`. */
static void add_product(const summation *job, const ud_wave_member *member, size_t coefficient,
                        size_t point, size_t count, const ud_wave_span *field,
                        double *restrict sums)
{
    double size = fabs(member->value[coefficient]);
    for (size_t i = 0; size != 0 && i < count; i++) sums[i] += size * density_at(field, i);
    if (member->map[coefficient] == UD_WAVE_NO_PLANE) return;
    ud_wave_span map;
    read_span(job, &job->model->equation.maps, member->map[coefficient], point, count, &map);
    for (size_t i = 0; i < count; i++) sums[i] += fabs(map.re[i]) * density_at(field, i);
}

static void add_phase_rate(const summation *job, size_t plane, size_t point, size_t count,
                           tally *restrict out)
{
    const ud_wave_equation *equation = &job->model->equation;
    size_t components = equation->shape.components, j = plane % components;
    const ud_wave_member *member = &equation->members[plane / components];
    ud_wave_span field;
    double kerr[UD_WAVE_SPAN], crowding[UD_WAVE_SPAN];
    for (size_t i = 0; i < count; i++) kerr[i] = 0, crowding[i] = 1;
    for (size_t turn = 1; turn <= components; turn++) {
        size_t m = (j + turn) % components; /* the plane's own comes last, and stays */
        read_span(job, job->field, plane - j + m, point, count, &field);
        add_product(job, member, UD_WAVE_KERR + 2 * j + m, point, count, &field, kerr);
        add_product(job, member, UD_WAVE_SATURATION + m, point, count, &field, crowding);
    }
    for (size_t i = 0; i < count; i++) {
        double rate = kerr[i] / crowding[i];
        out->sum[i] += rate * density_at(&field, i);
        out->peak[i] = UD_MAX(out->peak[i], rate);
    }
    if (member->potential[j] == UD_WAVE_NO_PLANE) return;
    ud_wave_span potential;
    read_span(job, &job->model->potential.stack, member->potential[j], point, count, &potential);
    for (size_t i = 0; i < count; i++)
        out->sum[i] += fabs(equation->coupling[j] * potential.re[i]) * density_at(&field, i);
}

/* By differences between neighbours, which is near enough for choosing a step. */
static void add_diffraction_rate(const summation *job, size_t plane, size_t point, size_t count,
                                 tally *restrict out)
{
    const ud_wave_equation *equation = &job->model->equation;
    const size_t *size = equation->shape.grid.size;
    ud_wave_span here, next;
    read_span(job, job->field, plane, point, count, &here);
    for (size_t axis = 0, stride = 1; axis < UD_WAVE_AXES; stride *= size[axis++]) {
        size_t left = size[axis] - 1 - point / stride % size[axis];
        if (left == 0) continue;
        read_span(job, job->field, plane, point + stride, axis ? count : UD_MIN(count, left),
                  &next);
        double spacing = equation->window[axis] / (double)size[axis];
        double weight = fabs(equation->curvature[plane % equation->shape.components][axis]) /
                        (spacing * spacing);
        for (size_t i = 0; i < next.count; i++) {
            double re = next.re[i] - here.re[i], im = next.im[i] - here.im[i];
            out->sum[i] += weight * (re * re + im * im);
        }
    }
}

static undula_status refuse_too_strong(void)
{
    return ud_fail(UNDULA_EINVAL, "the field or the medium is too strong to compute with; check "
                                  "that all values are in SI units");
}

static undula_status normalise(ud_wave_model *model, const ud_wave_crew *crew, total *densities,
                               ud_wave_survey *survey)
{
    const ud_wave_shape *shape = &model->equation.shape;
    double unit = model->solver->intensity * model->cell;
    bool told = false;
    for (size_t plane = 0; plane < model->input.count; plane++) {
        double *sum = &densities[plane].sum;
        if (!isfinite(*sum)) UD_TRY(ud_wave_check_finite(&model->in, "input"));
        if (!isfinite(*sum)) return refuse_too_strong();
        const undula_array *norms = &model->norms[plane % shape->components];
        double power = *sum * unit;
        if (norms->dtype)
            power = ud_array_real(
                norms, ud_wave_broadcast_plane(norms, &model->whole, &shape->grid, plane));
        bool is_alone = shape->components == 1 || densities[plane ^ 1].sum == 0;
        if (*sum == 0 && power > 0 && is_alone && !told) {
            ud_notice(crew->monitor, "the input field is zero%s, so it cannot be scaled to %g%s",
                      ud_wave_plane_label(model, plane).text, power, model->solver->norm_unit);
            told = true;
        }
        if (*sum == 0) continue;
        survey->power += power;
        if (!norms->dtype) continue;
        model->input.planes[plane].scale = sqrt(power / unit) / sqrt(*sum);
        *sum = power / unit;
    }
    return UNDULA_OK;
}

/* The largest mean among the planes, and the largest peak. */
static undula_status find_rate(summation job, const ud_wave_crew *crew, const total *densities,
                               total *out)
{
    undula_status status = sum_planes(&job, crew);
    for (size_t plane = 0; !status && plane < job.field->count; plane++) {
        if (!isfinite(job.totals[plane].sum)) status = refuse_too_strong();
        if (densities[plane].sum > 0)
            out->sum = fmax(out->sum, job.totals[plane].sum / densities[plane].sum);
        out->peak = fmax(out->peak, job.totals[plane].peak);
    }
    ud_free(job.totals);
    return status;
}

static void find_member_peaks(const ud_wave_equation *equation, ud_wave_survey *survey)
{
    for (size_t j = 0; j < equation->shape.components; j++) {
        uint32_t scanned = UD_WAVE_NO_PLANE;
        for (size_t i = 0; i < equation->shape.members; i++) {
            const double *value = equation->members[i].value;
            uint32_t map = equation->members[i].map[UD_WAVE_LOSS + j];
            double loss = fabs(value[UD_WAVE_LOSS + j]);
            if (map != scanned)
                loss = ud_wave_plane_peak(&equation->maps.planes[map], &equation->shape.grid);
            scanned = map;
            survey->peak_loss = fmax(survey->peak_loss, loss);
            survey->peak_mixing = fmax(survey->peak_mixing, fabs(value[UD_WAVE_OFFSET + j]) +
                                                                fabs(value[UD_WAVE_RABI]) / 2);
        }
    }
}

static bool turns_phase(const ud_wave_equation *equation)
{
    return equation->has_kerr || equation->shape.potential_planes > 0;
}

static undula_status raise_phase_rates(summation job, const ud_wave_crew *crew,
                                       ud_wave_survey *survey)
{
    total phase = {survey->phase_rate, survey->peak_kerr};
    job.add_span = add_phase_rate;
    UD_TRY(find_rate(job, crew, job.totals, &phase));
    survey->phase_rate = phase.sum;
    survey->peak_kerr = phase.peak;
    return UNDULA_OK;
}

undula_status ud_wave_survey_field(const ud_wave_model *model, const ud_wave_crew *crew,
                                   const ud_wave_stack *field, ud_wave_survey *survey)
{
    if (!turns_phase(&model->equation)) return UNDULA_OK;
    summation job = {.model = model, .field = field, .add_span = add_density};
    undula_status status = sum_planes(&job, crew);
    if (!status) status = raise_phase_rates(job, crew, survey);
    ud_free(job.totals);
    return status;
}

undula_status ud_wave_survey_input(ud_wave_model *model, const ud_wave_crew *crew,
                                   ud_wave_survey *survey)
{
    *survey = (ud_wave_survey){0};
    find_member_peaks(&model->equation, survey);
    summation job = {.model = model, .field = &model->input, .add_span = add_density};
    undula_status status = sum_planes(&job, crew);
    if (!status) status = normalise(model, crew, job.totals, survey);

    if (!status && turns_phase(&model->equation)) status = raise_phase_rates(job, crew, survey);
    total diffraction = {0};
    job.add_span = add_diffraction_rate;
    if (!status && model->scheme == UD_WAVE_RK4)
        status = find_rate(job, crew, job.totals, &diffraction);
    survey->diffraction_rate = diffraction.sum;
    ud_free(job.totals);
    return status;
}

undula_status ud_wave_survey_power(const ud_wave_model *model, const ud_wave_crew *crew,
                                   const ud_wave_stack *field, double *powers)
{
    summation job = {.model = model, .field = field, .add_span = add_density};
    undula_status status = sum_planes(&job, crew);
    for (size_t plane = 0; !status && plane < field->count; plane++)
        powers[plane] = job.totals[plane].sum * model->solver->intensity * model->cell;
    ud_free(job.totals);
    return status;
}
