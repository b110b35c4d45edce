/* Whether a job's memory fits its budget, and its device. */
#include "base/memory.h"
#include "runtime/device_state.h"
#include "runtime/job.h"
#include "runtime/run_settings.h"

/* Asking the system about its memory takes longer than a small job does. */
#define SURELY_THERE (16 << 20)

undula_status ud_job_reserve_more(const ud_job *job, double held, double bytes, const char *what,
                                  const char *remedy)
{
    uint64_t limit = ud_run_settings_in(job->options)->memory_limit;
    if (!limit && bytes <= SURELY_THERE) return UNDULA_OK;
    uint64_t budget = limit ? limit : (ud_memory_available() + (uint64_t)held) / 5 * 4;
    if (bytes * UD_MAX(job->sharers, 1) <= (double)budget) return UNDULA_OK;
    char times[64] = "";
    if (job->sharers > 1)
        ud_format(times, sizeof times, " in each of the %d places that share the work",
                  job->sharers);
    return ud_fail_because(UNDULA_ELIMIT, limit ? "memory_limit" : "memory",
                           "%s needs %s%s, but %s is %s; %s", what, ud_bytes_label(bytes).text,
                           times,
                           limit ? "memory_limit" : "the budget, 80% of the memory available,",
                           ud_bytes_label((double)budget).text, remedy);
}

bool ud_job_could_hold(const ud_job *job, double bytes)
{
    uint64_t limit = ud_run_settings_in(job->options)->memory_limit;
    if (!limit && bytes <= SURELY_THERE) return true;
    return bytes <= (double)(limit ? limit : ud_memory_total());
}

undula_status ud_job_reserve(const ud_job *job, double host_bytes, double device_bytes,
                             const char *what, const char *remedy)
{
    if (!job->device) return ud_job_reserve_more(job, 0, host_bytes, what, remedy);
    const ud_device_traits *traits = &job->device->traits;
    UD_TRY(ud_job_reserve_more(job, 0, host_bytes, what, remedy));
    if (!(device_bytes <= (double)traits->memory_bytes))
        return ud_fail(UNDULA_EUNSUPPORTED, "%s needs %s, and the device has %s", what,
                       ud_bytes_label(device_bytes).text,
                       ud_bytes_label((double)traits->memory_bytes).text);
    /* The CPU, with one copy of the data, may fit where the two together do not. */
    if (traits->shares_memory &&
        ud_job_reserve_more(job, 0, host_bytes + device_bytes, what, remedy))
        return UNDULA_EUNSUPPORTED;
    return UNDULA_OK;
}
