/* What a method notes in its task as it draws shots: its effort, and its use of each precision.
 * They travel with the shots, since all ranks must decide alike on them. */
#ifndef UD_CIRCUIT_SHOTS_REMARKS_H
#define UD_CIRCUIT_SHOTS_REMARKS_H

#include "base/parcel.h"
#include "circuit/task.h"

typedef struct ud_remarks {
    uint64_t spent, operations[2];
} ud_remarks;

/* Those that add up. The others only rise. */
ud_remarks ud_remarks_of(const ud_circuit_task *task);
void ud_remarks_restore(const ud_circuit_task *task, const ud_remarks *remarks);
/* Writes what has been noted since `before`; or reads such notes, and adds them. */
void ud_remarks_pass(ud_parcel *parcel, const ud_circuit_task *task, const ud_remarks *before);

#endif
