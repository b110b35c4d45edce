/* Keeps a state of real numbers in half the memory, and takes it through gates in half the time.
 *
 * One of its bits, the packed one, chooses between the real and the imaginary part of an amplitude.
 * A real matrix on the other bits acts on both parts alike. Gates that need the packed bit are held
 * back, with all that depend on them, until it trades places with the bit that is least needed. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_PACKER_H
#define UD_CIRCUIT_DENSE_DENSITY_PACKER_H

#include "circuit/dense/queue.h"

/* The place of the packed bit. No state has that many. */
#define UD_PACKED 62
#define UD_MOST_HELD_GATES 256

typedef struct ud_held_gate ud_held_gate;

/* Start it as {queue}. It then passes everything straight on. */
typedef struct ud_packer {
    ud_queue *queue;
    int bits; /* 0 while nothing is packed */
    int places[UD_MASK_BITS];
    uint64_t blocked; /* the packed bit, and those of the gates held */
    ud_held_gate *held[UD_MOST_HELD_GATES];
    size_t held_count, trades;
} ud_packer;

/* Packs one of the `bits` of a state that is still 0 wherever that one is set. The state's own top
 * bit, if it has that many, stays unused. It is not the reference's. */
void ud_packer_start(ud_packer *packer, int bits, int packed);
/* Forgets the gates held, and the packing. */
void ud_packer_discard(ud_packer *packer);

/* While a bit is packed, the gate is real wherever the state is not 0, and is on at most four bits
 * with no controls. */
undula_status ud_packer_add(ud_packer *packer, const ud_operator *gate);
undula_status ud_packer_flush(ud_packer *packer, ud_flush how);
/* Puts every bit back in its own place, in a state that has room for all. */
undula_status ud_packer_unpack(ud_packer *packer);

/* Where these bits now are. */
uint64_t ud_packer_places(const ud_packer *packer, uint64_t bits);

#endif
