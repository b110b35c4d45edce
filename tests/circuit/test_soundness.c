/* A stored circuit is refused if it breaks a promise of the model, though its checksum is right. */
#include "base/memory.h"
#include "circuit/model.h"
#include "circuit/packing.h"
#include "support/testing.h"

enum { ROTATION, CX, ERROR, MEASUREMENT, MATRIX, ORACLE };

static undula_circuit *sample(void)
{
    static const char text[] = "R_X(0.3) 0\nCX 0 1\nX_ERROR(0.1) 0\nM(0.1) 1";
    const undula_array matrix = {(double[]){0.6, 0.8, 0.8, -0.6}, UNDULA_FLOAT64, 2, {2, 2}};
    const undula_array state = {(double[]){0.6, 0.8}, UNDULA_FLOAT64, 1, {2}};
    const uint32_t qubits[] = {0, 1};
    undula_circuit *circuit;
    assert_ok(undula_circuit_parse(text, strlen(text), NULL, NULL, &circuit));
    assert_ok(undula_circuit_add_unitary(circuit, &matrix, qubits, 1));
    assert_ok(undula_circuit_add_phase_oracle(circuit, (uint64_t[]){1, 2}, 2, qubits, 2));
    assert_ok(undula_circuit_set_initial_state(circuit, &state));
    assert_int_equal(circuit->operations.count, ORACLE + 1);
    return circuit;
}

/* False past the last way. */
static bool damage(undula_circuit *circuit, int way)
{
    ud_operation *operations = circuit->operations.items;
    switch (way) {
    case 0: circuit->angles.items[operations[ROTATION].gate.angles].value = NAN; break;
    case 1: circuit->operands.items[operations[CX].operands] = 1; break;
    case 2: operations[ERROR].qubit_count = 0; break;
    case 3: circuit->pauli_errors.items[1].x = 2; break;
    case 4: circuit->pauli_errors.items[1].probability = 0.5; break;
    case 5: operations[MEASUREMENT].controls = 1; break;
    case 6: circuit->misreadings.items[0].of[1] = -1; break;
    case 7: circuit->entries.items[operations[MATRIX].entries] *= -1; break;
    case 8: circuit->marks.items[1] = 4; break;
    case 9: circuit->marks.items[1] = 0; break;
    case 10: circuit->initial[0] = 0; break;
    default: return false;
    }
    return true;
}

static void each_broken_promise_is_refused(void **unused)
{
    (void)unused;
    bool is_damaged = true;
    for (int way = 0; is_damaged; way++) {
        undula_circuit *circuit = sample(), *copy;
        is_damaged = damage(circuit, way);
        char *bytes;
        size_t length;
        assert_ok(ud_circuit_pack(circuit, &bytes, &length));
        if (ud_circuit_unpack(bytes, length, &copy) != (is_damaged ? UNDULA_EINVAL : UNDULA_OK))
            fail_test("way %d: %s", way, copy ? "accepted" : undula_last_error());
        undula_circuit_destroy(copy);
        undula_circuit_destroy(circuit);
        ud_free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_broken_promise_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
