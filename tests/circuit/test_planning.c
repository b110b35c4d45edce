/* Plans and picks, with no state behind them, and the life of a run through the C interface. */
#include "circuit/dense/sampling.h"
#include "circuit/gates.h"
#include "circuit/lottery.h"
#include "support/testing.h"

static void add(ud_operator_list *gates, const char *name, double angle, int first, int second)
{
    const ud_gate *gate = ud_gates;
    while (strcmp(gate->name, name) != 0) gate++;
    ud_operator parts[UD_GATE_MAX_PARTS];
    ud_gate_operators(gate, &angle, (const int[]){first, second}, parts);
    assert_ok(ud_operator_append(gates, parts));
}

/* Frees the gates. */
static ud_plan plan_of(ud_operator_list *gates, int width, int tile_bits)
{
    ud_plan plan = {.tiling = {.width = width, .tile_bits = tile_bits, .run_bits = 4, .search = 1}};
    uint64_t filled = ud_low_bits(width);
    assert_ok(ud_plan_make(&plan, &(ud_plan_request){.gates = gates, .fuse = true}, &filled));
    ud_free(gates->items);
    return plan;
}

static void indices_reach_past_32_bits(void **unused)
{
    (void)unused;
    assert_int_equal(ud_bit(31), 2147483648ULL);
    assert_int_equal(ud_bit(32), 4294967296ULL);
    assert_int_equal(ud_deposit_bits(5, ud_bit(3) | ud_bit(32) | ud_bit(40)), 1099511627784ULL);
    assert_int_equal(ud_next_subset(ud_bit(31), ud_bit(31) | ud_bit(44)), ud_bit(44));

    ud_operator_list gates = {0};
    add(&gates, "ch", 0, 44, 40);
    ud_plan plan = plan_of(&gates, 45, 9);
    assert_int_equal(plan.pass_count, 1);
    assert_true(plan.passes[0].tile & ud_bit(40));
    assert_int_equal(plan.passes[0].tile | plan.passes[0].outer, ud_low_bits(45));
    assert_int_equal(ud_pass_tiles(plan.passes), ud_bit(36));
    assert_int_equal(plan.steps[0].controls, ud_bit(44));
    ud_plan_free(&plan);
}

static void qubits_that_are_still_zero_cost_nothing(void **unused)
{
    (void)unused;
    enum { WIDTH = 14, ROUNDS = 50 };
    ud_operator_list gates = {0};
    for (int qubit = 0; qubit < WIDTH; qubit++) add(&gates, "ry", 1, qubit, 0);
    for (int round = 0; round < ROUNDS; round++)
        add(&gates, "crx", 1, 7 + round % 3, 7 + (round + 1) % 3);
    double work[2];
    for (int is_first = 0; is_first < 2; is_first++) {
        ud_plan plan = {.tiling = {WIDTH, WIDTH, .run_bits = 4, .lane_bits = 2}};
        uint64_t filled = ud_low_bits(WIDTH);
        const ud_plan_request request = {.gates = &gates, .fuse = true, .is_first = is_first};
        assert_ok(ud_plan_make(&plan, &request, &filled));
        work[is_first] = plan.multiply_adds;
        ud_plan_free(&plan);
    }
    assert_true(work[1] < work[0] / 3);
    ud_free(gates.items);
}

static void a_fourier_transform_is_one_rotation_per_qubit(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    for (int top = 29; top >= 0; top--) {
        add(&gates, "h", 0, top, 0);
        for (int other = 0; other < top; other++)
            add(&gates, "cu1", ldexp(M_PI, other - top), other, top);
    }
    ud_plan plan = plan_of(&gates, 30, 14);
    assert_int_equal(plan.pass_count, 3);
    unsigned rotations = 0;
    for (size_t i = 0; i < plan.step_count; i++)
        if (plan.steps[i].kind == UD_STEP_ROTATE) rotations += plan.steps[i].target_count;
    assert_int_equal(rotations, 30);
    assert_in_range(plan.step_count, 15, 16);
    ud_plan_free(&plan);
}

/* How many steps of each kind, as a digit for each; a rotation of two targets counts twice. */
static uint64_t census(ud_operator_list *gates, int width)
{
    ud_plan plan = plan_of(gates, width, width);
    uint64_t kinds = 0;
    for (const ud_step *step = plan.steps; step < plan.steps + plan.step_count; step++)
        kinds +=
            (step->kind == UD_STEP_ROTATE ? step->target_count : 1) * ud_bit(4 * (int)step->kind);
    ud_plan_free(&plan);
    *gates = (ud_operator_list){0};
    return kinds & ~(0xFULL << 4 * UD_STEP_PHASE); /* what waits at the end takes some */
}

#define STEPS(count, kind) ((uint64_t)(count) << 4 * UD_STEP_##kind)

static void add_general_pair(ud_operator_list *gates)
{
    for (int i = 0; i < 3; i++) {
        add(gates, "cx", 0, 0, 1);
        add(gates, "rx", 0.3 + i, 0, 0);
        add(gates, "rz", 0.5 + i, 0, 0);
        add(gates, "ry", 0.7 + i, 0, 0);
        add(gates, "ry", 0.4 + i, 1, 0);
    }
}

static void a_pair_takes_its_cheapest_form(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    add(&gates, "cx", 0, 0, 1);
    add(&gates, "rz", 0.3, 1, 0);
    add(&gates, "cx", 0, 0, 1);
    assert_int_equal(census(&gates, 8), 0);

    for (int i = 0; i < 2; i++) { /* the same, as it is written for a device with cz */
        add(&gates, "h", 0, 1, 0);
        add(&gates, "cz", 0, 0, 1);
        add(&gates, "h", 0, 1, 0);
        add(&gates, "rz", 0.3, 1, 0);
    }
    assert_int_equal(census(&gates, 8), 0);

    add(&gates, "iswap", 0, 0, 1);
    assert_int_equal(census(&gates, 8), STEPS(1, MATRIX));
    add_general_pair(&gates);
    assert_int_equal(census(&gates, 8), STEPS(1, MATRIX));
    add_general_pair(&gates);
    assert_int_equal(census(&gates, 20), STEPS(1, GIVENS));
}

static void gates_of_hardware_cost_no_more(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    for (int target = 1; target < 5; target++) { /* a cx each */
        add(&gates, "s", 0, 0, 0);
        add(&gates, "sx", 0, target, 0);
        add(&gates, "ecr", 0, 0, target);
        add(&gates, "x", 0, 0, 0);
    }
    assert_int_equal(census(&gates, 8), STEPS(8, ROTATE));

    for (int other = 1; other < 7; other++) { /* an rzz each, in either of two frames */
        double turn = other % 2 ? M_PI_2 : -M_PI_2;
        add(&gates, "ry", turn, 0, 0);
        add(&gates, "cz", 0, other, 0);
        add(&gates, "rx", 0.3, 0, 0);
        add(&gates, "cz", 0, other, 0);
        add(&gates, "ry", -turn, 0, 0);
    }
    assert_int_equal(census(&gates, 8), 0);
}

static void a_ladder_around_a_phase_is_one_parity(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    for (int i = 0; i < 9; i++) add(&gates, "cx", 0, i, i + 1);
    add(&gates, "rz", 0.3, 9, 0);
    for (int i = 8; i >= 0; i--) add(&gates, "cx", 0, i, i + 1);
    assert_int_equal(census(&gates, 10), STEPS(1, PARITY));
}

static void negative_controls_take_no_steps(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    const ud_operator toffoli = {.controls = 6, .target_count = 1, .matrix = {0, 1, 1, 0}};
    for (int i = 0; i < 4; i++) {
        add(&gates, "x", 0, 1 + i % 2, 0);
        if (i == 1) assert_ok(ud_operator_append(&gates, &toffoli));
    }
    assert_int_equal(census(&gates, 8), STEPS(1, FLIP));
}

static void damping_joins_a_rotation(void **unused)
{
    (void)unused;
    ud_operator_list gates = {0};
    const ud_operator no_decay = {.target_count = 1, .is_general = true, .matrix = {1, 0, 0, 0.9}};
    assert_ok(ud_operator_append(&gates, &no_decay));
    add(&gates, "rx", 0.3, 0, 0);
    assert_ok(ud_operator_append(&gates, &no_decay));
    assert_int_equal(census(&gates, 8), STEPS(1, ROTATE));
}

static void a_schedule_is_kept_for_the_same_qubits_only(void **unused)
{
    (void)unused;
    const ud_tiling tiling = {.width = 20, .tile_bits = 9, .run_bits = 4};
    ud_piece items[] = {{UD_PIECE_MATRIX, .qubits = ud_bit(7)},
                        {UD_PIECE_FLIP, .qubits = ud_bit(19)}};
    const ud_pieces pieces = {.items = items, .count = UD_COUNT(items)};
    ud_schedule_store *store = NULL;
    const ud_schedule *first, *again;
    assert_ok(ud_schedule_find(&store, &pieces, &tiling, (ud_start){.filled = 15}, false, &first));
    items[1].kind = UD_PIECE_MATRIX;
    assert_ok(ud_schedule_find(&store, &pieces, &tiling, (ud_start){.filled = 15}, false, &again));
    assert_ptr_equal(first, again);
    for (uint64_t i = 0; i < 1000; i++) { /* more than it has slots */
        items[1].qubits = ud_bit(10 + (int)(i % 10));
        items[1].controls.mask = i / 10;
        assert_ok(ud_schedule_find(&store, &pieces, &tiling, (ud_start){.filled = 15}, i % 3 == 0,
                                   &again));
        assert_true(again->stages[0].tile & items[1].qubits);
        assert_int_equal(again->filled == ud_low_bits(20), i % 3 == 0);
    }
    ud_schedule_store_free(store);
}

static void a_pick_never_lands_on_zero_weight(void **unused)
{
    (void)unused;
    const double sums[8] = {0, 0.5, 0.5, 0.999999, 0.999999, 0.999999, 0.999999, 0.999999};
    assert_int_equal(ud_pick(sums, 8, 0), 1);
    assert_int_equal(ud_pick(sums, 8, 0.6), 3);
    assert_int_equal(ud_pick(sums, 8, nextafter(1, 0)), 3);
    assert_int_equal(ud_pick((const double[]){0x1p-1074, 0x1p-1074}, 2, nextafter(1, 0)), 0);
}

static const char program[] = "OPENQASM 2.0; include \"qelib1.inc\"; /* pairs */ opaque o a;\n"
                              "gate link(t) a, b { ry(t/2^1) a; barrier a; cx a, b; } // twice\n"
                              "qreg a[9]; qreg b[9]; creg c[9]; link(-sqrt(1.5e0)) a, b;\n"
                              "measure b -> c;";

/* Each prefix is a block of its own, so that the sanitizer sees any read past its end. */
static void a_program_may_be_cut_anywhere(void **unused)
{
    (void)unused;
    for (size_t length = 1; length < sizeof program; length++) {
        char *prefix = ud_alloc(length, 1);
        assert_non_null(prefix);
        memcpy(prefix, program, length); /* NOLINT(bugprone-not-null-terminated-result) */
        undula_circuit *circuit;
        undula_status status = undula_circuit_parse(prefix, length, "cut", NULL, &circuit);
        assert_int_equal(status, circuit ? UNDULA_OK : UNDULA_EINVAL);
        assert_true(circuit || length + 1 < sizeof program);
        undula_circuit_destroy(circuit);
        ud_free(prefix);
    }
}

static int stop(void *context, double done)
{
    (void)context;
    (void)done;
    return 1;
}

static void runs_end_cleanly_however_they_end(void **unused)
{
    (void)unused;
    undula_circuit *circuit;
    undula_options *options;
    undula_circuit_result *result;
    assert_ok(undula_circuit_parse(program, strlen(program), NULL, NULL, &circuit));
    assert_ok(undula_circuit_options_create(&options));
    assert_ok(undula_options_set(options, "backend", "cpu"));
    assert_ok(undula_circuit_simulate(circuit, options, &result));
    int64_t shots = 0;
    for (size_t i = 0; i < result->outcome_count; i++) shots += result->counts[i];
    assert_int_equal(shots, 1024);
    assert_string_equal(result->keys, "000000000");
    undula_circuit_result_destroy(result);

    assert_ok(undula_options_set(options, "shots", "1000000000000"));
    undula_options_on_progress(options, stop, NULL);
    undula_circuit *flat; /* a million outcomes, so that dealing the shots lasts */
    assert_ok(undula_circuit_parse("qreg q[20]; h q;", 16, NULL, NULL, &flat));
    assert_int_equal(undula_circuit_simulate(flat, options, &result), UNDULA_ECANCELLED);
    assert_null(result);
    undula_circuit_destroy(flat);
    assert_ok(undula_options_set(options, "memory_limit", "1MiB"));
    assert_fails(undula_circuit_statevector(circuit, options, &result), UNDULA_ELIMIT, "4194304");
    assert_fails(undula_circuit_simulate(NULL, options, &result), UNDULA_EINVAL, "NULL");
    undula_options_destroy(options);
    undula_circuit_destroy(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_reach_past_32_bits),
        cmocka_unit_test(qubits_that_are_still_zero_cost_nothing),
        cmocka_unit_test(a_fourier_transform_is_one_rotation_per_qubit),
        cmocka_unit_test(a_pair_takes_its_cheapest_form),
        cmocka_unit_test(gates_of_hardware_cost_no_more),
        cmocka_unit_test(a_ladder_around_a_phase_is_one_parity),
        cmocka_unit_test(negative_controls_take_no_steps),
        cmocka_unit_test(damping_joins_a_rotation),
        cmocka_unit_test(a_schedule_is_kept_for_the_same_qubits_only),
        cmocka_unit_test(a_pick_never_lands_on_zero_weight),
        cmocka_unit_test(a_program_may_be_cut_anywhere),
        cmocka_unit_test(runs_end_cleanly_however_they_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
