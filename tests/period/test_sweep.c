/* Packing curves and trials into launches: every trial must get its own curve, rate and table. */
#include "support/testing.h"

#include "base/random.h"
#include "period/search.h"
#include "period/sweep.h"

extern const char ud_source_period_sweep_probe[];

enum { GROUP = 64, CURVES = 40, MOST_POINTS = 100 };

static const u32 tables[3][5] = {{100}, {200}, {300}};

static undula_status fill(void *context, const ud_span *span, u64 *times, void *records)
{
    (void)context, (void)times;
    const undula_light_curve_info *curve = &span->result->curve->info;
    for (size_t j = 0; j < curve->count; j++) ((float *)records)[4 * j] = (float)curve->value[j];
    return UNDULA_OK;
}

static void take(void *context, const ud_span *span, size_t first, size_t count,
                 const void *outputs)
{
    (void)context;
    for (size_t i = 0; i < count; i++)
        span->result->power[first + i] += ((const float *)outputs)[i];
}

/* Curves of all lengths, on even grids of 1 to 70,001 trials and on uneven ones. */
static undula_periodogram *plan(size_t index)
{
    double times[MOST_POINTS], values[MOST_POINTS], periods[150];
    int64_t points = 10 + (int64_t)(index * 37 % 90);
    for (int64_t j = 0; j < points; j++) {
        times[j] = 2458000 + 3.0 * (double)(index + 1) * ud_random_uniform(1, index, (u64)j);
        values[j] = ud_random_uniform(2, index, (u64)j);
    }
    for (size_t i = 0; i < UD_COUNT(periods); i++) periods[i] = 0.01 * pow(1.05, (double)i);
    undula_options *options;
    assert_ok(undula_period_options_create(&options));
    size_t trials = index == 7 ? 70001 : 1 + index * index % 211;
    undula_array listed = {periods, UNDULA_FLOAT64, 1, {1 + (int64_t)trials % 150}};
    if (index % 3 == 2) assert_ok(undula_options_set_array(options, "period", &listed));

    undula_light_curve *curve;
    assert_ok(undula_light_curve_create(&(undula_array){times, UNDULA_FLOAT64, 1, {points}},
                                        &(undula_array){values, UNDULA_FLOAT64, 1, {points}}, NULL,
                                        options, &curve));
    ud_job job;
    undula_periodogram *result;
    assert_ok(ud_period_job_begin(&job, options));
    assert_ok(ud_search_plan(&job, &ud_gls_method, curve, &result));
    if (!result->grid.listed) result->grid.count = trials;
    assert_ok(ud_periodogram_reserve(&job, result, 0));
    memset(result->power, 0, result->grid.count * sizeof *result->power);
    ud_job_end(&job, UNDULA_OK, NULL);
    undula_light_curve_destroy(curve);
    undula_options_destroy(options);
    return result;
}

static void check_span(const ud_span *span)
{
    const undula_light_curve *curve = span->result->curve;
    for (size_t trial = span->first; trial < span->first + span->count; trial++) {
        double sum = *(const u32 *)span->table + span->tag;
        double rate = 2 * M_PI * ud_grid_frequency(&span->result->grid, trial);
        for (size_t j = 0; j < curve->info.count; j++)
            sum += curve->info.value[j] * cos(rate * (curve->info.time[j] - curve->first_time));
        assert_close(span->result->power[trial], sum, 2e-3);
    }
}

static void sweep_with(size_t workspace_reals, double work)
{
    ud_job job;
    ud_device *device = test_device("opencl");
    assert_ok(ud_period_job_begin(&job, NULL));
    job.device = device;
    ud_span spans[2 * CURVES];
    for (size_t i = 0; i < CURVES; i++) {
        undula_periodogram *result = plan(i);
        size_t half = result->grid.count / 2, rest = result->grid.count - half;
        spans[2 * i] = (ud_span){result, 0, half, work, tables[i % 3], sizeof *tables, (u32)i};
        spans[2 * i + 1] =
            (ud_span){result, half, rest, work, tables[i / 2 % 3], sizeof *tables, 50};
    }
    const u32 params[2] = {(u32)workspace_reals};
    const ud_sweep sweep = {.program = {ud_source_period_sweep_probe, UD_SINGLE, GROUP, NULL},
                            .kernel = "sweep_probe",
                            .params = params,
                            .params_bytes = sizeof params,
                            .trials_per_group = GROUP,
                            .workspace_bytes = workspace_reals * sizeof(float),
                            .has_tables = true,
                            .record_bytes = 4 * sizeof(float),
                            .output_bytes = sizeof(float),
                            .fill = fill,
                            .take = take};
    assert_ok(ud_sweep_run(&job, &sweep, spans, UD_COUNT(spans)));
    for (size_t i = 0; i < UD_COUNT(spans); i++) check_span(&spans[i]);
    for (size_t i = 0; i < CURVES; i++) undula_periodogram_destroy(spans[2 * i].result);
    ud_job_end(&job, UNDULA_OK, NULL);
}

static void many_curves_share_a_launch(void **state)
{
    (void)state;
    sweep_with(GROUP, 0);
}

static void heavy_trials_are_cut_into_launches(void **state)
{
    (void)state;
    sweep_with(GROUP, 3e4);
}

static void a_large_workspace_limits_a_launch(void **state)
{
    (void)state;
    sweep_with((size_t)1 << 20, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_curves_share_a_launch),
                                       cmocka_unit_test(heavy_trials_are_cut_into_launches),
                                       cmocka_unit_test(a_large_workspace_limits_a_launch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
