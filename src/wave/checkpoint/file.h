/* The file of a checkpoint. Every number is little-endian, and all but the values of arrays are
 * 8 bytes long.
 *
 *     "undula wave checkpoint\n\0", the version, the identity, the state, a CRC-32 of all that;
 *     the field, the snapshots so far by position, the measures so far, a CRC-32 of all but the
 *     first CRC.
 *
 * A change to any of it needs a new version, and the older ones must go on being read. */
#ifndef UD_WAVE_CHECKPOINT_FILE_H
#define UD_WAVE_CHECKPOINT_FILE_H

#include "wave/checkpoint/identity.h"
#include "wave/looks/findings.h"
#include "wave/run/course.h"

typedef struct ud_wave_state {
    ud_wave_identity identity;
    uint64_t real_bytes; /* of the field */
    uint64_t seed;
    ud_wave_course course;
    /* The field is kept just after the last step's diffraction, unless that step's length is 0.
     * Ending the step there would split a staged N, and so change the result. */
    double owed_from, owed_length;
    double delta_z; /* of the summary */
    uint64_t rejected_steps, snapshots, measures;
    ud_wave_finding findings[UD_WAVE_TOPICS];
} ud_wave_state;

/* Opens the file and reads its state, if it is a sound one of this run. Close tape->stream even if
 * this fails. */
undula_status ud_wave_checkpoint_read_state(const struct ud_wave_run *run, ud_tape *tape,
                                            ud_wave_state *state);
/* The rest of it, into `field` and the run's records. */
undula_status ud_wave_checkpoint_read_arrays(struct ud_wave_run *run, ud_tape *tape,
                                             const ud_wave_state *state, const undula_array *field);

undula_status ud_wave_checkpoint_write(const struct ud_wave_run *run, ud_wave_state *state,
                                       const undula_array *field);

#endif
