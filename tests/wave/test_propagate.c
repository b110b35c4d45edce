/* The public C interface, and the CPU engine on grids of every shape. */
#include "support/testing.h"

#include "base/cpu.h"
#include "base/random.h"
#include "undula/wave.h"
#include "wave/grid.h"

enum { MOST_POINTS = 1 << 14 };

typedef struct fixture {
    undula_options *options;
    undula_wave *wave;
    double start[2 * MOST_POINTS], potential[2 * MOST_POINTS], wanted[2 * MOST_POINTS];
} fixture;

static int set_up(void **state)
{
    static const char *const settings[][2] = {
        {"window", "1e-3"}, {"power", "1e-3"},  {"n2", "-1e-9"},         {"alpha", "50"},
        {"isat", "1e3"},    {"z", "2.5e-3"},    {"delta_z", "1e-3"},     {"quiet", "true"},
        {"threads", "3"},   {"backend", "cpu"}, {"splitting", "strang"},
    };
    static fixture given;
    assert_ok(undula_wave_options_create(&given.options));
    assert_ok(undula_wave_create(&given.wave));
    for (size_t i = 0; i < UD_COUNT(settings); i++)
        assert_ok(undula_options_set(given.options, settings[i][0], settings[i][1]));
    for (size_t i = 0; i < UD_COUNT(given.start); i++) {
        given.start[i] = ud_random_normal(1, 0, i);
        given.potential[i] = 1e-5 * ud_random_uniform(1, 1, i);
    }
    *state = &given;
    return 0;
}

static int tear_down(void **state)
{
    fixture *given = *state;
    undula_wave_destroy(given->wave);
    undula_options_destroy(given->options);
    return 0;
}

static undula_array view(void *values, int64_t height, int64_t width)
{
    return (undula_array){values, UNDULA_COMPLEX128, 2, {height, width}};
}

/* The result has an allocation of its own, so that the sanitizer sees a write beyond it. */
static void compare_with_wanted(fixture *given, const undula_array *in, ud_precision precision)
{
    undula_array out = *in;
    out.dtype = ud_complex_dtype(precision);
    assert_ok(ud_array_allocate(&out));
    assert_ok(undula_options_set(given->options, "precision", ud_precision_name(precision)));
    assert_ok(undula_wave_propagate(given->wave, in, given->options, &out));
    double typical = hypot(given->wanted[0], given->wanted[1]) + 1e3;
    for (size_t i = 0; i < 2 * ud_array_count(in); i++)
        assert_close(ud_real_get(out.data, precision, i), given->wanted[i],
                     typical * (precision == UD_DOUBLE ? 1e-13 : 1e-5));
    undula_array_free(&out);
}

static void compare_with_reference(fixture *given, int64_t height, int64_t width)
{
    undula_array in = view(given->start, height, width), out = view(given->wanted, height, width);
    undula_array potential = view(given->potential, height, width);
    /* Finer grids turn their modes so far that the rounding of the angle itself would show. */
    assert_ok(
        undula_options_set(given->options, "window", width * height > 2000 ? "1e-2" : "1e-3"));
    if (width % 2) potential.dtype = UNDULA_FLOAT64;
    assert_ok(undula_options_set_array(given->options, "V", &potential));
    assert_ok(undula_options_set(given->options, "backend", "reference"));
    assert_ok(undula_wave_propagate(given->wave, &in, given->options, &out));
    assert_ok(undula_options_set(given->options, "backend", "cpu"));
    for (int isa = 0; isa < UD_ISA_COUNT; isa++) {
        if (!ud_isa_present(isa)) continue;
        setenv("UNDULA_SIMD", ud_isa_name(isa), 1);
        compare_with_wanted(given, &in, UD_SINGLE);
        compare_with_wanted(given, &in, UD_DOUBLE);
    }
    unsetenv("UNDULA_SIMD");
}

static void one_solver_serves_every_shape(void **state)
{
    for (int64_t size = 1; size <= 66; size++) {
        compare_with_reference(*state, size, 1 + size * 7 % 20);
        compare_with_reference(*state, 1 + size * 5 % 18, size);
    }
    compare_with_reference(*state, 5, 2401);
    compare_with_reference(*state, 1031, 13);
}

static void the_summary_describes_the_last_good_run(void **state)
{
    fixture *given = *state;
    assert_null(undula_wave_summarize(given->wave));
    assert_null(undula_wave_summarize(given->wave));
    undula_array field = view(given->start, 12, 20);
    assert_ok(undula_options_set(given->options, "isat", NULL));
    assert_ok(undula_wave_propagate(given->wave, &field, given->options, &field));
    assert_fails(undula_wave_propagate(given->wave, &field, NULL, &field), UNDULA_EINVAL, "window");

    const undula_wave_summary *summary = undula_wave_summarize(given->wave);
    assert_int_equal(summary->steps, 3);
    assert_close(summary->delta_z, 1e-3, 0);
    assert_close(summary->power_in, 1e-3, 0);
    assert_close(summary->power_out, 1e-3 * exp(-50 * 2.5e-3), 1e-17);
    assert_string_equal(summary->report->backend, "cpu");
}

static void unfit_arguments_are_refused(void **state)
{
    fixture *given = *state;
    undula_array in = view(given->start, 12, 20), out = view(given->wanted, 20, 12);
    assert_fails(undula_wave_create(NULL), UNDULA_EINVAL, "NULL");
    assert_fails(undula_wave_propagate(NULL, &in, given->options, &in), UNDULA_EINVAL, "NULL");
    assert_fails(undula_wave_propagate(given->wave, &in, given->options, &out), UNDULA_EINVAL,
                 "of shape (12, 20)");
    in.dtype = UNDULA_FLOAT64;
    assert_fails(undula_wave_propagate(given->wave, &in, given->options, &in), UNDULA_EINVAL,
                 "give a complex one");
    undula_wave_destroy(NULL);
}

static void a_kept_plan_is_held_to_a_new_memory_limit(void **state)
{
    fixture *given = *state;
    undula_array field = view(given->start, 64, 64);
    assert_ok(undula_wave_propagate(given->wave, &field, given->options, &field));
    assert_ok(undula_options_set(given->options, "memory_limit", "64KiB"));
    assert_fails(undula_wave_propagate(given->wave, &field, given->options, &field), UNDULA_ELIMIT,
                 "64 x 64 points needs");
}

static int stop(void *context, double done)
{
    *(double *)context = done;
    return 1;
}

static void a_long_run_can_be_cancelled(void **state)
{
    fixture *given = *state;
    undula_array field = view(given->start, 16, 16);
    double done = -1;
    undula_options_on_progress(given->options, stop, &done);
    assert_ok(undula_options_set(given->options, "delta_z", "1e-14"));
    assert_int_equal(undula_wave_propagate(given->wave, &field, given->options, &field),
                     UNDULA_ECANCELLED);
    assert_true(done > 0 && done < 1);
}

/* A flat beam in a medium that only turns its phase, by n2 times TURNING in each step. */
#define TURNING (UD_WAVE_TURN / 780e-9 * 1e3 * 1e-3)

static undula_array flat_beam(fixture *given)
{
    assert_ok(undula_options_set(given->options, "alpha", NULL));
    assert_ok(undula_options_set(given->options, "isat", NULL));
    assert_ok(undula_options_set(given->options, "z", "4e-3"));
    for (size_t i = 0; i < 32; i++) given->start[i] = i % 2 == 0;
    return view(given->start, 4, 4);
}

static double phase_of(const double *pair)
{
    return atan2(pair[1], pair[0]);
}

static void one_input_serves_a_batch_whose_records_are_taken_once(void **state)
{
    fixture *given = *state;
    undula_array in = flat_beam(given), taken;
    undula_array out = {given->wanted, UNDULA_COMPLEX128, 3, {3, 4, 4}};
    double n2[] = {0, 1e-9, -2e-9};
    assert_ok(undula_options_set_array(given->options, "n2",
                                       &(undula_array){n2, UNDULA_FLOAT64, 3, {3, 1, 1}}));
    assert_ok(undula_options_set(given->options, "snapshots", "1.5e-3"));
    assert_ok(undula_wave_propagate(given->wave, &in, given->options, &out));
    assert_ok(undula_wave_take(given->wave, "snapshots", &taken));
    assert_int_equal(taken.rank, 4);
    for (size_t i = 0; i < UD_COUNT(n2); i++) {
        assert_close(phase_of(given->wanted + 32 * i), 4 * n2[i] * TURNING, 1e-14);
        assert_close(phase_of((double *)taken.data + 32 * i), 1.5 * n2[i] * TURNING, 1e-14);
    }
    undula_array_free(&taken);
    assert_ok(undula_wave_take(given->wave, "snapshots", &taken));
    assert_int_equal(taken.dtype, 0);
    assert_fails(undula_wave_take(given->wave, "snapshot", &taken), UNDULA_EINVAL, "'snapshot'");
    assert_fails(undula_wave_take(given->wave, NULL, &taken), UNDULA_EINVAL, "NULL");
}

/* After the first step it negates the field, and after the second it changes n2 and the step. */
static int steer(void *context, undula_wave_step *step)
{
    fixture *given = context;
    double gap = 1;
    assert_ok(undula_wave_estimate_error(given->wave, &gap));
    assert_close(gap, 0, 1e-14);
    if (step->index > 1) return 0;
    assert_ok(undula_wave_fetch_field(given->wave));
    assert_close(step->z, 1e-3 * (double)(step->index + 1), 1e-18);
    if (step->index == 0) {
        assert_close(phase_of(given->wanted), -1e-9 * TURNING, 1e-14);
        for (size_t i = 0; i < 32; i++) given->wanted[i] *= -1;
        step->field_changed = true;
    } else {
        assert_ok(undula_options_set(given->options, "n2", "3e-9"));
        step->options_changed = true;
        step->delta_z = 5e-4;
    }
    return 0;
}

static void a_callback_changes_the_field_the_options_and_the_step(void **state)
{
    fixture *given = *state;
    undula_array in = flat_beam(given), out = view(given->wanted, 4, 4);
    undula_wave_on_step(given->wave, steer, given);
    assert_ok(undula_wave_propagate(given->wave, &in, given->options, &out));
    assert_close(phase_of(given->wanted), 4e-9 * TURNING - UD_WAVE_TURN / 2, 1e-14);
    assert_int_equal(undula_wave_summarize(given->wave)->steps, 6);
}

static int ramp(void *context, double z, undula_array *potential)
{
    *(double *)context = 1e-3 * z;
    *potential = (undula_array){.data = context, .dtype = UNDULA_FLOAT64};
    return z > 5e-3;
}

static void a_callback_gives_the_potential(void **state)
{
    fixture *given = *state;
    undula_array in = flat_beam(given), out = view(given->wanted, 4, 4);
    assert_ok(undula_options_set(given->options, "n2", NULL));
    undula_wave_on_potential(given->wave, ramp, given->potential);
    assert_ok(undula_wave_propagate(given->wave, &in, given->options, &out));
    assert_close(phase_of(given->wanted), TURNING * 1e-3 * 4e-3 * 4e-3 / 4, 1e-14);
    assert_ok(undula_options_set(given->options, "z", "1"));
    assert_int_equal(undula_wave_propagate(given->wave, &in, given->options, &out),
                     UNDULA_ECANCELLED);
    assert_ok(undula_options_set(given->options, "V", "1e-6"));
    assert_fails(undula_wave_propagate(given->wave, &in, given->options, &out), UNDULA_EINVAL,
                 "more than one of");
}

static int edit_unseen(void *context, undula_wave_step *step)
{
    fixture *given = context;
    undula_array field = view(given->start, 4, 4);
    assert_fails(undula_wave_propagate(given->wave, &field, given->options, &field), UNDULA_EINVAL,
                 "is running");
    assert_fails(undula_wave_estimate_error(given->wave, NULL), UNDULA_EINVAL, "NULL");
    step->field_changed = true;
    return 0;
}

static int turn_back(void *context, undula_wave_step *step)
{
    (void)context;
    step->delta_z *= -1;
    return 0;
}

static int change_solver(void *context, undula_wave_step *step)
{
    fixture *given = context;
    assert_ok(undula_wave_fetch_field(given->wave));
    assert_ok(undula_options_set(given->options, "solver", "nlse_1d"));
    step->options_changed = true;
    return 0;
}

static void misuse_of_callbacks_is_refused(void **state)
{
    fixture *given = *state;
    undula_array field = flat_beam(given);
    double gap = 0;
    assert_fails(undula_wave_fetch_field(given->wave), UNDULA_EINVAL, "only from");
    assert_fails(undula_wave_estimate_error(NULL, &gap), UNDULA_EINVAL, "only from");
    undula_wave_on_step(given->wave, edit_unseen, given);
    assert_fails(undula_wave_propagate(given->wave, &field, given->options, &field), UNDULA_EINVAL,
                 "undula_wave_fetch_field first");
    undula_wave_on_step(given->wave, turn_back, NULL);
    assert_fails(undula_wave_propagate(given->wave, &field, given->options, &field), UNDULA_EINVAL,
                 "same sign");
    undula_wave_on_step(given->wave, change_solver, given);
    assert_fails(undula_wave_propagate(given->wave, &field, given->options, &field), UNDULA_EINVAL,
                 "changed solver");
    undula_wave_on_step(given->wave, NULL, NULL);
    assert_ok(undula_wave_propagate(given->wave, &field, given->options, &field));
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(one_solver_serves_every_shape),
        WITH_FIXTURE(the_summary_describes_the_last_good_run),
        WITH_FIXTURE(unfit_arguments_are_refused),
        WITH_FIXTURE(a_kept_plan_is_held_to_a_new_memory_limit),
        WITH_FIXTURE(a_long_run_can_be_cancelled),
        WITH_FIXTURE(one_input_serves_a_batch_whose_records_are_taken_once),
        WITH_FIXTURE(a_callback_changes_the_field_the_options_and_the_step),
        WITH_FIXTURE(a_callback_gives_the_potential),
        WITH_FIXTURE(misuse_of_callbacks_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
