/* What the host and the device share of Hippke and Heller's search.
 *
 * A window's fit needs three sums over its points, each weighted by the template or its square.
 * Summed by parts, each is a combination of the folded series' running sums. So the running sums'
 * highs and lows over stretches of 2^level points, a pyramid, bound all three for a block of that
 * many starts at once, in a few terms: the taps. Only blocks that could hold the best fit are
 * searched, and the answer is that of searching all. */
#ifndef UD_PERIOD_HIPPKE_PARAMS_H
#define UD_PERIOD_HIPPKE_PARAMS_H

#include "runtime/kernel_types.h"

/* The series: dips, dips x weights, and weights less 1. */
#define UD_HIPPKE_DIPS 0
#define UD_HIPPKE_SIGNAL 1
#define UD_HIPPKE_WEIGHT 2
#define UD_HIPPKE_SERIES 3

#define UD_HIPPKE_LEVELS 24
#define UD_HIPPKE_BLOCK_PADDING 64

/* Level 0 has a row of running sums for each series. The others have a row of highs and then one of
 * lows, where place b covers the running sums from b 2^level to (b + 2) 2^level - 2. */
typedef struct ud_hippke_level {
    u32 start, pitch, length, unused;
} ud_hippke_level;

typedef struct ud_hippke_tap {
    u32 at; /* in the pyramid, for block 0 */
    float factor;
} ud_hippke_tap;

typedef struct ud_hippke_width {
    u32 points, stride; /* a window's, and from one start to the next */
    u32 first_shape;
    u32 level, blocks;
    u32 first_block; /* among those of all widths, each padded */
    /* With its taps, each base bounds a sum: the depth and the signal from above, and the weight
     * from below. */
    u32 first_tap[UD_HIPPKE_SERIES + 1];
    float base[UD_HIPPKE_SERIES];
    float area; /* a window's summed dip, over this, is its depth */
} ud_hippke_width;

/* In a curve's table on the device, it follows the periods. Places count 16 bytes from the table's
 * start. */
typedef struct ud_hippke_table {
    ud_scalar least_dip;
    u32 ranges_at, widths_at, taps_at, shapes_at;
    u32 level_count, pyramid_words, block_count, unused[3];
    ud_hippke_level levels[UD_HIPPKE_LEVELS];
} ud_hippke_table;

/* The widths that suit a period. */
typedef struct ud_hippke_range {
    u32 first, end;
} ud_hippke_range;

#endif
