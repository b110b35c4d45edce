/* Sums over planes. A plane is cut into pieces that depend on its shape alone, and those into short
 * blocks, so the order of the terms is the same on any number of threads and rounding stays small.
 */
#include "base/memory.h"
#include "wave/cpu/state.h"

#define BLOCK 256 /* points of sheets.h */
#define BLOCKS_PER_PIECE 16

typedef struct piece_sums {
    long double total, first[UD_WAVE_AXES], second[UD_WAVE_AXES], rim[UD_WAVE_AXES];
    double peak;
    size_t peak_block, peak_lane;
} piece_sums;

typedef struct block {
    size_t slab, strip, row, count;
    size_t offset;
} block;

typedef struct summing {
    const ud_wave_cpu *cpu;
    const ud_wave_planes *x, *y;
    void *pieces;
} summing;

static size_t blocks_in_strip(const ud_wave_sheets *sheets)
{
    return (sheets->rows + BLOCK - 1) / BLOCK;
}

static size_t block_count(const ud_wave_sheets *sheets)
{
    return sheets->slabs * sheets->strips * blocks_in_strip(sheets);
}

static size_t blocks_in_piece(const ud_wave_sheets *sheets)
{
    return BLOCKS_PER_PIECE * (BLOCK / UD_MIN(BLOCK, sheets->rows));
}

static size_t piece_count(const ud_wave_sheets *sheets)
{
    return (block_count(sheets) + blocks_in_piece(sheets) - 1) / blocks_in_piece(sheets);
}

static block block_at(const ud_wave_sheets *sheets, size_t number)
{
    size_t strip = number / blocks_in_strip(sheets), row = number % blocks_in_strip(sheets) * BLOCK;
    block at = {strip / sheets->strips, strip % sheets->strips, row,
                .count = UD_MIN(BLOCK, sheets->rows - row)};
    at.offset = at.slab * sheets->slab_pitch + at.strip * sheets->strip_pitch + row;
    return at;
}

/* Pieces are numbered through all planes, and blocks within one. */
static size_t piece_blocks(const ud_wave_sheets *sheets, size_t piece, size_t *end)
{
    size_t first = piece % piece_count(sheets) * blocks_in_piece(sheets);
    *end = UD_MIN(first + blocks_in_piece(sheets), block_count(sheets));
    return first;
}

double ud_wave_cpu_sums_bytes(const ud_wave_cpu *cpu)
{
    return (double)ud_wave_plane_count(&cpu->setting->shape) * (double)piece_count(&cpu->sheets) *
           sizeof(piece_sums);
}

/* The caller frees job->pieces, whatever the status. */
static undula_status sum_pieces(summing *job, size_t piece_bytes, ud_wave_cpu_work work)
{
    const ud_wave_shape *shape = &job->cpu->setting->shape;
    size_t pieces = piece_count(&job->cpu->sheets), count = ud_wave_plane_count(shape) * pieces;
    job->pieces = ud_alloc_zeroed(count, piece_bytes);
    if (!job->pieces) return UNDULA_ENOMEM;
    return ud_wave_cpu_share(job->cpu, count, ud_wave_point_count(&shape->grid) / pieces, work,
                             job);
}

typedef long double piece_dot[2];

static void dot_pieces(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const summing *job = context;
    const ud_wave_cpu *cpu = job->cpu;
    for (size_t piece = first; piece < end; piece++) {
        size_t plane = piece / piece_count(&cpu->sheets), last;
        long double *sum = ((piece_dot *)job->pieces)[piece];
        for (size_t number = piece_blocks(&cpu->sheets, piece, &last); number < last; number++) {
            block at = block_at(&cpu->sheets, number);
            double pair[2];
            cpu->vectors->dot(ud_wave_cpu_at(cpu, job->x, plane, at.offset),
                              ud_wave_cpu_at(cpu, job->y, plane, at.offset), at.count, pair);
            sum[0] += pair[0];
            sum[1] += pair[1];
        }
    }
}

undula_status ud_wave_cpu_dot(void *state, int x, int y, double *pairs)
{
    const ud_wave_cpu *cpu = state;
    summing job = {.cpu = cpu, .x = &cpu->fields[x], .y = &cpu->fields[y]};
    undula_status status = sum_pieces(&job, sizeof(piece_dot), dot_pieces);
    size_t pieces = piece_count(&cpu->sheets);
    for (size_t i = 0; !status && i < 2 * job.x->count; i++) {
        long double sum = 0;
        for (size_t piece = 0; piece < pieces; piece++)
            sum += ((piece_dot *)job.pieces)[i / 2 * pieces + piece][i % 2];
        pairs[i] = (double)sum;
    }
    ud_free(job.pieces);
    return status;
}

/* Adds `u`, which all lies at one index along an axis, to that axis's first, second and rim. */
static void weigh(double sums[3], double u, size_t index, size_t size)
{
    double x = ud_wave_coordinate(index, size);
    sums[0] += u * x;
    sums[1] += u * x * x;
    if (index < ud_wave_rim(size) || index + ud_wave_rim(size) >= size) sums[2] += u;
}

static void measure_block(const ud_wave_cpu *cpu, size_t plane, size_t number, piece_sums *sums)
{
    const ud_wave_sheets *sheets = &cpu->sheets;
    const ud_wave_grid *grid = &cpu->setting->shape.grid;
    block at = block_at(sheets, number);
    size_t column = at.strip * sheets->lanes, along = grid->rank > 1;
    ud_wave_ruler ruler = {grid->size[along], ud_wave_rim(grid->size[along]), at.row, 1, 0};
    if (grid->rank == 1) {
        ruler.first = at.row * sheets->columns + column;
        ruler.stride = sheets->columns, ruler.lane_stride = 1;
    }
    ud_wave_lane_moments lanes;
    cpu->vectors->measure(ud_wave_cpu_at(cpu, cpu->fields, plane, at.offset), at.count, &ruler,
                          &lanes);

    double total = 0, by_axis[UD_WAVE_AXES][3] = {0};
    for (size_t lane = 0; lane < UD_MIN(sheets->lanes, sheets->columns - column); lane++) {
        total += lanes.total[lane];
        by_axis[along][0] += lanes.first[lane];
        by_axis[along][1] += lanes.second[lane];
        by_axis[along][2] += lanes.rim[lane];
        if (grid->rank > 1) weigh(by_axis[0], lanes.total[lane], column + lane, sheets->columns);
        if (lanes.peak[lane] > sums->peak)
            sums->peak = lanes.peak[lane], sums->peak_block = number, sums->peak_lane = lane;
    }
    if (grid->rank > 2) weigh(by_axis[2], total, at.slab, sheets->slabs);
    sums->total += total;
    for (size_t axis = 0; axis < grid->rank; axis++) {
        sums->first[axis] += by_axis[axis][0];
        sums->second[axis] += by_axis[axis][1];
        sums->rim[axis] += by_axis[axis][2];
    }
}

static void measure_pieces(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const summing *job = context;
    const ud_wave_sheets *sheets = &job->cpu->sheets;
    for (size_t piece = first; piece < end; piece++) {
        piece_sums sums = {0};
        size_t last;
        for (size_t number = piece_blocks(sheets, piece, &last); number < last; number++)
            measure_block(job->cpu, piece / piece_count(sheets), number, &sums);
        ((piece_sums *)job->pieces)[piece] = sums;
    }
}

static size_t find_peak(const ud_wave_cpu *cpu, size_t plane, const piece_sums *piece)
{
    const ud_wave_sheets *sheets = &cpu->sheets;
    block at = block_at(sheets, piece->peak_block);
    const void *reals = ud_wave_cpu_at(cpu, cpu->fields, plane, at.offset);
    size_t best = 0;
    double peak = 0;
    for (size_t i = 0; i < at.count; i++) {
        size_t place = 2 * i * sheets->lanes + piece->peak_lane;
        double re = ud_real_get(reals, sheets->precision, place);
        double im = ud_real_get(reals, sheets->precision, place + sheets->lanes);
        if (re * re + im * im > peak) peak = re * re + im * im, best = i;
    }
    return (at.slab * sheets->rows + at.row + best) * sheets->columns + at.strip * sheets->lanes +
           piece->peak_lane;
}

static ud_wave_moments add_pieces(const ud_wave_cpu *cpu, size_t plane, const piece_sums *pieces)
{
    piece_sums sums = {0};
    const piece_sums *highest = pieces, *end = pieces + piece_count(&cpu->sheets);
    for (const piece_sums *piece = pieces; piece < end; piece++) {
        sums.total += piece->total;
        for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
            sums.first[axis] += piece->first[axis];
            sums.second[axis] += piece->second[axis];
            sums.rim[axis] += piece->rim[axis];
        }
        if (piece->peak > highest->peak) highest = piece;
    }
    ud_wave_moments moments = {.total = (double)sums.total,
                               .peak = highest->peak,
                               .peak_at = find_peak(cpu, plane, highest)};
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        moments.first[axis] = (double)sums.first[axis];
        moments.second[axis] = (double)sums.second[axis];
        moments.rim[axis] = (double)sums.rim[axis];
    }
    return moments;
}

undula_status ud_wave_cpu_measure(void *state, ud_wave_moments *planes)
{
    const ud_wave_cpu *cpu = state;
    summing job = {.cpu = cpu};
    undula_status status = sum_pieces(&job, sizeof(piece_sums), measure_pieces);
    const piece_sums *pieces = job.pieces;
    for (size_t plane = 0; !status && plane < cpu->fields[0].count; plane++)
        planes[plane] = add_pieces(cpu, plane, pieces + plane * piece_count(&cpu->sheets));
    ud_free(job.pieces);
    return status;
}
