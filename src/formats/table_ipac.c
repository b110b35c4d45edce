#include "formats/table_ipac.h"

#include "base/memory.h"
#include "formats/table_sample.h"

enum { NAMES, TYPES, UNITS, NULLS, HEADER_LINES };

/* The header's lines and then the first row, by their places in the buffer. */
typedef struct heading {
    ud_sampled_line lines[HEADER_LINES + 1];
    size_t count; /* of the header's; 0 if it is no IPAC table */
} heading;

static undula_status find_heading(ud_lines *lines, heading *found)
{
    size_t count = 0;
    while (count <= HEADER_LINES && lines->next < UD_SAMPLE_BYTES) {
        size_t at = lines->next;
        ud_cell line;
        UD_TRY(ud_lines_next(lines, &line));
        if (!line.text) break;
        ud_cell text = ud_cell_trim(line);
        if (!text.length || ud_line_is_comment(line)) continue;
        found->lines[count] =
            (ud_sampled_line){.at = at, .length = line.length, .number = lines->number};
        if (*text.text != '|') found->count = count;
        if (*text.text != '|' || text.length < 3 || text.text[text.length - 1] != '|') break;
        count++;
    }
    return UNDULA_OK;
}

static undula_status find_bars(ud_ipac *ipac, ud_cell names)
{
    size_t count = 0, capacity = 0;
    for (size_t at = 0; at < names.length; at++) {
        if (names.text[at] != '|') continue;
        UD_TRY(ud_grow((void *)&ipac->bars, &capacity, count + 1, sizeof *ipac->bars));
        ipac->bars[count++] = at;
    }
    ipac->nulls = ud_alloc_zeroed(count, sizeof *ipac->nulls);
    ipac->columns = count - 1;
    return ipac->nulls ? UNDULA_OK : UNDULA_ENOMEM;
}

/* Dashes may pad a name or a type. */
static ud_cell without_dashes(ud_cell cell)
{
    while (ud_cell_skip(&cell, "-")) continue;
    while (cell.length && cell.text[cell.length - 1] == '-') cell.length--;
    return cell;
}

static undula_status keep_line(ud_ipac *ipac, size_t kind, const ud_row *row,
                               ud_table_layout *layout)
{
    char **const kept[] = {[NAMES] = layout->names, [UNITS] = layout->units, [NULLS] = ipac->nulls};
    for (size_t c = 0; c < ipac->columns; c++) {
        ud_cell cell = c < row->count ? row->cells[c] : (ud_cell){"", 0};
        if (kind <= TYPES) cell = without_dashes(cell);
        if (kind == NAMES) layout->numeric[c] = true;
        if (kind == TYPES) {
            bool is_date = cell.length > 1 && ud_same_word(cell.text, 2, "da");
            layout->numeric[c] = !is_date && !(cell.length && ud_lower(*cell.text) == 'c');
            continue;
        }
        kept[kind][c] = ud_copy_string(cell.text, cell.length);
        if (!kept[kind][c]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

static undula_status keep_heading(ud_ipac *ipac, const heading *found, const char *buffer,
                                  ud_table_layout *layout, ud_row *row)
{
    UD_TRY(find_bars(ipac, (ud_cell){buffer + found->lines[NAMES].at, found->lines[NAMES].length}));
    UD_TRY(ud_table_layout_allocate(layout, ipac->columns));
    for (size_t kind = 0; kind < found->count; kind++) {
        const ud_sampled_line *line = &found->lines[kind];
        ud_cell text = ud_cell_trim((ud_cell){buffer + line->at, line->length});
        UD_TRY(ud_row_split(row, (ud_cell){text.text + 1, text.length - 2}, '|'));
        UD_TRY(keep_line(ipac, kind, row, layout));
    }
    /* The first row overrules the types, since a column of "char" may hold numbers. */
    const ud_sampled_line *first = &found->lines[found->count];
    UD_TRY(ud_ipac_split(ipac, (ud_cell){buffer + first->at, first->length}, row));
    for (size_t c = 0; c < UD_MIN(row->count, ipac->columns); c++) {
        ud_cell_kind kind = ud_cell_kind_of(row->cells[c], false);
        if (kind == UD_CELL_NUMBER) layout->numeric[c] = true;
        if (kind == UD_CELL_TEXT && found->count <= TYPES) layout->numeric[c] = false;
    }
    return UNDULA_OK;
}

undula_status ud_ipac_open(ud_ipac *ipac, ud_lines *lines, ud_table_layout *layout)
{
    size_t start = lines->next;
    heading found = {0};
    UD_TRY(find_heading(lines, &found));
    const ud_sampled_line *first = &found.lines[found.count];
    bool is_ipac = found.count && !memchr(lines->buffer + first->at, '|', first->length);
    lines->next = is_ipac ? first->at : start;
    lines->number = is_ipac ? first->number - 1 : 0;
    if (!is_ipac) return UNDULA_OK;
    lines->keeping = false;
    ud_row row = {0};
    undula_status status = keep_heading(ipac, &found, lines->buffer, layout, &row);
    ud_row_free(&row);
    return status;
}

static bool is_lined_up(const ud_ipac *ipac, ud_cell line)
{
    for (size_t c = 0; c <= ipac->columns; c++)
        if (ipac->bars[c] < line.length && line.text[ipac->bars[c]] != ' ') return false;
    size_t start = UD_MIN(ipac->bars[0], line.length);
    size_t end = UD_MIN(ipac->bars[ipac->columns], line.length);
    return !ud_cell_trim((ud_cell){line.text, start}).length &&
           !ud_cell_trim((ud_cell){line.text + end, line.length - end}).length;
}

static undula_status cut_at_bars(const ud_ipac *ipac, ud_cell line, ud_row *row)
{
    UD_TRY(ud_grow((void *)&row->cells, &row->capacity, ipac->columns, sizeof *row->cells));
    row->count = ipac->columns;
    row->filled = 0;
    row->open_quote = false;
    for (size_t c = 0; c < ipac->columns; c++) {
        size_t start = UD_MIN(ipac->bars[c], line.length);
        size_t end = UD_MIN(ipac->bars[c + 1], line.length);
        row->cells[c] = ud_cell_trim((ud_cell){line.text + start, end - start});
        if (row->cells[c].length) row->filled = c + 1;
    }
    return UNDULA_OK;
}

undula_status ud_ipac_split(const ud_ipac *ipac, ud_cell line, ud_row *row)
{
    /* A row that was edited by hand may have slipped. */
    UD_TRY(is_lined_up(ipac, line) ? cut_at_bars(ipac, line, row) : ud_row_split(row, line, ' '));
    for (size_t c = 0; c < UD_MIN(row->count, ipac->columns); c++) {
        ud_cell *cell = &row->cells[c];
        if (ipac->nulls[c] && ud_same_word(cell->text, cell->length, ipac->nulls[c]))
            cell->length = 0;
    }
    return UNDULA_OK;
}

void ud_ipac_free(ud_ipac *ipac)
{
    for (size_t c = 0; ipac->nulls && c < ipac->columns; c++) ud_free(ipac->nulls[c]);
    ud_free((void *)ipac->nulls);
    ud_free(ipac->bars);
}
