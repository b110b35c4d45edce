/* What the files of the density matrix share. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_PARTS_H
#define UD_CIRCUIT_DENSE_DENSITY_PARTS_H

#include "circuit/dense/density/composer.h"
#include "circuit/dense/density/route.h"

#define UD_KEPT_TRANSFERS 256

/* That of a channel, or of a gate without angles. */
typedef struct ud_kept_transfer {
    uint64_t key;
    double *transfer; /* or NULL */
} ud_kept_transfer;

typedef struct ud_density {
    ud_carrier carrier;
    ud_queue queue;
    ud_packer packer;
    ud_composer composer;
    ud_density_route route;

    /* Qubits that have a bit for their row, and for their column. One with only the first is
     * finished, and that bit is its outcome. */
    uint64_t has_row, has_column;
    bool is_fresh;  /* the state is |0...0>, and nothing waits */
    double stretch; /* on the square of what channels have made of the Frobenius norm of an error */
    ud_kept_transfer kept[UD_KEPT_TRANSFERS];
    /* The last wide channel, and its matrix or factors, kept until `evolve` ends. */
    const ud_channel *tabled;
    ud_complex *table;
} ud_density;

static inline const ud_circuit_task *ud_density_task(const ud_density *density)
{
    return density->queue.setup->task;
}

static inline uint64_t ud_density_qubits(const ud_density *density, const ud_operation *operation)
{
    const uint32_t *own = ud_operation_qubits(ud_density_task(density)->wiring->circuit, operation);
    uint64_t qubits = 0;
    for (uint32_t i = 0; i < operation->qubit_count; i++) qubits |= ud_bit((int)own[i]);
    return qubits;
}

/* The reference keeps every entry as the complex number that it is. */
static inline bool ud_density_packs(const ud_density_route *route, const ud_job *job)
{
    return route->may_pack && job->engine != UD_REFERENCE;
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

/* Its qubits have their bits, if it needs them. */
undula_status ud_density_add(ud_density *d, const ud_operation *operation, const ud_values *values);
void ud_density_drop_table(ud_density *d);
/* Applies all that waits. */
undula_status ud_density_settle(ud_density *density, ud_basis basis, ud_flush how);

/* What these take on the host, beside the state. */
double ud_density_evolving_bytes(const undula_circuit *circuit);
double ud_density_reading_bytes(const ud_circuit_task *task, const ud_density_route *route);

#endif
