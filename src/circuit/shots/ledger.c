#include "circuit/shots/ledger.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/bits.h"

#define DIGIT_BITS 8
/* About the square of what rounding leaves in an amplitude that should be zero. */
#define LEAST_AMOUNT 1e-28
#define MOST_INSERTED 24
#define LEAST_REPORTED 4096
#define ROWS_FETCHED_AHEAD 8

/* A row of a wide ledger, with the one word of its key that is being sorted on. */
typedef struct tag {
    uint64_t word;
    const ud_cell *row;
} tag;

static size_t row_bytes(const ud_ledger *ledger)
{
    return (ledger->words + 1) * sizeof(ud_cell);
}

undula_status ud_ledger_reserve(const ud_ledger *ledger, const ud_job *job, size_t rows)
{
    /* Sorting takes as much again. */
    size_t bytes = 2 * row_bytes(ledger) + (ledger->words > 1 ? sizeof(tag) : 0);
    return ud_job_reserve(job, (double)rows * (double)bytes, 0, "the list of outcomes",
                          "ask for fewer shots or outcomes");
}

undula_status ud_ledger_make_room(ud_ledger *ledger, const ud_job *job, size_t rows)
{
    size_t needed = ledger->count + rows;
    if (needed <= ledger->capacity) return UNDULA_OK;
    UD_TRY(ud_ledger_reserve(ledger, job, needed));
    return ud_grow(&ledger->cells, &ledger->capacity, needed, row_bytes(ledger));
}

static void copy_row(ud_cell *to, const ud_cell *from, size_t words)
{
    for (size_t w = 0; w <= words; w++) to[w] = from[w];
}

static bool is_sorted(const ud_ledger *ledger)
{
    for (size_t i = 1; i < ledger->count; i++)
        if (ud_row_compare(ud_ledger_row(ledger, i - 1), ud_ledger_row(ledger, i), ledger->words) >
            0)
            return false;
    return true;
}

/* ---- Keys of one word: a radix sort from the lowest digit in which any differ ---- */

static size_t digit_of(uint64_t word, int shift)
{
    return word >> shift & ud_low_bits(DIGIT_BITS);
}

/* From how many have each digit, to where they start. Returns the commonest. */
static size_t add_up(size_t *places)
{
    size_t commonest = 0;
    for (size_t digit = 0, sum = 0, most = 0; digit < ud_bit(DIGIT_BITS); digit++) {
        size_t count = places[digit];
        if (count > most) commonest = digit;
        most = UD_MAX(most, count);
        places[digit] = sum;
        sum += count;
    }
    return commonest;
}

static void sort_by_digit(const ud_cell *from, size_t count, int shift, ud_cell *to)
{
    size_t places[1 << DIGIT_BITS] = {0};
    for (size_t i = 0; i < count; i++) places[digit_of(from[2 * i + 1].bits, shift)]++;
    add_up(places);
    for (size_t i = 0; i < count; i++)
        copy_row(to + 2 * places[digit_of(from[2 * i + 1].bits, shift)]++, from + 2 * i, 1);
}

static undula_status sort_narrow(ud_ledger *ledger, ud_job *job)
{
    ud_ledger other = *ledger;
    other.capacity = ledger->count;
    other.cells = ud_alloc(other.capacity, row_bytes(ledger));
    undula_status status = other.cells ? UNDULA_OK : UNDULA_ENOMEM;
    uint64_t differing = 0;
    for (size_t i = 1; i < ledger->count; i++)
        differing |= ud_ledger_row(ledger, i)[1].bits ^ ledger->cells[1].bits;
    while (!status && differing) {
        int shift = ud_lowest_bit(differing);
        differing &= ~(ud_low_bits(DIGIT_BITS) << shift);
        sort_by_digit(ledger->cells, ledger->count, shift, other.cells);
        ud_ledger sorted = other;
        other = *ledger;
        *ledger = sorted;
        status = ud_progress_again(&job->monitor);
    }
    ud_free(other.cells);
    return status;
}

/* ---- Wider keys: tags are sorted from the highest digit, and then each row moves once ---- */

/* Tags that hold word `cell` of their rows, and agree in all above it. */
typedef struct stretch {
    tag *tags, *spare;
    size_t count, cell;
} stretch;

static bool is_before(tag a, tag b, size_t cell)
{
    return a.word != b.word ? a.word < b.word : ud_row_compare(a.row, b.row, cell - 1) < 0;
}

static void insert_each(stretch s)
{
    for (size_t i = 1; i < s.count; i++) {
        tag moved = s.tags[i];
        size_t at = i;
        for (; at && is_before(moved, s.tags[at - 1], s.cell); at--) s.tags[at] = s.tags[at - 1];
        s.tags[at] = moved;
    }
}

/* Goes down to the first word in which any differ, and gives those bits; 0 if there is none. */
static uint64_t find_difference(stretch *s)
{
    for (;;) {
        uint64_t differing = 0;
        for (size_t i = 1; i < s->count; i++) differing |= s->tags[i].word ^ s->tags->word;
        if (differing || s->cell == 1) return differing;
        s->cell--;
        for (size_t i = 0; i < s->count; i++) s->tags[i].word = s->tags[i].row[s->cell].bits;
    }
}

/* It goes on with the largest part itself, so it nests only as deep as the count halves. */
static undula_status sort_tags(stretch s, ud_job *job)
{
    while (s.count > MOST_INSERTED) {
        if (s.count >= LEAST_REPORTED) UD_TRY(ud_progress_again(&job->monitor));
        uint64_t differing = find_difference(&s);
        if (!differing) return UNDULA_OK;
        int shift = UD_MAX(UD_MASK_BITS - DIGIT_BITS - __builtin_clzll(differing), 0);
        size_t ends[1 << DIGIT_BITS] = {0};
        for (size_t i = 0; i < s.count; i++) ends[digit_of(s.tags[i].word, shift)]++;
        size_t commonest = add_up(ends);
        for (size_t i = 0; i < s.count; i++)
            s.spare[ends[digit_of(s.tags[i].word, shift)]++] = s.tags[i];
        memcpy(s.tags, s.spare, s.count * sizeof *s.tags);
        const stretch whole = s;
        for (size_t digit = 0, first = 0; digit < UD_COUNT(ends); first = ends[digit++]) {
            const stretch part = {whole.tags + first, whole.spare, ends[digit] - first, whole.cell};
            if (digit == commonest)
                s = part;
            else if (part.count > 1)
                UD_TRY(sort_tags(part, job));
        }
    }
    insert_each(s);
    return UNDULA_OK;
}

static undula_status move_rows(ud_ledger *ledger, const tag *tags)
{
    const size_t bytes = row_bytes(ledger);
    char *sorted = ud_alloc(ledger->count, bytes);
    if (!sorted) return UNDULA_ENOMEM;
    for (size_t i = 0; i < ledger->count; i++) {
        if (i + ROWS_FETCHED_AHEAD < ledger->count)
            __builtin_prefetch(tags[i + ROWS_FETCHED_AHEAD].row);
        memcpy(sorted + i * bytes, tags[i].row, bytes);
    }
    ud_free(ledger->cells);
    ledger->cells = (ud_cell *)sorted;
    ledger->capacity = ledger->count;
    return UNDULA_OK;
}

static undula_status sort_wide(ud_ledger *ledger, ud_job *job)
{
    tag *tags = ud_alloc(ledger->count, sizeof *tags);
    tag *spare = tags ? ud_alloc(ledger->count, sizeof *spare) : NULL;
    undula_status status = spare ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t i = 0; !status && i < ledger->count; i++)
        tags[i] = (tag){ud_ledger_row(ledger, i)[ledger->words].bits, ud_ledger_row(ledger, i)};
    if (!status) status = sort_tags((stretch){tags, spare, ledger->count, ledger->words}, job);
    ud_free(spare);
    if (!status) status = move_rows(ledger, tags);
    ud_free(tags);
    return status;
}

/* Both sorts keep equal keys in their order, so amounts are always added alike. */
undula_status ud_ledger_settle(ud_ledger *ledger, ud_job *job)
{
    if (!is_sorted(ledger)) UD_TRY((ledger->words == 1 ? sort_narrow : sort_wide)(ledger, job));
    size_t kept = 0, words = ledger->words;
    for (size_t i = 0; i < ledger->count;) {
        ud_cell *row = ud_ledger_row(ledger, kept);
        if (kept < i) copy_row(row, ud_ledger_row(ledger, i), words);
        i++;
        for (; i < ledger->count && !ud_row_compare(row, ud_ledger_row(ledger, i), words); i++)
            row->amount += ud_ledger_row(ledger, i)->amount;
        kept += row->amount > LEAST_AMOUNT;
    }
    ledger->count = ledger->settled = kept;
    return UNDULA_OK;
}

/* ---- As bytes ---- */

static bool are_counts_of(const ud_ledger *ledger, size_t first, size_t end, uint64_t shots)
{
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        const double amount = ud_ledger_row(ledger, i)->amount;
        if (!(amount >= 1) || amount != floor(amount)) return false;
        sum += amount;
    }
    return sum == (double)shots;
}

void ud_ledger_pass(ud_parcel *parcel, ud_ledger *ledger, ud_job *job, uint64_t shots)
{
    if (parcel->reads ? ud_ledger_is_untidy(ledger) : ledger->count > ledger->settled)
        ud_parcel_note(parcel, ud_ledger_settle(ledger, job));
    const size_t cells = ledger->words + 1, first = parcel->reads ? ledger->count : 0;
    const size_t rows = ud_parcel_count(parcel, ledger->count, cells * sizeof(ud_cell));
    if (parcel->reads) ud_parcel_note(parcel, ud_ledger_make_room(ledger, job, rows));
    if (parcel->status) return;
    if (rows) ud_parcel_reals(parcel, &ud_ledger_row(ledger, first)->amount, rows * cells);
    if (!parcel->reads) return;
    if (ud_parcel_require(parcel, !shots || are_counts_of(ledger, first, first + rows, shots)))
        ledger->count += rows;
}
