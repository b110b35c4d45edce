/* Operators of every width and shape through the engines, against plain matrix products. */
#include "base/memory.h"
#include "base/random.h"
#include "circuit/dense/state.h"
#include "circuit/settings.h"
#include "support/testing.h"

#define SEEDS 48
#define GATES 120
#define MOST_ENTRIES (UD_MAX_ROWS * UD_MAX_ROWS)

typedef struct trial {
    uint64_t seed, draws;
    int qubits, tile_bits;
    unsigned shapes, widths; /* a bit for each that may be drawn */
    ud_operator_list gates;
    ud_complex *matrices, *truth;
} trial;

enum { DENSE, REAL, DIAGONAL, PERMUTATION, CROSS, BLOCKS, FLIP, HADAMARD, NEARLY, DAMPING, SHAPES };

static double uniform(trial *t)
{
    return ud_random_uniform(t->seed, 0, t->draws++);
}

static int below(trial *t, int count)
{
    return (int)(uniform(t) * count);
}

static int one_of(trial *t, uint64_t mask)
{
    return ud_lowest_bit(ud_deposit_bits(ud_bit(below(t, ud_bit_count(mask))), mask));
}

static ud_complex entry_of(trial *t, int shape, int rows, int row, int column, int shift)
{
    ud_complex any = uniform(t) - 0.5 + I * (uniform(t) - 0.5), firm = any / cabs(any) * 1.5;
    bool diagonal = row == column, opposite = row + column == rows - 1;
    switch (shape) {
    case REAL: return creal(any) + diagonal;
    case DIAGONAL: return diagonal ? (row < shift ? 1 : firm) : 0;
    case PERMUTATION: return column == (3 * row + shift) % rows ? (shift % 2 ? 1 : firm) : 0;
    case CROSS: return row % 3 == shift % 3 ? diagonal : diagonal ? firm : opposite * any;
    case BLOCKS: return (row ^ column) & (1 + shift % 2) ? 0 : any + diagonal;
    case FLIP: return opposite;
    case HADAMARD: return (1 - 2 * __builtin_parity((unsigned)(row & column))) / sqrt(rows);
    case NEARLY: return (column == (row ^ shift)) + any * pow(10, -1 - below(t, 16));
    case DAMPING: return diagonal ? (row == shift ? 0 : 1 - 0.1 * (row % 2)) : 0.1 * (row == 0);
    default: return any + diagonal;
    }
}

static void orthonormalise(ud_complex *m, int rows)
{
    for (ud_complex *row = m; row < m + (ptrdiff_t)rows * rows; row += rows) {
        for (int again = 0; again < 2; again++) {
            for (const ud_complex *earlier = m; earlier < row; earlier += rows) {
                ud_complex overlap = 0;
                for (int k = 0; k < rows; k++) overlap += conj(earlier[k]) * row[k];
                for (int k = 0; k < rows; k++) row[k] -= overlap * earlier[k];
            }
        }
        double norm = 0;
        for (int k = 0; k < rows; k++) norm += ud_norm(row[k]);
        for (int k = 0; k < rows; k++) row[k] /= sqrt(norm);
    }
}

/* Returns the norm afterwards. */
static double multiply(const ud_operator *gate, const ud_complex *from, ud_complex *to, int qubits)
{
    int rows = ud_operator_rows(gate);
    uint64_t targets = ud_operator_targets(gate), bits[UD_MAX_ROWS];
    for (int row = 0; row < rows; row++) bits[row] = ud_operator_row_bits(gate, row);
    memcpy(to, from, sizeof *to << qubits);
    for (uint64_t i = 0; i < ud_bit(qubits); i++) {
        if (i & targets || ~i & gate->controls) continue;
        const ud_complex *entry = ud_operator_matrix(gate);
        for (int row = 0; row < rows; row++) {
            ud_complex sum = 0;
            for (int column = 0; column < rows; column++) sum += *entry++ * from[i | bits[column]];
            to[i | bits[row]] = sum;
        }
    }
    double norm = 0;
    for (uint64_t i = 0; i < ud_bit(qubits); i++) norm += ud_norm(to[i]);
    return sqrt(norm);
}

/* A general gate is followed by the factor that restores the norm, or left out if that is large. */
static void add(trial *t, const ud_operator *gate)
{
    ud_complex *after = t->truth + ud_bit(t->qubits);
    double norm = multiply(gate, t->truth, after, t->qubits);
    if (norm < 0.6) return;
    assert_ok(ud_operator_append(&t->gates, gate));
    const ud_operator factor = {.is_general = true, .matrix = {gate->is_general ? 1 / norm : 1}};
    multiply(&factor, after, t->truth, t->qubits);
    if (gate->is_general) assert_ok(ud_operator_append(&t->gates, &factor));
}

static void add_random_gate(trial *t, ud_complex *matrix)
{
    size_t count = t->gates.count;
    uint64_t free = ud_low_bits(t->qubits);
    if (count && below(t, 3) == 0) { /* the same again, so that flips cancel and pairs fuse */
        ud_operator again = t->gates.items[count - 1 - (size_t)below(t, (int)UD_MIN(count, 4))];
        if (!again.is_general) add(t, &again);
        uint64_t near = again.controls | ud_operator_targets(&again);
        if (near) free = near;
    }
    int shape = one_of(t, t->shapes), width = one_of(t, t->widths);
    ud_operator gate = {.target_count = UD_MIN(width, ud_bit_count(free)), .wide = matrix};
    for (int i = 0; i < gate.target_count; i++) free ^= ud_bit(gate.targets[i] = one_of(t, free));
    while (free && below(t, shape == FLIP ? 2 : 4) == 0) gate.controls |= ud_bit(one_of(t, free));
    gate.is_general = shape == DAMPING || (t->shapes >> DAMPING && below(t, 3) == 0);

    int rows = ud_operator_rows(&gate), shift = below(t, rows);
    for (int i = 0; i < rows * rows; i++)
        matrix[i] = entry_of(t, shape, rows, i / rows, i % rows, shift);
    if (!gate.is_general || shape <= REAL) orthonormalise(matrix, rows);
    for (int i = 0; gate.is_general && i < rows * rows; i++) matrix[i] *= 1 - 0.1 * (i % rows % 3);
    memcpy(gate.matrix, matrix, sizeof gate.matrix);
    add(t, &gate);
}

static void draw_trial(trial *t, uint64_t seed)
{
    static const unsigned families[] = {(1 << SHAPES) - 1, (1 << DAMPING) - 1,
                                        1 << FLIP | 1 << DIAGONAL | 1 << HADAMARD,
                                        1 << DAMPING | 1 << DENSE | 1 << FLIP | 1 << DIAGONAL};
    *t = (trial){.seed = seed, .qubits = 1 + (int)(seed * 5 % 13)};
    t->tile_bits = below(t, 11);
    t->shapes = families[seed % 4];
    t->widths = (const unsigned[]){0x3F, 0x7, 0x2}[seed % 3];
    if (seed == 1) t->qubits = 17; /* enough for Givens rotations with the widest vectors */
    t->matrices = ud_alloc_zeroed(GATES, MOST_ENTRIES * sizeof(ud_complex));
    t->truth = ud_alloc_zeroed(2 * ud_bit(t->qubits), sizeof(ud_complex));
    t->truth[0] = 1;
    for (size_t i = 0; i < GATES; i++) add_random_gate(t, t->matrices + i * MOST_ENTRIES);
}

/* In two requests, so that the second starts from a state that is partly in memory. */
static double error_of(ud_job *job, const trial *t, bool fuse)
{
    ud_state state;
    ud_state_prepare(&state, job, t->qubits, t->tile_bits, job->threads);
    assert_ok(state.engine->open(&state));
    size_t split = t->seed % 8;
    const ud_operator_list parts[2] = {{t->gates.items, split, 0},
                                       {t->gates.items + split, t->gates.count - split, 0}};
    for (int i = 0; i < 2; i++) {
        const ud_plan_request request = {
            .gates = &parts[i], .fuse = fuse, .is_first = i == 0, .last = i == 1};
        assert_ok(state.engine->apply(&state, &request, (ud_span){0, 1}));
    }
    undula_array got;
    assert_ok(ud_state_take(&state, &got));
    double error = 0;
    for (size_t i = 0; i < ud_bit(t->qubits); i++)
        error += ud_norm(ud_real_get(got.data, job->precision, 2 * i) - t->truth[i] +
                         I * ud_real_get(got.data, job->precision, 2 * i + 1));
    ud_free(got.data);
    ud_state_close(&state);
    return sqrt(error);
}

static void check_trial(ud_job *job, const trial *t)
{
    for (int variant = 0; variant < 4; variant++) {
        job->precision = variant / 2 ? UD_DOUBLE : UD_SINGLE;
        if (job->device && job->precision == UD_DOUBLE &&
            !ud_device_traits_of(job->device)->has_double)
            continue;
        double error = error_of(job, t, variant % 2);
        if (!(error < (job->precision == UD_DOUBLE ? 1e-13 : 2e-5)))
            fail_test("seed %d on %s in %s precision, fusion %d: off by %g", (int)t->seed,
                      job->device ? "the device" : ud_isa_name(job->isa),
                      ud_precision_name(job->precision), variant % 2, error);
    }
}

static void check_trials(ud_device *device, uint64_t seeds)
{
    ud_job job;
    assert_ok(ud_circuit_job_begin(&job, NULL));
    job.engine = device ? UD_DEVICE : UD_CPU;
    job.device = device;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        trial t;
        draw_trial(&t, seed);
        for (int isa = 0; isa < (device ? 1 : UD_ISA_COUNT); isa++) {
            job.isa = (ud_isa)isa;
            if (ud_isa_present(job.isa)) check_trial(&job, &t);
        }
        ud_free(t.gates.items);
        ud_free(t.matrices);
        ud_free(t.truth);
    }
    job.device = NULL;
    assert_ok(ud_job_end(&job, UNDULA_OK, NULL));
}

static void every_instruction_set_multiplies_rightly(void **unused)
{
    (void)unused;
    check_trials(NULL, SEEDS);
}

static void a_device_multiplies_rightly(void **unused)
{
    (void)unused;
    check_trials(test_device("opencl"), SEEDS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_multiplies_rightly),
        cmocka_unit_test(a_device_multiplies_rightly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
