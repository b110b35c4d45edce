#include "cli/wave_plot.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/chart_picture.h"
#include "cli/wave_labels.h"
#include "runtime/fft.h"
#include "wave/stack.h"

#define DARK 1e-6 /* of the peak intensity: below it, a phase says little and is not drawn */
#define SPECTRUM_DECADES 6
#define LEAST_PHASE_SPAN 0.1 /* so that rounding is not magnified into a pattern */

/* A line or a plane through an array. */
typedef struct cut {
    const undula_array *array;
    size_t first;
    size_t size[2], stride[2]; /* across and up */
    bool is_spectrum;          /* so its zero is moved to the middle */
    cli_axis axis[2];
} cut;

typedef struct plot {
    const cli_wave_run *run;
    cli_figure figure;
    cli_wave_labels labels;
} plot;

/* ---- Cuts ---- */

/* Through the middle of the first member, along one or two axes of wave/grid.h. Each point stands
 * in the middle of its pixel. */
static cut cut_along(const plot *own, size_t component, size_t across, size_t up)
{
    const cli_wave_run *run = own->run;
    cut through = {.array = &run->field, .size = {1, 1}};
    size_t stride = 1;
    for (size_t axis = 0; axis < run->solver->rank; axis++) {
        size_t size = ud_wave_extent(&run->field, axis), side = axis != across;
        if (axis == across || axis == up) {
            double width = run->window[axis] / own->labels.unit[axis];
            double start = -width / 2 - width / (double)size / 2;
            through.size[side] = size;
            through.stride[side] = stride;
            through.axis[side] =
                (cli_axis){own->labels.position[axis].text, start, start + width, false};
        } else {
            through.first += size / 2 * stride;
        }
        stride *= size;
    }
    through.first += component * stride;
    return through;
}

static size_t index_of(const cut *through, size_t across, size_t up)
{
    if (through->is_spectrum) {
        across = (across + (through->size[0] + 1) / 2) % through->size[0];
        up = (up + (through->size[1] + 1) / 2) % through->size[1];
    }
    return through->first + across * through->stride[0] + up * through->stride[1];
}

static double square_at(const cut *through, size_t index)
{
    double re = ud_array_real(through->array, index), im = ud_array_imag(through->array, index);
    return re * re + im * im;
}

static double phase_at(const cut *through, size_t index)
{
    return atan2(ud_array_imag(through->array, index), ud_array_real(through->array, index));
}

/* The index of the brightest point in one of `parts[0]` by `parts[1]` blocks. */
static size_t brightest(const cut *through, const size_t parts[2], size_t column, size_t row)
{
    size_t left = column * through->size[0] / parts[0],
           right = (column + 1) * through->size[0] / parts[0];
    size_t bottom = row * through->size[1] / parts[1],
           top = (row + 1) * through->size[1] / parts[1];
    size_t best = 0;
    double most = -1;
    for (size_t up = bottom; up < top; up++) {
        for (size_t across = left; across < right; across++) {
            size_t index = index_of(through, across, up);
            double square = square_at(through, index);
            if (square > most) best = index;
            most = UD_MAX(most, square);
        }
    }
    return best;
}

static size_t peak_index(const cut *through)
{
    return brightest(through, (const size_t[]){1, 1}, 0, 0);
}

static double value_at(const plot *own, const cut *through, cli_wave_quantity shown, size_t index,
                       double peak)
{
    double square = square_at(through, index);
    if (shown == CLI_INTENSITY) return own->labels.intensity_scale * square;
    if (shown == CLI_SPECTRUM) return square > 0 ? log10(square / peak) / 2 : -SPECTRUM_DECADES;
    return square > DARK * peak ? phase_at(through, index) : NAN;
}

/* ---- Pictures ---- */

/* A pixel shows the brightest of its points, so that no narrow peak is lost. */
static undula_status draw_picture(const plot *own, const cut *through, cli_wave_quantity shown,
                                  size_t component, size_t row)
{
    cli_panel panel = cli_panel_begin(&own->figure, row, shown,
                                      cli_wave_panel_title(own->run->solver, shown, component).text,
                                      through->axis[0], through->axis[1]);
    const size_t pixels[2] = {UD_MIN(through->size[0], (size_t)panel.width),
                              UD_MIN(through->size[1], (size_t)panel.height)};
    double *values = ud_alloc(pixels[0] * pixels[1], sizeof *values);
    if (!values) return UNDULA_ENOMEM;
    double peak = square_at(through, peak_index(through));
    for (size_t up = 0; up < pixels[1]; up++)
        for (size_t across = 0; across < pixels[0]; across++)
            values[up * pixels[0] + across] =
                value_at(own, through, shown, brightest(through, pixels, across, up), peak);

    const cli_axis scales[] = {
        [CLI_INTENSITY] = {.end = peak > 0 ? own->labels.intensity_scale * peak : 1},
        [CLI_PHASE] = {.start = -M_PI, .end = M_PI},
        [CLI_SPECTRUM] = {.start = -SPECTRUM_DECADES}};
    const cli_picture picture = {pixels[0], pixels[1], values, scales[shown],
                                 shown == CLI_PHASE ? CLI_CYCLIC : CLI_RISING};
    undula_status status = cli_panel_picture(&panel, &picture);
    cli_panel_end(&panel);
    ud_free(values);
    return status;
}

static undula_status draw_pair(const plot *own, cut through, size_t component, size_t row)
{
    UD_TRY(draw_picture(own, &through, CLI_INTENSITY, component, row));
    return draw_picture(own, &through, CLI_PHASE, component, row);
}

static undula_status draw_spectrum(const plot *own)
{
    cut through = cut_along(own, 0, 0, 1);
    size_t width = through.size[0], height = through.size[1];
    undula_array modes = {NULL, own->run->field.dtype, 2, {(int64_t)height, (int64_t)width}};
    const ud_fft_shape shape = {ud_dtype_precision(modes.dtype), 2, {height, width}, 1};
    through.array = &modes;
    through.is_spectrum = true;
    for (size_t axis = 0; axis < 2; axis++) {
        double size = (double)through.size[axis], lowest = -floor(size / 2) - 0.5;
        double step = UD_WAVE_TURN / own->run->window[axis] * own->labels.unit[axis];
        through.axis[axis] = (cli_axis){own->labels.wavenumber[axis].text, lowest * step,
                                        (lowest + size) * step, false};
    }
    ud_host_fft *fft = NULL;
    undula_status status = ud_array_allocate(&modes);
    if (!status) status = ud_host_fft_create(&shape, UD_FFT_FORWARD, true, &fft);
    if (!status) {
        memcpy(modes.data, own->run->field.data, ud_fft_bytes(&shape));
        ud_host_fft_run(fft, modes.data, modes.data);
        status = draw_picture(own, &through, CLI_SPECTRUM, 0, 0);
    }
    ud_host_fft_destroy(fft);
    undula_array_free(&modes);
    return status;
}

/* ---- Curves ---- */

/* Follows a quantity along a line from its start, unwrapping a phase. Start it with `last` 0. */
typedef struct walk {
    const plot *own;
    const cut *through;
    cli_wave_quantity shown;
    double peak, last;
} walk;

static double walk_to(walk *along, size_t point)
{
    double value = value_at(along->own, along->through, along->shown,
                            index_of(along->through, point, 0), along->peak);
    if (along->shown != CLI_PHASE || isnan(value)) return value;
    return along->last += remainder(value - along->last, UD_WAVE_TURN);
}

/* The line breaks where more than a pixel's width of it has no value. */
static void trace(const cli_panel *panel, walk along, double shift, size_t colour)
{
    cli_line line = {.panel = panel, .colour = colour};
    size_t size = along.through->size[0], missing = 0;
    double spacing = (panel->x.end - panel->x.start) / (double)size;
    along.last = 0;
    for (size_t point = 0; point < size; point++) {
        double value = walk_to(&along, point) + shift;
        missing = isnan(value) ? missing + 1 : 0;
        if (missing * (size_t)panel->width > size) cli_line_end(&line);
        cli_line_add(&line, panel->x.start + ((double)point + 0.5) * spacing, value);
    }
    cli_line_end(&line);
}

static void draw_curve(const plot *own, const cut *through, cli_wave_quantity shown,
                       size_t component)
{
    size_t top = peak_index(through), size = through->size[0];
    walk along = {own, through, shown, square_at(through, top), 0};
    double low = INFINITY, high = -INFINITY, shift = 0; /* which keeps the peak's phase within pi */
    for (size_t point = 0; point < size; point++) {
        double value = walk_to(&along, point);
        low = fmin(low, value);
        high = fmax(high, value);
        if (shown == CLI_PHASE && index_of(through, point, 0) == top)
            shift = phase_at(through, top) - value;
    }
    double padding = shown == CLI_PHASE ? fmax(LEAST_PHASE_SPAN - (high - low), 0) / 2 : 0;
    ud_label title = cli_wave_panel_title(own->run->solver, shown, component);
    cli_axis y =
        cli_axis_around("", shown == CLI_PHASE ? low + shift - padding : 0, high + shift + padding);
    cli_panel panel =
        cli_panel_begin(&own->figure, component, shown, title.text, through->axis[0], y);
    trace(&panel, along, shift, component);
    cli_panel_end(&panel);
}

/* ---- The figure ---- */

static bool has_spectrum(const ud_wave_solver *solver)
{
    return solver->rank == 2 && solver->components == 1;
}

double cli_wave_plot_bytes(const cli_wave_run *run)
{
    if (!has_spectrum(run->solver)) return 0;
    return (double)ud_wave_extent(&run->field, 0) * (double)ud_wave_extent(&run->field, 1) *
           (double)ud_dtype_bytes(run->field.dtype);
}

static undula_status draw_panels(const plot *own)
{
    const ud_wave_solver *solver = own->run->solver;
    if (solver->rank == 3) {
        UD_TRY(draw_pair(own, cut_along(own, 0, 1, 2), 0, 0));
        return draw_pair(own, cut_along(own, 0, 1, 0), 0, 1);
    }
    for (size_t component = 0; component < solver->components; component++) {
        cut through = cut_along(own, component, 0, 1);
        if (solver->rank == 2) {
            UD_TRY(draw_pair(own, through, component, component));
        } else {
            draw_curve(own, &through, CLI_INTENSITY, component);
            draw_curve(own, &through, CLI_PHASE, component);
        }
    }
    return has_spectrum(solver) ? draw_spectrum(own) : UNDULA_OK;
}

undula_status cli_wave_plot(FILE *stream, const cli_wave_run *run)
{
    const ud_wave_solver *solver = run->solver;
    plot own = {
        .run = run,
        .figure = {.stream = stream, .kind = solver->rank == 1 ? CLI_CURVES : CLI_PICTURES}};
    own.labels = cli_wave_labels_of(run);
    ud_text title = {0};
    cli_wave_figure_title(run, &title);
    cli_figure_begin(&own.figure, ud_text_string(&title),
                     solver->rank == 3 ? 2 : solver->components, has_spectrum(solver) ? 3 : 2);
    undula_status status = ud_text_status(&title);
    ud_text_free(&title);
    UD_TRY(status);
    UD_TRY(draw_panels(&own));
    cli_figure_end(&own.figure);
    return UNDULA_OK;
}
