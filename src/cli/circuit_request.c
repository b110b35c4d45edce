#include "cli/circuit_request.h"

#include <string.h>

#include "circuit/shots/long_runs.h"
#include "cli/outputs.h"

static const ud_option flag_table[] = {
    UD_OPTION(cli_circuit_flags, observable, TEXT,
              .help = "Give this expectation value instead of counts: of a Pauli label, as ZZI "
                      "with qubit 0 rightmost or 'Z0 Z57', or of a sum, as '0.5 ZZI - 2 X0 X2'. "
                      "It may be repeated."),
    UD_OPTION(cli_circuit_flags, input, TEXT,
              .help = "NAME=VALUE, for one of the circuit's inputs. Repeat it for each."),
    UD_OPTION(cli_circuit_flags, amplitudes, TEXT,
              .help = "Give the amplitudes of these basis states, as 000,101 with qubit 0 "
                      "rightmost. It may be repeated."),
    UD_OPTION(cli_circuit_flags, plot, TEXT,
              .help = "An SVG file for the histogram of the outcomes."),
    UD_OPTION(cli_circuit_flags, save_detectors, TEXT, .aliases = "detectors",
              .help = "Write a Stim circuit's detectors to this file, or - for standard output: a "
                      "row of bits for each shot."),
    UD_OPTION(
        cli_circuit_flags, save_logicals, TEXT, .aliases = "logicals",
        .help = "The same for its observables. Under the name given to --save-detectors, they end "
                "each of its rows."),
    UD_OPTION(cli_circuit_flags, save_records, TEXT, .aliases = "records",
              .help = "The same for any circuit's classical bits, from the first."),
    UD_OPTION(cli_circuit_flags, format, CHOICE, .initial = "auto", .range = "auto|01|b8",
              .help = "Of those rows: lines of 0 and 1, or eight bits to a byte with the low bit "
                      "first. auto is b8 if the first of the files ends in .b8."),
};

const ud_option_group cli_circuit_flag_group =
    UD_OPTION_GROUP("Questions", cli_circuit_flags, flag_table);

enum { FORMAT_AUTO, FORMAT_01, FORMAT_B8 };

static const char *const file_flags[FILE_COUNT] = {"--output", "--plot", "--save-detectors",
                                                   "--save-logicals", "--save-records"};

/* The flag, if one was given, that only outcomes can answer. */
static const char *flag_for_outcomes(const cli_circuit_request *own)
{
    if (own->settings->probabilities) return "--probabilities";
    if (own->settings->memory) return "--memory";
    return own->given->plot ? "--plot" : NULL;
}

/* The first of the files with a row for each shot; or FILE_COUNT. */
static size_t first_row_file(const cli_circuit_request *own)
{
    size_t k = DETECTORS_FILE;
    while (k < FILE_COUNT && !own->paths[k]) k++;
    return k;
}

static undula_status refuse_more_than_one_question(const cli_circuit_request *own)
{
    const size_t rows = first_row_file(own);
    if (own->settings->analyze && own->wants_state && own->wants_outcomes_or_values)
        return ud_fail(UNDULA_EINVAL, "--analyze takes one question; ask for the state by itself");
    if (rows == FILE_COUNT && own->given->format != FORMAT_AUTO)
        return ud_fail(UNDULA_EINVAL,
                       "--format needs --save-detectors, --save-logicals or --save-records");
    const char *other = own->call->output        ? "--output"
                        : own->given->amplitudes ? "--amplitudes"
                        : own->given->observable ? "--observable"
                                                 : flag_for_outcomes(own);
    if (own->given->save_records && rows != RECORDS_FILE) other = "--save-records";
    if (rows == FILE_COUNT || !other) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s and %s ask different questions; ask in two runs",
                   file_flags[rows], other);
}

static undula_status refuse_contradictions(const cli_circuit_request *own)
{
    const cli_circuit_flags *given = own->given;
    UD_TRY(refuse_more_than_one_question(own));
    if (given->observable && flag_for_outcomes(own))
        return ud_fail(UNDULA_EINVAL,
                       "--observable gives a value, and %s is for outcomes; ask in two runs",
                       flag_for_outcomes(own));
    if (own->settings->gradient && !given->observable)
        return ud_fail(UNDULA_EINVAL, "--gradient needs an --observable to take the gradient of");
    if (own->settings->collapse && !own->call->output && !given->amplitudes)
        return ud_fail(UNDULA_EINVAL, "--collapse gives a state; add --output or --amplitudes");
    if (own->settings->collapse && (given->observable || flag_for_outcomes(own)))
        return ud_fail(UNDULA_EINVAL, "--collapse follows one shot; ask for %s in another run",
                       given->observable ? "--observable" : flag_for_outcomes(own));
    if (own->settings->memory && own->settings->probabilities)
        return ud_fail(UNDULA_EINVAL,
                       "--memory lists shots, and --probabilities takes none; leave one out");
    if (given->input && ud_options_given(own->call->options, "inputs"))
        return ud_fail(UNDULA_EINVAL, "--input and --inputs both give the inputs; use one of them");
    return UNDULA_OK;
}

static undula_status check_files(const cli_circuit_request *own)
{
    const cli_call *call = own->call;
    const char *plot = own->given->plot, *const *paths = own->paths;
    if (plot && strcmp(plot, "-") == 0)
        return ud_fail(UNDULA_EINVAL, "--plot takes the name of a file");
    const char *noise = own->settings->noise;
    if (noise && strcmp(noise, "-") == 0 && call->ranks->count > 1)
        return ud_fail(UNDULA_EINVAL, "every rank reads the noise model, but standard input "
                                      "reaches rank 0 alone; name a file");
    UD_TRY(cli_check_plot_name(plot));
    UD_TRY(cli_check_outputs_differ(file_flags, paths, FILE_COUNT));

    static const char *const roles[] = {"circuit", "noise model", "inputs", "checkpoint"};
    const ud_long_run_settings *long_run = ud_options_values(call->options, &ud_long_run_options);
    const char *sources[] = {call->operands[0], own->settings->noise,
                             call->array_count ? call->arrays[0].path : NULL, long_run->checkpoint};
    for (size_t k = 0; k < FILE_COUNT; k++)
        for (size_t i = 0; i < UD_COUNT(sources); i++)
            if (ud_same_file(sources[i], paths[k]))
                return ud_fail(UNDULA_EINVAL,
                               "%s is both the %s and the output; give %s its own file", paths[k],
                               roles[i], file_flags[k]);
    return UNDULA_OK;
}

static void list_paths(cli_circuit_request *own)
{
    const cli_circuit_flags *given = own->given;
    const char *paths[] = {own->call->output, given->plot, given->save_detectors,
                           given->save_logicals, given->save_records};
    if (given->save_detectors && given->save_logicals &&
        strcmp(given->save_detectors, given->save_logicals) == 0)
        paths[LOGICALS_FILE] = NULL;
    memcpy((void *)own->paths, (void *)paths, sizeof own->paths);
}

undula_status cli_circuit_request_read(const cli_call *call, cli_circuit_request *request)
{
    if (call->operand_count != 1)
        return ud_fail(UNDULA_EINVAL,
                       "give one OpenQASM or Stim file, or - for standard input; not %d",
                       call->operand_count);
    const cli_circuit_flags *given = ud_options_values(call->options, &cli_circuit_flag_group);
    *request =
        (cli_circuit_request){call, given, ud_options_values(call->options, &ud_circuit_options),
                              .wants_state = call->output || given->amplitudes};
    request->wants_outcomes_or_values =
        !request->settings->collapse &&
        (!request->wants_state || given->observable || flag_for_outcomes(request) ||
         ud_options_given(call->options, "shots"));
    list_paths(request);
    const size_t rows = first_row_file(request);
    request->wants_rows = rows < FILE_COUNT;
    const char *dot = request->wants_rows ? strrchr(request->paths[rows], '.') : NULL;
    request->is_packed = given->format == FORMAT_AUTO ? dot && ud_same_word(dot, strlen(dot), ".b8")
                                                      : given->format == FORMAT_B8;
    UD_TRY(refuse_contradictions(request));
    return check_files(request);
}
