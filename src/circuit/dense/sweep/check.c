#include "circuit/dense/sweep/check.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/model.h"
#include "runtime/job.h"

#define QUBITS 13
#define WIDTH 6
#define SIDE (1 << WIDTH)
#define TURNS 100

static const uint32_t scattered[] = {7, 0, 12, 3, 9, 1, 5, 10}, high[] = {8, 4, 11, 6, 9, 5, 7};

/* `fourier` is a unitary, whose rows are states and, times the root of its side, phases. */
static undula_status add_wide_operations(undula_circuit *circuit, ud_complex *fourier)
{
    static const uint64_t marks[] = {0, 5, 42, 63};
    ud_complex phases[SIDE];
    for (int i = 0; i < SIDE; i++) phases[i] = cexp(I * i * i);
    for (int i = 0; i < SIDE * SIDE; i++)
        fourier[i] = phases[i % SIDE] * cexp(2 * M_PI * I * (i / SIDE * i % SIDE) / SIDE) / 8;
    const undula_array matrix = {fourier, UNDULA_COMPLEX128, 2, {SIDE, SIDE}};
    const undula_array state = {fourier + SIDE, UNDULA_COMPLEX128, 1, {SIDE}};
    const undula_array diagonal = {phases, UNDULA_COMPLEX128, 1, {SIDE}};
    UD_TRY(undula_circuit_set_initial_state(circuit, &state));
    UD_TRY(undula_circuit_add_unitary(circuit, &matrix, high, WIDTH));
    UD_TRY(undula_circuit_add_unitary(circuit, &matrix, scattered, WIDTH));
    UD_TRY(undula_circuit_add_diffusion(circuit, scattered, UD_COUNT(scattered)));
    UD_TRY(undula_circuit_begin_control(circuit, (const uint32_t[]){2}, NULL, 1));
    UD_TRY(undula_circuit_add_unitary(circuit, &diagonal, scattered, WIDTH));
    UD_TRY(undula_circuit_add_phase_oracle(circuit, marks, UD_COUNT(marks), high, WIDTH));
    UD_TRY(undula_circuit_add_diffusion(circuit, high, UD_COUNT(high)));
    return undula_circuit_end(circuit);
}

static undula_status build(undula_circuit **out)
{
    UD_TRY(undula_circuit_create(QUBITS, out));
    ud_complex *fourier = ud_alloc((size_t)SIDE * SIDE, sizeof *fourier);
    undula_status status = fourier ? add_wide_operations(*out, fourier) : UNDULA_ENOMEM;
    ud_free(fourier);
    return status;
}

static undula_status keep_state(const undula_circuit *circuit, const undula_options *options,
                                ud_check_answer *answer)
{
    undula_circuit_result *result;
    UD_TRY(undula_circuit_statevector(circuit, options, &result));
    undula_status status = ud_check_keep(answer, &result->amplitudes, result->report);
    undula_circuit_result_destroy(result);
    return status;
}

/* The weights of a measurement need a marginal, and those of this error a density matrix. */
static undula_status keep_branches(undula_circuit *circuit, undula_options *options,
                                   ud_check_answer *answer)
{
    static const char error[] =
        "{\"type\": \"kraus\", \"matrices\": [[[0.6, 0.8], [0, 0]], [[0, 0], [0.8, -0.6]]]}";
    static const uint32_t bits[] = {0, 1, 2, 3};
    UD_TRY(keep_state(circuit, options, answer));
    UD_TRY(undula_circuit_add_register(circuit, "c", UD_COUNT(bits)));
    UD_TRY(undula_circuit_add_measurements(circuit, scattered, bits, 2));
    UD_TRY(undula_circuit_add_error(circuit, error, scattered + 3, 1));
    UD_TRY(undula_circuit_add_diffusion(circuit, scattered, UD_COUNT(scattered)));
    UD_TRY(undula_circuit_add_measurements(circuit, scattered + 2, bits + 2, 2));
    UD_TRY(undula_options_set(options, "method", "trajectories"));
    UD_TRY(undula_options_set(options, "shots", "16"));
    UD_TRY(undula_options_set(options, "seed", "1"));
    UD_TRY(undula_options_set(options, "probabilities", "true"));
    undula_circuit_result *result;
    UD_TRY(undula_circuit_simulate(circuit, options, &result));
    const undula_array probabilities = {
        (void *)result->probabilities, UNDULA_FLOAT64, 1, {(int64_t)result->outcome_count}};
    undula_status status = ud_check_keep(answer, &probabilities, result->report);
    undula_circuit_result_destroy(result);
    return status;
}

/* It widens for one gate, and narrows for the rest. A device may have single precision alone. */
static undula_status keep_mixed(undula_circuit *circuit, undula_options *options,
                                ud_check_answer *answer)
{
    double in_double[2 * TURNS] = {0};
    in_double[circuit->operations.count] = ud_run_precision(options, UD_DOUBLE) == UD_DOUBLE;
    for (uint32_t i = 0; i < TURNS; i++)
        UD_TRY(
            undula_circuit_add_gates(circuit, "ry", &(uint32_t){i % QUBITS}, 1, &(double){i}, 1));
    const undula_array policy = {
        in_double, UNDULA_FLOAT64, 1, {(int64_t)circuit->operations.count}};
    UD_TRY(undula_options_set(options, "precision", NULL));
    UD_TRY(undula_options_set_array(options, "in_double", &policy));
    undula_status status = keep_state(circuit, options, answer);
    undula_options_set(options, "in_double", NULL);
    return status;
}

typedef undula_status keeper(undula_circuit *circuit, undula_options *options,
                             ud_check_answer *answer);

static undula_status run(keeper *keep, undula_options *options, ud_check_answer *answer)
{
    undula_circuit *circuit;
    undula_status status = build(&circuit);
    if (!status) status = keep(circuit, options, answer);
    undula_circuit_destroy(circuit);
    return status;
}

undula_status ud_check_wide_operations(const ud_check *check, undula_options *options,
                                       ud_check_answer *answer)
{
    (void)check;
    return run(keep_branches, options, answer);
}

undula_status ud_check_mixed_precision(const ud_check *check, undula_options *options,
                                       ud_check_answer *answer)
{
    (void)check;
    return run(keep_mixed, options, answer);
}
