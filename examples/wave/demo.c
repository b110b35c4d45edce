/* A flat beam through three absorbing cells in one run, beside the Beer-Lambert law. */
#include <math.h>
#include <stdio.h>

#include <undula/wave.h>

enum { SIDE = 128, CELLS = 3 };

static double alpha[CELLS] = {50, 100, 200};
static double beam[SIDE * SIDE];
static double fields[CELLS][SIDE * SIDE][2];

static undula_status run(undula_wave *wave, undula_options *options)
{
    static const char *const settings[][2] = {
        {"window", "0.01"}, {"power", "1"}, {"n2", "1e-9"}, {"z", "0.01"}, {"measure_every", "10"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        undula_status status = undula_options_set(options, settings[i][0], settings[i][1]);
        if (status) return status;
    }
    /* A parameter broadcasts over the result, and the input repeats along the batch. */
    const undula_array losses = {alpha, UNDULA_FLOAT64, 3, {CELLS, 1, 1}};
    undula_status status = undula_options_set_array(options, "alpha", &losses);
    for (int i = 0; i < SIDE * SIDE; i++) beam[i] = 1;
    const undula_array in = {beam, UNDULA_FLOAT64, 2, {SIDE, SIDE}};
    undula_array out = {fields, UNDULA_COMPLEX128, 3, {CELLS, SIDE, SIDE}};
    return status ? status : undula_wave_propagate(wave, &in, options, &out);
}

static void print(const undula_array *power, const undula_report *report)
{
    const double *last_row = (const double *)power->data + (power->shape[0] - 1) * CELLS;
    for (int cell = 0; cell < CELLS; cell++)
        printf("alpha %3g /m: power out %.9f W; exact %.9f W\n", alpha[cell], last_row[cell],
               exp(-alpha[cell] * 0.01));
    printf("ran on %s in %.3f s\n", report->backend, report->seconds);
}

int main(void)
{
    undula_options *options = NULL;
    undula_wave *wave = NULL;
    undula_array power = {0};
    undula_status status = undula_wave_options_create(&options);
    if (!status) status = undula_wave_create(&wave);
    if (!status) status = run(wave, options);
    if (!status) status = undula_wave_take(wave, "power", &power);
    if (status)
        fprintf(stderr, "%s\n", undula_last_error());
    else
        print(&power, undula_wave_summarize(wave)->report);
    undula_array_free(&power);
    undula_wave_destroy(wave);
    undula_options_destroy(options);
    return status ? 1 : 0;
}
