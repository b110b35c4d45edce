#include "circuit/walk/census.h"

#include "base/random.h"
#include "circuit/walk/meeting.h"

/* A scout costs about as much as a few branches. */
#define BRANCHES_BEFORE_SCOUTING 64
#define MOST_SCOUTS 64
/* The products that settle it, either way. */
#define PROOF 0x1p24
#define DOUBT 0x1p-8

void ud_census_choose(ud_walker *scout)
{
    size_t count = scout->choices.count;
    if (count < 2) return;
    scout->histories *= (double)count;
    scout->choices.items[0] =
        scout->choices
            .items[(size_t)(ud_random_uniform(scout->branch->seed, 0, 0) * (double)count)];
    scout->choices.count = 1;
}

bool ud_census_has_seen_enough(const ud_walker *scout)
{
    return scout->histories >= PROOF * (double)(scout->course->most_branches + 1);
}

static undula_status send_scout(const ud_walker *from, uint64_t seed, double *product)
{
    ud_walker scout;
    ud_harvest unused = {0};
    undula_status status = ud_walker_open(&scout, from->course, from->track.setup, 1);
    if (!status) {
        scout.histories = 1;
        scout.harvest = &unused;
        scout.branch->seed = seed;
        status = ud_walker_run(&scout);
        *product *= scout.histories / (double)(from->course->most_branches + 1);
    }
    ud_walker_close(&scout);
    return status;
}

/* Scouts count histories, which are as many as the branches only if those do not merge. */
static bool should_scout(ud_walker *walker, uint64_t branches)
{
    bool is_rare = walker->branch->weight * (double)walker->course->most_branches < 1;
    if (branches < BRANCHES_BEFORE_SCOUTING || !is_rare) return false;
    if (walker->meeting &&
        (walker->meeting->merged || walker->harvest->branches < BRANCHES_BEFORE_SCOUTING))
        return false;
    return !atomic_exchange(&walker->course->has_scouted, true) &&
           ud_track_make_way(&walker->track);
}

static undula_status refuse(const ud_course *course)
{
    bool wants_outcomes = course->task->question == UD_ASK_PROBABILITIES;
    return ud_fail(UNDULA_ELIMIT,
                   "an exact answer would follow more than %llu branches of the circuit's "
                   "measurements and resets; %s,%s or raise max_outcomes above that",
                   (unsigned long long)course->most_branches,
                   wants_outcomes ? "ask for shots instead"
                                  : "take shots by the method trajectories",
                   course->kind->is_mixed ? "" : " try the method density_matrix,");
}

undula_status ud_census_add(ud_walker *walker, size_t more)
{
    ud_course *course = walker->course;
    ud_question question = course->task->question;
    if (question == UD_ASK_STATEVECTOR || question == UD_ASK_AMPLITUDES)
        return ud_fail(UNDULA_EINVAL,
                       "the circuit's measurements, resets or noise leave one of several states by "
                       "chance, so it has no amplitudes; ask for its density matrix, or set "
                       "collapse for the state of one shot");
    uint64_t branches = atomic_fetch_add(&course->branches, more) + more;
    if (!course->is_exact) return UNDULA_OK;
    if (branches > course->most_branches) return refuse(course);
    if (!should_scout(walker, branches)) return UNDULA_OK;
    double product = 1;
    for (uint64_t seed = 0; seed < MOST_SCOUTS && product > DOUBT && product < PROOF; seed++)
        UD_TRY(send_scout(walker, seed, &product));
    return product < PROOF ? UNDULA_OK : refuse(course);
}
