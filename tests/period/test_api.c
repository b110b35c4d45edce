/* The period solver as a C program uses it. */
#include "support/testing.h"

#define POINTS 200
#define PERIOD 2.5

static const char *write_star(void)
{
    ud_text text = {0};
    ud_text_add(&text, "band,mag,jd,mag_err\nV,99.99,2458000,9\n");
    for (int j = 0; j < POINTS; j++) {
        double day = j + 0.3 * sin(j * j);
        ud_text_add(&text, "V,%.12f,%.9f,0.1\n", 12 + sin(6.283185307179586 * day / PERIOD),
                    2458000 + day);
    }
    const char *path = test_file("star.csv", text.data, text.length);
    ud_text_free(&text);
    return path;
}

static void a_file_gives_its_period_with_default_options(void **state)
{
    (void)state;
    undula_light_curve *curve;
    undula_periodogram *result;
    undula_peaks *peaks;
    assert_ok(undula_light_curve_read(write_star(), NULL, &curve));
    assert_int_equal(undula_light_curve_describe(curve)->count, POINTS);
    assert_ok(undula_periodogram_compute(curve, NULL, &result));
    undula_light_curve_destroy(curve);
    assert_ok(undula_peaks_find(result, NULL, &peaks));

    const undula_peak *best = undula_peaks_describe(peaks, 0);
    assert_close(best->period, PERIOD, 0.004);
    assert_non_null(undula_peaks_describe(peaks, 9));
    assert_null(undula_peaks_describe(peaks, 10));
    double fap[2];
    assert_ok(undula_periodogram_column(result, "fap", best->trial, 2, fap));
    assert_true(fap[0] == best->extras[0] && fap[0] < 1e-50 && isnan(fap[1]));

    size_t count = undula_periodogram_describe(result)->count;
    assert_fails(undula_periodogram_column(result, "power", count - 1, 2, fap), UNDULA_EINVAL,
                 "reach past");
    assert_fails(undula_periodogram_column(result, "depth", 0, 2, fap), UNDULA_EINVAL, "depth");
    undula_peaks_destroy(peaks);
    undula_periodogram_destroy(result);
}

static int stop_at_once(void *context, double done)
{
    (void)done;
    ++*(int *)context;
    return 1;
}

/* Each of these searches would outlast the first report of progress many times over. */
static void long_searches_can_be_cancelled(void **state)
{
    (void)state;
    static const char *const backends[] = {"reference", "cpu"};
    for (size_t i = 0; i < UD_COUNT(backends); i++) {
        undula_options *options;
        undula_light_curve *curve;
        undula_periodogram *result;
        int calls = 0;
        assert_ok(undula_period_options_create(&options));
        assert_ok(undula_light_curve_read(write_star(), options, &curve));
        assert_ok(undula_options_set(options, "backend", backends[i]));
        assert_ok(undula_options_set_integer(options, "threads", 1));
        assert_ok(undula_options_set_real(options, "min_period", 3e-5));
        undula_options_on_progress(options, stop_at_once, &calls);
        assert_int_equal(undula_periodogram_compute(curve, options, &result), UNDULA_ECANCELLED);
        assert_null(result);
        assert_int_equal(calls, 1);
        undula_light_curve_destroy(curve);
        undula_options_destroy(options);
    }
}

static void null_arguments_are_refused(void **state)
{
    (void)state;
    undula_light_curve *curve;
    undula_periodogram *result;
    undula_peaks *peaks;
    assert_fails(undula_light_curve_create(NULL, NULL, NULL, NULL, &curve), UNDULA_EINVAL, "NULL");
    assert_fails(undula_light_curve_read(NULL, NULL, &curve), UNDULA_EINVAL, "NULL");
    assert_fails(undula_light_curve_from_table(NULL, 0, 0, NULL, &curve), UNDULA_EINVAL, "NULL");
    assert_fails(undula_periodogram_compute(NULL, NULL, &result), UNDULA_EINVAL, "NULL");
    assert_fails(undula_peaks_find(NULL, NULL, &peaks), UNDULA_EINVAL, "NULL");
    assert_true(!curve && !result && !peaks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_its_period_with_default_options),
        cmocka_unit_test(long_searches_can_be_cancelled),
        cmocka_unit_test(null_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
