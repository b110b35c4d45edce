/* Lie's step is D N R, then the drive. Strang's is half each of the drive, R and N; then D; then
 * the other halves in reverse. Yoshida's is three of Strang's. Position advances with D alone, so
 * a potential that varies costs no order. */
#include "wave/model/step_size.h"
#include "wave/run/stepper.h"

/* A staged N finds its s by iteration, and gains an order with each round. The rule that it tends
 * to is symmetric, so Yoshida's errors cancel as long as its halves are not joined. */
static int rounds_of(const ud_wave_equation *equation, ud_wave_scheme scheme)
{
    if (!equation->has_saturation || !equation->has_loss) return 1;
    return scheme == UD_WAVE_YOSHIDA ? 4 : 2;
}

static bool solves_medium(const ud_wave_equation *equation)
{
    bool loses = equation->has_loss || equation->shape.potential_parts == 2;
    return !ud_wave_is_staged(&equation->shape) || !equation->has_saturation || !loses;
}

static bool may_join(const ud_wave_equation *equation, ud_wave_scheme scheme)
{
    return scheme != UD_WAVE_YOSHIDA || solves_medium(equation);
}

static void join(double halves[2])
{
    halves[0] += halves[1];
    halves[1] = 0;
}

static void simplify(const ud_wave_equation *equation, ud_wave_scheme scheme, ud_wave_local *local)
{
    bool acts = equation->shape.potential_planes > 0 || equation->has_offset ||
                (local->in_medium && (equation->has_kerr || equation->has_loss));
    if (!acts) local->medium[0] = local->medium[1] = 0;
    if (!equation->has_rabi) local->rabi[0] = local->rabi[1] = 0;
    if (ud_wave_has_kick(local)) return;
    join(local->rabi);
    if (local->rabi[0] == 0 && may_join(equation, scheme)) join(local->medium);
}

static undula_status run_pass(const ud_wave_stepper *stepper, ud_wave_pass pass)
{
    if (pass.before == UD_WAVE_NO_SLOT && pass.after == UD_WAVE_NO_SLOT &&
        !ud_wave_has_step(&pass.local))
        return UNDULA_OK;
    UD_TRY(ud_wave_keep_pace(stepper->plan));
    return stepper->plan->engine->pass(stepper->plan->state, stepper->field, &pass);
}

static undula_status run_stage(const ud_wave_stepper *stepper, double length)
{
    const ud_wave_plan *plan = stepper->plan;
    if (length == 0) return UNDULA_OK;
    for (int round = 0; round < rounds_of(&stepper->model->equation, stepper->owed_scheme); round++)
        UD_TRY(plan->engine->average(plan->state, stepper->field, length, round == 0));
    return plan->engine->apply(plan->state, stepper->field, length);
}

static undula_status run_in_stages(const ud_wave_stepper *stepper, const ud_wave_pass *pass)
{
    const int none = UD_WAVE_NO_SLOT;
    ud_wave_local middle = pass->local;
    middle.medium[0] = middle.medium[1] = 0;
    UD_TRY(run_pass(stepper, (ud_wave_pass){.before = pass->before, .after = none}));
    UD_TRY(run_stage(stepper, pass->local.medium[0]));
    if (pass->local.medium[1] == 0)
        return run_pass(stepper, (ud_wave_pass){none, pass->after, middle});
    UD_TRY(run_pass(stepper, (ud_wave_pass){none, none, middle}));
    UD_TRY(run_stage(stepper, pass->local.medium[1]));
    return run_pass(stepper, (ud_wave_pass){.before = none, .after = pass->after});
}

static undula_status pay(ud_wave_stepper *stepper)
{
    const ud_wave_equation *equation = &stepper->model->equation;
    ud_wave_pass *pass = &stepper->owed;
    stepper->owes = false;
    simplify(equation, stepper->owed_scheme, &pass->local);
    if (pass->local.medium[0] == 0 && pass->local.medium[1] == 0) return run_pass(stepper, *pass);
    UD_TRY(ud_wave_move_potential(stepper, stepper->owed_at));
    bool is_staged = ud_wave_is_staged(&equation->shape) && pass->local.in_medium;
    return is_staged ? run_in_stages(stepper, pass) : run_pass(stepper, *pass);
}

undula_status ud_wave_settle(ud_wave_stepper *stepper)
{
    return stepper->owes ? pay(stepper) : UNDULA_OK;
}

bool ud_wave_settling_shows(const ud_wave_stepper *stepper)
{
    return stepper->owes && stepper->owed_scheme == UD_WAVE_STRANG &&
           stepper->owed.local.in_medium && !solves_medium(&stepper->model->equation);
}

undula_status ud_wave_end_diffraction(ud_wave_stepper *stepper)
{
    if (!stepper->owes) return UNDULA_OK;
    int slot = stepper->owed.before;
    stepper->owed.before = UD_WAVE_NO_SLOT;
    return run_pass(stepper, (ud_wave_pass){.before = slot, .after = UD_WAVE_NO_SLOT});
}

static void owe(ud_wave_stepper *stepper, const ud_wave_step *step, int slot, double at)
{
    stepper->owes = true;
    stepper->field = step->field;
    stepper->owed =
        (ud_wave_pass){slot, UD_WAVE_NO_SLOT, {.in_medium = step->in_medium, .step = step->index}};
    stepper->owed_at = at;
    stepper->owed_scheme = step->scheme;
}

/* `side` is 0 just after a diffraction, and 1 just before one. */
static void owe_local(ud_wave_stepper *stepper, const ud_wave_step *step, int side, double length)
{
    ud_wave_local *local = &stepper->owed.local;
    local->medium[side] = local->rabi[side] = length;
    ud_wave_add_drive(stepper, step, length, local->drive);
}

static undula_status diffract(ud_wave_stepper *stepper, const ud_wave_step *step, double share)
{
    double length = stepper->sign * share * step->length;
    double ahead = step->scheme == UD_WAVE_LIE ? 0 : length / 2;
    owe_local(stepper, step, 1, ahead);
    UD_TRY(ud_wave_find_slot(stepper, (ud_wave_response){UD_WAVE_DIFFRACT, length},
                             &stepper->owed.after));
    UD_TRY(pay(stepper));
    owe(stepper, step, stepper->owed.after, stepper->owed_at + share * step->length);
    owe_local(stepper, step, 0, length - ahead);
    return UNDULA_OK;
}

void ud_wave_owe_end_of(ud_wave_stepper *stepper, const ud_wave_step *step)
{
    double share = step->scheme == UD_WAVE_YOSHIDA ? UD_WAVE_YOSHIDA_OUTER : 1;
    double length = stepper->sign * share * step->length;
    owe(stepper, step, UD_WAVE_NO_SLOT, step->from + step->length);
    owe_local(stepper, step, 0, step->scheme == UD_WAVE_LIE ? length : length / 2);
    ud_wave_set_noise(stepper, step, &stepper->owed.local);
}

undula_status ud_wave_split_step(ud_wave_stepper *stepper, const ud_wave_step *step)
{
    if (stepper->field != step->field || stepper->owed.local.in_medium != step->in_medium ||
        stepper->owed_scheme != step->scheme)
        UD_TRY(ud_wave_settle(stepper));
    if (!stepper->owes) owe(stepper, step, UD_WAVE_NO_SLOT, step->from);
    stepper->owed_at = step->from;
    if (step->scheme == UD_WAVE_YOSHIDA) {
        UD_TRY(diffract(stepper, step, UD_WAVE_YOSHIDA_OUTER));
        UD_TRY(diffract(stepper, step, UD_WAVE_YOSHIDA_INNER));
    }
    UD_TRY(diffract(stepper, step, step->scheme == UD_WAVE_YOSHIDA ? UD_WAVE_YOSHIDA_OUTER : 1));
    ud_wave_set_noise(stepper, step, &stepper->owed.local);
    return UNDULA_OK;
}
