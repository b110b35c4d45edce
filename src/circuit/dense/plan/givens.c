/* A unitary on a pair as six Givens rotations, in 40 multiply-adds where its matrix takes 48 and
 * more than twice the coefficients.
 *
 * Each of the four amplitudes is kept without a complex scale that only the planner knows. Then a
 * phase is 1 + it and a rotation has ones on its diagonal, as in "fast Givens". At the end three of
 * the scales are put off, as a factor and a phase for each qubit, and only the fourth is applied.
 */
#include <math.h>

#include "circuit/dense/plan/planner.h"

/* The least norm of a scale, beside the first: so one step makes amplitudes at most 2^12 larger. */
#define LEAST_SCALE_NORM 0x1p-24
#define ORDERS 24

typedef struct factoring {
    int state[4]; /* of the pair, for each role */
    ud_complex rest[4][4], scale[4];
    ud_complex coefficients[UD_GIVENS_COEFFICIENTS];
} factoring;

/* The orders of four states are the invertible affine maps of two bits. */
static void choose_roles(int order, int state[4])
{
    int origin = order % 4, first = 1 + order / 4 % 3, second = 1 + (first + order / 12) % 3;
    for (int role = 0; role < 4; role++)
        state[role] = origin ^ (role & 1 ? first : 0) ^ (role & 2 ? second : 0);
}

/* Takes from the start of `rest` the rotation that clears one entry of its row. */
static bool take_rotation(factoring *f, int turn)
{
    static const int row_of[UD_GIVENS_TURNS] = {3, 3, 3, 2, 2, 1};
    int plain = UD_GIVENS_PLAIN(turn), phased = UD_GIVENS_PHASED(turn);
    const ud_complex *row = f->rest[row_of[turn]];
    if (ud_negligible(row[UD_MAX(plain, phased)])) return false;
    /* The rotation is [[1, t], [-conj(t), 1]] / secant on (plain, phased). */
    ud_complex t = plain > phased ? ud_times(row[phased], ud_inverse(row[plain]))
                                  : -conj(ud_times(row[plain], ud_inverse(row[phased])));
    double secant = sqrt(1 + ud_norm(t));
    for (int i = 0; i < 4; i++) {
        ud_complex a = f->rest[i][plain], b = f->rest[i][phased];
        f->rest[i][plain] = (a + ud_times(conj(t), b)) / secant;
        f->rest[i][phased] = (b - ud_times(t, a)) / secant;
    }

    ud_complex mix = ud_times(t, ud_times(f->scale[phased], ud_inverse(f->scale[plain])));
    bool is_idle = ud_negligible(t);
    if (!is_idle && creal(mix) * creal(mix) < LEAST_SCALE_NORM * ud_norm(mix)) return false;
    double tangent = is_idle ? 0 : cimag(mix) / creal(mix);
    f->coefficients[2 * turn] = tangent;
    f->coefficients[2 * turn + 1] = is_idle ? 0 : creal(mix) - I * (ud_norm(t) / creal(mix));
    f->scale[plain] /= secant;
    f->scale[phased] = ud_times(f->scale[phased], ud_inverse(1 + I * tangent)) / secant;
    return UD_MIN(ud_norm(f->scale[plain]), ud_norm(f->scale[phased])) > LEAST_SCALE_NORM;
}

/* Leaves in `scales` what each state of the pair is then kept without. */
static bool factor(const ud_complex *matrix, const ud_complex waiting[4], int order, factoring *f,
                   ud_complex scales[4])
{
    choose_roles(order, f->state);
    for (int i = 0; i < 4; i++) {
        f->scale[i] = waiting[f->state[i]];
        for (int k = 0; k < 4; k++) f->rest[i][k] = matrix[4 * f->state[i] + f->state[k]];
    }
    for (int turn = 0; turn < UD_GIVENS_TURNS; turn++)
        if (!take_rotation(f, turn)) return false;
    for (int i = 0; i < 4; i++) scales[f->state[i]] = ud_times(f->scale[i], f->rest[i][i]);

    int last = f->state[3];
    ud_complex implied =
        ud_times(ud_times(scales[last ^ 1], scales[last ^ 2]), ud_inverse(scales[last ^ 3]));
    f->coefficients[UD_GIVENS_COEFFICIENTS - 1] = ud_times(scales[last], ud_inverse(implied));
    scales[last] = implied;
    return ud_may_wait(scales[0], scales[1]) && ud_may_wait(scales[0], scales[2]);
}

undula_status ud_plan_givens(ud_planner *p, uint64_t pair, const ud_complex *matrix, bool *taken)
{
    int low = ud_lowest_bit(pair), high = ud_lowest_bit(pair & (pair - 1));
    const ud_complex waiting[4] = {1, p->phase[low], p->phase[high],
                                   ud_times(p->phase[low], p->phase[high])};
    factoring f;
    ud_complex scales[4];
    *taken = false;
    for (int order = 0; order < ORDERS && !*taken; order++)
        *taken = factor(matrix, waiting, order, &f, scales);
    if (!*taken) return UNDULA_OK;

    ud_step *step;
    UD_TRY(ud_add_step(p, UD_STEP_GIVENS, (ud_controls){0}, UD_GIVENS_COEFFICIENTS, &step));
    step->target_count = 2;
    step->targets[0] = (u32)p->position[low];
    step->targets[1] = (u32)p->position[high];
    for (int role = 0; role < 4; role++) step->flips |= (u32)f.state[role] << 2 * role;
    for (int i = 0; i < UD_GIVENS_COEFFICIENTS; i++) ud_put_coefficient(p, f.coefficients[i]);
    p->factor = ud_times(p->factor, scales[0]);
    p->phase[low] = ud_times(scales[1], ud_inverse(scales[0]));
    p->phase[high] = ud_times(scales[2], ud_inverse(scales[0]));
    p->scaled |= pair;
    return UNDULA_OK;
}
