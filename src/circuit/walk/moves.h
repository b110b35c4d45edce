/* What a branch does to its state, in a form that can be kept and done again. */
#ifndef UD_CIRCUIT_WALK_MOVES_H
#define UD_CIRCUIT_WALK_MOVES_H

#include "circuit/walk/course.h"

typedef enum ud_move_kind {
    UD_MOVE_EVOLVE,   /* the operations from `subject` up to `choice` */
    UD_MOVE_WORD,     /* of the classical bits, for the angles of the next move */
    UD_MOVE_COLLAPSE, /* of the qubits of the `subject` moves after it, to the values `choice` */
    UD_MOVE_QUBIT,    /* with a `choice` of 1 if it is finished */
    UD_MOVE_FLIP,     /* a qubit */
    UD_MOVE_ERROR,    /* one operator of the channel at an operation */
    UD_MOVE_GAP       /* stands for moves that are forgotten */
} ud_move_kind;

typedef struct ud_move {
    ud_move_kind kind;
    uint32_t subject;
    uint64_t choice;
    double scale; /* of a collapse or a Kraus matrix */
} ud_move;

/* `bits` is room for the classical bits. */
undula_status ud_move_make(const ud_course *course, const ud_move *move, uint64_t *bits,
                           ud_carrier *carrier);
/* Makes a collapse on a copy, which a carrier may do without copying all. They may be the same. */
undula_status ud_move_collapse(const ud_move *move, ud_carrier *to, ud_carrier *from);

static inline size_t ud_move_operations(const ud_move *move)
{
    return move->kind == UD_MOVE_EVOLVE ? move->choice - move->subject : 1;
}

#endif
