#include "runtime/choice/waking.h"

#include "base/wording.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "runtime/trust.h"

void ud_mention_faulty_drivers(const ud_job *job, const ud_device *chosen, ud_text *doubts)
{
    static atomic_bool mentioned[UD_DRIVER_COUNT]; /* one notice a process is enough */
    int end = chosen ? ud_driver_named(chosen->backend) : UD_DRIVER_COUNT;
    for (int driver = 0; driver < end; driver++) {
        if (!ud_driver_has_started(driver) || !ud_driver_devices(driver)->faulty) continue;
        const char *name = ud_driver_name(driver), *absence = ud_driver_devices(driver)->absence;
        ud_text_add(doubts, "%s is left out: %s\n", name, absence);
        if (!job->monitor.callbacks.notice || atomic_exchange(&mentioned[driver], true)) continue;
        ud_notice(&job->monitor, "%s is left out: %s; running on %s instead", name, absence,
                  chosen ? chosen->backend : "cpu");
    }
}

/* `instead` is NULL for no notice. */
static void leave_out(const ud_job *job, const ud_device *device, const char *reason,
                      const char *instead, ud_text *doubts)
{
    size_t start = doubts->length;
    ud_text_add(doubts, "%s (%s) is left out: %s", device->selector, device->traits.name, reason);
    if (instead && !doubts->failed)
        ud_notice(&job->monitor, "%s; %s instead", doubts->data + start, instead);
    ud_text_append(doubts, "\n", 1);
}

/* ---- For a choice by time ---- */

static const char *what_follows(const ud_contest *contest, const ud_entry *failed)
{
    for (size_t i = 1; i < contest->count; i++) {
        const ud_entry *other = &contest->entries[i];
        if (other != failed && other->site.is_gpu && !other->why_out) return "trying the next GPU";
    }
    return "running on cpu";
}

/* One that is asked for, as all are by hybrid, is only held to the wrong answers that it gave. */
static undula_status examine(ud_contest *contest, ud_entry *entry, ud_device *device)
{
    ud_job *job = contest->job;
    bool is_named = contest->backend->kind == UD_BACKEND_HYBRID;
    ud_doubt doubt;
    UD_TRY(ud_trust_establish(device, is_named ? NULL : contest->wish->checks, &job->monitor,
                              job->threads, &doubt));
    bool needs_rates = !entry->rates.are_measured && !entry->site.is_eager && ud_store_is_on() &&
                       !ud_options_given(job->options, "memory_limit");
    if (!*doubt.text && needs_rates && ud_rates_measure(&entry->site, device, &entry->rates))
        ud_format(doubt.text, sizeof doubt.text, "it could not be measured (%s)",
                  undula_last_error());
    if (!*doubt.text) {
        entry->device = device;
        return UNDULA_OK;
    }
    entry->why_out = "it is not fit to use";
    leave_out(job, device, doubt.text, what_follows(contest, entry), &contest->doubts);
    return UNDULA_OK;
}

undula_status ud_wake(ud_contest *contest, ud_entry *entry)
{
    ud_device *device = ud_site_wake(&entry->site);
    if (device) UD_TRY(examine(contest, entry, device));
    ud_contest_enter_devices(contest);
    ud_contest_predict(contest);
    return UNDULA_OK;
}

static ud_entry *first_asleep(const ud_contest *contest, ud_entry *leader)
{
    if (leader) return ud_entry_is_cpu(leader) || leader->device ? NULL : leader;
    for (size_t i = 0; i < contest->alliance.count; i++)
        if (!contest->alliance.helpers[i]->device) return contest->alliance.helpers[i];
    return NULL;
}

undula_status ud_wake_leader(ud_contest *contest, ud_entry **leader)
{
    for (;;) {
        *leader = ud_contest_leader(contest);
        ud_entry *asleep = first_asleep(contest, *leader);
        if (!asleep) return UNDULA_OK;
        UD_TRY(ud_wake(contest, asleep));
    }
}

/* ---- For a choice by name ---- */

static undula_status wake_best_gpu(ud_job *job, const ud_job_wish *wish, ud_text *doubts,
                                   ud_device **device)
{
    ud_mention_faulty_drivers(job, *device, doubts);
    while (*device) {
        ud_doubt doubt;
        UD_TRY(ud_trust_establish(*device, wish->checks, &job->monitor, job->threads, &doubt));
        if (!*doubt.text) return UNDULA_OK;
        ud_device *next = ud_next_gpu(*device);
        leave_out(job, *device, doubt.text, next ? "trying the next GPU" : NULL, doubts);
        UD_TRY(ud_text_status(doubts));
        *device = next;
    }
    return ud_fail_because(UNDULA_EBACKEND, "backend",
                           "backend gpu found no GPU that passed its checks; use auto or cpu\n%.*s",
                           (int)doubts->length - 1, ud_text_string(doubts));
}

undula_status ud_wake_named(ud_job *job, const ud_job_wish *wish, const ud_backend *backend,
                            ud_text *doubts, ud_device **out)
{
    UD_TRY(ud_backend_device(backend, out));
    if (backend->kind == UD_BACKEND_GPU) return wake_best_gpu(job, wish, doubts, out);
    /* A device that is asked for by name runs whatever its record, but not silently. */
    ud_doubt mismatch = ud_trust_mismatch(*out);
    if (!*mismatch.text) return UNDULA_OK;
    ud_text_add(doubts, "%s (%s) may answer wrongly: %s", (*out)->selector, (*out)->traits.name,
                mismatch.text);
    ud_notice(&job->monitor, "%s", ud_wording(doubts));
    ud_text_append(doubts, "\n", 1);
    return UNDULA_OK;
}
