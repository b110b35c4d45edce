/* Multiplying out a few operations on a few qubits. */
#include <string.h>

#include "base/memory.h"
#include "circuit/build/unitary.h"

#define MOST_ROWS (1 << UD_POWER_MAX_QUBITS)

typedef struct product {
    size_t rows;
    ud_complex *matrix, *factor;
} product;

static size_t spread(size_t value, const int *targets, int count)
{
    size_t bits = 0;
    for (int i = 0; i < count; i++) bits |= (value >> i & 1) << targets[i];
    return bits;
}

static void multiply(const product *p, uint64_t controls, const int *targets, int count)
{
    const size_t size = (size_t)1 << count;
    size_t offsets[MOST_ROWS];
    for (size_t i = 0; i < size; i++) offsets[i] = spread(i, targets, count) * p->rows;
    const uint64_t fixed = controls | spread(size - 1, targets, count);
    for (size_t at = 0; at < p->rows * p->rows; at++) {
        if ((at / p->rows & fixed) != controls) continue;
        ud_complex before[MOST_ROWS];
        for (size_t i = 0; i < size; i++) before[i] = p->matrix[at + offsets[i]];
        for (size_t row = 0; row < size; row++) {
            ud_complex sum = 0;
            for (size_t i = 0; i < size; i++) sum += p->factor[row * size + i] * before[i];
            p->matrix[at + offsets[row]] = sum;
        }
    }
}

static undula_status multiply_gate(const product *p, const undula_circuit *circuit,
                                   const ud_operation *operation, const int *bits,
                                   uint64_t controls)
{
    double angles[UD_GATE_MAX_ANGLES];
    UD_TRY(ud_operation_angles(circuit, operation, NULL, angles));
    ud_operator parts[UD_GATE_MAX_PARTS];
    const int count = ud_gate_operators(&ud_gates[operation->gate.index], angles, bits, parts);
    for (int k = 0; k < count; k++) {
        const ud_operator *part = &parts[operation->is_inverse ? count - 1 - k : k];
        const int rows = ud_operator_rows(part);
        for (int i = 0; i < rows * rows; i++)
            p->factor[i] = operation->is_inverse ? conj(part->matrix[i % rows * rows + i / rows])
                                                 : part->matrix[i];
        multiply(p, (controls | part->controls) & (p->rows - 1), part->targets, part->target_count);
    }
    return UNDULA_OK;
}

static void write_factor(const undula_circuit *circuit, const ud_operation *operation, size_t rows,
                         ud_complex *factor)
{
    const bool diffuses = operation->kind == UD_OPERATION_DIFFUSION;
    for (size_t i = 0; i < rows * rows; i++) {
        const bool on_diagonal = i % (rows + 1) == 0;
        factor[i] = diffuses ? 2.0 / (double)rows - on_diagonal : on_diagonal;
    }
    if (operation->kind == UD_OPERATION_MATRIX)
        memcpy(factor, circuit->entries.items + operation->entries, rows * rows * sizeof *factor);
    for (size_t i = 0; operation->kind == UD_OPERATION_DIAGONAL && i < rows; i++)
        factor[i * (rows + 1)] = circuit->entries.items[operation->entries + i];
    for (size_t i = 0; operation->kind == UD_OPERATION_ORACLE && i < operation->oracle.count; i++)
        factor[circuit->marks.items[operation->oracle.first + i] * (rows + 1)] = -1;
}

/* A qubit that is not among them gets the bit above theirs, which no control mask keeps. */
static int bit_of(uint32_t qubit, const uint32_t *qubits, size_t count)
{
    size_t at = 0;
    while (at < count && qubits[at] != qubit) at++;
    return (int)at;
}

static undula_status multiply_operation(const product *p, const undula_circuit *circuit,
                                        const ud_operation *operation, const uint32_t *qubits,
                                        size_t count)
{
    const uint32_t *operands = ud_operation_qubits(circuit, operation);
    const int own = (int)(operation->qubit_count - operation->controls);
    uint64_t controls = 0;
    int bits[UD_POWER_MAX_QUBITS] = {0};
    for (size_t i = 0; i < operation->controls; i++)
        controls |= ud_bit(bit_of(operands[i], qubits, count));
    for (int i = 0; i < own; i++)
        bits[i] = bit_of(operands[operation->controls + (size_t)i], qubits, count);
    if (operation->kind == UD_OPERATION_GATE)
        return multiply_gate(p, circuit, operation, bits, controls);
    write_factor(circuit, operation, (size_t)1 << own, p->factor);
    multiply(p, controls & (p->rows - 1), bits, own);
    return UNDULA_OK;
}

undula_status ud_stretch_matrix(const undula_circuit *circuit, ud_stretch stretch,
                                const uint32_t *qubits, size_t count, ud_complex *matrix)
{
    const size_t rows = (size_t)1 << count;
    const product p = {rows, matrix, ud_alloc(rows * rows, sizeof *matrix)};
    if (!p.factor) return UNDULA_ENOMEM;
    for (size_t i = 0; i < rows * rows; i++) matrix[i] = i % (rows + 1) == 0;
    undula_status status = UNDULA_OK;
    for (size_t i = stretch.first; !status && i < stretch.end; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind != UD_OPERATION_CALL)
            status = multiply_operation(&p, circuit, operation, qubits, count);
    }
    ud_free(p.factor);
    return status;
}
