/* The classical Runge-Kutta step on the whole right-hand side. */
#include "wave/run/stepper.h"

enum { SLOPE = 1, STAGE, CHANGE };

undula_status ud_wave_derive(ud_wave_stepper *stepper, int to, int from, const ud_wave_terms *terms)
{
    const ud_wave_plan *plan = stepper->plan;
    int slot = 0;
    UD_TRY(ud_wave_find_slot(stepper, (ud_wave_response){UD_WAVE_DERIVE, 0}, &slot));
    UD_TRY(ud_wave_keep_pace(plan));
    UD_TRY(plan->engine->filter(plan->state, to, from, slot));
    if (terms->in_medium && ud_wave_is_staged(&plan->setting.shape))
        UD_TRY(plan->engine->average(plan->state, from, 0, true));
    return plan->engine->add_rates(plan->state, to, from, terms);
}

undula_status ud_wave_rk4_step(ud_wave_stepper *stepper, const ud_wave_step *step)
{
    static const double nodes[] = {0, 0.5, 0.5, 1}, weights[] = {1, 2, 2, 1};
    const ud_wave_plan *plan = stepper->plan;
    double length = stepper->sign * step->length;
    ud_wave_terms terms = {.in_medium = step->in_medium, .dissipates = true};
    ud_wave_add_drive(stepper, step, 1, terms.drive);
    UD_TRY(ud_wave_settle(stepper));
    /* The slopes are summed apart from the field, which is then rounded only once. */
    for (size_t i = 0; i < UD_COUNT(nodes); i++) {
        if (i > 0)
            UD_TRY(ud_wave_add_fields(plan, STAGE, 1, step->field, nodes[i] * length,
                                      i == 1 ? CHANGE : SLOPE));
        UD_TRY(ud_wave_move_potential(stepper, step->from + nodes[i] * step->length));
        UD_TRY(ud_wave_derive(stepper, i ? SLOPE : CHANGE, i ? STAGE : step->field, &terms));
        if (i > 0) UD_TRY(ud_wave_add_fields(plan, CHANGE, 1, CHANGE, weights[i], SLOPE));
    }
    UD_TRY(ud_wave_add_fields(plan, step->field, 1, step->field, length / 6, CHANGE));

    ud_wave_pass noise = {.before = UD_WAVE_NO_SLOT, .after = UD_WAVE_NO_SLOT};
    ud_wave_set_noise(stepper, step, &noise.local);
    return noise.local.noise == 0 ? UNDULA_OK
                                  : plan->engine->pass(plan->state, step->field, &noise);
}
