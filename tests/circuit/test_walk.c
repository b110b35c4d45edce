/* Walks through branches by the C interface, so that the sanitizers see every way of them. */
#include <math.h>
#include <pthread.h>

#include "circuit/lottery.h"
#include "support/testing.h"

static const char rounds[] =
    "OPENQASM 3; include \"stdgates.inc\"; qubit[11] q; bit[3] m; bit[70] c; bit again = 1;\n"
    "ry(0.4) q; cx q[0], q[10]; cx q[1], q[9]; m = measure q[0:2]; reset q[1];\n"
    "if (m == 1) h q[0]; ry(0.3 * uint[3](m)) q[8]; c[69] = measure q[10];\n"
    "while (again) { reset q[3]; ry(0.1) q[3]; again = measure q[3]; }\n"
    "c[63:64] = measure q[8:9]; c[0] = measure q[0];";
static const char small[] =
    "OPENQASM 3; include \"stdgates.inc\"; qubit[2] q; bit again = 1; bit c; h q[1];\n"
    "while (again) { reset q[0]; ry(1) q[0]; cx q[0], q[1]; t q[1]; again = measure q[0]; }\n"
    "h q[1]; c = measure q[1];";
static const char noise[] =
    "{\"format_version\": 1, \"errors\": ["
    "{\"type\": \"amplitude_damping\", \"gamma\": 0.1, \"gates\": [\"ry\", \"reset\"]},"
    "{\"type\": \"depolarizing\", \"strength\": 0.1, \"gates\": [\"cx\"]},"
    "{\"type\": \"readout\", \"probabilities\": [[0.99, 0.01], [0.1, 0.9]]}]}";

/* `settings` are names and values, up to a NULL. */
static undula_status run(const char *program, const char *const *settings,
                         undula_progress_fn progress, undula_circuit_result **result)
{
    undula_circuit *circuit;
    undula_options *options;
    assert_ok(undula_circuit_parse(program, strlen(program), NULL, NULL, &circuit));
    assert_ok(undula_circuit_options_create(&options));
    assert_ok(undula_options_set(options, "backend", "cpu"));
    assert_ok(undula_options_set(options, "seed", "5"));
    for (; *settings; settings += 2)
        assert_ok(undula_options_set(options, settings[0], settings[1]));
    undula_options_on_progress(options, progress, NULL);
    undula_status status = undula_circuit_simulate(circuit, options, result);
    undula_options_destroy(options);
    undula_circuit_destroy(circuit);
    return status;
}

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void records_do_not_depend_on_threads_or_memory(void **unused)
{
    (void)unused;
    static const char *const ways[][2] = {
        {"threads", "1"}, {"threads", "4"}, {"memory_limit", "48KiB"}, {"memory_limit", "140KiB"}};
    undula_circuit_result *results[UD_COUNT(ways)];
    for (size_t i = 0; i < UD_COUNT(ways); i++) {
        assert_ok(run(rounds,
                      SETTINGS("noise", noise, "method", "trajectories", "shots", "120", "memory",
                               "true", ways[i][0], ways[i][1]),
                      NULL, &results[i]));
        assert_int_equal(results[i]->outcome_count, results[0]->outcome_count);
        assert_memory_equal(results[i]->keys, results[0]->keys,
                            results[0]->outcome_count * results[0]->key_stride);
        assert_memory_equal(results[i]->memory, results[0]->memory, 120 * sizeof(int64_t));
    }
    for (size_t i = 0; i < UD_COUNT(ways); i++) undula_circuit_result_destroy(results[i]);
}

static void exact_walks_lose_no_probability(void **unused)
{
    (void)unused;
    const char *const *ways[] = {SETTINGS("probabilities", "true"),
                                 SETTINGS("probabilities", "true", "memory_limit", "48KiB"),
                                 SETTINGS("probabilities", "true", "noise", noise)};
    for (size_t i = 0; i < UD_COUNT(ways); i++) {
        undula_circuit_result *result;
        assert_ok(run(i < 2 ? rounds : small, ways[i], NULL, &result));
        double sum = 0;
        for (size_t k = 0; k < result->outcome_count; k++) sum += result->probabilities[k];
        assert_true(fabs(sum - 1) < 1e-14);
        undula_circuit_result_destroy(result);
    }
}

typedef struct caller {
    pthread_t thread;
    const undula_circuit *circuit;
    undula_options *options;
    undula_status status;
    int64_t first_counts[6];
} caller;

static void *call_again_and_again(void *context)
{
    caller *c = context;
    for (size_t i = 0; !c->status && i < UD_COUNT(c->first_counts); i++) {
        undula_circuit_result *result;
        c->status = undula_circuit_simulate(c->circuit, c->options, &result);
        if (!c->status) c->first_counts[i] = result->counts[0];
        undula_circuit_result_destroy(result);
    }
    return NULL;
}

/* They take its kept wiring from each other, and only some of them can use it. */
static void threads_may_share_a_circuit(void **unused)
{
    (void)unused;
    undula_circuit *circuit;
    assert_ok(undula_circuit_parse(rounds, strlen(rounds), NULL, NULL, &circuit));
    caller callers[4] = {0};
    for (size_t i = 0; i < UD_COUNT(callers); i++) {
        caller *c = &callers[i];
        c->circuit = circuit;
        assert_ok(undula_circuit_options_create(&c->options));
        assert_ok(undula_options_set(c->options, "backend", "cpu"));
        assert_ok(undula_options_set(c->options, "seed", "5"));
        assert_ok(undula_options_set(c->options, "shots", "40"));
        if (i % 2) assert_ok(undula_options_set(c->options, "noise", noise));
        assert_int_equal(pthread_create(&c->thread, NULL, call_again_and_again, c), 0);
    }
    for (size_t i = 0; i < UD_COUNT(callers); i++) pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < UD_COUNT(callers); i++) {
        assert_ok(callers[i].status);
        for (size_t k = 0; k < UD_COUNT(callers[i].first_counts); k++)
            assert_int_equal(callers[i].first_counts[k], callers[i % 2].first_counts[0]);
        undula_options_destroy(callers[i].options);
    }
    undula_circuit_destroy(circuit);
}

static int stop(void *context, double done)
{
    (void)context;
    return done >= 0;
}

static void a_walk_may_stop_anywhere(void **unused)
{
    (void)unused;
    static const char endless[] = "OPENQASM 3; include \"stdgates.inc\"; qubit[11] q; bit c;\n"
                                  "bit never = measure q[0];\n"
                                  "while (!never) { ry(1) q; cx q[0], q[1]; c = measure q[0]; }";
    static const char faulty[] = "OPENQASM 3; include \"stdgates.inc\"; qubit[12] q; bit[12] c;\n"
                                 "for int i in [1:40] h q; h q; c = measure q;\n"
                                 "ry(1.0 / (uint[12](c) - 200)) q; c = measure q;";
    undula_circuit_result *result;
    assert_int_equal(run(endless, SETTINGS("threads", "3"), stop, &result), UNDULA_ECANCELLED);
    assert_int_equal(run(endless, SETTINGS("probabilities", "true"), stop, &result),
                     UNDULA_ECANCELLED);
    assert_fails(run(faulty, SETTINGS("threads", "3", "shots", "100000"), NULL, &result),
                 UNDULA_EINVAL, "zero");
}

static void a_deal_barely_moves_with_its_weights(void **unused)
{
    (void)unused;
    for (uint64_t shots = 1; shots <= 100000000; shots *= 10) {
        uint64_t dealt[2][5] = {{0}};
        ud_deal(&(ud_lottery){7, shots, (double[]){0, 0.5, 0.5, 1, 1}, 5}, shots, dealt[0]);
        ud_deal(&(ud_lottery){7, shots, (double[]){0, 1 + 1e-15, 1 + 1e-15, 2, 2}, 5}, shots,
                dealt[1]);
        assert_memory_equal(dealt[0], dealt[1], sizeof dealt[0]);
        assert_int_equal(dealt[0][1] + dealt[0][3], shots);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_do_not_depend_on_threads_or_memory),
        cmocka_unit_test(exact_walks_lose_no_probability),
        cmocka_unit_test(threads_may_share_a_circuit),
        cmocka_unit_test(a_walk_may_stop_anywhere),
        cmocka_unit_test(a_deal_barely_moves_with_its_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
