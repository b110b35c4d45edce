/* A state vector, wherever it is kept, and what each engine does with one. */
#ifndef UD_CIRCUIT_DENSE_STATE_H
#define UD_CIRCUIT_DENSE_STATE_H

#include "circuit/dense/launch.h"
#include "circuit/dense/plan.h"
#include "circuit/span.h"
#include "runtime/job.h"

/* The most blocks in one fetch. */
#define UD_FETCH_BLOCKS 1024

typedef struct ud_state_engine ud_state_engine;

typedef struct ud_state {
    const ud_state_engine *engine;
    ud_job *job;
    int qubits;
    ud_precision precision;
    ud_plan plan; /* the latest; its tiling's width is `qubits` with the padding */
    uint64_t filled;
    size_t passes, steps; /* so far */
    double error;         /* on the 2-norm distance that rounding has moved it so far */

    void *amplitudes; /* (re, im) pairs on the host */
    void *tiles;      /* one per thread */
    int threads; /* at most the job's */
    ud_buffer *buffer; /* (re, im) pairs on a device */
} ud_state;

struct ud_state_engine {
    /* Sets the precision and the tiling. `tile_bits` is the user's wish, or 0. */
    void (*lay_out)(ud_state *state, int tile_bits);
    /* Allocates, and writes |0...0>. */
    undula_status (*open)(ud_state *state);
    undula_status (*apply)(ud_state *state, const ud_plan_request *request, ud_span span);
    /* The sum of squared moduli of each of the ud_state_blocks. */
    undula_status (*weigh)(const ud_state *state, double *weights);
    /* Copies the listed blocks, one after another. */
    undula_status (*fetch)(const ud_state *state, const uint64_t *blocks, size_t count, void *to);
};

extern const ud_state_engine ud_reference_state, ud_cpu_state, ud_device_state;

/* Chooses the job's engine and a layout, and allocates nothing. */
void ud_state_prepare(ud_state *state, ud_job *job, int qubits, int tile_bits, int threads);
/* How all gates reach the engine: it chooses their precision, and adds to `error`. */
undula_status ud_state_apply(ud_state *state, const ud_plan_request *request, ud_span span);
void ud_state_close(ud_state *state);

/* Hands the caller all amplitudes, on the host and in the job's precision. */
undula_status ud_state_take(ud_state *state, undula_array *amplitudes);

/* For the engines. */
int ud_state_bits_in(const ud_state *state, size_t bytes); /* the most qubits that fit */
undula_status ud_state_plan(ud_state *state, const ud_plan_request *request);
void ud_state_write_first_run(const ud_state *state, void *to);
undula_status ud_state_fetch_from_host(const ud_state *state, const uint64_t *blocks, size_t count,
                                       void *to);

static inline size_t ud_amplitude_bytes(const ud_state *state)
{
    return 2 * ud_real_bytes(state->precision);
}

/* These two are for states that are known to fit. */
static inline size_t ud_state_bytes(const ud_state *state)
{
    return ud_amplitude_bytes(state) << state->plan.tiling.width;
}

static inline size_t ud_state_blocks(const ud_state *state)
{
    return ud_bit(UD_MAX(state->qubits - UD_BLOCK_BITS, 0));
}

#endif
