/* The contract between the runtime and the module that moves bytes between ranks. No call but
 * `start` and `stop` waits: it fills a request, which `test` then advances. No two run at once. */
#ifndef UD_RUNTIME_RANKS_TRANSPORT_H
#define UD_RUNTIME_RANKS_TRANSPORT_H

#include "runtime/driver.h"

#define UD_TRANSPORT_VERSION 1

typedef struct ud_request {
    uint64_t handle[2];
} ud_request;

typedef struct ud_envelope {
    int from, tag, bytes; /* `from` is -1 if nothing has come */
} ud_envelope;

typedef struct ud_transport {
    int version;
    bool (*is_started)(void); /* by anyone in this process */
    /* `at_end` is called when MPI is about to end, whoever ends it, and may still use it. */
    undula_status (*start)(void (*at_end)(void), int *rank, int *count);
    void (*stop)(void); /* does nothing if another had started MPI */

    undula_status (*send)(int to, int tag, const void *data, int bytes, ud_request *request);
    undula_status (*receive)(int from, int tag, void *data, int bytes, ud_request *request);
    undula_status (*probe)(int from /* or -1 for any */, ud_envelope *envelope);

    undula_status (*largest)(uint64_t *words, int count, ud_request *request); /* to all */
    undula_status (*sum)(double *values, int count, ud_request *request);      /* to rank 0 */
    undula_status (*broadcast)(int from, void *data, int bytes, ud_request *request);
    /* `all` has a part for each rank, with this one's in its place. */
    undula_status (*gather)(void *all, int part_bytes, ud_request *request);

    undula_status (*test)(ud_request *request, bool *is_done);
} ud_transport;

/* The module's one exported symbol. */
typedef const ud_transport *ud_transport_entry_fn(const ud_driver_host *host);
#define UD_TRANSPORT_ENTRY "undula_transport_entry"

#endif
