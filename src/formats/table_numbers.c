#include "formats/table_numbers.h"

#include <string.h>

/* As many digits as fit in 64 bits, and the highest power of five that fits in 63. */
enum { MOST_DIGITS = 19, MOST_PLACES = 27, EXACT_PLACES = 22 };

__extension__ typedef unsigned __int128 uint128;

/* digits / 10^places, correctly rounded. */
static double divide(uint64_t digits, int places)
{
    static const double tens[EXACT_PLACES + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits >> 53 == 0 && places <= EXACT_PLACES) return (double)(int64_t)digits / tens[places];
    if (!digits) return 0;
    uint64_t fives = 1;
    for (uint64_t square = 5, left = (uint64_t)places; left; left >>= 1, square *= square)
        if (left & 1) fives *= square;
    /* A quotient of 62 or 63 bits, whose last says whether anything remained, rounds rightly. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    if (shift < 0) return (double)digits;
    uint128 dividend = (uint128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / fives);
    quotient |= (uint128)quotient * fives != dividend;
    uint64_t bits = (uint64_t)(1023 - shift - places) << 52;
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return (double)(int64_t)quotient * power_of_two;
}

static inline const char *take_digits(const char *at, const char *end, uint64_t *digits)
{
    for (; at < end && ud_is_digit(*at); at++) *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

static bool read_short(const char *at, const char *end, double *value)
{
    const char *first = at;
    uint64_t digits = 0;
    at = take_digits(at, end, &digits);
    ptrdiff_t count = at - first, places = 0;
    if (at < end && *at == '.') {
        const char *fraction = ++at;
        bool is_small = count == 1 && !digits;
        while (is_small && at < end && *at == '0') at++;
        if (is_small && at < end) count = fraction - at; /* leading zeros take no room */
        at = take_digits(at, end, &digits);
        places = at - fraction;
        count += places;
    }
    if (count < 1 || count > MOST_DIGITS) return false;
    if (end - at == 4 && ud_lower(*at) == 'e' && (at[1] == '+' || at[1] == '-')) {
        uint64_t power = 0;
        bool is_negative = at[1] == '-';
        at = take_digits(at + 2, end, &power);
        places += is_negative ? (ptrdiff_t)power : -(ptrdiff_t)power;
    }
    if (at != end || places < 0 || places > MOST_PLACES) return false;
    *value = divide(digits, (int)places);
    return true;
}

bool ud_cell_is_number(ud_cell cell, double *value)
{
    if (!cell.length) return false;
    const char *end = cell.text + cell.length;
    bool is_negative = *cell.text == '-';
    if (!read_short(cell.text + is_negative, end, value))
        return ud_scan_real(cell.text, end, value) == end;
    if (is_negative) *value = -*value;
    return true;
}
