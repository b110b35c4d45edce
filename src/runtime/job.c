#include "runtime/job.h"

#include <string.h>

#include "base/environment.h"
#include "base/memory.h"
#include "base/threads.h"
#include "runtime/backend.h"
#include "runtime/choice/choice.h"
#include "runtime/choice/crowd.h"
#include "runtime/device_state.h"
#include "runtime/host_copy.h"
#include "runtime/kernel.h"
#include "runtime/preparation.h"
#include "runtime/profile.h"
#include "runtime/run_settings.h"

#define DECLINED "cannot run this job"
#define LEAST_GOVERNED_GROUP 64
#define LEAST_GOVERNED_SECONDS 0.01

_Thread_local ud_preparation ud_prepared;

undula_status ud_job_begin(ud_job *job, const undula_options *options, const char *topic,
                           ud_options_factory create_defaults)
{
    *job = (ud_job){.engine = UD_CPU, .precision = UD_DOUBLE, .started = ud_clock()};
    job->run_started = job->started;
    if (!options) {
        UD_TRY(create_defaults(&job->defaults));
        options = job->defaults;
    }
    if (strcmp(ud_options_topic(options), topic) != 0)
        return ud_fail(UNDULA_EINVAL, "these options are for %s; use undula_%s_options_create",
                       ud_options_topic(options), topic);
    job->options = options;
    const ud_run_settings *settings = ud_run_settings_in(job->options);
    ud_monitor_start(&job->monitor, ud_options_callbacks(options), ud_run_is_quiet(options));
    job->threads =
        ud_threads_that_fit(settings->threads ? (int)settings->threads : ud_default_threads());
    return ud_isa_choose(&job->isa);
}

bool ud_job_names_device(const ud_job *job)
{
    ud_backend backend;
    return !ud_backend_parse(ud_run_settings_in(job->options)->backend, &backend) &&
           backend.kind > UD_BACKEND_CPU;
}

double ud_job_gpu_bytes(const ud_job *job)
{
    ud_backend backend;
    ud_device *device = NULL;
    if (ud_backend_parse(ud_run_settings_in(job->options)->backend, &backend)) return 0;
    if (backend.kind == UD_BACKEND_AUTO)
        device = ud_next_gpu(NULL);
    else
        ud_backend_device(&backend, &device);
    return device && device->traits.is_gpu ? (double)device->traits.memory_bytes : 0;
}

bool ud_job_backend_is_called(const ud_job *job, const char *name)
{
    const char *asked = ud_run_settings_in(job->options)->backend;
    if (!asked) asked = ud_environment("UNDULA_BACKEND");
    return asked && ud_same_word(asked, strlen(asked), name);
}

void ud_job_explain(ud_job *job, const char *format, ...)
{
    if (job->is_repeating) return;
    va_list arguments;
    va_start(arguments, format);
    ud_text_add_list(&job->explanation, format, arguments);
    va_end(arguments);
    ud_text_append(&job->explanation, "\n", 1);
}

void ud_job_retract(ud_job *job, size_t length)
{
    if (length >= job->explanation.length) return;
    job->explanation.length = length;
    job->explanation.data[length] = '\0';
}

const char *ud_job_backend_name(const ud_job *job)
{
    if (job->helper_count) return "hybrid";
    if (job->device) return job->device->backend;
    return job->engine == UD_REFERENCE ? "reference" : "cpu";
}

const char *ud_job_device_name(const ud_job *job)
{
    if (job->helper_count) return job->helpers[0].device->traits.name;
    if (job->device) return job->device->traits.name;
    return job->engine == UD_REFERENCE ? "plain C" : ud_isa_name(job->isa);
}

bool ud_job_may_be_single(const ud_job *job, const ud_job_wish *wish)
{
    return ud_run_precision(job->options, wish->precision) == UD_SINGLE ||
           (ud_run_settings_in(job->options)->precision == UD_PRECISION_AUTO &&
            wish->single_suffices);
}

static undula_status fit_precision(ud_job *job, const ud_job_wish *wish)
{
    if (job->precision == UD_SINGLE || job->device->traits.has_double) return UNDULA_OK;
    if (!ud_job_may_be_single(job, wish))
        return ud_fail(UNDULA_EUNSUPPORTED, "the device has no double precision");
    job->precision = UD_SINGLE;
    ud_notice(&job->monitor, "%s has no double precision, so this job runs in single",
              ud_job_device_name(job));
    return UNDULA_OK;
}

/* Returns UNDULA_OK once the job is ready for another attempt, on the CPU. */
static undula_status hand_to_cpu(ud_job *job, const ud_backend *backend, undula_status status)
{
    if (status != UNDULA_EUNSUPPORTED && status != UNDULA_EBACKEND) return status;
    bool declined = status == UNDULA_EUNSUPPORTED;
    bool is_wrong = strcmp(undula_last_error_cause(), "wrong_answer") == 0;
    ud_error_set(is_wrong ? "wrong_answer" : "backend", "%s (%s) %s: %s", ud_job_backend_name(job),
                 ud_job_device_name(job), declined ? DECLINED : "failed", undula_last_error());
    if (backend->kind != UD_BACKEND_AUTO && (backend->kind == UD_BACKEND_GPU || !declined))
        return status;

    job->engine = UD_CPU;
    job->device = NULL;
    job->helper_count = 0;
    job->setup = (ud_setup){0};
    ud_text_free(&job->explanation);
    ud_job_explain(job, "backend cpu (%s), since %s", ud_job_device_name(job), undula_last_error());
    ud_notice(&job->monitor, "%s; running on cpu instead", undula_last_error());
    return UNDULA_OK;
}

static void explain_governor(ud_job *job)
{
    const ud_governor *g = &job->governor;
    if (!g->downs) return;
    ud_job_explain(
        job,
        "governor: the device slowed, so work-groups were halved %d time%s and doubled %d; "
        "%d of those steps did not help, and were undone",
        g->downs, g->downs == 1 ? "" : "s", g->ups, g->undone);
}

static undula_status run_as_chosen(ud_job *job, const ud_job_wish *wish,
                                   const ud_forecast *forecast, ud_attempt_fn attempt,
                                   void *context)
{
    if (job->device) UD_TRY(fit_precision(job, wish));
    const ud_preparation before = ud_prepared;
    job->is_disturbed = job->profile;
    job->governor = (ud_governor){0};
    /* The parts of a batch are meant to run side by side. */
    uint64_t ticket = job->is_placed ? 0 : ud_crowd_enter();
    undula_status status = attempt(job, context);
    if (!job->is_placed && ud_crowd_leave(ticket)) job->is_disturbed = true;
    UD_TRY(status);
    explain_governor(job);
    job->is_disturbed |= job->governor.downs > 0;
    double seconds = ud_clock() - job->run_started - (ud_prepared.seconds - before.seconds);
    ud_choice_learn(job, forecast, seconds, ud_prepared.recurring - before.recurring);
    return UNDULA_OK;
}

static undula_status choose_and_run(ud_job *job, const ud_job_wish *wish, const ud_backend *backend,
                                    ud_attempt_fn attempt, void *context)
{
    ud_forecast forecast = {0};
    job->engine = backend->kind == UD_BACKEND_REFERENCE ? UD_REFERENCE : UD_CPU;
    double start = ud_clock();
    if (job->engine == UD_REFERENCE)
        ud_job_explain(job, "backend reference (plain C): named by %s", backend->origin);
    else
        UD_TRY(ud_choose(job, wish, backend, &forecast));
    job->run_started += ud_clock() - start;
    if (job->device) job->engine = UD_DEVICE;
    job->precision = ud_run_precision(job->options, wish->precision);
    ud_profile *outer = ud_profile_follow(job->profile);
    int outer_threads = ud_host_copy_threads(job->threads);
    undula_status status = run_as_chosen(job, wish, &forecast, attempt, context);
    ud_host_copy_threads(outer_threads);
    ud_profile_follow(outer);
    if (!status || (!job->device && !job->helper_count)) return status;
    UD_TRY(hand_to_cpu(job, backend, status));
    job->precision = ud_run_precision(job->options, wish->precision);
    return attempt(job, context);
}

undula_status ud_job_run(ud_job *job, const ud_job_wish *wish, ud_attempt_fn attempt, void *context)
{
    ud_backend backend;
    UD_TRY(ud_backend_parse(ud_run_settings_in(job->options)->backend, &backend));
    if (ud_run_settings_in(job->options)->profile && !job->profile && wish->purpose == UD_TO_RUN)
        UD_TRY(ud_profile_create(&job->profile));
    ud_text earlier = job->explanation; /* the choice is the first line, whatever came before */
    job->explanation = (ud_text){0};
    if (job->setup.threads) job->threads = job->threads_before;
    job->threads_before = job->threads;
    if (!job->is_placed) job->device = NULL;
    job->helper_count = 0;
    job->setup = (ud_setup){0};
    job->work = wish->work;
    undula_status status = choose_and_run(job, wish, &backend, attempt, context);
    job->run_started = ud_clock();
    if (earlier.length) ud_text_append(&job->explanation, earlier.data, earlier.length);
    job->explanation.failed |= earlier.failed;
    ud_text_free(&earlier);
    return status;
}

/* ---- During an attempt ---- */

ud_job ud_job_of_helper(const ud_job *job, size_t index)
{
    return (ud_job){.options = job->options,
                    .monitor.parent = &job->monitor,
                    .threads = 1,
                    .isa = job->isa,
                    .engine = UD_DEVICE,
                    .device = job->helpers[index].device,
                    .precision = job->precision,
                    .profile = job->profile,
                    .sharers = job->sharers,
                    .is_repeating = true};
}

size_t ud_job_group_size(const ud_job *job, size_t usual)
{
    size_t wanted = ud_group_size(job->device, usual << job->setup.group_shift);
    return UD_MAX(wanted >> job->governor.steps, UD_MIN(wanted, LEAST_GOVERNED_GROUP));
}

void ud_job_govern(ud_job *job, int likeness, double work, double seconds)
{
    if (!job->device || !ud_run_settings_in(job->options)->governor || job->profile) return;
    if (job->device->traits.runs_hot) {
        bool is_slowed = ++job->governed > 2 * UD_BASELINE_SAMPLES && !job->governor.steps;
        ud_governor_observe(&job->governor, 0, is_slowed ? 2 : 1);
    } else if (seconds >= LEAST_GOVERNED_SECONDS) {
        ud_governor_observe(&job->governor, likeness, seconds / work);
    }
}

void ud_job_note(const ud_job *job, ud_precision precision, ud_stint stint)
{
    if (!job->profile || job->device) return;
    int abreast = UD_MAX(stint.abreast, 1), threads = stint.threads ? stint.threads : job->threads;
    ud_profile_add(job->profile, stint.kernel, NULL, precision,
                   job->engine == UD_REFERENCE ? 1 : UD_MAX(threads, abreast),
                   (ud_clock() - stint.start) / abreast, stint.toil);
}

void ud_report_free(undula_report *report)
{
    ud_free(report->explanation);
    *report = (undula_report){0};
}

void ud_report_handover(const undula_report *report, ud_text *reason)
{
    const char *found = strstr(report->explanation, DECLINED ": ");
    if (!found) return;
    found += strlen(DECLINED ": ");
    ud_text_append(reason, found, strcspn(found, "\n"));
}

static const char *precision_name(const ud_job *job)
{
    if (job->is_mixed) return "mixed";
    return ud_precision_name(job->engine == UD_REFERENCE ? UD_DOUBLE : job->precision);
}

undula_status ud_job_end(ud_job *job, undula_status status, undula_report *report)
{
    double seconds = ud_clock() - job->started;
    if (!status && report && job->profile)
        ud_profile_explain(job->profile, job->isa, seconds,
                           !ud_run_settings_in(job->options)->memory_limit &&
                               job->threads_before >= ud_default_threads(),
                           &job->explanation);
    ud_profile_destroy(job->profile);
    job->profile = NULL;
    if (!status && report) {
        ud_text_append(&job->explanation, "", 0);
        status = ud_text_status(&job->explanation);
    }
    if (!status && report) {
        ud_report_free(report);
        *report = (undula_report){
            .backend = ud_job_backend_name(job),
            .device = ud_job_device_name(job),
            .precision = precision_name(job),
            .explanation = job->explanation.data,
            .seconds = seconds,
            .threads = job->engine == UD_CPU ? job->threads : 1,
        };
        job->explanation = (ud_text){0};
    }
    ud_text_free(&job->explanation);
    undula_options_destroy(job->defaults);
    job->defaults = NULL;
    return status;
}
