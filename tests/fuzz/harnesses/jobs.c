#include "fuzz/harnesses/jobs.h"

enum { POINTS = 24, MOST_QUBITS = 200, MOST_DENSE_QUBITS = 8, MOST_OPERATIONS = 2000 };

/* ---- period ---- */

undula_light_curve *fuzz_sample_curve(void)
{
    double time[POINTS], value[POINTS], error[POINTS];
    const char *band[POINTS];
    for (int i = 0; i < POINTS; i++) {
        time[i] = 0.4 * i + 0.1 * sin(i * i);
        value[i] = 12 + 0.1 * sin(3 * time[i]) + 0.01 * cos(i * i);
        error[i] = 0.01;
        band[i] = i % 2 ? "g" : "r";
    }
    const undula_column columns[] = {{"time", UNDULA_COLUMN_FLOAT64, .data = time},
                                     {"mag", UNDULA_COLUMN_FLOAT64, .data = value},
                                     {"mag_err", UNDULA_COLUMN_FLOAT64, .data = error},
                                     {"band", UNDULA_COLUMN_TEXT, .data = (const void *)band}};
    undula_options *options = fuzz_options_for(undula_period_options_create);
    undula_light_curve *curve;
    fuzz_set(options, "band=auto");
    assert_ok(undula_light_curve_from_table(columns, UD_COUNT(columns), POINTS, options, &curve));
    undula_options_destroy(options);
    return curve;
}

void fuzz_find_peaks(const undula_periodogram *periodogram, const undula_options *options)
{
    const undula_periodogram_info *info = undula_periodogram_describe(periodogram);
    undula_peaks *peaks = NULL;
    fuzz_judge(undula_peaks_find(periodogram, options, &peaks));
    const undula_peak *peak;
    for (size_t i = 0; peaks && (peak = undula_peaks_describe(peaks, i)); i++)
        assert_true(peak->trial < info->count);
    undula_peaks_destroy(peaks);
}

undula_status fuzz_search(const undula_light_curve *curve, const undula_options *options)
{
    undula_periodogram *periodogram;
    UD_TRY(fuzz_judge(undula_periodogram_compute(curve, options, &periodogram)));
    fuzz_find_peaks(periodogram, options);
    undula_periodogram_destroy(periodogram);
    return UNDULA_OK;
}

void fuzz_search_somehow(const undula_light_curve *curve, size_t choice)
{
    static const char *const methods[] = {"method=gls",
                                          "method=bls",
                                          "method=pdm",
                                          "method=ce",
                                          "method=string-length",
                                          "method=mhaov",
                                          "method=tls n_phase_bins=32",
                                          "method=tls algorithm=hippke",
                                          "method=gls backend=reference",
                                          "method=gls precision=single",
                                          "method=bls detrend=2"};
    const undula_light_curve_info *info = undula_light_curve_describe(curve);
    for (size_t i = 0; i < info->count; i++) {
        assert_true(isfinite(info->time[i]) && isfinite(info->value[i]));
        assert_true(!info->error || (info->error[i] > 0 && isfinite(info->error[i])));
        assert_true(!info->band || info->band[i] < info->band_count);
    }
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_set(options, "min_detections=3 n_best=2 period=0.9,1.3,2,2.1,2.9");
    fuzz_set(options, FUZZ_PICK(methods, choice));
    fuzz_search(curve, options);
    undula_options_destroy(options);
}

/* ---- circuit ---- */

undula_circuit *fuzz_circuit_of(const char *text)
{
    undula_circuit *circuit;
    assert_ok(undula_circuit_parse(text, strlen(text), NULL, NULL, &circuit));
    return circuit;
}

static void check_outcomes(const undula_circuit_result *result)
{
    int64_t shots = 0;
    double chance = 0;
    for (size_t i = 0; i < result->outcome_count; i++) {
        const char *key = result->keys + i * result->key_stride;
        assert_int_equal(strspn(key, "01 "), strlen(key));
        if (i) assert_true(strcmp(key - result->key_stride, key) < 0);
        if (result->counts) shots += result->counts[i];
        if (result->probabilities) chance += fabs(result->probabilities[i]);
    }
    if (result->counts) assert_int_equal(shots, result->shots);
    if (result->probabilities) assert_close(chance, 1, 0.01 + 2 * result->error_bound);
    for (int64_t shot = 0; result->memory && shot < result->shots; shot++)
        assert_true((size_t)result->memory[shot] < result->outcome_count);
}

undula_status fuzz_check_answer(undula_status status, undula_circuit_result **result)
{
    UD_TRY(fuzz_judge(status));
    assert_true((*result)->error_bound >= 0 || (*result)->analysis);
    check_outcomes(*result);
    undula_circuit_result_destroy(*result);
    return UNDULA_OK;
}

typedef enum question { OUTCOMES, DETECTORS, VALUE } question;

static undula_status ask(const undula_circuit *circuit, const undula_options *options,
                         question asked, undula_circuit_result **result)
{
    if (asked == OUTCOMES) return undula_circuit_simulate(circuit, options, result);
    if (asked == DETECTORS) return undula_circuit_sample_detectors(circuit, options, result);
    undula_observable *z;
    assert_ok(undula_observable_parse("Z0", &z));
    const undula_status status =
        undula_circuit_expectation(circuit, &(const undula_observable *){z}, 1, options, result);
    undula_observable_destroy(z);
    if (!status)
        assert_close(ud_array_real(&(*result)->values, 0), 0, 1.01 + (*result)->error_bound);
    return status;
}

undula_status fuzz_ask_somehow(const undula_circuit *circuit, const char *noise, size_t choice)
{
    static const struct {
        question asked;
        const char *settings;
    } ways[] = {{OUTCOMES, "memory=true"},
                {OUTCOMES, "analyze=true"},
                {OUTCOMES, "probabilities=true"},
                {OUTCOMES, "method=trajectories"},
                {OUTCOMES, "method=density_matrix"},
                {OUTCOMES, "method=stabilizer"},
                {OUTCOMES, "method=near_clifford"},
                {OUTCOMES, "method=mps"},
                {OUTCOMES, "method=stabilizer_mps"},
                {OUTCOMES, "method=sparse"},
                {DETECTORS, ""},
                {VALUE, ""},
                {VALUE, "method=pauli_propagation"}};
    double inputs[] = {0.5, 2, -1, 3};
    int64_t input_count = 0;
    while (undula_circuit_input(circuit, (size_t)input_count)) input_count++;
    if (undula_circuit_qubits(circuit) > MOST_QUBITS || input_count > (int64_t)UD_COUNT(inputs) ||
        undula_circuit_operation(circuit, MOST_OPERATIONS))
        return UNDULA_ELIMIT;

    undula_options *options = fuzz_options_for(undula_circuit_options_create);
    fuzz_set(options, "shots=8 seed=1");
    fuzz_set(options, FUZZ_PICK(ways, choice).settings);
    /* Too little for a wide state, which would be slow. */
    if (undula_circuit_qubits(circuit) > MOST_DENSE_QUBITS) fuzz_set(options, "memory_limit=1MiB");
    assert_ok(undula_options_set(options, "noise", noise));
    const undula_array values = {inputs, UNDULA_FLOAT64, 1, {input_count}};
    if (input_count) assert_ok(undula_options_set_array(options, "inputs", &values));
    undula_circuit_result *result;
    const undula_status status =
        fuzz_check_answer(ask(circuit, options, FUZZ_PICK(ways, choice).asked, &result), &result);
    undula_options_destroy(options);
    return status;
}

/* ---- wave ---- */

undula_array fuzz_sample_field(void)
{
    static double values[2 * 2 * 8][2];
    for (size_t i = 0; i < UD_COUNT(values); i++) {
        values[i][0] = 1 + 0.1 * cos((double)i);
        values[i][1] = 0.1 * sin((double)i);
    }
    return (undula_array){values, UNDULA_COMPLEX128, 3, {2, 2, 8}};
}

undula_status fuzz_run_wave(undula_wave *wave, fuzz_wave_call *call, const undula_options *options,
                            const undula_array *in)
{
    static const char *const records[] = {"snapshots", "z", "power", "width", "chemical_potential"};
    undula_array out = *in;
    out.dtype = ud_complex_dtype(ud_dtype_precision(in->dtype));
    assert_ok(ud_array_allocate(&out));
    const undula_status status = fuzz_judge(call(wave, in, options, &out));
    for (size_t i = 0; !status && i < UD_COUNT(records); i++) {
        undula_array record;
        assert_ok(undula_wave_take(wave, records[i], &record));
        undula_array_free(&record);
    }
    undula_array_free(&out);
    return status;
}
