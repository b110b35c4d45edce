#include "runtime/trust.h"

#include <string.h>
#include <time.h>

#include "base/environment.h"
#include "base/fork_lock.h"
#include "runtime/cache.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"

/* The cache has an entry for each trial, and one for the device's mismatch. */
#define MISMATCH_SUBJECT "mismatch"
#define NO_MISMATCH "none"
#define PASSED "passed"

enum { MOST_SOLVERS = 8 };

typedef struct standing {
    ud_doubt mismatch, failure;
    bool recalled; /* whether `mismatch` has taken in the cache's */
    const ud_check_list *proven[MOST_SOLVERS];
    bool being_checked;
} standing;

static standing standings[UD_DRIVER_COUNT][UD_MAX_DEVICES];
static _Thread_local bool checking_here;

/* Never held across a check. */
UD_FORK_SAFE_LOCK(lock, unlock)

/* Simulated limits and a fused propagator run other code, so they have records of their own. */
static ud_text key_of(const ud_device *device, const char *subject)
{
    const ud_device_traits *traits = &device->traits;
    const char *fusion = ud_environment("UNDULA_FUSE_PROPAGATOR");
    ud_text key = {0};
    ud_text_add(&key, "verdict 1\nUndula %s\n%s\n%s\n%s\n%d %d %d %zu %zu %u %s\n%s",
                undula_version(), device->selector, traits->name, traits->toolchain, traits->is_gpu,
                traits->has_double, traits->has_fft, traits->local_bytes, traits->max_group_size,
                traits->lanes, fusion ? fusion : "", subject);
    return key;
}

static ud_doubt load(const ud_device *device, const char *subject)
{
    ud_text key = key_of(device, subject), value = {0};
    if (!key.failed) ud_cache_load("verdicts", &key, &value);
    ud_doubt found;
    ud_format(found.text, sizeof found.text, "%s", ud_text_string(&value));
    ud_text_free(&key);
    ud_text_free(&value);
    return found;
}

static void store(const ud_device *device, const char *subject, const char *verdict)
{
    ud_text key = key_of(device, subject), value = {0};
    ud_text_add(&value, "%s", verdict);
    if (!key.failed) ud_cache_store("verdicts", &key, &value);
    ud_text_free(&key);
    ud_text_free(&value);
}

/* Takes the lock. */
static standing *open_standing(const ud_device *device)
{
    standing *state = &standings[ud_driver_named(device->backend)][device->index];
    lock();
    if (!state->recalled) {
        ud_doubt stored = load(device, MISMATCH_SUBJECT);
        if (strcmp(stored.text, NO_MISMATCH) != 0) state->mismatch = stored;
        state->recalled = true;
    }
    return state;
}

ud_doubt ud_trust_mismatch(const ud_device *device)
{
    ud_doubt mismatch = open_standing(device)->mismatch;
    unlock();
    return mismatch;
}

void ud_trust_record(const ud_device *device, const ud_trial *trial)
{
    ud_label name = ud_trial_name(trial);
    if (trial->outcome == UD_PASSED) store(device, name.text, PASSED);
    if (trial->outcome != UD_MISMATCH) return;
    standing *state = open_standing(device);
    ud_format(state->mismatch.text, sizeof state->mismatch.text,
              "it gave a wrong answer to the %s (%s); `undula verify` tests it again", name.text,
              trial->reason);
    store(device, MISMATCH_SUBJECT, state->mismatch.text);
    store(device, name.text, trial->reason);
    unlock();
}

bool ud_trust_got_wrong(const ud_device *device, const ud_trial *trial)
{
    ud_label name = ud_trial_name(trial);
    ud_doubt mismatch = ud_trust_mismatch(device), stored = load(device, name.text);
    return strstr(mismatch.text, name.text) || (*stored.text && strcmp(stored.text, PASSED) != 0);
}

void ud_trust_restore(const ud_device *device)
{
    standing *state = open_standing(device);
    state->mismatch = state->failure = (ud_doubt){0};
    store(device, MISMATCH_SUBJECT, NO_MISMATCH);
    unlock();
}

/* A declined check is not remembered, since the memory that it lacked may come free. */
static undula_status run_unless_passed(const ud_device *device, ud_trial *trial)
{
    trial->outcome = UD_PASSED;
    if (strcmp(load(device, ud_trial_name(trial).text).text, PASSED) == 0) return UNDULA_OK;
    UD_TRY(ud_trial_run(trial));
    ud_trust_record(device, trial);
    return UNDULA_OK;
}

/* Leaves in *trial the first that went wrong. Otherwise its outcome is UD_PASSED, or UD_DECLINED
 * if the device took none. */
static undula_status run_brief_checks(const ud_device *device, ud_trial *trial)
{
    bool passed_any = false;
    for (size_t i = 0; i < trial->list->count; i++) {
        trial->check = &trial->list->checks[i];
        for (int wide = 0; trial->check->brief && wide <= device->traits.has_double; wide++) {
            trial->precision = wide ? UD_DOUBLE : UD_SINGLE;
            UD_TRY(run_unless_passed(device, trial));
            if (trial->outcome == UD_MISMATCH || trial->outcome == UD_FAILED) return UNDULA_OK;
            passed_any |= trial->outcome == UD_PASSED;
        }
    }
    if (passed_any) trial->outcome = UD_PASSED;
    return UNDULA_OK;
}

/* The slot that holds `checks`, else a free one, else the last. */
static const ud_check_list **slot_for(standing *state, const ud_check_list *checks)
{
    int slot = 0;
    while (slot < MOST_SOLVERS - 1 && state->proven[slot] && state->proven[slot] != checks) slot++;
    return &state->proven[slot];
}

static undula_status check(const ud_device *device, ud_trial *trial, ud_doubt *doubt)
{
    checking_here = true;
    undula_status status = run_brief_checks(device, trial);
    checking_here = false;

    standing *state = open_standing(device);
    state->being_checked = false;
    if (!status && trial->outcome == UD_PASSED) *slot_for(state, trial->list) = trial->list;
    if (!status && trial->outcome == UD_FAILED)
        ud_format(state->failure.text, sizeof state->failure.text,
                  "it could not finish the %s (%s)", ud_trial_name(trial).text, trial->reason);
    *doubt = *state->mismatch.text ? state->mismatch : state->failure;
    unlock();
    if (!status && trial->outcome == UD_DECLINED && !*doubt->text)
        ud_format(doubt->text, sizeof doubt->text, "it can run none of the %s checks (%s)",
                  trial->list->solver, trial->reason);
    return status;
}

typedef enum next_step { SETTLED, WAIT, CHECK } next_step;

static next_step consult(const ud_device *device, const ud_check_list *checks, ud_doubt *doubt)
{
    standing *state = open_standing(device);
    *doubt = *state->mismatch.text ? state->mismatch : state->failure;
    next_step step = state->being_checked ? WAIT : CHECK;
    if (*doubt->text || !checks || *slot_for(state, checks) == checks) {
        step = SETTLED;
    } else if (checking_here) { /* a job started by a progress callback would wait for itself */
        *doubt = (ud_doubt){"this thread is in the middle of checking a device"};
        step = SETTLED;
    } else {
        state->being_checked = true;
    }
    unlock();
    return step;
}

undula_status ud_trust_establish(const ud_device *device, const ud_check_list *checks,
                                 ud_monitor *monitor, int threads, ud_doubt *doubt)
{
    /* Before any waiting: the thread that was checking it is not in a forked child. */
    if (ud_device_check_process(device)) {
        ud_format(doubt->text, sizeof doubt->text, "%s", undula_last_error());
        return UNDULA_OK;
    }
    next_step step;
    while ((step = consult(device, checks, doubt)) == WAIT) {
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        UD_TRY(ud_progress(monitor, 0));
    }
    if (step == SETTLED) return UNDULA_OK;
    ud_trial trial = {
        .list = checks, .backend = device->selector, .threads = threads, .monitor = monitor};
    return check(device, &trial, doubt);
}
