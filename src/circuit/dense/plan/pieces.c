#include "circuit/dense/plan/pieces.h"

#include "base/memory.h"

undula_status ud_pieces_add(ud_pieces *list, ud_piece piece, const ud_complex *entries)
{
    size_t rows = (size_t)ud_piece_rows(&piece);
    size_t count = ud_piece_mixes(&piece) ? rows * rows : rows;
    if (list->count == list->capacity || list->entry_count + count > list->entry_capacity) {
        UD_TRY(ud_grow(&list->items, &list->capacity, list->count + 1, sizeof piece));
        UD_TRY(ud_grow(&list->entries, &list->entry_capacity, list->entry_count + count,
                       sizeof *entries));
    }
    piece.first_entry = list->entry_count;
    list->items[list->count++] = piece;
    for (size_t i = 0; i < count; i++) list->entries[list->entry_count++] = entries[i];
    return UNDULA_OK;
}

bool ud_is_scaled_rotation(const ud_complex matrix[4])
{
    /* Diagonals do not change the ratio of the two products, which is negative in a rotation. */
    ud_complex ratio =
        ud_times(ud_times(matrix[0], matrix[3]), conj(ud_times(matrix[1], matrix[2])));
    return creal(ratio) < 0 &&
           cimag(ratio) * cimag(ratio) < 4 * UD_NEGLIGIBLE_NORM * ud_norm(ratio);
}

void ud_pieces_free(ud_pieces *list)
{
    ud_free(list->items);
    ud_free(list->entries);
    *list = (ud_pieces){0};
}
