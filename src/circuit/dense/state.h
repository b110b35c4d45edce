/* A state vector, wherever it is kept, and what each engine does with one. */
#ifndef UD_CIRCUIT_DENSE_STATE_H
#define UD_CIRCUIT_DENSE_STATE_H

#include "circuit/dense/launch.h"
#include "circuit/dense/pass/balance.h"
#include "circuit/dense/rounding.h"
#include "circuit/precision.h"
#include "circuit/span.h"
#include "runtime/job.h"

/* Beyond this, a count of bytes overflows. */
#define UD_MOST_DENSE_QUBITS 58
/* The most blocks in one fetch. */
#define UD_FETCH_BLOCKS 1024

typedef struct ud_state_engine ud_state_engine;

/* What has happened to the amplitudes, which goes with a copy of them. */
typedef struct ud_state_progress {
    ud_rounding rounding;
    double squared_norm; /* what it should be, or NaN where that is not known */
    size_t unchecked;    /* steps since it was compared */
    bool has_begun, has_drifted;
} ud_state_progress;

/* Under a rule that mixes precisions, whatever changes the amplitudes may move them, and change
 * the precision and the tiling. */
typedef struct ud_state {
    const ud_state_engine *engine;
    ud_job *job;
    ud_precision_rule *rule; /* or NULL */
    int qubits, tile_wish, most_threads;
    ud_precision precision;
    ud_plan plan;   /* the latest; its tiling's width is `qubits` with the padding */
    ud_tiling room; /* the tiling that it was laid out with, and has memory for */
    uint64_t filled;
    ud_state_progress progress;
    double error; /* the estimate that `progress` gives */

    /* Since it was opened. */
    size_t passes, steps;
    uint64_t operations[2]; /* by precision */
    ud_balance balance;     /* with the job's helper */

    /* A plan whose error would be over `allowed` is emptied, and leaves that error in `refused`. */
    double allowed, refused;

    void *amplitudes;  /* (re, im) pairs on the host */
    void *tiles;       /* one per thread */
    int threads;       /* at most `most_threads` */
    ud_buffer *buffer; /* (re, im) pairs on a device */

    /* Of a state that lies on several ranks, and so has none of those: see distributed/. */
    const struct ud_circuit_task *task;
    int local_qubits;
    struct ud_slice *slice;
} ud_state;

struct ud_state_engine {
    /* Sets the precision and the tiling. `tile_bits` is the user's wish, or 0. */
    void (*lay_out)(ud_state *state, int tile_bits);
    /* Allocates, and writes |0...0>. */
    undula_status (*open)(ud_state *state);
    undula_status (*apply)(ud_state *state, const ud_plan_request *request, ud_span span);
    /* The sum of squared moduli of each of the ud_state_blocks. */
    undula_status (*weigh)(const ud_state *state, double *weights);
    /* Copies the listed blocks, one after another. NULL if they can be read in `amplitudes`. */
    undula_status (*fetch)(const ud_state *state, const uint64_t *blocks, size_t count, void *to);
    const struct ud_sweep_engine *sweeps; /* NULL for those of the job's engine */
    void (*release)(ud_state *state);     /* of anything else that `open` made; may be NULL */
};

extern const ud_state_engine ud_reference_state, ud_cpu_state, ud_device_state;

/* Chooses the job's engine and a layout, and allocates nothing. */
void ud_state_prepare(ud_state *state, ud_job *job, int qubits, int tile_bits, int threads);
/* Puts a state that is prepared, and not yet open, under a rule. Accepts NULL. */
void ud_state_obey(ud_state *state, ud_precision_rule *rule);
/* How all gates reach the engine: it chooses their precision, and adds to `error`. */
undula_status ud_state_apply(ud_state *state, const ud_plan_request *request, ud_span span);
/* Within its room, and to at least 10 qubits. Any bits that it loses are 0 in every amplitude, and
 * those that it gains are not yet filled. */
void ud_state_resize(ud_state *state, int qubits);
void ud_state_close(ud_state *state);

/* Hands the caller all amplitudes, on the host. They are in the state's precision, or from the
 * reference in the job's. */
undula_status ud_state_take(ud_state *state, undula_array *amplitudes);

/* For a change of precision: a layout that owns nothing yet, and the freeing of what one owns. */
void ud_state_lay_out(ud_state *state, ud_precision precision);
void ud_state_release(ud_state *state);

/* For the engines. */
int ud_state_bits_in(const ud_state *state, size_t bytes); /* the most qubits that fit */
undula_status ud_state_plan(ud_state *state, const ud_plan_request *request);
ud_toil ud_pass_toil(const ud_state *state, const ud_pass *pass, uint64_t tiles);
/* For a profile: work on the CPU since `start`, as trips through the state and flops on each entry.
 */
void ud_state_note(const ud_state *state, const char *kernel, double start, double trips,
                   double flops);
void ud_state_write_first_run(const ud_state *state, void *to);

static inline size_t ud_amplitude_bytes(const ud_state *state)
{
    return 2 * ud_real_bytes(state->precision);
}

static inline undula_status ud_state_poll(const ud_state *state)
{
    return ud_progress_again(&state->job->monitor);
}

/* These three are for states that are known to fit. */
size_t ud_state_most_bytes(const ud_state *state); /* should it go to double precision */

static inline size_t ud_state_bytes(const ud_state *state)
{
    return ud_amplitude_bytes(state) << state->plan.tiling.width;
}

static inline size_t ud_state_blocks(const ud_state *state)
{
    return ud_bit(UD_MAX(state->qubits - UD_BLOCK_BITS, 0));
}

#endif
