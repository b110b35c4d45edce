/* Ranking the peaks of a periodogram. */
#include <math.h>

#include "base/memory.h"
#include "period/peaks/peak_review.h"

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
              .help = "The highest harmonic that is flagged, or that alias_diverse skips."),
    UD_OPTION(ud_peak_settings, refine, BOOL, .initial = "true",
              .help = "Fit each peak for a refined period and its error, and flag doubtful ones."),
};

const ud_option_group ud_peak_options = UD_OPTION_GROUP("Peaks", ud_peak_settings, peak_table);

struct undula_peaks {
    undula_peak *list;
    double *extras;
    ud_flag_words *words;
    size_t count;
};

/* Whether `other` is a harmonic, a subharmonic or an alias of `frequency`. */
static bool is_echo(double other, double frequency, double tolerance, int64_t harmonic_max)
{
    for (int64_t order = 2; order <= harmonic_max; order++) {
        double m = (double)order;
        if (fabs(other - frequency / m) <= tolerance) return true;
        if (fabs(other - frequency * m) <= tolerance * m) return true;
    }
    static const double windows[] = {UD_SIDEREAL_DAILY, 2 * UD_SIDEREAL_DAILY, UD_YEARLY};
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
        extras[extra] = ud_periodogram_extra(result, extra, trial);
    char *flags = peaks->words[peaks->count].text;
    *flags = 0;
    peaks->list[peaks->count++] =
        (undula_peak){.trial = trial,
                      .frequency = ud_grid_frequency(&result->grid, trial),
                      .period = ud_grid_period(&result->grid, trial),
                      .power = result->power[trial],
                      .extras = extras,
                      .refined_period = NAN,
                      .period_error = NAN,
                      .flags = flags,
                      .preferred_period = NAN,
                      .refined_t0 = NAN,
                      .refined_duration = NAN,
                      .refined_depth = NAN};
}

typedef struct candidates {
    ud_maximum *list; /* the best first */
    size_t count, room;
} candidates;

static undula_status collect(const ud_job *job, const undula_periodogram *result, size_t room,
                             candidates *c)
{
    c->room = UD_MIN(room, result->grid.count / 2 + 2);
    UD_TRY(ud_job_reserve(job, (double)c->room * sizeof *c->list, 0, "ranking the peaks",
                          "search a narrower range of periods"));
    ud_free(c->list);
    c->list = ud_alloc(c->room, sizeof *c->list);
    if (!c->list) return UNDULA_ENOMEM;
    c->count = ud_best_maxima(result, c->room, c->list);
    return UNDULA_OK;
}

/* A few maxima for each peak wanted are nearly always enough. If not, it collects more. */
static undula_status rank(ud_job *job, const undula_periodogram *result,
                          const ud_peak_settings *settings, candidates *c, undula_peaks *peaks)
{
    size_t wanted = (size_t)settings->n_best;
    double tolerance = settings->min_separation_rayleigh / result->info.baseline;
    UD_TRY(collect(job, result, 3 * wanted + UD_RIVALS, c));
    for (size_t next = 0; peaks->count < wanted; next++) {
        if (next == c->room) UD_TRY(collect(job, result, 16 * c->room, c));
        if (next == c->count) break;
        size_t trial = c->list[next].trial;
        if (is_new(peaks, ud_grid_frequency(&result->grid, trial), tolerance, settings))
            append(peaks, result, trial);
        UD_TRY(ud_progress(&job->monitor, 0));
    }
    return UNDULA_OK;
}

static undula_status find(ud_job *job, const undula_periodogram *result, undula_peaks *peaks)
{
    const ud_peak_settings *settings = ud_options_values(job->options, &ud_peak_options);
    size_t wanted = (size_t)settings->n_best;
    if (result->is_flat) return UNDULA_OK;
    peaks->list = ud_alloc(wanted, sizeof *peaks->list);
    peaks->extras = ud_alloc(wanted * result->info.extra_count + 1, sizeof *peaks->extras);
    peaks->words = ud_alloc(wanted, sizeof *peaks->words);
    if (!peaks->list || !peaks->extras || !peaks->words) return UNDULA_ENOMEM;
    candidates c = {0};
    undula_status status = rank(job, result, settings, &c, peaks);
    if (!status && settings->refine && peaks->count) {
        const ud_ranking ranking = {peaks->list, peaks->words, peaks->count, c.list, c.count};
        status = ud_peaks_review(job, result, &ranking, (int)settings->harmonic_max);
    }
    ud_free(c.list);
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
    if (!status) status = find(&job, periodogram, peaks);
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
    ud_free(peaks->words);
    ud_free(peaks);
}
