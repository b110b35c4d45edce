/* Little-endian numbers with a running CRC-32. The same calls write them, read them, or only sum
 * them, so that a layout is stated once. After a failure they do nothing. */
#ifndef UD_WAVE_CHECKPOINT_TAPE_H
#define UD_WAVE_CHECKPOINT_TAPE_H

#include <stdio.h>

#include "base/array.h"
#include "base/monitor.h"
#include "base/text.h"

typedef enum ud_tape_fault {
    UD_TAPE_SOUND,
    UD_TAPE_CANCELLED,
    UD_TAPE_FAILED, /* errno says why */
    UD_TAPE_DAMAGED /* cut short, or with a wrong sum */
} ud_tape_fault;

typedef struct ud_tape {
    FILE *stream; /* NULL to sum only */
    bool reads;
    ud_monitor *monitor; /* NULL if it cannot be cancelled */
    double done;         /* for the monitor */
    ud_text *memory;     /* or NULL; in place of the stream */
    size_t at;           /* how much of that has been read */

    ud_tape_fault fault;
    uint32_t sum;
    uint64_t unsynced; /* bytes */
} ud_tape;

void ud_tape_bytes(ud_tape *tape, void *bytes, size_t count);
void ud_tape_word(ud_tape *tape, uint64_t *word);
void ud_tape_real(ud_tape *tape, double *real);
/* The values alone, kept at `precision` whatever the dtype. */
void ud_tape_array(ud_tape *tape, const undula_array *array, ud_precision precision);
/* The sum of all that came before but other seals, as a word. */
void ud_tape_seal(ud_tape *tape);

#endif
