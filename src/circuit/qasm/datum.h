/* Classical values while a program is read: a number if it is known by then, or else a formula. */
#ifndef UD_CIRCUIT_QASM_DATUM_H
#define UD_CIRCUIT_QASM_DATUM_H

#include "circuit/model.h"

#define UD_QASM_PI 3.14159265358979323846

typedef enum ud_base { UD_BOOL, UD_BITS, UD_UINT, UD_INT, UD_ANGLE, UD_FLOAT } ud_base;

typedef struct ud_type {
    unsigned base : 3;
    unsigned width : 21; /* 0 where none was stated */
    /* Of an integer made of a register and literals. Qiskit gives such literals the register's
     * width but does not write it, and '~' and '<<' need it. */
    unsigned register_width : 7, is_literal : 1;
} ud_type;

/* An angle with a width is a whole number of its steps; one without is a real. A value wider than
 * 64 bits is a run of its calculator's `words`, the lowest first, which starts at `number`. */
typedef struct ud_datum {
    ud_type type;
    ud_formula formula; /* or UD_NO_FORMULA */
    ud_number number;
} ud_datum;

/* What is made of an integer divided by an integer. */
typedef enum ud_division {
    UD_DIVIDE_WHOLE,
    UD_DIVIDE_WARILY, /* the same, but a lost remainder is worth a notice */
    UD_DIVIDE_REAL
} ud_division;

/* After a failure, results mean nothing until `trouble` is cleared. */
typedef struct ud_calculator {
    ud_formulas *formulas; /* where new ones go */
    ud_formulas scratch;
    UD_LIST(ud_datum) words;
    ud_division division;
    bool has_lost_remainder;
    bool keeps_carries; /* a result may be wider than its operands, as in tket */
    undula_status trouble;
} ud_calculator;

static inline ud_datum ud_datum_integer(int64_t value)
{
    return (ud_datum){{.base = UD_INT}, UD_NO_FORMULA, {.integer = value}};
}

static inline ud_datum ud_datum_real(double value)
{
    return (ud_datum){{.base = UD_FLOAT}, UD_NO_FORMULA, {.real = value}};
}

static inline ud_datum ud_datum_as(ud_datum value, ud_base base, uint32_t width)
{
    value.type = (ud_type){.base = base, .width = width};
    return value;
}

static inline bool ud_type_is_real(ud_type type)
{
    return type.base == UD_FLOAT || (type.base == UD_ANGLE && !type.width);
}

static inline bool ud_type_is_wide(ud_type type)
{
    return type.width > 64;
}

static inline uint32_t ud_type_bits(ud_type type)
{
    if (type.width) return type.width;
    return type.base <= UD_BITS ? 1 : 64;
}

static inline bool ud_datum_is_number(ud_datum value)
{
    return value.formula == UD_NO_FORMULA && !ud_type_is_wide(value.type);
}

/* Keeps the first failure, and returns a stand-in for the result. */
ud_datum ud_datum_fail(ud_calculator *c, undula_status status);
#define ud_datum_refuse(c, ...) \
    ud_datum_fail(c, (c)->trouble ? (c)->trouble : ud_fail(UNDULA_EINVAL, __VA_ARGS__))

/* ---- Plain integers and reals, as formulas have them ---- */

ud_datum ud_datum_of_formula(const ud_calculator *c, ud_formula formula);
ud_formula ud_datum_formula(ud_calculator *c, ud_datum value);
bool ud_datum_reads_bits(const ud_calculator *c, ud_datum value);
ud_datum ud_datum_apply(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right);
ud_datum ud_datum_apply_one(ud_calculator *c, ud_node_kind kind, ud_datum value);
ud_datum ud_datum_apply_integer(ud_calculator *c, ud_node_kind kind, ud_datum left, int64_t right);
/* A formula of `from`, with `inputs` in the place of its inputs. */
ud_datum ud_datum_substitute(ud_calculator *c, const ud_formulas *from, ud_formula formula,
                             const ud_datum *inputs);

/* ---- Types ---- */

/* Cuts an integer to the type's width. */
ud_datum ud_datum_wrap(ud_calculator *c, ud_datum value, ud_type type);
ud_datum ud_datum_convert(ud_calculator *c, ud_datum value, ud_type type);
/* Word `index` of a value of any width. */
ud_datum ud_datum_word(ud_calculator *c, ud_datum value, size_t index);
void ud_datum_add_word(ud_calculator *c, ud_datum word);
/* The value that the words added last make up. */
ud_datum ud_datum_of_words(ud_calculator *c, ud_type type);

/* ---- The language's operators, named by their tokens ---- */

ud_datum ud_datum_unary(ud_calculator *c, int token, ud_datum value);
ud_datum ud_datum_binary(ud_calculator *c, int token, ud_datum left, ud_datum right);
ud_datum ud_datum_popcount(ud_calculator *c, ud_datum value);
ud_datum ud_datum_rotate_left(ud_calculator *c, ud_datum value, ud_datum distance);

#endif
