#include "runtime/ranks/meeting.h"

#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "base/failure.h"
#include "base/launch.h"
#include "runtime/ranks/link.h"

#define SECONDS_BEFORE_NOTICE 60
#define NOBODY 0

/* Each is the largest over the ranks; so a complement gives the least. */
enum {
    ERRAND,
    ERRAND_COMPLEMENT,
    DETAIL,
    DETAIL_COMPLEMENT,
    FAILURE,
    ANY_SOUND,
    ANY_LEAVER,
    WORDS
};

typedef struct outcome {
    bool is_unanimous, has_leaver;
    int failed_level;
    undula_status failure;
} outcome;

static struct {
    bool is_within[UD_IN_CALL + 1];
    int abandoned; /* the outermost level that a failure has made all ranks leave, or NOBODY */
    bool are_apart, has_ended;
} state;

static bool is_main_thread(void)
{
#ifdef __linux__
    return syscall(SYS_gettid) == getpid();
#else
    return pthread_main_np();
#endif
}

int ud_ranks_on_offer(const undula_options *options, bool is_needed)
{
    int count = ud_launch_place_of_process().count;
    if (count == 1 || !is_main_thread() || state.is_within[UD_IN_CALL] || state.has_ended) return 1;
    ud_ranks_wish wish = ud_run_ranks(options);
    if (wish == UD_RANKS_ONE) return 1;
    bool is_shy = wish == UD_RANKS_AUTO && !is_needed;
    return is_shy && (state.are_apart || ud_link_is_borrowed()) ? 1 : count;
}

static undula_status await(const ud_ranks *ranks, ud_business business, ud_request *request)
{
    bool is_told = business != UD_JOINING || !ranks->monitor;
    for (double since = ud_clock();; ud_link_pause(since)) {
        bool is_done = false;
        UD_TRY(UD_LINK(test(request, &is_done)));
        if (is_done) return UNDULA_OK;
        if (is_told || ud_clock() - since < SECONDS_BEFORE_NOTICE) continue;
        is_told = true;
        ud_notice(ranks->monitor,
                  "rank %d is waiting for the others to make this call too; if it is this rank's "
                  "alone, give it ranks=one",
                  ranks->rank);
    }
}

static undula_status hear_failure(const ud_ranks *ranks, int from, bool names_rank,
                                  undula_status own)
{
    struct {
        undula_status status;
        char cause[UD_CAUSE_BYTES], message[UD_MESSAGE_BYTES];
    } told = {own, "", ""};
    ud_format(told.cause, sizeof told.cause, "%s", undula_last_error_cause());
    ud_format(told.message, sizeof told.message, "%s", undula_last_error());
    ud_request request;
    UD_TRY(UD_LINK(broadcast(from, &told, sizeof told, &request)));
    UD_TRY(await(ranks, UD_AGREEING, &request));
    char name[32] = "";
    if (names_rank && from) ud_format(name, sizeof name, "rank %d: ", from);
    return ud_fail_because(told.status, ud_lasting_cause(told.cause), "%s%s", name, told.message);
}

static undula_status hold(const ud_ranks *ranks, ud_business business, uint64_t detail,
                          undula_status status, outcome *out)
{
    uint64_t errand = (uint64_t)ranks->level << 8 | business;
    /* One that leaves outranks one that stays, and then the outer level and the lower rank. */
    uint64_t level = business == UD_LEAVING ? (uint64_t)ranks->level : UD_IN_CALL + 1;
    uint64_t words[WORDS] = {errand,
                             ~errand,
                             detail,
                             ~detail,
                             status ? ~(level << 32 | (uint64_t)ranks->rank) : 0,
                             !status,
                             business == UD_LEAVING};
    ud_request request;
    UD_TRY(UD_LINK(largest(words, WORDS, &request)));
    UD_TRY(await(ranks, business, &request));
    *out = (outcome){.is_unanimous = words[ERRAND] == ~words[ERRAND_COMPLEMENT] &&
                                     words[DETAIL] == ~words[DETAIL_COMPLEMENT],
                     .has_leaver = words[ANY_LEAVER]};
    if (!words[FAILURE]) return UNDULA_OK;
    out->failed_level = (int)(~words[FAILURE] >> 32);
    if (out->failed_level <= UD_IN_CALL) state.abandoned = out->failed_level;
    out->failure = hear_failure(ranks, (int)(uint32_t)~words[FAILURE], words[ANY_SOUND], status);
    return UNDULA_OK;
}

undula_status ud_meet(const ud_ranks *ranks, ud_business business, uint64_t detail,
                      undula_status status)
{
    if (state.abandoned) return status ? status : UNDULA_EFAILED;
    outcome met;
    UD_TRY(hold(ranks, business, detail, status, &met));
    if (met.failure || met.is_unanimous) return met.failure;
    return ud_fail(UNDULA_EFAILED, "the ranks have gone different ways; see that all run one "
                                   "version of Undula on the same input");
}

undula_status ud_ranks_agree(ud_ranks *ranks, undula_status status)
{
    return ranks->count == 1 ? status : ud_meet(ranks, UD_AGREEING, 0, status);
}

/* Stays until all are leaving, so that those who are still at work find this rank gone. */
static undula_status see_out(const ud_ranks *ranks, undula_status status)
{
    for (outcome met;;) {
        UD_TRY(hold(ranks, UD_LEAVING, 0, status, &met));
        if (met.failure && met.failed_level <= ranks->level) return met.failure;
        if (met.is_unanimous) return UNDULA_OK;
    }
}

undula_status ud_ranks_leave(ud_ranks *ranks, undula_status status)
{
    if (ranks->count == 1) return status;
    if (!state.abandoned)
        status = see_out(ranks, status);
    else if (!status)
        status = UNDULA_EFAILED;
    if (state.abandoned == ranks->level) state.abandoned = NOBODY;
    state.is_within[ranks->level] = false;
    *ranks = UD_ALONE;
    return status;
}

static void at_end(void)
{
    ud_launch_place place = ud_launch_place_of_process();
    if (place.count > 1)
        see_out(&(ud_ranks){place.rank, place.count, .level = UD_IN_PROCESS}, UNDULA_OK);
    state.has_ended = true;
}

static undula_status join(ud_ranks *ranks, const undula_options *options, ud_monitor *monitor,
                          int level, uint64_t fingerprint, bool is_needed)
{
    *ranks = UD_ALONE;
    if (ud_ranks_on_offer(options, is_needed) == 1) return UNDULA_OK;
    if (ud_run_ranks(options) == UD_RANKS_MISSPELT)
        return ud_fail_because(UNDULA_EINVAL, "ranks", "UNDULA_RANKS must be auto, all or one");
    if (state.abandoned) return UNDULA_EFAILED;
    UD_TRY(ud_link_start(at_end));
    ud_launch_place place = ud_launch_place_of_process();
    ud_ranks joined = {place.rank, place.count, .level = level, .monitor = monitor};
    outcome met;
    UD_TRY(
        hold(&joined, UD_JOINING, ud_fingerprint_options(fingerprint, options), UNDULA_OK, &met));
    UD_TRY(met.failure);
    if (met.is_unanimous) {
        state.is_within[level] = true;
        *ranks = joined;
        return UNDULA_OK;
    }
    state.are_apart = true;
    if (is_needed || ud_run_ranks(options) == UD_RANKS_ALL)
        return ud_fail_because(UNDULA_EINVAL, "ranks",
                               "all %d ranks must make this call, with the same input and options, "
                               "but %s",
                               place.count,
                               met.has_leaver ? "one has ended without it" : "theirs differ");
    if (monitor && !met.has_leaver && !place.rank)
        ud_notice(monitor, "the ranks have different jobs, so from now on each works by itself; "
                           "ranks=one says so beforehand");
    return UNDULA_OK;
}

undula_status ud_ranks_join(ud_ranks *ranks, ud_job *job, uint64_t fingerprint, bool is_needed)
{
    return join(ranks, job->options, &job->monitor, UD_IN_CALL, fingerprint, is_needed);
}

undula_status ud_ranks_join_program(ud_ranks *ranks, const undula_options *options,
                                    uint64_t fingerprint)
{
    return join(ranks, options, NULL, UD_IN_PROGRAM, fingerprint, false);
}

/* A program that asks may give its ranks different work, so that only some come to join. */
void undula_ranks(int32_t *rank, int32_t *count)
{
    ud_launch_place place = ud_launch_place_of_process();
    if (place.count > 1 && ud_run_ranks(NULL) != UD_RANKS_ONE) ud_link_stand_by(at_end);
    if (rank) *rank = place.rank;
    if (count) *count = place.count;
}
