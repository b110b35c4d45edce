#include "circuit/settings.h"

#include "circuit/shots/long_runs.h"
#include "undula/circuit.h"

static const ud_option table[] = {
    UD_OPTION(ud_circuit_settings, shots, INTEGER, .initial = "1024", .range = "[1, 1000000000000]",
              .help = "How many times to sample the measurements."),
    UD_OPTION(ud_circuit_settings, seed, INTEGER, .range = "[0, inf)",
              .help = "Makes the samples repeat. Without it a fresh one is drawn, and reported."),
    UD_OPTION(ud_circuit_settings, method, CHOICE, .initial = "auto",
              .range = "auto|statevector|density_matrix|trajectories|distributed|stabilizer|"
                       "near_clifford|stabilizer_mps|mps|pauli_propagation|sparse",
              .help = "How to simulate. auto takes the cheapest that can answer."),
    UD_OPTION(ud_circuit_settings, analyze, BOOL,
              .help =
                  "Give no answer, but describe the circuit and say what each method would cost."),
    UD_OPTION(ud_circuit_settings, rank_count, INTEGER, .range = "[1, 1073741824]",
              .help = "With analyze: plan the method distributed for this many ranks, in place of "
                      "those that there are."),
    UD_OPTION(ud_circuit_settings, describe, BOOL,
              .help = "Give that analysis as well as the answer."),
    UD_OPTION(ud_circuit_settings, probabilities, BOOL,
              .help = "Give each outcome's exact probability instead of counts."),
    UD_OPTION(ud_circuit_settings, max_outcomes, INTEGER, .initial = "1048576",
              .range = "[1, 1000000000000]",
              .help = "With probabilities, list only this many of the likeliest outcomes."),
    UD_OPTION(ud_circuit_settings, memory, BOOL,
              .help = "Give each shot's outcome as well as the counts."),
    UD_OPTION(ud_circuit_settings, collapse, BOOL,
              .help = "With amplitudes, follow one shot through all its measurements and noise, "
                      "and give the state that it leaves, and its outcome."),
    UD_OPTION(ud_circuit_settings, gradient, BOOL,
              .help = "With an observable, give the derivatives of its value by the inputs."),
    UD_OPTION(ud_circuit_settings, inputs, ARRAY,
              .help = "The values of the circuit's inputs, in the order declared. For expectation "
                      "values, several rows of them may be given."),
    UD_OPTION(ud_circuit_settings, noise, TEXT,
              .help = "A noise model: the path of a JSON file, or the JSON itself."),
    UD_OPTION(
        ud_circuit_settings, tolerance, REAL, .range = "(0, inf)",
        .help =
            "The error allowed: the 2-norm distance from the true state, or the absolute "
            "error of an expectation value. Methods may truncate within it, and missing it gives a "
            "notice. Without it nothing is truncated, and adaptive precision keeps to 1e-4."),
    UD_OPTION(ud_circuit_settings, max_bond, INTEGER, .range = "[1, 65536]",
              .help = "For mps and stabilizer_mps: cut every bond to this dimension."),
    UD_OPTION(ud_circuit_settings, max_terms, INTEGER, .range = "[1, 4000000000]",
              .help = "For pauli_propagation and sparse: keep only this many strings or "
                      "amplitudes, the largest."),
    UD_OPTION(ud_circuit_settings, max_weight, INTEGER, .range = "[1, 1000000]",
              .help = "For pauli_propagation: drop strings that act on more qubits than this."),
    UD_OPTION(
        ud_circuit_settings, min_coefficient, REAL, .range = "[0, inf)",
        .help =
            "For pauli_propagation and sparse: drop strings or amplitudes of a smaller modulus."),
    UD_OPTION(ud_circuit_settings, in_double, ARRAY, .range = "[0, 1]",
              .help = "A precision for each operation in turn: 1 for double, 0 for single."),
    UD_OPTION(ud_circuit_settings, fusion, BOOL, .initial = "true",
              .help = "Simplify the circuit and merge neighbouring gates. It changes the time, the "
                      "rounding, and which samples a seed gives."),
    UD_OPTION(ud_circuit_settings, tile_qubits, INTEGER, .range = "[1, 20]",
              .help = "The qubits that one pass over the state can act on, within what the "
                      "backend allows. Without it, what suits the cache or local memory."),
};

const ud_option_group ud_circuit_options =
    UD_OPTION_GROUP("Simulation", ud_circuit_settings, table);

const char *ud_method_name(ud_circuit_method method)
{
    static const char *const names[UD_METHOD_COUNT] = {
        "auto",        "statevector",       "density_matrix", "trajectories",
        "distributed", "stabilizer",        "near_clifford",  "stabilizer_mps",
        "mps",         "pauli_propagation", "sparse"};
    return names[method];
}

undula_status undula_circuit_options_create(undula_options **out)
{
    static const ud_option_group *const groups[] = {&ud_circuit_options, &ud_long_run_options,
                                                    &ud_adaptive_run_options, NULL};
    return ud_options_create("circuit", groups, out);
}

undula_status ud_circuit_job_begin(ud_job *job, const undula_options *options)
{
    return ud_job_begin(job, options, "circuit", undula_circuit_options_create);
}
