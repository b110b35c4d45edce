/* Makes allocations fail, by the linker's --wrap: the library's own, zlib's and Jansson's, and the
 * calls of the C library that need memory, such as fopen and pthread_create. */
#ifndef UD_TESTS_SCARCITY_H
#define UD_TESTS_SCARCITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PLACE_DEPTH = 24, MOST_PLACES = 1 << 13 };

/* Where allocations are made: a call stack, from the inside. */
typedef struct place {
    uint64_t hash;
    uint32_t visits;
    void *callers[PLACE_DEPTH];
} place;

typedef struct census {
    size_t count;
    place places[MOST_PLACES];
} census;

/* Lets all succeed, and counts them. */
void scarcity_count(census *into);
/* Fails the allocation at that visit, from 0; and if the want `lasts`, every one after it. */
void scarcity_begin(const place *at, uint32_t visit, bool lasts);
/* Ends either, and says whether one has failed. */
bool scarcity_end(void);

void scarcity_print_place(const place *at);

#endif
