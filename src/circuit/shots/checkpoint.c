#include "circuit/shots/checkpoint.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "circuit/joining.h"
#include "circuit/shots/long_runs.h"

#define KIND "circuit checkpoint"
#define VERSION 1

typedef struct entry {
    uint64_t key;
    ud_text bytes;
} entry;

struct ud_checkpoint {
    ud_text path;
    uint64_t fingerprint, seed;
    UD_LIST(entry) entries;

    size_t current;
    uint64_t drawings; /* since it was rewound */
    double interval, saved_at;
    bool was_used, has_news, has_failed;
};

/* Of all that decides the samples, but for the seed. It is stored, so a change to what goes into
 * it, or to how a seed deals shots, takes a new version of the format. */
static uint64_t fingerprint_of(const ud_circuit_task *task, const ud_job *job, ud_shard shard)
{
    const ud_circuit_settings *s = task->settings;
    const int64_t counts[] = {s->shots,
                              s->method,
                              s->max_outcomes,
                              s->gradient,
                              s->max_bond,
                              s->max_terms,
                              s->max_weight,
                              s->fusion,
                              ud_run_precision(job->options, UD_DOUBLE),
                              ud_run_is_adaptive(job->options),
                              (int64_t)shard.index,
                              (int64_t)shard.count};
    const double limits[] = {fmax(s->tolerance, -1), fmax(s->min_coefficient, -1)};
    uint64_t print = ud_task_fingerprint(task);
    print = ud_fingerprint(ud_fingerprint(print, counts, sizeof counts), limits, sizeof limits);
    print = ud_fingerprint(print, task->inputs,
                           task->bindings * task->circuit->inputs.count * sizeof *task->inputs);
    return ud_fingerprint_array(print, &s->in_double);
}

static void pass_contents(ud_parcel *parcel, ud_checkpoint *own)
{
    own->fingerprint = ud_parcel_number(parcel, own->fingerprint);
    own->seed = ud_parcel_below(parcel, own->seed, (uint64_t)INT64_MAX + 1);
    const size_t count = ud_parcel_count(parcel, own->entries.count, 2);
    for (size_t i = 0; i < count && !parcel->status; i++) {
        if (parcel->reads && !ud_parcel_note(parcel, UD_LIST_ADD(own->entries, &(entry){0}, 1)))
            return;
        entry *at = &own->entries.items[i];
        at->key = ud_parcel_number(parcel, at->key);
        at->bytes.length = ud_parcel_count(parcel, at->bytes.length, 1);
        if (ud_parcel_note(parcel,
                           ud_grow(&at->bytes.data, &at->bytes.capacity, at->bytes.length + 1, 1)))
            ud_parcel_bytes(parcel, at->bytes.data, at->bytes.length);
    }
}

undula_status ud_checkpoint_blame(const ud_checkpoint *checkpoint, undula_status status)
{
    if (status != UNDULA_EINVAL) return status;
    return ud_fail_because(status, "checkpoint",
                           "%s is damaged, or is no checkpoint of a circuit; remove it, or name "
                           "another file",
                           checkpoint->path.data);
}

static undula_status read_file(ud_checkpoint *own)
{
    ud_text file;
    UD_TRY(ud_input_read(own->path.data, ud_memory_available() / 2, &file));
    ud_parcel parcel = ud_parcel_open(KIND, VERSION, file.data, file.length);
    pass_contents(&parcel, own);
    undula_status status = ud_parcel_close(&parcel);
    ud_text_free(&file);
    if (parcel.version <= VERSION) return ud_checkpoint_blame(own, status);
    return ud_fail_because(status, "checkpoint", "%s: %s", own->path.data, undula_last_error());
}

static undula_status take_up(ud_checkpoint *own, const ud_job *job)
{
    const char *path = own->path.data;
    ud_output trial;
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(file.st_mode)))
        return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                               "the checkpoint must be a plain file, which '%s' is not",
                               ud_quoted(path).text);
    undula_status opened = ud_output_open(path, &trial);
    if (opened) return ud_fail_because(opened, "checkpoint", "checkpoint: %s", undula_last_error());
    ud_output_close(&trial, UNDULA_ECANCELLED);
    if (!exists) return UNDULA_OK;

    const uint64_t fingerprint = own->fingerprint, seed = own->seed;
    UD_TRY(read_file(own));
    const bool is_like = own->fingerprint == fingerprint;
    if (is_like && (own->seed == seed || !ud_options_given(job->options, "seed"))) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                           "%s is the checkpoint of a job with %s; remove it, or name another file",
                           path, is_like ? "another seed" : "another circuit, noise or option");
}

static void discard(ud_circuit_task *task)
{
    ud_checkpoint *own = task->checkpoint;
    for (size_t i = 0; i < own->entries.count; i++) ud_text_free(&own->entries.items[i].bytes);
    ud_free(own->entries.items);
    ud_text_free(&own->path);
    ud_free(own);
    task->checkpoint = NULL;
}

undula_status ud_checkpoint_open(ud_circuit_task *task, ud_job *job)
{
    const ud_long_run_settings *settings = ud_options_values(job->options, &ud_long_run_options);
    if (!settings->checkpoint && ud_options_given(job->options, "checkpoint_seconds"))
        return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                               "checkpoint_seconds needs a checkpoint; name its file");
    if (!settings->checkpoint || task->settings->analyze) return UNDULA_OK;
    if (!*settings->checkpoint)
        return ud_fail_because(UNDULA_EINVAL, "checkpoint", "checkpoint is empty; name a file");
    if (ud_task_asks_amplitudes(task) || task->question == UD_ASK_DENSITY_MATRIX) {
        ud_notice(&job->monitor, "a checkpoint keeps shots, so the state is not saved in it");
        return UNDULA_OK;
    }
    ud_shard shard;
    UD_TRY(ud_shard_of_options(job->options, &shard));
    ud_checkpoint *own = task->checkpoint = ud_alloc_zeroed(1, sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    *own = (ud_checkpoint){.fingerprint = fingerprint_of(task, job, shard),
                           .seed = task->seed,
                           .interval = settings->checkpoint_seconds,
                           .saved_at = ud_clock()};
    ud_shard_name(settings->checkpoint, shard, &own->path);
    UD_TRY(ud_text_status(&own->path));

    ud_ranks ranks;
    UD_TRY(ud_ranks_join(&ranks, job, own->fingerprint, false));
    const bool is_keeper = !ranks.rank;
    undula_status status = is_keeper ? take_up(own, job) : UNDULA_OK;
    if (!status) status = ud_ranks_broadcast(&ranks, 0, &own->seed, sizeof own->seed);
    task->seed = own->seed;
    if (!is_keeper) discard(task);
    return ud_ranks_leave(&ranks, status);
}

static undula_status write_file(ud_checkpoint *own)
{
    ud_parcel parcel = ud_parcel_start(KIND, VERSION);
    pass_contents(&parcel, own);
    char *bytes;
    size_t length;
    UD_TRY(ud_parcel_seal(&parcel, &bytes, &length));
    undula_status status = ud_output_save(own->path.data, bytes, length);
    ud_free(bytes);
    return status;
}

/* A checkpoint only guards a run, which therefore goes on without it. */
static void save(ud_checkpoint *own, const ud_job *job)
{
    own->has_news = write_file(own) != UNDULA_OK;
    if (own->has_news && !own->has_failed)
        ud_notice(&job->monitor, "the latest shots are not in the checkpoint: %s",
                  undula_last_error());
    own->has_failed |= own->has_news;
    own->saved_at = ud_clock();
}

static const char *why_unused(const ud_circuit_task *task)
{
    if (!task->shots) return "no shots were drawn";
    if (task->method == UD_METHOD_DISTRIBUTED) return "the method distributed keeps none";
    return "the shots all came from one state, or from a trial; name the method to have no trial";
}

undula_status ud_checkpoint_close(ud_circuit_task *task, ud_job *job, undula_status status)
{
    ud_checkpoint *own = task->checkpoint;
    if (!own) return status;
    if (!status && own->has_news) save(own, job);
    if (!status && !own->was_used)
        ud_notice(&job->monitor, "nothing was saved in the checkpoint, since %s", why_unused(task));
    discard(task);
    return status;
}

void ud_checkpoint_rewind(ud_checkpoint *checkpoint)
{
    if (checkpoint) checkpoint->drawings = 0;
}

undula_status ud_checkpoint_turn(ud_checkpoint *checkpoint, uint64_t fingerprint,
                                 const ud_text **stored)
{
    ud_checkpoint *own = checkpoint;
    const uint64_t key = ud_fingerprint(fingerprint, &own->drawings, sizeof own->drawings);
    own->drawings++;
    own->was_used = true;
    size_t at = 0;
    while (at < own->entries.count && own->entries.items[at].key != key) at++;
    if (at == own->entries.count) UD_TRY(UD_LIST_ADD(own->entries, &(entry){.key = key}, 1));
    own->current = at;
    *stored = &own->entries.items[at].bytes;
    return UNDULA_OK;
}

void ud_checkpoint_keep(ud_checkpoint *checkpoint, ud_job *job, ud_text *bytes)
{
    ud_text *kept = &checkpoint->entries.items[checkpoint->current].bytes;
    ud_text_free(kept);
    *kept = *bytes;
    *bytes = (ud_text){0};
    checkpoint->has_news = true;
    if (ud_checkpoint_is_due(checkpoint)) save(checkpoint, job);
}

bool ud_checkpoint_is_due(const ud_checkpoint *checkpoint)
{
    return ud_clock() - checkpoint->saved_at >= checkpoint->interval;
}

double ud_checkpoint_seconds(const ud_checkpoint *checkpoint)
{
    return checkpoint->interval;
}
