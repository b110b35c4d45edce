/* Whether a batch runs in pieces, and the course of one that does. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/launch.h"
#include "base/memory.h"
#include "wave/run/workload.h"
#include "wave/scan/ledger.h"

#define WORTHWHILE_FLOPS 2e9 /* about as long as ranks take to meet */
#define SUFFIX ".undula-journal"

undula_array ud_wave_members_like(const ud_wave_run *run, size_t count)
{
    const undula_array *whole = &run->model.whole;
    int own = (int)run->model.solver->rank + (run->model.solver->components > 1);
    undula_array members = {.dtype = whole->dtype, .rank = own + 1, .shape = {(int64_t)count}};
    memcpy(members.shape + 1, whole->shape + whole->rank - own, (size_t)own * sizeof *whole->shape);
    return members;
}

static const ud_wave_record_settings *settings_of(const ud_wave_scan *scan)
{
    return ud_options_values(scan->run->job->options, &ud_wave_record_options);
}

/* ---- The journals' names ---- */

/* A journal's name is the stem's for its shard, and then the suffix. */
typedef struct naming {
    const char *stem, *suffix;
} naming;

static naming naming_of(const char *output, const char *checkpoint)
{
    return checkpoint ? (naming){checkpoint, ""} : (naming){output, SUFFIX};
}

static undula_status name_journal(naming names, ud_shard shard, ud_text *path)
{
    path->length = 0;
    ud_shard_name(names.stem, shard, path);
    ud_text_add(path, "%s", names.suffix);
    return ud_text_status(path);
}

static bool exists(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0;
}

bool ud_wave_has_pieces(const char *output, const char *checkpoint)
{
    const naming names = naming_of(output, checkpoint);
    if (!names.stem) return false;
    if (checkpoint && exists(checkpoint)) return ud_wave_is_journal(checkpoint);
    ud_text path = {0};
    ud_shard *shards = NULL;
    size_t count = 0;
    bool has_any = (!name_journal(names, (ud_shard){0}, &path) && exists(path.data)) ||
                   (!ud_shards_find(names.stem, names.suffix, &shards, &count) && count);
    ud_text_free(&path);
    ud_free(shards);
    return has_any;
}

/* ---- In pieces ---- */

static undula_status take_up_shards(const ud_wave_scan *scan)
{
    const naming names = naming_of(scan->errand->output, settings_of(scan)->checkpoint);
    ud_wave_ledger *ledger = scan->ledger;
    ud_shard *shards = NULL;
    size_t count = 0, before = ledger->finished;
    ud_text path = {0};
    undula_status status = ud_shards_find(names.stem, names.suffix, &shards, &count);
    for (size_t i = 0; !status && i < count; i++) {
        status = name_journal(names, shards[i], &path);
        if (!status) status = ud_wave_ledger_take_up(ledger, path.data);
    }
    ud_text_free(&path);
    ud_free(shards);
    size_t taken = ledger->finished - before;
    if (!status && count)
        ud_notice(&scan->run->job->monitor,
                  "took up %zu member%s from %zu shard%s; their files can be removed once the "
                  "result is safe",
                  taken, taken == 1 ? "" : "s", count, count == 1 ? "" : "s");
    return status;
}

static undula_status open_ledger(ud_wave_scan *scan, ud_wave_ledger *ledger)
{
    scan->ledger = ledger;
    UD_TRY(ud_wave_ledger_open(ledger, scan));
    if (scan->journal && !scan->shard.count) UD_TRY(take_up_shards(scan));
    if (ledger->finished && scan->run->on_potential.function)
        ud_notice(&scan->run->job->monitor,
                  "members that were finished before are not run again; if the function for the "
                  "potential has changed, delete their files");
    return UNDULA_OK;
}

static undula_status tell_what_is_kept(const ud_wave_scan *scan, undula_status status)
{
    if (!scan->ledger || !scan->ledger->journal.entry_count) return status;
    return ud_fail_because(status, undula_last_error_cause(),
                           "%s; %s keeps the work so far, with %zu of %zu members finished",
                           undula_last_error(), scan->journal, scan->ledger->kept,
                           scan->range.count);
}

/* Gives the other ranks the result of rank 0. */
static undula_status hand_round(ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    ud_ranks *ranks = &scan->ranks;
    if (scan->errand->program) return UNDULA_OK;
    UD_TRY(ud_ranks_broadcast(ranks, 0, &run->summary, sizeof run->summary));
    UD_TRY(ud_ranks_broadcast(ranks, 0, run->out->data, ud_wave_bytes_of(run->out)));
    for (undula_array *result = run->records.results;
         result < run->records.results + UD_WAVE_RESULTS; result++) {
        undula_array told = *result;
        UD_TRY(ud_ranks_broadcast(ranks, 0, &told, sizeof told));
        if (!told.dtype) continue;
        told.data = NULL;
        if (ranks->rank) *result = told;
        if (ranks->rank) UD_TRY(ud_array_allocate(result));
        UD_TRY(ud_ranks_broadcast(ranks, 0, result->data, ud_wave_bytes_of(result)));
    }
    return UNDULA_OK;
}

static void explain(const ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    ud_job_explain(run->job, "scan: %zu of %zu members, in pieces on %d rank%s", scan->range.count,
                   run->model.equation.shape.members, scan->ranks.count,
                   scan->ranks.count == 1 ? "" : "s");
    if (run->summary.members_resumed)
        ud_job_explain(run->job, "checkpoint: %lld of them were finished already",
                       (long long)run->summary.members_resumed);
}

static undula_status run_pieces(ud_wave_scan *scan, ud_wave_ledger *ledger)
{
    if (!scan->ranks.rank) {
        UD_TRY(ud_wave_harvest_prepare(scan));
        UD_TRY(open_ledger(scan, ledger));
    }
    UD_TRY(ud_ranks_broadcast(&scan->ranks, 0, &scan->terms, sizeof scan->terms));
    undula_status status = ud_wave_scan_work(scan);
    if (status) return tell_what_is_kept(scan, status);
    if (scan->ledger && scan->ledger->finished < scan->range.count)
        return ud_fail(UNDULA_EFAILED, "the scan has ended with members left; run it again");
    if (scan->ledger) ud_wave_harvest_sum_up(&scan->ledger->harvest);
    UD_TRY(hand_round(scan));
    explain(scan);
    return UNDULA_OK;
}

/* The program's `out` may have no data until now. */
static undula_status make_room(const ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    if (run->out->data) return UNDULA_OK;
    UD_TRY(ud_job_reserve(run->job, (double)ud_wave_bytes_of(run->out), 0, "the result",
                          "use fewer points or members, or single precision"));
    UD_TRY(ud_array_allocate(run->out));
    run->model.whole = *run->out;
    return UNDULA_OK;
}

static undula_status run_in_pieces(ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    ud_wave_errand *errand = scan->errand;
    const naming names = naming_of(errand->output, settings_of(scan)->checkpoint);
    if (names.stem) UD_TRY(name_journal(names, scan->shard, &errand->journal));
    scan->journal = errand->journal.data;
    if (scan->shard.count) errand->sink = NULL;
    errand->has_sunk = errand->program && (errand->sink || scan->shard.count);
    if (!errand->has_sunk && !scan->ranks.rank) UD_TRY(make_room(scan));

    /* A shard's results are those of a batch of its own members. */
    undula_array *out = run->out, own = ud_wave_members_like(run, 1);
    if (out->data) own.data = (char *)out->data + scan->range.first * ud_wave_bytes_of(&own);
    own.shape[0] = (int64_t)scan->range.count;
    if (scan->shard.count) run->out = &own;
    ud_wave_ledger ledger;
    undula_status status = run_pieces(scan, &ledger);
    if (scan->ledger) ud_wave_ledger_close(&ledger);
    scan->ledger = NULL;
    run->out = out;
    return status;
}

/* ---- Whole ---- */

static undula_status run_alone(const ud_wave_scan *scan, bool has_checkpoint)
{
    ud_wave_run *run = scan->run;
    UD_TRY(make_room(scan));
    if (scan->errand->relaxes) return ud_wave_relax(run);
    if (has_checkpoint) UD_TRY(ud_wave_checkpoint_open(run));
    return ud_wave_propagate(run);
}

/* Only rank 0 writes the checkpoint. The others take its result, unless they have callbacks. */
static undula_status run_whole(ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    bool is_first = scan->ranks.rank == 0;
    if (run->on_step.function || run->on_potential.function) {
        run->model.equation.seed = scan->terms.batch.seed;
        run->checkpoint.has_stopped = !is_first;
        return run_alone(scan, is_first || scan->terms.has_file);
    }
    if (is_first) UD_TRY(run_alone(scan, true));
    if (!is_first) ud_job_explain(run->job, "ranks: this is the result of rank 0");
    return hand_round(scan);
}

/* ---- Which ---- */

/* Why the members cannot be shared out, or NULL. */
static const char *obstacle(const ud_wave_scan *scan)
{
    const ud_wave_run *run = scan->run;
    if (scan->errand->relaxes) return NULL;
    if (run->on_step.function) return "a step callback sees the whole batch";
    return isnan(run->model.tolerance) ? NULL : "with tolerance, each step depends on every member";
}

static undula_status read_shard(ud_wave_scan *scan)
{
    const ud_wave_run *run = scan->run;
    size_t members = run->model.equation.shape.members;
    ud_shard *shard = &scan->shard;
    scan->range = (ud_wave_range){0, members};
    UD_TRY(ud_shard_parse(settings_of(scan)->shard, shard));
    if (!shard->count) return UNDULA_OK;
    if (obstacle(scan))
        return ud_fail_because(UNDULA_EINVAL, "shard",
                               "this batch cannot be cut into shards: %s; leave out one of the two",
                               obstacle(scan));
    if (run->model.equation.has_noise && !scan->errand->relaxes &&
        !ud_options_given(run->job->options, "seed"))
        return ud_fail_because(UNDULA_EINVAL, "shard",
                               "each shard would draw a seed of its own for the noise; give all "
                               "the same seed");
    scan->range.first = ud_share_begin(members, shard->index, shard->count);
    scan->range.count = ud_share_begin(members, shard->index + 1, shard->count) - scan->range.first;
    return UNDULA_OK;
}

/* The same on every rank that has the same job. */
static bool is_for_ranks(const ud_wave_scan *scan)
{
    const ud_wave_run *run = scan->run;
    const undula_options *options = run->job->options;
    if (scan->range.count < 2 || ud_launch_place_of_process().count == 1) return false;
    bool relaxes = scan->errand->relaxes, is_asked = ud_run_ranks(options) == UD_RANKS_ALL;
    double steps = relaxes ? UD_WAVE_STEPS_TO_RELAX : ud_wave_steps_to_propagate(run);
    double share = (double)scan->range.count / (double)run->model.equation.shape.members;
    if (!is_asked && share * ud_wave_workload(run, relaxes, steps).flops < WORTHWHILE_FLOPS)
        return false;
    if (ud_ranks_on_offer(options, false) == 1) return false;
    const char *reason = obstacle(scan);
    if (!reason && run->on_potential.function && !is_asked)
        reason = "its potential is a function, which may differ between them; if it does not, "
                 "give ranks=all";
    if (reason && ud_launch_place_of_process().rank == 0)
        ud_notice(&run->job->monitor, "the ranks do not share this batch: %s", reason);
    return !reason;
}

static undula_status join(ud_wave_scan *scan, bool shares)
{
    ud_wave_run *run = scan->run;
    const ud_ranks *program = scan->errand->program;
    bool is_needed = program && program->count > 1;
    bool wishes = program ? is_needed : shares || settings_of(scan)->checkpoint;
    if (!wishes || ud_ranks_on_offer(run->job->options, is_needed) == 1) return UNDULA_OK;
    const undula_array *out = &run->model.whole;
    const int64_t traits[] = {scan->errand->relaxes, out->dtype, !run->on_step.function,
                              !run->on_potential.function, (int64_t)run->first_member};
    uint64_t fingerprint = ud_fingerprint_array(0, &run->model.in);
    fingerprint = ud_fingerprint(fingerprint, traits, sizeof traits);
    fingerprint = ud_fingerprint(fingerprint, out->shape, (size_t)out->rank * sizeof *out->shape);
    return ud_ranks_join(&scan->ranks, run->job, fingerprint, is_needed);
}

/* Rank 0 decides, since the others may not see its files. */
static undula_status decide(ud_wave_scan *scan, bool shares)
{
    ud_wave_run *run = scan->run;
    const char *checkpoint = settings_of(scan)->checkpoint;
    UD_TRY(ud_wave_checkpoint_check(run));
    bool has_file = checkpoint && exists(checkpoint);
    bool may_be_cut = scan->range.count > 1 && !obstacle(scan);
    bool has_pieces =
        (may_be_cut || has_file) && ud_wave_has_pieces(scan->errand->output, checkpoint);
    bool must = scan->shard.count || has_pieces || (checkpoint && scan->errand->relaxes);
    if (shares && has_file && !must)
        ud_notice(&run->job->monitor,
                  "the ranks do not share this batch: %s holds it as one run, which rank 0 goes on "
                  "with; to share it, delete that file",
                  checkpoint);
    scan->terms.is_in_pieces = must || (shares && !has_file);
    scan->terms.has_file = has_file;
    scan->terms.is_heard = run->job->monitor.callbacks.notice;
    scan->terms.batch = run->batch.axes.dtype ? run->batch : ud_wave_batch_of(run);
    return UNDULA_OK;
}

static undula_status run_joined(ud_wave_scan *scan, bool shares)
{
    if (!scan->ranks.rank) UD_TRY(decide(scan, shares && scan->ranks.count > 1));
    UD_TRY(ud_ranks_broadcast(&scan->ranks, 0, &scan->terms, sizeof scan->terms));
    ud_job *job = scan->run->job; /* for the report of a rank that runs nothing */
    job->precision = ud_run_precision(job->options, ud_dtype_precision(scan->run->model.in.dtype));
    return scan->terms.is_in_pieces ? run_in_pieces(scan) : run_whole(scan);
}

undula_status ud_wave_solve_run(ud_wave_run *run, ud_wave_errand *errand)
{
    ud_wave_scan scan = {run, errand, .ranks = UD_ALONE};
    UD_TRY((errand->relaxes ? ud_wave_prepare_to_relax : ud_wave_prepare_to_propagate)(run));
    UD_TRY(read_shard(&scan));
    bool shares = is_for_ranks(&scan);
    UD_TRY(join(&scan, shares));
    return ud_ranks_leave(&scan.ranks, run_joined(&scan, shares));
}
