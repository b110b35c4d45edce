/* A run of gates as passes of steps: what the CPU and the device both execute.
 *
 * Between passes the state is (re, im) pairs in index order. It starts unwritten but for its first
 * run of amplitudes, and grows: a qubit that no tile has held is still 0, so the half of memory
 * where it is 1 is neither read nor written. */
#ifndef UD_CIRCUIT_DENSE_PLAN_PLAN_H
#define UD_CIRCUIT_DENSE_PLAN_PLAN_H

#include "circuit/dense/plan/schedule.h"
#include "circuit/dense/plan/step.h"

#define UD_MAX_TILE_BITS 20

typedef struct ud_pass {
    uint64_t tile;   /* its qubits, which a loaded tile holds in rising order */
    uint64_t outer;  /* the qubits that number the tiles */
    uint64_t filled; /* an amplitude with any other qubit set is zero, and not in memory */
    size_t first_step, step_count;
    ud_complex factor; /* for every amplitude, as it is stored */

    /* With lanes: the exchanges that go with loading and storing, and the qubit that each bit of
     * the tile holds after the second. */
    ud_step enter, leave;
    uint8_t stored_qubit[UD_MAX_TILE_BITS];
} ud_pass;

/* Start it as {0}. */
typedef struct ud_plan {
    ud_tiling tiling;
    ud_pass *passes;
    size_t pass_count, pass_capacity;
    ud_step *steps;
    size_t step_count, step_capacity;
    /* For each step: bits of its virtual index that are 0 wherever an amplitude is not, as no gate
     * has yet mixed their qubits. The CPU skips the rest; a device's plan names none. */
    uint64_t *asleep;
    size_t asleep_capacity;
    ud_complex *coefficients;
    size_t coefficient_count, coefficient_capacity;
    u32 *pattern; /* of the sparse matrices */
    size_t pattern_count, pattern_capacity;

    double multiply_adds, amplitudes_moved; /* by this plan and all those that it replaced */

    /* Room that the next plan uses again. */
    ud_pieces given, fused;
    struct ud_planner *planner;
    ud_schedule_store *schedules; /* for requests that bring none */
} ud_plan;

typedef struct ud_plan_request {
    const ud_operator_list *gates;
    ud_schedule_store **schedules; /* of earlier gates, which may be on the same qubits; or NULL */
    bool fuse;
    bool is_first;    /* the state is known to be |0...0> */
    bool last;        /* the whole state must be in memory afterwards */
    bool moduli_only; /* so the phases that end the run may be left out */
} ud_plan_request;

/* Replaces the plan's passes with ones for its tiling. `filled` is updated for the next plan. */
undula_status ud_plan_make(ud_plan *plan, const ud_plan_request *request, uint64_t *filled);
void ud_plan_free(ud_plan *plan);

/* The real multiply-adds of a pass, for each amplitude. */
double ud_pass_cost(const ud_plan *plan, const ud_pass *pass);

static inline uint64_t ud_pass_tiles(const ud_pass *pass)
{
    return ud_bit(ud_bit_count(pass->outer));
}

/* The bit of the tile that an exchange trades for a lane bit. */
static inline int ud_exchange_partner(const ud_step *exchange, int lane_bit)
{
    return (int)(exchange->targets[1] >> 8 * lane_bit & 0xFF);
}

#endif
