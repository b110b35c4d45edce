#include "circuit/clifford/tableau.h"

#include "base/memory.h"
#include "circuit/bits.h"
#include "circuit/clifford/tableau_loops.h"

UD_VARIANT_TABLE(ud_tableau_loops, ud_tableau_cpu);
static const ud_tableau_loops plain_loops = UD_TABLEAU_LOOPS;

/* Short rows are worked on whole, so their extent is always all of them. */
static bool keeps_extents(const ud_tableau *t)
{
    return t->words > 2 * (size_t)(t->loops == &plain_loops ? 1 : UD_BLOCK_WORDS);
}

double ud_tableau_bytes(uint32_t qubits)
{
    return sizeof(ud_tableau) +
           2.0 * qubits * (sizeof(ud_tableau_row) + 16 * (double)ud_padded_words(qubits));
}

/* Its bits are all 0. */
static void write_identity(ud_tableau *t)
{
    for (uint32_t r = 0; r < 2 * t->qubits; r++) {
        uint32_t qubit = r / 2;
        uint32_t home = ud_tableau_zone_of(t, qubit);
        ud_extent own = r % 2 ? (ud_extent){.z = home} : (ud_extent){.x = home};
        t->rows[r] = (ud_tableau_row){r, 0, keeps_extents(t) ? own : (ud_extent){1, 1}};
        ud_tableau_bits(t, t->rows[r])[r % 2 * t->words + qubit / 64] = ud_bit((int)(qubit % 64));
    }
}

/* Of the gate whose inverse takes X and Z to these signed letters. */
static ud_local_move move_of(unsigned of_x, unsigned of_z)
{
    const unsigned letters[2] = {of_x, of_z};
    uint8_t to = (of_z & 3) == UD_LETTER_Y, multiplies = (letters[to] & 3) == UD_LETTER_Y;
    uint8_t from = (letters[!to] & 3) == UD_LETTER_X;
    unsigned product = multiplies ? 1 + 2U * from : 0;
    return (ud_local_move){from,
                           to,
                           multiplies,
                           {(uint8_t)((letters[to] & UD_LETTER_MINUS) / 2 + product),
                            (uint8_t)((letters[!to] & UD_LETTER_MINUS) / 2)}};
}

undula_status ud_tableau_open(const ud_job *job, uint32_t qubits, ud_tableau **out)
{
    *out = NULL;
    ud_tableau *t = ud_alloc_zeroed(1, sizeof *t);
    if (!t) return UNDULA_ENOMEM;
    t->qubits = qubits;
    t->words = ud_padded_words(qubits);
    bool is_plain = job->engine == UD_REFERENCE || t->words <= UD_NARROW_WORDS;
    t->loops = is_plain ? &plain_loops : ud_tableau_cpu[job->isa][UD_DOUBLE];
    size_t blocks = t->words / UD_BLOCK_WORDS;
    t->zone_words =
        keeps_extents(t) ? (blocks + UD_ZONES - 1) / UD_ZONES * UD_BLOCK_WORDS : t->words;
    t->rows = ud_alloc(2 * (size_t)qubits, sizeof *t->rows);
    t->bits = t->rows ? ud_alloc_zeroed(4 * (size_t)qubits, 8 * t->words) : NULL;
    if (!t->bits) {
        ud_tableau_close(t);
        return UNDULA_ENOMEM;
    }
    for (unsigned of_x = 1; of_x < 8; of_x++)
        for (unsigned of_z = 1; of_z < 8; of_z++)
            if (of_x & 3 && of_z & 3 && (of_x ^ of_z) & 3)
                t->moves[ud_local_inverse((ud_local)UD_LOCAL(of_x, of_z))] = move_of(of_x, of_z);
    write_identity(t);
    *out = t;
    return UNDULA_OK;
}

void ud_tableau_close(ud_tableau *tableau)
{
    if (!tableau) return;
    ud_free(tableau->rows);
    ud_free(tableau->bits);
    ud_free(tableau);
}

void ud_tableau_restart(ud_tableau *tableau)
{
    memset(tableau->bits, 0, 32 * tableau->words * tableau->qubits);
    write_identity(tableau);
}

void ud_tableau_copy(ud_tableau *to, const ud_tableau *from)
{
    if (to == from) return;
    to->loops = from->loops;
    to->zone_words = from->zone_words;
    memcpy(to->rows, from->rows, 2 * sizeof *to->rows * from->qubits);
    memcpy(to->bits, from->bits, 32 * from->words * from->qubits);
}

size_t ud_tableau_words(const ud_tableau *tableau)
{
    return tableau->words;
}

undula_status ud_string_open(const ud_tableau *tableau, ud_string *string)
{
    *string = (ud_string){.x = ud_alloc_zeroed(2 * tableau->words, sizeof *string->x)};
    if (!string->x) return UNDULA_ENOMEM;
    string->z = string->x + tableau->words;
    return UNDULA_OK;
}

void ud_string_close(ud_string *string)
{
    ud_free(string->x);
    *string = (ud_string){0};
}

void ud_tableau_apply(ud_tableau *tableau, const ud_primitive *gates, size_t count)
{
    if (count) tableau->loops->apply(tableau, gates, count);
}

/* The number of its Y, modulo 4. Each word has 64 counters of two bits. */
static unsigned count_y(const ud_string *string, size_t words)
{
    uint64_t ones = 0, twos = 0;
    for (size_t w = 0; w < words; w++) {
        uint64_t y = string->x[w] & string->z[w];
        twos ^= ones & y;
        ones ^= y;
    }
    return (unsigned)(ud_bit_count(ones) + 2 * __builtin_parityll(twos));
}

void ud_tableau_pull_through(const ud_tableau *tableau, const ud_pauli_factor *factors,
                             size_t count, const ud_controlled_axis *gates, size_t gate_count,
                             ud_string *out)
{
    memset(out->x, 0, 8 * tableau->words);
    memset(out->z, 0, 8 * tableau->words);
    unsigned turns = count ? tableau->loops->gather(tableau, factors, count, out->x, out->z) : 0;
    if (gate_count)
        turns += tableau->loops->pass_through(tableau, gates, gate_count, out->x, out->z);
    out->is_negative = (turns - count_y(out, tableau->words)) & 2;
}

void ud_tableau_pull(const ud_tableau *tableau, const ud_pauli_factor *factors, size_t count,
                     ud_string *out)
{
    ud_tableau_pull_through(tableau, factors, count, NULL, 0, out);
}

/* A gate on one or two qubits, as what becomes of each product of their X and Z. Bit 2k of a
 * setting is X on the k-th qubit, and the next is Z. */
typedef struct small_gate {
    uint8_t setting[16], turns[16];
} small_gate;

static small_gate local_table(ud_local inverse)
{
    small_gate table = {0};
    for (unsigned letter = 1; letter <= 3; letter++) {
        unsigned image = ud_local_image(inverse, letter);
        table.setting[letter] = image & 3;
        table.turns[letter] = (uint8_t)((image & UD_LETTER_MINUS) / 2 +
                                        ((image & 3) == UD_LETTER_Y) + 3 * (letter == UD_LETTER_Y));
    }
    return table;
}

static small_gate pair_table(ud_primitive_kind kind)
{
    small_gate table = {0};
    for (unsigned s = 0; s < 16; s++) {
        unsigned x_a = s & 1, x_b = s >> 2 & 1, z_b = s >> 3;
        unsigned image = kind == UD_PRIMITIVE_CX   ? s ^ x_a << 2 ^ z_b << 1
                         : kind == UD_PRIMITIVE_CZ ? s ^ x_a << 3 ^ x_b << 1
                                                   : s >> 2 | (s & 3) << 2;
        table.setting[s] = (uint8_t)image;
        table.turns[s] = kind == UD_PRIMITIVE_CZ && x_a && x_b ? 2 : 0;
    }
    return table;
}

static inline unsigned letter_at(const uint64_t *x, const uint64_t *z, uint32_t qubit)
{
    return (unsigned)((x[qubit / 64] >> qubit % 64 & 1) | (z[qubit / 64] >> qubit % 64 & 1) << 1);
}

static inline void toggle_letter(ud_tableau_row *row, uint64_t *x, uint64_t *z, uint32_t qubit,
                                 uint32_t zone, uint32_t letter)
{
    uint32_t has_x = letter & 1, has_z = letter >> 1 & 1;
    x[qubit / 64] ^= (uint64_t)has_x << qubit % 64;
    z[qubit / 64] ^= (uint64_t)has_z << qubit % 64;
    row->extent.x |= zone * has_x;
    row->extent.z |= zone * has_z;
}

static void absorb_local(ud_tableau *t, uint32_t qubit, ud_local gate)
{
    small_gate table = local_table(ud_local_inverse(gate));
    uint32_t home = ud_tableau_zone_of(t, qubit);
    for (ud_tableau_row *row = t->rows, *end = row + 2 * (size_t)t->qubits; row < end; row++) {
        if (!((row->extent.x | row->extent.z) & home)) continue;
        uint64_t *x = ud_tableau_bits(t, *row), *z = x + t->words;
        unsigned letter = letter_at(x, z, qubit);
        toggle_letter(row, x, z, qubit, home, letter ^ table.setting[letter]);
        row->turns += table.turns[letter];
    }
}

void ud_tableau_absorb(ud_tableau *tableau, ud_primitive gate)
{
    if (gate.kind == UD_PRIMITIVE_LOCAL) {
        absorb_local(tableau, gate.a, gate.local);
        return;
    }
    small_gate table = pair_table(gate.kind);
    uint32_t a = ud_tableau_zone_of(tableau, gate.a), b = ud_tableau_zone_of(tableau, gate.b);
    ud_tableau_row *end = tableau->rows + 2 * (size_t)tableau->qubits;
    for (ud_tableau_row *row = tableau->rows; row < end; row++) {
        if (!((row->extent.x | row->extent.z) & (a | b))) continue;
        uint64_t *x = ud_tableau_bits(tableau, *row), *z = x + tableau->words;
        unsigned setting = letter_at(x, z, gate.a) | letter_at(x, z, gate.b) << 2;
        unsigned change = setting ^ table.setting[setting];
        toggle_letter(row, x, z, gate.a, a, change);
        toggle_letter(row, x, z, gate.b, b, change >> 2);
        row->turns += table.turns[setting];
    }
}

static uint32_t zones_of(const ud_tableau *t, const uint64_t *half)
{
    uint32_t zones = 0;
    for (size_t zone = 0; zone * t->zone_words < t->words; zone++) {
        uint64_t any = 0;
        EACH_PACK(w, t, zone) any |= half[w];
        zones |= (uint32_t)(any != 0) << zone;
    }
    return zones;
}

ud_axis_string ud_tableau_axis(const ud_tableau *t, const ud_string *string)
{
    return (ud_axis_string){string->x,
                            string->z,
                            2 * string->is_negative + count_y(string, t->words),
                            {zones_of(t, string->x), zones_of(t, string->z)}};
}

void ud_tableau_absorb_controlled(ud_tableau *tableau, uint32_t control, const ud_string *string)
{
    ud_axis_string axis = ud_tableau_axis(tableau, string);
    tableau->loops->absorb_controlled(tableau, control, &axis);
}

void ud_tableau_absorb_turn(ud_tableau *tableau, const ud_string *string)
{
    ud_axis_string axis = ud_tableau_axis(tableau, string);
    tableau->loops->absorb_turn(tableau, &axis);
}
