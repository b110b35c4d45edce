#include "cli/wave_start.h"

#include <math.h>
#include <string.h>

#include "cli/wave_scan.h"
#include "runtime/job.h"
#include "wave/stack.h"

enum { DEFAULT_SIDE = 1024, DEFAULT_SIDE_3D = 128 };

#define START(...) UD_OPTION(cli_wave_start_flags, __VA_ARGS__)
#define SIDES "[1, 1000000000]"
static const ud_option start_table[] = {
    START(input, TEXT,
          .help = "A .npy file with the field, in V/m for light; - is standard input. Its axes are "
                  "any of a batch, then two components for cnlse and ddgpe, then (NX), (NY, NX) "
                  "or (NY, NX, NZ)."),
    START(waist, REAL, .range = "(0, inf)",
          .help = "Or start from exp(-r^2 / waist^2) in each component, with the waist in m. Needs "
                  "--power, --energy or --atoms. Without --input, ddgpe starts empty."),
    START(duration, REAL, .range = "(0, inf)",
          .help = "For nlse_3d: that Gaussian times exp(-t^2 / duration^2), in s."),
    START(nx, INTEGER, .range = SIDES,
          .help = "Points along x, without --input. Default: as in the file of a potential or "
                  "another parameter; or else 1024, or 128 on three axes."),
    START(ny, INTEGER, .range = SIDES, .help = "Default: as in such a file, or as along x."),
    START(nz, INTEGER, .range = SIDES, .help = "Along the third axis, with the same default."),
    START(ground_state, BOOL, .initial = "false",
          .help = "Do not propagate, but relax the start in imaginary time to a stationary state."),
};

const ud_option_group cli_wave_start_options =
    UD_OPTION_GROUP("The start", cli_wave_start_flags, start_table);

static bool has_time_axis(const ud_wave_solver *solver)
{
    return strchr(solver->axes, 't') != NULL;
}

static undula_status check_flags(const cli_wave_run *run, const cli_wave_start_flags *flags)
{
    const ud_wave_solver *solver = run->solver;
    bool has_waist = !isnan(flags->waist), has_duration = !isnan(flags->duration);
    if (!solver->norm && has_waist)
        return ud_fail(UNDULA_EINVAL,
                       "%s has no --waist: it starts from --input or empty, and --pump FILE.npy "
                       "shapes its drive",
                       solver->name);
    if (!solver->norm && flags->ground_state && !flags->input)
        return ud_fail(UNDULA_EINVAL,
                       "an empty cavity has no ground state; give a guess with --input FILE.npy");
    if (solver->norm && (flags->input != NULL) == has_waist)
        return ud_fail(UNDULA_EINVAL, "give either --input FILE.npy or --waist METRES");
    if (flags->input && (flags->nx || flags->ny || flags->nz))
        return ud_fail(UNDULA_EINVAL,
                       "--nx, --ny and --nz go with --waist; a file brings its own grid");
    if ((flags->ny && solver->rank < 2) || (flags->nz && solver->rank < 3))
        return ud_fail(UNDULA_EINVAL,
                       "a field of %s has the shape %s; leave out %s, or choose another --solver",
                       solver->name, solver->shape, flags->nz ? "--nz" : "--ny");
    if (has_duration != (has_waist && has_time_axis(solver)))
        return ud_fail(UNDULA_EINVAL,
                       has_duration ? "--duration goes with --waist and --solver nlse_3d; for the "
                                      "length of a run, give --z or --time"
                                    : "for nlse_3d, --waist needs --duration, the pulse's in s");
    if (has_waist && !ud_options_given(run->call->options, solver->norm))
        return ud_fail(UNDULA_EINVAL, "--waist needs --%s%s%s, to which the Gaussian is scaled",
                       solver->norm, *solver->norm_unit ? " in" : "", solver->norm_unit);
    return UNDULA_OK;
}

/* Standard input reaches rank 0 alone. */
static bool is_passed_on(const ud_ranks *ranks, const cli_wave_start *start)
{
    return ranks->count > 1 && strcmp(start->flags->input, "-") == 0;
}

static undula_status open_file(const cli_wave_run *run, cli_wave_start *start)
{
    const char *path = start->flags->input;
    const cli_call *call = run->call;
    for (size_t i = 0; i < call->array_count; i++)
        if (call->arrays[i].path && strcmp(call->arrays[i].path, "-") == 0 &&
            strcmp(path, "-") == 0)
            return ud_fail(UNDULA_EINVAL, "standard input cannot bring both the field and %s",
                           call->arrays[i].name);
    if (!is_passed_on(call->ranks, start) || !call->ranks->rank)
        UD_TRY(ud_npy_open(path, &start->file));
    start->array = start->file.header.array;
    if (is_passed_on(call->ranks, start))
        UD_TRY(ud_ranks_broadcast(call->ranks, 0, &start->array, sizeof start->array));
    const ud_wave_solver *solver = run->solver;
    bool lacks_pair = solver->components > 1 && ud_wave_extent(&start->array, solver->rank) != 2;
    if (start->array.rank >= (int)solver->rank && !lacks_pair) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "%s has the shape %s, but a field of %s has the shape %s, after any axes of a "
                   "batch; reshape it, or choose another --solver",
                   ud_input_name(path), ud_shape_label(&start->array).text, solver->name,
                   solver->shape);
}

/* Along an axis of wave/grid.h; 0 if no parameter varies along it. */
static int64_t side_in_files(const cli_call *call, size_t axis)
{
    for (size_t i = 0; i < call->array_count; i++) {
        const char *name = call->arrays[i].name;
        const undula_array *array = cli_wave_array(call, name);
        bool is_frames = strcmp(name, "potential_frames") == 0;
        bool is_map = is_frames ? (int)axis + 1 < array->rank : cli_wave_is_parameter(name);
        if (call->arrays[i].path && is_map && ud_wave_extent(array, axis) > 1)
            return (int64_t)ud_wave_extent(array, axis);
    }
    return 0;
}

static void shape_own_field(const cli_wave_run *run, cli_wave_start *start)
{
    const ud_wave_grid grid = {.rank = run->solver->rank};
    undula_array *array = &start->array;
    *array =
        (undula_array){.dtype = ud_complex_dtype(ud_run_precision(run->call->options, UD_DOUBLE)),
                       .rank = cli_wave_member_rank(run->solver),
                       .shape = {(int64_t)run->solver->components}};
    const int64_t asked[UD_WAVE_AXES] = {start->flags->nx, start->flags->ny, start->flags->nz};
    int64_t otherwise = grid.rank == 3 ? DEFAULT_SIDE_3D : DEFAULT_SIDE;
    for (size_t spoken = 0; spoken < UD_MIN(grid.rank, UD_WAVE_AXES); spoken++) {
        size_t axis = ud_wave_axis_of(&grid, spoken);
        int64_t side = asked[spoken] ? asked[spoken] : side_in_files(run->call, axis);
        if (!side) side = otherwise;
        if (spoken == 0) otherwise = side;
        array->shape[(size_t)array->rank - 1 - axis] = side;
    }
}

undula_status cli_wave_start_open(const cli_wave_run *run, cli_wave_start *start)
{
    start->flags = ud_options_values(run->call->options, &cli_wave_start_options);
    UD_TRY(check_flags(run, start->flags));
    if (start->flags->input) return open_file(run, start);
    shape_own_field(run, start);
    return UNDULA_OK;
}

static bool is_time(const cli_wave_run *run, size_t axis)
{
    return axis == 0 && has_time_axis(run->solver);
}

static double waist_along(const cli_wave_run *run, const cli_wave_start *start, size_t axis)
{
    return is_time(run, axis) ? start->flags->duration : start->flags->waist;
}

/* At the bound, 2% of the peak is left at the box's edge. The library takes such a field to fill
 * the box on purpose, and itself tells of one that is too narrow for the grid. */
static void warn_if_cut(const cli_wave_run *run, const cli_wave_start *start)
{
    const undula_options *options = run->call->options;
    ud_monitor monitor;
    ud_monitor_start(&monitor, ud_options_callbacks(options), ud_run_is_quiet(options));
    for (size_t axis = 0; axis < run->solver->rank; axis++) {
        double waist = waist_along(run, start, axis);
        if (ud_wave_extent(&start->array, axis) == 1 || waist <= run->window[axis] / 4) continue;
        ud_notice(&monitor, "the box cuts off a Gaussian of %s %g %s; widen --window",
                  is_time(run, axis) ? "duration" : "waist", waist, is_time(run, axis) ? "s" : "m");
        return;
    }
}

static double profile(const cli_wave_run *run, const cli_wave_start *start, size_t axis,
                      size_t index)
{
    if (axis >= run->solver->rank) return 1;
    size_t size = ud_wave_extent(&start->array, axis);
    double position = ud_wave_coordinate(index % size, size) * run->window[axis];
    position /= waist_along(run, start, axis);
    return exp(-position * position);
}

/* Every row is a multiple of the profile along it, which the last row holds until its own turn. */
static void fill_gaussian(const cli_wave_run *run, cli_wave_start *start)
{
    undula_array *array = &start->array;
    ud_precision precision = ud_dtype_precision(array->dtype);
    size_t width = ud_wave_extent(array, 0), rows = ud_array_count(array) / width;
    size_t last = (rows - 1) * width;
    for (size_t i = 0; i < width; i++)
        ud_real_put(array->data, precision, 2 * (last + i), profile(run, start, 0, i));
    for (size_t row = 0; row < rows; row++) {
        double factor =
            profile(run, start, 1, row) * profile(run, start, 2, row / ud_wave_extent(array, 1));
        for (size_t i = 0; i < width; i++)
            ud_real_put(array->data, precision, 2 * (row * width + i),
                        factor * ud_array_real(array, last + i));
    }
}

static undula_status read_file(const cli_wave_run *run, cli_wave_start *start)
{
    undula_array *array = &start->array;
    if (!is_passed_on(run->ranks, start))
        return run->is_lean && ud_npy_map(&start->file, array) ? UNDULA_OK
                                                               : ud_npy_load(&start->file, array);
    UD_TRY(run->ranks->rank ? ud_array_allocate(array) : ud_npy_load(&start->file, array));
    return ud_ranks_broadcast(run->ranks, 0, array->data,
                              ud_array_count(array) * ud_dtype_bytes(array->dtype));
}

undula_status cli_wave_start_fill(const cli_wave_run *run, cli_wave_start *start)
{
    undula_array *array = &start->array;
    if (start->flags->input) return read_file(run, start);
    UD_TRY(ud_array_allocate(array));
    memset(array->data, 0, ud_array_count(array) * ud_dtype_bytes(array->dtype));
    if (isnan(start->flags->waist)) return UNDULA_OK;
    if (!run->is_ground_state) warn_if_cut(run, start); /* a guess may have any shape */
    fill_gaussian(run, start);
    return UNDULA_OK;
}

void cli_wave_start_close(cli_wave_start *start)
{
    if (!start->file.map) undula_array_free(&start->array);
    ud_npy_close(&start->file);
}
