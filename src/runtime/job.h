/* One call of a solver: where it runs, in what precision, within what memory, and its report.
 *
 *     ud_job job;
 *     undula_status status = ud_job_begin(&job, options, "period", undula_period_options_create);
 *     if (!status) status = ud_job_run(&job, &wish, compute, &state);
 *     return ud_job_end(&job, status, &result->report);
 */
#ifndef UD_RUNTIME_JOB_H
#define UD_RUNTIME_JOB_H

#include "base/cpu.h"
#include "base/monitor.h"
#include "runtime/check.h"
#include "runtime/choice/workload.h"
#include "runtime/device.h"
#include "runtime/governor.h"

/* backend, precision, threads, memory_limit and the like: the last group of every solver's options.
 */
extern const ud_option_group ud_run_options;
/* The same, for a solver that also offers adaptive precision. */
extern const ud_option_group ud_adaptive_run_options;

/* The `precision` option, or `automatic` where it is auto or adaptive. */
ud_precision ud_run_precision(const undula_options *options, ud_precision automatic);
bool ud_run_is_adaptive(const undula_options *options);
bool ud_run_is_profiled(const undula_options *options);
/* By the option or by UNDULA_QUIET. */
bool ud_run_is_quiet(const undula_options *options);

/* By the option or by UNDULA_RANKS, which may hold anything. */
typedef enum ud_ranks_wish {
    UD_RANKS_MISSPELT = -1,
    UD_RANKS_AUTO,
    UD_RANKS_ALL,
    UD_RANKS_ONE
} ud_ranks_wish;
ud_ranks_wish ud_run_ranks(const undula_options *options);

typedef enum ud_engine { UD_REFERENCE, UD_CPU, UD_DEVICE } ud_engine;

#define UD_MOST_HELPERS 8

/* A device that works beside the CPU. */
typedef struct ud_helper {
    ud_device *device;
    double share; /* of the work, as predicted */
} ud_helper;

typedef struct ud_job {
    /* Set by ud_job_begin. */
    const undula_options *options; /* never NULL */
    ud_monitor monitor;
    int threads;
    ud_isa isa;

    /* Set by ud_job_run before each attempt. The reference computes in double whatever
     * `precision` says, and rounds what it returns. */
    ud_engine engine;
    ud_device *device; /* for UD_DEVICE */
    ud_precision precision;
    ud_setup setup;
    ud_helper helpers[UD_MOST_HELPERS]; /* for UD_CPU, if the workload can be shared */
    size_t helper_count;
    struct ud_profile *profile; /* or NULL */

    ud_workload work;  /* the wish's; an attempt corrects it if it could only be guessed */
    int sharers;       /* set around work that divides the memory budget between so many; or 0 */
    bool is_disturbed; /* set by an attempt whose time is not its own, as with callbacks */
    bool is_placed;    /* set before ud_job_run, with `device`, by one that has chosen for it */
    bool is_mixed;     /* set by an attempt that ran partly in each precision */
    bool is_repeating; /* set around work that has been explained once, and is not again */

    /* The runtime's own. */
    undula_options *defaults;
    ud_text explanation;
    double started;
    double run_started; /* when the last run ended, or else the job began */
    int threads_before; /* its setup */
    ud_governor governor;
    size_t governed;
} ud_job;

typedef enum ud_whereabouts { UD_ANYWHERE, UD_ON_HOST_UNLESS_NAMED, UD_ON_HOST } ud_whereabouts;

typedef enum ud_purpose {
    UD_TO_RUN,
    UD_TO_PLAN, /* the attempt notes the choice for jobs to come, and runs them if it has helpers */
    UD_TO_ANALYSE /* it only notes the choice, and no job may come */
} ud_purpose;

/* What "auto" means for this job, as a precision and as a backend. */
typedef struct ud_job_wish {
    ud_precision precision;
    bool single_suffices;        /* a device without doubles may run it in single, with a notice */
    const ud_check_list *checks; /* a GPU must pass the brief ones to be chosen; may be NULL */
    ud_whereabouts place;        /* a job that stays on the host starts no driver */
    ud_workload work;
    ud_purpose purpose;
} ud_job_wish;

/* `options` may be NULL for the defaults; those of another topic are refused. It starts no driver,
 * so a call that only reads a file begins and ends a job too. Always pair it with ud_job_end. */
undula_status ud_job_begin(ud_job *job, const undula_options *options, const char *topic,
                           ud_options_factory create_defaults);

/* Chooses a backend and calls `attempt`. If a device attempt returns UNDULA_EUNSUPPORTED (or, under
 * "auto", UNDULA_EBACKEND), it gives that message as a notice and calls `attempt` again on the CPU;
 * "gpu" fails instead. So an attempt cleans up after itself and leaves its input intact. */
typedef undula_status (*ud_attempt_fn)(ud_job *job, void *context);
undula_status ud_job_run(ud_job *job, const ud_job_wish *wish, ud_attempt_fn attempt,
                         void *context);

/* A job that runs on one of this one's helpers, from any thread. It explains nothing, and is not to
 * be ended. */
ud_job ud_job_of_helper(const ud_job *job, size_t index);

/* The work-group of a kernel that usually has this one: by the setup, the governor and the device.
 */
size_t ud_job_group_size(const ud_job *job, size_t usual);
/* Tells the governor that `work` has taken the device so long, and so may change that size. Only
 * works of one `likeness` compare. From the calling thread. */
void ud_job_govern(ud_job *job, int likeness, double work, double seconds);

/* Around a hot loop on the CPU, for a profile. Loops that run side by side give their `abreast`. */
static inline double ud_job_clock(const ud_job *job)
{
    return job->profile ? ud_clock() : 0;
}
typedef struct ud_stint {
    const char *kernel;
    double start; /* by ud_job_clock */
    ud_toil toil;
    int threads, abreast; /* 0 for the job's, and for 1 */
} ud_stint;
void ud_job_note(const ud_job *job, ud_precision precision, ud_stint stint);

/* Call before allocating. Over the host's budget is UNDULA_ELIMIT: "<what> needs <bytes>, ...;
 * <remedy>". Over the device's memory is UNDULA_EUNSUPPORTED. Doubles, so that nothing overflows.
 */
undula_status ud_job_reserve(const ud_job *job, double host_bytes, double device_bytes,
                             const char *what, const char *remedy);

/* The same on the host, for `bytes` that take the place of `held`, which the job has in use. */
undula_status ud_job_reserve_more(const ud_job *job, double held, double bytes, const char *what,
                                  const char *remedy);

/* By memory_limit, or else by all that the machine has, so the answer is the same at any moment. */
bool ud_job_could_hold(const ud_job *job, double bytes);

/* The memory of the GPU that the job's backend would lead to, which starts its driver; or 0. */
double ud_job_gpu_bytes(const ud_job *job);

const char *ud_job_backend_name(const ud_job *job);
const char *ud_job_device_name(const ud_job *job);
/* Whether a device without doubles would serve. */
bool ud_job_may_be_single(const ud_job *job, const ud_job_wish *wish);

/* Whether the backend that was asked for is a device, "gpu" or "hybrid". */
bool ud_job_names_device(const ud_job *job);
/* Whether the backend was asked for by this name, for an alias that means more than its backend. */
bool ud_job_backend_is_called(const ud_job *job, const char *name);

/* Adds a line to the explanation. Those of a failed attempt are dropped. */
void ud_job_explain(ud_job *job, const char *format, ...) UD_PRINTF(2, 3);
/* Drops the lines that were added since the explanation had this length. */
void ud_job_retract(ud_job *job, size_t length);

/* Releases the job and returns `status`. On success it replaces *report, which is zeroed or holds
 * an earlier report; `report` may be NULL. */
undula_status ud_job_end(ud_job *job, undula_status status, undula_report *report);
void ud_report_free(undula_report *report);
/* If a device handed the job to the CPU, adds its reason to `reason`. */
void ud_report_handover(const undula_report *report, ud_text *reason);

#endif
