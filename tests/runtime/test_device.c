/* Buffers, the kernel dialect and transforms, on every driver that has a device. */
#include "support/testing.h"

#include <complex.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "runtime/fft.h"
#include "runtime/host_copy.h"
#include "runtime/kernel.h"
#include "runtime/registry.h"

extern const char ud_source_runtime_probes[];

typedef struct probe_params {
    ud_scalar factor;
    u64 wide;
    u32 count, unused;
} probe_params;

enum { GROUP = 64, COUNT = 1009, GROUPS = 16 };

static const char *backend;
static const double EPSILON[2] = {0x1p-23, 0x1p-52};

#define FOR_EACH_PRECISION(precision, device) \
    for (ud_precision precision = UD_SINGLE;  \
         precision <= (ud_precision)ud_device_traits_of(device)->has_double; precision++)

static void launch(ud_device *device, ud_precision precision, const char *name, ud_launch how,
                   probe_params params)
{
    ud_program_spec spec = {ud_source_runtime_probes, precision, GROUP, "OFFSET=0.25"};
    ud_kernel *kernel;
    assert_ok(ud_kernel_get(device, &spec, name, &kernel));
    how.params = &params;
    how.params_bytes = sizeof params;
    assert_ok(ud_kernel_launch(kernel, &how));
}

static void buffers_keep_what_they_are_given(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    uint32_t sent[8] = {1, 2, 3, 4, 5, 6, 7, 8}, got[8], patch = 99;
    ud_buffer *buffer;
    assert_ok(ud_buffer_upload(device, sent, sizeof sent, &buffer));
    assert_ok(ud_buffer_clear(buffer, 4, 12));
    assert_ok(ud_buffer_write(buffer, 28, &patch, 4));
    patch = 0;
    assert_ok(ud_buffer_read(buffer, 0, got, sizeof got));
    assert_memory_equal(got, ((uint32_t[]){1, 0, 0, 0, 5, 6, 7, 99}), sizeof got);
    assert_fails(ud_buffer_read(buffer, 4, got, sizeof got), UNDULA_EFAILED, "overrun");
    ud_buffer_destroy(buffer);
    assert_fails(ud_buffer_create(device, (size_t)1 << 50, &buffer), UNDULA_EUNSUPPORTED, "1 PiB");
}

/* Long enough to pass through a driver's staging memory several times, in pieces of every size. */
static void long_copies_arrive_whole(void **state)
{
    (void)state;
    const size_t words = (5 << 20) + 3;
    ud_device *device = test_device(backend);
    uint32_t *values = ud_alloc(words, sizeof *values);
    ud_buffer *buffer;
    int threads = ud_host_copy_threads(3);
    assert_ok(ud_buffer_create(device, words * sizeof *values, &buffer));
    for (size_t first = 0, count = 1; first < words;
         first += count, count = UD_MIN(3 * count, words - first)) {
        for (size_t i = 0; i < count; i++) values[i] = (uint32_t)(first + i);
        assert_ok(ud_buffer_write(buffer, first * sizeof *values, values, count * sizeof *values));
    }
    ud_host_touch(values, words * sizeof *values);
    assert_ok(ud_buffer_read(buffer, 0, values, words * sizeof *values));
    ud_host_copy_threads(threads);
    for (size_t i = 0; i < words; i++)
        if (values[i] != i) fail_test("word %zu is %u", i, values[i]);
    ud_buffer_destroy(buffer);
    ud_free(values);
}

static void complex_arithmetic_matches_the_host(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    FOR_EACH_PRECISION (precision, device) {
        static double values[2 * COUNT], turns[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            ud_real_put(values, precision, 2 * i, 1);
            ud_real_put(values, precision, 2 * i + 1, -2);
            ud_real_put(turns, precision, i, (double)i / 64);
        }
        size_t bytes = COUNT * ud_real_bytes(precision);
        ud_launch how = {.groups = GROUPS / 2, .groups_y = 2};
        assert_ok(ud_buffer_upload(device, values, 2 * bytes, &how.buffers[0]));
        assert_ok(ud_buffer_upload(device, turns, bytes, &how.buffers[1]));
        launch(device, precision, "rotate_all", how,
               (probe_params){.factor = ud_scalar_of(precision, 3), .count = COUNT});
        assert_ok(ud_buffer_read(how.buffers[0], 0, values, 2 * bytes));
        for (size_t i = 0; i < COUNT; i++) {
            double angle = 2 * M_PI * (double)(i % 64) / 64 + 0.25;
            double complex wanted = (1 - 2 * I) * (i % 2 ? 1.5 : 3) * cexp(I * angle);
            double tolerance = 50 * EPSILON[precision];
            assert_close(ud_real_get(values, precision, 2 * i), creal(wanted), tolerance);
            assert_close(ud_real_get(values, precision, 2 * i + 1), cimag(wanted), tolerance);
        }
        for (int i = 0; i < 2; i++) ud_buffer_destroy(how.buffers[i]);
    }
}

static void groups_sum_a_ramp(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    FOR_EACH_PRECISION (precision, device) {
        static double ramp[COUNT], sums[GROUPS];
        size_t width = ud_real_bytes(precision);
        for (size_t i = 0; i < COUNT; i++) ud_real_put(ramp, precision, i, (double)i + 1);
        ud_launch how = {.groups = GROUPS, .local_bytes = GROUP * width};
        assert_ok(ud_buffer_upload(device, ramp, COUNT * width, &how.buffers[0]));
        assert_ok(ud_buffer_create(device, GROUPS * width, &how.buffers[1]));
        launch(device, precision, "sum_groups", how, (probe_params){.count = COUNT});
        assert_ok(ud_buffer_read(how.buffers[1], 0, sums, GROUPS * width));
        for (int group = 0; group < GROUPS; group++) {
            double low = group * GROUP, high = UD_MIN(low + GROUP, COUNT);
            assert_close(ud_real_get(sums, precision, (size_t)group),
                         (high * (high + 1) - low * (low + 1)) / 2, 0);
        }
        for (int i = 0; i < 2; i++) ud_buffer_destroy(how.buffers[i]);
    }
}

static void scalars_arrive_whole(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    FOR_EACH_PRECISION (precision, device) {
        uint64_t integers[4];
        double reals[4];
        ud_launch how = {.groups = 1};
        assert_ok(ud_buffer_create(device, sizeof integers, &how.buffers[0]));
        assert_ok(ud_buffer_create(device, sizeof reals, &how.buffers[1]));
        launch(device, precision, "scalars", how,
               (probe_params){.factor = ud_scalar_of(precision, M_PI), .wide = UINT64_MAX});
        assert_ok(ud_buffer_read(how.buffers[0], 0, integers, sizeof integers));
        assert_ok(ud_buffer_read(how.buffers[1], 0, reals, 4 * ud_real_bytes(precision)));
        assert_memory_equal(integers, ((uint64_t[]){UINT64_MAX - 1, 15, 64, 32}), sizeof integers);
        assert_close(ud_real_get(reals, precision, 0) + ud_real_get(reals, precision, 1), M_PI,
                     1e-14);
        for (size_t i = 2; i < 4; i++)
            assert_close(ud_real_get(reals, precision, i) * 1e20, M_PI, 16 * EPSILON[precision]);
        for (int i = 0; i < 2; i++) ud_buffer_destroy(how.buffers[i]);
    }
}

static void a_broken_kernel_reports_the_compilers_words(void **state)
{
    (void)state;
    ud_program_spec spec = {"KERNEL f(PARAMS(u32) IDS) { misspelt = 1; }", UD_SINGLE, GROUP, NULL};
    ud_kernel *kernel;
    assert_fails(ud_kernel_get(test_device(backend), &spec, "f", &kernel), UNDULA_EBACKEND,
                 "misspelt");
}

static void compare_with_fftw(ud_device *device, const ud_fft_shape *shape)
{
    size_t bytes = ud_fft_bytes(shape), count = bytes / ud_real_bytes(shape->precision);
    void *on_host = ud_alloc(bytes, 1), *on_device = ud_alloc(bytes, 1);
    ud_device_fft *fft;
    assert_ok(ud_device_fft_create(device, shape, &fft));
    for (int sign = UD_FFT_FORWARD; sign <= UD_FFT_BACKWARD; sign += 2) {
        for (size_t i = 0; i < count; i++)
            ud_real_put(on_host, shape->precision, i, ud_random_normal(1, 0, i));
        ud_buffer *buffer; /* a new one each way: a plan is not tied to its first */
        assert_ok(ud_buffer_upload(device, on_host, bytes, &buffer));
        assert_ok(ud_device_fft_run(fft, buffer, sign));
        assert_ok(ud_buffer_read(buffer, 0, on_device, bytes));
        ud_buffer_destroy(buffer);
        ud_host_fft *fftw;
        assert_ok(ud_host_fft_create(shape, sign, true, &fftw));
        ud_host_fft_run(fftw, on_host, on_host);
        ud_host_fft_destroy(fftw);
        for (size_t i = 0; i < count; i++)
            assert_close(ud_real_get(on_device, shape->precision, i),
                         ud_real_get(on_host, shape->precision, i),
                         20 * EPSILON[shape->precision] * sqrt((double)count));
    }
    ud_device_fft_destroy(fft);
    ud_free(on_host);
    ud_free(on_device);
}

static void transforms_match_fftw(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    bool any_size = ud_device_traits_of(device)->has_fft;
    compare_with_fftw(device, &(ud_fft_shape){UD_SINGLE, 2, {1, any_size ? 60 : 64}, 3});
    ud_precision widest = (ud_precision)ud_device_traits_of(device)->has_double;
    compare_with_fftw(device, &(ud_fft_shape){widest, 2, {any_size ? 19 : 16, 32}, 1});
}

static void a_forked_child_gets_an_error_and_no_hang(void **state)
{
    (void)state;
    ud_device *device = test_device(backend);
    ud_buffer *buffer;
    assert_ok(ud_buffer_create(device, 16, &buffer));
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        bool refused = ud_buffer_clear(buffer, 0, 16) && strstr(undula_last_error(), "forked");
        ud_buffer_destroy(buffer);
        _exit(!refused);
    }
    int outcome;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
    ud_buffer_destroy(buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_keep_what_they_are_given),
        cmocka_unit_test(long_copies_arrive_whole),
        cmocka_unit_test(complex_arithmetic_matches_the_host),
        cmocka_unit_test(groups_sum_a_ramp),
        cmocka_unit_test(scalars_arrive_whole),
        cmocka_unit_test(a_broken_kernel_reports_the_compilers_words),
        cmocka_unit_test(transforms_match_fftw),
        cmocka_unit_test(a_forked_child_gets_an_error_and_no_hang),
    };
    int failures = 0;
    for (int driver = 0; driver < UD_DRIVER_COUNT; driver++) {
        backend = ud_driver_name(driver);
        failures += cmocka_run_group_tests_name(backend, tests, NULL, NULL);
    }
    return failures;
}
