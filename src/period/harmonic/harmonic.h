/* What GLS, its flexible model and MHAOV share. Each is a linear fit whose normal equations are
 * trigonometric sums. Fast loops take the sums from a non-uniform FFT or sum them directly, and
 * mark each trial where their errors could grow too much. The CPU then redoes those with care. */
#ifndef UD_PERIOD_HARMONIC_H
#define UD_PERIOD_HARMONIC_H

#include "period/harmonic/harmonic_curve.h"
#include "period/harmonic/harmonic_table.h"
#include "period/harmonic/sums.h"
#include "period/method.h"

typedef struct ud_harmonic_model ud_harmonic_model;

/* One curve at one grid. It is the context of every loop below. */
typedef struct ud_harmonic_problem {
    const ud_harmonic_model *model;
    ud_harmonic_curve curve;
    undula_periodogram *result;
    const ud_grid *grid;
    double *power;
    ud_sums_request sums;
    ud_fit_head *table;                           /* in the job's precision */
    double base_ridge, band_ridge, freedom_ratio; /* as in the table, but unrounded */
    bool by_transform;
    size_t mended;
    undula_status status;                 /* of a step that another thread took */
    atomic_bool has_doubts, has_nonsense; /* in what a device gave */
} ud_harmonic_problem;

/* The fast loops give NaN for a doubtful trial. */
typedef struct ud_harmonic_loops {
    ud_sums_consumer from_sums;
    /* `scratch` has two vectors for each term. */
    void (*direct)(const void *problem, size_t first, size_t count, void *scratch);
    double (*careful)(const void *problem, double frequency); /* in double precision only */
} ud_harmonic_loops;

struct ud_harmonic_model {
    size_t harmonics; /* the highest that is fitted */
    bool is_weighted;
    double accuracy;       /* of the sums, in double precision */
    double cost_per_point; /* of direct sums, in the units of ud_sums_plan's forecast */
    const void *settings;  /* the model's own */

    /* Sets the model's part of the table and lists its terms: at most 3 per harmonic and band. */
    size_t (*describe)(ud_harmonic_problem *problem, ud_sums_term *terms);
    /* Optional: sets the result's `state`. Like `describe`, it may be called on any thread. */
    undula_status (*keep)(const ud_harmonic_problem *problem);
    double (*reference)(const void *problem, double frequency);
    const ud_harmonic_loops *const *loops; /* for the job's instruction set, by precision */
    const char *source, *defines;          /* of the device's program; see harmonic.kernel */
    const char *ring_kernel, *direct_kernel;
};

/* Fills in the powers of results, on any engine. A device takes them together. */
undula_status ud_harmonic_run(ud_job *job, const ud_harmonic_model *model,
                              undula_periodogram *const *results, size_t count);

/* ---- Between the parts of that ---- */

static inline size_t ud_fit_table_bytes(size_t bands)
{
    return sizeof(ud_fit_head) + bands * sizeof(ud_fit_band);
}

undula_status ud_harmonic_on_device(ud_job *job, ud_harmonic_problem *problems, size_t count);

/* Since the host redoes doubtful trials, a device that doubts them all would give right answers.
 * This fails if the device gave impossible powers, or doubted trials that are clearly sound. */
undula_status ud_harmonic_audit(const ud_job *job, const ud_harmonic_problem *problem);

#endif
