/* Self-checks of the period solver. */
#include "period/checks.h"

#include <math.h>

#include "base/random.h"
#include "period/settings.h"

#define MOST_POINTS 2100
#define MOST_LISTED 301
#define MOST_BANDS 3

typedef struct search_case {
    size_t points;
    double baseline;
    bool regular; /* evenly sampled, which makes some fits singular */
    bool dense;   /* in order of time, and almost evenly */
    bool transits;
    size_t bands;
    struct {
        int count; /* of an uneven grid's periods; 0 for the method's own grid */
        double first, ratio;
    } listed;
    const char *set[6][2]; /* options, by name and value */
} search_case;

static undula_status make_band(const search_case *c, uint64_t band, const undula_options *options,
                               undula_light_curve **out)
{
    double columns[3][MOST_POINTS];
    uint64_t seed = band + 1;
    for (size_t j = 0; j < c->points; j++) {
        double share = ud_random_uniform(seed, 0, j);
        if (c->regular) share = (double)j / (double)(c->points - 1);
        if (c->dense) share = ((double)j + share / 2) / (double)c->points;
        double time = c->baseline * share, error = 0.02 + 0.04 * ud_random_uniform(seed, 1, j);
        double wave = sin(2.3 * time), signal = c->transits ? (wave > 0.96 ? -0.3 : 0) : 0.1 * wave;
        columns[0][j] = 2458000 + time;
        columns[1][j] = 15 + (double)band + signal + error * ud_random_normal(seed, 2, j);
        columns[2][j] = error;
    }
    undula_array arrays[3];
    for (size_t i = 0; i < 3; i++)
        arrays[i] = (undula_array){columns[i], UNDULA_FLOAT64, 1, {(int64_t)c->points}};
    return undula_light_curve_create(&arrays[0], &arrays[1], &arrays[2], options, out);
}

static undula_status make_curve(const search_case *c, const undula_options *options,
                                undula_light_curve **out)
{
    static const char *const names[MOST_BANDS] = {"g", "r", "i"};
    if (!c->bands) return make_band(c, 0, options, out);
    undula_light_curve *bands[MOST_BANDS] = {0};
    undula_status status = UNDULA_OK;
    for (size_t k = 0; k < c->bands && !status; k++) status = make_band(c, k, options, &bands[k]);
    if (!status)
        status =
            undula_light_curve_join(names, (const undula_light_curve *const *)bands, c->bands, out);
    for (size_t k = 0; k < MOST_BANDS; k++) undula_light_curve_destroy(bands[k]);
    return status;
}

static undula_status run_search(const ud_check *check, undula_options *options,
                                ud_check_answer *answer)
{
    const search_case *c = check->data;
    UD_TRY(undula_options_set(options, "domain", "flux"));
    for (size_t i = 0; i < UD_COUNT(c->set) && c->set[i][0]; i++)
        UD_TRY(undula_options_set(options, c->set[i][0], c->set[i][1]));
    double periods[MOST_LISTED];
    for (int i = 0; i < c->listed.count; i++)
        periods[i] = c->listed.first * pow(c->listed.ratio, i);
    undula_array listed = {periods, UNDULA_FLOAT64, 1, {c->listed.count}};
    if (c->listed.count) UD_TRY(undula_options_set_array(options, "period", &listed));

    undula_light_curve *curve = NULL;
    undula_periodogram *result = NULL;
    undula_status status = make_curve(c, options, &curve);
    if (!status) status = undula_periodogram_compute(curve, options, &result);
    if (!status) {
        const undula_periodogram_info *info = undula_periodogram_describe(result);
        undula_array power = {(void *)info->power, UNDULA_FLOAT64, 1, {(int64_t)info->count}};
        status = ud_check_keep(answer, &power, info->report);
    }
    undula_periodogram_destroy(result);
    undula_light_curve_destroy(curve);
    return status;
}

/* ---- Sinusoids ---- */

static const search_case sparse = {101, 500, .set = {{"min_period", "0.2"}}};
static const search_case fine = {700, 20,
                                 .set = {{"min_period", "1"}, {"samples_per_peak", "100"}}};
static const search_case coarse = {
    150, 3000, .set = {{"min_period", "0.5"}, {"samples_per_peak", "0.3"}, {"fit_mean", "false"}}};
static const search_case singular = {
    129, 128, .regular = true,
    .set = {{"minimum_frequency", "0"}, {"maximum_frequency", "2"}, {"samples_per_peak", "8"}}};
static const search_case uneven = {333, 900, .listed = {MOST_LISTED, 0.03, 1.05}};
static const search_case offsets = {41, 60, .bands = 3, .set = {{"min_period", "0.5"}}};
static const search_case offsets_uneven = {41, 900, .bands = 3, .listed = {70, 0.03, 1.1}};
static const search_case flex = {41, 60, .bands = 2,
                                 .set = {{"min_period", "0.5"}, {"mb_model", "flex"}}};
static const search_case mhaov = {101, 100, .set = {{"method", "mhaov"}, {"min_period", "0.5"}}};
static const search_case mhaov_uneven = {333, 900, .listed = {70, 0.03, 1.1},
                                         .set = {{"method", "mhaov"}}};

/* ---- Folds. No grid here puts a point on a bin's edge, where single precision may differ. ---- */

#define FOLDED               \
    {"min_period", "2"},     \
    {                        \
        "max_period", "7.31" \
    }
#define FINE                                     \
    {"min_period", "8"}, {"max_period", "73.1"}, \
    {                                            \
        "samples_per_peak", "31"                 \
    }

static const search_case pdm = {101, 50, .set = {{"method", "pdm"}, FOLDED}};
static const search_case pdm_dense = {700, 20, .dense = true,
                                      .set = {{"method", "pdm"}, FINE, {"n_covers", "1"}}};
static const search_case pdm_fast = {101, 500, .listed = {40, 9e-4, 1.01},
                                     .set = {{"method", "pdm"}, {"n_bins", "350"}}};
static const search_case ce = {101, 50, .set = {{"method", "ce"}, FOLDED}};
static const search_case ce_dense = {700, 20, .dense = true, .set = {{"method", "ce"}, FINE}};
static const search_case string = {301, 50, .listed = {12, 0.31, 1.7},
                                   .set = {{"method", "string-length"}}};
static const search_case string_crowded = {MOST_POINTS, 50, .listed = {3, 0.31, 1e3},
                                           .set = {{"method", "string-length"}}};

/* ---- Transits ---- */

#define TRANSITS 301, 30, .transits = true, .listed = {7, 0.8094, 1.5}

static const search_case bls = {TRANSITS, .set = {{"method", "bls"}}};
static const search_case bls_astropy = {
    TRANSITS, .set = {{"method", "bls"}, {"wrap", "astropy"}, {"objective", "likelihood"}}};
static const search_case bls_narrow = {301, 30, .transits = true, .listed = {3, 2.7318, 2.1},
                                       .set = {{"method", "bls"}, {"duration", "0.004,0.25"}}};
static const search_case tls = {TRANSITS, .set = {{"method", "tls"}}};
static const search_case hippke = {TRANSITS, .set = {{"method", "tls"}, {"algorithm", "hippke"}}};

static const ud_check checks[] = {
    {"GLS by transform", run_search, &sparse, {2e-5, 1e-9}, true},
    {"GLS on a fine grid", run_search, &fine, {2e-5, 1e-9}, false},
    {"GLS on a coarse grid, mean not fitted", run_search, &coarse, {2e-5, 1e-9}, false},
    {"GLS with singular fits", run_search, &singular, {2e-5, 1e-9}, false},
    {"GLS by direct sums", run_search, &uneven, {2e-5, 1e-9}, true},
    {"GLS of three bands", run_search, &offsets, {2e-5, 1e-9}, false},
    {"GLS of three bands by direct sums", run_search, &offsets_uneven, {2e-5, 1e-9}, false},
    {"GLS of two bands, flexible", run_search, &flex, {2e-5, 1e-9}, false},
    {"MHAOV by transform", run_search, &mhaov, {2e-5, 1e-9}, true},
    {"MHAOV by direct sums", run_search, &mhaov_uneven, {2e-5, 1e-9}, false},
    {"PDM", run_search, &pdm, {1e-5, 1e-9}, true},
    {"PDM of a dense curve", run_search, &pdm_dense, {1e-5, 1e-9}, false},
    {"PDM of many bins and cycles", run_search, &pdm_fast, {1e-5, 1e-9}, false},
    {"CE", run_search, &ce, {1e-5, 1e-9}, true},
    {"CE of a dense curve", run_search, &ce_dense, {1e-5, 1e-9}, false},
    {"String-Length", run_search, &string, {1e-5, 1e-9}, true},
    {"String-Length with crowded phases", run_search, &string_crowded, {1e-5, 1e-9}, false},
    {"BLS", run_search, &bls, {1e-4, 1e-9}, true},
    {"BLS with astropy's scan", run_search, &bls_astropy, {1e-4, 1e-9}, false},
    {"BLS of many bins", run_search, &bls_narrow, {1e-4, 1e-9}, false},
    {"TLS", run_search, &tls, {1e-4, 1e-9}, true},
    {"TLS of Hippke and Heller", run_search, &hippke, {1e-4, 1e-9}, true},
};

const ud_check_list ud_period_checks = {"period", undula_period_options_create, checks,
                                        UD_COUNT(checks)};
