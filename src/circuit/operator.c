#include "circuit/operator.h"

#include "base/memory.h"

undula_status ud_operator_append(ud_operator_list *list, const ud_operator *gate)
{
    UD_TRY(ud_grow(&list->items, &list->capacity, list->count + 1, sizeof *list->items));
    list->items[list->count++] = *gate;
    return UNDULA_OK;
}

bool ud_matrix_is_diagonal(const ud_complex *matrix, int rows)
{
    double noise = ud_matrix_noise(matrix, rows);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            if (row != column && ud_norm(matrix[row * rows + column]) > noise) return false;
    return true;
}

static inline void follow(ud_complex *matrix, const ud_complex *later, int rows)
{
    for (int column = 0; column < rows; column++) {
        ud_complex before[4];
        for (int row = 0; row < rows; row++) before[row] = matrix[row * rows + column];
        for (int row = 0; row < rows; row++) {
            ud_complex sum = 0;
            for (int k = 0; k < rows; k++) sum += ud_times(later[row * rows + k], before[k]);
            matrix[row * rows + column] = sum;
        }
    }
}

void ud_matrix_follow(ud_complex *matrix, const ud_complex *later, int rows)
{
    if (rows == 2) /* constants, so that the loops unroll */
        follow(matrix, later, 2);
    else if (rows == 4)
        follow(matrix, later, 4);
    else
        follow(matrix, later, 1);
}
