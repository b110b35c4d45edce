/* A run as the program asks for it, where a batch may go in pieces. Only rank 0 gets the result,
 * and no rank needs room for all the fields. */
#ifndef UD_WAVE_SCAN_ERRAND_H
#define UD_WAVE_SCAN_ERRAND_H

#include "base/shard.h"
#include "runtime/ranks/ranks.h"
#include "undula/wave.h"

#define UD_WAVE_FINAL_FIELD SIZE_MAX

/* Takes the fields of the members from `first` on: a row of the snapshots, or UD_WAVE_FINAL_FIELD.
 * They come in any order and on any thread, but one at a time. */
typedef undula_status (*ud_wave_sink_fn)(void *context, size_t row, size_t first,
                                         const undula_array *fields);

typedef struct ud_wave_errand {
    bool relaxes;
    const ud_ranks *program; /* its ranks; NULL for a call of the library, which has none below */
    const char *output;      /* or NULL; without a checkpoint, pieces are kept beside this file */
    ud_wave_sink_fn sink;    /* or NULL */
    void *sink_context;

    /* Set by the run. Free the text. */
    bool has_sunk;   /* the fields and snapshots have gone to the sink */
    ud_text journal; /* the file that holds the pieces, if there is one */
} ud_wave_errand;

/* If `out` has no data, rank 0 gives it some, unless this is a shard or the sink takes it. */
undula_status ud_wave_run_errand(undula_wave *wave, const undula_options *options,
                                 const undula_array *in, undula_array *out, ud_wave_errand *errand);

/* Whether pieces of an earlier run wait beside this output, or under this checkpoint's name. */
bool ud_wave_has_pieces(const char *output, const char *checkpoint);

#endif
