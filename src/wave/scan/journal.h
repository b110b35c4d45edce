/* The file that keeps the pieces of a scan as they come. Its numbers are those of a tape.
 *
 *     "undula wave scan\n\0", the version, the identity, whether it relaxes, the seed, the step,
 *     a CRC-32 of all that;
 *     then for each letter: its length, a CRC-32 of that, the letter, a CRC-32 of both.
 *
 * It ends before the first letter that is not whole. A letter does away with any earlier one that
 * is UD_WAVE_SAVED and has one of its members. A change to any of it, the letters included, needs a
 * new version, and the older ones must go on being read. */
#ifndef UD_WAVE_SCAN_JOURNAL_H
#define UD_WAVE_SCAN_JOURNAL_H

#include <sys/types.h>

#include "wave/scan/letters.h"

typedef struct ud_wave_heading {
    ud_wave_identity identity;
    uint64_t relaxes, seed;
    double step; /* 0 unless it is chosen */
} ud_wave_heading;

typedef struct ud_wave_entry {
    ud_wave_cover cover;
    off_t at, bytes;
} ud_wave_entry;

/* Start it as {0}. */
typedef struct ud_wave_journal {
    const char *path;
    FILE *stream;
    ud_wave_heading heading;
    ud_wave_entry *entries; /* the letters that count */
    size_t entry_count, entry_capacity;
    off_t end, spent; /* in bytes */
    double synced_at; /* on ud_clock */
    bool writes;
} ud_wave_journal;

bool ud_wave_is_journal(const char *path);

/* Refuses a file of another run than `heading` is of, and one that a running scan is writing. If it
 * `writes`, it makes a file that is not there. journal->heading has the file's seed. Close it after
 * a failure too. */
undula_status ud_wave_journal_open(ud_wave_journal *journal, const char *path, bool writes,
                                   const undula_options *options, const ud_wave_heading *heading);
/* Replaces `letter` by the next, and enters it. At the end, it has no length. */
undula_status ud_wave_journal_next(ud_wave_journal *journal, ud_text *letter);

/* These two follow the end. */
undula_status ud_wave_journal_fetch(ud_wave_journal *journal, const ud_wave_entry *entry,
                                    ud_text *letter);
undula_status ud_wave_journal_add(ud_wave_journal *journal, const ud_text *letter);

/* A file that it could have added to, but holds no letter, is removed. */
void ud_wave_journal_close(ud_wave_journal *journal);

#endif
