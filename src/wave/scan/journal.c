#include "wave/scan/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_lock.h"
#include "base/memory.h"

#define NAME "undula wave scan\n"
#define VERSION 1
#define CAUSE "checkpoint"
#define FRAME_BYTES 24 /* round a letter */
#define SECONDS_BETWEEN_SYNCS 1
#define STEP_SLACK 1e-12 /* machines may round the default step differently */

static bool begins_with_name(ud_tape *tape)
{
    char name[sizeof NAME] = NAME;
    ud_tape_bytes(tape, name, sizeof name);
    return !tape->fault && memcmp(name, NAME, sizeof name) == 0;
}

bool ud_wave_is_journal(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return false;
    ud_tape tape = {fopen(path, "rbe"), .reads = true};
    bool is_one = tape.stream && begins_with_name(&tape);
    ud_input_close(tape.stream);
    return is_one;
}

static undula_status cannot(undula_status status, const char *verb, const char *path)
{
    return ud_fail_because(status, CAUSE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static undula_status refuse(const char *path, const char *reason)
{
    return ud_fail_because(UNDULA_EINVAL, CAUSE, "%s %s; name another file, or delete that one",
                           path, reason);
}

static void pass_heading(ud_tape *tape, ud_wave_heading *heading)
{
    ud_wave_identity_pass(tape, &heading->identity);
    ud_tape_word(tape, &heading->relaxes);
    ud_tape_word(tape, &heading->seed);
    ud_tape_real(tape, &heading->step);
    ud_tape_seal(tape);
}

static bool write_heading(FILE *stream, ud_wave_heading *heading)
{
    ud_tape tape = {.stream = stream};
    begins_with_name(&tape);
    ud_tape_word(&tape, &(uint64_t){VERSION});
    pass_heading(&tape, heading);
    return !tape.fault && fflush(stream) == 0;
}

static undula_status read_heading(ud_wave_journal *journal)
{
    const char *path = journal->path;
    ud_tape tape = {journal->stream, .reads = true};
    uint64_t version = 0;
    bool is_named = begins_with_name(&tape);
    ud_tape_word(&tape, &version);
    if (is_named && !tape.fault && version > VERSION && version <= UINT16_MAX)
        return ud_fail_because(UNDULA_EINVAL, CAUSE,
                               "%s has format version %d, and this release reads %d; use the "
                               "newer release that wrote it",
                               path, (int)version, VERSION);
    pass_heading(&tape, &journal->heading);
    if (tape.fault == UD_TAPE_FAILED) return cannot(UNDULA_EFAILED, "read", path);
    if (!is_named) return refuse(path, "is there already, and holds no pieces of a wave scan");
    return tape.fault || version != VERSION ? refuse(path, "is damaged at its start") : UNDULA_OK;
}

static undula_status check_heading(const ud_wave_journal *journal, const undula_options *options,
                                   const ud_wave_heading *wanted)
{
    const ud_wave_heading *found = &journal->heading;
    const char *differs = found->relaxes != wanted->relaxes
                              ? "ground_state"
                              : ud_wave_difference(options, &found->identity, &wanted->identity);
    if (!differs && !(fabs(found->step - wanted->step) <= STEP_SLACK * wanted->step))
        differs = "default step";
    if (!differs) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, CAUSE,
                           "%s is of another run, with a different %s; repeat that run's call "
                           "exactly, name another file, or delete that one",
                           journal->path, differs);
}

/* Where the file system has no locks, it goes on without. */
static undula_status open_locked(ud_wave_journal *journal, bool writes)
{
    const char *verb = writes ? "write" : "read";
    int file = open(journal->path, O_CLOEXEC | O_NONBLOCK | (writes ? O_RDWR | O_CREAT : 0), 0666);
    if (file < 0) return cannot(UNDULA_EINVAL, verb, journal->path);
    journal->stream = fdopen(file, writes ? "r+b" : "rb");
    if (!journal->stream) {
        undula_status status = cannot(UNDULA_EFAILED, verb, journal->path);
        struct stat about;
        if (writes && fstat(file, &about) == 0 && S_ISREG(about.st_mode) && !about.st_size)
            unlink(journal->path); /* a rerun would refuse it */
        close(file);
        return status;
    }
    if (ud_file_lock(file, !writes) != EWOULDBLOCK) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, CAUSE, "another run is using %s; wait for it to end",
                           journal->path);
}

static off_t size_of(const ud_wave_journal *journal)
{
    struct stat file;
    return fstat(fileno(journal->stream), &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : -1;
}

undula_status ud_wave_journal_open(ud_wave_journal *journal, const char *path, bool writes,
                                   const undula_options *options, const ud_wave_heading *heading)
{
    *journal = (ud_wave_journal){path, .heading = *heading, .synced_at = ud_clock()};
    UD_TRY(open_locked(journal, writes));
    off_t size = size_of(journal);
    if (size < 0) return refuse(path, "is no ordinary file");
    if (size > 0) {
        UD_TRY(read_heading(journal));
        UD_TRY(check_heading(journal, options, heading));
    }
    journal->writes = writes;
    bool is_begun = size || !writes || write_heading(journal->stream, &journal->heading);
    undula_status status = is_begun ? UNDULA_OK : cannot(UNDULA_EFAILED, "write", path);
    /* Closing removes a file that ends here: a rerun would refuse part of a heading. */
    journal->end = is_begun ? ftello(journal->stream) : size_of(journal);
    return status;
}

static undula_status enter(ud_wave_journal *journal, const ud_text *letter)
{
    const ud_wave_entry added = {ud_wave_letter_cover(letter), journal->end,
                                 (off_t)letter->length + FRAME_BYTES};
    const ud_wave_range range = added.cover.range;
    UD_TRY(ud_grow(&journal->entries, &journal->entry_capacity, journal->entry_count + 1,
                   sizeof added));
    size_t kept = 0;
    for (size_t i = 0; i < journal->entry_count; i++) {
        const ud_wave_entry old = journal->entries[i];
        if (old.cover.subject == UD_WAVE_SAVED &&
            old.cover.range.first < range.first + range.count &&
            range.first < old.cover.range.first + old.cover.range.count)
            journal->spent += old.bytes;
        else
            journal->entries[kept++] = old;
    }
    journal->entries[kept] = added;
    journal->entry_count = kept + 1;
    journal->end += added.bytes;
    return UNDULA_OK;
}

/* Leaves `letter` without length unless a whole one is there. */
static undula_status read_letter(const ud_wave_journal *journal, off_t at, ud_text *letter)
{
    ud_tape tape = {journal->stream, .reads = true};
    uint64_t length = 0;
    letter->length = 0;
    if (fseeko(journal->stream, at, SEEK_SET) != 0) tape.fault = UD_TAPE_FAILED;
    ud_tape_word(&tape, &length);
    ud_tape_seal(&tape);
    if (!tape.fault && length <= (uint64_t)(size_of(journal) - at)) {
        UD_TRY(ud_grow(&letter->data, &letter->capacity, length + 1, 1));
        ud_tape_bytes(&tape, letter->data, length);
        ud_tape_seal(&tape);
        if (!tape.fault) letter->length = length;
    }
    return tape.fault == UD_TAPE_FAILED ? cannot(UNDULA_EFAILED, "read", journal->path) : UNDULA_OK;
}

static bool write_letter(FILE *stream, const ud_text *letter)
{
    ud_tape tape = {.stream = stream};
    ud_tape_word(&tape, &(uint64_t){letter->length});
    ud_tape_seal(&tape);
    ud_tape_bytes(&tape, letter->data, letter->length);
    ud_tape_seal(&tape);
    return !tape.fault && fflush(stream) == 0;
}

undula_status ud_wave_journal_next(ud_wave_journal *journal, ud_text *letter)
{
    UD_TRY(read_letter(journal, journal->end, letter));
    if (letter->length) return enter(journal, letter);
    if (!journal->writes || ftruncate(fileno(journal->stream), journal->end) == 0) return UNDULA_OK;
    return cannot(UNDULA_EFAILED, "write", journal->path);
}

undula_status ud_wave_journal_fetch(ud_wave_journal *journal, const ud_wave_entry *entry,
                                    ud_text *letter)
{
    UD_TRY(read_letter(journal, entry->at, letter));
    return letter->length ? UNDULA_OK : refuse(journal->path, "was changed during the run");
}

/* Replaces the file by one without the letters that are spent. */
static undula_status rewrite(ud_wave_journal *journal)
{
    ud_output output;
    UD_TRY(ud_output_open(journal->path, &output));
    ud_text letter = {0};
    undula_status status = UNDULA_OK;
    write_heading(output.stream, &journal->heading); /* closing tells of a failure */
    off_t end = ftello(output.stream);
    for (size_t i = 0; !status && i < journal->entry_count; i++) {
        status = ud_wave_journal_fetch(journal, &journal->entries[i], &letter);
        if (!status) write_letter(output.stream, &letter);
    }
    ud_text_free(&letter);
    UD_TRY(ud_output_close(&output, status));
    for (size_t i = 0; i < journal->entry_count; end += journal->entries[i++].bytes)
        journal->entries[i].at = end;
    journal->end = end;
    journal->spent = 0;
    ud_file_close_locked(&journal->stream);
    return open_locked(journal, true);
}

undula_status ud_wave_journal_add(ud_wave_journal *journal, const ud_text *letter)
{
    if (fseeko(journal->stream, journal->end, SEEK_SET) != 0 ||
        !write_letter(journal->stream, letter))
        return cannot(UNDULA_EFAILED, "write", journal->path);
    UD_TRY(enter(journal, letter));
    if (journal->spent > journal->end / 2) return rewrite(journal);
    if (ud_clock() - journal->synced_at < SECONDS_BETWEEN_SYNCS) return UNDULA_OK;
    fsync(fileno(journal->stream)); /* not every file system can */
    journal->synced_at = ud_clock();
    return UNDULA_OK;
}

void ud_wave_journal_close(ud_wave_journal *journal)
{
    if (journal->stream && journal->writes) {
        fsync(fileno(journal->stream));
        if (!journal->entry_count && size_of(journal) <= journal->end) unlink(journal->path);
    }
    ud_file_close_locked(&journal->stream);
    ud_free(journal->entries);
    *journal = (ud_wave_journal){0};
}
