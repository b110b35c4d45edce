/* The file that keeps the shots that a call has drawn.
 *
 * It is a parcel (base/parcel.h) of the job's fingerprint, its seed, and *entries*. A call may draw
 * shots several times, for the parts of its circuit or for rows of inputs, and each such drawing
 * has an entry: a key, and the bytes that instalments.c packs. */
#ifndef UD_CIRCUIT_SHOTS_CHECKPOINT_H
#define UD_CIRCUIT_SHOTS_CHECKPOINT_H

#include "base/parcel.h"
#include "circuit/task.h"

typedef struct ud_checkpoint ud_checkpoint;

/* For a wired task. If the options name a checkpoint, it gives all ranks the seed of that, and sets
 * `task->checkpoint` on rank 0. Always pair it with ud_checkpoint_close, which saves what is new.
 */
undula_status ud_checkpoint_open(ud_circuit_task *task, ud_job *job);
undula_status ud_checkpoint_close(ud_circuit_task *task, ud_job *job, undula_status status);

/* Drawings that are alike are told apart by their order, which starts anew here. Accepts NULL. */
void ud_checkpoint_rewind(ud_checkpoint *checkpoint);
/* Turns to the entry of the next drawing, which has this fingerprint. *stored is then empty, or
 * holds its bytes until they are next replaced. */
undula_status ud_checkpoint_turn(ud_checkpoint *checkpoint, uint64_t fingerprint,
                                 const ud_text **stored);
/* Takes over the bytes for that entry, and saves the file if that is due. A save that fails gives
 * a notice. */
void ud_checkpoint_keep(ud_checkpoint *checkpoint, ud_job *job, ud_text *bytes);

bool ud_checkpoint_is_due(const ud_checkpoint *checkpoint);
double ud_checkpoint_seconds(const ud_checkpoint *checkpoint);
/* Rewords the last error as one of the file. */
undula_status ud_checkpoint_blame(const ud_checkpoint *checkpoint, undula_status status);

#endif
