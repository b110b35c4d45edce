/* The histogram of a circuit's outcomes. */
#include <inttypes.h>
#include <string.h>

#include "cli/chart.h"
#include "cli/circuit_answers.h"

enum { MOST_BARS = 64, FEWEST_PLACES = 5, LONGEST_LABEL = 48, KEPT_AT_EACH_END = 8 };
enum { BAR_PIXELS = 15, LETTER_PIXELS = 7 };

#define ELLIPSIS "\xe2\x80\xa6"
#define LEFT_OUT '.'

typedef struct histogram {
    const undula_circuit_result *result;
    size_t count, outcomes[MOST_BARS]; /* in the order of their keys */
    char labels[MOST_BARS][LONGEST_LABEL + 1];
    size_t longest;
    bool is_shortened;
} histogram;

static double amount_of(const undula_circuit_result *result, size_t outcome)
{
    return result->counts ? (double)result->counts[outcome] : result->probabilities[outcome];
}

/* Of equals, the last. */
static size_t lowest_bar(const histogram *bars)
{
    size_t lowest = 0;
    for (size_t i = 1; i < bars->count; i++)
        if (amount_of(bars->result, bars->outcomes[i]) <=
            amount_of(bars->result, bars->outcomes[lowest]))
            lowest = i;
    return lowest;
}

static void choose_likeliest(histogram *bars)
{
    const undula_circuit_result *result = bars->result;
    for (; bars->count < UD_MIN(result->outcome_count, MOST_BARS); bars->count++)
        bars->outcomes[bars->count] = bars->count;
    size_t lowest = lowest_bar(bars);
    for (size_t outcome = MOST_BARS; outcome < result->outcome_count; outcome++) {
        if (amount_of(result, outcome) <= amount_of(result, bars->outcomes[lowest])) continue;
        for (size_t i = lowest; i + 1 < MOST_BARS; i++) bars->outcomes[i] = bars->outcomes[i + 1];
        bars->outcomes[MOST_BARS - 1] = outcome;
        lowest = lowest_bar(bars);
    }
}

static bool all_agree(const histogram *bars, size_t column)
{
    for (size_t i = 1; i < bars->count; i++)
        if (cli_circuit_key(bars->result, bars->outcomes[i])[column] !=
            cli_circuit_key(bars->result, bars->outcomes[0])[column])
            return false;
    return true;
}

/* Adds a column of the keys to the labels, or a mark in its place. Full labels lose their middle.
 */
static void add_column(histogram *bars, size_t column, bool is_left_out)
{
    enum { MIDDLE = LONGEST_LABEL / 2 - 1 };
    bool is_full = bars->longest == LONGEST_LABEL;
    if (!is_full) bars->longest++;
    bars->is_shortened |= is_full || is_left_out;
    for (size_t i = 0; i < bars->count; i++) {
        char *label = bars->labels[i];
        if (is_full) {
            memmove(label + MIDDLE, label + MIDDLE + 1, LONGEST_LABEL - MIDDLE);
            label[MIDDLE] = LEFT_OUT;
        }
        label[bars->longest - 1] = cli_circuit_key(bars->result, bars->outcomes[i])[column];
        if (is_left_out) label[bars->longest - 1] = LEFT_OUT;
    }
}

/* Long keys lose the stretches in which they all agree. */
static void write_labels(histogram *bars)
{
    size_t length = bars->count ? strlen(bars->result->keys) : 0;
    bool was_left_out = false;
    for (size_t column = 0; column < length; column++) {
        bool is_left_out = length > LONGEST_LABEL && column >= KEPT_AT_EACH_END &&
                           column < length - KEPT_AT_EACH_END && all_agree(bars, column);
        if (!is_left_out || !was_left_out) add_column(bars, column, is_left_out);
        was_left_out = is_left_out;
    }
}

static void draw_label(const cli_panel *panel, double x, const char *label, bool stands)
{
    char text[sizeof ELLIPSIS * LONGEST_LABEL] = "", *end = text;
    for (; *label; label++)
        end = stpcpy(end, *label == LEFT_OUT ? ELLIPSIS : (const char[]){*label, '\0'});
    if (stands)
        cli_panel_text(panel, -panel->height - 6, x + 4,
                       "font-family=\"monospace\" font-size=\"11\" text-anchor=\"end\" "
                       "transform=\"rotate(-90)\"",
                       text);
    else
        cli_panel_text(panel, x, panel->height + 17,
                       "font-family=\"monospace\" font-size=\"11\" text-anchor=\"middle\"", text);
}

static void describe(const histogram *bars, char *text, size_t size)
{
    const undula_circuit_result *result = bars->result;
    int length = result->counts ? ud_format(text, size, "%" PRId64 " shot%s", result->shots,
                                            result->shots == 1 ? "" : "s")
                                : ud_format(text, size, "exact probabilities");
    if (bars->count == result->outcome_count) return;
    double shown = 0;
    for (size_t i = 0; i < bars->count; i++) shown += amount_of(result, bars->outcomes[i]);
    ud_format(text + length, size - (size_t)length,
              ": the %zu likeliest of %zu outcomes, which make up %.3g%%", bars->count,
              result->outcome_count, 100 * shown / (result->counts ? (double)result->shots : 1));
}

static cli_axis height_axis(const histogram *bars)
{
    double highest = 0;
    for (size_t i = 0; i < bars->count; i++)
        highest = UD_MAX(highest, amount_of(bars->result, bars->outcomes[i]));
    /* Any lower, and ticks would fall between whole counts. */
    if (bars->result->counts) return (cli_axis){"count", 0, UD_MAX(1.05 * highest, 4), false};
    return (cli_axis){"probability", 0, highest > 0 ? 1.05 * highest : 1, false};
}

void cli_circuit_plot(FILE *stream, const char *title, const undula_circuit_result *result)
{
    histogram bars = {.result = result};
    choose_likeliest(&bars);
    write_labels(&bars);

    double places = UD_MAX((double)bars.count + 0.4, FEWEST_PLACES);
    int width = UD_MAX(CLI_PANEL_WIDTH, BAR_PIXELS * (int)bars.count);
    int label_pixels = LETTER_PIXELS * (int)bars.longest;
    bool stands = label_pixels + LETTER_PIXELS > width / places;
    const cli_figure figure = {stream, CLI_BARS, width - CLI_PANEL_WIDTH,
                               stands ? label_pixels - 10 : 0};
    double middle = ((double)bars.count - 1) / 2;
    cli_axis x = {bars.is_shortened ? "outcome (" ELLIPSIS " stands for bits left out)" : "outcome",
                  middle - places / 2, middle + places / 2, false};
    char description[160];
    describe(&bars, description, sizeof description);

    cli_figure_begin(&figure, title, 1, 1);
    cli_panel panel = cli_panel_begin(&figure, 0, 0, description, x, height_axis(&bars));
    for (size_t i = 0; i < bars.count; i++) {
        double at = cli_panel_bar(&panel, (double)i, 0.8, amount_of(result, bars.outcomes[i]));
        draw_label(&panel, at, bars.labels[i], stands);
    }
    cli_panel_end(&panel);
    cli_figure_end(&figure);
}
