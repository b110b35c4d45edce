#include "cli/chart_picture.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"

enum { SHADES = 255, BLANK = SHADES, BLANK_GREY = 0xee, BAR_GAP = 12, BAR_WIDTH = 14 };

static void put_number(uint8_t bytes[4], size_t number)
{
    for (int i = 0; i < 4; i++) bytes[i] = (uint8_t)(number >> (24 - 8 * i));
}

static void add_chunk(ud_text *png, const char *type, const uint8_t *data, size_t length)
{
    uint8_t number[4];
    put_number(number, length);
    ud_text_append(png, (const char *)number, 4);
    ud_text_append(png, type, 4);
    ud_text_append(png, (const char *)data, length);
    put_number(number, crc32(crc32(0, (const Bytef *)type, 4), data, (uInt)length));
    ud_text_append(png, (const char *)number, 4);
}

/* PNG's rows run from the top, and each starts with its filter: here none. */
static void shade_rows(const cli_picture *picture, uint8_t *rows)
{
    for (size_t row = picture->height; row-- > 0;) {
        *rows++ = 0;
        for (size_t column = 0; column < picture->width; column++) {
            double share =
                cli_axis_share(&picture->scale, picture->values[row * picture->width + column]);
            *rows++ = isnan(share) ? BLANK : (uint8_t)fmin(fmax(share * SHADES, 0), SHADES - 1);
        }
    }
}

static undula_status add_pixels(ud_text *png, const cli_picture *picture)
{
    size_t length = (picture->width + 1) * picture->height;
    uLongf packed = compressBound(length);
    uint8_t *rows = ud_alloc(length + packed, 1);
    if (!rows) return UNDULA_ENOMEM;
    shade_rows(picture, rows);
    bool done = compress(rows + length, &packed, rows, length) == Z_OK;
    if (done) add_chunk(png, "IDAT", rows + length, packed);
    ud_free(rows);
    return done ? UNDULA_OK : ud_fail(UNDULA_ENOMEM, "out of memory while packing a picture");
}

static undula_status make_png(const cli_picture *picture, ud_text *png)
{
    uint8_t header[13] = {
        [8] = 8, [9] = 3}; /* a byte to a pixel, which is a place in the palette */
    put_number(header, picture->width);
    put_number(header + 4, picture->height);
    uint8_t palette[3 * (SHADES + 1)];
    memset(palette, BLANK_GREY, sizeof palette);
    for (int i = 0; i < SHADES; i++)
        cli_colour_at(picture->colours, (i + 0.5) / SHADES, palette + 3 * i);

    ud_text_add(png, "\x89PNG\r\n\x1a\n");
    add_chunk(png, "IHDR", header, sizeof header);
    add_chunk(png, "PLTE", palette, sizeof palette);
    UD_TRY(add_pixels(png, picture));
    add_chunk(png, "IEND", header, 0);
    return ud_text_status(png);
}

static void write_base64(FILE *stream, const ud_text *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t count = UD_MIN(bytes->length - at, 3), bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? (uint8_t)bytes->data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', stream);
    }
}

static undula_status write_image(const cli_panel *panel, const cli_picture *picture, int left,
                                 int width)
{
    ud_text png = {0};
    undula_status status = make_png(picture, &png);
    if (!status) {
        fprintf(panel->stream,
                "<image x=\"%d\" width=\"%d\" height=\"%d\" preserveAspectRatio=\"none\" "
                "image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" "
                "xmlns:xlink=\"http://www.w3.org/1999/xlink\" xlink:href=\"data:image/png;base64,",
                left, width, panel->height);
        write_base64(panel->stream, &png);
        fputs("\"/>\n", panel->stream);
    }
    ud_text_free(&png);
    return status;
}

static undula_status draw_bar(const cli_panel *panel, const cli_picture *picture)
{
    double ramp[SHADES];
    for (int i = 0; i < SHADES; i++) ramp[i] = i + 0.5;
    const cli_picture bar = {1, SHADES, ramp, {.end = SHADES}, picture->colours};
    int left = panel->width + BAR_GAP, right = left + BAR_WIDTH;
    UD_TRY(write_image(panel, &bar, left, BAR_WIDTH));
    fprintf(panel->stream, "<path fill=\"none\" stroke=\"#444\" d=\"M%d 0H%dV%dH%dz\"/>\n", left,
            right, panel->height, left);
    cli_tick ticks[CLI_MOST_TICKS];
    size_t count = cli_axis_ticks(&picture->scale, panel->height / CLI_LABEL_HEIGHT, ticks);
    for (size_t i = 0; i < count; i++) {
        double y = panel->height * (1 - cli_axis_share(&picture->scale, ticks[i].value));
        fprintf(panel->stream, "<path stroke=\"#444\" d=\"M%d %.1fh3\"/>\n", right, y);
        cli_panel_text(panel, right + 6, y + 4, "class=\"scale\"", ticks[i].label.text);
    }
    return UNDULA_OK;
}

/* The picture hides the panel's own lines, so its ticks stand outside the frame. */
static void draw_ticks(const cli_panel *panel)
{
    cli_tick ticks[CLI_MOST_TICKS];
    fputs("<path stroke=\"#444\" d=\"M0 0", panel->stream);
    size_t count = cli_axis_ticks(&panel->x, panel->width / CLI_LABEL_WIDTH, ticks);
    for (size_t i = 0; i < count; i++)
        fprintf(panel->stream, "M%.1f %dv4",
                panel->width * cli_axis_share(&panel->x, ticks[i].value), panel->height);
    count = cli_axis_ticks(&panel->y, panel->height / CLI_LABEL_HEIGHT, ticks);
    for (size_t i = 0; i < count; i++)
        fprintf(panel->stream, "M0 %.1fh-4",
                panel->height * (1 - cli_axis_share(&panel->y, ticks[i].value)));
    fputs("\"/>\n", panel->stream);
}

undula_status cli_panel_picture(const cli_panel *panel, const cli_picture *picture)
{
    UD_TRY(write_image(panel, picture, 0, panel->width));
    draw_ticks(panel);
    return draw_bar(panel, picture);
}
