/* Conjugate directions, and the search along each, among fields of the wanted norms. */
#include <math.h>

#include "wave/ground/search.h"

#define LONGEST_TURN 0.25 /* radians in one step; a longer one could cross a barrier */
#define EXACT_SLOPE 0.01  /* shares of the first slope that end a line search, at once or later */
#define FAIR_SLOPE 0.2
#define MAX_TRIALS 8
#define MAX_GROWTH 8 /* from one trial to the next */
#define WAITING_LEAD 30

void ud_wave_search_set_factors(ud_wave_search *search, size_t plane, double a, double b)
{
    double *factors = search->factors[plane];
    factors[0] = a, factors[1] = 0, factors[2] = b, factors[3] = 0;
}

undula_status ud_wave_search_combine(ud_wave_search *search, int to, int x, int y)
{
    const ud_wave_plan *plan = search->run->plan;
    return plan->engine->combine(plan->state, to, x, y, (double *)search->factors, true);
}

static undula_status fail_overflow(const ud_wave_search *search, size_t plane)
{
    return ud_fail_because(UNDULA_EFAILED, "overflow",
                           "the search for the ground state has overflowed%s; check the units, and "
                           "lower any very high wall of the potential%s",
                           ud_wave_plane_label(&search->model, plane).text,
                           ud_wave_arithmetic(search->run) == UD_SINGLE ? " or use double precision"
                                                                        : "");
}

undula_status ud_wave_search_dot(ud_wave_search *search, int x, int y)
{
    const ud_wave_plan *plan = search->run->plan;
    double(*sums)[2] = search->sums;
    UD_TRY(plan->engine->dot(plan->state, x, y, (double *)sums));
    for (size_t i = 0; i < search->plane_count; i++) {
        if (!isfinite(sums[i][0] + sums[i][1])) return fail_overflow(search, i);
        if (i % search->components == 0 || ud_wave_search_rabi(search, i) == 0) continue;
        for (size_t part = 0; part < 2; part++) sums[i][part] = sums[i - 1][part] += sums[i][part];
    }
    return ud_progress(&search->run->job->monitor, plan->crew.done);
}

/* The real part of the last dot product, over the planes of a member that move. */
static double member_sum(const ud_wave_search *search, size_t member)
{
    double sum = 0;
    for (size_t i = member * search->components; i < (member + 1) * search->components; i++)
        if (!search->planes[i].waits) sum += search->planes[i].weight * search->sums[i][0];
    return sum;
}

/* An empty plane's sums are all zero. */
static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

undula_status ud_wave_search_evaluate(ud_wave_search *search)
{
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_STATE));
    for (size_t i = 0; i < search->plane_count; i++) search->planes[i].norm = search->sums[i][0];
    UD_TRY(ud_wave_derive(&search->run->stepper, UD_WAVE_RESIDUAL, UD_WAVE_STATE,
                          &(ud_wave_terms){.in_medium = true}));
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_RESIDUAL));
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        double stiffness = ud_wave_search_owner(search, i)->stiffness;
        plane->mu = ratio(-search->sums[i][1], plane->norm);
        ud_wave_search_set_factors(search, i, 0, -plane->mu / stiffness);
        search->factors[i][1] = 1 / stiffness;
    }
    return ud_wave_search_combine(search, UD_WAVE_RESIDUAL, UD_WAVE_RESIDUAL, UD_WAVE_STATE);
}

/* A weak component's sums would otherwise drown in the rounding of a strong one's. */
static void choose_who_waits(ud_wave_search *search)
{
    for (size_t i = 0; search->components > 1 && i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        bool waits = plane->error * (plane->waits ? 1 : WAITING_LEAD) < search->planes[i ^ 1].error;
        if (waits != plane->waits) ud_wave_search_owner(search, i)->descent = 0;
        plane->waits = waits;
    }
}

undula_status ud_wave_search_appraise(ud_wave_search *search)
{
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_RESIDUAL, UD_WAVE_DAMPED));
    for (size_t i = 0; i < search->member_count; i++)
        search->members[i].conjugacy = -member_sum(search, i);
    UD_TRY(ud_wave_search_damp(search));

    UD_TRY(ud_wave_search_dot(search, UD_WAVE_DAMPED, UD_WAVE_DAMPED));
    for (size_t i = 0; i < search->plane_count; i++)
        if (!ud_wave_search_owner(search, i)->is_done)
            search->planes[i].error = sqrt(ratio(search->sums[i][0], search->planes[i].norm));
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_RESIDUAL, UD_WAVE_DAMPED));
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        if (ud_wave_search_owner(search, i)->is_done) continue;
        /* The second is the error of mu, which what is left inside a high wall can make large. */
        plane->error = fmax(plane->error, ratio(search->sums[i][0], plane->norm)) /
                       (1 + fabs(plane->mu) / ud_wave_search_owner(search, i)->stiffness);
    }
    choose_who_waits(search);

    /* Polak and Ribière's rule, which forgets the past where that has stopped helping. */
    for (size_t i = 0; i < search->member_count; i++) {
        ud_wave_search_member *member = &search->members[i];
        double descent = member_sum(search, i);
        member->conjugacy = fmax(0, ratio(descent + member->conjugacy, member->descent));
        if (member->conjugacy * member->line.slope > descent / 2) member->conjugacy = 0;
        member->descent = descent;
    }
    return UNDULA_OK;
}

/* It is at right angles to the state, and so changes neither its norm nor its phase. */
static undula_status turn_direction(ud_wave_search *search)
{
    for (size_t i = 0; i < search->plane_count; i++) {
        const ud_wave_search_member *member = ud_wave_search_owner(search, i);
        bool moves = !member->is_done && !search->planes[i].waits;
        ud_wave_search_set_factors(search, i, moves ? member->conjugacy : 0, moves ? -1 : 0);
    }
    UD_TRY(ud_wave_search_combine(search, UD_WAVE_DIRECTION, UD_WAVE_DIRECTION, UD_WAVE_DAMPED));
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_DIRECTION));
    for (size_t i = 0; i < search->plane_count; i++) {
        double norm = search->planes[i].norm;
        ud_wave_search_set_factors(search, i, 1, ratio(-search->sums[i][0], norm));
        search->factors[i][3] = ratio(-search->sums[i][1], norm);
    }
    return ud_wave_search_combine(search, UD_WAVE_DIRECTION, UD_WAVE_DIRECTION, UD_WAVE_STATE);
}

static undula_status begin_lines(ud_wave_search *search)
{
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_DIRECTION, UD_WAVE_RESIDUAL));
    for (size_t i = 0; i < search->member_count; i++) {
        double slope = member_sum(search, i);
        search->members[i].line = (ud_wave_line_search){.start_slope = slope,
                                                        .slope = slope,
                                                        .longest = INFINITY,
                                                        .high = INFINITY,
                                                        .is_over = slope >= 0};
    }
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_DIRECTION, UD_WAVE_DIRECTION));
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        ud_wave_search_member *member = ud_wave_search_owner(search, i);
        ud_wave_line_search *line = &member->line;
        plane->start_norm = plane->norm;
        plane->speed = sqrt(ratio(search->sums[i][0], plane->norm));
        plane->scale = 1;
        if (plane->speed > 0) line->longest = fmin(line->longest, LONGEST_TURN / plane->speed);
        line->next = fmin(member->stride, line->longest);
    }
    return UNDULA_OK;
}

/* At step t the state is scale (start + t direction). It moves in place, which saves a field. */
static undula_status move_along_lines(ud_wave_search *search)
{
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        const ud_wave_line_search *line = &ud_wave_search_owner(search, i)->line;
        ud_wave_search_set_factors(search, i, 1, 0);
        if (line->is_over || plane->speed == 0) continue;
        double scale =
            sqrt(plane->wanted_norm / plane->start_norm) / hypot(1, line->next * plane->speed);
        ud_wave_search_set_factors(search, i, scale / plane->scale,
                                   scale * (line->next - line->at));
        plane->scale = scale;
    }
    return ud_wave_search_combine(search, UD_WAVE_STATE, UD_WAVE_STATE, UD_WAVE_DIRECTION);
}

/* Takes in the slope at the step just tried, and picks the next by a guarded secant. */
static void advance_line(ud_wave_line_search *line, double slope, int trial)
{
    double secant = line->next - slope * (line->next - line->at) / (slope - line->slope);
    line->at = line->next;
    line->slope = slope;
    *(slope < 0 ? &line->low : &line->high) = line->at;
    line->is_over = fabs(slope) <= -line->start_slope * (trial == 1 ? EXACT_SLOPE : FAIR_SLOPE) ||
                    line->low == line->longest || trial == MAX_TRIALS;
    double reach = isinf(line->high) ? fmin(MAX_GROWTH * line->at, line->longest) : line->high;
    if (secant > line->low && secant < reach)
        line->next = secant;
    else
        line->next = isinf(line->high) ? reach : (line->low + line->high) / 2;
}

static bool are_lines_over(const ud_wave_search *search)
{
    for (size_t i = 0; i < search->member_count; i++)
        if (!search->members[i].line.is_over) return false;
    return true;
}

undula_status ud_wave_search_descend(ud_wave_search *search)
{
    UD_TRY(turn_direction(search));
    UD_TRY(begin_lines(search));
    for (int trial = 1; !are_lines_over(search); trial++) {
        UD_TRY(move_along_lines(search));
        UD_TRY(ud_wave_search_evaluate(search));
        UD_TRY(ud_wave_search_dot(search, UD_WAVE_DIRECTION, UD_WAVE_RESIDUAL));
        for (size_t i = 0; i < search->member_count; i++)
            if (!search->members[i].line.is_over)
                advance_line(&search->members[i].line, member_sum(search, i), trial);
    }
    for (size_t i = 0; i < search->member_count; i++) {
        ud_wave_search_member *member = &search->members[i];
        const ud_wave_line_search *line = &member->line;
        if (line->at > 0) member->stride = line->at;
        if (line->at == 0 || line->low == line->longest) member->descent = 0;
        member->travel += LONGEST_TURN * line->at / line->longest;
    }
    return UNDULA_OK;
}
