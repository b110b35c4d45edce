/* A gate as the dense methods see it: a small matrix, on some qubits, under some controls. */
#ifndef UD_CIRCUIT_OPERATOR_H
#define UD_CIRCUIT_OPERATOR_H

#include <complex.h>

#include "base/norm.h"
#include "base/status.h"
#include "circuit/bits.h"

typedef double complex ud_complex;

/* glibc keeps this from Clang. */
#ifndef CMPLX
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

/* A wider matrix does not go through a pass, but through ud_state_multiply. */
#define UD_OPERATOR_MAX_TARGETS 5

/* Acts where every control is 1. With no target it is a factor, matrix[0]. */
typedef struct ud_operator {
    uint64_t controls;
    int target_count;
    int targets[UD_OPERATOR_MAX_TARGETS]; /* the first is the low bit of a row or column number */
    bool is_general;                      /* it need not be unitary, nor even invertible */
    bool wants_double;                    /* by the user's policy */
    const ud_complex *wide;               /* borrowed: the matrix of more than two targets */
    ud_complex matrix[16];                /* 2^target_count rows, one after another */
} ud_operator;

static inline const ud_complex *ud_operator_matrix(const ud_operator *gate)
{
    return gate->target_count > 2 ? gate->wide : gate->matrix;
}

/* Start it as {0}. */
typedef struct ud_operator_list {
    ud_operator *items;
    size_t count, capacity;
} ud_operator_list;

undula_status ud_operator_append(ud_operator_list *list, const ud_operator *gate);

static inline int ud_operator_rows(const ud_operator *gate)
{
    return 1 << gate->target_count;
}

static inline uint64_t ud_operator_targets(const ud_operator *gate)
{
    uint64_t mask = 0;
    for (int i = 0; i < gate->target_count; i++) mask |= ud_bit(gate->targets[i]);
    return mask;
}

/* The index bits that row `row` of the matrix stands for. */
static inline uint64_t ud_operator_row_bits(const ud_operator *gate, int row)
{
    uint64_t bits = 0;
    for (int i = 0; i < gate->target_count; i++)
        if (row >> i & 1) bits |= ud_bit(gate->targets[i]);
    return bits;
}

/* The operator `*` without its search for infinities, which doubles the time of planning. */
static inline ud_complex ud_times(ud_complex a, ud_complex b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* `value` is not zero. */
static inline ud_complex ud_inverse(ud_complex value)
{
    return conj(value) / ud_norm(value);
}

/* The norm of what a few roundings leave of a zero, such as cos(pi / 2), beside a 1. */
#define UD_NEGLIGIBLE_NORM 0x1p-101

static inline bool ud_negligible(ud_complex value)
{
    return ud_norm(value) < UD_NEGLIGIBLE_NORM;
}

/* The norm up to which an entry is negligible beside the largest. */
static inline double ud_matrix_noise(const ud_complex *matrix, int rows)
{
    double largest = 0;
    for (int i = 0; i < rows * rows; i++) largest = UD_MAX(largest, ud_norm(matrix[i]));
    return largest * UD_NEGLIGIBLE_NORM;
}

/* A bit for each entry that is not negligible. At most 4 rows. */
static inline unsigned ud_matrix_pattern(const ud_complex *matrix, int rows)
{
    double noise = ud_matrix_noise(matrix, rows);
    unsigned pattern = 0;
    for (int i = 0; i < rows * rows; i++) pattern |= (unsigned)(ud_norm(matrix[i]) > noise) << i;
    return pattern;
}

bool ud_matrix_is_diagonal(const ud_complex *matrix, int rows);
/* matrix = later * matrix. At most 4 rows. */
void ud_matrix_follow(ud_complex *matrix, const ud_complex *later, int rows);

#endif
