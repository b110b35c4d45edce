/* Each call that a job makes of CUDA or HIP fails in turn, in a process of its own. This runs on
 * the doubles, and `UNDULA_DOUBLE` says which driver is under test. */
#include "support/testing.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/doubles/doubles.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#define LEAKS() __lsan_do_recoverable_leak_check()
#else
#define LEAKS() 0
#endif

enum { ANSWER = 64 };

typedef struct outcome {
    double values[ANSWER];
    char backend[16];
} outcome;

typedef struct job {
    const char *name;
    undula_status (*create_options)(undula_options **out);
    undula_status (*run)(undula_options *options, outcome *out);
} job;

static void keep(outcome *out, const void *values, const undula_report *report)
{
    memcpy(out->values, values, sizeof out->values);
    ud_format(out->backend, sizeof out->backend, "%s", report->backend);
}

static undula_status search(undula_options *options, outcome *out)
{
    double times[40], values[40];
    for (int i = 0; i < 40; i++) {
        times[i] = i + 0.4 * sin(i * i);
        values[i] = sin(times[i]);
    }
    undula_array time = {times, UNDULA_FLOAT64, 1, {40}}, value = {values, UNDULA_FLOAT64, 1, {40}};
    undula_light_curve *curve;
    undula_periodogram *result;
    UD_TRY(undula_light_curve_create(&time, &value, NULL, options, &curve));
    undula_status status = undula_periodogram_compute(curve, options, &result);
    undula_light_curve_destroy(curve);
    UD_TRY(status);
    const undula_periodogram_info *info = undula_periodogram_describe(result);
    keep(out, info->power, info->report);
    undula_periodogram_destroy(result);
    return UNDULA_OK;
}

/* Its launches go through the sweep, as those of all the folding methods do. */
static undula_status fold(undula_options *options, outcome *out)
{
    UD_TRY(undula_options_set(options, "method", "pdm"));
    return search(options, out);
}

/* No side is a power of two, so it takes the library's transforms. It is not in place, since a
 * failure while the result comes back would then leave no input to start again from. */
static undula_status propagate(undula_options *options, outcome *out)
{
    double points[6 * 10 * 2], ending[6 * 10 * 2];
    for (size_t i = 0; i < UD_COUNT(points); i++) points[i] = cos((double)i);
    undula_array field = {points, UNDULA_COMPLEX128, 2, {6, 10}};
    undula_array result = {ending, UNDULA_COMPLEX128, 2, {6, 10}};
    const char *settings[][2] = {
        {"window", "1e-3"}, {"z", "2e-4"}, {"delta_z", "1e-4"}, {"n2", "1e-3"}};
    for (size_t i = 0; i < UD_COUNT(settings); i++)
        UD_TRY(undula_options_set(options, settings[i][0], settings[i][1]));
    undula_wave *wave;
    UD_TRY(undula_wave_create(&wave));
    undula_status status = undula_wave_propagate(wave, &field, options, &result);
    if (!status) keep(out, ending, undula_wave_summarize(wave)->report);
    undula_wave_destroy(wave);
    return status;
}

static undula_status simulate(undula_options *options, outcome *out)
{
    const char *text = "qreg q[6]; creg c[6]; ry(1) q; cx q[0],q[5]; rx(2) q; measure q -> c;";
    undula_circuit *circuit;
    undula_circuit_result *result;
    UD_TRY(undula_options_set(options, "probabilities", "true"));
    UD_TRY(undula_circuit_parse(text, strlen(text), NULL, options, &circuit));
    undula_status status = undula_circuit_simulate(circuit, options, &result);
    undula_circuit_destroy(circuit);
    UD_TRY(status);
    keep(out, result->probabilities, result->report);
    undula_circuit_result_destroy(result);
    return UNDULA_OK;
}

static char driver[8];

static undula_status run_on(const job *work, const char *backend, outcome *out, ud_text *notices)
{
    undula_options *options;
    *notices = (ud_text){0};
    UD_TRY(work->create_options(&options));
    test_gather_notices(options, notices);
    undula_status status = undula_options_set(options, "backend", backend);
    if (!status) status = work->run(options, out);
    undula_options_destroy(options);
    return status;
}

static bool is_right(const outcome *got, const outcome *wanted)
{
    for (size_t i = 0; i < ANSWER; i++)
        if (!(fabs(got->values[i] - wanted->values[i]) < 1e-8)) return false;
    return true;
}

static bool says_why(const char *message)
{
    const char *failed = double_state.failed;
    if (!failed) return false;
    return strstr(message, failed) || strstr(message, "VkFFT") ||
           (strcmp(failed, "cufftGetVersion") == 0 && strstr(message, "powers of two")) ||
           (strstr(failed, "rtcGet") && strstr(message, "its code"));
}

static bool holds_nothing(void)
{
    const ud_device_list *list = ud_driver_devices(ud_driver_named(driver));
    double_state.fail_at = 0;
    if (list->count) {
        ud_plan_drop_idle(&list->devices->plans);
        ud_plan_drop_idle(&list->devices->fused_plans);
        /* What could not be freed goes at the next call. */
        if (!ud_device_enter(list->devices)) {
            ud_spares_drop(list->devices);
            ud_device_leave(list->devices, UNDULA_OK);
        }
    }
    return !double_state.buffers && !double_state.programs && !double_state.plans &&
           !double_state.entered;
}

/* Returns what is wrong, or NULL. */
static const char *judge(const job *work, const char *backend, const outcome *wanted, long *calls)
{
    outcome got;
    static ud_text notices;
    undula_status status = run_on(work, backend, &got, &notices);
    *calls = double_state.calls;
    if (status && strcmp(backend, "auto") == 0) return "auto did not finish";
    if (status && (status != UNDULA_EBACKEND || !says_why(undula_last_error())))
        return "the error is not clear";
    if (!status && !is_right(&got, wanted)) return "the answer is wrong";
    if (!status && strcmp(got.backend, driver) != 0 &&
        (!says_why(ud_text_string(&notices)) || !strstr(ud_text_string(&notices), "on cpu")))
        return "it left the GPU without saying why";
    if (!holds_nothing()) return "it left something on the GPU";
    if (LEAKS()) return "it leaked";

    /* One failure must not spoil the next job. */
    ud_text_free(&notices);
    status = run_on(work, backend, &got, &notices);
    bool remembered = status == UNDULA_EBACKEND && says_why(undula_last_error());
    return remembered || (!status && is_right(&got, wanted)) ? NULL : "the next job went wrong";
}

/* Returns how many calls the job made, or -1. */
static long try_failing(const job *work, const char *backend, const outcome *wanted, long call)
{
    long *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(300);
        double_state.fail_at = call;
        const char *fault = judge(work, backend, wanted, shared);
        if (fault)
            fprintf(stderr, "%s: %s (%s)\n", double_state.failed, fault, undula_last_error());
        _exit(fault != NULL);
    }
    int ending;
    waitpid(child, &ending, 0);
    long calls = ending ? -1 : *shared;
    munmap(shared, sizeof *shared);
    if (ending)
        fprintf(stderr, "%s on %s, failing call %ld: ended as %d\n", work->name, backend, call,
                ending);
    return calls;
}

static void fail_each_call(const job *work, const char *backend)
{
    outcome wanted;
    ud_text notices;
    /* Half of its many calls are entries, which fail as the call after them does. */
    double_state.spares_entries = work->run == propagate;
    assert_ok(run_on(work, "reference", &wanted, &notices));
    ud_text_free(&notices);
    assert_true(try_failing(work, backend, &wanted, 0) >
                0); /* this fills the cache, if there is one */
    long calls = try_failing(work, backend, &wanted, 0), faults = 0;
    assert_in_range(calls, 30, 2000);
    for (long call = 1; call <= calls; call++)
        faults += try_failing(work, backend, &wanted, call) < 0;
    print_message("%ld calls failed in turn\n", calls);
    assert_int_equal(faults, 0);
}

static void a_named_backend_gives_a_clear_error(void **state)
{
    setenv("UNDULA_CACHE_DIR", test_file("no_cache", "", 0), 1); /* so that it compiles */
    fail_each_call(*state, driver);
}

static void auto_finishes_on_the_cpu(void **state)
{
    setenv("UNDULA_CACHE_DIR", test_path("cache"), 1);
    fail_each_call(*state, "auto");
}

int main(void)
{
    static job jobs[] = {{"period", undula_period_options_create, search},
                         {"fold", undula_period_options_create, fold},
                         {"wave", undula_wave_options_create, propagate},
                         {"circuit", undula_circuit_options_create, simulate}};
    ud_format(driver, sizeof driver, "%s", double_model("cuda", 90) ? "cuda" : "hip");
    setenv("UNDULA_DEVICE_LIMITS", "gpu=1,eager=1", 1);
    /* The sanitizer's allocator can stay locked in a child that is forked beside a thread. */
    setenv("OMP_NUM_THREADS", "1", 1);
    int failures = 0;
    for (size_t i = 0; i < UD_COUNT(jobs); i++) {
        const struct CMUnitTest ways[] = {
            cmocka_unit_test_prestate(a_named_backend_gives_a_clear_error, &jobs[i]),
            cmocka_unit_test_prestate(auto_finishes_on_the_cpu, &jobs[i]),
        };
        /* A driver fails alike either way, and a job goes on alike after either driver. So each job
         * goes one way on CUDA and the other on HIP. */
        const struct CMUnitTest tests[] = {ways[(i + (strcmp(driver, "hip") == 0)) % 2]};
        failures += cmocka_run_group_tests_name(jobs[i].name, tests, NULL, NULL);
    }
    return failures;
}
