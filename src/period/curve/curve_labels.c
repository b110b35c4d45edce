#include "period/curve/curve_labels.h"

#include <string.h>

#include "base/memory.h"

static ud_cell word_at(const ud_labels *labels, size_t number)
{
    size_t start = labels->starts[number];
    return (ud_cell){labels->letters.data + start, labels->starts[number + 1] - start - 1};
}

static bool is_word(const ud_labels *labels, size_t number, ud_cell word)
{
    ud_cell known = word_at(labels, number);
    return known.length == word.length && memcmp(known.text, word.text, word.length) == 0;
}

/* The word's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const ud_labels *labels, ud_cell word)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (size_t i = 0; i < word.length; i++) hash = (hash ^ (uint8_t)word.text[i]) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        uint32_t *slot = &labels->slots[hash & (labels->slot_count - 1)];
        if (!*slot || is_word(labels, *slot - 1, word)) return slot;
    }
}

static undula_status double_slots(ud_labels *labels)
{
    size_t count = UD_MAX(2 * labels->slot_count, 32);
    uint32_t *slots = ud_alloc_zeroed(count, sizeof *slots);
    if (!slots) return UNDULA_ENOMEM;
    ud_free(labels->slots);
    labels->slots = slots;
    labels->slot_count = count;
    for (size_t i = 0; i < labels->count; i++)
        *slot_of(labels, word_at(labels, i)) = (uint32_t)i + 1;
    return UNDULA_OK;
}

static undula_status append(ud_labels *labels, ud_cell word)
{
    UD_TRY(ud_grow((void *)&labels->starts, &labels->capacity, labels->count + 2, sizeof(size_t)));
    labels->starts[labels->count] = labels->letters.length;
    ud_text_append(&labels->letters, word.text, word.length);
    ud_text_append(&labels->letters, "", 1);
    UD_TRY(ud_text_status(&labels->letters));
    labels->starts[++labels->count] = labels->letters.length;
    return UNDULA_OK;
}

undula_status ud_labels_number(ud_labels *labels, ud_cell word, size_t most, uint32_t *number)
{
    *number = labels->last;
    if (labels->count && is_word(labels, labels->last, word)) return UNDULA_OK;
    if (2 * labels->count >= labels->slot_count) UD_TRY(double_slots(labels));
    uint32_t *slot = slot_of(labels, word);
    *number = UD_NO_LABEL;
    if (!*slot && labels->count >= most) return UNDULA_OK;
    if (!*slot) {
        UD_TRY(append(labels, word));
        *slot = (uint32_t)labels->count;
    }
    *number = labels->last = *slot - 1;
    return UNDULA_OK;
}

const char *ud_labels_word(const ud_labels *labels, size_t number)
{
    return word_at(labels, number).text;
}

void ud_labels_free(ud_labels *labels)
{
    ud_text_free(&labels->letters);
    ud_free(labels->starts);
    ud_free(labels->slots);
}
