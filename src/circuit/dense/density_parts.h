/* What the files of the density matrix share. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_PARTS_H
#define UD_CIRCUIT_DENSE_DENSITY_PARTS_H

#include "circuit/dense/composer.h"
#include "circuit/dense/density_route.h"

#define UD_KEPT_TRANSFERS 256

/* That of a channel, or of a gate without angles. */
typedef struct ud_kept_transfer {
    uint64_t key;
    double *transfer; /* or NULL */
} ud_kept_transfer;

typedef struct ud_density {
    ud_carrier carrier;
    ud_queue queue;
    ud_composer composer;
    ud_density_route route;

    /* Qubits that have a bit for their row, and for their column. One with only the first is
     * finished, and that bit is its outcome. */
    uint64_t has_row, has_column;
    double stretch; /* on the square of what channels have made of the Frobenius norm of an error */
    ud_kept_transfer kept[UD_KEPT_TRANSFERS];
} ud_density;

static inline const ud_circuit_task *ud_density_task(const ud_density *density)
{
    return density->queue.setup->task;
}

/* The carrier's functions of those names. */
undula_status ud_density_evolve(ud_carrier *carrier, size_t begin, size_t end,
                                const ud_values *values);
undula_status ud_density_act(ud_carrier *carrier, const ud_operator *gate);
undula_status ud_density_marginal(ud_carrier *carrier, const int *qubits, int count,
                                  double *chances);
undula_status ud_density_sample(ud_carrier *carrier, uint64_t shots, uint64_t seed,
                                ud_tally *counts);
undula_status ud_density_list(ud_carrier *carrier, size_t most, ud_tally *probabilities);

/* Applies all that waits. */
undula_status ud_density_settle(ud_density *density, ud_basis basis, ud_flush how);

/* What these take on the host, beside the state. */
double ud_density_evolving_bytes(const undula_circuit *circuit);
double ud_density_reading_bytes(const ud_circuit_task *task, const ud_density_route *route);

#endif
