#include "period/harmonic/bootstrap.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "period/curve/curve_copy.h"
#include "period/order.h"
#include "period/search.h"

/* What a device is given at once. */
#define MOST_CURVES 256
#define MOST_NUMBERS ((size_t)1 << 23)

typedef struct resampler {
    const undula_periodogram *result;
    uint64_t seed;
    size_t *members;                  /* the points, band by band */
    size_t starts[UD_MOST_BANDS + 1]; /* of each band there */
} resampler;

static size_t band_of(const undula_light_curve_info *curve, size_t point)
{
    return curve->band ? curve->band[point] : 0;
}

static void list_members(resampler *r)
{
    const undula_light_curve_info *curve = &r->result->curve->info;
    for (size_t j = 0; j < curve->count; j++) r->starts[band_of(curve, j)]++;
    for (size_t k = 1; k < UD_COUNT(r->starts); k++) r->starts[k] += r->starts[k - 1];
    for (size_t j = curve->count; j-- > 0;) r->members[--r->starts[band_of(curve, j)]] = j;
}

/* Each draw belongs to a point's place in its band, so it is the same however bands interleave. */
static undula_status redraw(const resampler *r, size_t sample, undula_light_curve **out)
{
    const undula_light_curve_info *from = &r->result->curve->info;
    undula_light_curve *copy;
    UD_TRY(ud_curve_copy(r->result->curve, NULL, &copy));
    for (size_t place = 0; place < from->count; place++) {
        size_t point = r->members[place];
        const size_t *band = &r->starts[band_of(from, point)];
        double share = ud_random_uniform(r->seed, sample, place);
        size_t drawn = r->members[band[0] + (size_t)(share * (double)(band[1] - band[0]))];
        ((double *)copy->info.value)[point] = from->value[drawn];
        if (from->error) ((double *)copy->info.error)[point] = from->error[drawn];
    }
    return ud_curve_deliver(copy, UNDULA_OK, out);
}

static undula_status plan_sample(const resampler *r, size_t sample, undula_periodogram **out)
{
    undula_periodogram *planned = *out = ud_alloc_zeroed(1, sizeof *planned);
    if (!planned) return UNDULA_ENOMEM;
    planned->info = r->result->info;
    planned->method = r->result->method;
    planned->grid = r->result->grid;
    planned->grid.is_borrowed = true;
    UD_TRY(redraw(r, sample, &planned->curve));
    planned->info.curve = planned->curve;
    return UNDULA_OK;
}

static double highest(const double *power, size_t count)
{
    double most[4] = {0}; /* apart, so that no comparison waits for the last */
    size_t trial = 0;
    for (; trial + 4 <= count; trial += 4)
        for (size_t i = 0; i < 4; i++) most[i] = UD_MAX(most[i], power[trial + i]);
    for (; trial < count; trial++) most[0] = UD_MAX(most[0], power[trial]);
    return fmax(fmax(most[0], most[1]), fmax(most[2], most[3]));
}

static undula_status search_samples(ud_job *job, const resampler *r, size_t first, size_t count,
                                    double *maxima)
{
    undula_periodogram *samples[MOST_CURVES] = {0};
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < count && !status; i++) status = plan_sample(r, first + i, &samples[i]);
    if (!status) status = ud_search_attempt(job, samples, count);
    for (size_t i = 0; i < count && samples[i]; i++) {
        if (!status) maxima[first + i] = highest(samples[i]->power, samples[i]->grid.count);
        undula_periodogram_destroy(samples[i]);
    }
    return status;
}

static undula_status search_all(ud_job *job, const resampler *r, size_t count, double *maxima)
{
    const undula_light_curve_info *curve = &r->result->curve->info;
    size_t numbers = r->result->grid.count * (curve->band_count + 1) + 7 * curve->count;
    size_t at_once = job->engine == UD_DEVICE ? MOST_NUMBERS / numbers : 1;
    at_once = UD_MIN(UD_MAX(at_once, 1), UD_MIN(count, MOST_CURVES));
    UD_TRY(ud_job_reserve(job, (double)((at_once + 1) * numbers) * sizeof(double), 0,
                          "the bootstrap", "search a narrower range of periods"));
    undula_status status = UNDULA_OK;
    job->is_repeating = true;
    for (size_t first = 0; first < count && !status; first += at_once) {
        size_t end = UD_MIN(first + at_once, count);
        ud_progress_range outer = ud_progress_between(&job->monitor, (double)first / (double)count,
                                                      (double)end / (double)count);
        status = search_samples(job, r, first, end - first, maxima);
        if (!status) status = ud_progress(&job->monitor, 1);
        ud_progress_restore(&job->monitor, outer);
    }
    job->is_repeating = false;
    return status;
}

undula_status ud_bootstrap_maxima(ud_job *job, const undula_periodogram *result, uint64_t seed,
                                  size_t count, double *maxima)
{
    resampler r = {result, seed, ud_alloc(result->curve->info.count, sizeof(size_t)), {0}};
    if (!r.members) return UNDULA_ENOMEM;
    list_members(&r);
    undula_status status = search_all(job, &r, count, maxima);
    ud_free(r.members);
    UD_TRY(status);
    ud_sort_rising(NULL, maxima, count);
    ud_job_explain(job, "false alarms from %zu resampled curves, with seed %llu", count,
                   (unsigned long long)seed);
    return UNDULA_OK;
}

double ud_bootstrap_false_alarm(const double *maxima, size_t count, double power)
{
    size_t below = 0;
    for (size_t above = count; below < above;) {
        size_t middle = below + (above - below) / 2;
        if (maxima[middle] < power)
            below = middle + 1;
        else
            above = middle;
    }
    return (double)(1 + count - below) / (double)(1 + count);
}
