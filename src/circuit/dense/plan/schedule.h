/* Ordering gates into passes over the state.
 *
 * A pass picks the qubits of a tile, and applies to one tile after another every ready gate whose
 * targets are among them. Controls and phases may be on any qubit. Within a pass, a stage picks the
 * qubits that lie across a vector's lanes, which cannot be targets. */
#ifndef UD_CIRCUIT_DENSE_PLAN_SCHEDULE_H
#define UD_CIRCUIT_DENSE_PLAN_SCHEDULE_H

#include "circuit/dense/plan/pieces.h"

/* The widest gate fits in a tile beside the lanes, and beside the runs unless the tile is the whole
 * state. Also 2 * lane_bits + 2 <= tile_bits. */
typedef struct ud_tiling {
    int width;     /* qubits in the state */
    int tile_bits; /* qubits in a tile */
    int run_bits;  /* the lowest qubits, which every tile holds so that it is read in runs */
    int lane_bits; /* at most run_bits */
    bool search;   /* whether a pass takes long enough to pay for a careful choice of tile */
} ud_tiling;

/* The state before the gates. */
typedef struct ud_start {
    uint64_t filled; /* the qubits that any tile has held so far */
    uint64_t asleep; /* those that are 0, and make each step half as costly while they stay so */
} ud_start;

typedef struct ud_stage {
    bool starts_pass;
    uint64_t tile, lanes;
    size_t end; /* of its gates, in `order` */
} ud_stage;

/* Start it as {0}. */
typedef struct ud_schedule {
    size_t *order;
    ud_stage *stages;
    size_t stage_count, stage_capacity;
    uint64_t filled; /* afterwards */
} ud_schedule;

/* Schedules that are kept, so that a circuit is ordered once for all its inputs and branches. It
 * starts as a NULL pointer, and serves one thread at a time. */
typedef struct ud_schedule_store ud_schedule_store;
void ud_schedule_store_free(ud_schedule_store *store); /* accepts NULL */

/* With `fill`, passes are added until all qubits are filled. */
undula_status ud_schedule_pieces(const ud_pieces *pieces, const ud_tiling *tiling, ud_start start,
                                 bool fill, ud_schedule *schedule);
void ud_schedule_free(ud_schedule *schedule);

/* The same from the store, which makes it if need be. It lasts until the store is next used. */
undula_status ud_schedule_find(ud_schedule_store **store, const ud_pieces *pieces,
                               const ud_tiling *tiling, ud_start start, bool fill,
                               const ud_schedule **schedule);

#endif
