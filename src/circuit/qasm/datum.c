#include "circuit/qasm/datum.h"

#include <math.h>

/* The most steps of an angle that a real can be turned into without overflow. */
#define FINEST_ANGLE_BITS 62

ud_datum ud_datum_fail(ud_calculator *c, undula_status status)
{
    if (!c->trouble) c->trouble = status;
    return ud_datum_integer(0);
}

/* ---- Plain integers and reals ---- */

static ud_datum of_node(const ud_formulas *list, ud_formula formula)
{
    const ud_node *node = &list->nodes[formula];
    ud_datum value = {{.base = node->is_real ? UD_FLOAT : UD_INT}, formula, {0}};
    if (node->kind != UD_NODE_NUMBER) return value;
    value.formula = UD_NO_FORMULA;
    value.number = node->number;
    return value;
}

ud_datum ud_datum_of_formula(const ud_calculator *c, ud_formula formula)
{
    return c->trouble ? ud_datum_integer(0) : of_node(c->formulas, formula);
}

static ud_formula formula_in(ud_calculator *c, ud_formulas *list, ud_datum value)
{
    ud_formula formula = value.formula;
    if (formula == UD_NO_FORMULA && !c->trouble)
        c->trouble = ud_type_is_real(value.type)
                         ? ud_formula_real(list, value.number.real, &formula)
                         : ud_formula_integer(list, value.number.integer, &formula);
    return formula;
}

ud_formula ud_datum_formula(ud_calculator *c, ud_datum value)
{
    return formula_in(c, c->formulas, value);
}

bool ud_datum_reads_bits(const ud_calculator *c, ud_datum value)
{
    return value.formula != UD_NO_FORMULA && c->formulas->nodes[value.formula].reads_bits;
}

static ud_datum refuse_not_finite(ud_calculator *c)
{
    return ud_datum_refuse(c, "the result is not a finite number; look for a division by zero, an "
                              "overflow, or a root or logarithm of a negative number");
}

static double real_of(ud_datum value)
{
    return ud_type_is_real(value.type) ? value.number.real : (double)value.number.integer;
}

/* Nearly all the arithmetic in a large file, which need not go through a formula. */
static ud_datum work_out_reals(ud_calculator *c, ud_node_kind kind, double left, double right)
{
    double result = kind == UD_NODE_MULTIPLY ? left * right
                    : kind == UD_NODE_DIVIDE ? left / right
                    : kind == UD_NODE_ADD    ? left + right
                                             : left - right;
    return isfinite(result) ? ud_datum_real(result) : refuse_not_finite(c);
}

static ud_datum combine(ud_calculator *c, ud_node_kind kind, ud_datum left, const ud_datum *right)
{
    if (ud_type_is_wide(left.type) || (right && ud_type_is_wide(right->type)))
        return ud_datum_refuse(c, "arithmetic and shifts are not supported on more than 64 bits");
    bool is_known = left.formula == UD_NO_FORMULA && (!right || right->formula == UD_NO_FORMULA);
    ud_formulas *list = is_known ? &c->scratch : c->formulas;
    c->scratch.count = 0;
    ud_formula first = formula_in(c, list, left), result = 0;
    ud_formula second = right ? formula_in(c, list, *right) : UD_NO_FORMULA;
    if (c->trouble) return ud_datum_integer(0);
    undula_status status = ud_formula_combine(list, kind, first, second, &result);
    if (status && (status != UNDULA_EINVAL || !is_known)) return ud_datum_fail(c, status);
    if (status || (is_known && list->nodes[result].kind != UD_NODE_NUMBER))
        return refuse_not_finite(c);
    return of_node(list, result);
}

ud_datum ud_datum_apply(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    if (ud_datum_is_number(left) && ud_datum_is_number(right)) {
        bool has_real = ud_type_is_real(left.type) || ud_type_is_real(right.type);
        if (has_real && kind <= UD_NODE_DIVIDE)
            return work_out_reals(c, kind, real_of(left), real_of(right));
        int64_t a = left.number.integer, b = right.number.integer;
        if (!has_real && (b || (kind != UD_NODE_DIVIDE && kind != UD_NODE_MODULO)))
            return ud_datum_integer((int64_t)ud_node_on_integers(kind, a, b));
    }
    return combine(c, kind, left, &right);
}

ud_datum ud_datum_apply_one(ud_calculator *c, ud_node_kind kind, ud_datum value)
{
    if (ud_datum_is_number(value)) {
        if (kind == UD_NODE_TO_REAL) return ud_datum_real(real_of(value));
        if (kind == UD_NODE_NOT) return ud_datum_integer(real_of(value) == 0);
        if (kind == UD_NODE_NEGATE && ud_type_is_real(value.type))
            return ud_datum_real(-value.number.real);
    }
    return combine(c, kind, value, NULL);
}

ud_datum ud_datum_apply_integer(ud_calculator *c, ud_node_kind kind, ud_datum left, int64_t right)
{
    if (!right && (kind == UD_NODE_SHIFT_LEFT || kind == UD_NODE_SHIFT_RIGHT)) return left;
    return ud_datum_apply(c, kind, left, ud_datum_integer(right));
}

ud_datum ud_datum_substitute(ud_calculator *c, const ud_formulas *from, ud_formula formula,
                             const ud_datum *inputs)
{
    const ud_node *node = &from->nodes[formula];
    if (node->kind == UD_NODE_NUMBER) return of_node(from, formula);
    if (node->kind == UD_NODE_INPUT) return inputs[node->first];
    ud_datum left = ud_datum_substitute(c, from, node->left, inputs);
    if (node->kind < UD_NODE_ADD) return ud_datum_apply_one(c, node->kind, left);
    return ud_datum_apply(c, node->kind, left, ud_datum_substitute(c, from, node->right, inputs));
}

/* ---- Wide values ---- */

ud_datum ud_datum_word(ud_calculator *c, ud_datum value, size_t index)
{
    if (c->trouble) return ud_datum_integer(0);
    if (ud_type_is_real(value.type)) return ud_datum_refuse(c, "a real number has no bits to use");
    if (ud_type_is_wide(value.type))
        return index < ud_bit_words(value.type.width)
                   ? c->words.items[(size_t)value.number.integer + index]
                   : ud_datum_integer(0);
    if (!index) return value;
    if (value.type.base != UD_INT) return ud_datum_integer(0);
    return ud_datum_apply_one(c, UD_NODE_NEGATE, ud_datum_apply_integer(c, UD_NODE_LESS, value, 0));
}

void ud_datum_add_word(ud_calculator *c, ud_datum word)
{
    word.type = (ud_type){.base = UD_UINT, .width = 64};
    if (!c->trouble) c->trouble = UD_LIST_ADD(c->words, &word, 1);
}

ud_datum ud_datum_of_words(ud_calculator *c, ud_type type)
{
    if (c->trouble) return ud_datum_integer(0);
    ud_datum value = ud_type_is_wide(type)
                         ? ud_datum_integer((int64_t)(c->words.count - ud_bit_words(type.width)))
                         : c->words.items[--c->words.count];
    value.type = type;
    return value;
}

static ud_datum resize_wide(ud_calculator *c, ud_datum value, ud_type type)
{
    for (uint32_t done = 0; done < type.width; done += 64) {
        const ud_type part = {.base = UD_UINT, .width = UD_MIN(type.width - done, 64)};
        ud_datum_add_word(c, ud_datum_wrap(c, ud_datum_word(c, value, done / 64), part));
    }
    return ud_datum_of_words(c, type);
}

/* ---- Types ---- */

ud_datum ud_datum_wrap(ud_calculator *c, ud_datum value, ud_type type)
{
    uint32_t bits = ud_type_bits(type);
    if (bits < 64) {
        int64_t sign = (int64_t)1 << (bits - 1);
        value = ud_datum_apply_integer(c, UD_NODE_AND, value, sign - 1 + sign);
        if (type.base == UD_INT) {
            value = ud_datum_apply_integer(c, UD_NODE_XOR, value, sign);
            value = ud_datum_apply_integer(c, UD_NODE_SUBTRACT, value, sign);
        }
    }
    value.type = type;
    return value;
}

static ud_datum scale(ud_calculator *c, ud_datum value, double factor)
{
    return ud_datum_apply(c, UD_NODE_MULTIPLY, value, ud_datum_real(factor));
}

static ud_datum to_real(ud_calculator *c, ud_datum value)
{
    if (ud_type_is_real(value.type)) return ud_datum_as(value, UD_FLOAT, 0);
    ud_datum real;
    if (value.type.base == UD_INT || value.type.width != 64) {
        real = ud_datum_apply_one(c, UD_NODE_TO_REAL, value);
    } else { /* its top bit is no sign */
        real = scale(c, ud_datum_apply_integer(c, UD_NODE_SHIFT_RIGHT, value, 1), 2);
        real =
            ud_datum_apply(c, UD_NODE_ADD, real, ud_datum_apply_integer(c, UD_NODE_AND, value, 1));
    }
    if (value.type.base != UD_ANGLE) return real;
    return scale(c, real, ldexp(2 * UD_QASM_PI, -(int)value.type.width));
}

/* Of a real that is not negative. A tie goes to the even side. */
static ud_datum nearest_integer(ud_calculator *c, ud_datum value)
{
    ud_datum pairs = ud_datum_apply_one(c, UD_NODE_TO_INTEGER, scale(c, value, 0.5));
    ud_datum rest = ud_datum_apply(c, UD_NODE_MODULO, value, ud_datum_real(2));
    ud_datum odd = ud_datum_apply(c, UD_NODE_LESS, ud_datum_real(0.5), rest);
    ud_datum next = ud_datum_apply(c, UD_NODE_LESS, ud_datum_real(nextafter(1.5, 0)), rest);
    return ud_datum_apply(c, UD_NODE_ADD, ud_datum_apply_integer(c, UD_NODE_SHIFT_LEFT, pairs, 1),
                          ud_datum_apply(c, UD_NODE_ADD, odd, next));
}

/* Takes the nearest step. */
static ud_datum to_angle(ud_calculator *c, ud_datum value, ud_type type)
{
    const ud_datum turn = ud_datum_real(2 * UD_QASM_PI);
    if (type.width && (value.type.base == UD_BITS ||
                       (value.type.base == UD_ANGLE && value.type.width == type.width)))
        return ud_datum_wrap(c, ud_datum_word(c, value, 0), type);
    value = ud_datum_apply(c, UD_NODE_MODULO, to_real(c, value), turn);
    if (!type.width) return ud_datum_as(value, UD_ANGLE, 0);
    int bits = UD_MIN((int)type.width, FINEST_ANGLE_BITS);
    value = scale(c, ud_datum_apply(c, UD_NODE_DIVIDE, value, turn), ldexp(1, bits));
    value = nearest_integer(c, value);
    value = ud_datum_apply_integer(c, UD_NODE_SHIFT_LEFT, value, (int)type.width - bits);
    return ud_datum_wrap(c, value, type);
}

static ud_datum to_bool(ud_calculator *c, ud_datum value)
{
    if (ud_type_is_wide(value.type)) value = ud_datum_popcount(c, value);
    if (ud_type_bits(value.type) > 1 || value.type.base == UD_INT)
        value =
            ud_datum_apply_one(c, UD_NODE_NOT, ud_datum_apply_integer(c, UD_NODE_EQUAL, value, 0));
    return ud_datum_as(value, UD_BOOL, 0);
}

static bool holds(ud_type outer, ud_type inner)
{
    if (inner.base == UD_INT && outer.base != UD_INT) return false;
    return ud_type_bits(inner) + (outer.base == UD_INT && inner.base != UD_INT) <=
           ud_type_bits(outer);
}

ud_datum ud_datum_convert(ud_calculator *c, ud_datum value, ud_type type)
{
    if (type.base == UD_FLOAT) return to_real(c, value);
    if (type.base == UD_ANGLE) return to_angle(c, value, type);
    if (type.base == UD_BOOL) return to_bool(c, value);
    if (ud_type_is_real(value.type)) value = ud_datum_apply_one(c, UD_NODE_TO_INTEGER, value);
    if (ud_type_is_wide(type)) return resize_wide(c, value, type);
    value = ud_datum_word(c, value, 0);
    if (holds(type, value.type)) return ud_datum_as(value, type.base, type.width);
    return ud_datum_wrap(c, value, type);
}
