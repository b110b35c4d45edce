/* Turning the ledger of a finished walk into the result's outcomes. */
#ifndef UD_CIRCUIT_WALK_KEYS_H
#define UD_CIRCUIT_WALK_KEYS_H

#include "circuit/walk/harvest.h"

/* Fails if the records that the task asks for cannot fit. */
undula_status ud_keys_reserve(const ud_course *course);
undula_status ud_keys_write(const ud_course *course, ud_harvest *harvest);

#endif
