#include "circuit/formula.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Formulas are walked by recursion, and shared nodes are visited each time. */
#define MAX_DEPTH 2048
#define MAX_SIZE 1000000

undula_status ud_formulas_copy(ud_formulas *to, const ud_formulas *from)
{
    UD_TRY(ud_grow(&to->nodes, &to->capacity, from->count, sizeof *to->nodes));
    to->count = from->count;
    if (to->count) memcpy(to->nodes, from->nodes, to->count * sizeof *to->nodes);
    return UNDULA_OK;
}

void ud_formulas_free(ud_formulas *list)
{
    ud_free(list->nodes);
    *list = (ud_formulas){0};
}

/* ---- Arithmetic ---- */

static double real_of(const ud_node *node, ud_number number)
{
    return node->is_real ? number.real : (double)number.integer;
}

static double real_result(ud_node_kind kind, double a, double b)
{
    switch (kind) {
    case UD_NODE_NEGATE: return -a;
    case UD_NODE_ABS: return fabs(a);
    case UD_NODE_FLOOR: return floor(a);
    case UD_NODE_SIN: return sin(a);
    case UD_NODE_COS: return cos(a);
    case UD_NODE_TAN: return tan(a);
    case UD_NODE_ASIN: return asin(a);
    case UD_NODE_ACOS: return acos(a);
    case UD_NODE_ATAN: return atan(a);
    case UD_NODE_EXP: return exp(a);
    case UD_NODE_LOG: return log(a);
    case UD_NODE_SQRT: return sqrt(a);
    case UD_NODE_ADD: return a + b;
    case UD_NODE_SUBTRACT: return a - b;
    case UD_NODE_MULTIPLY: return a * b;
    case UD_NODE_DIVIDE: return a / b;
    case UD_NODE_MODULO: return a - b * floor(a / b);
    case UD_NODE_POWER: return pow(a, b);
    default: return a;
    }
}

static uint64_t integer_power(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t left = (uint64_t)exponent; left; left >>= 1, square *= square)
        if (left & 1) result *= square;
    return result;
}

uint64_t ud_node_on_integers(ud_node_kind kind, int64_t a, int64_t b)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (kind) {
    case UD_NODE_NEGATE: return -x;
    case UD_NODE_ABS: return a < 0 ? -x : x;
    case UD_NODE_NOT: return !x;
    case UD_NODE_POPCOUNT: return (uint64_t)__builtin_popcountll(x);
    case UD_NODE_ADD: return x + y;
    case UD_NODE_SUBTRACT: return x - y;
    case UD_NODE_MULTIPLY: return x * y;
    case UD_NODE_DIVIDE: return b == -1 ? -x : (uint64_t)(a / b);
    case UD_NODE_MODULO:
        return b == -1 ? 0 : (uint64_t)(a % b + (a % b && (a < 0) != (b < 0) ? b : 0));
    case UD_NODE_POWER: return integer_power(a, b);
    case UD_NODE_EQUAL: return a == b;
    case UD_NODE_LESS: return a < b;
    case UD_NODE_BOTH: return a && b;
    case UD_NODE_AND: return x & y;
    case UD_NODE_OR: return x | y;
    case UD_NODE_XOR: return x ^ y;
    case UD_NODE_SHIFT_LEFT: return y < 64 ? x << y : 0;
    case UD_NODE_SHIFT_RIGHT: return y < 64 ? x >> y : 0;
    default: return x;
    }
}

/* An integer that comes of reals. */
static int64_t decision(ud_node_kind kind, double a, double b)
{
    switch (kind) {
    case UD_NODE_NOT: return a == 0;
    case UD_NODE_EQUAL: return a == b;
    case UD_NODE_LESS: return a < b;
    case UD_NODE_BOTH: return a != 0 && b != 0;
    default: return (int64_t)((a < 0 ? UINT64_MAX : 1) * (uint64_t)fmod(fabs(a), 0x1p64));
    }
}

static undula_status refuse(const ud_node *node, const char *message)
{
    return ud_fail_because(UNDULA_EINVAL, node->reads_inputs ? "inputs" : "", "%s", message);
}

static undula_status work_out(const ud_formulas *list, const ud_node *node, ud_number a,
                              ud_number b, ud_number *out)
{
    const ud_node *left = &list->nodes[node->left];
    const ud_node *right = node->right == UD_NO_FORMULA ? left : &list->nodes[node->right];
    double x = real_of(left, a), y = real_of(right, b);
    if ((node->kind == UD_NODE_DIVIDE || node->kind == UD_NODE_MODULO) && y == 0)
        return refuse(node, "an expression divides by zero");
    if (node->kind == UD_NODE_BITS_OF_REAL)
        out->real = x;
    else if (node->kind == UD_NODE_REAL_OF_BITS)
        *out = a;
    else if (node->is_real)
        out->real = real_result(node->kind, x, y);
    else if (left->is_real || right->is_real)
        out->integer = decision(node->kind, x, y);
    else
        out->integer = (int64_t)ud_node_on_integers(node->kind, a.integer, b.integer);
    if (!node->is_real || isfinite(out->real)) return UNDULA_OK;
    return refuse(node, "an expression's value is not a finite number");
}

/* ---- Making them ---- */

static undula_status add_node(ud_formulas *list, ud_node node, ud_formula *out)
{
    if (list->count >= UD_NO_FORMULA)
        return ud_fail(UNDULA_ELIMIT, "the circuit has too many expressions");
    UD_TRY(ud_grow(&list->nodes, &list->capacity, list->count + 1, sizeof node));
    node.depth++;
    node.size++;
    *out = (ud_formula)list->count;
    list->nodes[list->count++] = node;
    return UNDULA_OK;
}

undula_status ud_formula_real(ud_formulas *list, double value, ud_formula *out)
{
    return add_node(list, (ud_node){.is_real = true, .number.real = value}, out);
}

undula_status ud_formula_integer(ud_formulas *list, int64_t value, ud_formula *out)
{
    return add_node(list, (ud_node){.number.integer = value}, out);
}

undula_status ud_formula_input(ud_formulas *list, uint32_t input, ud_formula *out)
{
    const ud_node node = {UD_NODE_INPUT, .is_real = true, .reads_inputs = true, .first = input};
    return add_node(list, node, out);
}

undula_status ud_formula_bits(ud_formulas *list, uint32_t first, uint32_t count, ud_formula *out)
{
    const ud_node node = {UD_NODE_BITS, .reads_bits = true, .first = first, .count = count};
    return add_node(list, node, out);
}

static bool gives_real(ud_node_kind kind, bool has_real_operand)
{
    if (kind >= UD_NODE_REAL_OF_BITS && kind <= UD_NODE_SQRT) return true;
    return has_real_operand &&
           (kind <= UD_NODE_ABS || (kind >= UD_NODE_ADD && kind <= UD_NODE_POWER));
}

undula_status ud_formula_combine(ud_formulas *list, ud_node_kind kind, ud_formula left,
                                 ud_formula right, ud_formula *out)
{
    const ud_node *a = &list->nodes[left], *b = right == UD_NO_FORMULA ? a : &list->nodes[right];
    bool has_real = a->is_real || b->is_real;
    if (has_real &&
        (kind >= UD_NODE_AND || kind == UD_NODE_POPCOUNT || kind == UD_NODE_REAL_OF_BITS))
        return ud_fail(UNDULA_EINVAL, "an operation on bits takes integers, not real numbers");
    ud_node node = {.kind = kind,
                    .is_real = gives_real(kind, has_real),
                    .reads_inputs = a->reads_inputs || b->reads_inputs,
                    .reads_bits = a->reads_bits || b->reads_bits,
                    .depth = UD_MAX(a->depth, b->depth),
                    .size = a->size + (right == UD_NO_FORMULA ? 0 : b->size),
                    .left = left,
                    .right = right};
    if (a->kind == UD_NODE_NUMBER && b->kind == UD_NODE_NUMBER) {
        ud_node folded = {.is_real = node.is_real};
        UD_TRY(work_out(list, &node, a->number, b->number, &folded.number));
        return add_node(list, folded, out);
    }
    if (node.depth >= MAX_DEPTH || node.size >= MAX_SIZE)
        return ud_fail(UNDULA_ELIMIT,
                       "an expression is over the limit of %d terms, or %d deep; shorten it",
                       MAX_SIZE, MAX_DEPTH);
    return add_node(list, node, out);
}

/* ---- Using them ---- */

/* `count` is at most 64. */
static uint64_t read_bits(const uint64_t *bits, size_t first, size_t count)
{
    if (!count) return 0;
    size_t shift = first % 64;
    uint64_t word = bits[first / 64] >> shift;
    if (shift + count > 64) word |= bits[first / 64 + 1] << (64 - shift);
    return word & UINT64_MAX >> (64 - count);
}

undula_status ud_formula_evaluate(const ud_formulas *list, ud_formula formula,
                                  const ud_values *values, ud_number *out)
{
    const ud_node *node = &list->nodes[formula];
    switch (node->kind) {
    case UD_NODE_NUMBER: *out = node->number; return UNDULA_OK;
    case UD_NODE_INPUT: out->real = values->inputs[node->first]; return UNDULA_OK;
    case UD_NODE_BITS:
        out->integer = (int64_t)read_bits(values->bits, node->first, node->count);
        return UNDULA_OK;
    default: break;
    }
    ud_number a, b = {0};
    UD_TRY(ud_formula_evaluate(list, node->left, values, &a));
    bool is_settled = node->kind == UD_NODE_BOTH && real_of(&list->nodes[node->left], a) == 0;
    if (node->right != UD_NO_FORMULA && !is_settled)
        UD_TRY(ud_formula_evaluate(list, node->right, values, &b));
    return work_out(list, node, a, b, out);
}

undula_status ud_formula_angle(const ud_formulas *list, ud_formula formula, const ud_values *values,
                               double *out)
{
    ud_number number;
    UD_TRY(ud_formula_evaluate(list, formula, values, &number));
    *out = real_of(&list->nodes[formula], number);
    return UNDULA_OK;
}

static double slope(ud_node_kind kind, double a, double b, bool by_right)
{
    switch (kind) {
    case UD_NODE_NEGATE: return -1;
    case UD_NODE_ABS: return (a > 0) - (a < 0);
    case UD_NODE_FLOOR: return 0;
    case UD_NODE_SIN: return cos(a);
    case UD_NODE_COS: return -sin(a);
    case UD_NODE_TAN: return 1 / (cos(a) * cos(a));
    case UD_NODE_ASIN: return 1 / sqrt(1 - a * a);
    case UD_NODE_ACOS: return -1 / sqrt(1 - a * a);
    case UD_NODE_ATAN: return 1 / (1 + a * a);
    case UD_NODE_EXP: return exp(a);
    case UD_NODE_LOG: return 1 / a;
    case UD_NODE_SQRT: return 0.5 / sqrt(a);
    case UD_NODE_SUBTRACT: return by_right ? -1 : 1;
    case UD_NODE_MULTIPLY: return by_right ? a : b;
    case UD_NODE_DIVIDE: return by_right ? -a / (b * b) : 1 / b;
    case UD_NODE_MODULO: return by_right ? -floor(a / b) : 1;
    case UD_NODE_POWER:
        if (by_right) return a == 0 && b > 0 ? 0 : pow(a, b) * log(a);
        return b == 0 ? 0 : b * pow(a, b - 1);
    default: return 1;
    }
}

undula_status ud_formula_differentiate(const ud_formulas *list, ud_formula formula,
                                       const ud_values *values, double weight, double *gradient)
{
    const ud_node *node = &list->nodes[formula];
    if (!node->reads_inputs) return UNDULA_OK;
    if (!node->is_real) return UNDULA_OK; /* an integer is level wherever it has a slope */
    if (!isfinite(weight)) return refuse(node, "an angle has no finite derivative at these inputs");
    if (node->kind == UD_NODE_INPUT) {
        gradient[node->first] += weight;
        return UNDULA_OK;
    }
    double a = 0, b = 0;
    /* A long sum would otherwise be worked out again at each of its terms. */
    if (node->kind != UD_NODE_ADD && node->kind != UD_NODE_SUBTRACT) {
        UD_TRY(ud_formula_angle(list, node->left, values, &a));
        if (node->right != UD_NO_FORMULA) UD_TRY(ud_formula_angle(list, node->right, values, &b));
    }
    UD_TRY(ud_formula_differentiate(list, node->left, values,
                                    weight * slope(node->kind, a, b, false), gradient));
    if (node->right == UD_NO_FORMULA) return UNDULA_OK;
    return ud_formula_differentiate(list, node->right, values,
                                    weight * slope(node->kind, a, b, true), gradient);
}

void ud_formula_mark_bits(const ud_formulas *list, ud_formula formula, uint64_t *read)
{
    if (formula == UD_NO_FORMULA || !list->nodes[formula].reads_bits) return;
    const ud_node *node = &list->nodes[formula];
    if (node->kind == UD_NODE_BITS) {
        for (uint32_t i = 0; i < node->count; i++) ud_set_bit(read, node->first + i, true);
        return;
    }
    ud_formula_mark_bits(list, node->left, read);
    ud_formula_mark_bits(list, node->right, read);
}
