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
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            if (row != column && !ud_negligible(matrix[row * rows + column])) return false;
    return true;
}

void ud_matrix_follow(ud_complex *matrix, const ud_complex *later, int rows)
{
    for (int column = 0; column < rows; column++) {
        ud_complex before[4];
        for (int row = 0; row < rows; row++) before[row] = matrix[row * rows + column];
        for (int row = 0; row < rows; row++) {
            ud_complex sum = 0;
            for (int k = 0; k < rows; k++) sum += later[row * rows + k] * before[k];
            matrix[row * rows + column] = sum;
        }
    }
}

bool ud_operator_is_flip(const ud_operator *gate)
{
    static const int column_of_one[3][4] = {{0}, {1, 0}, {0, 2, 1, 3}};
    int rows = ud_operator_rows(gate);
    /* The zeros count too: the cosine of 1e-8 rounds to 1, but its sine does not round to 0. */
    for (int i = 0; i < rows * rows; i++) {
        bool one = i % rows == column_of_one[gate->target_count][i / rows];
        if (!ud_negligible(gate->matrix[i] - one)) return false;
    }
    return rows > 1;
}
