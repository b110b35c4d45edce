/* Laying out the pyramid and each width's taps; hippke_params.h has the idea. */
#include "base/memory.h"
#include "period/sorted/hippke.h"

/* A window spans at least this many blocks, unless they are single starts. */
#define LEAST_TAPS 8
/* What single precision can lose of a sum, as a share of its series' absolute sum: 64 roundings. */
#define ROUNDING 4e-6
/* Vector loops read this far past a row's end. */
#define ROW_PADDING (UD_HIPPKE_BLOCK_PADDING + UD_POINT_PADDING)

static u32 level_for(u32 points)
{
    u32 level = 0;
    while (points >> (level + 1) >= LEAST_TAPS) level++;
    return level;
}

static void lay_out_pyramid(ud_hippke_model *model)
{
    u32 widest = model->widths[model->width_count - 1].points;
    size_t length = model->points + widest;
    model->level_count = level_for(widest) + 1;
    for (size_t level = 0; level < model->level_count; level++, length = (length + 1) / 2) {
        size_t pitch = ud_round_up(length, UD_POINT_PADDING) + ROW_PADDING;
        model->levels[level] =
            (ud_hippke_level){(u32)model->pyramid_words, (u32)pitch, (u32)length, 0};
        model->pyramid_words += pitch * UD_HIPPKE_SERIES * (level ? 2 : 1);
    }
}

static void add_tap(ud_hippke_model *model, const ud_hippke_width *width, u32 series, u32 block,
                    double factor)
{
    if (factor == 0) return;
    const ud_hippke_level *level = &model->levels[width->level];
    bool reads_lows = (factor < 0) != (series == UD_HIPPKE_WEIGHT);
    u32 row = width->level ? 2 * series + reads_lows : series;
    model->taps[model->tap_count++] =
        (ud_hippke_tap){level->start + row * level->pitch + block, (float)factor};
}

/* The running sum before point k counts by how much the template, or its square, falls there. */
static void add_template_taps(ud_hippke_model *model, const ud_hippke_width *width, u32 series)
{
    const double *shape = model->shapes + width->first_shape;
    double before = 0;
    for (u32 block = 0, k = 0; k < width->points; block++) {
        double falls = 0, rises = 0;
        for (; k < width->points && k >> width->level == block; k++) {
            double here = series == UD_HIPPKE_WEIGHT ? shape[k] * shape[k] : shape[k];
            falls += UD_MAX(before - here, 0);
            rises += UD_MAX(here - before, 0);
            before = here;
        }
        add_tap(model, width, series, block, falls);
        add_tap(model, width, series, block, -rises);
    }
}

static void plan_taps(ud_hippke_model *model, ud_hippke_width *width)
{
    double area = width->area;
    width->first_tap[UD_HIPPKE_DIPS] = (u32)model->tap_count;
    add_tap(model, width, UD_HIPPKE_DIPS, width->points >> width->level, 1 / area);
    add_tap(model, width, UD_HIPPKE_DIPS, 0, -1 / area);
    width->first_tap[UD_HIPPKE_SIGNAL] = (u32)model->tap_count;
    add_template_taps(model, width, UD_HIPPKE_SIGNAL);
    width->first_tap[UD_HIPPKE_WEIGHT] = (u32)model->tap_count;
    if (model->slack[UD_HIPPKE_WEIGHT] > 0) add_template_taps(model, width, UD_HIPPKE_WEIGHT);
    width->first_tap[UD_HIPPKE_SERIES] = (u32)model->tap_count;
}

static void plan_width(ud_hippke_model *model, ud_hippke_width *width)
{
    const double *shape = model->shapes + width->first_shape;
    double area = width->area, square_area = 0;
    for (size_t k = 0; k < width->points; k++) square_area += shape[k] * shape[k];
    width->level = level_for(width->points);
    width->blocks = (u32)((model->points - 1) >> width->level) + 1;
    width->first_block = (u32)model->block_count;
    model->block_count += ud_round_up(width->blocks, UD_HIPPKE_BLOCK_PADDING);

    width->base[UD_HIPPKE_DIPS] = (float)(model->slack[UD_HIPPKE_DIPS] / area);
    width->base[UD_HIPPKE_SIGNAL] = model->slack[UD_HIPPKE_SIGNAL];
    width->base[UD_HIPPKE_WEIGHT] =
        (float)(square_area * (1 - ROUNDING) - model->slack[UD_HIPPKE_WEIGHT]);
    plan_taps(model, width);
}

static void plan_closer_looks(ud_hippke_model *model)
{
    size_t shared_taps = model->tap_count;
    for (size_t w = 0; w < model->width_count; w++) {
        ud_hippke_width *closer = &model->closer[w];
        *closer = model->widths[w];
        if (closer->level <= UD_CLOSER_LEVELS) continue;
        closer->level -= UD_CLOSER_LEVELS;
        closer->blocks = (u32)((model->points - 1) >> closer->level) + 1;
        plan_taps(model, closer);
    }
    model->tap_count = shared_taps;
}

undula_status ud_hippke_plan_bounds(ud_hippke_model *model)
{
    size_t most_taps = 2 + 2 * 2 * 2 * LEAST_TAPS; /* two sums, each with falls and rises */
    most_taps += most_taps << UD_CLOSER_LEVELS;
    model->closer = ud_alloc(model->width_count, sizeof *model->closer);
    model->taps = ud_alloc(model->width_count * most_taps, sizeof *model->taps);
    model->pairs = ud_alloc(model->points, 2 * sizeof *model->pairs);
    model->narrow_shapes = ud_alloc(model->shape_count, sizeof *model->narrow_shapes);
    if (!model->closer || !model->taps || !model->pairs || !model->narrow_shapes)
        return UNDULA_ENOMEM;

    double total[UD_HIPPKE_SERIES] = {0};
    for (size_t j = 0; j < model->points; j++) {
        double dip = model->dip[j], weight = model->weight[j];
        model->pairs[2 * j] = (float)dip;
        model->pairs[2 * j + 1] = (float)weight;
        total[UD_HIPPKE_DIPS] += fabs(dip);
        total[UD_HIPPKE_SIGNAL] += fabs(dip) * weight;
        total[UD_HIPPKE_WEIGHT] += weight == 1 ? 0 : UD_MAX(weight, 1);
    }
    for (size_t s = 0; s < UD_HIPPKE_SERIES; s++) model->slack[s] = (float)(ROUNDING * total[s]);
    for (size_t k = 0; k < model->shape_count; k++)
        model->narrow_shapes[k] = (float)model->shapes[k];
    lay_out_pyramid(model);
    for (size_t w = 0; w < model->width_count; w++) plan_width(model, &model->widths[w]);
    plan_closer_looks(model);
    return UNDULA_OK;
}
