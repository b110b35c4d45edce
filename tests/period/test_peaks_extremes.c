/* Whatever the curve, a fit gives a usable number or none. Run under the sanitizers too. */
#include "base/random.h"
#include "support/testing.h"

#define MOST_POINTS 400
#define CURVES 96
#define PERIOD 2.3

static double draw(int curve, uint64_t stream, size_t j)
{
    return ud_random_uniform((uint64_t)curve, stream, j);
}

/* Regular, scattered, repeated, or in two distant clumps. */
static double time_of(int curve, size_t j, size_t count)
{
    double share = draw(curve, 0, j);
    switch (curve / 3 % 4) {
    case 0: return 20.0 * (double)j / (double)count;
    case 1: return 2458000 + 20 * share;
    case 2: return -floor(20 * share);
    default: return (j % 2 ? 18 : 0) + share;
    }
}

static undula_light_curve *make_band(int curve, size_t count, const undula_options *options)
{
    static const double scales[] = {1, 1e-150, 1e200}, noises[] = {0, 0.02, 0.3, 30};
    double columns[3][MOST_POINTS], scale = scales[curve / 2 % 3], noise = noises[curve / 12 % 4];
    for (size_t j = 0; j < count; j++) {
        double time = columns[0][j] = time_of(curve, j, count);
        double dip = fabs(remainder(time, PERIOD)) < 0.15;
        columns[1][j] = scale * (5 - dip + noise * draw(curve, 1, j));
        columns[2][j] = scale * pow(curve % 5 ? 2 : 1e9, draw(curve, 2, j));
    }
    undula_array arrays[3];
    for (int i = 0; i < 3; i++)
        arrays[i] = (undula_array){columns[i], UNDULA_FLOAT64, 1, {(int64_t)count}};
    undula_light_curve *band;
    assert_ok(undula_light_curve_create(arrays, arrays + 1, arrays + 2, options, &band));
    return band;
}

static undula_light_curve *make_curve(int curve, const undula_options *options)
{
    undula_light_curve *first = make_band(curve, curve % 7 ? MOST_POINTS : 21, options), *joined;
    if (curve < CURVES / 2) return first;
    undula_light_curve *second = make_band(curve, (size_t)curve % 9 * 4 + 1, options);
    assert_ok(undula_light_curve_join((const char *[]){"a", "b"},
                                      (const undula_light_curve *[]){first, second}, 2, &joined));
    undula_light_curve_destroy(first);
    undula_light_curve_destroy(second);
    return joined;
}

static int count_fits(const undula_periodogram *result)
{
    undula_peaks *peaks;
    assert_ok(undula_peaks_find(result, NULL, &peaks));
    int fits = 0;
    const undula_peak *peak;
    for (size_t i = 0; (peak = undula_peaks_describe(peaks, i)); i++) {
        assert_true(peak->echo_of <= i);
        assert_true(isnan(peak->refined_period) == isnan(peak->period_error));
        if (isnan(peak->refined_period)) continue;
        assert_true(peak->period_error > 0 && peak->period_error < peak->refined_period);
        assert_true(isfinite(peak->refined_period));
        assert_true(isnan(peak->refined_t0) ||
                    (peak->refined_depth > 0 && peak->refined_duration < peak->refined_period));
        fits++;
    }
    undula_peaks_destroy(peaks);
    return fits;
}

static void odd_curves_give_sound_fits_or_none(void **state)
{
    (void)state;
    static const char *const methods[] = {"gls", "pdm", "bls"};
    int fits = 0;
    for (int i = 0; i < CURVES; i++) {
        undula_options *options;
        assert_ok(undula_period_options_create(&options));
        const char *const settings[][2] = {
            {"method", methods[i % 3]},
            {"domain", "flux"},
            {"quiet", "true"},
            {"backend", "cpu"},
            {"detrend", i % 4 == 1 ? "7" : NULL},
            {i % 11 ? "min_period" : "period", i % 11 ? "0.9" : "0.01,1,2.3,2.3,500"}};
        for (size_t k = 0; k < UD_COUNT(settings); k++)
            assert_ok(undula_options_set(options, settings[k][0], settings[k][1]));
        undula_light_curve *curve = make_curve(i, options);
        undula_periodogram *result;
        undula_status status = undula_periodogram_compute(curve, options, &result);
        assert_true(status == UNDULA_OK || status == UNDULA_EINVAL);
        if (result) fits += count_fits(result);
        undula_periodogram_destroy(result);
        undula_light_curve_destroy(curve);
        undula_options_destroy(options);
    }
    assert_true(fits > CURVES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(odd_curves_give_sound_fits_or_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
