/* undula period: searches light curves, and prints their peaks. */
#include "undula/period.h"

#include "base/option_value.h"
#include "base/wording.h"
#include "cli/interrupts.h"
#include "cli/outputs.h"
#include "cli/period_plot.h"
#include "cli/period_print.h"
#include "period/batch/batch.h"
#include "period/batch/batch_records.h"
#include "period/batch/batch_text.h"

typedef struct period_flags {
    const char *save_periodogram, *plot;
} period_flags;

static const ud_option flag_table[] = {
    UD_OPTION(period_flags, save_periodogram, TEXT,
              .help = "A CSV file for the frequency, period, power and extras of every trial."),
    UD_OPTION(period_flags, plot, TEXT,
              .help = "An SVG file for the spectrum and the folded curve of each method."),
};

static const ud_option_group flags =
    UD_OPTION_GROUP("Files of one curve", period_flags, flag_table);

enum { SPECTRUM, PLOT, FILES };

typedef struct invocation {
    cli_call call; /* first, so that an invocation is a context for period_print.h */
    const period_flags *given;
    bool is_lone; /* one file with one curve */
    size_t method_count;
    ud_output files[FILES]; /* zeroed if not asked for */

    /* Of a lone curve. */
    undula_periodogram *periodograms[UD_METHOD_COUNT];
    undula_peaks *peaks[UD_METHOD_COUNT];
    size_t result_count;

    /* The last failure waits, since it is the command's own if there is nothing else. */
    undula_status failure;
    ud_text message;
} invocation;

static undula_status create_options(undula_options **out)
{
    UD_TRY(undula_period_options_create(out));
    return ud_options_attach(*out, &ud_batch_options);
}

static undula_status recall_failure(invocation *own)
{
    undula_status status = own->failure;
    own->failure = UNDULA_OK;
    return status ? ud_fail(status, "%s", ud_wording(&own->message)) : UNDULA_OK;
}

static undula_status take_row(void *context, const undula_period_batch_row *row,
                              ud_batch_task *task)
{
    invocation *own = context;
    if (recall_failure(own)) cli_print_error();
    if (row->status) {
        bool names_curve = own->is_lone || strstr(row->error, ud_input_name(row->key));
        ud_batch_clear(&own->message);
        ud_text_add(&own->message, "%s%s", names_curve ? "" : ud_curve_source(row->key).text,
                    row->error);
        own->failure = row->status;
        return UNDULA_OK;
    }
    FILE *stream = cli_results(&own->call);
    if (own->result_count && !own->call.json) fputc('\n', stream);
    cli_print_plainly(stream, row->json);
    if (!own->call.output && ferror(stream)) return cli_flush_results(); /* nothing would be kept */
    if (!own->is_lone) return UNDULA_OK;
    own->periodograms[own->result_count] = task->periodogram;
    own->peaks[own->result_count++] = task->peaks;
    const undula_report *report = task->periodogram->info.report;
    task->periodogram = NULL;
    task->peaks = NULL;
    return own->call.json ? UNDULA_OK : cli_print_result(&own->call, NULL, report);
}

static undula_status check_extra_files(const invocation *own)
{
    const char *spectrum = own->given->save_periodogram, *plot = own->given->plot;
    if (spectrum && (!own->is_lone || own->method_count > 1 || strcmp(spectrum, "-") == 0))
        return ud_fail(UNDULA_EINVAL, "--save-periodogram takes one light curve, one method and "
                                      "the name of a file; for more, see --store-raw");
    if (plot && (!own->is_lone || strcmp(plot, "-") == 0))
        return ud_fail(UNDULA_EINVAL, "--plot takes one light curve and the name of a file");
    UD_TRY(cli_check_plot_name(plot));
    const ud_batch_settings *settings = ud_options_values(own->call.options, &ud_batch_options);
    if (settings->store_raw && !own->call.json && !own->call.output)
        return ud_fail(UNDULA_EINVAL,
                       "--store-raw needs --json, or an --output that ends in .jsonl");
    return UNDULA_OK;
}

static undula_status refuse_overwriting(const invocation *own)
{
    static const char *const names[] = {"--output", "--save-periodogram", "--plot"};
    const cli_call *call = &own->call;
    const char *outputs[] = {call->output, own->given->save_periodogram, own->given->plot};
    UD_TRY(cli_check_outputs_differ(names, outputs, UD_COUNT(outputs)));
    for (size_t k = 0; k < UD_COUNT(outputs); k++) {
        /* On a rerun, the shell's *.csv takes in the results, and the batch passes over them. */
        for (int i = 0; i < call->operand_count; i++)
            if (ud_same_file(call->operands[i], outputs[k]) &&
                (own->is_lone || !ud_records_are_ours(outputs[k])))
                return ud_fail(UNDULA_EINVAL,
                               "%s is both a light curve and an output; write the results to "
                               "another file",
                               call->operands[i]);
    }
    return UNDULA_OK;
}

static undula_status prepare(invocation *own)
{
    const cli_call *call = &own->call;
    if (call->operand_count == 0)
        return ud_fail(UNDULA_EINVAL, "give a light curve's file, or - for standard input");
    const ud_curve_settings *columns = ud_options_values(call->options, &ud_curve_options);
    const ud_search_settings *search = ud_options_values(call->options, &ud_search_options);
    const ud_method *methods[UD_METHOD_COUNT];
    UD_TRY(ud_methods_find(call->options, search->method, methods, &own->method_count));
    own->is_lone = call->operand_count == 1 && !columns->id_column &&
                   !ud_options_given(call->options, "shard") &&
                   ud_batch_is_one_file(call->operands[0]);
    UD_TRY(check_extra_files(own));
    UD_TRY(refuse_overwriting(own));
    if (call->ranks->count > 1 && call->output) /* since mpirun may say nothing */
        cli_interrupts_say("undula: stopped; the same command goes on from where it was\n");
    if (own->given->plot) UD_TRY(cli_output_open(own->given->plot, &own->files[PLOT]));
    const char *spectrum = own->given->save_periodogram;
    return spectrum ? cli_output_open(spectrum, &own->files[SPECTRUM]) : UNDULA_OK;
}

static void sum_up(const invocation *own, const undula_period_batch *batch)
{
    const cli_call *call = &own->call;
    const undula_period_batch_summary *summary = &batch->summary;
    const ud_sink *sink = &batch->sink;
    const bool is_shard = batch->shard.count && sink->path.length;
    size_t held =
        summary->n_skipped - batch->repeated * batch->searches.count - sink->shards.in_order;
    if (held)
        ud_notice(&batch->job.monitor, "%s%s held %zu result(s) already, and gained %zu",
                  call->output, is_shard ? " or its shard" : "", held,
                  summary->n_done + sink->shards.results);
    const ud_batch_settings *settings = ud_options_values(call->options, &ud_batch_options);
    if (is_shard && summary->n_done)
        ud_notice(&batch->job.monitor,
                  "wrote %s; after the last shard, the same command without --shard%s makes %s%s",
                  sink->name.data, settings->resume ? "" : " and --no-resume", call->output,
                  settings->resume ? "" : ", once any older one is removed");
    if (summary->n_done && !own->is_lone && !call->json &&
        !cli_period_chose_shortest(call->options))
        ud_notice(&batch->job.monitor,
                  "each line gives the default range of periods that was searched; --min-period "
                  "reaches shorter ones");
}

static undula_status search(invocation *own, undula_period_batch_summary *summary)
{
    const cli_call *call = &own->call;
    ud_text key = {0};
    ud_batch_key_of(call->operands[0], &key);
    const ud_batch_client client = {.output = call->output,
                                    .expected = (size_t)call->operand_count,
                                    .lone_key = own->is_lone ? ud_text_string(&key) : NULL,
                                    .lone_file = call->operands[0],
                                    .describe = call->json     ? cli_period_as_json
                                                : own->is_lone ? cli_period_as_table
                                                               : cli_period_as_line,
                                    .take = take_row,
                                    .context = own};
    const undula_options *options = call->options;
    undula_period_batch *batch;
    undula_status status =
        ud_batch_open(&options, 1, ud_options_values(options, &ud_batch_options), &client, &batch);
    for (int i = 0; i < call->operand_count && !status; i++)
        status = undula_period_batch_add_path(batch, NULL, call->operands[i]);
    if (!status) status = undula_period_batch_finish(batch);
    if (!status) *summary = batch->summary;
    if (!status) sum_up(own, batch);
    undula_period_batch_destroy(batch);
    ud_text_free(&key);
    return status;
}

static undula_status write_extra_files(invocation *own)
{
    FILE *spectrum = own->files[SPECTRUM].stream, *plot = own->files[PLOT].stream;
    if (spectrum) UD_TRY(cli_period_write_spectrum(spectrum, own->periodograms[0]));
    if (plot)
        UD_TRY(cli_period_plot(plot, ud_input_name(own->call.operands[0]),
                               (const undula_periodogram *const *)own->periodograms,
                               (const undula_peaks *const *)own->peaks, own->result_count));
    return cli_outputs_close(own->files, FILES, UNDULA_OK);
}

static undula_status conclude(invocation *own, const undula_period_batch_summary *summary)
{
    size_t good = summary->n_done + summary->n_skipped, bad = summary->n_failed;
    if (own->failure && !good && (bad == 1 || own->is_lone)) return recall_failure(own);
    if (recall_failure(own)) cli_print_error();
    if (!bad) return UNDULA_OK;
    if (!good)
        return ud_fail(UNDULA_EINVAL, "none of the %zu curve(s) could be searched",
                       summary->n_inputs);
    return ud_fail(UNDULA_EFAILED, "%zu of %zu searches failed", bad, good + bad);
}

static undula_status run(const cli_call *call)
{
    invocation own = {.call = *call, .given = ud_options_values(call->options, &flags)};
    undula_period_batch_summary summary = {0};
    const bool is_first = !call->ranks->rank;
    undula_status status = is_first ? prepare(&own) : UNDULA_OK;
    if (!status) status = ud_ranks_broadcast(call->ranks, 0, &own.is_lone, sizeof own.is_lone);
    if (!status && (is_first || !own.is_lone)) status = search(&own, &summary);
    if (!status && own.result_count) status = write_extra_files(&own);
    if (!status) status = conclude(&own, &summary);
    cli_outputs_close(own.files, FILES, UNDULA_ECANCELLED);
    for (size_t i = 0; i < own.result_count; i++) {
        undula_peaks_destroy(own.peaks[i]);
        undula_periodogram_destroy(own.periodograms[i]);
    }
    ud_text_free(&own.message);
    return status;
}

const cli_command cli_period_command = {
    .name = "period",
    .summary = "Find the periods in light curves.",
    .usage = "(FILE | FOLDER | PATTERN)... [OPTIONS]",
    .output_help = "Write the peaks to this file: JSON Lines if it ends in .jsonl, and otherwise "
                   "CSV. A rerun goes on from where it stopped.",
    .create_options = create_options,
    .flags = &flags,
    .runs_on_every_rank = true,
    .run = run};
