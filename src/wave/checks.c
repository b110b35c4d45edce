/* Small runs that between them reach every radix, every form of the real-space step, every way of
 * filtering and the edges of tiles. A library's transform takes seconds to build, so the runs that
 * need one share a few shapes. */
#include "wave/checks.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "undula/wave.h"
#include "wave/stack.h"

#define MOST_ARRAYS 3

typedef enum pattern {
    BEAM,   /* a tilted spot with some speckle */
    SLOPE,  /* a saddle; if complex, with some gain and more absorption near two edges */
    RISING, /* from 0 to 1 in C order */
    BOWL
} pattern;

typedef struct array_case {
    const char *option;
    pattern form;
    double scale;
    undula_dtype dtype;
    int64_t shape[4]; /* up to the first 0 */
} array_case;

typedef struct run_case {
    int64_t shape[4];
    const char *settings; /* name=value, with spaces between */
    array_case arrays[MOST_ARRAYS];
    bool relaxes;
} run_case;

/* `x` and `y` run over the last two axes. Nothing is symmetric, so that a swapped axis, plane or
 * sign shows. */
static void value_at(pattern form, size_t index, size_t count, double x, double y, double *pair)
{
    double along = (double)index / (double)count;
    if (form == BEAM) {
        double envelope = exp(-25 * x * x - 40 * y * y) * (1.2 - along / 2);
        double phase = 9 * x - 14 * y + along;
        pair[0] = envelope * cos(phase) + 0.01 * sin((double)(index * index % 97));
        pair[1] = envelope * sin(phase);
    } else if (form == SLOPE) {
        pair[0] = x * y - x * x + along / 4;
        pair[1] = fabs(x) < 0.3 ? 0 : 2 * x * x + y;
    } else {
        pair[0] = form == RISING ? along : x * x + 1.5 * y * y;
        pair[1] = 1 - along;
    }
}

static undula_status make_array(const array_case *recipe, undula_array *out)
{
    *out = (undula_array){.dtype = recipe->dtype};
    for (; out->rank < (int)UD_COUNT(recipe->shape) && recipe->shape[out->rank]; out->rank++)
        out->shape[out->rank] = recipe->shape[out->rank];
    UD_TRY(ud_array_allocate(out));
    size_t count = ud_array_count(out), parts = ud_dtype_is_complex(out->dtype) ? 2 : 1;
    size_t width = ud_wave_extent(out, 0), height = ud_wave_extent(out, 1);
    for (size_t i = 0; i < count; i++) {
        size_t row = i / width % height;
        double x = (double)(i % width) / (double)width - 0.45, pair[2];
        value_at(recipe->form, i, count, x, height > 2 ? (double)row / (double)height - 0.58 : 0.1,
                 pair);
        for (size_t part = 0; part < parts; part++)
            ((double *)out->data)[i * parts + part] = recipe->scale * pair[part];
    }
    return UNDULA_OK;
}

static undula_status set_all(undula_options *options, const char *settings)
{
    for (const char *at = settings; *at; at += strspn(at, " ")) {
        int name = (int)strcspn(at, "="), length = (int)strcspn(at, " ");
        ud_label setting;
        ud_format(setting.text, sizeof setting.text, "%.*s", length, at);
        setting.text[name] = '\0';
        UD_TRY(undula_options_set(options, setting.text, setting.text + name + 1));
        at += length;
    }
    return UNDULA_OK;
}

static undula_status keep_results(undula_wave *wave, const undula_array *field,
                                  ud_check_answer *answer)
{
    static const char *const names[] = {"power", "peak", "centre", "width", "chemical_potential"};
    const undula_report *report = undula_wave_summarize(wave)->report;
    undula_status status = ud_check_keep(answer, field, report);
    for (size_t i = 0; !status && i < UD_COUNT(names); i++) {
        undula_array values;
        UD_TRY(undula_wave_take(wave, names[i], &values));
        if (values.dtype) status = ud_check_keep(answer, &values, report);
        undula_array_free(&values);
    }
    return status;
}

/* The last of `arrays` is the field. */
static undula_status solve(const run_case *job, undula_options *options, undula_array *arrays,
                           undula_wave *wave, ud_check_answer *answer)
{
    UD_TRY(set_all(options, "quiet=true"));
    UD_TRY(set_all(options, job->settings));
    for (size_t i = 0; i < MOST_ARRAYS && job->arrays[i].option; i++) {
        UD_TRY(make_array(&job->arrays[i], &arrays[i]));
        UD_TRY(undula_options_set_array(options, job->arrays[i].option, &arrays[i]));
    }
    array_case start = {.form = BEAM, .scale = 1, .dtype = UNDULA_COMPLEX128};
    memcpy(start.shape, job->shape, sizeof start.shape);
    undula_array *field = &arrays[MOST_ARRAYS];
    UD_TRY(make_array(&start, field));
    /* A real guess fixes the ground state's phase. */
    for (size_t i = 0; job->relaxes && i < ud_array_count(field); i++) {
        double *pair = (double *)field->data + 2 * i;
        pair[0] = hypot(pair[0], pair[1]);
        pair[1] = 0;
    }
    UD_TRY((job->relaxes ? undula_wave_ground_state : undula_wave_propagate)(wave, field, options,
                                                                             field));
    return keep_results(wave, field, answer);
}

static undula_status run(const ud_check *check, undula_options *options, ud_check_answer *answer)
{
    undula_array arrays[MOST_ARRAYS + 1] = {0};
    undula_wave *wave = NULL;
    undula_status status = undula_wave_create(&wave);
    if (!status) status = solve(check->data, options, arrays, wave, answer);
    undula_wave_destroy(wave);
    for (size_t i = 0; i < UD_COUNT(arrays); i++) ud_free(arrays[i].data);
    return status;
}

#define LIGHT "window=2e-3,3e-3 power=0.02 n2=-1e-9 z=4.5e-3 delta_z=1e-3 "
#define PAIR LIGHT "solver=cnlse wavelength2=9e-7 power2=0.03 n22=2e-9 n12=-5e-10 omega=300 "
#define LINE "window=2e-3 power=20 "
#define BRIEFLY "z=2.5e-3 "
/* With hbar / m near 1, the field and all that is measured are of order 1. */
#define ATOMS "solver=gpe mass=1e-34 window=6,5 g=3 "
#define CAVITY                                                                                   \
    "solver=ddgpe window=60,40 omega=7.75 omega_exc=2270 omega_cav=2267.4 k_z=27 g=0.8 g12=0.3 " \
    "g2=0.2 gamma=0.4 gamma2=0.7 isat=5 z=0.25 delta_z=0.1 seed=6000000007 "

#define REAL_ARRAY(option, form, scale, ...) \
    {                                        \
        option, form, scale, UNDULA_FLOAT64, \
        {                                    \
            __VA_ARGS__                      \
        }                                    \
    }
#define COMPLEX_ARRAY(option, form, scale, ...) \
    {                                           \
        option, form, scale, UNDULA_COMPLEX128, \
        {                                       \
            __VA_ARGS__                         \
        }                                       \
    }

/* Sides that are powers of two. */
static const run_case saturated_kerr = {.shape = {32, 128},
                                        .settings = LIGHT "isat=2e4 splitting=strang"};
static const run_case lossy_trap = {.shape = {512, 16},
                                    .settings = LIGHT "alpha=60 L=2.2e-3",
                                    .arrays = {REAL_ARRAY("potential", SLOPE, 1e-4, 512, 16)}};
static const run_case moving_absorber = {
    .shape = {64, 8},
    .settings = LIGHT "alpha=30 splitting=yoshida",
    .arrays = {COMPLEX_ARRAY("potential_frames", SLOPE, 1e-4, 3, 64, 8)}};
static const run_case saturated_losses = {.shape = {5, 16, 32},
                                          .settings = LIGHT "isat=1e4 splitting=strang",
                                          .arrays = {REAL_ARRAY("alpha", RISING, 480, 5, 1, 1)}};
static const run_case saturated_absorber = {
    .shape = {8, 64},
    .settings = LIGHT "alpha=200 isat=1e4 splitting=yoshida",
    .arrays = {COMPLEX_ARRAY("potential", SLOPE, 1e-4, 8, 64)}};
static const run_case coupled_beams = {
    .shape = {3, 2, 16, 32},
    .settings = PAIR "isat=2e4 isat2=3e4 splitting=strang",
    .arrays = {REAL_ARRAY("alpha", RISING, 300, 3, 1, 1, 1),
               REAL_ARRAY("potential", SLOPE, 1e-4, 3, 2, 16, 32)}};
static const run_case coupled_lines = {
    .shape = {2, 256},
    .settings = PAIR LINE "solver=cnlse_1d power2=30 isat=2e4 alpha=50 alpha2=20 splitting=strang",
    .arrays = {COMPLEX_ARRAY("potential", SLOPE, 2e-5, 256)}};
static const run_case maps = {.shape = {2, 16, 16},
                              .settings = PAIR "isat=2e4 L=3.2e-3 splitting=strang",
                              .arrays = {REAL_ARRAY("n2", SLOPE, 4e-9, 16, 16),
                                         REAL_ARRAY("alpha", RISING, 200, 16, 16),
                                         REAL_ARRAY("potential", SLOPE, 1e-4, 16, 16)}};
static const run_case measured_cloud = {
    .shape = {2, 16, 8, 32},
    .settings = ATOMS "solver=gpe_3d window=3,4,2 gamma=2 z=0.025 delta_z=0.01 measure_every=2",
    .arrays = {REAL_ARRAY("potential", SLOPE, 50, 16, 8, 32)}};

/* One plane of 105 x 30 for the transforms; or two of 32 x 16, which need no library. */
static const run_case odd_radices = {.shape = {30, 105},
                                     .settings = LIGHT "splitting=strang",
                                     .arrays = {COMPLEX_ARRAY("potential", SLOPE, 1e-4, 30, 105)}};
static const run_case blurred_loss = {.shape = {30, 105},
                                      .settings = LIGHT BRIEFLY
                                      "nl_length=1e-4 alpha=90 isat=2e4 splitting=strang"};
static const run_case cavity_rk4 = {.shape = {2, 30, 105},
                                    .settings = CAVITY "method=rk4 z=0.02 delta_z=0.01 noise=0.5",
                                    .arrays = {COMPLEX_ARRAY("pump", BEAM, 9, 30, 105)}};
static const run_case driven_cavities = {.shape = {2, 2, 16, 32},
                                         .settings = CAVITY "noise=0.5 splitting=strang",
                                         .arrays = {COMPLEX_ARRAY("pump", BEAM, 2, 16, 32),
                                                    COMPLEX_ARRAY("probe", SLOPE, 3, 2, 16, 32),
                                                    COMPLEX_ARRAY("probe_profile", RISING, 1, 3)}};
static const run_case coupled_rk4 = {.shape = {2, 16, 32},
                                     .settings = PAIR
                                     "method=rk4 z=5e-4 delta_z=2e-4 L=3e-4 alpha=200 isat=2e4",
                                     .arrays = {COMPLEX_ARRAY("potential", SLOPE, 1e-4, 16, 32)}};
static const run_case own_kernel = {.shape = {2, 16, 32},
                                    .settings = ATOMS
                                    "method=rk4 z=0.005 delta_z=0.002 g=60 measure_every=2",
                                    .arrays = {REAL_ARRAY("nl_kernel", RISING, 1, 3, 4)}};
static const run_case ground_states = {
    .shape = {2, 16, 32},
    .settings = ATOMS "atoms=2",
    .arrays = {REAL_ARRAY("potential", BOWL, 40, 16, 32), REAL_ARRAY("g", RISING, 8, 2, 1, 1)},
    .relaxes = true};
/* Its planes have an odd size, so that the second is not aligned. */
static const run_case large_primes = {
    .shape = {2, 3, 19, 131},
    .settings = "solver=nlse_3d window=4e-4,2e-11 energy=3e-15 n2=-1e-9 dispersion=1e-23 z=2.5e-3 "
                "delta_z=1e-3 nl_length=5e-5 splitting=strang"};

/* What only real sizes reach: over 48 KiB of local memory, more lines to a group than a tile has,
 * and a library's ways with long lines. */
static const run_case long_rows = {.shape = {8, 2048},
                                   .settings = LIGHT BRIEFLY "window=3e-2,3e-3"};
static const run_case long_columns = {.shape = {8192, 8},
                                      .settings = LIGHT BRIEFLY "window=2e-3,0.12"};
static const run_case long_scan = {.shape = {540, 8, 8},
                                   .settings = LIGHT "z=1e-3",
                                   .arrays = {REAL_ARRAY("n2", RISING, 2e-9, 540, 1, 1)}};
static const run_case long_line = {.shape = {20000},
                                   .settings = LIGHT LINE BRIEFLY "solver=nlse_1d window=0.3"};

#define CHECK(name, job, brief)                 \
    {                                           \
        name, run, &(job), {2e-5, 1e-13}, brief \
    }

static const ud_check checks[] = {
    CHECK("saturated Kerr", saturated_kerr, false),
    CHECK("loss in a trap", lossy_trap, false),
    CHECK("moving absorber", moving_absorber, false),
    CHECK("scan of saturated loss", saturated_losses, false),
    CHECK("saturated loss and absorber", saturated_absorber, true),
    CHECK("scan of coupled beams", coupled_beams, false),
    CHECK("coupled lines", coupled_lines, false),
    CHECK("maps of n2 and loss", maps, false),
    CHECK("measures in 3D", measured_cloud, false),
    CHECK("sides of 3, 5 and 7", odd_radices, true),
    CHECK("non-local loss", blurred_loss, false),
    CHECK("cavity by RK4", cavity_rk4, false),
    CHECK("driven, noisy cavities", driven_cavities, false),
    CHECK("coupled beams by RK4", coupled_rk4, false),
    CHECK("a kernel of weights", own_kernel, false),
    /* Each search stops at its own residual, a little short of the state. */
    {"ground states", run, &ground_states, {1e-4, 1e-10}, false},
    CHECK("prime sides in 3D", large_primes, false),
    CHECK("rows of 2048", long_rows, false),
    CHECK("columns of 8192", long_columns, false),
    CHECK("scan of 540", long_scan, false),
    CHECK("a line of 20000", long_line, false),
};

const ud_check_list ud_wave_checks = {"wave", undula_wave_options_create, checks, UD_COUNT(checks)};
