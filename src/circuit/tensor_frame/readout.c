#include "circuit/tensor_frame/readout.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/writer.h"
#include "circuit/tensor_frame/costs.h"

#define EVEN_BITS 0x5555555555555555
#define NO_ROW UINT32_MAX
#define SECONDS_OF_A_PRODUCT 1.5e-8
#define SECONDS_OF_A_WORD 1e-9
#define SECONDS_OF_A_LETTER 4e-9

/* i^turns X^x Z^z, with two bits for each *place*: the active qubits in the order of the chain, and
 * then the dormant ones. An outcome is the sum of the keys of the rows that are found to be -1. */
typedef struct row {
    uint64_t *bits, *key;
    unsigned turns;
    uint32_t low, high; /* its first and last bit */
    uint32_t next;      /* in a list of rows */
    bool is_open;       /* it is neither a coin nor sure */
} row;

typedef struct reducer {
    ud_readout *out;
    ud_tensor_frame *frame;
    row *rows;
    uint32_t count, active;
    size_t words;
    uint32_t *places, *qubits; /* of each virtual qubit, and on each place */
    uint32_t *owners;          /* a row for each bit */
    ud_string_list probes;
} reducer;

double ud_readout_bytes(uint32_t qubits, size_t measured)
{
    double words = (double)(ud_bit_words(2 * (size_t)qubits) + ud_padded_words(measured));
    return ((double)measured + 1) * (8 * words + 2 * sizeof(row)) + 16.0 * qubits;
}

static unsigned letter_at(const row *r, uint32_t place)
{
    return r->bits[place / 32] >> 2 * (place % 32) & 3;
}

static void add_key(const reducer *e, uint64_t *to, const uint64_t *key)
{
    for (size_t w = 0; w < e->out->words; w++) to[w] ^= key[w];
}

static void multiply(reducer *e, row *to, row *by)
{
    uint64_t crossings = 0;
    for (size_t w = 0; w < e->words; w++) {
        crossings ^= to->bits[w] >> 1 & by->bits[w];
        to->bits[w] ^= by->bits[w];
    }
    to->turns += by->turns + 2 * (unsigned)__builtin_parityll(crossings & EVEN_BITS);
    add_key(e, by->key, to->key);
    e->frame->seconds +=
        SECONDS_OF_A_PRODUCT + SECONDS_OF_A_WORD * (double)(e->words + e->out->words);
}

/* The first of these bits of each word from bit `from`, or NO_ROW. */
static uint32_t first_bit(const reducer *e, const row *r, uint32_t from, uint64_t mask)
{
    for (size_t w = from / 64; w < e->words; w++) {
        uint64_t bits = r->bits[w] & mask & (w == from / 64 ? UINT64_MAX << from % 64 : UINT64_MAX);
        if (bits) return (uint32_t)(64 * w) + (uint32_t)ud_lowest_bit(bits);
    }
    return NO_ROW;
}

static void find_ends(const reducer *e, row *r)
{
    r->low = r->high = first_bit(e, r, 0, UINT64_MAX);
    if (r->low == NO_ROW) return;
    size_t w = e->words - 1;
    while (!r->bits[w]) w--;
    r->high = (uint32_t)(64 * w) + 63 - (uint32_t)__builtin_clzll(r->bits[w]);
}

static void forget_owners(const reducer *e)
{
    memset(e->owners, 0xFF, 2 * (size_t)e->frame->qubits * sizeof *e->owners);
}

static void assign_places(reducer *e, const uint32_t *ranks)
{
    const ud_tensor_frame *frame = e->frame;
    for (uint32_t qubit = 0; qubit < frame->qubits; qubit++) {
        e->owners[ranks[qubit]] = qubit;
        e->active += ud_get_bit(frame->active, qubit);
    }
    for (uint32_t rank = 0, next[2] = {e->active, 0}; rank < frame->qubits; rank++) {
        uint32_t qubit = e->owners[rank];
        e->places[qubit] = next[ud_get_bit(frame->active, qubit)]++;
        e->qubits[e->places[qubit]] = qubit;
    }
}

static void pull_row(reducer *e, row *r, uint32_t qubit)
{
    const ud_string *string = &e->frame->string;
    const ud_pauli_factor z = ud_letter_on(UD_LETTER_Z, qubit);
    ud_tableau_pull(ud_tensor_frame_settle(e->frame), &z, 1, &e->frame->string);
    r->turns = 2 * string->is_negative;
    size_t weight = 0;
    for (size_t w = 0; w < e->frame->words; w++)
        for (uint64_t left = string->x[w] | string->z[w]; left; weight++) {
            int bit = ud_pop_bit(&left);
            uint64_t letter = (string->x[w] >> bit & 1) | (string->z[w] >> bit & 1) << 1;
            uint32_t place = e->places[64 * w + (size_t)bit];
            r->bits[place / 32] |= letter << 2 * (place % 32);
            r->turns += letter == UD_LETTER_Y;
        }
    e->frame->seconds +=
        ud_cost_of_pull(e->frame->qubits, 1, 0) + SECONDS_OF_A_LETTER * (double)weight;
}

/* Multiplies a row by those that own its bits, until it owns one; false if none is left. */
static bool reduce(reducer *e, row *r, uint32_t from, uint64_t mask)
{
    while ((from = first_bit(e, r, from, mask)) != NO_ROW) {
        if (e->owners[from] == NO_ROW) {
            e->owners[from] = (uint32_t)(r - e->rows);
            return true;
        }
        multiply(e, r, &e->rows[e->owners[from]]);
    }
    return false;
}

/* The rows that stay open start at different bits. */
static undula_status classify(reducer *e, row *r)
{
    if (reduce(e, r, 2 * e->active, EVEN_BITS)) return UD_LIST_ADD(e->out->coins, &r->key, 1);
    for (size_t w = e->active / 32; w < e->words; w++)
        r->bits[w] &= w == e->active / 32 ? ud_low_bits(2 * (int)(e->active % 32)) : 0;
    r->is_open = reduce(e, r, 0, UINT64_MAX);
    if (!r->is_open && r->turns & 2) add_key(e, e->out->least, r->key);
    return UNDULA_OK;
}

/* Makes them end at different bits too, and then none can be shorter. */
static void shorten(reducer *e, row *r)
{
    for (find_ends(e, r); e->owners[r->high] != NO_ROW; find_ends(e, r)) {
        row *owner = &e->rows[e->owners[r->high]];
        if (owner->low < r->low) {
            e->owners[r->high] = (uint32_t)(r - e->rows);
            row *longer = owner;
            owner = r;
            r = longer;
        }
        multiply(e, r, owner);
    }
    e->owners[r->high] = (uint32_t)(r - e->rows);
}

/* Leaves its factors in the frame's `letters`, and gives its sign. */
static double spell(const reducer *e, const row *r)
{
    ud_tensor_frame *frame = e->frame;
    unsigned turns = r->turns;
    frame->weight = 0;
    for (uint32_t place = r->low / 2; place <= r->high / 2; place++) {
        unsigned letter = letter_at(r, place);
        if (letter) frame->letters[frame->weight++] = ud_letter_on(letter, e->qubits[place]);
        turns -= letter == UD_LETTER_Y;
    }
    frame->seconds += SECONDS_OF_A_LETTER * (r->high - r->low);
    return turns & 2 ? -1 : 1;
}

static void make_letter(const reducer *e, row *r, uint32_t place, unsigned letter)
{
    memset(r->bits, 0, e->words * sizeof *r->bits);
    r->bits[place / 32] = (uint64_t)letter << 2 * (place % 32);
    r->turns = letter == UD_LETTER_Y;
    find_ends(e, r);
}

/* Adds the quarter turn that takes a row to another letter on its first place, and nothing else. */
static undula_status turn(const reducer *e, row *r, unsigned to)
{
    ud_tensor_frame *frame = e->frame;
    uint32_t place = r->low / 2;
    unsigned from = letter_at(r, place);
    double angle = spell(e, r) * (ud_turn_is_reversed(from, to) ? 1 : -1) * UD_QUARTER_TURN;
    frame->letters[0] = ud_letter_on(from ^ to, e->qubits[place]);
    make_letter(e, r, place, to);
    return ud_string_list_add(&frame->waiting, frame->job, angle, frame->letters, frame->weight);
}

static void enlist(const reducer *e, row *r)
{
    find_ends(e, r);
    r->next = e->owners[r->low / 2];
    e->owners[r->low / 2] = (uint32_t)(r - e->rows);
}

/* Of the rows that start on a place, the shortest becomes Z there and the others start later. The
 * turn leaves those as they are, once they commute with the letter that it leads to. */
static undula_status clear_place(reducer *e, uint32_t place)
{
    row *rows = e->rows, *held = &rows[e->owners[place]];
    for (uint32_t i = e->owners[place]; i != NO_ROW; i = rows[i].next)
        if (rows[i].high < held->high) held = &rows[i];
    unsigned own = letter_at(held, place), to = own;
    if (held->high / 2 > place) {
        to = own == UD_LETTER_Z ? UD_LETTER_X : UD_LETTER_Z;
        for (uint32_t i = e->owners[place]; i != NO_ROW; i = rows[i].next)
            if (letter_at(&rows[i], place) != own) to = letter_at(&rows[i], place);
        for (uint32_t i = e->owners[place]; i != NO_ROW; i = rows[i].next)
            if (&rows[i] != held && letter_at(&rows[i], place) != to) multiply(e, &rows[i], held);
        UD_TRY(turn(e, held, to));
    }
    for (uint32_t i = e->owners[place], next; i != NO_ROW; i = next) {
        next = rows[i].next;
        if (&rows[i] == held) continue;
        if (letter_at(&rows[i], place)) multiply(e, &rows[i], held);
        enlist(e, &rows[i]);
    }
    if (to != UD_LETTER_Z) UD_TRY(turn(e, held, UD_LETTER_Z));
    if (held->turns & 2) add_key(e, e->out->least, held->key);
    UD_TRY(UD_LIST_ADD(e->out->keys, &held->key, 1));
    return UD_LIST_ADD(e->out->holders, &e->qubits[place], 1);
}

static undula_status allow_cancelling(const reducer *e, size_t step)
{
    return step % 64 == 63 ? ud_progress_again(&e->frame->job->monitor) : UNDULA_OK;
}

static undula_status prune(reducer *e)
{
    ud_tensor_frame *frame = e->frame;
    for (row *r = e->rows; r < e->rows + e->count; r++)
        if (r->is_open) {
            double sign = spell(e, r);
            UD_TRY(ud_string_list_add(&e->probes, frame->job, sign, frame->letters, frame->weight));
        }
    return ud_string_list_prune(&frame->waiting, &e->probes, frame->job, frame->qubits);
}

static undula_status eliminate(reducer *e, uint32_t first, bool prunes)
{
    forget_owners(e);
    for (uint32_t i = 0; i < e->count; i++) {
        ud_set_bit(e->rows[i].key, i, true);
        pull_row(e, &e->rows[i], first + i);
        UD_TRY(classify(e, &e->rows[i]));
        UD_TRY(allow_cancelling(e, i));
    }
    forget_owners(e);
    for (uint32_t i = 0; i < e->count; i++) {
        if (e->rows[i].is_open) shorten(e, &e->rows[i]);
        UD_TRY(allow_cancelling(e, i));
    }
    if (prunes && e->frame->waiting.strings.count) UD_TRY(prune(e));
    forget_owners(e);
    for (row *r = e->rows; r < e->rows + e->count; r++)
        if (r->is_open) enlist(e, r);
    for (uint32_t place = 0; place < e->active; place++) {
        if (e->owners[place] != NO_ROW) UD_TRY(clear_place(e, place));
        UD_TRY(allow_cancelling(e, place));
    }
    return UNDULA_OK;
}

undula_status ud_readout_make(ud_readout *readout, ud_tensor_frame *frame, const uint32_t *ranks,
                              uint32_t first, bool prunes)
{
    size_t qubits = frame->qubits, count = qubits - first, words = ud_bit_words(2 * qubits);
    size_t key_words = ud_padded_words(count);
    *readout =
        (ud_readout){key_words, .block = ud_alloc_zeroed(count + 1, 8 * (words + key_words))};
    reducer e = {readout,         frame,          ud_alloc(count, sizeof(row)),
                 (uint32_t)count, .words = words, .places = ud_alloc(4 * qubits, sizeof(uint32_t))};
    undula_status status = UNDULA_ENOMEM;
    if (readout->block && e.rows && e.places) {
        readout->least = readout->block + count * key_words;
        e.qubits = e.places + qubits;
        e.owners = e.qubits + qubits;
        for (size_t i = 0; i < count; i++)
            e.rows[i] = (row){readout->least + key_words + i * words,
                              .key = readout->block + i * key_words};
        assign_places(&e, ranks);
        status = eliminate(&e, first, prunes);
    }
    ud_free(e.rows);
    ud_free(e.places);
    ud_string_list_free(&e.probes);
    return status;
}

void ud_readout_free(ud_readout *readout)
{
    ud_free(readout->block);
    ud_free((void *)readout->coins.items);
    ud_free((void *)readout->keys.items);
    ud_free(readout->holders.items);
}
