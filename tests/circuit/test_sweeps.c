/* Sweeps on every engine against the reference, and the watch on a state's norm. */
#include "base/memory.h"
#include "base/random.h"
#include "circuit/dense/mixed.h"
#include "circuit/dense/sweep/engine.h"
#include "circuit/settings.h"
#include "support/testing.h"

#ifndef SEEDS
#define SEEDS 38
#endif
#define MOST_QUBITS 18
#define TABLE_ENTRIES (1 << 16)

typedef struct trial {
    uint64_t seed, draws;
    ud_state state, truth;
    double tolerance;
} trial;

static ud_complex table[TABLE_ENTRIES], got[TABLE_ENTRIES], wanted[TABLE_ENTRIES];

static int below(trial *t, int count)
{
    return (int)(ud_random_uniform(t->seed, 0, t->draws++) * count);
}

/* Of modulus about 1, and with a mean that is not 0. */
static void fill(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    for (size_t i = 0; i < count; i++)
        to[i] =
            table[(first + i + (first + i) / 1021 + *(const uint64_t *)context) % TABLE_ENTRIES];
}

static ud_sweep_site draw_site(trial *t, int most_targets)
{
    uint64_t free = ud_low_bits(t->state.qubits);
    ud_sweep_site site = {.conjugate = below(t, 2), .transpose = below(t, 2)};
    most_targets = UD_MIN(most_targets, t->state.qubits);
    int first = below(t, most_targets + 1), second = below(t, most_targets + 1);
    site.target_count = UD_MAX(first, second);
    bool in_order = below(t, 4) == 0;
    for (int i = 0; free && (i < site.target_count || below(t, 2)); i++) {
        uint64_t bit = ud_deposit_bits(ud_bit(in_order ? 0 : below(t, ud_bit_count(free))), free);
        free ^= bit;
        if (i < site.target_count)
            site.targets[i] = ud_lowest_bit(bit);
        else
            site.controls |= bit;
    }
    return site;
}

static void assert_alike(const trial *t, const char *sweep, size_t reals, double tolerance)
{
    double error = 0, norm = 0;
    for (size_t i = 0; i < reals; i++) {
        double theirs = ((const double *)wanted)[i], apart = ((const double *)got)[i] - theirs;
        error += apart * apart;
        norm += theirs * theirs;
    }
    if (!(sqrt(error) <= tolerance * sqrt(norm)))
        fail_test("%s, seed %d, on %s in %s precision: off by %g", sweep, (int)t->seed,
                  t->state.buffer ? "the device" : ud_isa_name(t->state.job->isa),
                  ud_precision_name(t->state.precision), sqrt(error / norm));
}

/* Those of the padding too. */
static void assert_same_amplitudes(trial *t, const char *sweep)
{
    static uint64_t indices[TABLE_ENTRIES];
    uint64_t mask = ud_low_bits(t->truth.plan.tiling.width);
    size_t count = UD_MIN(mask + 1, 4096);
    for (size_t i = 0; i < count; i++) indices[i] = (i * 40503 + t->draws) & mask;
    assert_ok(ud_state_gather(&t->state, indices, count, got));
    assert_ok(ud_state_gather(&t->truth, indices, count, wanted));
    assert_alike(t, sweep, 2 * count, t->tolerance);
}

static void check_sums(trial *t)
{
    double tolerance = t->state.precision == UD_SINGLE ? 2e-7 : 1e-12;
    ud_sweep_site site = draw_site(t, 16);
    assert_ok(ud_state_marginal(&t->state, site.targets, site.target_count, (double *)got));
    assert_ok(ud_state_marginal(&t->truth, site.targets, site.target_count, (double *)wanted));
    assert_alike(t, "marginal", ud_bit(site.target_count), tolerance);
    site = draw_site(t, t->state.qubits > 14 ? 1 : UD_OPERATOR_MAX_TARGETS);
    assert_ok(ud_state_reduce(&t->state, site.targets, site.target_count, got));
    assert_ok(ud_state_reduce(&t->truth, site.targets, site.target_count, wanted));
    assert_alike(t, "reduce", 2 * ud_bit(2 * site.target_count), tolerance);
}

static void check_changes(trial *t)
{
    ud_state *both[] = {&t->state, &t->truth};
    ud_sweep_site site = draw_site(t, MOST_QUBITS);
    for (int i = 0; i < 2; i++) assert_ok(ud_state_diffuse(both[i], &site));
    assert_same_amplitudes(t, "diffuse");

    site = draw_site(t, 16);
    for (int i = 0; i < 2; i++) assert_ok(ud_state_diagonal(both[i], &site, table));
    assert_same_amplitudes(t, "diagonal");

    static uint64_t marks[TABLE_ENTRIES];
    size_t count = 0;
    site = draw_site(t, 16);
    for (uint64_t mark = 0; mark < ud_bit(site.target_count); mark += 1 + (uint64_t)below(t, 9))
        marks[count++] = mark;
    for (int i = 0; i < 2; i++) assert_ok(ud_state_oracle(both[i], &site, marks, count));
    assert_same_amplitudes(t, "oracle");

    site = draw_site(t, UD_MIN(8, 20 - t->state.qubits));
    for (int i = 0; i < 2; i++) assert_ok(ud_state_multiply(both[i], &site, table));
    assert_same_amplitudes(t, "multiply");
}

static void open_state(ud_state *state, ud_job *job, int qubits)
{
    ud_state_prepare(state, job, qubits, 0, 3);
    assert_ok(state->engine->open(state));
}

static void check_trial(ud_job *job, ud_job *reference, uint64_t seed)
{
    trial t = {.seed = seed, .tolerance = job->precision == UD_SINGLE ? 2e-6 : 1e-14};
    int qubits = (int)(seed % (MOST_QUBITS + 1));
    ud_state loaded;
    open_state(&loaded, job, qubits);
    open_state(&t.state, job, qubits);
    open_state(&t.truth, reference, qubits);
    assert_ok(ud_state_load(&loaded, fill, &seed));
    assert_ok(ud_state_load(&t.truth, fill, &seed));
    assert_ok(ud_state_copy(&t.state, &loaded));
    assert_same_amplitudes(&t, "load and copy");
    check_sums(&t);
    check_changes(&t);

    if (!job->device || ud_device_traits_of(job->device)->has_double) {
        t.tolerance = 2e-6;
        assert_ok(ud_state_convert(&t.state, job->precision == UD_SINGLE, true));
        assert_same_amplitudes(&t, "a change of precision");
    }
    assert_ok(ud_state_restart(&loaded));
    assert_ok(ud_state_restart(&t.truth));
    assert_ok(ud_state_copy(&t.state, &loaded));
    assert_same_amplitudes(&t, "restart");
    ud_state_close(&loaded);
    ud_state_close(&t.state);
    ud_state_close(&t.truth);
}

static void check_trials(ud_device *device, uint64_t seeds)
{
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        table[i] = CMPLX(2 * ud_random_uniform(1, 1, i) - 0.7, 2 * ud_random_uniform(1, 2, i) - 1);
    ud_job job, reference;
    assert_ok(ud_circuit_job_begin(&job, NULL));
    assert_ok(ud_circuit_job_begin(&reference, NULL));
    reference.engine = UD_REFERENCE;
    job.engine = device ? UD_DEVICE : UD_CPU;
    job.device = device;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        for (int isa = 0; isa < (device ? 1 : UD_ISA_COUNT); isa++) {
            job.isa = (ud_isa)isa;
            job.precision = (seed + (uint64_t)isa) % 2 ? UD_DOUBLE : UD_SINGLE;
            if (device && !ud_device_traits_of(device)->has_double) job.precision = UD_SINGLE;
            if (ud_isa_present(job.isa)) check_trial(&job, &reference, seed);
        }
    }
    job.device = NULL;
    assert_ok(ud_job_end(&job, UNDULA_OK, NULL));
    assert_ok(ud_job_end(&reference, UNDULA_OK, NULL));
}

static void every_instruction_set_sweeps_as_the_reference_does(void **unused)
{
    (void)unused;
    check_trials(NULL, SEEDS);
}

static void a_device_sweeps_as_the_reference_does(void **unused)
{
    (void)unused;
    check_trials(test_device("opencl"), SEEDS);
}

/* Gates that claim to be unitary, and are not quite, stand in for an estimate that is too low. */
static void a_drifting_norm_raises_the_estimate_and_the_precision(void **unused)
{
    (void)unused;
    enum { GATES = 400 };
    const double stretches[] = {1, 1 + 1e-6};
    for (int drifts = 0; drifts < 2; drifts++) {
        ud_job job;
        assert_ok(ud_circuit_job_begin(&job, NULL));
        ud_precision_rule rule = {.may_mix = true, .tolerance = 1e-4};
        ud_state state;
        ud_state_prepare(&state, &job, 8, 0, 1);
        ud_state_obey(&state, &rule);
        assert_ok(state.engine->open(&state));
        ud_operator_list gates = {0};
        for (int i = 0; i < GATES; i++) {
            double c = cos(i) * stretches[drifts], s = sin(i) * stretches[drifts];
            const ud_operator gate = {
                .target_count = 1, .targets = {i % 8}, .matrix = {c, -s, s, c}};
            assert_ok(ud_operator_append(&gates, &gate));
        }
        assert_ok(ud_state_apply(&state, &(ud_plan_request){.gates = &gates, .last = true},
                                 (ud_span){0, 1}));
        assert_int_equal(rule.has_drifted, drifts);
        assert_int_equal(state.precision, drifts ? UD_DOUBLE : UD_SINGLE);
        assert_true(drifts ? state.error > GATES * 1e-6 : state.error < 1e-5);
        ud_free(gates.items);
        ud_state_close(&state);
        assert_ok(ud_job_end(&job, UNDULA_OK, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_sweeps_as_the_reference_does),
        cmocka_unit_test(a_device_sweeps_as_the_reference_does),
        cmocka_unit_test(a_drifting_norm_raises_the_estimate_and_the_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
