/* Numbering the different words in a column, such as its bands or ids, as they first appear. */
#ifndef UD_PERIOD_CURVE_LABELS_H
#define UD_PERIOD_CURVE_LABELS_H

#include "formats/table.h"

#define UD_NO_LABEL UINT32_MAX

/* Start it as {0}. */
typedef struct ud_labels {
    ud_text letters; /* each word, and a NUL after it */
    size_t *starts;  /* one more than there are words */
    size_t count, capacity;
    uint32_t *slots; /* a hash table of numbers plus one */
    size_t slot_count;
    uint32_t last;
} ud_labels;

/* A new word is added while there are fewer than `most`, and otherwise gets UD_NO_LABEL. */
undula_status ud_labels_number(ud_labels *labels, ud_cell word, size_t most, uint32_t *number);
/* Valid until a word is added. */
const char *ud_labels_word(const ud_labels *labels, size_t number);
void ud_labels_free(ud_labels *labels);

#endif
