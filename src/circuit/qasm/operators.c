/* What the language's operators make of its types. */
#include "circuit/qasm/datum.h"
#include "circuit/qasm/lexer.h"

static const ud_type float_type = {.base = UD_FLOAT}, bool_type = {.base = UD_BOOL};

static bool is_stepped_angle(ud_datum value)
{
    return value.type.base == UD_ANGLE && value.type.width;
}

/* Of a stated width, and never negative. */
static bool is_pattern(ud_datum value)
{
    return value.type.base <= UD_BITS || (value.type.base != UD_INT && value.type.width);
}

static size_t words_of(ud_datum left, ud_datum right)
{
    return ud_bit_words(UD_MAX(ud_type_bits(left.type), ud_type_bits(right.type)));
}

static ud_datum negation(ud_calculator *c, ud_datum truth)
{
    return ud_datum_as(ud_datum_apply_one(c, UD_NODE_NOT, truth), UD_BOOL, 0);
}

static uint32_t register_width(ud_datum value)
{
    bool is_register = value.type.base == UD_BITS && value.type.width > 1 && value.type.width < 64;
    return is_register ? value.type.width : value.type.register_width;
}

static bool fits_register(ud_datum value, uint32_t width)
{
    return register_width(value) || (value.type.is_literal && !(value.number.integer >> width));
}

static ud_datum inherit_width(ud_datum result, ud_datum left, ud_datum right)
{
    if (result.type.base != UD_INT) return result;
    uint32_t width = UD_MAX(register_width(left), register_width(right));
    if (fits_register(left, width) && fits_register(right, width))
        result.type.register_width = width;
    return result;
}

static ud_datum as_register(ud_calculator *c, ud_datum value)
{
    if (!value.type.register_width || c->keeps_carries) return value;
    return ud_datum_wrap(c, value, (ud_type){.base = UD_BITS, .width = value.type.register_width});
}

/* ---- Comparisons ---- */

static ud_datum unsigned_less(ud_calculator *c, ud_datum left, ud_datum right)
{
    return ud_datum_apply(c, UD_NODE_LESS, ud_datum_apply_integer(c, UD_NODE_XOR, left, INT64_MIN),
                          ud_datum_apply_integer(c, UD_NODE_XOR, right, INT64_MIN));
}

/* By halves, which keeps the formula shallow at any width. */
static ud_datum compare_words(ud_calculator *c, ud_node_kind kind, const ud_datum pair[2],
                              size_t first, size_t count)
{
    if (count == 1) {
        ud_datum left = ud_datum_word(c, pair[0], first), right = ud_datum_word(c, pair[1], first);
        return kind == UD_NODE_LESS ? unsigned_less(c, left, right)
                                    : ud_datum_apply(c, kind, left, right);
    }
    size_t half = count / 2;
    ud_datum high_same = compare_words(c, UD_NODE_EQUAL, pair, first + half, count - half);
    ud_datum low = compare_words(c, kind, pair, first, half);
    ud_datum result = ud_datum_apply(c, UD_NODE_BOTH, high_same, low);
    if (kind == UD_NODE_EQUAL) return result;
    return ud_datum_apply(c, UD_NODE_OR, result,
                          compare_words(c, kind, pair, first + half, count - half));
}

static ud_datum compare(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    ud_datum result;
    if (left.type.base >= UD_ANGLE || right.type.base >= UD_ANGLE) {
        if (is_stepped_angle(left)) right = ud_datum_convert(c, right, left.type);
        if (is_stepped_angle(right)) left = ud_datum_convert(c, left, right.type);
        left = ud_datum_convert(c, left, float_type);
        result = ud_datum_apply(c, kind, left, ud_datum_convert(c, right, float_type));
    } else if ((is_pattern(left) && left.type.width >= 64) ||
               (is_pattern(right) && right.type.width >= 64)) {
        result = compare_words(c, kind, (const ud_datum[]){left, right}, 0, words_of(left, right));
    } else {
        result = ud_datum_apply(c, kind, left, right);
    }
    return ud_datum_as(result, UD_BOOL, 0);
}

/* ---- Bits ---- */

static ud_datum bitwise(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    if (kind == UD_NODE_XOR && (ud_type_is_real(left.type) || ud_type_is_real(right.type)))
        return ud_datum_refuse(c, "'^' is the exclusive or of integers; write a power with '**'");
    bool by_left = is_pattern(left) &&
                   (!is_pattern(right) || ud_type_bits(left.type) >= ud_type_bits(right.type));
    ud_datum wider = by_left ? left : right, other = by_left ? right : left;
    ud_type type = wider.type;
    /* An integer may have bits that the pattern lacks. */
    bool fits = is_pattern(other) || kind == UD_NODE_AND || type.width >= 64 ||
                (ud_datum_is_number(other) && ud_type_bits(type) < 64 &&
                 !((uint64_t)other.number.integer >> ud_type_bits(type)));
    if (!is_pattern(wider) || !fits) type = (ud_type){.base = UD_INT};
    for (size_t i = 0; i < words_of(left, right); i++) {
        ud_datum word = ud_datum_word(c, left, i);
        ud_datum_add_word(c, ud_datum_apply(c, kind, word, ud_datum_word(c, right, i)));
    }
    ud_datum result = ud_datum_of_words(c, type);
    return ud_type_is_wide(type) ? ud_datum_convert(c, result, type) : result;
}

static ud_datum shift(ud_calculator *c, ud_node_kind kind, ud_datum value, ud_datum distance)
{
    if (ud_type_is_real(value.type) || ud_type_is_real(distance.type))
        return ud_datum_refuse(c, "only integers and bits can be shifted");
    if (ud_datum_is_number(distance) && distance.number.integer < 0)
        return ud_datum_refuse(c, "a shift cannot be negative");
    if (kind == UD_NODE_SHIFT_RIGHT && value.type.base == UD_INT) { /* its sign comes in */
        ud_datum signs = ud_datum_word(c, value, 1);
        value = ud_datum_apply(c, kind, ud_datum_apply(c, UD_NODE_XOR, value, signs), distance);
        return ud_datum_apply(c, UD_NODE_XOR, value, signs);
    }
    ud_datum result = ud_datum_apply(c, kind, value, distance);
    bool keeps_width = value.type.base != UD_BOOL && value.type.width && !c->keeps_carries;
    return keeps_width ? ud_datum_wrap(c, result, value.type) : result;
}

static ud_datum count_words(ud_calculator *c, ud_datum value, size_t first, size_t count)
{
    if (count == 1) return ud_datum_apply_one(c, UD_NODE_POPCOUNT, ud_datum_word(c, value, first));
    ud_datum low = count_words(c, value, first, count / 2);
    return ud_datum_apply(c, UD_NODE_ADD, low,
                          count_words(c, value, first + count / 2, count - count / 2));
}

ud_datum ud_datum_popcount(ud_calculator *c, ud_datum value)
{
    if (value.type.base == UD_INT)
        value = ud_datum_wrap(c, value, (ud_type){.base = UD_UINT, .width = value.type.width});
    return count_words(c, value, 0, words_of(value, value));
}

ud_datum ud_datum_rotate_left(ud_calculator *c, ud_datum value, ud_datum distance)
{
    if (!is_pattern(value) || ud_type_is_real(distance.type))
        return ud_datum_refuse(c,
                               "a rotation takes bits or a uint of stated width, and an integer");
    ud_datum width = ud_datum_integer(ud_type_bits(value.type));
    ud_datum up = ud_datum_apply(c, UD_NODE_MODULO, distance, width);
    ud_datum down = ud_datum_apply(c, UD_NODE_SUBTRACT, width, up);
    ud_datum high = ud_datum_apply(c, UD_NODE_SHIFT_LEFT, value, up);
    ud_datum low = ud_datum_apply(c, UD_NODE_SHIFT_RIGHT, value, down);
    return ud_datum_wrap(c, ud_datum_apply(c, UD_NODE_OR, high, low), value.type);
}

/* ---- Arithmetic ---- */

static ud_datum on_reals(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    left = ud_datum_convert(c, left, float_type);
    return ud_datum_apply(c, kind, left, ud_datum_convert(c, right, float_type));
}

/* Sums of angles, and their multiples and parts, stay in whole steps. */
static ud_datum on_angles(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    bool by_left =
        is_stepped_angle(left) && (!is_stepped_angle(right) || left.type.width >= right.type.width);
    ud_type type = by_left ? left.type : right.type;
    ud_datum other = by_left ? right : left;
    bool is_sum = kind == UD_NODE_ADD || kind == UD_NODE_SUBTRACT;
    bool is_whole_step =
        kind == UD_NODE_MULTIPLY || (kind == UD_NODE_DIVIDE && by_left && type.width < 64);
    if (is_stepped_angle(other) && (is_sum || (kind == UD_NODE_DIVIDE && type.width < 64))) {
        left = ud_datum_convert(c, left, type);
        right = ud_datum_convert(c, right, type);
        if (!is_sum) type.base = UD_UINT;
    } else if (other.type.base > UD_INT || !is_whole_step) {
        return on_reals(c, kind, left, right);
    }
    return ud_datum_wrap(c, ud_datum_apply(c, kind, left, right), type);
}

static bool loses_remainder(ud_datum left, ud_datum right)
{
    if (!ud_datum_is_number(left) || !ud_datum_is_number(right)) return true;
    return right.number.integer && right.number.integer != -1 &&
           left.number.integer % right.number.integer;
}

/* Formulas divide with signs, so the dividend is halved first; the quotient is then 1 short at
 * most. */
static ud_datum divide_unsigned(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    ud_datum half = ud_datum_apply_integer(c, UD_NODE_SHIFT_RIGHT, left, 1);
    ud_datum is_small = negation(c, ud_datum_apply_integer(c, UD_NODE_LESS, right, 0));
    ud_datum quotient = ud_datum_apply(c, UD_NODE_DIVIDE, half, right);
    quotient = ud_datum_apply(c, UD_NODE_MULTIPLY, quotient, is_small);
    quotient = ud_datum_apply_integer(c, UD_NODE_SHIFT_LEFT, quotient, 1);
    ud_datum rest = ud_datum_apply(c, UD_NODE_SUBTRACT, left,
                                   ud_datum_apply(c, UD_NODE_MULTIPLY, quotient, right));
    quotient = ud_datum_apply(c, UD_NODE_ADD, quotient, negation(c, unsigned_less(c, rest, right)));
    rest = ud_datum_apply(c, UD_NODE_SUBTRACT, left,
                          ud_datum_apply(c, UD_NODE_MULTIPLY, quotient, right));
    return ud_datum_as(kind == UD_NODE_DIVIDE ? quotient : rest, UD_UINT, 64);
}

static bool fills_a_word(ud_datum value)
{
    return is_pattern(value) && value.type.width == 64;
}

static ud_datum arithmetic(ud_calculator *c, ud_node_kind kind, ud_datum left, ud_datum right)
{
    if (left.type.base == UD_FLOAT && right.type.base == UD_FLOAT)
        return ud_datum_apply(c, kind, left, right);
    if (is_stepped_angle(left) || is_stepped_angle(right)) return on_angles(c, kind, left, right);
    if (ud_type_is_real(left.type) || ud_type_is_real(right.type))
        return on_reals(c, kind, left, right);
    if (c->division == UD_DIVIDE_REAL && (kind == UD_NODE_DIVIDE || kind == UD_NODE_POWER))
        return on_reals(c, kind, left, right);
    if (kind == UD_NODE_POWER && ud_datum_is_number(right) && right.number.integer < 0)
        return on_reals(c, kind, left, right);
    if (kind == UD_NODE_DIVIDE && c->division == UD_DIVIDE_WARILY)
        c->has_lost_remainder |= loses_remainder(left, right);
    if ((kind == UD_NODE_DIVIDE || kind == UD_NODE_MODULO) &&
        (fills_a_word(left) || fills_a_word(right)))
        return divide_unsigned(c, kind, left, right);
    ud_datum result = ud_datum_apply(c, kind, left, right);
    if (c->keeps_carries || !is_pattern(left) || !is_pattern(right) ||
        (left.type.base != UD_UINT && UD_MAX(left.type.width, right.type.width) < 2))
        return result;
    return ud_datum_wrap(
        c, result, (ud_type){.base = UD_UINT, .width = UD_MAX(left.type.width, right.type.width)});
}

static ud_datum both(ud_calculator *c, ud_datum left, ud_datum right)
{
    if (ud_datum_is_number(left)) return left.number.integer ? right : left;
    if (ud_datum_is_number(right)) return right.number.integer ? left : right;
    return ud_datum_as(ud_datum_apply(c, UD_NODE_BOTH, left, right), UD_BOOL, 0);
}

static ud_datum logical(ud_calculator *c, int token, ud_datum left, ud_datum right)
{
    left = ud_datum_convert(c, left, bool_type);
    right = ud_datum_convert(c, right, bool_type);
    if (token == UD_TOKEN_AND) return both(c, left, right);
    left = negation(c, left);
    return negation(c, both(c, left, negation(c, right)));
}

static ud_datum operate(ud_calculator *c, int token, ud_datum left, ud_datum right)
{
    switch (token) {
    case '+': return arithmetic(c, UD_NODE_ADD, left, right);
    case '-': return arithmetic(c, UD_NODE_SUBTRACT, left, right);
    case '*': return arithmetic(c, UD_NODE_MULTIPLY, left, right);
    case '/': return arithmetic(c, UD_NODE_DIVIDE, left, right);
    case '%': return arithmetic(c, UD_NODE_MODULO, left, right);
    case UD_TOKEN_POWER: return arithmetic(c, UD_NODE_POWER, left, right);
    case '&': return bitwise(c, UD_NODE_AND, left, right);
    case '|': return bitwise(c, UD_NODE_OR, left, right);
    case '^': return bitwise(c, UD_NODE_XOR, left, right);
    case UD_TOKEN_SHIFT_LEFT: return shift(c, UD_NODE_SHIFT_LEFT, as_register(c, left), right);
    case UD_TOKEN_SHIFT_RIGHT: return shift(c, UD_NODE_SHIFT_RIGHT, left, right);
    case UD_TOKEN_EQUAL: return compare(c, UD_NODE_EQUAL, left, right);
    case UD_TOKEN_UNEQUAL: return negation(c, compare(c, UD_NODE_EQUAL, left, right));
    case '<': return compare(c, UD_NODE_LESS, left, right);
    case UD_TOKEN_AT_LEAST: return negation(c, compare(c, UD_NODE_LESS, left, right));
    case '>': return ud_datum_binary(c, '<', right, left);
    case UD_TOKEN_AT_MOST: return ud_datum_binary(c, UD_TOKEN_AT_LEAST, right, left);
    default: return logical(c, token, left, right);
    }
}

ud_datum ud_datum_binary(ud_calculator *c, int token, ud_datum left, ud_datum right)
{
    const bool is_distance =
        token == UD_TOKEN_SHIFT_LEFT || token == UD_TOKEN_SHIFT_RIGHT || token == UD_TOKEN_POWER;
    return inherit_width(operate(c, token, left, right), left, is_distance ? left : right);
}

ud_datum ud_datum_unary(ud_calculator *c, int token, ud_datum value)
{
    if (token == '+') return value;
    if (token == '!') return negation(c, ud_datum_convert(c, value, bool_type));
    if (token == '-') {
        ud_datum result = ud_datum_apply_one(c, UD_NODE_NEGATE, value);
        return is_stepped_angle(value) ? ud_datum_wrap(c, result, value.type) : result;
    }
    if (ud_type_is_real(value.type)) return ud_datum_refuse(c, "'~' takes integers or bits");
    value = as_register(c, value);
    ud_datum result = bitwise(c, UD_NODE_XOR, value, ud_datum_integer(-1));
    return ud_type_is_wide(value.type) ? result : ud_datum_wrap(c, result, value.type);
}
