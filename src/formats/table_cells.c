#include "formats/table_cells.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/table_numbers.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define MINUS_SIGN "\xe2\x88\x92"
#define LONGEST_RESPELLED 63

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Neither a space of any kind nor a quote or a mark of a comment. */
static bool is_ordinary(char c)
{
    return (unsigned char)c > '%' && (unsigned char)c < 0x80 && c != '\\';
}

static bool starts_with(ud_cell cell, const char *prefix)
{
    return cell.length >= strlen(prefix) && memcmp(cell.text, prefix, strlen(prefix)) == 0;
}

bool ud_cell_skip(ud_cell *text, const char *prefix)
{
    if (!starts_with(*text, prefix)) return false;
    *text = (ud_cell){text->text + strlen(prefix), text->length - strlen(prefix)};
    return true;
}

ud_cell ud_cell_trim(ud_cell cell)
{
    while (cell.length) {
        const char *last = cell.text + cell.length - 1;
        if (is_blank(*cell.text))
            cell = (ud_cell){cell.text + 1, cell.length - 1};
        else if (is_blank(*last))
            cell.length--;
        else if (starts_with(cell, NO_BREAK_SPACE))
            cell = (ud_cell){cell.text + 2, cell.length - 2};
        else if (cell.length >= 2 && memcmp(last - 1, NO_BREAK_SPACE, 2) == 0)
            cell.length -= 2;
        else
            break;
    }
    return cell;
}

static bool starts_with_spreadsheet_error(ud_cell cell)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NUM!", "#NAME?",  "#NULL!"};
    for (size_t i = 0; i < UD_COUNT(errors); i++)
        if (starts_with(cell, errors[i])) return true;
    return false;
}

bool ud_line_is_comment(ud_cell line)
{
    if (line.length && is_ordinary(*line.text)) return false;
    line = ud_cell_trim(line);
    if (!line.length) return false;
    if (*line.text == '#') return !starts_with_spreadsheet_error(line);
    return *line.text == '%' || *line.text == '\\';
}

/* The closing quote of the text that starts at `at`, in which "" stands for one; or `end`. */
static const char *closing_quote(const char *at, const char *end)
{
    for (; at < end; at++) {
        if (*at != '"') continue;
        if (at + 1 == end || at[1] != '"') break;
        at++;
    }
    return at;
}

static const char *cell_end(const char *at, const char *end, char delimiter)
{
    if (delimiter != ' ') return ud_find_either(at, end, delimiter, delimiter);
    for (;; at++) {
        at = ud_find_either(at, end, ' ', '\t');
        /* A unit in brackets belongs to the name before it, unless that is a unit too. */
        if (end - at < 2 || (at[1] != '(' && at[1] != '[') || at[-1] == ')' || at[-1] == ']')
            return at;
    }
}

/* Within quotes, every quote is one of a pair. */
static undula_status undouble_quotes(ud_row *row, ud_cell line, ud_cell *cell)
{
    if (!memchr(cell->text, '"', cell->length)) return UNDULA_OK;
    UD_TRY(ud_grow(&row->unquoted, &row->unquoted_capacity, line.length, 1));
    char *copy = row->unquoted + (cell->text - line.text);
    size_t length = 0;
    for (size_t i = 0; i < cell->length; i += 1 + (cell->text[i] == '"'))
        copy[length++] = cell->text[i];
    *cell = (ud_cell){copy, length};
    return UNDULA_OK;
}

/* Reads the cell that starts at `*place`, and moves that to its end. */
static undula_status take_cell(ud_row *row, ud_cell line, const char **place, char delimiter)
{
    const char *at = *place, *end = line.text + line.length;
    const char *quote = at < end && *at == '"' ? closing_quote(at + 1, end) : NULL;
    const char *stop = cell_end(quote ? quote : at, end, delimiter);
    ud_cell cell = {at, (size_t)(stop - at)};
    if (cell.length && !(is_ordinary(*at) && is_ordinary(stop[-1]))) cell = ud_cell_trim(cell);
    if (quote == end) row->open_quote = true;
    if (quote && cell.text + cell.length - 1 == quote) {
        cell = ud_cell_trim((ud_cell){cell.text + 1, cell.length - 2});
        UD_TRY(undouble_quotes(row, line, &cell));
    }
    row->cells[row->count++] = cell;
    if (cell.length) row->filled = row->count;
    *place = stop;
    return UNDULA_OK;
}

void ud_row_free(ud_row *row)
{
    ud_free(row->cells);
    ud_free(row->unquoted);
}

undula_status ud_row_split(ud_row *row, ud_cell line, char delimiter)
{
    row->count = row->filled = 0;
    row->open_quote = false;
    for (const char *at = line.text, *end = at + line.length;; at++) {
        while (at < end && is_blank(*at) && (delimiter != '\t' || *at == ' ')) at++;
        ud_cell rest = {at, (size_t)(end - at)};
        if (delimiter == ' ' && (at == end || (*at == '#' && ud_line_is_comment(rest)))) break;
        if (row->count == row->capacity)
            UD_TRY(ud_grow((void *)&row->cells, &row->capacity, row->count + 1, sizeof(ud_cell)));
        UD_TRY(take_cell(row, line, &at, delimiter));
        if (at == end) break;
    }
    return UNDULA_OK;
}

/* Takes a decimal comma, a typographic minus sign and Fortran's exponent. */
static bool read_respelled(ud_cell cell, bool decimal_comma, double *value)
{
    char plain[LONGEST_RESPELLED + 1];
    size_t length = 0, at = 0;
    if (cell.length > LONGEST_RESPELLED) return false;
    if (starts_with(cell, MINUS_SIGN)) {
        plain[length++] = '-';
        at = strlen(MINUS_SIGN);
    }
    for (; at < cell.length; at++) {
        char c = cell.text[at];
        bool signed_next =
            at + 1 < cell.length && (cell.text[at + 1] == '+' || cell.text[at + 1] == '-');
        if (decimal_comma && c == '.') return false;
        if (decimal_comma && c == ',') c = '.';
        if ((c == 'D' || c == 'd') && signed_next) c = 'e';
        plain[length++] = c;
    }
    return ud_cell_is_number((ud_cell){plain, length}, value);
}

/* Such as ">17.2", which is no measurement. */
static bool is_limit(ud_cell cell, bool decimal_comma)
{
    if (!starts_with(cell, "<") && !starts_with(cell, ">")) return false;
    size_t mark = cell.length > 1 && cell.text[1] == '=' ? 2 : 1;
    double bound;
    return read_respelled(ud_cell_trim((ud_cell){cell.text + mark, cell.length - mark}),
                          decimal_comma, &bound);
}

ud_cell_kind ud_cell_read(ud_cell cell, bool decimal_comma, double *value)
{
    if (!decimal_comma && ud_cell_is_number(cell, value)) return UD_CELL_NUMBER;
    if (read_respelled(cell, decimal_comma, value)) return UD_CELL_NUMBER;
    *value = NAN;
    if (cell.length && !strchr("-.nNiI<>#", *cell.text)) return UD_CELL_TEXT;
    static const char *const missing[] = {"",    "-",   "--",   "...",  "na",
                                          "n/a", "nat", "null", "none", "indef"};
    for (size_t i = 0; i < UD_COUNT(missing); i++)
        if (ud_same_word(cell.text, cell.length, missing[i])) return UD_CELL_MISSING;
    if (is_limit(cell, decimal_comma)) return UD_CELL_MISSING;
    return starts_with_spreadsheet_error(cell) ? UD_CELL_MISSING : UD_CELL_TEXT;
}
