/* What is worked out about a circuit before a walk, and what its threads share. */
#ifndef UD_CIRCUIT_WALK_COURSE_H
#define UD_CIRCUIT_WALK_COURSE_H

#include "circuit/walk/odds.h"
#include "circuit/walk/walk.h"

/* The stated limit on how often one shot may go round loops. */
#define UD_WALK_MAX_LAPS 1000000

/* Shots that have had the same luck so far; or, in an exact walk, a history and its probability. */
typedef struct ud_branch {
    size_t at;     /* its next operation */
    uint64_t seed; /* follows from its choices, so it names its place in the tree */
    uint64_t laps;
    double weight;
    double error;     /* of its state when that was last seen */
    uint64_t words[]; /* the four sets below */
} ud_branch;

typedef struct ud_course {
    const ud_carrier_kind *kind;
    const ud_carrier_setup *setup;
    const ud_circuit_task *task;
    ud_job *job;
    const undula_circuit *circuit;
    const double *inputs;
    const ud_pauli_sums *sums; /* for expectation values */

    bool is_exact, may_fork, may_merge;
    double total; /* the shots, or 1 */
    size_t bit_words, qubit_words, branch_bytes;
    ud_odds *odds; /* by channel, for a pure carrier */

    /* The bits that keys show, and those of them that no final measurement writes. */
    uint64_t *shown, *reported;
    /* For each operation, the bits whose values matter from there on; NULL stands for all. */
    uint64_t *live;
    /* By bit, or NULL: a misreading that nothing reads, so that it can wait for the end. */
    uint32_t *late;
    /* By qubit: the operation from which no gate acts on it. */
    uint32_t *needed_until;

    double carrier_bytes;
    size_t most_carriers, most_waiting; /* the second for others to merge with */
    uint64_t most_branches;             /* of an exact walk */
    size_t most_listed;                 /* of one of its branches */

    /* These change during the walk. */
    double trunk_progress; /* made before the first fork */
    _Atomic uint64_t finished, branches;
    atomic_bool has_failed, has_scouted;
} ud_course;

/* Reserves the memory too. Always pair it with ud_course_close. */
undula_status ud_course_open(ud_course *course, const ud_walk *walk);
void ud_course_close(ud_course *course);

/* The progress once this much more weight is finished. */
double ud_course_progress(const ud_course *course, double weight);
void ud_course_finish(ud_course *course, double weight);

static inline bool ud_course_gives_outcomes(const ud_course *course)
{
    return course->task->question == UD_ASK_COUNTS ||
           course->task->question == UD_ASK_PROBABILITIES;
}

static inline size_t ud_course_key_words(const ud_course *course)
{
    return course->late ? 2 * course->bit_words : course->bit_words;
}

/* Its classical bits, and those of them that still await a late misreading. */
static inline uint64_t *ud_branch_bits(ud_branch *branch)
{
    return branch->words;
}

static inline uint64_t *ud_branch_blurred(const ud_course *course, ud_branch *branch)
{
    return branch->words + course->bit_words;
}

/* The qubits that are known to be in a basis state, and their values. */
static inline uint64_t *ud_branch_known(const ud_course *course, ud_branch *branch)
{
    return branch->words + 2 * course->bit_words;
}

static inline uint64_t *ud_branch_values(const ud_course *course, ud_branch *branch)
{
    return ud_branch_known(course, branch) + course->qubit_words;
}

#endif
