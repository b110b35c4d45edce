/* undula wave: propagates a field from a .npy file, or a Gaussian beam. */
#include "undula/wave.h"

#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "formats/npy.h"
#include "runtime/job.h"
#include "wave/model/solver.h"

typedef struct input_flags {
    const char *input;
    double waist;
    int64_t nx, ny;
} input_flags;

static const ud_option input_table[] = {
    UD_OPTION(input_flags, input, TEXT,
              .help = "A .npy file with the field in V/m, of shape (NY, NX); - is standard input."),
    UD_OPTION(input_flags, waist, REAL, .range = "(0, inf)",
              .help = "Start from the Gaussian exp(-r^2 / waist^2) instead, with the waist in m. "
                      "Needs --power."),
    UD_OPTION(input_flags, nx, INTEGER, .initial = "1024", .range = "[1, 1000000000]",
              .help = "Points of the Gaussian's grid along x."),
    UD_OPTION(input_flags, ny, INTEGER, .range = "[1, 1000000000]",
              .help = "Points of the Gaussian's grid along y. Default: as along x."),
};

static const ud_option_group input_group = UD_OPTION_GROUP("Input", input_flags, input_table);

static undula_status check_usage(const cli_call *call, const input_flags *flags)
{
    if (call->operand_count > 0)
        return ud_fail(UNDULA_EINVAL, "'%s' is not a flag; name the field's file with --input",
                       ud_excerpt(call->operands[0], strlen(call->operands[0])).text);
    if ((flags->input != NULL) == !isnan(flags->waist))
        return ud_fail(UNDULA_EINVAL, "give either --input FILE.npy or --waist METRES");
    if (flags->input && (ud_options_given(call->options, "nx") || flags->ny))
        return ud_fail(UNDULA_EINVAL, "--nx and --ny go with --waist; a file brings its own grid");
    if (!flags->input && !ud_options_given(call->options, "power"))
        return ud_fail(UNDULA_EINVAL, "--waist needs --power, the beam's power in watts");
    return UNDULA_OK;
}

/* Leaves room for the solver's own copy too, so that a refusal comes before any work. */
static undula_status allocate_field(const undula_options *options, undula_array *field)
{
    double bytes = (double)field->shape[0] * (double)field->shape[1];
    bytes *= 2 * (double)ud_dtype_bytes(field->dtype);
    ud_job job;
    undula_status status = ud_job_begin(&job, options, "wave", undula_wave_options_create);
    if (!status) status = ud_job_reserve(&job, bytes, 0, "this grid", "lower --nx and --ny");
    UD_TRY(ud_job_end(&job, status, NULL));
    return ud_array_allocate(field);
}

static double gaussian_profile(size_t index, size_t size, double window, double waist)
{
    double position = ((double)index / (double)size - 0.5) * window / waist;
    return exp(-position * position);
}

/* At either bound, about 1% of the peak is left at the edge of the box or of the spectrum. */
static void warn_if_misfit(const undula_options *options, const undula_array *field,
                           const double window[UD_WAVE_AXES], double waist)
{
    ud_monitor monitor;
    ud_monitor_start(&monitor, ud_options_callbacks(options), ud_run_is_quiet(options));
    bool cut = false, coarse = false;
    for (int axis = 0; axis < 2; axis++) {
        double points = (double)field->shape[1 - axis];
        cut |= points > 1 && waist > window[axis] / 4;
        coarse |= points > 1 && waist < 1.4 * window[axis] / points;
    }
    if (cut)
        ud_notice(&monitor, "the box cuts off a Gaussian of waist %g m; widen --window", waist);
    if (coarse)
        ud_notice(&monitor,
                  "the grid is too coarse for a Gaussian of waist %g m; raise --nx and --ny, or "
                  "narrow --window",
                  waist);
}

static undula_status make_gaussian(const undula_options *options, const input_flags *flags,
                                   undula_array *field)
{
    double window[UD_WAVE_AXES];
    UD_TRY(ud_wave_window_read(options, window));
    ud_precision precision = ud_run_precision(options, UD_DOUBLE);
    *field = (undula_array){.dtype = ud_complex_dtype(precision),
                            .rank = 2,
                            .shape = {flags->ny ? flags->ny : flags->nx, flags->nx}};
    UD_TRY(allocate_field(options, field));
    warn_if_misfit(options, field, window, flags->waist);
    size_t width = (size_t)field->shape[1], height = (size_t)field->shape[0];
    for (size_t y = 0; y < height; y++) {
        double row = gaussian_profile(y, height, window[1], flags->waist);
        for (size_t x = 0; x < width; x++) {
            double value = row * gaussian_profile(x, width, window[0], flags->waist);
            ud_real_put(field->data, precision, 2 * (y * width + x), value);
            ud_real_put(field->data, precision, 2 * (y * width + x) + 1, 0);
        }
    }
    return UNDULA_OK;
}

/* A complex field is propagated in place; a real one needs a complex array for the result. */
static undula_status propagate(const cli_call *call, const input_flags *flags, undula_wave *wave,
                               const undula_array *field, undula_array *result)
{
    *result = *field;
    if (!ud_dtype_is_complex(field->dtype)) {
        result->dtype = ud_complex_dtype(ud_dtype_precision(field->dtype));
        UD_TRY(allocate_field(call->options, result));
    }
    undula_status status = undula_wave_propagate(wave, call->options, field, result);
    if (status && flags->input && strcmp(undula_last_error_cause(), "input") == 0)
        return ud_fail(status, "%s: %s", ud_input_name(flags->input), undula_last_error());
    return status;
}

static undula_status print_summary(const cli_call *call, const undula_wave *wave,
                                   const undula_array *result)
{
    const undula_wave_summary *summary = undula_wave_summarize(wave);
    json_t *object = NULL;
    if (call->json) {
        object = json_pack("{s[II] sI sf sf sf}", "shape", (json_int_t)result->shape[0],
                           (json_int_t)result->shape[1], "steps", (json_int_t)summary->steps,
                           "delta_z", summary->delta_z, "power_in", summary->power_in, "power_out",
                           summary->power_out);
    } else {
        fprintf(cli_results(call), "%lld x %lld points, %lld step%s, delta_z = %g m\n",
                (long long)result->shape[1], (long long)result->shape[0], (long long)summary->steps,
                summary->steps == 1 ? "" : "s", summary->delta_z);
        fprintf(cli_results(call), "power in %.7g W, out %.7g W\n", summary->power_in,
                summary->power_out);
    }
    return cli_print_result(call, object, undula_wave_report(wave));
}

static undula_status run_wave(const cli_call *call)
{
    const input_flags *flags = ud_options_values(call->options, &input_group);
    UD_TRY(check_usage(call, flags));
    undula_array field = {0}, result = {0};
    ud_output output = {0};
    undula_wave *wave = NULL;

    undula_status status = flags->input ? undula_array_read(flags->input, &field)
                                        : make_gaussian(call->options, flags, &field);
    if (!status && call->output) status = ud_output_open(call->output, &output);
    if (!status) status = undula_wave_create(&wave);
    if (!status) status = propagate(call, flags, wave, &field, &result);
    if (!status && call->output) ud_npy_write(output.stream, &result);
    status = ud_output_close(&output, status);
    if (!status) status = print_summary(call, wave, &result);

    undula_wave_destroy(wave);
    if (result.data != field.data) undula_array_free(&result);
    undula_array_free(&field);
    return status;
}

const cli_command cli_wave_command = {
    .name = "wave",
    .summary = "Propagate a beam under the nonlinear Schrödinger equation.",
    .usage = "(--input FILE.npy | --waist W --power P) --window W --z Z [OPTIONS]",
    .output_help = "Write the final field to this .npy file; - is standard output.",
    .create_options = undula_wave_options_create,
    .flags = &input_group,
    .run = run_wave,
};
