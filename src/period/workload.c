#include "period/workload.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"

#define POINT_BYTES 24
#define FLOPS_OF_A_LAUNCH 1e10
#define LAUNCHES 12
#define SECONDS_OF_A_POINT 20e-9 /* to prepare it */

/* The rehearsal's curve, and its range of periods. */
#define POINTS_OF_A_TRANSFORM 1000
#define LEAST_TRIALS 16
#define BASELINE 300.0
#define SHORTEST_PERIOD 0.5
#define LONGEST_PERIOD 4.0

/* The size of a search by transform is its trials, and of any other its points. Costs are in flops
 * that would take as long. */
typedef struct search_kind {
    ud_job_kind kind; /* first, so that the two pointers are one */
    const ud_method *method;
    bool by_transform;
    double of_a_pair, of_a_trial, of_a_point;
    double operations; /* really done on a pair */
    unsigned varies;
} search_kind;

static undula_status rehearse(const ud_job_kind *kind, double size, double flops,
                              undula_options *options);

#define BY_TRANSFORM(name, method, of_a_trial)                                                    \
    {                                                                                             \
        {name, rehearse, undula_period_options_create, 0x1p10, 0x1p22, of_a_trial, true}, method, \
            true, 0, of_a_trial, 1000, .varies = UD_VARIES_HOST_FFT                               \
    }
#define BY_PAIRS(name, method, of_a_pair, ...)                                                    \
    {                                                                                             \
        {name, rehearse, undula_period_options_create, 0x1p7, 0x1p17, LEAST_TRIALS * (of_a_pair), \
         false},                                                                                  \
            method, false, of_a_pair, __VA_ARGS__                                                 \
    }

static const search_kind kinds[] = {
    BY_TRANSFORM("GLS", &ud_gls_method, 450),
    BY_TRANSFORM("MHAOV", &ud_mhaov_method, 2300),
    BY_PAIRS("GLS by direct sums", &ud_gls_method, 40, 1000, 500, 40, 0),
    BY_PAIRS("MHAOV by direct sums", &ud_mhaov_method, 80, 3000, 500, 80, 0),
    BY_PAIRS("PDM", &ud_pdm_method, 2.4, 5000, 500, 4, UD_VARIES_GROUP),
    BY_PAIRS("CE", &ud_ce_method, 1.6, 9000, 500, 3, UD_VARIES_GROUP),
    BY_PAIRS("String-Length", &ud_string_length_method, 95, 1000, 500, 20, 0),
    BY_PAIRS("BLS", &ud_bls_method, 16, 35000, 1000, 6, 0),
    BY_PAIRS("TLS", &ud_tls_method, 15, 50000, 1000, 6, 0),
    BY_PAIRS("TLS of Hippke and Heller", &ud_hippke_method, 150, 190000, 1000, 60, 0),
};

const ud_job_kind *const ud_period_kinds[] = {&kinds[0].kind,
                                              &kinds[1].kind,
                                              &kinds[2].kind,
                                              &kinds[3].kind,
                                              &kinds[4].kind,
                                              &kinds[5].kind,
                                              &kinds[6].kind,
                                              &kinds[7].kind,
                                              &kinds[8].kind,
                                              &kinds[9].kind,
                                              NULL};
_Static_assert(UD_COUNT(ud_period_kinds) == UD_COUNT(kinds) + 1, "every kind is listed");

static const search_kind *kind_of(const undula_periodogram *planned)
{
    const search_kind *kind = kinds;
    while (kind->method != planned->method || (kind->by_transform && !planned->grid.is_even))
        kind++;
    return kind;
}

double ud_search_flops(const undula_periodogram *planned)
{
    const search_kind *kind = kind_of(planned);
    double points = (double)planned->info.n_samples, trials = (double)planned->grid.count;
    return (kind->of_a_pair * points + kind->of_a_trial) * trials + kind->of_a_point * points;
}

void ud_workload_add_search(ud_workload *work, size_t searches_so_far, const ud_job *job,
                            const undula_periodogram *planned)
{
    const search_kind *kind = kind_of(planned);
    const ud_method *method = planned->method;
    double points = (double)planned->info.n_samples, trials = (double)planned->grid.count;
    double runs = 1 + (double)(method->attempts_to_finish ? method->attempts_to_finish(job) : 0);
    double flops = ud_search_flops(planned);
    double bytes = POINT_BYTES * points + sizeof(double) * trials;
    work->kind = &kind->kind;
    work->varies = kind->varies;
    work->size +=
        ((kind->by_transform ? trials : points) - work->size) / (double)(searches_so_far + 1);
    work->flops += runs * flops;
    work->bytes += runs * bytes;
    work->transfers += runs * bytes;
    work->launches += runs * (flops / FLOPS_OF_A_LAUNCH + (searches_so_far ? 0 : LAUNCHES));
    work->serial_seconds += SECONDS_OF_A_POINT * points;
}

double ud_search_flops_per_pair(const undula_periodogram *planned)
{
    return kind_of(planned)->operations;
}

/* ---- Rehearsals ---- */

static undula_status make_curve(size_t points, const undula_options *options,
                                undula_light_curve **out)
{
    double *time = ud_alloc(points, 2 * sizeof *time), *flux = time + points;
    if (!time) return UNDULA_ENOMEM;
    for (size_t j = 0; j < points; j++) {
        time[j] = BASELINE * ((double)j + ud_random_uniform(1, 0, j)) / (double)points;
        flux[j] = 1 + 0.01 * ud_random_uniform(1, 1, j) - (fmod(time[j], 2.7) < 0.1 ? 0.02 : 0);
    }
    const undula_array times = {time, UNDULA_FLOAT64, 1, {(int64_t)points}};
    const undula_array values = {flux, UNDULA_FLOAT64, 1, {(int64_t)points}};
    undula_status status = undula_light_curve_create(&times, &values, NULL, options, out);
    ud_free(time);
    return status;
}

/* Direct sums are for uneven trials. */
static undula_status set_trials(const search_kind *kind, size_t count, undula_options *options)
{
    undula_array trials = {.dtype = UNDULA_FLOAT64, .rank = 1, .shape = {(int64_t)count}};
    UD_TRY(ud_array_allocate(&trials));
    bool is_uneven =
        !kind->by_transform && (kind->method == &ud_gls_method || kind->method == &ud_mhaov_method);
    double span = 1 / SHORTEST_PERIOD - 1 / LONGEST_PERIOD;
    double step = kind->by_transform ? 0.2 / BASELINE : span / (double)count;
    for (size_t i = 0; i < count; i++)
        ((double *)trials.data)[i] =
            1 / LONGEST_PERIOD + step * ((double)i + (is_uneven ? 0.3 * (double)(i % 2) : 0));
    return ud_options_adopt_array(options, "frequency", &trials);
}

static undula_status rehearse(const ud_job_kind *kind, double size, double flops,
                              undula_options *options)
{
    const search_kind *own = (const search_kind *)kind;
    double points = own->by_transform ? POINTS_OF_A_TRANSFORM : size;
    double trials = own->by_transform
                        ? size
                        : fmax(flops / (own->of_a_pair * points + own->of_a_trial), LEAST_TRIALS);
    UD_TRY(undula_options_set(options, "method", own->method->name));
    UD_TRY(undula_options_set(options, "domain", "flux"));
    if (own->method == &ud_hippke_method)
        UD_TRY(undula_options_set(options, "algorithm", "hippke"));
    UD_TRY(set_trials(own, (size_t)trials, options));
    undula_light_curve *curve;
    UD_TRY(make_curve((size_t)points, options, &curve));
    undula_periodogram *result;
    undula_status status = undula_periodogram_compute(curve, options, &result);
    undula_periodogram_destroy(result);
    undula_light_curve_destroy(curve);
    return status;
}
