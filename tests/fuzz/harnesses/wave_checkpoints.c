/* Checkpoints of waves and journals of scans, with their checksums made right. The first byte picks
 * the run that resumes. */
#include "base/shard.h"
#include "fuzz/harnesses/jobs.h"
#include "wave/scan/letters.h"

#define CHECKPOINT_NAME "undula wave checkpoint\n"
#define JOURNAL_NAME "undula wave scan\n"
#define LIGHT "window=1e-3 z=1e-3 n2=-1e-9 power=1e-3 "

/* The words between the identity and the first seal. */
enum { WORD = 8, STATE_WORDS = 28, HEADING_WORDS = 3, MOST_CALLS = 200 };

static const struct {
    fuzz_wave_call *call;
    const char *settings;
    int calls_before_stop; /* of the potential, when sowing; 0 to have none and run to the end */
} runs[] = {
    {undula_wave_propagate, LIGHT "solver=nlse_1d delta_z=2.5e-4", 0},
    {undula_wave_propagate, LIGHT "solver=nlse_1d delta_z=2.5e-4 measure_every=1", 13},
    {undula_wave_propagate, LIGHT "delta_z=2.5e-4 splitting=strang snapshots=1e-4,8e-4 L=6e-4", 13},
    {undula_wave_propagate, LIGHT "solver=cnlse_1d tolerance=1e-2 delta_z=2e-4 precision=single",
     22},
    {undula_wave_propagate, LIGHT "solver=nlse_1d method=rk4 delta_z=2.5e-4 backend=reference", 19},
    {undula_wave_ground_state, "solver=gpe_1d window=1e-5 atoms=10 tolerance=0.1", 0}};

/* It also bounds the steps of a run that resumes with a tiny one. */
static int give_potential(void *calls_left, double z, undula_array *potential)
{
    static double value;
    value = 1e-6 * z;
    *potential = (undula_array){&value, UNDULA_FLOAT64, .rank = 0};
    return --*(int *)calls_left < 0;
}

static undula_status run_wave(size_t choice, const char *settings, int calls)
{
    undula_options *options = fuzz_options_for(undula_wave_options_create);
    fuzz_set(options, "checkpoint=saved");
    fuzz_set(options, FUZZ_PICK(runs, choice).settings);
    fuzz_set(options, settings);
    undula_wave *wave;
    assert_ok(undula_wave_create(&wave));
    if (FUZZ_PICK(runs, choice).calls_before_stop)
        undula_wave_on_potential(wave, give_potential, &calls);
    const undula_array in = fuzz_sample_field();
    const undula_status status = fuzz_run_wave(wave, FUZZ_PICK(runs, choice).call, options, &in);
    undula_wave_destroy(wave);
    undula_options_destroy(options);
    return status;
}

static undula_status resume(const char *bytes, size_t length, void (*seal)(ud_text *))
{
    if (!length) return UNDULA_EINVAL;
    ud_text file = fuzz_copy(bytes + 1, length - 1);
    seal(&file);
    test_file("saved", file.data, file.length);
    ud_text_free(&file);
    const undula_status status = run_wave((uint8_t)*bytes, "", MOST_CALLS);
    remove("saved");
    return status;
}

static void sow_run(size_t choice, const char *settings, int calls, const char *path)
{
    const undula_status status = run_wave(choice, settings, calls);
    if (status != UNDULA_ECANCELLED) assert_ok(status);
    ud_text seed = fuzz_copy(&(char){(char)choice}, 1);
    fuzz_keep_file(&seed, path);
}

/* No more than the file's length, so that sums of these cannot wrap. */
static size_t count_at(ud_text *file, size_t at)
{
    uint64_t word = 0;
    if (at <= file->length)
        ud_tape_word(&(ud_tape){.reads = true, .memory = file, .at = at}, &word);
    return UD_MIN(word, file->length);
}

/* Both files start with a name, a version, and an identity that starts with its count. */
static size_t first_seal(ud_text *file, size_t name_bytes, size_t words)
{
    return name_bytes + WORD * (2 + count_at(file, name_bytes + WORD) + words);
}

static void seal_checkpoint(ud_text *file)
{
    const size_t seal = first_seal(file, sizeof CHECKPOINT_NAME, STATE_WORDS), rest = seal + WORD;
    fuzz_seal(file, rest, file->length - rest - WORD, fuzz_seal(file, 0, seal, 0, WORD), WORD);
}

static undula_status run_checkpoint(const char *bytes, size_t length)
{
    return resume(bytes, length, seal_checkpoint);
}

static void sow_checkpoints(void)
{
    for (size_t i = 0; runs[i].call == undula_wave_propagate; i++)
        sow_run(i, "checkpoint_seconds=0", runs[i].calls_before_stop, "saved");
}

const fuzz_harness fuzz_wave_checkpoint = {"wave_checkpoint", run_checkpoint, sow_checkpoints};

static void seal_journal(ud_text *file)
{
    size_t at = first_seal(file, sizeof JOURNAL_NAME, HEADING_WORDS);
    fuzz_seal(file, 0, at, 0, WORD);
    for (at += WORD; at < file->length;) {
        const size_t length = count_at(file, at), start = at + (size_t)2 * WORD;
        if (start + length > file->length) return;
        if (fuzz_starts_with(file->data + start, length, CHECKPOINT_NAME) &&
            length > UD_WAVE_COVER_BYTES)
            seal_checkpoint(&(ud_text){file->data + start, .length = length - UD_WAVE_COVER_BYTES});
        fuzz_seal(file, start, length, fuzz_seal(file, at, WORD, 0, WORD), WORD);
        at = start + length + WORD;
    }
}

static undula_status run_journal(const char *bytes, size_t length)
{
    return resume(bytes, length, seal_journal);
}

/* A shard leaves a journal. Those that are stopped hold a piece that is finished and one that is
 * not. */
static void sow_journals(void)
{
    ud_text path = {0};
    ud_shard_name("saved", (ud_shard){0, 1}, &path);
    for (size_t i = 0; i < UD_COUNT(runs); i++)
        if (!strstr(runs[i].settings, "tolerance=1e-2")) /* which ties the members together */
            sow_run(i, "checkpoint_seconds=0 shard=0/1", runs[i].calls_before_stop * 3 / 2,
                    path.data);
    ud_text_free(&path);
}

const fuzz_harness fuzz_wave_journal = {"wave_journal", run_journal, sow_journals};
