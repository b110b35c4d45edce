/* What pickles hold, with its checksum made right: circuits, light curves and periodograms. */
#include "circuit/packing.h"
#include "fuzz/harnesses/jobs.h"
#include "period/curve/curve.h"
#include "period/packing.h"

static undula_status use_circuit(const ud_text *parcel)
{
    undula_circuit *circuit;
    UD_TRY(fuzz_judge(ud_circuit_unpack(parcel->data, parcel->length, &circuit)));
    fuzz_ask_somehow(circuit, NULL, parcel->length);
    undula_circuit_destroy(circuit);
    return UNDULA_OK;
}

/* Messages start with it, and a file's name need not be UTF-8. */
static void forget_source(const undula_light_curve *curve)
{
    *((undula_light_curve *)curve)->source.text = '\0';
}

static undula_status use_curve(const ud_text *parcel)
{
    undula_light_curve *curve;
    UD_TRY(fuzz_judge(ud_curve_unpack(parcel->data, parcel->length, &curve)));
    forget_source(curve);
    fuzz_search_somehow(curve, parcel->length);
    undula_light_curve_destroy(curve);
    return UNDULA_OK;
}

static undula_status use_periodogram(const ud_text *parcel)
{
    undula_periodogram *periodogram;
    UD_TRY(fuzz_judge(ud_periodogram_unpack(parcel->data, parcel->length, &periodogram)));
    forget_source(undula_periodogram_describe(periodogram)->curve);
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_find_peaks(periodogram, options);
    undula_options_destroy(options);
    undula_periodogram_destroy(periodogram);
    return UNDULA_OK;
}

static undula_status run_parcel(const char *bytes, size_t length)
{
    ud_text parcel = fuzz_copy(bytes, length);
    fuzz_seal_parcel(&parcel);
    undula_status status = use_circuit(&parcel);
    if (status) status = use_curve(&parcel);
    if (status) status = use_periodogram(&parcel);
    ud_text_free(&parcel);
    return status;
}

static void sow_circuit(undula_circuit *circuit)
{
    ud_text seed = {0};
    assert_ok(ud_circuit_pack(circuit, &seed.data, &seed.length));
    undula_circuit_destroy(circuit);
    fuzz_keep_seed(&seed);
}

static undula_circuit *build_circuit(void)
{
    const uint32_t qubits[] = {1, 0};
    undula_circuit *circuit;
    assert_ok(undula_circuit_create(2, &circuit));
    const undula_array state = {(double[]){0.6, 0.8}, UNDULA_FLOAT64, 1, {2}};
    const undula_array diagonal = {(double[]){1, -1}, UNDULA_FLOAT64, 1, {2}};
    assert_ok(undula_circuit_set_initial_state(circuit, &state));
    assert_ok(undula_circuit_add_preparation(circuit, &state, qubits, 1));
    assert_ok(undula_circuit_add_unitary(circuit, &diagonal, qubits, 1));
    assert_ok(undula_circuit_add_phase_oracle(circuit, (uint64_t[]){1, 2}, 2, qubits, 2));
    assert_ok(undula_circuit_add_diffusion(circuit, qubits, 2));
    return circuit;
}

static void sow_periodogram(const undula_light_curve *curve, const char *settings)
{
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_set(options, settings);
    undula_periodogram *periodogram;
    ud_text seed = {0};
    assert_ok(undula_periodogram_compute(curve, options, &periodogram));
    assert_ok(ud_periodogram_pack(periodogram, &seed.data, &seed.length));
    undula_periodogram_destroy(periodogram);
    undula_options_destroy(options);
    fuzz_keep_seed(&seed);
}

static void sow_parcels(void)
{
    sow_circuit(build_circuit());
    sow_circuit(fuzz_circuit_of("H 0\nCX 0 1\nDEPOLARIZE1(0.1) 0\nM(0.1) 0 1\n"
                                "DETECTOR rec[-1] rec[-2]\nOBSERVABLE_INCLUDE(0) rec[-1]"));
    sow_circuit(fuzz_circuit_of(
        "input float a; qubit[2] q; bit[2] c; gate g(x) u { rx(x) u; } negctrl @ g(a / 2) q[0], "
        "q[1]; h q[0];\n#pragma braket noise amplitude_damping(0.1) q[0]\nc[0] = measure q[0]; "
        "if (c == 1) { reset q[0]; c[1] = !c[0]; }"));

    undula_light_curve *curve = fuzz_sample_curve(), *band;
    ud_text seed = {0};
    assert_ok(ud_curve_pack(curve, &seed.data, &seed.length));
    fuzz_keep_seed(&seed);
    assert_ok(undula_light_curve_band(curve, 0, &band));
    sow_periodogram(curve, "min_period=1.8 max_period=2.4 mb_fap_bootstrap=2");
    sow_periodogram(band, "method=bls min_detections=3 period=1.3,2,2.1,2.5");
    undula_light_curve_destroy(band);
    undula_light_curve_destroy(curve);
}

const fuzz_harness fuzz_parcel = {"parcel", run_parcel, sow_parcels};
