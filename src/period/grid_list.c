/* Grids that the user lists. */
#include <float.h>
#include <math.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "base/threads.h"
#include "period/grid.h"
#include "period/order.h"

/* A piece is still in the cache when it is checked. */
enum { PIECE_TRIALS = 8192, PIECES_FOR_A_THREAD = 8 };

/* Even means that no frequency strays further than the rounding in making such a list explains. */
static double slack_of(double highest)
{
    return 4 * DBL_EPSILON * highest;
}

bool ud_grid_is_even(const ud_grid *grid, size_t first, size_t count, double *step)
{
    *step = grid->step;
    if (grid->is_even) return true;
    if (count < 2) return false;
    double low = ud_grid_frequency(grid, first), high = ud_grid_frequency(grid, first + count - 1);
    double gap = (high - low) / (double)(count - 1), slack = slack_of(high);
    for (int trial = 1; trial < (int)count; trial++)
        if (!(fabs(ud_grid_frequency(grid, first + (size_t)trial) - (low + trial * gap)) <= slack))
            return false;
    *step = gap;
    return gap > 0;
}

typedef struct copying {
    undula_array from;
    ud_grid *grid;
    double slack;
    atomic_bool may_be_even; /* and rising, in the order given */
} copying;

static void copy_piece(void *context, size_t piece, int worker)
{
    (void)worker;
    copying *copy = context;
    const undula_array from = copy->from;
    const ud_grid grid = *copy->grid;
    size_t begin = piece * PIECE_TRIALS, end = UD_MIN(begin + PIECE_TRIALS, grid.count);
    /* Adding zero turns -0 into 0. */
    if (from.dtype == UNDULA_FLOAT64)
        for (size_t i = begin; i < end; i++) grid.listed[i] = ((const double *)from.data)[i] + 0.0;
    else
        for (size_t i = begin; i < end; i++) grid.listed[i] = ud_array_real(&from, i) + 0.0;
    if (copy->may_be_even &&
        !ud_all_near_line(grid.listed, begin, end, grid.first, grid.step, copy->slack))
        copy->may_be_even = false;
}

/* Most lists are even frequencies in rising order, and need only this one pass. */
static void copy_list(const ud_job *job, const undula_array *list, ud_grid *grid)
{
    double last = ud_array_real(list, grid->count - 1);
    grid->first = ud_array_real(list, 0) + 0.0;
    grid->step = (last - grid->first) / (double)UD_MAX(grid->count - 1, 1);
    copying copy = {*list, grid, slack_of(last),
                    !grid->lists_periods && grid->step > 4 * slack_of(last)};
    size_t pieces = (grid->count - 1) / PIECE_TRIALS + 1;
    ud_parallel_for((int)UD_MIN((size_t)job->threads, pieces / PIECES_FOR_A_THREAD), pieces,
                    copy_piece, &copy);
    grid->is_even = copy.may_be_even;
    if (!grid->is_even) grid->step = 0;
}

static void notice_unused_limits(const ud_job *job, const char *list)
{
    static const char *const names[] = {"min_period",        "max_period",
                                        "minimum_frequency", "maximum_frequency",
                                        "samples_per_peak",  "nyquist_factor"};
    for (size_t i = 0; i < UD_COUNT(names); i++)
        if (ud_options_given(job->options, names[i]))
            ud_notice(&job->monitor, "%s has no effect, as %s lists the trials", names[i], list);
}

static undula_status take_list(ud_job *job, const undula_array *list, bool periods, ud_grid *grid)
{
    const char *name = periods ? "period" : "frequency";
    size_t count = ud_array_count(list);
    if (list->rank > 1 || count == 0)
        return ud_fail(UNDULA_EINVAL, "%s has shape %s; give a list of one or more trials", name,
                       ud_shape_label(list).text);
    if (count > UD_MAX_TRIALS)
        return ud_fail(UNDULA_ELIMIT, "%s lists %zu trials, and the limit is %d; split the search",
                       name, count, UD_MAX_TRIALS);
    UD_TRY(ud_job_reserve(job, 2.0 * sizeof(double) * (double)count, 0, "the periodogram",
                          "split the search"));
    notice_unused_limits(job, name);

    double *listed = ud_alloc(count, sizeof *listed);
    if (!listed) return UNDULA_ENOMEM;
    *grid = (ud_grid){.count = count, .listed = listed, .lists_periods = periods};
    copy_list(job, list, grid);
    if (grid->is_even) return UNDULA_OK;
    UD_TRY(ud_sort_rising(&job->monitor, listed, count));
    if (periods) ud_reverse(listed, count);
    grid->first = ud_grid_frequency(grid, 0);
    grid->is_even = ud_grid_is_even(grid, 0, count, &grid->step);
    return UNDULA_OK;
}

undula_status ud_grid_from_list(ud_job *job, ud_grid *grid)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    *grid = (ud_grid){0};
    if (settings->frequency.dtype && settings->period.dtype)
        return ud_fail_because(UNDULA_EINVAL, "period",
                               "frequency and period both list the trials; give one");
    if (settings->frequency.dtype) return take_list(job, &settings->frequency, false, grid);
    return settings->period.dtype ? take_list(job, &settings->period, true, grid) : UNDULA_OK;
}
