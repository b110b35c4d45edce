#include "period/peaks/peak_review.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/peaks/refine.h"

/* The best peaks, if significant, are tried at longer and shorter periods. */
#define PEAKS_WEIGHED 3
/* Only the best peaks have their echoes named, or chance would give most of a long list one. */
#define MOST_PARENTS 32
#define MOST_DAILY 8
#define MOST_YEARLY 4
/* The gain over noise below which a peak is too weak to have harmonics. */
#define CREDIBLE_PARENT 25
#define LEAST_WINDOW 0.25
/* In the information criterion: odds of 150 to 1. */
#define DECISIVE 10
/* A loose bound on the chance of a false alarm, which makes it about one in a hundred. */
#define FALSE_ALARM_BOUND 0.1

typedef struct fitted_peak {
    size_t trial;
    ud_fit fit;
    double frequency; /* refined if it can be */
    double blur;      /* how far that may lie from where its cause puts it */
} fitted_peak;

typedef struct review {
    const undula_periodogram *result;
    const ud_ranking *ranking;
    int harmonic_max;
    ud_fitter fitter;
    fitted_peak *fitted; /* one for each peak */
} review;

static void flag(const review *r, size_t peak, const char *word)
{
    ud_flag_words *words = &r->ranking->words[peak];
    if (strstr(words->text, word)) return;
    size_t length = strlen(words->text);
    if (length) words->text[length++] = ' ';
    memcpy(words->text + length, word, strlen(word) + 1);
}

/* ---- Fits ---- */

static double extra_named(const undula_periodogram *result, const char *name, size_t trial,
                          const undula_peak *peak)
{
    for (size_t i = 0; i < result->info.extra_count; i++)
        if (strcmp(result->info.extra_names[i], name) == 0)
            return peak ? peak->extras[i] : ud_periodogram_extra(result, i, trial);
    return NAN;
}

/* The step to the next trial that differs, upwards for a `direction` of 1; 0 at the grid's end. */
static double step_beside(const ud_grid *grid, size_t trial, int direction)
{
    double own = ud_grid_frequency(grid, trial), step = 0;
    while (step == 0 && (trial += (size_t)direction) < grid->count)
        step = fabs(ud_grid_frequency(grid, trial) - own);
    return step;
}

/* The top of the parabola through a trial and its neighbours, from the trial. */
static double vertex_offset(const double *power, double below, double above)
{
    double rise = (power[0] - power[-1]) / below, fall = (power[0] - power[1]) / above;
    double offset = (rise * above - fall * below) / (rise + fall) / 2;
    return isfinite(offset) ? offset : 0;
}

/* The last harmonic that may be what made a peak: a fold answers to many, and GLS to the first. */
static int highest_carrier(const undula_periodogram *result)
{
    return result->method == &ud_gls_method ? 4 : 16;
}

/* `peak` is the trial's, or NULL if it is not listed. */
static fitted_peak fit_trial(review *r, size_t trial, const undula_peak *peak)
{
    const undula_periodogram *result = r->result;
    double frequency = ud_grid_frequency(&result->grid, trial), width = 1 / result->info.baseline;
    ud_fit_start start = {.frequency = frequency,
                          .below = step_beside(&result->grid, trial, -1),
                          .above = step_beside(&result->grid, trial, 1)};
    double step = fmax(start.below, start.above);
    fitted_peak s = {.trial = trial};
    if (result->method->finds_transits) {
        start.t0 = extra_named(result, "t0", trial, peak);
        start.duration = extra_named(result, "duration", trial, peak);
        s.fit = ud_fit_transit(&r->fitter, &start);
        width *= fmin(2 * start.duration * frequency, 1);
    } else {
        /* A peak of GLS is smooth. */
        bool is_gls = result->method == &ud_gls_method;
        start.harmonics = highest_carrier(result);
        if (is_gls && start.below > 0 && start.above > 0 && step < width / 2)
            start.frequency += vertex_offset(result->power + trial, start.below, start.above);
        s.fit = ud_fit_series(&r->fitter, &start);
    }
    bool is_fitted = !isnan(s.fit.frequency);
    s.frequency = is_fitted ? s.fit.frequency : frequency;
    s.blur = is_fitted ? fmin(3 * s.fit.error + width / 20, width / 3)
                       : width / 3 + fmin(step, width) / 2;
    return s;
}

static ud_fit fit_near(review *r, double frequency)
{
    double step = 0.2 / r->fitter.baseline;
    const ud_fit_start start = {frequency, step, step, .harmonics = 4};
    return ud_fit_series(&r->fitter, &start);
}

/* Whether noise would seldom fit as well, anywhere in the range searched. */
static bool is_significant(const review *r, const ud_fit *fit)
{
    const undula_periodogram_info *info = &r->result->info;
    double cycles = (info->maximum_frequency - info->minimum_frequency) * info->baseline;
    double trials = fmax(cycles * fit->harmonics, 1);
    if (r->result->method->finds_transits) {
        double phases = 1 / (fit->width * fit->frequency);
        trials = fmax(cycles * phases, 1) * phases;
    }
    return ud_fit_surprise(fit) > log(trials / FALSE_ALARM_BOUND);
}

static void describe_fit(const review *r, const ud_fit *fit, undula_peak *peak)
{
    if (isnan(fit->frequency)) return;
    double period = peak->refined_period = peak->preferred_period = 1 / fit->frequency;
    peak->period_error = fit->error * period * period;
    if (!r->result->method->finds_transits) return;
    double first = r->result->curve->first_time, since = r->fitter.middle - first + fit->t0;
    peak->refined_t0 = first + (since - period * floor(since / period));
    peak->refined_duration = fit->width * (1 + fit->ramp);
    peak->refined_depth = fit->depth;
}

/* ---- The sampling ---- */

/* Whether the times repeat at this frequency, more than chance would have them. */
static bool is_in_window(review *r, double frequency)
{
    double least = fmax(LEAST_WINDOW, fmin(2.5 / sqrt(r->fitter.effective_count), 0.7));
    return ud_sampling_window(&r->fitter, frequency) >= least;
}

/* Some whole number of cycles in a solar or sidereal day. */
static bool is_daily(double frequency, double margin)
{
    double cycles = rint(frequency);
    return cycles >= 1 && cycles <= MOST_DAILY && frequency >= cycles - margin &&
           frequency <= cycles * UD_SIDEREAL_DAILY + margin;
}

static bool is_yearly(const review *r, double frequency, double blur)
{
    double cycles = rint(frequency / UD_YEARLY);
    return r->fitter.baseline * UD_YEARLY > 1.2 && cycles >= 1 && cycles <= MOST_YEARLY &&
           fabs(frequency - cycles * UD_YEARLY) <= blur;
}

static bool has_nights(review *r, double frequency)
{
    double cycles = rint(frequency);
    return r->fitter.baseline > 1.5 &&
           (is_in_window(r, 1) || is_in_window(r, UD_SIDEREAL_DAILY) || is_in_window(r, cycles));
}

/* Slow changes show within 1 / baseline of the sampling's own frequencies. */
static double daily_margin(const review *r, int days)
{
    return fmin(1 / r->fitter.baseline, 0.05) + (days == 1 ? UD_YEARLY : 0);
}

static void flag_sampling_period(review *r, size_t peak, double frequency)
{
    double width = 1 / r->fitter.baseline;
    for (int days = 1; days <= (frequency < 0.75 ? 4 : 1); days++) {
        double multiple = days * frequency;
        if (!is_daily(multiple, daily_margin(r, days)) || (days > 1 && rint(multiple) != 1))
            continue;
        if (has_nights(r, multiple)) flag(r, peak, "near_day");
        break;
    }
    if (is_yearly(r, frequency, fmin(width / 2, 0.15 * UD_YEARLY)) && is_in_window(r, UD_YEARLY))
        flag(r, peak, "near_year");
}

static void flag_edge(const review *r, size_t peak)
{
    const fitted_peak *s = &r->fitted[peak];
    const undula_periodogram_info *info = &r->result->info;
    if (s->trial == 0 || s->trial == info->count - 1 ||
        s->frequency - s->blur < info->minimum_frequency ||
        s->frequency + s->blur > info->maximum_frequency)
        flag(r, peak, "edge");
}

/* ---- Echoes of better peaks ---- */

static const char *alias_word(review *r, const fitted_peak *echo, const fitted_peak *parent)
{
    const double offsets[] = {fabs(echo->frequency - parent->frequency),
                              echo->frequency + parent->frequency};
    double blur = echo->blur + parent->blur;
    for (size_t i = 0; i < UD_COUNT(offsets); i++) {
        bool daily = r->fitter.baseline > 1.5 && is_daily(offsets[i], blur + 2 * UD_YEARLY);
        if ((daily || is_yearly(r, offsets[i], blur)) && is_in_window(r, offsets[i]))
            return daily ? "daily_alias" : "yearly_alias";
    }
    return NULL;
}

/* GLS has power only at the harmonics that the curve has; a fold echoes at any simple ratio. */
static int highest_ratio(const review *r, const fitted_peak *slow, const fitted_peak *parent)
{
    if (parent->fit.gain < CREDIBLE_PARENT * parent->fit.noise) return 0;
    if (r->result->method != &ud_gls_method) return r->harmonic_max;
    return UD_MIN(r->harmonic_max, slow == parent ? parent->fit.harmonics + 1 : 3);
}

static const char *harmonic_word(const review *r, const fitted_peak *echo,
                                 const fitted_peak *parent)
{
    const fitted_peak *fast = echo->frequency > parent->frequency ? echo : parent;
    const fitted_peak *slow = fast == echo ? parent : echo;
    int most_below = r->result->method == &ud_gls_method ? 1 : 3;
    int highest = highest_ratio(r, slow, parent);
    for (int below = 1; below <= most_below; below++) {
        double above = rint(below * fast->frequency / slow->frequency);
        double miss = fabs(below * fast->frequency - above * slow->frequency);
        if (above <= below || above > highest || miss > 0.1 * slow->frequency ||
            miss > below * fast->blur + above * slow->blur)
            continue;
        if (below > 1 || above > 2) return "harmonic";
        return fast == echo ? "half_period" : "double_period";
    }
    return NULL;
}

static void flag_echo(review *r, size_t peak)
{
    undula_peak *peaks = r->ranking->peaks;
    for (size_t parent = 0; parent < UD_MIN(peak, MOST_PARENTS); parent++) {
        const char *word = harmonic_word(r, &r->fitted[peak], &r->fitted[parent]);
        if (!word) word = alias_word(r, &r->fitted[peak], &r->fitted[parent]);
        if (!word) continue;
        flag(r, peak, word);
        peaks[peak].echo_of = parent + 1;
        peaks[peak].preferred_period = peaks[parent].preferred_period;
        return;
    }
}

/* ---- What the evidence prefers ---- */

/* The best peak's rival that fits best, among the maxima that the sampling links to it. */
static ud_fit best_rival(review *r, const fitted_peak *best)
{
    ud_fit winner = {.frequency = NAN, .cost = INFINITY};
    for (size_t i = 0; i < UD_MIN(r->ranking->maximum_count, UD_RIVALS); i++) {
        size_t trial = r->ranking->maxima[i].trial, listed = 0;
        double frequency = ud_grid_frequency(&r->result->grid, trial);
        if (trial == best->trial || !(is_in_window(r, frequency - best->frequency) ||
                                      is_in_window(r, frequency + best->frequency)))
            continue;
        size_t known = UD_MIN(r->ranking->count, UD_RIVALS);
        while (listed < known && r->fitted[listed].trial != trial) listed++;
        fitted_peak rival = listed < known ? r->fitted[listed] : fit_trial(r, trial, NULL);
        bool is_other = fabs(rival.fit.frequency - best->frequency) > rival.blur + best->blur;
        if (is_other && rival.fit.cost < winner.cost && !harmonic_word(r, &rival, best))
            winner = rival.fit;
    }
    return winner;
}

/* A period outside the range searched still leaves its daily alias inside. */
static ud_fit best_unsearched_alias(review *r, const fitted_peak *best)
{
    ud_fit winner = {.frequency = NAN, .cost = INFINITY};
    const undula_periodogram_info *info = &r->result->info;
    if (r->result->method->finds_transits || r->fitter.baseline < 1.5) return winner;
    static const double offsets[] = {-UD_SIDEREAL_DAILY, UD_SIDEREAL_DAILY, -1, 1};
    bool are_distinct = r->fitter.baseline * UD_YEARLY > 0.3;
    for (size_t i = 0; i < (are_distinct ? 4 : 2); i++) {
        double frequency = fabs(best->frequency + offsets[i]);
        if ((frequency >= info->minimum_frequency && frequency <= info->maximum_frequency) ||
            frequency * r->fitter.baseline < 2 || !is_in_window(r, offsets[i]))
            continue;
        ud_fit fit = fit_near(r, frequency);
        if (!isnan(fit.frequency) && fit.cost < winner.cost) winner = fit;
    }
    return winner;
}

static ud_fit weigh_aliases(review *r)
{
    const fitted_peak *best = &r->fitted[0];
    ud_fit rival = best_rival(r, best), unsearched = best_unsearched_alias(r, best);
    double own = best->fit.cost;
    if (unsearched.cost < fmin(own - DECISIVE * unsearched.correlation, rival.cost))
        rival = unsearched;
    if (!(rival.cost < own + DECISIVE * best->fit.correlation)) return best->fit;
    flag(r, 0, "ambiguous_alias");
    /* Any slow change has an alias near a day, which is no evidence of a period there. */
    if (!(rival.cost < own - DECISIVE * rival.correlation) || !is_significant(r, &rival) ||
        is_daily(rival.frequency, daily_margin(r, 1)))
        return best->fit;
    flag(r, 0, "prefers_alias");
    return rival;
}

/* On an even cadence, a frequency above Nyquist's fits no better than its mirror image below. */
static double weigh_mirror(review *r, size_t peak, double frequency)
{
    double points = (double)r->fitter.count / (double)r->fitter.band_count;
    if (2 * frequency * r->fitter.baseline < points - 1) return frequency;
    double cadence = ud_sampling_cadence(&r->fitter);
    if (!(frequency * cadence > 0.5)) return frequency;
    ud_fit own = fit_near(r, frequency);
    ud_fit mirror = fit_near(r, fabs(remainder(frequency, 1 / cadence)));
    if (isnan(own.frequency) || isnan(mirror.frequency) ||
        !(mirror.cost < own.cost + DECISIVE * own.correlation))
        return frequency;
    flag(r, peak, "ambiguous_alias");
    if (mirror.frequency < r->result->info.minimum_frequency) return frequency;
    flag(r, peak, "prefers_alias");
    return mirror.frequency;
}

static void weigh(review *r, size_t peak)
{
    if (isnan(r->fitted[peak].fit.frequency)) return;
    ud_fit fit = peak == 0 ? weigh_aliases(r) : r->fitted[peak].fit;
    if (!is_significant(r, &fit)) {
        flag(r, peak, "insignificant");
        return;
    }
    if (peak >= PEAKS_WEIGHED) return;
    bool is_transit = r->result->method->finds_transits;
    ud_cycle cycle = {1, false};
    if (fit.gain > UD_SIGNIFICANT_GAIN * fit.noise)
        cycle = is_transit ? ud_transit_cycle(&r->fitter, &fit)
                           : ud_series_cycle(&r->fitter, &fit, highest_carrier(r->result));
    if (cycle.factor > 1) flag(r, peak, "prefers_double");
    if (cycle.factor < 1) flag(r, peak, cycle.factor == 0.5 ? "prefers_half" : "prefers_fraction");
    if (cycle.may_halve) flag(r, peak, "ambiguous_half");
    double frequency = fit.frequency / cycle.factor;
    if (!is_transit) frequency = weigh_mirror(r, peak, frequency);
    r->ranking->peaks[peak].preferred_period = 1 / frequency;
    if (frequency != r->fitted[peak].frequency) flag_sampling_period(r, peak, frequency);
}

static undula_status review_all(ud_job *job, review *r)
{
    undula_peak *peaks = r->ranking->peaks;
    size_t count = r->ranking->count;
    UD_TRY(ud_fitter_create(job, r->result->curve, &r->fitter));
    for (size_t i = 0; i < count; i++) {
        ud_progress_range outer = ud_progress_narrow(&job->monitor, i, count + 1);
        r->fitted[i] = fit_trial(r, peaks[i].trial, &peaks[i]);
        undula_status status = ud_progress(&job->monitor, 1);
        ud_progress_restore(&job->monitor, outer);
        UD_TRY(status);
        describe_fit(r, &r->fitted[i].fit, &peaks[i]);
    }
    ud_progress_range outer = ud_progress_narrow(&job->monitor, count, count + 1);
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < count && !status; i++) {
        flag_echo(r, i);
        if (!peaks[i].echo_of) weigh(r, i);
        flag_sampling_period(r, i, r->fitted[i].frequency);
        flag_edge(r, i);
        status = ud_progress(&job->monitor, 0);
    }
    ud_progress_restore(&job->monitor, outer);
    return status;
}

undula_status ud_peaks_review(ud_job *job, const undula_periodogram *result,
                              const ud_ranking *ranking, int harmonic_max)
{
    review r = {.result = result, .ranking = ranking, .harmonic_max = harmonic_max};
    r.fitted = ud_alloc(ranking->count, sizeof *r.fitted);
    if (!r.fitted) return UNDULA_ENOMEM;
    undula_status status = review_all(job, &r);
    ud_fitter_free(&r.fitter);
    ud_free(r.fitted);
    return status;
}
