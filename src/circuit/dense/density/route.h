/* An order of operations that keeps a density matrix small for as long as it can.
 *
 * A qubit needs no bits of the state until it first meets another. When only outcomes are asked
 * for, it needs just one after its last operation, or none if it is not measured. So everything
 * that can be done is done before another qubit joins, and qubits are finished one by one. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_ROUTE_H
#define UD_CIRCUIT_DENSE_DENSITY_ROUTE_H

#include "circuit/task.h"

typedef struct ud_density_route {
    uint32_t *order;           /* or NULL, for the order written */
    size_t count;              /* it leaves out what no outcome depends on */
    bool finishes;             /* whether qubits give their bits back */
    size_t ends[UD_MASK_BITS]; /* for each qubit: the place in `order` after its last, or 0 */
    int64_t bits;              /* that the state has */
    double work;               /* the entries that all operations on several qubits go through */
    bool may_pack;             /* its entries can stay real, and that pays (packer.h) */
    int last_to_join;
    int64_t held; /* the most qubits that have any at one time */
} ud_density_route;

/* Free `order` afterwards, even on failure. */
undula_status ud_density_route_make(const ud_circuit_task *task, ud_density_route *route);

/* Those of an operation's qubits that are finished by it, at this place in the order. */
static inline uint64_t ud_density_ending(const ud_density_route *route, size_t at, uint64_t qubits)
{
    uint64_t ending = 0;
    while (qubits) {
        int qubit = ud_pop_bit(&qubits);
        if (route->ends[qubit] == at + 1) ending |= ud_bit(qubit);
    }
    return ending;
}

/* Whether it can be taken as a transfer matrix. */
static inline bool ud_density_composes(const ud_operation *operation)
{
    return operation->qubit_count <= 2 && operation->kind != UD_OPERATION_ORACLE &&
           operation->kind != UD_OPERATION_DIFFUSION;
}

/* Any other operation can wait with its qubit. */
static inline bool ud_density_needs_bits(const ud_operation *operation)
{
    return operation->qubit_count > 1 || !ud_density_composes(operation);
}

#endif
