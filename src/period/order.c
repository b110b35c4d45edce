#include "period/order.h"

#include <stdlib.h>

#include "base/random.h"

static int compare_reals(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void ud_reverse(double *values, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        double kept = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = kept;
    }
}

void ud_sort_rising(double *values, size_t count)
{
    size_t rising = 1, falling = 1;
    while (rising < count && values[rising - 1] <= values[rising]) rising++;
    while (falling < count && values[falling - 1] >= values[falling]) falling++;
    if (rising >= count) return;
    if (falling >= count)
        ud_reverse(values, count);
    else
        qsort(values, count, sizeof *values, compare_reals);
}

double ud_select_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        /* At random, since gaps that drift smoothly defeat a pivot from any fixed place. */
        double share = ud_random_uniform(0, (uint64_t)low, (uint64_t)high);
        double pivot = values[low + (ptrdiff_t)(share * (double)(high - low))];
        ptrdiff_t up = low, down = high;
        while (up <= down) {
            while (values[up] < pivot) up++;
            while (pivot < values[down]) down--;
            if (up > down) break;
            double kept = values[up];
            values[up++] = values[down];
            values[down--] = kept;
        }
        if (down < rank) low = up;
        if (rank < up) high = down;
    }
    return values[rank];
}

double ud_median(double *values, size_t count)
{
    double upper = ud_select_rank(values, (ptrdiff_t)count, (ptrdiff_t)count / 2);
    if (count % 2) return upper;
    double lower = values[0];
    for (size_t i = 1; i < count / 2; i++) lower = UD_MAX(lower, values[i]);
    return lower / 2 + upper / 2;
}
