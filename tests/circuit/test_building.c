/* Building circuits through the C interface. */
#include <complex.h>

#include "circuit/build/unitary.h"
#include "support/testing.h"

#define QUBITS(...) (const uint32_t[]){__VA_ARGS__}, UD_COUNT(((const uint32_t[]){__VA_ARGS__}))

static void add(undula_circuit *circuit, const char *names, const uint32_t *qubits, size_t count)
{
    assert_ok(undula_circuit_add_gates(circuit, names, qubits, count, NULL, 0));
}

static void assert_only_key(const undula_circuit *circuit, const char *key)
{
    undula_circuit_result *result;
    assert_ok(undula_circuit_simulate(circuit, NULL, &result));
    assert_int_equal(result->outcome_count, 1);
    assert_string_equal(result->keys, key);
    undula_circuit_result_destroy(result);
}

static void phase_estimation_reads_the_phase(void **unused)
{
    (void)unused;
    undula_circuit *circuit;
    assert_ok(undula_circuit_create(5, &circuit));
    assert_ok(undula_circuit_add_register(circuit, "phase", 4));
    add(circuit, "h h h h x", QUBITS(0, 1, 2, 3, 4));
    double complex entries[] = {1, 0, 0, cexp(2 * UD_PI * I * 11 / 16)};
    const undula_array matrix = {entries, UNDULA_COMPLEX128, 2, {2, 2}};
    for (uint32_t bit = 0; bit < 4; bit++) {
        assert_ok(undula_circuit_begin_control(circuit, &bit, NULL, 1));
        assert_ok(undula_circuit_begin_power(circuit, 1 << bit));
        assert_ok(undula_circuit_add_unitary(circuit, &matrix, QUBITS(4)));
        assert_ok(undula_circuit_end(circuit));
        assert_ok(undula_circuit_end(circuit));
    }
    assert_ok(undula_circuit_begin_power(circuit, -1));
    assert_ok(undula_circuit_add_qft(circuit, QUBITS(0, 1, 2, 3)));
    assert_ok(undula_circuit_end(circuit));
    assert_ok(
        undula_circuit_add_measurements(circuit, (uint32_t[]){0, 1, 2, 3}, QUBITS(0, 1, 2, 3)));
    assert_only_key(circuit, "1011");
    undula_circuit_destroy(circuit);
}

static void a_circuit_that_has_run_takes_more(void **unused)
{
    (void)unused;
    const char text[] = "qreg q[3]; creg c[3];";
    undula_circuit *circuit;
    assert_ok(undula_circuit_parse(text, strlen(text), NULL, NULL, &circuit));
    float plus[] = {0.5F, 0.5F, 0.5F, 0.5F};
    assert_ok(undula_circuit_add_preparation(circuit, &(undula_array){plus, UNDULA_FLOAT32, 1, {4}},
                                             QUBITS(0, 1)));
    assert_ok(undula_circuit_add_phase_oracle(circuit, (uint64_t[]){2}, 1, QUBITS(0, 1)));
    assert_ok(undula_circuit_add_diffusion(circuit, QUBITS(0, 1)));
    assert_ok(undula_circuit_add_measurements(circuit, (uint32_t[]){0, 1}, QUBITS(0, 1)));
    assert_only_key(circuit, "010");
    assert_ok(undula_circuit_add_pauli_rotation(circuit, "XZY", "pi", QUBITS(0, 1, 2)));
    assert_ok(undula_circuit_add_resets(circuit, QUBITS(0)));
    assert_ok(undula_circuit_add_measurements(circuit, (uint32_t[]){2}, QUBITS(2)));
    assert_only_key(circuit, "110");
    add(circuit, "x", QUBITS(1));
    assert_ok(undula_circuit_append(circuit, circuit, NULL, 0));
    assert_only_key(circuit, "010");
    undula_circuit_destroy(circuit);
}

static void cancelled_scopes_leave_no_jumps_behind(void **unused)
{
    (void)unused;
    undula_circuit *circuit;
    assert_ok(undula_circuit_create(1, &circuit));
    assert_ok(undula_circuit_add_variable(circuit, "n", 8));
    assert_ok(undula_circuit_add_register(circuit, "c", 3));
    assert_ok(undula_circuit_begin_while(circuit, "n < 3"));
    assert_ok(undula_circuit_begin_block(circuit));
    assert_ok(undula_circuit_add_exit(circuit, 2));
    assert_ok(undula_circuit_cancel(circuit));
    assert_fails(undula_circuit_begin_else(circuit), UNDULA_EINVAL, "straight after");
    assert_ok(undula_circuit_begin_if(circuit, "n == 1"));
    add(circuit, "x", QUBITS(0));
    assert_ok(undula_circuit_end(circuit));
    assert_ok(undula_circuit_begin_else(circuit));
    assert_ok(undula_circuit_cancel(circuit));
    assert_ok(undula_circuit_add_assignment(circuit, "n", "n + 1"));
    undula_circuit_result *result;
    assert_fails(undula_circuit_simulate(circuit, NULL, &result), UNDULA_EINVAL, "open scopes");
    assert_fails(undula_circuit_add_exit(circuit, 2), UNDULA_EINVAL, "1 are open");
    assert_ok(undula_circuit_end(circuit));
    assert_ok(undula_circuit_add_assignment(circuit, "c", "n"));
    assert_ok(undula_circuit_add_measurements(circuit, (uint32_t[]){0}, QUBITS(2)));
    assert_only_key(circuit, "111");
    undula_circuit_destroy(circuit);
}

static void a_failed_call_changes_nothing(void **unused)
{
    (void)unused;
    undula_circuit *circuit, *other;
    assert_fails(undula_circuit_create(1000001, &circuit), UNDULA_ELIMIT, "1000001");
    assert_ok(undula_circuit_create(2, &circuit));
    assert_ok(undula_circuit_create(1, &other));
    assert_ok(undula_circuit_add_register(other, "c", 1));
    assert_ok(undula_circuit_add_input(other, "turn"));
    assert_ok(
        undula_circuit_add_formula_gates(other, "rx", QUBITS(0), (const char *[]){"turn"}, 1));
    assert_ok(undula_circuit_add_resets(other, QUBITS(0)));

    assert_fails(undula_circuit_add_gates(circuit, "h cx", QUBITS(0, 1), NULL, 0), UNDULA_EINVAL,
                 "'cx'");
    assert_fails(undula_circuit_add_gates(circuit, "rx", QUBITS(0), NULL, 1), UNDULA_EINVAL,
                 "NULL");
    assert_fails(undula_circuit_add_qft(NULL, QUBITS(0)), UNDULA_EINVAL, "NULL");
    assert_fails(undula_circuit_end(circuit), UNDULA_EINVAL, "no scope");
    assert_fails(undula_circuit_begin_power(circuit, NAN), UNDULA_EINVAL, "finite");
    assert_ok(undula_circuit_begin_control(circuit, (uint32_t[]){0}, (uint8_t[]){0}, 1));
    assert_fails(undula_circuit_append(circuit, other, QUBITS(1)), UNDULA_EINVAL, "a reset");
    assert_null(undula_circuit_register(circuit, 0));
    assert_null(undula_circuit_input(circuit, 0));
    add(circuit, "x", QUBITS(0));
    assert_fails(undula_circuit_end(circuit), UNDULA_EINVAL, "twice");
    assert_string_equal(undula_circuit_operation(circuit, 0)->name, "x");
    assert_null(undula_circuit_operation(circuit, 1));

    for (int depth = 1; depth < UD_CIRCUIT_MAX_NESTING; depth++)
        assert_ok(undula_circuit_begin_block(circuit));
    assert_fails(undula_circuit_begin_block(circuit), UNDULA_ELIMIT, "256");
    undula_circuit_destroy(other);
    undula_circuit_destroy(circuit);
}

/* Gradients rely on it: five samples of an entry then give it at every angle. */
static void entries_have_only_the_stated_frequencies(void **unused)
{
    (void)unused;
    for (const ud_gate *gate = ud_gates; gate < ud_gates + ud_gate_count; gate++) {
        assert_ptr_equal(ud_gate_find(gate->name, strlen(gate->name)), gate);
        for (int angle = 0; angle < gate->parameters && gate->action != UD_ACTION_IDENTITY;
             angle++) {
            ud_complex rebuilt[16] = {0};
            ud_operator parts[UD_GATE_MAX_PARTS];
            double angles[] = {0.3, 1.1, -0.8, 2.5};
            const double wanted = angles[angle];
            for (int step = 0; step < 5; step++) {
                angles[angle] = 4 * UD_PI * step / 5;
                const double gap = wanted - angles[angle];
                ud_gate_operators(gate, angles, (const int[]){0, 1, 2, 3, 4}, parts);
                for (int i = 0; i < 16; i++)
                    rebuilt[i] += (1 + 2 * cos(gap / 2) + 2 * cos(gap)) / 5 * parts->matrix[i];
            }
            angles[angle] = wanted;
            ud_gate_operators(gate, angles, (const int[]){0, 1, 2, 3, 4}, parts);
            for (int i = 0; i < 16; i++)
                assert_close(cabs(rebuilt[i] - parts->matrix[i]), 0, 1e-14);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phase_estimation_reads_the_phase),
        cmocka_unit_test(a_circuit_that_has_run_takes_more),
        cmocka_unit_test(cancelled_scopes_leave_no_jumps_behind),
        cmocka_unit_test(a_failed_call_changes_nothing),
        cmocka_unit_test(entries_have_only_the_stated_frequencies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
