/* Checkpoints of shots, with their checksum made right. The first byte picks the run that resumes.
 */
#include "fuzz/harnesses/jobs.h"

#define CLIFFORD "H 0\nCX 0 1\nDEPOLARIZE1(0.2) 0 1\nM 0 1\nDETECTOR rec[-1] rec[-2]\n"
#define ROTATIONS "H 0 1\nT 0\nCX 0 1\nDEPOLARIZE1(0.2) 0 1\nM 1\nR_Y(0.3) 0 1\nM 0 1\n"
#define WITH_INPUT                                                \
    "input float a; qubit[2] q; bit c; h q[0]; c = measure q[0];" \
    "ry(a) q[1]; if (c) rx(a) q[0];\n#pragma braket noise bit_flip(0.2) q[1]\n"

typedef undula_status question(const undula_circuit *, const undula_options *,
                               undula_circuit_result **);

static undula_status ask_value(const undula_circuit *circuit, const undula_options *options,
                               undula_circuit_result **result)
{
    undula_observable *sum;
    assert_ok(undula_observable_parse("ZZ + 0.5 IX", &sum));
    const undula_status status =
        undula_circuit_expectation(circuit, &(const undula_observable *){sum}, 1, options, result);
    undula_observable_destroy(sum);
    return status;
}

static const struct {
    question *ask;
    const char *program, *settings;
} runs[] = {{undula_circuit_simulate, ROTATIONS, "method=trajectories memory=true"},
            {undula_circuit_simulate, ROTATIONS, "method=trajectories probabilities=true"},
            {undula_circuit_simulate, ROTATIONS, "method=near_clifford"},
            {undula_circuit_simulate, ROTATIONS, "method=mps"},
            {undula_circuit_simulate, CLIFFORD, "method=stabilizer memory=true"},
            {undula_circuit_sample_detectors, CLIFFORD, "method=stabilizer"},
            {undula_circuit_sample_detectors, CLIFFORD "T 0\nMX 0\n", "method=near_clifford"},
            {ask_value, ROTATIONS, "method=trajectories"},
            {ask_value, WITH_INPUT, "method=trajectories inputs=0.4"}};

static undula_status run_circuit(size_t choice)
{
    undula_circuit *circuit = fuzz_circuit_of(FUZZ_PICK(runs, choice).program);
    undula_options *options = fuzz_options_for(undula_circuit_options_create);
    fuzz_set(options, "checkpoint=saved shots=12 seed=1");
    fuzz_set(options, FUZZ_PICK(runs, choice).settings);
    undula_circuit_result *result = NULL;
    const undula_status status = fuzz_judge(FUZZ_PICK(runs, choice).ask(circuit, options, &result));
    undula_circuit_result_destroy(result);
    undula_options_destroy(options);
    undula_circuit_destroy(circuit);
    return status;
}

static undula_status run_checkpoint(const char *bytes, size_t length)
{
    if (!length) return UNDULA_EINVAL;
    ud_text file = fuzz_copy(bytes + 1, length - 1);
    fuzz_seal_parcel(&file);
    test_file("saved", file.data, file.length);
    ud_text_free(&file);
    const undula_status status = run_circuit((uint8_t)*bytes);
    remove("saved");
    return status;
}

static void sow_checkpoints(void)
{
    for (size_t i = 0; i < UD_COUNT(runs); i++) {
        assert_ok(run_circuit(i));
        ud_text seed = fuzz_copy(&(char){(char)i}, 1);
        fuzz_keep_file(&seed, "saved");
    }
}

const fuzz_harness fuzz_circuit_checkpoint = {"circuit_checkpoint", run_checkpoint,
                                              sow_checkpoints};
