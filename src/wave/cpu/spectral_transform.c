/* The shape and the constants of a plane's transform, and how a line is folded into a plane. */
#include <math.h>

#include "base/memory.h"
#include "wave/cpu/spectral_plan.h"

#define TOGETHER_BYTES 8192     /* short rows are filtered this much at once */
#define WHOLE_TWIST_BYTES 32768 /* a larger one is slower to fetch than to multiply out */
#define PAGE 4096

static size_t vectors_for(size_t count, size_t lanes)
{
    return (count + lanes - 1) / lanes;
}

/* Of transforming one point of a line, in stages of radix 8 within the first-level cache. */
static double cost_per_point(size_t size)
{
    static const struct {
        size_t radix;
        double cost;
    } stages[] = {{8, 1}, {7, 1.3}, {5, 1}, {4, 0.75}, {3, 0.7}, {2, 0.5}};
    double cost = size > 4096 ? 1.5 : size > 256 ? 0.3 : 0;
    for (size_t i = 0; i < UD_COUNT(stages); i++)
        for (; size % stages[i].radix == 0; size /= stages[i].radix) cost += stages[i].cost;
    return cost;
}

/* Besides their transforms, strips carry the medium and bundles two transpositions. */
static double cost_of_fold(size_t columns, size_t rows, size_t lanes)
{
    double strips = (double)vectors_for(columns, lanes), bundles = (double)vectors_for(rows, lanes);
    double cost = strips * (20 + (double)rows * (cost_per_point(rows) + 3)) +
                  bundles * strips * (double)lanes * (cost_per_point(columns) + 1.5);
    /* Threads share out the strips and the bundles, so a long line needs enough of both. */
    double wanted = fmin((double)(columns * rows) / 2048, 64), least = fmin(strips, bundles);
    return cost * (1 + 0.25 * fmax(wanted / least - 1, 0));
}

static size_t columns_of_fold(size_t length, size_t lanes)
{
    size_t best = 1;
    double least = INFINITY;
    for (size_t small = 1; small * small <= length; small++) {
        if (length % small != 0) continue;
        const size_t sides[] = {small, length / small};
        for (int i = 0; i < 2; i++) {
            double cost = cost_of_fold(sides[i], sides[1 - i], lanes);
            if (cost < least) least = cost, best = sides[i];
        }
    }
    return best;
}

void ud_wave_spectral_fold(const ud_wave_grid *grid, size_t lanes, size_t size[UD_WAVE_AXES])
{
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) size[axis] = grid->size[axis];
    if (grid->rank > 1) return;
    size[0] = columns_of_fold(ud_lane_fft_padded_size(grid->size[0]), lanes);
    size[1] = (grid->size[0] + size[0] - 1) / size[0];
}

ud_wave_sheet_fft ud_wave_sheet_fft_of(const ud_wave_grid *grid, const ud_wave_sheets *sheets)
{
    size_t lanes = sheets->lanes, size[] = {sheets->columns, sheets->rows, sheets->slabs};
    ud_wave_sheet_fft transform = {.grid = grid, .sheets = sheets, .is_folded = grid->rank == 1};
    if (transform.is_folded) {
        size_t length = ud_lane_fft_padded_size(grid->size[0]);
        transform.is_padded = length > grid->size[0];
        size[1] = length / size[0];
    }
    transform.modes = ud_wave_sheets_of(sheets->precision, lanes, size);
    transform.bundles = vectors_for(size[1], lanes);
    transform.point_bytes = 2 * lanes * ud_real_bytes(sheets->precision);

    size_t padded[UD_WAVE_AXES];
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        padded[axis] = ud_lane_fft_padded_size(size[axis]);
    bool abut = padded[0] == size[0] && size[0] % lanes == 0;
    transform.together = abut ? UD_MAX(TOGETHER_BYTES / (size[0] * transform.point_bytes), 1) : 1;
    size_t points = UD_MAX(transform.together * padded[0] + lanes, lanes * (padded[2] + 1));
    transform.line_points = UD_MAX(points, padded[1] > size[1] ? padded[1] : 0);
    size_t bytes = (transform.line_points + transform.together * size[0]) * transform.point_bytes;
    transform.scratch_bytes = (bytes + PAGE - 1) / PAGE * PAGE;
    return transform;
}

static bool keeps_whole_twist(const ud_wave_sheets *modes)
{
    size_t entries = modes->strips * modes->rows * modes->lanes;
    return entries * 2 * ud_real_bytes(modes->precision) <= WHOLE_TWIST_BYTES;
}

/* In complex numbers, with `radix` innermost along a strip. */
static size_t twist_entries(const ud_wave_sheets *modes, size_t radix)
{
    if (keeps_whole_twist(modes)) return modes->strips * modes->rows * modes->lanes;
    return (modes->strips * radix + modes->rows / radix) * modes->lanes +
           modes->strips * (modes->rows / radix);
}

double ud_wave_sheet_fft_bytes(const ud_wave_sheet_fft *transform)
{
    const ud_wave_sheets *modes = &transform->modes;
    double bytes = ud_lane_dft_bytes(modes->columns) + ud_lane_dft_bytes(modes->rows) +
                   ud_lane_dft_bytes(modes->slabs);
    if (!transform->is_folded) return bytes;
    size_t entries = UD_MAX(twist_entries(modes, 2), twist_entries(modes, 8));
    return bytes + (double)entries * 2 * (double)ud_real_bytes(modes->precision) +
           (double)modes->strips * sizeof(ud_lane_twist);
}

/* Writes a point of the twist: that of one mode, for the columns from `first`. Returns the sum of
 * the stretches of those within the plane. */
static double put_lanes(const ud_wave_sheets *modes, void *point, size_t mode, size_t first)
{
    double sum = 0;
    for (size_t lane = 0; lane < modes->lanes; lane++) {
        double stretch = ud_lane_put_root(point, modes->precision, lane, modes->lanes,
                                          mode * (first + lane), modes->columns * modes->rows);
        if (first + lane < modes->columns) sum += stretch;
    }
    return sum;
}

static void add_stretch(ud_lane_dft *dft, size_t first, size_t end, size_t step, double stretch)
{
    for (size_t slot = first; slot < end; slot += step) dft->stretch[slot] += 2 * stretch;
}

static void fill_whole_twists(ud_wave_sheet_fft *transform)
{
    const ud_wave_sheets *modes = &transform->modes;
    ud_lane_dft *dft = &transform->along[1];
    char *point = transform->twist_tables;
    for (size_t strip = 0; strip < modes->strips; strip++) {
        transform->twists[strip] = (ud_lane_twist){.whole = point};
        for (size_t slot = 0; slot < modes->rows; slot++, point += transform->point_bytes) {
            double sum = put_lanes(modes, point, dft->modes[slot], strip * modes->lanes);
            dft->stretch[slot] += 2 * sum / (double)modes->columns;
        }
    }
}

static void fill_factored_twists(ud_wave_sheet_fft *transform, size_t radix)
{
    const ud_wave_sheets *modes = &transform->modes;
    ud_lane_dft *dft = &transform->along[1];
    size_t blocks = modes->rows / radix, point = transform->point_bytes, lanes = modes->lanes;
    char *lanes_by_block = transform->twist_tables, *lanes_by_leg = lanes_by_block + blocks * point;
    char *by_block = lanes_by_leg + modes->strips * radix * point;
    for (size_t strip = 0; strip < modes->strips; strip++)
        transform->twists[strip] =
            (ud_lane_twist){by_block + strip * blocks * point / lanes, lanes_by_block,
                            lanes_by_leg + strip * radix * point, NULL};
    for (size_t block = 0; block < blocks; block++) {
        size_t mode = dft->modes[block * radix];
        double sum = 0, in_lanes = put_lanes(modes, lanes_by_block + block * point, mode, 0);
        for (size_t strip = 0; strip < modes->strips; strip++)
            sum += ud_lane_put_root(by_block, modes->precision, 2 * (strip * blocks + block), 1,
                                    mode * strip * lanes, modes->columns * modes->rows);
        add_stretch(dft, block * radix, (block + 1) * radix, 1,
                    sum / (double)modes->strips + in_lanes / (double)UD_MIN(lanes, modes->columns));
    }
    for (size_t leg = 0; leg < radix; leg++) {
        double sum = 0;
        for (size_t strip = 0; strip < modes->strips; strip++)
            sum += put_lanes(modes, lanes_by_leg + (strip * radix + leg) * point, leg * blocks,
                             strip * lanes);
        add_stretch(dft, leg, modes->rows, radix, sum / (double)modes->columns);
    }
}

undula_status ud_wave_sheet_fft_init(ud_wave_sheet_fft *transform, ud_isa isa)
{
    const ud_wave_sheets *modes = &transform->modes;
    const size_t size[] = {modes->columns, modes->rows, modes->slabs};
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        UD_TRY(ud_lane_dft_init(&transform->along[axis], size[axis], modes->precision, isa));
    if (!transform->is_folded || modes->rows == 1) return UNDULA_OK;
    const ud_lane_fft *fft = &transform->along[1].fft;
    size_t radix = (size_t)fft->radix[fft->stages - 1];
    transform->twists = ud_alloc(modes->strips, sizeof *transform->twists);
    transform->twist_tables =
        ud_alloc(twist_entries(modes, radix), 2 * ud_real_bytes(modes->precision));
    if (!transform->twists || !transform->twist_tables) return UNDULA_ENOMEM;
    if (keeps_whole_twist(modes))
        fill_whole_twists(transform);
    else
        fill_factored_twists(transform, radix);
    return UNDULA_OK;
}

void ud_wave_sheet_fft_free(ud_wave_sheet_fft *transform)
{
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) ud_lane_dft_free(&transform->along[axis]);
    ud_free(transform->twists);
    ud_free(transform->twist_tables);
}
