/* Harmonic fits on a device: many unlike curves at once, and the audit of its doubts. Progress. */
#include "support/testing.h"

#include "base/random.h"
#include "period/harmonic/harmonic.h"
#include "period/search.h"
#include "runtime/kernel.h"

enum { CURVES = 18, MOST_POINTS = 1100, MOST_BANDS = 3 };

static undula_light_curve *make_band(size_t seed, int64_t points)
{
    double columns[3][MOST_POINTS];
    undula_array arrays[3];
    for (int64_t j = 0; j < points; j++) {
        columns[0][j] = 2458000 + (50 + (double)seed) * ud_random_uniform(seed, 0, (u64)j);
        columns[1][j] = sin(3 * columns[0][j]) + ud_random_normal(seed, 1, (u64)j);
        columns[2][j] = 1 + ud_random_uniform(seed, 2, (u64)j);
    }
    for (size_t i = 0; i < 3; i++)
        arrays[i] = (undula_array){columns[i], UNDULA_FLOAT64, 1, {points}};
    undula_light_curve *band;
    assert_ok(undula_light_curve_create(&arrays[0], &arrays[1], &arrays[2], NULL, &band));
    return band;
}

/* One to three bands, on grids for direct sums, one block, many rounds, and larger rings. */
static undula_periodogram *plan(ud_job *job, const ud_method *method, size_t index)
{
    static const char *const names[MOST_BANDS] = {"g", "r", "i"};
    static const size_t trials[] = {900, 5, 3001, 700, 1, 30000, 1200};
    undula_light_curve *bands[MOST_BANDS], *curve;
    size_t count = 1 + index % MOST_BANDS;
    for (size_t k = 0; k < count; k++)
        bands[k] = make_band(index * MOST_BANDS + k, index == 9 ? MOST_POINTS : 21 + (int)index);
    assert_ok(undula_light_curve_join(names, (const void *)bands, count, &curve));
    undula_periodogram *result;
    assert_ok(ud_search_plan(job, method, curve, &result));
    result->grid.count = trials[index % UD_COUNT(trials)];
    for (size_t k = 0; k < count; k++) undula_light_curve_destroy(bands[k]);
    undula_light_curve_destroy(curve);
    return result;
}

static void search(const char *backend, const ud_method *method, undula_periodogram **results)
{
    undula_options *options;
    assert_ok(undula_period_options_create(&options));
    assert_ok(undula_options_set(options, "backend", backend));
    ud_job job;
    assert_ok(ud_period_job_begin(&job, options));
    for (size_t i = 0; i < CURVES; i++) results[i] = plan(&job, method, i);
    assert_ok(ud_search_run(&job, results, CURVES));
    assert_ok(ud_job_end(&job, UNDULA_OK, &results[0]->report));
    assert_string_equal(results[0]->report.backend, backend);
    undula_options_destroy(options);
}

static void unlike_curves_share_a_device(void **state)
{
    (void)state;
    test_device("opencl");
    const ud_method *const methods[] = {&ud_gls_method, &ud_mhaov_method};
    for (size_t m = 0; m < UD_COUNT(methods); m++) {
        undula_periodogram *together[CURVES], *alone[CURVES];
        search("opencl", methods[m], together);
        search("cpu", methods[m], alone);
        for (size_t i = 0; i < CURVES; i++) {
            for (size_t trial = 0; trial < alone[i]->grid.count; trial++) {
                double power = alone[i]->power[trial];
                assert_close(together[i]->power[trial], power, m ? 1e-7 * power : 5e-9);
            }
            undula_periodogram_destroy(together[i]);
            undula_periodogram_destroy(alone[i]);
        }
    }
}

/* ---- Faulty devices, which give one number for every trial of GLS ---- */

UD_VARIANT_TABLE(ud_harmonic_loops, ud_gls_cpu);
extern const char ud_source_period_harmonic_probe[];

static size_t describe(ud_harmonic_problem *problem, ud_sums_term *terms)
{
    const ud_harmonic_curve *curve = &problem->curve;
    terms[0] = (ud_sums_term){curve->weight, 2, 0, curve->points};
    terms[1] = (ud_sums_term){curve->signal, 1, 0, curve->points};
    problem->table->freedom_ratio =
        ud_scalar_of(UD_DOUBLE, *(const double *)problem->model->settings);
    return 2;
}

static undula_status run_with_every_output(double output, double first, double step)
{
    ud_device *device = test_device("opencl");
    ud_job job;
    assert_ok(ud_period_job_begin(&job, NULL));
    job.engine = UD_DEVICE;
    job.device = device;
    job.precision = UD_DOUBLE;
    undula_periodogram *result = plan(&job, &ud_gls_method, 0);
    result->grid.first = first;
    result->grid.step = step;
    const ud_harmonic_model model = {.harmonics = 1,
                                     .accuracy = 1e-10,
                                     .settings = &output,
                                     .describe = describe,
                                     .loops = ud_gls_cpu[job.isa],
                                     .source = ud_source_period_harmonic_probe,
                                     .ring_kernel = "bad_from_rings"};
    undula_status status = ud_harmonic_run(&job, &model, &result, 1);
    undula_periodogram_destroy(result);
    return ud_job_end(&job, status, NULL);
}

static void a_device_may_doubt_only_doubtful_trials(void **state)
{
    (void)state;
    assert_ok(run_with_every_output(UD_DOUBTFUL, 0, 1e-12));
    assert_fails(run_with_every_output(UD_DOUBTFUL, 1, 1e-3), UNDULA_EBACKEND, "900 of 900 fits");
}

static void impossible_powers_are_not_taken_for_doubts(void **state)
{
    (void)state;
    const double outputs[] = {NAN, INFINITY, -0.25};
    for (size_t i = 0; i < UD_COUNT(outputs); i++)
        assert_fails(run_with_every_output(outputs[i], 0, 1e-12), UNDULA_EBACKEND, "no fit can");
}

/* ---- Progress ---- */

typedef struct watcher {
    double done;
    bool went_back;
} watcher;

static int watch(void *context, double done)
{
    watcher *w = context;
    w->went_back |= done < w->done - 1e-12;
    w->done = done;
    return 0;
}

static void progress_runs_on_through_a_bootstrap(void **state)
{
    (void)state;
    undula_options *options;
    watcher w = {0};
    assert_ok(undula_period_options_create(&options));
    assert_ok(undula_options_set(options, "backend", "reference"));
    assert_ok(undula_options_set(options, "threads", "1"));
    assert_ok(undula_options_set(options, "mb_fap_bootstrap", "2"));
    undula_options_on_progress(options, watch, &w);
    ud_job job;
    assert_ok(ud_period_job_begin(&job, options));
    undula_periodogram *result = plan(&job, &ud_gls_method, 9);
    result->grid.count = 2500; /* so that each search outlasts the time between reports */
    assert_ok(ud_job_end(&job, ud_search_run(&job, &result, 1), NULL));
    assert_true(w.done > 0 && !w.went_back);
    undula_periodogram_destroy(result);
    undula_options_destroy(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unlike_curves_share_a_device),
        cmocka_unit_test(progress_runs_on_through_a_bootstrap),
        cmocka_unit_test(a_device_may_doubt_only_doubtful_trials),
        cmocka_unit_test(impossible_powers_are_not_taken_for_doubts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
