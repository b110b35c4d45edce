#include "circuit/observe/gate_algebra.h"

#include <math.h>

#define PI 3.14159265358979323846
/* What rounding leaves of a zero in a product of a few matrices. */
#define ROUNDING 1e-15
/* At the angles below, a weight is either rounding or far above this. */
#define PRESENT 1e-9

/* No weight vanishes at both by chance. */
static const double ordinary_angles[2][UD_GATE_MAX_ANGLES] = {{0.71, 1.93, 2.39, 0.47},
                                                              {2.11, 0.37, 1.13, 2.83}};

typedef struct matrix {
    int rows;
    ud_complex at[4][4];
} matrix;

static matrix adjoint_of(const matrix *m)
{
    matrix adjoint = {.rows = m->rows};
    for (int row = 0; row < m->rows; row++)
        for (int column = 0; column < m->rows; column++)
            adjoint.at[row][column] = conj(m->at[column][row]);
    return adjoint;
}

static matrix product_of(const matrix *left, const matrix *right)
{
    matrix product = {.rows = left->rows};
    for (int row = 0; row < left->rows; row++)
        for (int k = 0; k < left->rows; k++) {
            if (left->at[row][k] == 0) continue;
            for (int column = 0; column < left->rows; column++)
                product.at[row][column] += left->at[row][k] * right->at[k][column];
        }
    return product;
}

/* On the gate's targets. Of a gate in parts, the last. */
static matrix matrix_of(const ud_gate *gate, bool is_inverse, const double *angles)
{
    static const int qubits[UD_GATE_MAX_QUBITS] = {0, 1, 2, 3, 4};
    ud_operator parts[UD_GATE_MAX_PARTS];
    int count = ud_gate_operators(gate, angles, qubits, parts);
    matrix m = {.rows = 1 << gate->targets};
    for (int row = 0; row < m.rows; row++)
        for (int column = 0; column < m.rows; column++)
            m.at[row][column] =
                count ? parts[count - 1].matrix[row * m.rows + column] : row == column;
    return is_inverse ? adjoint_of(&m) : m;
}

static bool fits(int string, int rows)
{
    return string % 4 < rows && string / 4 < rows;
}

/* The one entry of a local string in this column, times `value`. Y is iXZ. */
static ud_complex times_entry(ud_complex value, int string, int column)
{
    int z = string / 4,
        turns = ud_bit_count((uint64_t)(string & z)) + 2 * ud_bit_count((uint64_t)(column & z));
    if (turns & 1) value = -cimag(value) + creal(value) * I;
    return turns & 2 ? -value : value;
}

static ud_complex weight_of(const matrix *m, int string)
{
    if (!fits(string, m->rows)) return 0;
    ud_complex trace = 0;
    for (int column = 0; column < m->rows; column++)
        trace += times_entry(m->at[column][column ^ string % 4], string, column);
    return trace / m->rows;
}

static matrix shifted(const ud_gate *gate, bool is_inverse, const double *angles, int angle,
                      double shift)
{
    double moved[UD_GATE_MAX_ANGLES] = {0};
    for (int i = 0; i < gate->parameters; i++) moved[i] = angles[i] + (i == angle ? shift : 0);
    return matrix_of(gate, is_inverse, moved);
}

void ud_gate_generator(const ud_gate *gate, bool is_inverse, const double *angles, int angle,
                       ud_generator *out)
{
    /* Exact for the frequencies 0, 1/2 and 1. */
    const double far = (1 - sqrt(2)) / 4;
    const double shifts[] = {PI / 2, -PI / 2, PI, -PI}, shares[] = {0.5, -0.5, far, -far};
    /* A shift of a large angle would be rounded. */
    double near[UD_GATE_MAX_ANGLES] = {0};
    for (int i = 0; i < gate->parameters; i++)
        near[i] =
            fabs(angles[i]) < 16 ? angles[i] : 2 * atan2(sin(angles[i] / 2), cos(angles[i] / 2));

    matrix slope = {.rows = 1 << gate->targets};
    for (size_t i = 0; i < UD_COUNT(shifts); i++) {
        matrix m = shifted(gate, is_inverse, near, angle, shifts[i]);
        for (int row = 0; row < m.rows; row++)
            for (int column = 0; column < m.rows; column++)
                slope.at[row][column] += shares[i] * m.at[row][column];
    }
    matrix undone = matrix_of(gate, !is_inverse, near), product = product_of(&slope, &undone);
    for (int string = 0; string < UD_LOCAL_STRINGS; string++)
        out->weight[string] = -cimag(weight_of(&product, string));
}

static void study_angle(const ud_gate *gate, bool is_inverse, int angle,
                        struct ud_angle_facts *facts)
{
    ud_generator other;
    ud_gate_generator(gate, is_inverse, ordinary_angles[0], angle, &facts->generator);
    ud_gate_generator(gate, is_inverse, ordinary_angles[1], angle, &other);
    facts->is_fixed = true;
    for (int string = 0; string < UD_LOCAL_STRINGS; string++) {
        double first = facts->generator.weight[string], second = other.weight[string];
        if (fabs(first) + fabs(second) > PRESENT) facts->strings |= (ud_local_set)ud_bit(string);
        if (fabs(first - second) > PRESENT) facts->is_fixed = false;
    }
}

void ud_gate_study(const ud_gate *gate, bool is_inverse, ud_gate_facts *facts)
{
    *facts = (ud_gate_facts){0};
    for (size_t i = 0; i < UD_COUNT(ordinary_angles); i++) {
        matrix m = matrix_of(gate, is_inverse, ordinary_angles[i]);
        for (int string = 0; string < UD_LOCAL_STRINGS; string++)
            if (ud_norm(weight_of(&m, string)) > PRESENT * PRESENT)
                facts->strings |= (ud_local_set)ud_bit(string);
    }
    /* Its first part is a Z. */
    if (gate->action == UD_ACTION_RELATIVE_X) facts->strings |= (ud_local_set)ud_bit(4);
    for (int angle = 0; angle < gate->parameters; angle++)
        study_angle(gate, is_inverse, angle, &facts->angle[angle]);
}

unsigned ud_gate_frequencies(const ud_gate *gate, int angle)
{
    enum { SAMPLES = 5 };
    matrix samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = shifted(gate, false, ordinary_angles[0], angle, 4 * PI * i / SAMPLES);
    unsigned present = 0;
    for (int k = -2; k <= 2; k++)
        for (int entry = 0; entry < 16; entry++) {
            ud_complex part = 0;
            for (int i = 0; i < SAMPLES; i++)
                part += samples[i].at[entry / 4][entry % 4] * cexp(-2 * PI * I * k * i / SAMPLES);
            if (cabs(part) > PRESENT) present |= 1U << (k + 2);
        }
    return present;
}

/* The control is the first qubit, and so the low bit. */
static matrix under_control(const matrix *m)
{
    matrix wide = {.rows = 2 * m->rows};
    for (int row = 0; row < m->rows; row++) {
        wide.at[2 * (size_t)row][2 * (size_t)row] = 1;
        for (int column = 0; column < m->rows; column++)
            wide.at[2 * row + 1][2 * column + 1] = m->at[row][column];
    }
    return wide;
}

static bool map_string(const matrix *gate, const matrix *undone, int string, ud_clifford_map *map)
{
    matrix after = {.rows = gate->rows};
    for (int row = 0; row < gate->rows; row++)
        for (int column = 0; column < gate->rows; column++)
            after.at[row ^ string % 4][column] = times_entry(gate->at[row][column], string, row);
    matrix image = product_of(undone, &after);
    int found = 0;
    for (int other = 0; other < UD_LOCAL_STRINGS; other++) {
        double weight = creal(weight_of(&image, other));
        if (fabs(weight) <= ROUNDING) continue;
        found++;
        map->image[string] = (uint8_t)other;
        if (weight < 0) map->negated |= (ud_local_set)ud_bit(string);
    }
    return found == 1;
}

bool ud_gate_clifford(const ud_gate *gate, bool is_inverse, const double *angles,
                      ud_clifford_map *map)
{
    matrix m = matrix_of(gate, is_inverse, angles);
    for (int i = 0; i < gate->controls; i++) m = under_control(&m);
    matrix undone = adjoint_of(&m);
    *map = (ud_clifford_map){0};
    for (int string = 1; string < UD_LOCAL_STRINGS; string++)
        if (fits(string, m.rows) && !map_string(&m, &undone, string, map)) return false;
    return true;
}
