#include "cli/chart.h"

#include <math.h>
#include <string.h>

#include "base/printable.h"

/* A panel's cell in the figure, with the room round its frame; in pixels. */
enum { RIGHT = 30, TOP = 30, BOTTOM = 55, HEADING = 32, MOST_ASPECT = 3 };
static const struct cell {
    int left, width, right, height;
} cells[] = {[CLI_CURVES] = {90, CLI_PANEL_WIDTH, RIGHT, CLI_PANEL_HEIGHT},
             [CLI_PICTURES] = {70, CLI_PICTURE_SIDE, 100, CLI_PICTURE_SIDE},
             [CLI_BARS] = {90, CLI_PANEL_WIDTH, RIGHT, CLI_PANEL_HEIGHT}};

enum { MOST_LETTERS = 120, MOST_LEGENDS = 16, COLUMNS_PER_PIXEL = 2 };

/* Okabe and Ito's, which stay apart for the colour-blind. */
static const char *colour_of(size_t index)
{
    static const char *const palette[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000"};
    return palette[index % UD_COUNT(palette)];
}

/* XML has no way to write control characters, U+FFFE, U+FFFF or bytes that are not UTF-8. */
static void write_text(FILE *stream, const char *text)
{
    size_t left = strlen(text);
    for (int letters = 0; left && letters < MOST_LETTERS; letters++) {
        size_t length = ud_utf8_length(text, left);
        bool barred = length == 3 && memcmp(text, "\xef\xbf", 2) == 0 && (text[2] & 0x3e) == 0x3e;
        if (!ud_printable_length(text, left) || barred || *text == '\t')
            fputs("\xef\xbf\xbd", stream);
        else if (strchr("<>&\"", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fwrite(text, 1, length, stream);
        length = UD_MAX(length, 1);
        text += length;
        left -= length;
    }
    if (left) fputs("...", stream);
}

static void label(FILE *stream, double x, double y, const char *attributes, const char *text)
{
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    write_text(stream, text);
    fputs("</text>\n", stream);
}

void cli_panel_text(const cli_panel *panel, double x, double y, const char *attributes,
                    const char *text)
{
    label(panel->stream, x, y, attributes, text);
}

static size_t left_of(const cli_figure *figure, size_t column)
{
    const struct cell *cell = &cells[figure->kind];
    return column * (size_t)(cell->left + cell->width + figure->wider + cell->right);
}

static size_t top_of(const cli_figure *figure, size_t row)
{
    return HEADING + row * (size_t)(TOP + cells[figure->kind].height + figure->footing + BOTTOM);
}

static double pixel_x(const cli_panel *panel, double x)
{
    return panel->width * cli_axis_share(&panel->x, x);
}

static double pixel_y(const cli_panel *panel, double y)
{
    return panel->height * (1 - cli_axis_share(&panel->y, y));
}

void cli_figure_begin(const cli_figure *figure, const char *title, size_t rows, size_t columns)
{
    FILE *stream = figure->stream;
    size_t width = left_of(figure, columns), height = top_of(figure, rows);
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
            "viewBox=\"0 0 %zu %zu\" font-family=\"sans-serif\" font-size=\"12\">\n<title>",
            width, height, width, height);
    write_text(stream, title);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n", stream);
    label(stream, (double)width / 2, 24, "text-anchor=\"middle\" font-size=\"16\"", title);
}

void cli_figure_end(const cli_figure *figure)
{
    fputs("</svg>\n", figure->stream);
}

static void draw_ticks(const cli_panel *panel, bool along_x)
{
    cli_tick ticks[CLI_MOST_TICKS];
    size_t count = along_x ? cli_axis_ticks(&panel->x, panel->width / CLI_LABEL_WIDTH, ticks) : 0;
    for (size_t i = 0; i < count; i++) {
        double x = pixel_x(panel, ticks[i].value);
        fprintf(panel->stream, "<path d=\"M%.1f 0V%d\" stroke=\"#e4e4e4\"/>\n", x, panel->height);
        label(panel->stream, x, panel->height + 17, "text-anchor=\"middle\"", ticks[i].label.text);
    }
    count = cli_axis_ticks(&panel->y, panel->height / CLI_LABEL_HEIGHT, ticks);
    for (size_t i = 0; i < count; i++) {
        double y = pixel_y(panel, ticks[i].value);
        fprintf(panel->stream, "<path d=\"M0 %.1fH%d\" stroke=\"#e4e4e4\"/>\n", y, panel->width);
        label(panel->stream, -6, y + 4, "text-anchor=\"end\"", ticks[i].label.text);
    }
}

static void keep_proportions(cli_panel *panel)
{
    const char *x_unit = strchr(panel->x.title, '('), *y_unit = strchr(panel->y.title, '(');
    if (strcmp(x_unit ? x_unit : "", y_unit ? y_unit : "") != 0) return;
    double aspect = fabs((panel->x.end - panel->x.start) / (panel->y.end - panel->y.start));
    if (aspect >= 1 && aspect <= MOST_ASPECT) panel->height = (int)lround(panel->width / aspect);
    if (aspect < 1 && aspect * MOST_ASPECT >= 1) panel->width = (int)lround(panel->height * aspect);
}

cli_panel cli_panel_begin(const cli_figure *figure, size_t row, size_t column, const char *title,
                          cli_axis x, cli_axis y)
{
    FILE *stream = figure->stream;
    const struct cell *cell = &cells[figure->kind];
    cli_panel panel = {stream, cell->width, cell->height, x, y, 0};
    if (figure->kind == CLI_PICTURES) keep_proportions(&panel);
    fprintf(stream, "<g transform=\"translate(%zu %zu)\">\n",
            left_of(figure, column) + (size_t)(cell->left + (cell->width - panel.width) / 2),
            top_of(figure, row) + (size_t)(TOP + (cell->height - panel.height) / 2));
    panel.width += figure->wider;
    draw_ticks(&panel, figure->kind != CLI_BARS);
    const double middle = panel.width / 2.0;
    label(stream, middle, -9, "text-anchor=\"middle\" font-size=\"13\"", title);
    label(stream, middle, panel.height + figure->footing + 38, "text-anchor=\"middle\"", x.title);
    label(stream, -panel.height / 2.0, 18 - cell->left,
          "text-anchor=\"middle\" transform=\"rotate(-90)\"", y.title);
    return panel;
}

void cli_panel_end(const cli_panel *panel)
{
    fprintf(panel->stream,
            "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#444\"/>\n</g>\n",
            panel->width, panel->height);
}

void cli_panel_mark(const cli_panel *panel, double x)
{
    fprintf(panel->stream, "<path d=\"M%.1f 0V%d\" stroke=\"%s\" stroke-dasharray=\"4 3\"/>\n",
            pixel_x(panel, x), panel->height, colour_of(1));
}

void cli_panel_legend(cli_panel *panel, size_t colour, const char *name)
{
    if (panel->legend_count == MOST_LEGENDS) return;
    char attributes[64];
    ud_format(attributes, sizeof attributes, "text-anchor=\"end\" font-weight=\"bold\" fill=\"%s\"",
              colour_of(colour));
    label(panel->stream, panel->width + RIGHT - 6, 16.0 * (double)++panel->legend_count, attributes,
          name);
}

double cli_panel_bar(const cli_panel *panel, double x, double breadth, double y)
{
    double left = pixel_x(panel, x - breadth / 2), top = pixel_y(panel, y);
    fprintf(panel->stream,
            "<rect class=\"bar\" x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\" "
            "fill=\"%s\"/>\n",
            left, top, pixel_x(panel, x + breadth / 2) - left, panel->height - top, colour_of(0));
    return pixel_x(panel, x);
}

static void write_column(const cli_line *line)
{
    fprintf(line->panel->stream, "%.1f %.1f", line->x, line->first);
    if (line->low < line->high)
        fprintf(line->panel->stream, "V%.1fV%.1fV%.1f", line->low, line->high, line->last);
}

void cli_line_add(cli_line *line, double x, double y)
{
    x = pixel_x(line->panel, x);
    y = pixel_y(line->panel, y);
    if (!(fabs(x) < 1e6 && fabs(y) < 1e6)) return;
    long column = lround(x * COLUMNS_PER_PIXEL);
    if (line->has_started && column == line->column) {
        line->low = fmin(line->low, y);
        line->high = fmax(line->high, y);
        line->last = y;
        return;
    }
    if (line->has_started) write_column(line);
    fputs(line->has_started ? "L" : "<path class=\"line\" d=\"M", line->panel->stream);
    *line = (cli_line){line->panel, line->colour, true, column, x, y, y, y, y};
}

void cli_line_end(cli_line *line)
{
    if (!line->has_started) return;
    write_column(line);
    fprintf(
        line->panel->stream,
        "h0\" fill=\"none\" stroke=\"%s\" stroke-linejoin=\"round\" stroke-linecap=\"round\"/>\n",
        colour_of(line->colour));
    line->has_started = false;
}

void cli_dots_add(cli_dots *dots, double x, double y)
{
    x = pixel_x(dots->panel, x);
    y = pixel_y(dots->panel, y);
    if (!(x >= 0 && x <= CLI_PANEL_WIDTH && y >= 0 && y <= CLI_PANEL_HEIGHT)) return;
    bool *taken = &dots->taken[lround(y)][lround(x)];
    if (*taken) return;
    *taken = true;
    if (!dots->count++) fputs("<path class=\"dots\" d=\"", dots->panel->stream);
    fprintf(dots->panel->stream, "M%.1f %.1fh0", x, y);
}

void cli_dots_end(const cli_dots *dots)
{
    if (!dots->count) return;
    fprintf(dots->panel->stream,
            "\" stroke=\"%s\" stroke-width=\"%.1f\" stroke-linecap=\"round\" opacity=\"0.8\"/>\n",
            colour_of(dots->colour), dots->count > 2000 ? 1.6 : 3.6);
}
