/* Finds power at the edge of the spectrum, and ripples that an unstable step feeds. */
#include <math.h>

#include "base/memory.h"
#include "wave/run/run.h"

#define PI (UD_WAVE_TURN / 2)

/* Shares of a plane's power. Seeds of noise and imprinted phases put up to the first at the edge
 * and do no harm; the second is for what a run has made from a clean input. */
#define ROUGH_SHARE 1e-3
#define GROWN_SHARE 1e-4
#define SEAM_SHARE 5e-3 /* a field that fills the box may jump in phase at its sides */
#define GROWN_FACTOR 100
#define NOISE_SHARE 0.02 /* a seed of white noise with a tenth of the power */
#define NOISE_GROWTH 4
#define INNER_BAND 6 /* the spectrum of a jump is three times as strong there as at the edge */
#define FLATNESS 0.6
#define EDGE_BAND 16    /* from 0.8 of the Nyquist wavenumber */
#define RIPPLE_BANDS 3  /* round a resonance */
#define RIPPLE_RISE 0.4 /* over the bands below; a spectrum's own tail falls much faster */

/* The points that one look reads. */
#define FIELD_PER_POINT 128
#define MOST_POINTS 16384
#define FREE_POINTS 2048 /* so that a small batch is seen whole */
#define CLOSER_LOOK 8    /* times as many, before any notice */
#define SUSPECTS 4

static double sum_of(const double *bands, size_t first, size_t end)
{
    double sum = 0;
    for (size_t band = first; band < end; band++) sum += bands[band];
    return sum;
}

/* The angle by which a step's diffraction turns a mode. Positions are in bands, by axis. */
static double turn_of(const ud_wave_run *run, size_t component, const size_t *position)
{
    const ud_wave_equation *equation = &run->model.equation;
    double sum = 0;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        size_t mode = equation->shape.grid.size[axis] / 2 * position[axis] / UD_WAVE_BANDS;
        sum += fabs(ud_wave_axis_rate(equation, component, axis, mode));
    }
    return run->course.step * 2 * sum / (1 + sqrt(1 + equation->bend[component] * sum));
}

/* A splitting feeds the modes that a step turns by a multiple of pi, less the Kerr phase on either
 * side, since for those it looks as if nothing diffracted. */
static bool may_be_unstable(const ud_wave_run *run, size_t component)
{
    static const size_t corner[] = {UD_WAVE_BANDS, UD_WAVE_BANDS, UD_WAVE_BANDS};
    if (run->course.steps == 0) return false;
    if (run->model.scheme == UD_WAVE_RK4) return run->course.step > run->safe_step.step;
    if (!run->model.equation.has_kerr || run->course.z > run->model.medium_length) return false;
    double turn = turn_of(run, component, corner);
    return turn > 1 && turn + fmin(2 * run->survey.peak_kerr * run->course.step, 1) > PI;
}

/* The last band stands also for the resonances in the corners of the spectrum. */
static bool resonates(const ud_wave_run *run, size_t component, size_t axis, size_t band)
{
    if (band == UD_WAVE_BANDS - 1) return true;
    if (run->model.scheme == UD_WAVE_RK4) return false;
    size_t from[UD_WAVE_AXES] = {0}, to[UD_WAVE_AXES] = {0};
    from[axis] = band, to[axis] = band + 1;
    return floor(turn_of(run, component, from) / PI) < floor(turn_of(run, component, to) / PI);
}

/* `excess` is a share over its limit. */
typedef struct verdict {
    ud_wave_topic topic;
    double share, excess;
} verdict;

static verdict judge_ripples(const ud_wave_run *run, const ud_wave_spectrum *spectrum, size_t axis)
{
    size_t component = spectrum->plane % run->model.equation.shape.components;
    double whole = run->looks.histories[spectrum->plane].whole;
    verdict worst = {.topic = UD_WAVE_UNSTABLE};
    for (size_t band = 2 * RIPPLE_BANDS - 2; band < UD_WAVE_BANDS; band++) {
        size_t end = UD_MIN(band + 2, UD_WAVE_BANDS), first = end - RIPPLE_BANDS;
        double ripples = sum_of(spectrum->bands, first, end), share = ripples / whole;
        double at_first = sum_of(run->looks.input_bands[axis], first, end);
        double excess = share / fmax(GROWN_SHARE, GROWN_FACTOR * at_first);
        if (excess > fmax(1, worst.excess) && resonates(run, component, axis, band) &&
            ripples > RIPPLE_RISE * sum_of(spectrum->bands, first - RIPPLE_BANDS, first))
            worst.share = share, worst.excess = excess;
    }
    return worst;
}

static bool is_white(const double *bands)
{
    return sum_of(bands, EDGE_BAND, UD_WAVE_BANDS) >
           FLATNESS * sum_of(bands, INNER_BAND, INNER_BAND + UD_WAVE_BANDS - EDGE_BAND);
}

static verdict judge(const ud_wave_run *run, const ud_wave_spectrum *spectrum, size_t axis)
{
    const ud_wave_looks *looks = &run->looks;
    const ud_wave_history *history = &looks->histories[spectrum->plane];
    if (may_be_unstable(run, spectrum->plane % run->model.equation.shape.components)) {
        verdict ripples = judge_ripples(run, spectrum, axis);
        if (ripples.excess > 1) return ripples;
    }
    if (looks->findings[UD_WAVE_ROUGH].evidence) return (verdict){0};
    double share = sum_of(spectrum->bands, EDGE_BAND, UD_WAVE_BANDS) / history->whole;
    double at_first = sum_of(looks->input_bands[axis], EDGE_BAND, UD_WAVE_BANDS);
    double limit = fmin(fmax(GROWN_FACTOR * at_first, GROWN_SHARE), ROUGH_SHARE);
    if (run->course.steps == 0) limit = ROUGH_SHARE;
    if (isinf(history->first_rim[axis])) limit = SEAM_SHARE;
    if (at_first > GROWN_SHARE && is_white(looks->input_bands[axis]))
        limit = fmax(limit, fmin(NOISE_GROWTH * at_first, NOISE_SHARE));
    return (verdict){UD_WAVE_ROUGH, share, share / limit};
}

/* A few lines can overrate a small blemish, so more of them decide. */
static undula_status look_closer(ud_wave_run *run, ud_wave_probe probe, size_t plane, double excess,
                                 ud_wave_finding *findings)
{
    ud_wave_spectrum spectrum = {.plane = plane};
    ud_wave_probe_fit(&probe, CLOSER_LOOK * probe.lines * probe.length);
    UD_TRY(ud_wave_probe_spectra(&probe, &spectrum, 1));
    verdict found = judge(run, &spectrum, probe.axis);
    if (found.excess <= 1) {
        run->looks.cleared = excess;
        return UNDULA_OK;
    }
    bool is_long = may_be_unstable(run, plane % run->model.equation.shape.components);
    if (found.share > findings[found.topic].share)
        findings[found.topic] =
            (ud_wave_finding){is_long ? UD_WAVE_SEEN_WITH_LONG_STEP : UD_WAVE_SEEN, plane,
                              probe.axis, run->course.z, found.share};
    return UNDULA_OK;
}

/* The ends of a scan, the plane with the strongest interaction, and the one with the narrowest
 * peak. */
static void find_suspects(const ud_wave_run *run, size_t suspects[SUSPECTS])
{
    const ud_wave_equation *equation = &run->model.equation;
    size_t components = equation->shape.components;
    double strongest = 0, narrowest = 0;
    suspects[0] = suspects[2] = suspects[3] = components - 1;
    suspects[1] = run->model.input.count - 1;
    for (size_t plane = 0; plane < run->model.input.count; plane++) {
        const ud_wave_moments *sums = &run->looks.moments[plane];
        size_t j = plane % components;
        if (!ud_wave_diffracts(equation, j)) continue;
        double kerr = equation->members[plane / components].value[UD_WAVE_KERR + 3 * j];
        double strength = fabs(kerr) * sums->peak, narrowness = sums->peak / sums->total;
        if (strength > strongest) strongest = strength, suspects[2] = plane;
        if (narrowness > narrowest) narrowest = narrowness, suspects[3] = plane;
    }
}

/* Every plane if `most` allows, or else the suspects and others that change from look to look. */
static size_t choose_planes(const ud_wave_run *run, const ud_wave_probe *probe, size_t most,
                            ud_wave_spectrum *spectra)
{
    size_t planes = run->model.input.count, count = 0, suspects[SUSPECTS] = {0};
    if (most < planes) find_suspects(run, suspects);
    for (size_t i = 0; i < most; i++) {
        size_t plane = i;
        if (most < planes && i < SUSPECTS) {
            plane = suspects[i];
        } else if (most < planes) {
            size_t first = ud_share_begin(planes, i - SUSPECTS, most - SUSPECTS);
            size_t end = ud_share_begin(planes, i - SUSPECTS + 1, most - SUSPECTS);
            plane = first + (probe->turn + i) % (end - first);
        }
        if (ud_wave_is_worth_a_look(run, plane, probe->axis)) spectra[count++].plane = plane;
    }
    return count;
}

static void remember_input(ud_wave_looks *looks, const ud_wave_spectrum *spectrum, size_t axis)
{
    double *shares = looks->input_bands[axis], whole = looks->histories[spectrum->plane].whole;
    for (size_t band = 0; band < UD_WAVE_BANDS; band++)
        shares[band] = fmax(shares[band], spectrum->bands[band] / whole);
}

static undula_status check_axis(ud_wave_run *run, size_t axis, ud_wave_spectrum *fastest,
                                ud_wave_finding *findings)
{
    ud_wave_looks *looks = &run->looks;
    size_t planes = run->model.input.count, rank = run->model.solver->rank;
    size_t points = UD_MIN(ud_array_count(run->out) / FIELD_PER_POINT, MOST_POINTS) / rank;
    ud_wave_probe probe = {run->plan, looks->moments, axis, .turn = run->course.steps};
    ud_wave_probe_fit(&probe, points / planes);
    size_t most = UD_MAX(points, FREE_POINTS / rank) / (probe.lines * probe.length);
    most = UD_MIN(UD_MAX(most, SUSPECTS + 1), planes);
    ud_wave_spectrum *spectra = ud_alloc(most, sizeof *spectra);
    if (!spectra) return UNDULA_ENOMEM;
    size_t count = choose_planes(run, &probe, most, spectra), worst = 0;
    undula_status status = count ? ud_wave_probe_spectra(&probe, spectra, count) : UNDULA_OK;
    double excess = 0;
    for (size_t i = 0; !status && i < count; i++) {
        if (run->course.steps == 0) remember_input(looks, &spectra[i], axis);
        double own = judge(run, &spectra[i], axis).excess;
        if (own > excess) excess = own, worst = spectra[i].plane;
        if (spectra[i].rms_cycles > fastest->rms_cycles &&
            isfinite(looks->histories[spectra[i].plane].first_rim[axis]))
            *fastest = spectra[i];
    }
    ud_free(spectra);
    if (status || excess <= fmax(1, 2 * looks->cleared)) return status;
    return look_closer(run, probe, worst, excess, findings);
}

undula_status ud_wave_check_spectra(ud_wave_run *run, ud_wave_spectrum *fastest)
{
    const ud_wave_grid *grid = &run->model.equation.shape.grid;
    ud_wave_finding findings[UD_WAVE_TOPICS] = {0};
    for (size_t spoken = 0; spoken < grid->rank; spoken++) {
        size_t axis = ud_wave_axis_of(grid, spoken);
        UD_TRY(check_axis(run, axis, &fastest[axis], findings));
    }
    /* Ripples along one axis explain roughness along another. */
    ud_wave_topic topic = findings[UD_WAVE_UNSTABLE].evidence ? UD_WAVE_UNSTABLE : UD_WAVE_ROUGH;
    ud_wave_report_finding(run, topic, findings[topic]);
    return UNDULA_OK;
}
