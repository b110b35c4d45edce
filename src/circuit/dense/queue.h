/* A state with the gates that wait for it, so that they are fused and planned together. */
#ifndef UD_CIRCUIT_DENSE_QUEUE_H
#define UD_CIRCUIT_DENSE_QUEUE_H

#include "circuit/carrier.h"
#include "circuit/dense/state.h"

typedef struct ud_queue {
    const ud_carrier_setup *setup;
    ud_state state;
    ud_operator_list waiting;
    UD_LIST(ud_complex *) matrices; /* the wide ones among them */
    ud_span *span;                  /* its carrier's, or NULL; work moves `from` on */
    size_t to_come;                 /* operations known to follow, which share the span */
} ud_queue;

/* Lays the state out, and allocates nothing. Always pair it with ud_queue_close. */
void ud_queue_prepare(ud_queue *queue, const ud_carrier_setup *setup, int qubits);
void ud_queue_close(ud_queue *queue);
void ud_queue_explain(const ud_queue *queue); /* its plan */

static inline ud_operator ud_flip_operator(int bit, uint64_t controls)
{
    return (ud_operator){controls, 1, {bit}, .matrix = {0, 1, 1, 0}};
}

static inline ud_operator ud_swap_operator(int first, int second)
{
    return (ud_operator){0, 2, {first, second}, .matrix = {[0] = 1, [6] = 1, [9] = 1, [15] = 1}};
}

/* A wide matrix is copied. */
undula_status ud_queue_add(ud_queue *queue, const ud_operator *gate);

/* How an operation is laid on the state: qubit q is bit q * stride + offset. */
typedef struct ud_placing {
    int stride, offset;
    bool conjugate, transpose;
    const int *bits; /* if not NULL, it is bits[q] instead */
} ud_placing;
#define UD_AS_WRITTEN ((ud_placing){.stride = 1})
#define UD_UNDONE ((ud_placing){.stride = 1, .conjugate = true, .transpose = true})

/* Adds a unitary operation of the wired circuit. One that no pass can take is applied at once. */
undula_status ud_queue_operation(ud_queue *queue, const ud_operation *operation,
                                 const ud_values *values, ud_placing placing);

typedef enum ud_flush {
    UD_FLUSH_GATES,  /* what no gate has reached may stay out of memory */
    UD_FLUSH_WHOLE,  /* the state is then whole in memory */
    UD_FLUSH_MODULI, /* likewise, but its phases may be wrong */
} ud_flush;

undula_status ud_queue_flush(ud_queue *queue, ud_flush how);
void ud_queue_discard(ud_queue *queue);

/* The operators of a library gate with these angles, on the bits that `placing` gives. Returns how
 * many, to be applied in order. */
int ud_operation_operators(const undula_circuit *circuit, const ud_operation *operation,
                           const double *angles, ud_placing placing,
                           ud_operator parts[UD_GATE_MAX_PARTS]);

#endif
