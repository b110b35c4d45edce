/* The trials of BLS, and the durations to try at each. */
#include <string.h>

#include "base/memory.h"
#include "period/box/bls.h"
#include "period/transit_settings.h"

#define DEFAULT_SHORTEST 0.2
#define DEFAULT_LONGEST 100.0
#define DEFAULT_MAX_FRAC 0.12
#define DEFAULT_DURATIONS 8

#define MOST_BINS 4e6              /* the device has 22 bits for a start */
#define MOST_BOXES 5e8             /* at one period, so that a search can be stopped */
#define MOST_BINS_IN_BASELINE 1e14 /* beyond which a double cannot tell a point's bin */

static const ud_bls_settings *settings_of(const ud_job *job)
{
    return ud_options_values(job->options, &ud_bls_options);
}

static ud_duration_settings durations_of(const ud_job *job)
{
    return ud_durations_of(job, DEFAULT_MAX_FRAC, DEFAULT_DURATIONS);
}

undula_status ud_bls_check_settings(const ud_job *job)
{
    const undula_array *list = &settings_of(job)->duration;
    ud_duration_settings durations = durations_of(job);
    if (!list->dtype) return ud_durations_check(&durations);
    size_t count = ud_array_count(list);
    if (list->rank > 1 || count == 0 || count > UD_MOST_DURATIONS)
        return ud_fail_because(UNDULA_EINVAL, "duration",
                               "duration has shape %s; give a list of 1 to %d durations in days",
                               ud_shape_label(list).text, UD_MOST_DURATIONS);
    static const char *const replaced[] = {"duration_min_frac", "duration_max_frac", "n_durations",
                                           "min_duration_days"};
    for (size_t i = 0; i < UD_COUNT(replaced); i++)
        if (ud_options_given(job->options, replaced[i]))
            ud_notice(&job->monitor, "%s has no effect on BLS, as duration lists the durations",
                      replaced[i]);
    return UNDULA_OK;
}

/* Counts the trials, and unless `end` is NULL writes their frequencies before it. */
static double lay_trials(double shortest, double longest, double factor, double step, double *end)
{
    double total = 0, low = shortest;
    while (low < longest) {
        double high = UD_MIN(factor * low, longest);
        double count = ud_steps_below(1 / high, 1 / low, step);
        total += count;
        for (size_t k = 0; end && k < (size_t)count; k++)
            (end - (size_t)total)[k] = 1 / high + (double)k * step;
        low = high;
    }
    return total;
}

undula_status ud_bls_grid(ud_job *job, const undula_light_curve *curve, ud_grid *grid)
{
    double shortest = DEFAULT_SHORTEST, longest = DEFAULT_LONGEST;
    UD_TRY(ud_transit_range(job, curve, &shortest, &longest));
    ud_duration_settings durations = durations_of(job);
    double step = durations.grid_duration_frac / (durations.grid_oversample * curve->info.baseline);
    double factor = settings_of(job)->segment_factor;
    const char *remedy = "lower grid_oversample";
    UD_TRY(ud_grid_check_count(curve, (1 / shortest - 1 / longest) / step, 1 / longest,
                               1 / shortest, remedy));
    step = UD_MIN(step, 1 / shortest);
    double count = lay_trials(shortest, longest, factor, step, NULL);
    UD_TRY(ud_grid_check_count(curve, count, 1 / longest, 1 / shortest, remedy));
    UD_TRY(ud_job_reserve(job, count * (2 * sizeof(double) + sizeof(ud_dip)), 0, "the periodogram",
                          "search a narrower range of periods"));

    double *listed = ud_alloc((size_t)count, sizeof *listed);
    if (!listed) return UNDULA_ENOMEM;
    lay_trials(shortest, longest, factor, step, listed + (size_t)count);
    *grid = (ud_grid){.count = (size_t)count, .first = listed[0], .listed = listed};
    return UNDULA_OK;
}

/* Where the first segment begins. */
static double shortest_period(const ud_job *job, const ud_grid *grid)
{
    const ud_search_settings *search = ud_options_values(job->options, &ud_search_options);
    if (search->frequency.dtype || search->period.dtype)
        return ud_grid_period(grid, grid->count - 1);
    if (!isnan(search->min_period)) return search->min_period;
    return isnan(search->maximum_frequency) ? DEFAULT_SHORTEST : 1 / search->maximum_frequency;
}

/* The first of the trials before `end` that has at least this frequency. */
static size_t first_from(const ud_grid *grid, size_t end, double frequency)
{
    size_t first = 0;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (ud_grid_frequency(grid, middle) < frequency)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Goes through the segments that have trials, from the shortest periods. */
typedef struct walk {
    const ud_grid *grid;
    double factor;
    double low, high; /* the segment's periods: above the one, up to the other */
    size_t first, end;
} walk;

static walk start_walk(const ud_job *job, const ud_grid *grid)
{
    const ud_bls_settings *settings = settings_of(job);
    double factor = settings->duration.dtype ? INFINITY : settings->segment_factor;
    return (walk){grid, factor, .high = shortest_period(job, grid), .first = grid->count};
}

static bool advance(walk *w)
{
    w->end = w->first;
    if (w->end == 0 || !isfinite(ud_grid_period(w->grid, w->end - 1))) return false;
    while (w->first == w->end) {
        w->low = w->high;
        w->high *= w->factor;
        w->first = first_from(w->grid, w->end, 1 / w->high);
    }
    while (!isfinite(ud_grid_period(w->grid, w->first))) w->first++;
    return true;
}

static size_t most_durations(const ud_job *job)
{
    const undula_array *list = &settings_of(job)->duration;
    return list->dtype ? ud_array_count(list) : (size_t)durations_of(job).n_durations;
}

static size_t list_durations(const ud_job *job, double period, double *days)
{
    const ud_bls_settings *settings = settings_of(job);
    ud_duration_settings shares = durations_of(job);
    double shortest = UD_MAX(shares.duration_min_frac * period, settings->min_duration_days);
    double longest = shares.duration_max_frac * period;
    size_t count = most_durations(job);
    if (!settings->duration.dtype && shortest >= longest) {
        shortest = longest;
        count = 1;
    }
    for (size_t i = 0; i < count; i++)
        days[i] = settings->duration.dtype ? ud_array_real(&settings->duration, i)
                                           : ud_geometric_term(shortest, longest, i, count);
    return count;
}

static undula_status fill_segment(const ud_job *job, const undula_light_curve *curve, const walk *w,
                                  u32 *widths, ud_bls_segment *segment)
{
    double days[UD_MOST_DURATIONS], shortest = INFINITY;
    size_t count = list_durations(job, w->low, days);
    for (size_t i = 0; i < count; i++) shortest = UD_MIN(shortest, days[i]);
    double bin_days = shortest / (double)settings_of(job)->bins_per_duration;
    double period = ud_grid_period(w->grid, w->first), bins = ceil(period / bin_days);
    if (!(bins <= MOST_BINS && bins * (double)count <= MOST_BOXES))
        return ud_fail(
            UNDULA_ELIMIT,
            "%sa period of %.6g d and a duration of %.6g d need %.3g bins, and the limit "
            "with %zu duration(s) is %.0f; try longer durations or lower "
            "bins_per_duration",
            curve->source.text, period, shortest, bins, count,
            UD_MIN(MOST_BINS, MOST_BOXES / (double)count));
    if (!(curve->info.baseline / bin_days <= MOST_BINS_IN_BASELINE))
        return ud_fail(UNDULA_EINVAL,
                       "%sa duration of %.6g d is lost in the baseline of %.6g d; try longer ones",
                       curve->source.text, shortest, curve->info.baseline);

    *segment =
        (ud_bls_segment){w->first, w->end - w->first, bin_days, widths, .most_bins = (u32)bins};
    for (size_t i = 0; i < count; i++) {
        double width = round(days[i] / bin_days);
        if (width > bins || (segment->width_count && width == widths[segment->width_count - 1]))
            continue;
        widths[segment->width_count++] = (u32)width;
        segment->widest = UD_MAX(segment->widest, (u32)width);
    }
    return UNDULA_OK;
}

static undula_status check_listed_durations(const ud_job *job, const undula_periodogram *result)
{
    const undula_array *list = &settings_of(job)->duration;
    if (!list->dtype || (result->whole && result != result->whole->bands[0])) return UNDULA_OK;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < ud_array_count(list); i++) {
        least = UD_MIN(least, ud_array_real(list, i));
        most = UD_MAX(most, ud_array_real(list, i));
    }
    const char *source = result->curve->source.text;
    double longest = ud_grid_period(&result->grid, 0);
    double shortest = ud_grid_period(&result->grid, result->grid.count - 1);
    if (least >= longest)
        return ud_fail_because(UNDULA_EINVAL, "duration",
                               "%sthe shortest duration, %.6g d, is no shorter than the longest "
                               "period, %.6g d; give durations in days",
                               source, least, longest);
    if (most >= shortest)
        ud_notice(&job->monitor,
                  "%sdurations reach %.6g d and periods begin at %.6g d; each period is tried only "
                  "with the durations shorter than itself",
                  source, most, shortest);
    return UNDULA_OK;
}

static ud_bls_scan scan_of(const ud_job *job)
{
    const ud_bls_settings *settings = settings_of(job);
    bool as_astropy = settings->wrap == UD_BLS_ASTROPY ||
                      (settings->wrap < 0 && ud_job_backend_is_called(job, "astropy"));
    return (ud_bls_scan){settings->objective == UD_BLS_LIKELIHOOD,
                         as_astropy ? (u32)settings->bins_per_duration : 0};
}

undula_status ud_bls_plan(ud_job *job, undula_periodogram *result, double work_bytes)
{
    UD_TRY(check_listed_durations(job, result));
    const ud_grid *grid = &result->grid;
    size_t count = 0, durations = most_durations(job);
    for (walk w = start_walk(job, grid); advance(&w);) count++;
    size_t bytes = sizeof(ud_bls_state) + grid->count * sizeof(ud_dip) +
                   count * (sizeof(ud_bls_segment) + durations * sizeof(u32));
    UD_TRY(ud_periodogram_reserve(job, result, work_bytes + (double)bytes));
    ud_bls_state *state = result->state = ud_alloc(1, bytes);
    if (!state) return UNDULA_ENOMEM;
    *state =
        (ud_bls_state){.scan = scan_of(job), .found.dips = (ud_dip *)(state->segments + count)};

    u32 *widths = (u32 *)(state->found.dips + grid->count);
    walk w = start_walk(job, grid);
    for (; advance(&w); widths += durations)
        UD_TRY(
            fill_segment(job, result->curve, &w, widths, &state->segments[state->segment_count++]));
    memset(result->power, 0, w.first * sizeof *result->power);
    memset(state->found.dips, 0, w.first * sizeof *state->found.dips);
    return UNDULA_OK;
}
