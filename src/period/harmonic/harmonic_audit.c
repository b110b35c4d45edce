/* Checking that a device's doubts are well founded. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/harmonic/harmonic.h"
#include "runtime/kernel.h"

#define TWO_PI 6.28318530717958647692

/* An audit costs as much as redoing some tens of trials, so a few doubts go unquestioned. */
#define FEWEST_DOUBTS 64
#define LEAST_SHARE (1.0 / 16)
#define SAMPLES 5
/* So that no trial near the line between sound and doubtful counts against the device. */
#define CAUTION 4

static void sum_terms(const ud_sums_request *request, double frequency, void *row)
{
    for (size_t t = 0; t < request->term_count; t++) {
        const ud_sums_term *term = &request->terms[t];
        double re = 0, im = 0;
        for (size_t j = term->first; j < term->first + term->count; j++) {
            double cycles = frequency * request->time[j];
            double angle = TWO_PI * term->harmonic * (cycles - rint(cycles));
            re += term->strength[j] * cos(angle);
            im += term->strength[j] * sin(angle);
        }
        ud_real_put(row, request->window.precision, 2 * t * UD_POINT_PADDING, re);
        ud_real_put(row, request->window.precision, (2 * t + 1) * UD_POINT_PADDING, im);
    }
}

/* How many of some doubtful trials, spread over all of them, the CPU's loop finds clearly sound. */
static size_t count_sound(const ud_job *job, const ud_harmonic_problem *problem, size_t doubts,
                          ud_fit_head *table, void *sums)
{
    double power;
    ud_harmonic_problem strict = {.model = problem->model, .power = &power, .table = table};
    memcpy(table, problem->table, ud_fit_table_bytes(problem->curve.band_count));
    table->caution = ud_scalar_of(job->precision, CAUTION);
    const ud_sums_row row = {.stride = 1, .count = 1, .sums = sums, .pitch = UD_POINT_PADDING};

    size_t sound = 0, seen = 0, gap = doubts / SAMPLES;
    for (size_t trial = 0; seen < gap * SAMPLES; trial++) {
        if (!isnan(problem->power[trial]) || seen++ % gap != gap / 2) continue;
        sum_terms(&problem->sums, ud_grid_frequency(problem->grid, trial), sums);
        problem->model->loops[job->precision]->from_sums(&strict, &row);
        sound += !isnan(power);
    }
    return sound;
}

undula_status ud_harmonic_audit(const ud_job *job, const ud_harmonic_problem *problem)
{
    if (problem->has_nonsense)
        return ud_fail_because(UNDULA_EBACKEND, "wrong_answer",
                               "the device gave powers that no fit can have; "
                               "run `undula verify`, or use the cpu backend");
    size_t doubts = 0, trials = problem->grid->count;
    for (size_t trial = 0; trial < trials; trial++) doubts += isnan(problem->power[trial]) != 0;
    if (doubts < FEWEST_DOUBTS || (double)doubts < LEAST_SHARE * (double)trials) return UNDULA_OK;

    ud_fit_head *table = ud_alloc(ud_fit_table_bytes(problem->curve.band_count), 1);
    void *sums = ud_alloc_zeroed(2 * problem->sums.term_count * UD_POINT_PADDING, sizeof(double));
    undula_status status = table && sums ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status && count_sound(job, problem, doubts, table, sums) > SAMPLES / 2)
        status = ud_fail_because(
            UNDULA_EBACKEND, "wrong_answer",
            "the device took %zu of %zu fits for nearly singular, and the CPU finds "
            "them sound; run `undula verify`, or use the cpu backend",
            doubts, trials);
    ud_free(table);
    ud_free(sums);
    return status;
}
