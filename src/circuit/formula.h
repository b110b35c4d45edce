/* Expressions that wait for a run: angles over the inputs, and conditions over classical bits. */
#ifndef UD_CIRCUIT_FORMULA_H
#define UD_CIRCUIT_FORMULA_H

#include "base/status.h"

/* The place of a formula's last node in its list. Formulas share nodes. */
typedef uint32_t ud_formula;
#define UD_NO_FORMULA UINT32_MAX

/* Integers have 64 bits, are signed, and wrap. An integer beside a real becomes real. */
typedef enum ud_node_kind {
    UD_NODE_NUMBER,
    UD_NODE_INPUT, /* number `first` */
    UD_NODE_BITS,  /* `count` bits from `first`, at most 64, the first least significant */

    /* Of one operand. */
    UD_NODE_NEGATE,
    UD_NODE_ABS,
    UD_NODE_NOT, /* 1 for 0, else 0 */
    UD_NODE_POPCOUNT,
    UD_NODE_TO_INTEGER,   /* towards 0 */
    UD_NODE_BITS_OF_REAL, /* these two keep a real in 64 classical bits */
    UD_NODE_REAL_OF_BITS,
    UD_NODE_TO_REAL,
    UD_NODE_FLOOR,
    UD_NODE_SIN,
    UD_NODE_COS,
    UD_NODE_TAN,
    UD_NODE_ASIN,
    UD_NODE_ACOS,
    UD_NODE_ATAN,
    UD_NODE_EXP,
    UD_NODE_LOG,
    UD_NODE_SQRT,

    /* Of two. */
    UD_NODE_ADD,
    UD_NODE_SUBTRACT,
    UD_NODE_MULTIPLY,
    UD_NODE_DIVIDE, /* integers divide towards 0 */
    UD_NODE_MODULO, /* with the sign of the divisor */
    UD_NODE_POWER,
    UD_NODE_EQUAL, /* these three give 0 or 1 */
    UD_NODE_LESS,
    UD_NODE_BOTH, /* the right is not evaluated if the left is 0 */
    UD_NODE_AND,  /* the rest are bit by bit, on integers */
    UD_NODE_OR,
    UD_NODE_XOR,
    UD_NODE_SHIFT_LEFT,
    UD_NODE_SHIFT_RIGHT /* zeros come in */
} ud_node_kind;

typedef union ud_number {
    int64_t integer;
    double real;
} ud_number;

typedef struct ud_node {
    ud_node_kind kind;
    bool is_real, reads_inputs, reads_bits;
    uint16_t depth;
    uint32_t size; /* the nodes that one evaluation visits */
    union {
        ud_number number;
        struct {
            uint32_t first, count;
        };
        struct {
            ud_formula left, right;
        };
    };
} ud_node;

/* Start it as {0}. */
typedef struct ud_formulas {
    ud_node *nodes;
    size_t count, capacity;
} ud_formulas;

undula_status ud_formulas_copy(ud_formulas *to, const ud_formulas *from); /* `to` is empty */
void ud_formulas_free(ud_formulas *list);

undula_status ud_formula_real(ud_formulas *list, double value, ud_formula *out);
undula_status ud_formula_integer(ud_formulas *list, int64_t value, ud_formula *out);
undula_status ud_formula_input(ud_formulas *list, uint32_t input, ud_formula *out);
undula_status ud_formula_bits(ud_formulas *list, uint32_t first, uint32_t count, ud_formula *out);
/* `right` is UD_NO_FORMULA for a kind of one operand. Numbers are worked out at once. */
undula_status ud_formula_combine(ud_formulas *list, ud_node_kind kind, ud_formula left,
                                 ud_formula right, ud_formula *out);

/* What a kind that keeps integers integers makes of them. A divisor must not be 0. */
uint64_t ud_node_on_integers(ud_node_kind kind, int64_t a, int64_t b);

/* What formulas read. Bit i is bit i % 64 of word i / 64. */
typedef struct ud_values {
    const double *inputs;
    const uint64_t *bits;
} ud_values;

/* Both fail on a division by zero, or on a real that is not finite. */
undula_status ud_formula_evaluate(const ud_formulas *list, ud_formula formula,
                                  const ud_values *values, ud_number *out);
undula_status ud_formula_angle(const ud_formulas *list, ud_formula formula, const ud_values *values,
                               double *out);
/* Adds `weight` times the derivative by each input to `gradient`. */
undula_status ud_formula_differentiate(const ud_formulas *list, ud_formula formula,
                                       const ud_values *values, double weight, double *gradient);
/* Sets in `read` each bit that the formula may read. */
void ud_formula_mark_bits(const ud_formulas *list, ud_formula formula, uint64_t *read);

static inline size_t ud_bit_words(size_t bits)
{
    return (bits + 63) / 64;
}

static inline bool ud_get_bit(const uint64_t *bits, size_t at)
{
    return bits[at / 64] >> at % 64 & 1;
}

static inline void ud_set_bit(uint64_t *bits, size_t at, bool value)
{
    bits[at / 64] = (bits[at / 64] & ~((uint64_t)1 << at % 64)) | (uint64_t)value << at % 64;
}

#endif
