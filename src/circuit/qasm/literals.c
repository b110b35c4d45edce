/* Numbers, durations and strings of bits. */
#include <math.h>

#include "circuit/qasm/expression.h"
#include "formats/table_numbers.h"

#define SAFE_DIGITS 18 /* that any 64-bit integer holds */

static undula_status read_grouped_real(const ud_token *token, double *value)
{
    ud_text plain = {0};
    for (size_t i = 0; i < token->length; i++)
        if (token->text[i] != '_') ud_text_append(&plain, token->text + i, 1);
    undula_status status = ud_text_status(&plain);
    if (!status) ud_scan_real(plain.data, plain.data + plain.length, value);
    ud_text_free(&plain);
    return status;
}

static inline undula_status read_real(const ud_reader *r, const ud_token *token, ud_datum *value)
{
    *value = ud_datum_real(0);
    if (!ud_cell_is_number((ud_cell){token->text, token->length}, &value->number.real))
        UD_TRY(read_grouped_real(token, &value->number.real));
    if (isfinite(value->number.real)) return UNDULA_OK;
    return ud_qasm_fail(r, token->text, "%s is not a finite number", ud_token_label(token).text);
}

/* Multiplies the number that the words from `first` on make up, and adds to it. */
static void scale_words(ud_calculator *c, size_t first, uint32_t factor, uint64_t carry)
{
    for (size_t i = first; i < c->words.count; i++) {
        int64_t *word = &c->words.items[i].number.integer;
        uint64_t low = ((uint64_t)*word & UINT32_MAX) * factor + carry;
        uint64_t high = ((uint64_t)*word >> 32) * factor + (low >> 32);
        *word = (int64_t)(high << 32 | (low & UINT32_MAX));
        carry = high >> 32;
    }
    if (carry) ud_datum_add_word(c, ud_datum_integer((int64_t)carry));
}

static uint32_t digit_value(char digit)
{
    if (ud_is_digit(digit)) return (uint32_t)(digit - '0');
    digit = ud_lower(digit);
    return digit >= 'a' && digit <= 'f' ? (uint32_t)(digit - 'a' + 10) : UINT32_MAX;
}

/* Leaves the number as words, and counts its digits. */
static undula_status read_digits(ud_reader *r, const char *at, const char *end, uint32_t radix,
                                 size_t *digits)
{
    ud_calculator *c = &r->calculator;
    const ud_token *token = &r->lexer.token;
    size_t first = c->words.count;
    ud_datum_add_word(c, ud_datum_integer(0));
    for (*digits = 0; at < end;) {
        uint32_t factor = 1, part = 0;
        for (; at < end && factor <= UINT32_MAX / radix; at++) {
            if (*at == '_') continue;
            if (digit_value(*at) >= radix)
                return ud_qasm_fail(r, at, "%s is no number in base %u", ud_token_label(token).text,
                                    radix);
            part = part * radix + digit_value(*at);
            factor *= radix;
            ++*digits;
        }
        scale_words(c, first, factor, part);
        if (*digits > UD_CIRCUIT_MAX_BITS ||
            c->words.count - first > ud_bit_words(UD_CIRCUIT_MAX_BITS))
            return ud_qasm_over_limit(r, token->text, "this number is over the limit of %d bits",
                                      UD_CIRCUIT_MAX_BITS);
        UD_TRY(ud_qasm_tick(r));
    }
    if (*digits) return c->trouble;
    return ud_qasm_fail(r, token->text, "%s has no digits", ud_token_label(token).text);
}

static undula_status read_long_integer(ud_reader *r, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    const ud_token *token = &r->lexer.token;
    int mark = token->length > 1 ? ud_lower(token->text[1]) : '0';
    uint32_t radix = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
    size_t first = c->words.count, digits = 0;
    UD_TRY(read_digits(r, token->text + (radix == 10 ? 0 : 2), token->text + token->length, radix,
                       &digits));
    *value = ud_datum_of_words(
        c, (ud_type){.base = UD_UINT, .width = 64 * (uint32_t)(c->words.count - first)});
    if (!ud_type_is_wide(value->type) && value->number.integer >= 0)
        value->type = (ud_type){.base = UD_INT};
    else if (radix == 10 && c->division != UD_DIVIDE_WHOLE)
        return read_real(r, token, value);
    return UNDULA_OK;
}

static undula_status read_integer(ud_reader *r, ud_datum *value)
{
    const ud_token *token = &r->lexer.token;
    if (token->length > SAFE_DIGITS) return read_long_integer(r, value);
    int64_t sum = 0;
    for (size_t i = 0; i < token->length; i++) {
        if (!ud_is_digit(token->text[i])) return read_long_integer(r, value);
        sum = 10 * sum + (token->text[i] - '0');
    }
    *value = r->caret_is_power ? ud_datum_real((double)sum) : ud_datum_integer(sum);
    value->type.is_literal = !r->caret_is_power;
    return UNDULA_OK;
}

static undula_status apply_unit(ud_reader *r, const char *at, ud_datum *value)
{
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"dt", 1 / UD_QASM_DT}, {"ns", 1e9}, {"us", 1e6}, {"\xC2\xB5s", 1e6},
                 {"\xCE\xBCs", 1e6},     {"ms", 1e3}, {"s", 1}};
    if (ud_token_is(&r->lexer.token, "im"))
        return ud_qasm_fail(r, at, "complex numbers are not supported");
    for (size_t i = 0; i < UD_COUNT(units); i++) {
        if (!ud_token_is(&r->lexer.token, units[i].name)) continue;
        *value = ud_datum_binary(&r->calculator, '/', *value, ud_datum_real(units[i].per_second));
        UD_TRY(ud_qasm_settle(r, at));
        UD_TRY(ud_qasm_advance(r));
        if (at > r->lexer.begin && at[-1] == '[' && ud_qasm_next(r) == ']') break; /* it is alone */
        *(i ? &r->has_seconds : &r->has_dt) = true;
        if (r->has_seconds && r->has_dt)
            ud_qasm_notice(r, UD_NOTICE_UNITS, at,
                           "dt has no known length, so a sum or a comparison of durations in dt "
                           "and in seconds takes the seconds as nothing");
        break;
    }
    return UNDULA_OK;
}

undula_status ud_qasm_number(ud_reader *r, ud_datum *value)
{
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_next(r) == UD_TOKEN_REAL ? read_real(r, &r->lexer.token, value)
                                            : read_integer(r, value));
    UD_TRY(ud_qasm_advance(r));
    return ud_qasm_next(r) == UD_TOKEN_NAME ? apply_unit(r, at, value) : UNDULA_OK;
}

undula_status ud_qasm_bit_string(ud_reader *r, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    const ud_token *token = &r->lexer.token;
    size_t first = c->words.count, digits = 0;
    UD_TRY(read_digits(r, token->text + 1, token->text + token->length - 1, 2, &digits));
    while (!c->trouble && c->words.count - first < ud_bit_words(digits))
        ud_datum_add_word(c, ud_datum_integer(0));
    *value = ud_datum_of_words(c, (ud_type){.base = UD_BITS, .width = (uint32_t)digits});
    UD_TRY(c->trouble);
    return ud_qasm_advance(r);
}
