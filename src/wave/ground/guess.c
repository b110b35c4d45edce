/* Two components that start alike stay alike, even where that holds them on a ridge of the energy.
 * This takes them off it. No engine brings two planes together, so it is done on the host. */
#include <math.h>

#include "base/memory.h"
#include "wave/ground/search.h"
#include "wave/layout.h"

#define TILT 0.5       /* of a component's size */
#define LIKENESS 0.999 /* the overlap, or the ratio of norms, from which two count as alike */

/* Sums over the guess of one member. */
typedef struct likeness {
    double norm[2];
    double overlap[2];    /* of conj(E_1) E_2 */
    double first, second; /* of |E_1|^2 x and |E_1|^2 x^2 */
} likeness;

static likeness compare(const ud_wave_grid *grid, const double *one, const double *other)
{
    likeness sums = {0};
    for (size_t i = 0; i < ud_wave_point_count(grid); i++, one += 2, other += 2) {
        double density = one[0] * one[0] + one[1] * one[1];
        double x = ud_wave_coordinate(i % grid->size[0], grid->size[0]);
        sums.norm[0] += density;
        sums.norm[1] += other[0] * other[0] + other[1] * other[1];
        sums.overlap[0] += one[0] * other[0] + one[1] * other[1];
        sums.overlap[1] += one[0] * other[1] - one[1] * other[0];
        sums.first += density * x;
        sums.second += density * x * x;
    }
    return sums;
}

/* Whether they repel each other more than themselves. Where a map hides that, they may. */
static bool may_separate(const ud_wave_member *member)
{
    const double *kerr = member->value + UD_WAVE_KERR;
    for (size_t i = UD_WAVE_KERR; i < UD_WAVE_SATURATION; i++)
        if (member->map[i] != UD_WAVE_NO_PLANE) return true;
    if (member->value[UD_WAVE_RABI] != 0) return kerr[1] + kerr[2] < kerr[0] + kerr[3];
    return kerr[1] < 0 && kerr[1] * kerr[2] > kerr[0] * kerr[3];
}

static void multiply(double *pair, double re, double im)
{
    double real = pair[0] * re - pair[1] * im;
    pair[1] = pair[0] * im + pair[1] * re;
    pair[0] = real;
}

/* Without a Rabi term, each takes one side. */
static void tilt(const ud_wave_grid *grid, const likeness *sums, double *one, double *other)
{
    double centre = sums->first / sums->norm[0];
    double width = sqrt(fmax(0, sums->second / sums->norm[0] - centre * centre));
    for (size_t i = 0; i < ud_wave_point_count(grid); i++) {
        double x = ud_wave_coordinate(i % grid->size[0], grid->size[0]) - centre;
        double lean = x == 0 ? 0 : TILT * x / hypot(x, width);
        multiply(one + 2 * i, 1 - lean, 0);
        multiply(other + 2 * i, 1 + lean, 0);
    }
}

/* Tells whether it has changed more than a phase. */
static bool part_member(const ud_wave_grid *grid, const ud_wave_member *member, double *one)
{
    double *other = one + 2 * ud_wave_point_count(grid), rabi = member->value[UD_WAVE_RABI];
    const double *kerr = member->value + UD_WAVE_KERR;
    likeness sums = compare(grid, one, other);
    double size = hypot(sums.overlap[0], sums.overlap[1]);
    if (size == 0) return false;
    bool parts = may_separate(member) && size > LIKENESS * sqrt(sums.norm[0]) * sqrt(sums.norm[1]);
    if (rabi == 0) {
        if (parts) tilt(grid, &sums, one, other);
        return parts;
    }
    /* With one, the component that repels itself less takes over. And only that term feels the
     * phase between the two, so the best phase is known. */
    parts &= fmin(sums.norm[0], sums.norm[1]) > LIKENESS * fmax(sums.norm[0], sums.norm[1]);
    double factor = -copysign(1, rabi) / size;
    if (parts) factor *= kerr[0] >= kerr[3] ? 1 - TILT : 1 / (1 - TILT);
    for (size_t i = 0; i < ud_wave_point_count(grid); i++)
        multiply(other + 2 * i, factor * sums.overlap[0], -factor * sums.overlap[1]);
    return parts;
}

static undula_status load_parted(const ud_wave_search *search, const undula_array *guess)
{
    const ud_wave_equation *equation = &search->model.equation;
    const ud_wave_grid *grid = &equation->shape.grid;
    const ud_wave_plan *plan = search->run->plan;
    const ud_wave_layout plain = ud_wave_square_tiles(grid, UD_DOUBLE, 1, 2);
    UD_TRY(ud_wave_pack(&search->model.input, grid, &plain, guess->data, &plan->crew));
    bool has_parted = false;
    for (size_t i = 0; i < search->member_count; i++) {
        double *pairs = (double *)guess->data + ud_wave_place(&plain, 2 * i, 0);
        has_parted |= part_member(grid, &equation->members[i], pairs);
        UD_TRY(ud_progress(plan->crew.monitor, 0));
    }
    if (has_parted)
        ud_job_explain(search->run->job, "guess: its components were alike, and are made to differ "
                                         "since they may separate");
    ud_wave_stack stack = {0};
    undula_status status = ud_wave_stack_add(&stack, guess, grid);
    if (!status) status = plan->engine->load(plan->state, &stack);
    ud_wave_stack_free(&stack);
    return status;
}

undula_status ud_wave_search_part_components(ud_wave_search *search)
{
    undula_array guess = search->model.whole;
    guess.dtype = UNDULA_COMPLEX128;
    UD_TRY(ud_array_allocate(&guess));
    undula_status status = load_parted(search, &guess);
    ud_free(guess.data);
    UD_TRY(status);
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_STATE));
    for (size_t i = 0; i < search->plane_count; i++) {
        double norm = search->sums[i][0], wanted = search->planes[i].wanted_norm;
        ud_wave_search_set_factors(search, i, norm > 0 ? sqrt(wanted / norm) : 0, 0);
    }
    return ud_wave_search_combine(search, UD_WAVE_STATE, UD_WAVE_STATE, UD_WAVE_STATE);
}
