/* PDM's theta from folded sums, with a trial in each lane. */
#include "base/simd.h"
#include "period/fold/fold_loops.h"
#include "period/fold/pdm.h"

/* Of numbers below 2^52. Most processors have no instruction for this. */
UD_INLINE f64_vec to_doubles(u64_vec whole)
{
    return (f64_vec)(whole | 0x4330000000000000) - 0x1p52;
}

UD_INLINE u64_vec cell_at(const u64 *table, size_t cell)
{
    return *(const u64_vec *)(table + cell * UD_FOLD_TRIALS);
}

static void score_lanes(const ud_pdm_problem *problem, const u64 *table, double *power)
{
    const size_t cells = problem->shape.cells, covers = problem->shape.covers;
    const unsigned count_bits = problem->packing.count_bits;
    const u64 count_mask = ((u64)1 << count_bits) - 1;
    const double bias = (double)((u64)1 << (63 - count_bits)); /* keeps the sums positive */

    /* A bin is `covers` cells in a row, and each cell ends one. */
    u64_vec empties = {0}, bin = empties + ((u64)1 << 63);
    for (size_t cell = cells - covers; cell < cells; cell++) bin += cell_at(table, cell);
    f64_vec between = {0};
    for (size_t cell = 0; cell < cells; cell++) {
        size_t leaving = cell < covers ? cell + cells - covers : cell - covers;
        bin += cell_at(table, cell) - cell_at(table, leaving);
        u64_vec count = bin & count_mask, is_empty = (count - 1) >> 63;
        f64_vec sum = to_doubles(bin >> count_bits) - bias;
        between += sum * sum / to_doubles(count + is_empty);
        empties += is_empty;
    }
    between *= problem->packing.quantum * problem->packing.quantum;
    f64_vec filled = to_doubles(cells - empties);
    for (int lane = 0; lane < UD_WIDE_LANES; lane++)
        power[lane] = ud_pdm_theta(problem->curve->info.count, covers, between[lane], filled[lane]);
}

static void score(const void *problem, const u64 *table, double power[UD_FOLD_TRIALS])
{
    for (int i = 0; i < UD_FOLD_TRIALS; i += UD_WIDE_LANES)
        score_lanes(problem, table + i, power + i);
}

const ud_pdm_loops UD_VARIANT(ud_pdm_cpu) = {score};
