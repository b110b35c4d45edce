/* What the members of a batch share. With it, some of them run by themselves as they would there.
 */
#ifndef UD_WAVE_MODEL_BATCH_H
#define UD_WAVE_MODEL_BATCH_H

#include "wave/grid.h"

typedef struct ud_wave_range {
    size_t first, count; /* of members, in C order */
} ud_wave_range;

typedef struct ud_wave_batch {
    undula_array axes; /* those before a member's own, without data; dtype 0 for no batch */
    double step;       /* the default */
    bool is_exact[2];  /* ud_wave_is_exact, beyond the medium and in it */
    uint64_t seed;
} ud_wave_batch;

#endif
