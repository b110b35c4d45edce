/* Many threads call the library at once, and get what one thread does. `./dev races` runs this
 * under ThreadSanitizer, with --thorough for every variant of every job. */
#include <pthread.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "circuit/packing.h"
#include "period/packing.h"
#include "suite/jobs/job.h"

enum { THREADS_TO_A_LIST = 2, SHARERS = 6, MOST_RUNS = 512 };

static bool is_thorough;

typedef struct caller {
    pthread_t thread;
    char folder[32];
    const job_list *list;
    size_t count;
    job_run *runs[MOST_RUNS];
} caller;

static void add_run(caller *to, const job *work, size_t variant)
{
    assert_true(to->count < MOST_RUNS);
    job_run *run = to->runs[to->count++] = calloc(1, sizeof *run);
    *run = (job_run){work, variant, to->folder, calloc(1, sizeof *run->answer)};
}

static void *perform_all(void *subject)
{
    caller *own = subject;
    for (size_t i = 0; i < own->count; i++) job_perform(own->runs[i]);
    return NULL;
}

/* The serial runs come last, so that it is the threads that meet whatever is done on first use. */
static void compare_with_serial(caller *callers, size_t count)
{
    static int folders;
    static job_answer wanted;
    job_let_crashes_through();
    for (size_t i = 0; i < count; i++) {
        ud_format(callers[i].folder, sizeof callers[i].folder, "out%d/", folders++);
        assert_int_equal(mkdir(callers[i].folder, 0700), 0);
        assert_int_equal(pthread_create(&callers[i].thread, NULL, perform_all, &callers[i]), 0);
    }
    for (size_t i = 0; i < count; i++) pthread_join(callers[i].thread, NULL);

    int faults = 0;
    for (caller *first = callers; first < callers + count; first += THREADS_TO_A_LIST) {
        for (size_t k = 0; k < first->count; k++) {
            job_run serial = {first->runs[k]->job, first->runs[k]->variant, first->folder, &wanted};
            job_perform(&serial);
            for (caller *own = first; own < first + THREADS_TO_A_LIST; own++) {
                const char *fault = wanted.is_refusal != serial.job->is_refused
                                        ? wanted.text.data
                                        : job_difference(own->runs[k]->answer, &wanted);
                if (fault) print_error("%s\n  %s\n", job_name(&serial).text, fault);
                faults += fault != NULL;
                free(own->runs[k]->answer);
                free(own->runs[k]);
            }
        }
    }
    assert_int_equal(faults, 0);
}

static void all_solvers_run_at_once(void **state)
{
    (void)state;
    const job_list *lists[] = {&period_jobs, &catalogue_jobs, &wave_jobs, &circuit_jobs,
                               &runtime_jobs};
    static caller callers[UD_COUNT(lists) * THREADS_TO_A_LIST];
    for (size_t i = 0; i < UD_COUNT(callers); i++) {
        const job_list *list = lists[i / THREADS_TO_A_LIST];
        for (size_t k = 0; k < list->count; k++) {
            const job *work = &list->jobs[k];
            size_t variants = job_variant_count(work);
            for (size_t variant = 0; variant < variants; variant++)
                if (is_thorough || (!work->is_slow && variant == k % variants))
                    add_run(&callers[i], work, variant);
        }
    }
    compare_with_serial(callers, UD_COUNT(callers));
}

/* ---- What the headers let threads share ---- */

static job_run period, wave, circuit;

static void make_search(job_run *run)
{
    job_make_options(run, undula_period_options_create);
    undula_options_on_notice(run->options, NULL, NULL);
    STEP(run, undula_light_curve_read("star.csv", run->options, &run->curves[0]));
    STEP(run, undula_periodogram_compute(run->curves[0], run->options, &run->periodograms[0]));
}

static void share_search(job_run *run)
{
    size_t length;
    STEP(run, undula_periodogram_compute(period.curves[0], period.options, &run->periodograms[0]));
    const undula_periodogram_info *info = undula_periodogram_describe(run->periodograms[0]);
    job_keep(run, info->power, info->count);
    STEP(run, undula_light_curve_band(period.curves[0], 1, &run->curves[0]));
    STEP(run, undula_peaks_find(period.periodograms[0], period.options, &run->peaks));
    KEEP(run, undula_peaks_describe(run->peaks, 0)->refined_period);
    double periods[8];
    STEP(run, undula_periodogram_column(period.periodograms[0], "period", 0, 8, periods));
    job_keep(run, periods, 8);
    STEP(run, ud_periodogram_pack(period.periodograms[0], &run->parcel, &length));
}

static void share_wave_options(job_run *run)
{
    STEP(run, undula_array_read("odd.npy", &run->arrays[0]));
    STEP(run, undula_wave_create(&run->wave));
    STEP(run, undula_wave_propagate(run->wave, job_input_array("odd.npy"), wave.options,
                                    &run->arrays[0]));
    job_keep_array(run, &run->arrays[0]);
}

/* Each run finds the circuit with the plan of some other. */
static void share_circuit(job_run *run)
{
    size_t length;
    const undula_observable *sum = circuit.observables[0];
    job_make_options(run, undula_circuit_options_create);
    STEP(run, undula_circuit_expectation(circuit.circuits[0], &sum, 1, run->options, &run->result));
    job_keep_array(run, &run->result->values);
    job_keep_array(run, &run->result->gradient);
    job_keep_text(run, "%s", undula_circuit_operation(circuit.circuits[0], run->variant % 9)->name);
    STEP(run, ud_circuit_pack(circuit.circuits[0], &run->parcel, &length));
    STEP(run, undula_circuit_create(4, &run->circuits[0]));
    STEP(run, undula_circuit_append(run->circuits[0], circuit.circuits[0], NULL, 4));
}

static void share_circuit_options(job_run *run)
{
    STEP(run, undula_circuit_simulate(circuit.circuits[0], circuit.options, &run->result));
    for (size_t i = 0; i < run->result->outcome_count; i++)
        KEEP(run, (double)run->result->counts[i]);
}

static void refuse(job_run *run)
{
    job_make_options(run, undula_circuit_options_create);
}

static void make_shared(void)
{
    static job_answer unused;
    static const job jobs[] = {{.settings = "band=auto min_period=2 max_period=4"},
                               {.settings = "window=2e-3 z=3e-3 delta_z=1e-3 n2=-1e-9 power=0.1"},
                               {.settings = "seed=1 inputs=1,2 noise=noise.json"}};
    job_run *runs[] = {&period, &wave, &circuit};
    for (size_t i = 0; i < UD_COUNT(runs); i++) {
        *runs[i] = (job_run){&jobs[i], .answer = &unused};
        if (setjmp(runs[i]->ending)) fail_test("%s", unused.text.data);
    }
    make_search(&period);
    job_make_options(&wave, undula_wave_options_create);
    job_make_options(&circuit, undula_circuit_options_create);
    undula_options_on_notice(wave.options, NULL, NULL);
    undula_options_on_notice(circuit.options, NULL, NULL);
    assert_ok(undula_circuit_read("ansatz.qasm", NULL, &circuit.circuits[0]));
    assert_ok(undula_observable_parse("Z0 Z1 - 2 X2", &circuit.observables[0]));
}

static void threads_share_what_they_only_read(void **state)
{
    (void)state;
    static const job jobs[] = {
        {share_search, "a shared search", ""},
        {share_wave_options, "shared options", ""},
        {share_circuit, "a shared circuit",
         "inputs=1,2|0,3|rows.npy noise=|pauli.json gradient=false|true"},
        {share_circuit, "a shared circuit", "inputs=1,2|0,3 method=mps|sparse|pauli_propagation"},
        {share_circuit_options, "shared options", ""},
        {refuse, "each thread's own error", "method=first|second|third", .is_refused = true},
    };
    make_shared();
    static caller callers[SHARERS];
    for (size_t i = 0; i < SHARERS; i++) {
        for (size_t turn = 0; turn < (is_thorough ? 48U : 12U); turn++)
            for (size_t k = 0; k < UD_COUNT(jobs); k++)
                add_run(&callers[i], &jobs[k],
                        (turn + i / THREADS_TO_A_LIST) % job_variant_count(&jobs[k]));
    }
    compare_with_serial(callers, SHARERS);
}

int main(int count, char **arguments)
{
    is_thorough = count > 1 && strcmp(arguments[1], "--thorough") == 0;
    setenv("UNDULA_TUNING", "1", 1);
    setenv("UNDULA_CACHE_DIR", test_path("cache"), 1);
    setenv("UNDULA_BACKEND", "cpu", 0);
    job_prepare_inputs();
    job_let_crashes_through();
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_solvers_run_at_once),
                                       cmocka_unit_test(threads_share_what_they_only_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
