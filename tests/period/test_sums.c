/* The non-uniform FFT against the sums that define it. */
#include "period/harmonic/sums.h"
#include "support/testing.h"

#define TWO_PI 6.28318530717958647692

typedef struct tally {
    const ud_sums_request *request;
    double worst;
    size_t trials;
} tally;

static void compare_row(const void *context, const ud_sums_row *row)
{
    tally *seen = *(tally *const *)context;
    const ud_sums_request *request = seen->request;
    ud_precision precision = request->window.precision;
    seen->trials += row->count;
    for (size_t t = 0; t < request->term_count; t++) {
        for (size_t j = 0; j < row->count; j++) {
            double frequency = ud_grid_frequency(request->grid, row->first + j * row->stride);
            double cycles = request->terms[t].harmonic * frequency * request->time[0];
            double re = ud_real_get(row->sums, precision, 2 * t * row->pitch + j);
            double im = ud_real_get(row->sums, precision, (2 * t + 1) * row->pitch + j);
            double error = hypot(re - cos(TWO_PI * cycles), im - sin(TWO_PI * cycles));
            if (!(error <= seen->worst)) seen->worst = error;
        }
    }
}

/* One point is the worst case, as no errors cancel. */
static double worst_error(ud_job *job, const ud_window *window, double time, size_t rows)
{
    const double times[UD_POINT_PADDING] = {time}, strengths[UD_POINT_PADDING] = {1};
    const ud_sums_term terms[] = {{strengths, 1, 0, 1}, {strengths, 3, 0, 1}};
    const ud_grid grid = {.count = 1999, .is_even = true, .first = 0.37, .step = 1.0 / 256};
    const ud_sums_request request = {times, 1, time, terms, UD_COUNT(terms), &grid, *window};
    ud_sums_plan plan = ud_sums_lay_out(&request, 1024, rows);
    tally seen = {.request = &request}, *context = &seen;
    assert_ok(ud_sums_run(job, &request, &plan, compare_row, (const void *)&context));
    assert_int_equal(seen.trials, grid.count);
    return seen.worst;
}

static void sums_are_as_accurate_as_the_window_says(void **state)
{
    (void)state;
    static const double wanted[] = {0 /* single precision */, 1e-4, 1e-8, 1e-10, 1e-11};
    ud_job job;
    assert_ok(ud_period_job_begin(&job, NULL));
    job.threads = 1; /* the tally is shared */
    for (job.isa = 0; job.isa < UD_ISA_COUNT; job.isa++) {
        for (size_t i = 0; ud_isa_present(job.isa) && i < UD_COUNT(wanted); i++) {
            ud_window window;
            ud_window_design(i ? UD_DOUBLE : UD_SINGLE, wanted[i], &window);
            assert_true(i == 0 || window.accuracy <= wanted[i]);
            for (int k = 0; k < 40; k++) {
                double time = k == 39 ? 255.99 : k * k * 0.0625 + k * 0.00731;
                assert_close(worst_error(&job, &window, time, (size_t)1 << k % 8), 0,
                             window.accuracy);
            }
        }
    }
    assert_ok(ud_job_end(&job, UNDULA_OK, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sums_are_as_accurate_as_the_window_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
