/* Ranking the peaks of a periodogram. */
#include <math.h>

#include "base/memory.h"
#include "period/method.h"

#define SIDEREAL_DAILY 1.0027379 /* cycles per day */
#define YEARLY (1 / 365.25)

typedef struct ud_peak_settings {
    int64_t n_best;
    double min_separation_rayleigh;
    bool alias_diverse, refine;
    int64_t harmonic_max;
} ud_peak_settings;

static const ud_option peak_table[] = {
    UD_OPTION(ud_peak_settings, n_best, INTEGER, .initial = "10", .range = "[1, 10000]",
              .aliases = "n_peaks", .help = "The most peaks to list."),
    UD_OPTION(ud_peak_settings, min_separation_rayleigh, REAL, .initial = "3", .range = "[0, inf)",
              .aliases = "peak_separation_rayleigh",
              .help = "Skip a peak this close to a better one, in units of 1 / baseline."),
    UD_OPTION(ud_peak_settings, alias_diverse, BOOL,
              .help = "Also skip the harmonics and the daily and yearly aliases of a better peak."),
    UD_OPTION(ud_peak_settings, harmonic_max, INTEGER, .initial = "8", .range = "[1, 100]",
              .help = "The highest harmonic that alias_diverse skips."),
    UD_OPTION(ud_peak_settings, refine, BOOL, .initial = "true",
              .help = "Fit each peak for a refined period and its error, and flag doubtful ones."),
};

const ud_option_group ud_peak_options = UD_OPTION_GROUP("Peaks", ud_peak_settings, peak_table);

struct undula_peaks {
    undula_peak *list;
    double *extras;
    size_t count;
};

typedef struct candidate {
    double score;
    size_t trial;
} candidate;

typedef struct candidates {
    candidate *heap; /* the best at the top */
    size_t count;
} candidates;

/* Larger is better. What is not finite, or lies off the grid, loses to anything. */
static inline double score_of(const undula_periodogram *result, size_t trial)
{
    if (trial >= result->grid.count || !isfinite(result->power[trial])) return -INFINITY;
    return result->method->smaller_is_better ? -result->power[trial] : result->power[trial];
}

static inline bool stands_out(double before, double score, double after)
{
    return (int)(score > before) & (int)(score >= after);
}

bool ud_periodogram_is_peak(const undula_periodogram *result, size_t trial)
{
    return !result->is_flat && ud_grid_frequency(&result->grid, trial) > 0 &&
           stands_out(score_of(result, trial - 1), score_of(result, trial),
                      score_of(result, trial + 1));
}

static bool is_better(candidate a, candidate b)
{
    return a.score > b.score || (a.score == b.score && a.trial < b.trial);
}

static void sift_down(candidates *c, size_t at)
{
    candidate sinking = c->heap[at];
    for (size_t child; (child = 2 * at + 1) < c->count; at = child) {
        if (child + 1 < c->count && is_better(c->heap[child + 1], c->heap[child])) child++;
        if (!is_better(c->heap[child], sinking)) break;
        c->heap[at] = c->heap[child];
    }
    c->heap[at] = sinking;
}

/* The heap needs room for half the trials and two more. */
static void collect(const undula_periodogram *result, candidates *c)
{
    double before = -INFINITY, score = score_of(result, 0);
    size_t count = 0;
    for (size_t trial = 0; trial < result->grid.count; trial++) {
        double after = score_of(result, trial + 1);
        c->heap[count] = (candidate){score, trial};
        count += stands_out(before, score, after);
        before = score;
        score = after;
    }
    c->count = count;
    for (size_t at = count / 2; at-- > 0;) sift_down(c, at);
}

static size_t take_best(candidates *c)
{
    size_t trial = c->heap[0].trial;
    c->heap[0] = c->heap[--c->count];
    sift_down(c, 0);
    return trial;
}

/* Whether `other` is a harmonic, a subharmonic or an alias of `frequency`. */
static bool is_echo(double other, double frequency, double tolerance, int64_t harmonic_max)
{
    for (int64_t order = 2; order <= harmonic_max; order++) {
        double m = (double)order;
        if (fabs(other - frequency / m) <= tolerance) return true;
        if (fabs(other - frequency * m) <= tolerance * m) return true;
    }
    static const double windows[] = {SIDEREAL_DAILY, 2 * SIDEREAL_DAILY, YEARLY};
    for (size_t i = 0; i < UD_COUNT(windows); i++) {
        if (fabs(other - (frequency + windows[i])) <= tolerance) return true;
        if (fabs(other - fabs(frequency - windows[i])) <= tolerance) return true;
    }
    return false;
}

static bool is_new(const undula_peaks *peaks, double frequency, double tolerance,
                   const ud_peak_settings *settings)
{
    for (size_t i = 0; i < peaks->count; i++) {
        double taken = peaks->list[i].frequency;
        if (fabs(frequency - taken) <= tolerance) return false;
        if (settings->alias_diverse &&
            (is_echo(frequency, taken, tolerance, settings->harmonic_max) ||
             is_echo(taken, frequency, tolerance, settings->harmonic_max)))
            return false;
    }
    return true;
}

static void append(undula_peaks *peaks, const undula_periodogram *result, size_t trial)
{
    double *extras = peaks->extras + peaks->count * result->info.extra_count;
    for (size_t extra = 0; extra < result->info.extra_count; extra++)
        extras[extra] = result->method->extra(result, extra, trial);
    peaks->list[peaks->count++] =
        (undula_peak){.trial = trial,
                      .frequency = ud_grid_frequency(&result->grid, trial),
                      .period = ud_grid_period(&result->grid, trial),
                      .power = result->power[trial],
                      .extras = extras,
                      .refined_period = NAN,
                      .period_error = NAN,
                      .flags = "",
                      .preferred_period = NAN,
                      .refined_t0 = NAN,
                      .refined_duration = NAN,
                      .refined_depth = NAN};
}

static undula_status rank(ud_job *job, const undula_periodogram *result, undula_peaks *peaks)
{
    const ud_peak_settings *settings = ud_options_values(job->options, &ud_peak_options);
    size_t wanted = (size_t)settings->n_best, room = result->grid.count / 2 + 2;
    if (result->is_flat) return UNDULA_OK;
    UD_TRY(ud_job_reserve(job, (double)room * sizeof(candidate), 0, "ranking the peaks",
                          "search a narrower range of periods"));
    peaks->list = ud_alloc(wanted, sizeof *peaks->list);
    peaks->extras = ud_alloc(wanted * result->info.extra_count + 1, sizeof *peaks->extras);
    if (!peaks->list || !peaks->extras) return UNDULA_ENOMEM;
    candidates c = {.heap = ud_alloc(room, sizeof *c.heap)};
    if (!c.heap) return UNDULA_ENOMEM;

    collect(result, &c);
    double tolerance = settings->min_separation_rayleigh / result->info.baseline;
    undula_status status = UNDULA_OK;
    while (!status && c.count && peaks->count < wanted) {
        size_t trial = take_best(&c);
        double frequency = ud_grid_frequency(&result->grid, trial);
        if (frequency > 0 && is_new(peaks, frequency, tolerance, settings))
            append(peaks, result, trial);
        status = ud_progress(&job->monitor, (double)peaks->count / (double)wanted);
    }
    ud_free(c.heap);
    return status;
}

undula_status undula_peaks_find(const undula_periodogram *periodogram,
                                const undula_options *options, undula_peaks **out)
{
    if (out) *out = NULL;
    if (!periodogram || !out) return ud_fail(UNDULA_EINVAL, "periodogram and out must not be NULL");
    undula_peaks *peaks = ud_alloc_zeroed(1, sizeof *peaks);
    if (!peaks) return UNDULA_ENOMEM;

    ud_job job;
    undula_status status = ud_period_job_begin(&job, options);
    if (!status) status = rank(&job, periodogram, peaks);
    status = ud_job_end(&job, status, NULL);
    if (status)
        undula_peaks_destroy(peaks);
    else
        *out = peaks;
    return status;
}

const undula_peak *undula_peaks_describe(const undula_peaks *peaks, size_t index)
{
    return peaks && index < peaks->count ? &peaks->list[index] : NULL;
}

void undula_peaks_destroy(undula_peaks *peaks)
{
    if (!peaks) return;
    ud_free(peaks->list);
    ud_free(peaks->extras);
    ud_free(peaks);
}
