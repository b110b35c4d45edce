/* The first failure among some tasks. An error's message belongs to the thread that met it, so this
 * carries it to the one that waits for them. */
#ifndef UD_BASE_FAILURE_H
#define UD_BASE_FAILURE_H

#include <stdatomic.h>

#include "base/status.h"

typedef struct ud_first_failure {
    atomic_int status;
    const char *cause;
    char message[UD_MESSAGE_BYTES];
} ud_first_failure;

/* From any thread. It passes over UNDULA_OK. */
void ud_failure_note(ud_first_failure *failure, undula_status status);
/* Once the tasks have ended. */
undula_status ud_failure_raise(const ud_first_failure *failure);

#define UD_CAUSE_BYTES 64

/* A cause must outlive its message, and one from another process is no literal: this is a copy that
 * lasts for good. From any thread. */
const char *ud_lasting_cause(const char *cause);

#endif
