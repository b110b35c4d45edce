#include "support/testing.h"

#include <complex.h>

#include "base/memory.h"
#include "base/random.h"
#include "runtime/fft.h"
#include "runtime/lane_fft.h"
#include "wave/cpu/spectral.h"

UD_VARIANT_TABLE(ud_lane_fft_loops, ud_lane_fft_cpu);

/* Fields of noise, and a plan to filter them. */
typedef struct rig {
    ud_wave_setting setting;
    ud_wave_equation equation;
    ud_monitor monitor;
    ud_wave_crew crew;
    ud_wave_sheets sheets;
    ud_wave_layout layout;
    ud_wave_spectral *spectral;
    size_t points, planes, reals;
    void *from, *to;
    _Atomic size_t strips_met;
} rig;

static size_t lanes_of(ud_isa isa, ud_precision precision)
{
    return ud_lane_fft_cpu[isa][precision]->lanes;
}

static double complex value_at(const rig *r, const void *field, size_t plane, size_t point)
{
    size_t at = ud_wave_place(&r->layout, plane, point);
    return ud_real_get(field, r->layout.precision, at) +
           I * ud_real_get(field, r->layout.precision, at + r->layout.imaginary);
}

static void put_value(const rig *r, void *field, size_t plane, size_t point, double complex value)
{
    size_t at = ud_wave_place(&r->layout, plane, point);
    ud_real_put(field, r->layout.precision, at, creal(value));
    ud_real_put(field, r->layout.precision, at + r->layout.imaginary, cimag(value));
}

static double complex noise(uint64_t stream, size_t index)
{
    ud_random_block bits = ud_random_bits(7, stream, index);
    return bits.word[0] * 0x1p-31 - 1 + I * (bits.word[1] * 0x1p-31 - 1);
}

/* Wavenumbers run up to 1 along each axis. */
static void set_up(rig *r, ud_wave_setting setting)
{
    const ud_wave_grid *grid = &setting.shape.grid;
    *r = (rig){.setting = setting, .equation = {.shape = setting.shape, .window = {1, 1, 1}}};
    r->crew = (ud_wave_crew){.threads = setting.threads, .monitor = &r->monitor};
    for (size_t axis = 0; axis < grid->rank; axis++) {
        r->equation.window[axis] = (double)grid->size[axis] * UD_WAVE_TURN / 2;
        r->equation.curvature[0][axis] = 1 + (double)axis / 2;
        r->equation.curvature[1][axis] = axis == 2 ? -0.5 : 0.75;
        r->equation.blur_length[axis] = 3 - (double)axis;
    }
    size_t lanes = lanes_of(setting.isa, setting.precision), size[UD_WAVE_AXES];
    ud_wave_spectral_fold(grid, lanes, size);
    r->sheets = ud_wave_sheets_of(setting.precision, lanes, size);
    r->layout = ud_wave_sheets_layout(&r->sheets, 2);
    r->points = ud_wave_point_count(grid);
    r->planes = ud_wave_plane_count(&setting.shape);
    r->reals = r->planes * r->layout.plane;
    r->from = ud_alloc_zeroed(r->reals, ud_real_bytes(setting.precision));
    r->to = ud_alloc_zeroed(r->reals, ud_real_bytes(setting.precision));
    assert_true(r->from && r->to);
    for (size_t plane = 0; plane < r->planes; plane++)
        for (size_t i = 0; i < r->points; i++) put_value(r, r->from, plane, i, noise(plane, i));
    assert_ok(ud_wave_spectral_create(&r->setting, &r->sheets, &r->crew, &r->spectral));
}

static void tear_down(rig *r)
{
    ud_wave_spectral_destroy(r->spectral);
    ud_free(r->from);
    ud_free(r->to);
    ud_free(r->equation.blur_spectrum);
}

static void filter_by_fftw(const rig *r, ud_wave_response response, size_t component,
                           double complex *values)
{
    const ud_wave_grid *grid = &r->setting.shape.grid;
    const size_t *size = grid->size;
    ud_fft_shape shape = {UD_DOUBLE, .rank = 3, .size = {size[2], size[1], size[0]}, .batch = 1};
    ud_host_fft *forward, *backward;
    assert_ok(ud_host_fft_create(&shape, UD_FFT_FORWARD, true, &forward));
    assert_ok(ud_host_fft_create(&shape, UD_FFT_BACKWARD, true, &backward));
    ud_host_fft_run(forward, values, values);
    for (size_t i = 0; i < r->points; i++) {
        size_t mode[] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        double pair[2];
        ud_wave_response_row(&r->equation, response, component, mode, 1, pair);
        values[i] *=
            ((response.kind == UD_WAVE_DIFFRACT) + pair[0] + I * pair[1]) / (double)r->points;
    }
    ud_host_fft_run(backward, values, values);
    ud_host_fft_destroy(forward);
    ud_host_fft_destroy(backward);
}

static void count_strip(const void *context, size_t member, size_t slab, size_t strip)
{
    rig *r = (rig *)context;
    r->strips_met += (member * r->sheets.slabs + slab) * r->sheets.strips + strip + 1;
}

/* Clears what it has checked, so that only the margins are left. */
static void check_plane(rig *r, ud_wave_response response, size_t plane, size_t component)
{
    double complex *wanted = ud_alloc(r->points, sizeof *wanted);
    assert_non_null(wanted);
    for (size_t i = 0; i < r->points; i++) wanted[i] = value_at(r, r->from, plane, i);
    filter_by_fftw(r, response, component, wanted);
    double tolerance = r->setting.precision == UD_SINGLE ? 4e-6 : 2e-14;
    const size_t *size = r->setting.shape.grid.size;
    for (size_t i = 0; i < r->points; i++) {
        double complex gap = value_at(r, r->to, plane, i) - wanted[i];
        if (!(fabs(creal(gap)) <= tolerance && fabs(cimag(gap)) <= tolerance))
            fail_test("kind %d on %zu x %zu x %zu with %zu lanes is off by %g at %zu of plane %zu",
                      response.kind, size[0], size[1], size[2], r->sheets.lanes, cabs(gap), i,
                      plane);
        put_value(r, r->to, plane, i, 0);
    }
    ud_free(wanted);
}

static void check_filter(rig *r, int slot, ud_wave_response response, bool in_place)
{
    const ud_wave_shape *shape = &r->setting.shape;
    size_t components = slot == UD_WAVE_BLUR_SLOT ? 1 : shape->components;
    size_t bytes =
        components * shape->members * r->layout.plane * ud_real_bytes(r->layout.precision);
    if (in_place) memcpy(r->to, r->from, bytes);
    r->strips_met = 0;
    assert_ok(ud_wave_spectral_set(r->spectral, slot, &r->equation, response));
    assert_ok(ud_wave_spectral_filter(r->spectral, slot, r->to, in_place ? r->to : r->from,
                                      &(ud_wave_strip_task){count_strip, r}));
    size_t strips = shape->members * r->sheets.slabs * r->sheets.strips;
    assert_int_equal(r->strips_met, strips * (strips + 1) / 2);
    for (size_t plane = 0; plane < components * shape->members; plane++)
        check_plane(r, response, plane, plane % components);
    for (size_t i = 0; i < r->reals; i++)
        if (ud_real_get(r->to, r->layout.precision, i) != 0) fail_test("margin %zu is not zero", i);
}

/* As a user's does, a kernel on three axes repeats along the first. */
static void check_kernel(rig *r)
{
    ud_wave_equation *equation = &r->equation;
    memcpy(equation->blur_size, equation->shape.grid.size, sizeof equation->blur_size);
    if (equation->shape.grid.rank == 3) equation->blur_size[0] = 1;
    double complex *values = ud_alloc(r->points, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < r->points; i++) values[i] = noise(99, i);
    equation->blur_spectrum = (double *)values;
    check_filter(r, UD_WAVE_BLUR_SLOT, (ud_wave_response){UD_WAVE_BLUR, 0}, true);
}

static void check_every_kind(ud_wave_setting setting)
{
    rig r;
    set_up(&r, setting);
    check_filter(&r, 0, (ud_wave_response){UD_WAVE_DIFFRACT, 2.5}, true);
    check_filter(&r, 1, (ud_wave_response){UD_WAVE_DERIVE, 0}, false);
    check_filter(&r, UD_WAVE_BLUR_SLOT, (ud_wave_response){UD_WAVE_BLUR, 0}, true);
    check_kernel(&r);
    memcpy(r.equation.curvature[1], r.equation.curvature[0], sizeof r.equation.curvature[0]);
    check_filter(&r, 3, (ud_wave_response){UD_WAVE_SMOOTH, 4}, false);
    memset(r.equation.curvature[0], 0, sizeof r.equation.curvature[0]);
    r.equation.bend[1] = 3;
    check_filter(&r, 0, (ud_wave_response){UD_WAVE_DIFFRACT, -1.5}, false);
    check_filter(&r, 1, (ud_wave_response){UD_WAVE_DERIVE, 0}, true);
    tear_down(&r);
}

static ud_wave_setting setting_for(ud_wave_grid grid, size_t members, ud_precision precision)
{
    ud_wave_setting setting = {.shape = {.grid = grid, .members = members, .components = 2},
                               .precision = precision,
                               .threads = 2};
    assert_ok(ud_isa_choose(&setting.isa));
    return setting;
}

static void check_every_build(ud_wave_grid grid, size_t members)
{
    for (int precision = UD_SINGLE; precision <= UD_DOUBLE; precision++) {
        ud_wave_setting setting = setting_for(grid, members, precision);
        for (setting.isa = 0; setting.isa < UD_ISA_COUNT; setting.isa++)
            if (ud_isa_present(setting.isa)) check_every_kind(setting);
    }
}

static void lines_match_fftw(void **state)
{
    (void)state;
    static const size_t longer[] = {64, 97, 243, 256, 686, 1000, 1009, 1024, 2187, 4096, 8200};
    for (size_t size = 1; size <= 40; size++) check_every_build((ud_wave_grid){1, {size, 1, 1}}, 2);
    for (size_t i = 0; i < UD_COUNT(longer); i++)
        check_every_build((ud_wave_grid){1, {longer[i], 1, 1}}, 1);
    check_every_build((ud_wave_grid){1, {131, 1, 1}}, 37);
}

static void planes_and_volumes_match_fftw(void **state)
{
    (void)state;
    static const ud_wave_grid grids[] = {
        {2, {1, 1, 1}},    {2, {1, 20, 1}},  {2, {18, 1, 1}},  {2, {2, 2, 1}},   {2, {16, 64, 1}},
        {2, {35, 27, 1}},  {2, {13, 16, 1}}, {2, {32, 31, 1}}, {2, {11, 17, 1}}, {2, {1024, 3, 1}},
        {2, {3, 1280, 1}}, {3, {1, 1, 5}},   {3, {4, 6, 1}},   {3, {16, 8, 16}}, {3, {5, 19, 11}},
        {3, {17, 3, 6}},   {2, {8209, 1, 1}}};
    for (size_t i = 0; i < UD_COUNT(grids); i++) check_every_build(grids[i], 1 + i % 2);
}

/* Their tables hold only a part of the response, and the second's holds none. */
static void large_grids_match_fftw(void **state)
{
    (void)state;
    static const ud_wave_grid grids[] = {{1, {163840, 1, 1}}, {2, {320, 512, 1}}};
    for (size_t i = 0; i < UD_COUNT(grids); i++) {
        ud_wave_setting setting = setting_for(grids[i], 1, UD_DOUBLE);
        setting.shape.components = 1;
        rig r;
        set_up(&r, setting);
        check_filter(&r, 0, (ud_wave_response){UD_WAVE_DIFFRACT, 2.5}, true);
        check_kernel(&r);
        tear_down(&r);
    }
}

static void threads_change_nothing(void **state)
{
    (void)state;
    static const ud_wave_grid grids[] = {{1, {16384, 1, 1}}, {1, {5003, 1, 1}}, {3, {24, 22, 20}}};
    for (size_t i = 0; i < UD_COUNT(grids); i++) {
        rig r[3];
        for (int n = 0; n < 3; n++) {
            ud_wave_setting setting = setting_for(grids[i], 2, UD_SINGLE);
            setting.threads = n + 1;
            set_up(&r[n], setting);
            assert_ok(ud_wave_spectral_set(r[n].spectral, 2, &r[n].equation,
                                           (ud_wave_response){UD_WAVE_DIFFRACT, 1}));
            assert_ok(ud_wave_spectral_filter(r[n].spectral, 2, r[n].to, r[n].from, NULL));
            assert_memory_equal(r[n].to, r[0].to, r[0].reals * sizeof(float));
        }
        for (int n = 0; n < 3; n++) tear_down(&r[n]);
    }
}

static double power_of(const rig *r)
{
    long double sum = 0;
    for (size_t i = 0; i < r->reals; i++) {
        double part = ud_real_get(r->from, r->layout.precision, i);
        sum += part * part;
    }
    return (double)sum;
}

static double drift_of_power(ud_wave_setting setting, bool is_smooth, int steps)
{
    rig r;
    setting.shape.components = 1;
    setting.threads = 1;
    set_up(&r, setting);
    ud_wave_response smooth = {UD_WAVE_SMOOTH, 100}, diffract = {UD_WAVE_DIFFRACT, 3};
    assert_ok(ud_wave_spectral_set(r.spectral, 0, &r.equation, smooth));
    assert_ok(ud_wave_spectral_set(r.spectral, 1, &r.equation, diffract));
    if (is_smooth) assert_ok(ud_wave_spectral_filter(r.spectral, 0, r.from, r.from, NULL));
    double before = power_of(&r);
    for (int step = 0; step < steps; step++)
        assert_ok(ud_wave_spectral_filter(r.spectral, 1, r.from, r.from, NULL));
    double drift = power_of(&r) / before - 1;
    tear_down(&r);
    return drift;
}

static void power_does_not_drift(void **state)
{
    (void)state;
    static const ud_wave_grid grids[] = {{1, {256, 1, 1}},  {1, {1000, 1, 1}}, {1, {1009, 1, 1}},
                                         {1, {8192, 1, 1}}, {2, {64, 64, 1}},  {2, {13, 37, 1}},
                                         {2, {34, 101, 1}}, {1, {729, 1, 1}}};
    for (size_t i = 0; i < 2 * UD_COUNT(grids); i++) {
        assert_close(drift_of_power(setting_for(grids[i / 2], 1, UD_SINGLE), i % 2, 1000), 0, 4e-5);
        assert_close(drift_of_power(setting_for(grids[i / 2], 1, UD_DOUBLE), i % 2, 100), 0, 1e-13);
    }
}

static void tables_leave_room_in_a_second_field(void **state)
{
    (void)state;
    static const ud_wave_grid grids[] = {{1, {1 << 22, 1, 1}}, {2, {2048, 2048, 1}}};
    for (size_t i = 0; i < 2 * UD_COUNT(grids); i++) {
        ud_wave_setting setting = setting_for(grids[i / 2], 1, UD_SINGLE);
        setting.shape.components = 1;
        setting.shape.blurs = i % 2;
        size_t lanes = lanes_of(setting.isa, UD_SINGLE), size[UD_WAVE_AXES];
        ud_wave_spectral_fold(&setting.shape.grid, lanes, size);
        ud_wave_sheets sheets = ud_wave_sheets_of(UD_SINGLE, lanes, size);
        double fields = ud_wave_spectral_bytes(&setting, &sheets, UD_WAVE_SLOTS) / (8 << 22);
        assert_true(fields < (setting.shape.blurs ? 0.2 : 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_match_fftw),
        cmocka_unit_test(planes_and_volumes_match_fftw),
        cmocka_unit_test(large_grids_match_fftw),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(power_does_not_drift),
        cmocka_unit_test(tables_leave_room_in_a_second_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
