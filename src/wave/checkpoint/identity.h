/* What makes a run this run and no other: a checksum of each thing that its result depends on.
 *
 * They are of the caller's own values, so they are the same on every machine. An option at its
 * default has none, so a release that adds one still knows its older checkpoints. One that
 * changes a default, or the name of an option or a choice, needs a new version of the file. */
#ifndef UD_WAVE_CHECKPOINT_IDENTITY_H
#define UD_WAVE_CHECKPOINT_IDENTITY_H

#include "wave/checkpoint/tape.h"

#define UD_WAVE_MOST_MARKS 128

/* A mark has the checksum of a name in its high half, and that of the value in its low half. */
typedef struct ud_wave_identity {
    uint64_t count, marks[UD_WAVE_MOST_MARKS];
} ud_wave_identity;

struct ud_wave_run;

undula_status ud_wave_identify(struct ud_wave_run *run, ud_wave_identity *identity);
void ud_wave_identity_pass(ud_tape *tape, ud_wave_identity *identity);

/* The name of something in which they differ, or NULL. */
const char *ud_wave_difference(const undula_options *options, const ud_wave_identity *one,
                               const ud_wave_identity *other);

#endif
