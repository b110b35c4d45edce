/* undula wave: propagates a field, or relaxes it to a ground state, and writes what was asked for.
 */
#include <string.h>
#include <unistd.h>

#include "cli/outputs.h"
#include "cli/terminal.h"
#include "cli/wave_plot.h"
#include "cli/wave_print.h"
#include "cli/wave_scan.h"
#include "cli/wave_sink.h"
#include "cli/wave_start.h"
#include "runtime/job.h"
#include "wave/model/settings.h"

typedef struct file_flags {
    const char *save_snapshots, *save_measures, *plot;
} file_flags;

static const ud_option file_table[] = {
    UD_OPTION(file_flags, save_snapshots, TEXT,
              .help = "A .npy file for the fields at --snapshots, along its first axis."),
    UD_OPTION(file_flags, save_measures, TEXT,
              .help = "A CSV file for the power, peak, centre and width, after every step or as "
                      "--measure-every says."),
    UD_OPTION(file_flags, plot, TEXT,
              .help = "An SVG file for the intensity and phase of the final field, or of a batch's "
                      "first member."),
};

static const ud_option_group file_group = UD_OPTION_GROUP("Files", file_flags, file_table);

/* The library writes the last itself. */
enum { FIELD, SNAPSHOTS, MEASURES, PLOT, CHECKPOINT, FILES };

static const char *const flag_of[FILES] = {"--output", "--save-snapshots", "--save-measures",
                                           "--plot", "--checkpoint"};

typedef struct invocation {
    cli_wave_run run;
    cli_wave_start start;
    const char *paths[FILES];
    ud_output outputs[CHECKPOINT];
    ud_shard shard;
    ud_ranks alone;
    ud_wave_errand errand;
    cli_wave_sink sink;
} invocation;

static undula_status check_records(const invocation *own, const ud_wave_record_settings *record)
{
    for (size_t file = SNAPSHOTS; file < FILES; file++)
        if (own->paths[file] && strcmp(own->paths[file], "-") == 0)
            return ud_fail(UNDULA_EINVAL, "%s takes the name of a file, not -", flag_of[file]);
    if ((record->snapshots.dtype != 0) != (own->paths[SNAPSHOTS] != NULL))
        return ud_fail(
            UNDULA_EINVAL,
            "--snapshots POSITIONS and --save-snapshots FILE.npy go together; give both");
    if (record->measure_every && !own->paths[MEASURES] && !own->run.call->json)
        return ud_fail(UNDULA_EINVAL, "--measure-every needs --save-measures FILE.csv or --json");
    return cli_check_plot_name(own->paths[PLOT]);
}

static undula_status refuse_overwriting(const invocation *own, const char *input, const char *name)
{
    for (size_t file = 0; file < FILES; file++)
        if (ud_same_file(input, own->paths[file]))
            return ud_fail(UNDULA_EINVAL,
                           "%s would overwrite %s, which is the %s; name another file",
                           flag_of[file], input, name);
    return UNDULA_OK;
}

static undula_status name_files(invocation *own, const char *input)
{
    const cli_call *call = own->run.call;
    const file_flags *flags = ud_options_values(call->options, &file_group);
    const ud_wave_record_settings *record =
        ud_options_values(call->options, &ud_wave_record_options);
    const char *paths[FILES] = {call->output, flags->save_snapshots, flags->save_measures,
                                flags->plot, record->checkpoint};
    memcpy(own->paths, paths, sizeof paths);
    UD_TRY(check_records(own, record));
    UD_TRY(refuse_overwriting(own, input, "input"));
    for (size_t i = 0; i < call->array_count; i++)
        UD_TRY(refuse_overwriting(own, call->arrays[i].path, call->arrays[i].name));
    UD_TRY(ud_shard_parse(record->shard, &own->shard));
    if (call->output && !ud_output_is_stream(call->output)) own->errand.output = call->output;
    if (own->shard.count && !own->errand.output && !record->checkpoint)
        return ud_fail(UNDULA_EINVAL, "a shard keeps its members beside the output; give every "
                                      "shard the same --output FILE.npy");
    return cli_check_outputs_differ(flag_of, paths, FILES);
}

static double bytes_of(const undula_array *array)
{
    double bytes = (double)ud_dtype_bytes(array->dtype);
    for (int axis = 0; axis < array->rank; axis++) bytes *= (double)array->shape[axis];
    return bytes;
}

static bool runs_in_place(const invocation *own)
{
    const undula_array *start = &own->start.array, *field = &own->run.field;
    return start->dtype == field->dtype && start->rank == field->rank;
}

/* With the solver's working copy and the snapshots, so that a refusal comes before any work. */
static undula_status reserve(const invocation *own)
{
    const cli_wave_run *run = &own->run;
    const undula_array *snapshots = cli_wave_array(run->call, "snapshots");
    double fields = 2 + (snapshots->dtype ? (double)ud_array_count(snapshots) : 0);
    double bytes = fields * bytes_of(&run->field);
    if (!runs_in_place(own)) bytes += bytes_of(&own->start.array);
    if (own->paths[PLOT]) bytes += cli_wave_plot_bytes(run);
    ud_label what;
    ud_format(what.text, sizeof what.text, "a run of shape %s", ud_shape_label(&run->field).text);
    ud_job job;
    undula_status status =
        ud_job_begin(&job, run->call->options, "wave", undula_wave_options_create);
    if (!status)
        status = ud_job_reserve(&job, bytes, 0, what.text,
                                "use fewer points, members or snapshots, or single precision");
    return ud_job_end(&job, status, NULL);
}

/* Everything that can be refused before the field takes any memory. */
static undula_status prepare(invocation *own)
{
    cli_wave_run *run = &own->run;
    const cli_call *call = run->call;
    if (call->operand_count > 0)
        return ud_fail(UNDULA_EINVAL, "'%s' is not a flag; name the field's file with --input",
                       ud_quoted(call->operands[0]).text);
    const cli_wave_start_flags *flags = ud_options_values(call->options, &cli_wave_start_options);
    run->solver = ud_wave_solver_of(call->options);
    run->is_ground_state = flags->ground_state;
    UD_TRY(ud_wave_solver_check(call->options));
    UD_TRY(name_files(own, flags->input));
    UD_TRY(cli_wave_start_open(run, &own->start));
    UD_TRY(ud_wave_window_read(call->options, run->window));
    run->field = own->start.array;
    run->field.dtype = ud_complex_dtype(ud_dtype_precision(run->field.dtype));
    UD_TRY(cli_wave_plan_batch(run));
    bool is_batch = cli_wave_member_count(run) > 1;
    run->ranks = is_batch ? call->ranks : &own->alone;
    run->is_lean = run->ranks->count > 1 || own->shard.count ||
                   (is_batch && ud_wave_has_pieces(own->errand.output, own->paths[CHECKPOINT]));
    if (!run->is_lean && !call->ranks->rank) UD_TRY(reserve(own));
    if (call->ranks->rank || own->shard.count) return UNDULA_OK;
    for (size_t file = 0; file < CHECKPOINT; file++)
        if (own->paths[file]) UD_TRY(cli_output_open(own->paths[file], &own->outputs[file]));
    return UNDULA_OK;
}

/* The summary of each member and component comes from the measures at both ends. */
static undula_status ask_for_measures(const invocation *own)
{
    const cli_wave_run *run = &own->run;
    bool has_parts = run->field.rank > (int)run->solver->rank && run->field.rank < UNDULA_MAX_RANK;
    if (ud_options_given(run->call->options, "measure_every")) return UNDULA_OK;
    if (!own->paths[MEASURES] && !has_parts) return UNDULA_OK;
    return undula_options_set_integer(run->call->options, "measure_every",
                                      own->paths[MEASURES] ? 1 : UD_WAVE_ENDS_ONLY);
}

/* Adds the file to a message that blames the array read from it. */
static undula_status blame_file(const invocation *own, undula_status status)
{
    const cli_call *call = own->run.call;
    const char *cause = undula_last_error_cause();
    const char *path = strcmp(cause, "input") == 0 ? own->start.flags->input : NULL;
    for (size_t i = 0; i < call->array_count; i++)
        if (strcmp(cause, call->arrays[i].name) == 0) path = call->arrays[i].path;
    return path ? ud_fail(status, "%s: %s", ud_input_name(path), undula_last_error()) : status;
}

static undula_status solve(invocation *own)
{
    cli_wave_run *run = &own->run;
    UD_TRY(ask_for_measures(own));
    UD_TRY(cli_wave_start_fill(run, &own->start));
    const undula_array in = own->start.array;
    if (run->is_lean) {
        own->sink = (cli_wave_sink){run, &own->outputs[FIELD], &own->outputs[SNAPSHOTS],
                                    .keeps_first_member = own->paths[PLOT]};
        cli_wave_sink_offer(&own->sink, &own->errand);
    } else if (runs_in_place(own)) {
        run->field.data = in.data;
        own->start.array.data = NULL;
    } else {
        UD_TRY(ud_array_allocate(&run->field));
    }
    UD_TRY(undula_wave_create(&run->wave));
    if (own->paths[CHECKPOINT] || (run->is_lean && own->errand.output))
        cli_terminal_stop_gently(run->call->options);
    own->errand.relaxes = run->is_ground_state;
    own->errand.program = run->ranks;
    undula_status status =
        ud_wave_run_errand(run->wave, run->call->options, &in, &run->field, &own->errand);
    if (status) return blame_file(own, status);
    for (size_t i = 0; i < CLI_MEASURES; i++)
        UD_TRY(undula_wave_take(run->wave, cli_wave_measure_name(i), &run->measures[i]));
    return undula_wave_take(run->wave, "chemical_potential", &run->chemical_potential);
}

static undula_status write_snapshots(FILE *stream, undula_wave *wave)
{
    undula_array snapshots;
    UD_TRY(undula_wave_take(wave, "snapshots", &snapshots));
    if (!snapshots.dtype)
        return ud_fail(UNDULA_EINVAL, "this run keeps no snapshots; leave out --snapshots");
    ud_npy_write(stream, &snapshots);
    undula_array_free(&snapshots);
    return UNDULA_OK;
}

static undula_status write_files(invocation *own)
{
    const ud_output *to = own->outputs;
    bool has_fields = !own->errand.has_sunk;
    if (!has_fields) own->run.field.data = own->sink.first_member.data; /* all that a plot reads */
    if (!has_fields) own->sink.first_member.data = NULL;
    if (has_fields && to[SNAPSHOTS].stream)
        UD_TRY(write_snapshots(to[SNAPSHOTS].stream, own->run.wave));
    if (to[MEASURES].stream) cli_wave_write_measures(to[MEASURES].stream, &own->run);
    if (to[PLOT].stream) UD_TRY(cli_wave_plot(to[PLOT].stream, &own->run));
    if (has_fields && to[FIELD].stream) ud_npy_write(to[FIELD].stream, &own->run.field);
    return UNDULA_OK;
}

/* On rank 0, once the outputs are safe. */
static undula_status conclude(const invocation *own)
{
    const char *journal = own->errand.journal.data;
    if (own->shard.count) return cli_wave_print_shard(&own->run, own->shard, journal);
    if (journal && !own->paths[CHECKPOINT]) unlink(journal);
    return cli_wave_print(&own->run);
}

static undula_status run_wave(const cli_call *call)
{
    invocation own = {.run = {.call = call}, .alone = UD_ALONE};
    bool is_first = call->ranks->rank == 0;
    undula_status status = prepare(&own);
    if (!status && (is_first || own.run.ranks->count > 1)) status = solve(&own);
    if (!status) status = write_files(&own);
    status = cli_outputs_close(own.outputs, UD_COUNT(own.outputs), status);
    if (!status && is_first) status = conclude(&own);

    ud_text_free(&own.errand.journal);
    undula_array_free(&own.sink.first_member);
    undula_wave_destroy(own.run.wave);
    for (size_t i = 0; i < CLI_MEASURES; i++) undula_array_free(&own.run.measures[i]);
    undula_array_free(&own.run.chemical_potential);
    undula_array_free(&own.run.field);
    cli_wave_start_close(&own.start);
    return status;
}

const cli_command cli_wave_command = {
    .name = "wave",
    .summary = "Propagate light or a condensate under the nonlinear Schrödinger equation.",
    .usage = "[--solver NAME] (--input FILE.npy | --waist W) --window W --z Z [OPTIONS]",
    .examples =
        "A beam through a defocusing cell, and the ground state of atoms in a trap:\n"
        "  undula wave --waist 1e-3 --power 1 --window 8e-3 --n2 -1e-9 --z 0.01 --plot beam.svg\n"
        "  undula wave --solver gpe --ground-state --waist 2e-6 --atoms 1e4 --g 1e-11 \\\n"
        "      --window 20e-6 --potential trap.npy --output ground.npy\n"
        "\n"
        "A list of values for a parameter is a scan, in one run. Each list adds an axis to the "
        "field, in the\n"
        "order given, so this output has the shape (3, 2, 256, 256):\n"
        "  undula wave --waist 1e-3 --nx 256 --window 8e-3 --z 0.01 --power 0.1,0.2,0.4 \\\n"
        "      --n2 -1e-9,1e-9 --output scan.npy\n",
    .output_help = "Write the final field to this .npy file; - is standard output.",
    .create_options = undula_wave_options_create,
    .first_flags = &cli_wave_start_options,
    .flags = &file_group,
    .runs_on_every_rank = true,
    .run = run_wave,
};
