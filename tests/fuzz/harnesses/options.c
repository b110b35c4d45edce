/* Options as text, a "name=value" to a line, and a job with them. The first line names the solver.
 */
#include "fuzz/harnesses/jobs.h"

/* Takes back those that name files or hardware, or lift the bounds on a job. */
static void confine(undula_options *options)
{
    static const char *const names[] = {"backend", "checkpoint", "shard", "profile"};
    for (size_t i = 0; i < UD_COUNT(names); i++) undula_options_set(options, names[i], NULL);
    fuzz_restrain(options);
}

/* "#" and a byte stand for any option, which the fuzzer would take long to spell. */
static const char *name_of(const undula_options *options, const char *name)
{
    const undula_option_info *info =
        *name == '#' ? undula_options_describe(options, (size_t)(uint8_t)name[1] % 96) : NULL;
    return info ? info->name : name;
}

static undula_status set_lines(undula_options *options, const char *bytes, size_t length)
{
    char *text = fuzz_copy(bytes, length).data, *rest;
    undula_status status = UNDULA_OK;
    for (char *line = strtok_r(text, "\n", &rest); !status && line;
         line = strtok_r(NULL, "\n", &rest)) {
        char *value = strchr(line, '=');
        if (!value) continue;
        *value++ = '\0';
        status = fuzz_judge(undula_options_set(options, name_of(options, line), value));
    }
    ud_free(text);
    confine(options);
    return status;
}

static undula_status run_period(const undula_options *options)
{
    undula_light_curve *curve = fuzz_sample_curve(), *band;
    assert_ok(undula_light_curve_band(curve, 0, &band));
    undula_status status = fuzz_search(curve, options);
    if (status == UNDULA_EINVAL) status = fuzz_search(band, options);
    undula_light_curve_destroy(band);
    undula_light_curve_destroy(curve);
    return status;
}

static undula_status run_wave(fuzz_wave_call *call, const undula_options *options)
{
    undula_wave *wave;
    assert_ok(undula_wave_create(&wave));
    const undula_array field = fuzz_sample_field();
    const undula_status status = fuzz_run_wave(wave, call, options, &field);
    undula_wave_destroy(wave);
    return status;
}

static undula_status run_propagation(const undula_options *options)
{
    return run_wave(undula_wave_propagate, options);
}

static undula_status run_relaxation(const undula_options *options)
{
    return run_wave(undula_wave_ground_state, options);
}

static undula_status run_circuit(const undula_options *options)
{
    undula_circuit *circuit = fuzz_circuit_of("H 0\nT 0\nCX 0 1\nX_ERROR(0.1) 1\nMX 0 1");
    undula_circuit_result *result = NULL;
    const undula_status status = fuzz_judge(undula_circuit_simulate(circuit, options, &result));
    undula_circuit_result_destroy(result);
    undula_circuit_destroy(circuit);
    return status;
}

static undula_status run_options(const char *bytes, size_t length)
{
    static const struct {
        const char *name;
        undula_status (*create)(undula_options **);
        undula_status (*run)(const undula_options *);
    } jobs[] = {{"period\n", undula_period_options_create, run_period},
                {"wave\n", undula_wave_options_create, run_propagation},
                {"ground\n", undula_wave_options_create, run_relaxation},
                {"circuit\n", undula_circuit_options_create, run_circuit}};
    for (size_t i = 0; i < UD_COUNT(jobs); i++) {
        if (!fuzz_starts_with(bytes, length, jobs[i].name)) continue;
        undula_options *options = fuzz_options_for(jobs[i].create);
        undula_status status = set_lines(options, bytes, length);
        /* A circuit's is a path, and a wave's a number. */
        if (jobs[i].run == run_circuit) assert_ok(undula_options_set(options, "noise", NULL));
        if (!status) status = jobs[i].run(options);
        undula_options_destroy(options);
        return status;
    }
    return UNDULA_EINVAL;
}

const fuzz_harness fuzz_options = {"options", run_options, NULL};
