/* Cutting a line into cells, and reading a cell. */
#ifndef UD_FORMATS_TABLE_CELLS_H
#define UD_FORMATS_TABLE_CELLS_H

#include <string.h>

#include "formats/table.h"

/* Start it as {0}, and release it with ud_row_free. */
typedef struct ud_row {
    ud_cell *cells;
    size_t count, capacity;
    size_t filled;   /* the count up to the last cell that is not empty */
    bool open_quote; /* the line ended inside quotes */
    char *unquoted;  /* for the cells that hold quotes, each at its place in the line */
    size_t unquoted_capacity;
} ud_row;

void ud_row_free(ud_row *row);

/* The first of two bytes in [at, end), or `end`. It tests eight at a time, as cells and lines are
 * too short to repay a call of memchr. */
static inline const char *ud_find_either(const char *at, const char *end, char one, char other)
{
    const uint64_t ones = 0x0101010101010101U;
    for (; __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8; at += 8) {
        uint64_t bytes;
        memcpy(&bytes, at, sizeof bytes);
        uint64_t a = bytes ^ ones * (uint8_t)one, b = bytes ^ ones * (uint8_t)other;
        uint64_t zeros = (((a - ones) & ~a) | ((b - ones) & ~b)) & ones << 7;
        if (zeros) return at + __builtin_ctzll(zeros) / 8;
    }
    while (at < end && *at != one && *at != other) at++;
    return at;
}

ud_cell ud_cell_trim(ud_cell cell);
/* Takes `prefix` off the text, if it starts so. */
bool ud_cell_skip(ud_cell *text, const char *prefix);
bool ud_line_is_comment(ud_cell line);

/* A space as `delimiter` stands for any run of spaces and tabs. */
undula_status ud_row_split(ud_row *row, ud_cell line, char delimiter);

typedef enum ud_cell_kind { UD_CELL_NUMBER, UD_CELL_MISSING, UD_CELL_TEXT } ud_cell_kind;

/* `value` is NaN unless the cell is a number. */
ud_cell_kind ud_cell_read(ud_cell cell, bool decimal_comma, double *value);

#endif
