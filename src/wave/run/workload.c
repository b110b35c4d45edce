#include "wave/run/workload.h"

#include <math.h>

#include "base/memory.h"
#include "undula/wave.h"

/* In flops that would take as long, for a point. */
#define FLOPS_OF_A_BIT 5.0 /* of the grid's points, in one diffraction */
#define FLOPS_OF_THE_MEDIUM 20.0
#define USUAL_FLOPS 120.0
/* In diffractions. */
#define OF_SETTING_UP 3.0
#define OF_A_DESCENT 8.0
#define LEAST_STEPS 8

static undula_status rehearse(const ud_job_kind *kind, double size, double flops,
                              undula_options *options);

#define REHEARSED(name)                                                \
    {                                                                  \
        name, rehearse, undula_wave_options_create, 0x1p10, 0x1p22,    \
            .least_flops = (OF_SETTING_UP + LEAST_STEPS) * USUAL_FLOPS \
    }

/* A device takes the first in one pass for each diffraction. */
static const ud_job_kind in_passes = REHEARSED("split steps"),
                         by_transforms = REHEARSED("steps by whole transforms"),
                         relaxing = {.name = "a ground state"};

const ud_job_kind *const ud_wave_kinds[] = {&in_passes, &by_transforms, NULL};

static bool takes_passes(const ud_wave_model *model)
{
    const ud_wave_shape *shape = &model->equation.shape;
    size_t points = ud_wave_point_count(&shape->grid);
    return !(points & (points - 1)) && !shape->bends && !shape->blurs && !shape->drive_planes &&
           model->scheme != UD_WAVE_RK4;
}

static double diffractions_of_a_step(const ud_wave_model *model)
{
    double stages = model->scheme == UD_WAVE_RK4 ? 8 : model->scheme == UD_WAVE_YOSHIDA ? 3 : 1;
    return stages * (isnan(model->tolerance) ? 1 : 4) * (model->equation.shape.blurs ? 2.5 : 1);
}

ud_workload ud_wave_workload(const ud_wave_run *run, bool relaxes, double steps)
{
    const ud_wave_model *model = &run->model;
    const ud_wave_shape *shape = &model->equation.shape;
    bool is_in_passes = !relaxes && takes_passes(model), is_watched = run->on_step.function;
    double points = (double)ud_array_count(run->out);
    double field = points * (double)ud_dtype_bytes(run->out->dtype);
    double rounds =
        OF_SETTING_UP + steps * (relaxes ? OF_A_DESCENT : diffractions_of_a_step(model));
    double bits = log2((double)ud_wave_point_count(&shape->grid));
    return (ud_workload){
        relaxes        ? &relaxing
        : is_in_passes ? &in_passes
                       : &by_transforms,
        points, .flops = rounds * points * (FLOPS_OF_A_BIT * bits + FLOPS_OF_THE_MEDIUM),
        .bytes = rounds * field * (is_in_passes ? 2 : 6),
        .launches = rounds * (is_in_passes ? 1 : 6) + steps * (is_watched ? 4
                                                               : relaxes  ? 20
                                                                          : 0),
        .transfers = field * (2 + (double)run->records.snapshot_count + (is_watched ? steps : 0)),
        .device_bytes = field,
        .varies = UD_VARIES_GROUP | (is_in_passes ? UD_VARIES_DEVICE_FFT : 0),
        /* Noise is drawn by a member's place in the whole batch, and a callback may turn it on. */
        .sharing = shape->members > 1 && !model->equation.has_noise && !is_watched ? UD_SHARES_ITEMS
                                                                                   : UD_UNSHARED};
}

static undula_status set_up(undula_options *options, double steps)
{
    static const char *const settings[][2] = {{"window", "8e-3"},
                                              {"power", "1"},
                                              {"n2", "-1.6e-9"},
                                              {"delta_z", "1e-5"},
                                              {"splitting", "strang"}};
    for (size_t i = 0; i < UD_COUNT(settings); i++)
        UD_TRY(undula_options_set(options, settings[i][0], settings[i][1]));
    return undula_options_set_real(options, "z", 1e-5 * steps);
}

static void write_beam(const undula_array *field)
{
    size_t height = (size_t)field->shape[0], width = (size_t)field->shape[1];
    for (size_t i = 0; i < height * width; i++) {
        size_t row = i / width;
        double x = (double)(i % width) / (double)width - 0.5,
               y = (double)row / (double)height - 0.5;
        double bell = (1 - 4 * x * x) * (1 - 4 * y * y);
        ud_real_put(field->data, ud_dtype_precision(field->dtype), 2 * i, bell * bell * bell);
        ud_real_put(field->data, ud_dtype_precision(field->dtype), 2 * i + 1, 0);
    }
}

static undula_status rehearse(const ud_job_kind *kind, double size, double flops,
                              undula_options *options)
{
    int bits = (int)lround(log2(size));
    int64_t height = (int64_t)1 << bits / 2, width = (int64_t)1 << (bits - bits / 2);
    if (kind == &by_transforms) width += width / 4;
    UD_TRY(set_up(options, fmax(round(flops / size / USUAL_FLOPS - OF_SETTING_UP), LEAST_STEPS)));
    undula_array field = {.dtype = ud_complex_dtype(ud_run_precision(options, UD_DOUBLE)),
                          .rank = 2,
                          .shape = {height, width}};
    UD_TRY(ud_array_allocate(&field));
    write_beam(&field);
    undula_wave *wave;
    undula_status status = undula_wave_create(&wave);
    if (!status) status = undula_wave_propagate(wave, &field, options, &field);
    undula_wave_destroy(wave);
    ud_free(field.data);
    return status;
}
