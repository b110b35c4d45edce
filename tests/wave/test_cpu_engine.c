/* Every operation of the CPU engine against the reference, on each instruction set present. */
#include "support/testing.h"

#include "base/memory.h"
#include "base/random.h"
#include "wave/engine.h"

#define MOST_PLANES 64
enum { FULL_STEP, HALF_STEP, SMOOTHING };

typedef struct problem {
    ud_wave_equation equation;
    ud_wave_stack field, potentials[2];
    undula_array arrays[5];
} problem;

/* An engine, and every number that it has handed back. */
typedef struct subject {
    const ud_wave_engine *engine;
    void *state;
    ud_wave_setting setting;
    ud_monitor monitor;
    ud_wave_crew crew;
    double *numbers;
    size_t count, capacity;
} subject;

static undula_array array_of(const ud_wave_grid *grid, size_t planes, undula_dtype dtype)
{
    undula_array array = {.dtype = dtype, .rank = (int)grid->rank + 1, .shape = {(int64_t)planes}};
    for (size_t axis = 0; axis < grid->rank; axis++)
        array.shape[grid->rank - axis] = (int64_t)grid->size[axis];
    assert_ok(ud_array_allocate(&array));
    return array;
}

static void add_noise(problem *to, size_t number, ud_wave_stack *stack, size_t planes, size_t parts)
{
    if (planes == 0) return;
    const ud_wave_grid *grid = &to->equation.shape.grid;
    undula_array *array = &to->arrays[number];
    *array = array_of(grid, planes, parts == 2 ? UNDULA_COMPLEX64 : UNDULA_FLOAT32);
    for (size_t i = 0; i < parts * ud_array_count(array); i++)
        ((float *)array->data)[i] = (float)ud_random_normal(3, number, i) / 2;
    assert_ok(ud_wave_stack_add(stack, array, grid));
}

static uint32_t plane_among(size_t index, size_t planes)
{
    return planes > 0 ? (uint32_t)(index % planes) : UD_WAVE_NO_PLANE;
}

static ud_wave_member member_of(const ud_wave_shape *shape, size_t number)
{
    ud_wave_member member = {.value = {[UD_WAVE_KERR] = 0.3 + 0.01 * (double)number,
                                       [UD_WAVE_SATURATION] = 0.2,
                                       [UD_WAVE_LOSS] = 0.1,
                                       [UD_WAVE_OFFSET] = 0.4}};
    if (shape->components == 2) {
        for (size_t i = 0; i < UD_WAVE_COEFFICIENTS; i++)
            if (member.value[i] == 0) member.value[i] = 0.02 * (double)i;
    }
    for (size_t i = 0; i < UD_WAVE_MAPPABLE; i++) member.map[i] = UD_WAVE_NO_PLANE;
    member.map[UD_WAVE_KERR] = plane_among(number, shape->map_planes);
    for (size_t j = 0; j < 2; j++) {
        size_t planes = j < shape->components ? shape->potential_planes : 0;
        member.potential[j] = plane_among(number + j, planes);
        member.drive[j] = plane_among(number + j, shape->drive_planes);
    }
    return member;
}

static void make_problem(problem *out, const ud_wave_shape *shape)
{
    bool two = shape->components == 2;
    *out = (problem){.equation = {.shape = *shape, .coupling = {0.5, two ? 0.25 : 0}, .seed = 11}};
    ud_wave_equation *equation = &out->equation;
    equation->has_kerr = equation->has_saturation = equation->has_loss = true;
    equation->has_offset = true;
    equation->has_noise = equation->has_rabi = two;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        bool is_there = axis < shape->grid.rank;
        equation->window[axis] = (double)shape->grid.size[axis];
        equation->blur_length[axis] = is_there && shape->blurs ? 0.7 : 0;
        equation->curvature[0][axis] = is_there ? 0.5 + 0.2 * (double)axis : 0;
        equation->curvature[1][axis] = is_there && two && axis != 1 ? 0.3 : 0;
    }
    equation->bend[0] = shape->bends ? 0.4 : 0;
    equation->members = ud_alloc(shape->members, sizeof *equation->members);
    assert_non_null(equation->members);
    for (size_t i = 0; i < shape->members; i++) equation->members[i] = member_of(shape, i);
    add_noise(out, 0, &out->field, ud_wave_plane_count(shape), 2);
    for (size_t i = 0; i < 2; i++)
        add_noise(out, 1 + i, &out->potentials[i], shape->potential_planes, shape->potential_parts);
    add_noise(out, 3, &equation->maps, shape->map_planes, 1);
    add_noise(out, 4, &equation->drives, shape->drive_planes, 2);
}

static void free_problem(problem *done)
{
    ud_wave_stack *stacks[] = {&done->field, &done->potentials[0], &done->potentials[1],
                               &done->equation.maps, &done->equation.drives};
    for (size_t i = 0; i < UD_COUNT(stacks); i++) {
        ud_wave_stack_free(stacks[i]);
        ud_free(done->arrays[i].data);
    }
    ud_free(done->equation.members);
}

static double *record(subject *of, size_t count)
{
    assert_ok(ud_grow(&of->numbers, &of->capacity, of->count + count, sizeof(double)));
    of->count += count;
    return of->numbers + of->count - count;
}

static void record_field(subject *of)
{
    const ud_wave_shape *shape = &of->setting.shape;
    undula_array field = array_of(&shape->grid, ud_wave_plane_count(shape), UNDULA_COMPLEX128);
    assert_ok(of->engine->store(of->state, &field));
    size_t count = 2 * ud_array_count(&field);
    memcpy(record(of, count), field.data, count * sizeof(double));
    ud_free(field.data);
}

/* As means over the plane, so that all numbers are of the order of 1. */
static void record_sums(subject *of)
{
    size_t planes = ud_wave_plane_count(&of->setting.shape);
    size_t points = ud_wave_point_count(&of->setting.shape.grid);
    ud_wave_moments moments[MOST_PLANES];
    assert_ok(of->engine->measure(of->state, moments));
    size_t start = of->count;
    assert_ok(of->engine->dot(of->state, 0, 1, record(of, 2 * planes)));
    for (const ud_wave_moments *sums = moments; sums < moments + planes; sums++) {
        *record(of, 1) = sums->total;
        memcpy(record(of, UD_WAVE_AXES), sums->first, sizeof sums->first);
        memcpy(record(of, UD_WAVE_AXES), sums->second, sizeof sums->second);
        memcpy(record(of, UD_WAVE_AXES), sums->rim, sizeof sums->rim);
    }
    for (size_t i = start; i < of->count; i++) of->numbers[i] /= (double)points;
    for (size_t plane = 0; plane < planes; plane++) {
        *record(of, 1) = sqrt(moments[plane].peak);
        *record(of, 1) = (double)moments[plane].peak_at;
    }
    size_t firsts[] = {0, (planes - 1) * points};
    ud_wave_lines lines = {firsts, 2, (points + 6) / 7, 7};
    assert_ok(of->engine->fetch(of->state, &lines, record(of, 4 * lines.length)));
    ud_wave_lines across = {firsts, 1, (planes * points + 10) / 11, 11};
    assert_ok(of->engine->fetch(of->state, &across, record(of, 2 * across.length)));
}

static void take_passes(subject *on)
{
    double medium = ud_wave_is_staged(&on->setting.shape) ? 0 : 0.1;
    ud_wave_local local = {.in_medium = true, .medium = {medium, medium / 2}};
    if (on->setting.shape.components == 2) local.rabi[0] = local.noise = 0.3;
    if (on->setting.shape.drive_planes > 0) local.drive[0][0] = local.drive[1][1] = 0.2;
    const ud_wave_local idle = {0};
    const ud_wave_pass passes[] = {
        {UD_WAVE_NO_SLOT, UD_WAVE_NO_SLOT, idle}, {UD_WAVE_NO_SLOT, UD_WAVE_NO_SLOT, local},
        {UD_WAVE_NO_SLOT, FULL_STEP, local},      {FULL_STEP, HALF_STEP, local},
        {HALF_STEP, UD_WAVE_NO_SLOT, local},      {UD_WAVE_NO_SLOT, HALF_STEP, idle},
        {HALF_STEP, UD_WAVE_NO_SLOT, idle}};
    for (size_t i = 0; i < UD_COUNT(passes); i++)
        assert_ok(on->engine->pass(on->state, 0, &passes[i]));
    if (!ud_wave_is_staged(&on->setting.shape)) return;
    assert_ok(on->engine->average(on->state, 0, 0.1, true));
    assert_ok(on->engine->average(on->state, 0, 0.1, false));
    assert_ok(on->engine->apply(on->state, 0, 0.1));
    assert_ok(on->engine->pass(on->state, 0, &passes[5]));
    assert_ok(on->engine->pass(on->state, 0, &passes[6]));
    assert_ok(on->engine->average(on->state, 0, 0.1, true));
}

static void begin(subject *on, const problem *job)
{
    const ud_wave_engine *engine = on->engine;
    const ud_wave_shape *shape = &job->equation.shape;
    assert_ok(engine->begin(on->state, &job->equation));
    assert_ok(engine->load(on->state, &job->field));
    for (int frame = 0; frame < (int)shape->potential_frames; frame++)
        assert_ok(engine->load_potential(on->state, frame, &job->potentials[frame]));
    if (shape->potential_frames > 0)
        assert_ok(engine->blend_potential(on->state, (double[]){0.25, 0.75}));
    else if (shape->potential_planes > 0)
        assert_ok(engine->load_potential(on->state, -1, job->potentials));
    assert_ok(engine->set_slot(on->state, FULL_STEP, (ud_wave_response){UD_WAVE_DIFFRACT, 0.2}));
    assert_ok(engine->set_slot(on->state, HALF_STEP, (ud_wave_response){UD_WAVE_DIFFRACT, -0.1}));
    assert_ok(engine->set_slot(on->state, SMOOTHING, (ud_wave_response){UD_WAVE_SMOOTH, 0.3}));
}

static void exercise(subject *on, const problem *job)
{
    const ud_wave_engine *engine = on->engine;
    ud_monitor_start(&on->monitor, &(ud_callbacks){0}, true);
    on->crew = (ud_wave_crew){.threads = on->setting.threads, .monitor = &on->monitor};
    on->state = ud_alloc_zeroed(1, engine->state_bytes);
    assert_ok(engine->prepare(on->state, &on->setting, &on->crew));
    assert_ok(engine->keep_fields(on->state, 2));

    /* A run that ends in NaN, even beyond the grid's edges, must leave no trace in the next. */
    begin(on, job);
    for (int field = 0; field < 2; field++)
        assert_ok(engine->combine(on->state, field, 0, 0, (double[]){NAN, 0, 0, 0}, false));
    if (ud_wave_is_staged(&job->equation.shape)) assert_ok(engine->average(on->state, 0, 1, true));

    begin(on, job);
    take_passes(on);
    record_field(on);
    assert_ok(engine->filter(on->state, 1, 0, SMOOTHING));
    ud_wave_terms terms = {.in_medium = true, .dissipates = true};
    assert_ok(engine->add_rates(on->state, 1, 0, &terms));
    double factors[4 * MOST_PLANES];
    for (size_t i = 0; i < UD_COUNT(factors); i++) factors[i] = cos((double)i) / 2;
    assert_ok(engine->combine(on->state, 1, 0, 1, factors, false));
    assert_ok(engine->combine(on->state, 0, 0, 1, factors, true));
    record_field(on);
    record_sums(on);
    engine->release(on->state);
    ud_free(on->state);
}

static subject run_cpu(const problem *job, ud_isa isa, ud_precision precision, int threads)
{
    subject cpu = {&ud_wave_cpu_engine,
                   .setting = {job->equation.shape, .filters = true, .isa = isa,
                               .precision = precision, .threads = threads}};
    exercise(&cpu, job);
    return cpu;
}

static void compare(ud_wave_shape shape)
{
    shape.members = UD_MAX(shape.members, 1), shape.components = UD_MAX(shape.components, 1);
    problem job;
    make_problem(&job, &shape);
    subject right = {&ud_wave_reference_engine, .setting = {shape, .filters = true, .threads = 1}};
    exercise(&right, &job);
    for (int variant = 0; variant < 2 * UD_ISA_COUNT; variant++) {
        ud_isa isa = (ud_isa)(variant / 2);
        ud_precision precision = (ud_precision)(variant % 2);
        if (!ud_isa_present(isa)) continue;
        subject one = run_cpu(&job, isa, precision, 1), many = run_cpu(&job, isa, precision, 3);
        assert_int_equal(one.count, right.count);
        for (size_t i = 0; i < one.count; i++)
            assert_close(one.numbers[i], right.numbers[i], precision == UD_DOUBLE ? 2e-14 : 1e-5);
        assert_memory_equal(one.numbers, many.numbers, one.count * sizeof(double));
        ud_free(one.numbers);
        ud_free(many.numbers);
    }
    ud_free(right.numbers);
    free_problem(&job);
}

static const ud_wave_grid small_grids[] = {
    {1, {1, 1, 1}},  {1, {67, 1, 1}}, {1, {256, 1, 1}}, {2, {1, 1, 1}}, {2, {1, 9, 1}},
    {2, {2, 1, 1}},  {2, {16, 8, 1}}, {2, {13, 22, 1}}, {3, {1, 2, 3}}, {3, {5, 3, 1}},
    {3, {17, 1, 2}}, {3, {4, 8, 16}}, {3, {9, 11, 13}}};

static void on_small_grids(ud_wave_shape shape)
{
    for (size_t i = 0; i < UD_COUNT(small_grids); i++) {
        shape.grid = small_grids[i];
        compare(shape);
    }
}

static void one_component_with_a_real_potential(void **unused)
{
    (void)unused;
    on_small_grids((ud_wave_shape){.potential_planes = 1, .potential_parts = 1});
}

static void a_driven_batch_of_two_components(void **unused)
{
    (void)unused;
    on_small_grids((ud_wave_shape){.members = 2,
                                   .components = 2,
                                   .potential_planes = 3,
                                   .potential_parts = 2,
                                   .potential_frames = 2,
                                   .drive_planes = 2});
}

static void a_diffraction_that_bends(void **unused)
{
    (void)unused;
    on_small_grids(
        (ud_wave_shape){.components = 2, .potential_planes = 1, .potential_parts = 1, .bends = 1});
}

static void a_staged_medium(void **unused)
{
    (void)unused;
    on_small_grids((ud_wave_shape){.members = 2, .blurs = 1});
    on_small_grids((ud_wave_shape){.components = 2, .map_planes = 1});
}

static void grids_that_threads_share(void **unused)
{
    (void)unused;
    compare((ud_wave_shape){.grid = {2, {70, 300, 1}}});
    compare((ud_wave_shape){.grid = {2, {12, 20, 1}}, .members = 50});
    compare((ud_wave_shape){.grid = {3, {20, 24, 30}}});
    compare((ud_wave_shape){.grid = {3, {64, 70, 3}}, .blurs = 1});
    compare((ud_wave_shape){.grid = {1, {20000, 1, 1}}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_component_with_a_real_potential),
        cmocka_unit_test(a_driven_batch_of_two_components),
        cmocka_unit_test(a_diffraction_that_bends),
        cmocka_unit_test(a_staged_medium),
        cmocka_unit_test(grids_that_threads_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
