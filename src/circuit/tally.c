#include "circuit/tally.h"

#include "circuit/lottery.h"

/* The value that would be at `rank` if they were in falling order, by Hoare's selection. */
static double select_value(double *values, size_t count, size_t rank)
{
    for (size_t low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (ud_seed_after(low, high) >> 1) % (high - low)];
        size_t i = low, j = high;
        for (;; i++, j--) {
            while (values[i] > pivot) i++;
            while (values[j] < pivot) j--;
            if (i >= j) break;
            double first = values[i];
            values[i] = values[j];
            values[j] = first;
        }
        if (rank <= j)
            high = j;
        else
            low = j + 1;
    }
    return values[rank];
}

undula_status ud_tally_keep_likeliest(ud_tally *tally, size_t most, double *least)
{
    if (tally->count <= most) return UNDULA_OK;
    double *amounts = ud_alloc(tally->count, sizeof *amounts);
    if (!amounts) return UNDULA_ENOMEM;
    for (size_t i = 0; i < tally->count; i++) amounts[i] = tally->items[i].amount;
    *least = select_value(amounts, tally->count, most - 1);
    ud_free(amounts);

    size_t equals = most, kept = 0;
    for (size_t i = 0; i < tally->count; i++) equals -= tally->items[i].amount > *least;
    for (size_t i = 0; i < tally->count; i++) {
        bool is_equal = equals && tally->items[i].amount == *least;
        equals -= is_equal;
        if (is_equal || tally->items[i].amount > *least) tally->items[kept++] = tally->items[i];
    }
    tally->count = kept;
    return UNDULA_OK;
}

undula_status ud_check_total(double total)
{
    if (total > 0x1p-60 && total < 0x1p60) return UNDULA_OK;
    return ud_fail(UNDULA_EFAILED,
                   "the probabilities add up to %g, not 1; use double precision or another backend",
                   total);
}
