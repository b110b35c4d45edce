#include "wave/looks/probe.h"

#include <math.h>

#include "base/memory.h"
#include "runtime/fft.h"

#define LIT_WIDTHS 2.5 /* rms, on each side of the centre */
#define LONGEST_CHEAP_LINE 512
#define TAPERED_LENGTH 128
#define TAPERED_SHARE 0.375 /* of the power that a Hann window leaves */
#define FEWEST_LINES 3
#define MOST_LINES 32

size_t ud_wave_stride(const ud_wave_grid *grid, size_t axis)
{
    return axis == 0 ? 1 : axis == 1 ? grid->size[0] : grid->size[0] * grid->size[1];
}

size_t ud_wave_line_start(const ud_wave_grid *grid, size_t axis, size_t point)
{
    size_t stride = ud_wave_stride(grid, axis);
    return point - point / stride % grid->size[axis] * stride;
}

static const ud_wave_grid *grid_of(const ud_wave_probe *probe)
{
    return &probe->plan->setting.shape.grid;
}

static bool is_tapered(const ud_wave_probe *probe)
{
    return probe->length < grid_of(probe)->size[probe->axis];
}

void ud_wave_probe_fit(ud_wave_probe *probe, size_t points)
{
    size_t size = grid_of(probe)->size[probe->axis];
    bool is_alone = size == ud_wave_point_count(grid_of(probe));
    bool is_whole = size <= UD_MAX(LONGEST_CHEAP_LINE, points / (is_alone ? 1 : FEWEST_LINES));
    probe->length = is_whole ? size : TAPERED_LENGTH;
    size_t lines = UD_MIN(points / probe->length, MOST_LINES);
    probe->lines = is_whole && is_alone ? 1 : UD_MAX(lines, (size_t)FEWEST_LINES + !is_whole);
}

/* The indices along an axis that lines are spread over. */
typedef struct extent {
    size_t first, count;
} extent;

static extent lit_extent(const ud_wave_probe *probe, size_t plane, size_t axis)
{
    double size = (double)grid_of(probe)->size[axis];
    if (axis == probe->axis && !is_tapered(probe)) return (extent){0, 1};
    double middle = (ud_wave_centre(&probe->moments[plane], axis) + 0.5) * size + 0.5;
    double reach = LIT_WIDTHS * sqrt(ud_wave_variance(&probe->moments[plane], axis)) * size;
    double first = fmin(fmax(middle - reach, 0), size - 1);
    double last = fmin(fmax(middle + reach, first), size - 1);
    return (extent){(size_t)first, (size_t)last - (size_t)first + 1};
}

/* Lines are evenly spaced along one axis, and follow irrational steps along the others, so that
 * they cover the lit part evenly and fall in with no lattice. */
static size_t spread_point(const ud_wave_probe *probe, const extent *lit, size_t line)
{
    static const double steps[] = {0.6180339887498949, 0.7548776662466927, 0.5698402909980532};
    size_t point = 0, used = 0;
    for (size_t axis = 0; axis < grid_of(probe)->rank; axis++) {
        double place = 0.5 + steps[used] * (double)(probe->turn + (used ? line : 0));
        place -= floor(place);
        if (used == 0) place = (place + (double)line) / (double)(probe->lines - 1);
        size_t offset = UD_MIN((size_t)(place * (double)lit[axis].count), lit[axis].count - 1);
        point += (lit[axis].first + offset) * ud_wave_stride(grid_of(probe), axis);
        used += lit[axis].count > 1;
    }
    return point;
}

static void place_lines(const ud_wave_probe *probe, size_t plane, size_t *firsts)
{
    const ud_wave_grid *grid = grid_of(probe);
    size_t size = grid->size[probe->axis], stride = ud_wave_stride(grid, probe->axis);
    extent lit[UD_WAVE_AXES];
    for (size_t axis = 0; axis < grid->rank; axis++) lit[axis] = lit_extent(probe, plane, axis);
    for (size_t line = 0; line < probe->lines; line++) {
        size_t point = line ? spread_point(probe, lit, line - 1) : probe->moments[plane].peak_at;
        size_t middle = point / stride % size;
        size_t start = UD_MIN(middle - UD_MIN(middle, probe->length / 2), size - probe->length);
        firsts[line] = plane * ud_wave_point_count(grid) + point - (middle - start) * stride;
    }
}

undula_status ud_wave_probe_lines(const ud_wave_probe *probe, const ud_wave_spectrum *spectra,
                                  size_t count, double **pairs)
{
    size_t *firsts = ud_alloc(count * probe->lines, sizeof *firsts);
    *pairs = ud_alloc(count * probe->lines * probe->length, 2 * sizeof **pairs);
    undula_status status = firsts && *pairs ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t i = 0; !status && i < count; i++)
        place_lines(probe, spectra[i].plane, firsts + i * probe->lines);
    const ud_wave_lines lines = {firsts, count * probe->lines, probe->length,
                                 ud_wave_stride(grid_of(probe), probe->axis)};
    if (!status) status = probe->plan->engine->fetch(probe->plan->state, &lines, *pairs);
    ud_free(firsts);
    return status;
}

typedef struct analyser {
    const ud_wave_probe *probe;
    ud_host_fft *fft;
    double *modes;
    double taper[TAPERED_LENGTH];
} analyser;

static void make_taper(double *taper)
{
    const double twice_cosine = 2 * cos(UD_WAVE_TURN / TAPERED_LENGTH);
    double before = twice_cosine / 2, now = 1;
    for (size_t i = 0; i < TAPERED_LENGTH; i++) {
        taper[i] = (1 - now) / 2;
        double next = twice_cosine * now - before;
        before = now, now = next;
    }
}

static double power_in(const double *modes, size_t mode)
{
    return modes[2 * mode] * modes[2 * mode] + modes[2 * mode + 1] * modes[2 * mode + 1];
}

/* Adds the line's power to `bands`, and returns the sum of power times cycles squared. */
static double analyse_line(const analyser *job, const double *line, double *bands)
{
    size_t length = job->probe->length, cycles = 0;
    bool tapers = is_tapered(job->probe);
    for (size_t i = 0; i < 2 * length; i++)
        job->modes[i] = tapers ? line[i] * job->taper[i / 2] : line[i];
    ud_host_fft_run(job->fft, job->modes, job->modes);
    double moment = 0;
    for (size_t band = 0; band < UD_WAVE_BANDS; band++) {
        double sum = 0;
        for (; cycles <= (band + 1) * length / 2 / UD_WAVE_BANDS; cycles++) {
            double power = power_in(job->modes, cycles);
            if (cycles > 0 && 2 * cycles < length) power += power_in(job->modes, length - cycles);
            sum += power;
            moment += power * (double)(cycles * cycles);
        }
        bands[band] += sum / (double)length;
    }
    return moment / (double)length;
}

/* The line through the peak is no fair sample, so it stands for itself alone. It shows a filament
 * that the others miss. */
static void analyse_plane(const analyser *job, const double *lines, ud_wave_spectrum *spectrum)
{
    const ud_wave_probe *probe = job->probe;
    double own[UD_WAVE_BANDS] = {0}, spread[UD_WAVE_BANDS] = {0}, moment = 0, power = 0;
    for (size_t line = 0; line < probe->lines; line++)
        moment += analyse_line(job, lines + 2 * line * probe->length, line ? spread : own);
    double weight = 1 / (double)UD_MAX(probe->lines - 1, 1);
    if (is_tapered(probe)) weight /= TAPERED_SHARE * TAPERED_LENGTH;
    for (size_t axis = 0; axis < grid_of(probe)->rank; axis++)
        weight *= (double)lit_extent(probe, spectrum->plane, axis).count;
    for (size_t band = 0; band < UD_WAVE_BANDS; band++) {
        spectrum->bands[band] = UD_MAX(own[band], weight * spread[band]);
        power += own[band] + spread[band];
    }
    double lengths = (double)grid_of(probe)->size[probe->axis] / (double)probe->length;
    spectrum->rms_cycles = power > 0 ? sqrt(moment / power) * lengths : 0;
}

undula_status ud_wave_probe_spectra(const ud_wave_probe *probe, ud_wave_spectrum *spectra,
                                    size_t count)
{
    const ud_fft_shape shape = {UD_DOUBLE, 1, {probe->length}, 1};
    analyser job = {.probe = probe, .modes = ud_alloc(probe->length, 2 * sizeof *job.modes)};
    if (!job.modes) return UNDULA_ENOMEM;
    if (is_tapered(probe)) make_taper(job.taper);
    double *pairs = NULL;
    undula_status status = ud_wave_probe_lines(probe, spectra, count, &pairs);
    if (!status) status = ud_host_fft_create(&shape, UD_FFT_FORWARD, true, &job.fft);
    for (size_t i = 0; !status && i < count; i++)
        analyse_plane(&job, pairs + 2 * i * probe->lines * probe->length, &spectra[i]);
    ud_host_fft_destroy(job.fft);
    ud_free(job.modes);
    ud_free(pairs);
    return status;
}
