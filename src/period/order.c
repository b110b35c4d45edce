#include "period/order.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

#define SORTED_AT_ONCE ((size_t)1 << 18)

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

typedef struct sorting {
    ud_monitor *monitor;
    size_t size;
    int (*compare)(const void *, const void *);
    char *spare; /* for half of the items */
} sorting;

static undula_status merge_sort(const sorting *s, char *items, size_t count)
{
    if (count <= SORTED_AT_ONCE) {
        qsort(items, count, s->size, s->compare);
        return ud_progress_again(s->monitor);
    }
    const size_t size = s->size, half = count / 2;
    const char *left = s->spare, *left_end = left + half * size, *end = items + count * size;
    char *right = items + half * size;
    UD_TRY(merge_sort(s, items, half));
    UD_TRY(merge_sort(s, right, count - half));
    memcpy(s->spare, items, half * size);
    for (size_t placed = 1; left < left_end; placed++, items += size) {
        bool takes_right = right < end && s->compare(right, left) < 0;
        memcpy(items, takes_right ? right : left, size);
        if (takes_right)
            right += size;
        else
            left += size;
        if (placed % SORTED_AT_ONCE == 0) UD_TRY(ud_progress_again(s->monitor));
    }
    return UNDULA_OK;
}

undula_status ud_sort(ud_monitor *monitor, void *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *))
{
    if (!monitor || count <= SORTED_AT_ONCE) {
        qsort(items, count, size, compare);
        return UNDULA_OK;
    }
    const sorting s = {monitor, size, compare, ud_alloc(count / 2, size)};
    undula_status status = s.spare ? merge_sort(&s, items, count) : UNDULA_ENOMEM;
    ud_free(s.spare);
    return status;
}

undula_status ud_sort_rising(ud_monitor *monitor, double *values, size_t count)
{
    size_t rising = 1, falling = 1;
    while (rising < count && values[rising - 1] <= values[rising]) rising++;
    while (falling < count && values[falling - 1] >= values[falling]) falling++;
    if (rising >= count) return UNDULA_OK;
    if (falling < count) return ud_sort(monitor, values, count, sizeof *values, compare_reals);
    ud_reverse(values, count);
    return UNDULA_OK;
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
