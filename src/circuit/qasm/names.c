#include "circuit/qasm/names.h"

#include <string.h>

#include "base/memory.h"

#define FIRST_SLOTS 512

static const struct {
    const char *text;
    ud_word word;
} words[] = {
    {"OPENQASM", UD_WORD_OPENQASM},
    {"include", UD_WORD_INCLUDE},
    {"barrier", UD_WORD_BARRIER},
    {"if", UD_WORD_IF},
    {"measure", UD_WORD_MEASURE},
    {"reset", UD_WORD_RESET},
    {"gate", UD_WORD_GATE},
    {"opaque", UD_WORD_OPAQUE},
    {"qreg", UD_WORD_QREG},
    {"creg", UD_WORD_CREG},
    {"pi", UD_WORD_PI},
    {"qubit", UD_WORD_QUBIT},
    {"bool", UD_WORD_BOOL},
    {"bit", UD_WORD_BIT},
    {"uint", UD_WORD_UINT},
    {"int", UD_WORD_INT},
    {"angle", UD_WORD_ANGLE},
    {"float", UD_WORD_FLOAT},
    {"duration", UD_WORD_DURATION},
    {"stretch", UD_WORD_DURATION},
    {"array", UD_WORD_ARRAY},
    {"const", UD_WORD_CONST},
    {"input", UD_WORD_INPUT},
    {"output", UD_WORD_OUTPUT},
    {"let", UD_WORD_LET},
    {"def", UD_WORD_DEF},
    {"for", UD_WORD_FOR},
    {"while", UD_WORD_WHILE},
    {"switch", UD_WORD_SWITCH},
    {"break", UD_WORD_BREAK},
    {"continue", UD_WORD_CONTINUE},
    {"return", UD_WORD_RETURN},
    {"end", UD_WORD_END},
    {"box", UD_WORD_BOX},
    {"nop", UD_WORD_NOP},
    {"pragma", UD_WORD_PRAGMA},
    {"ctrl", UD_WORD_CTRL},
    {"negctrl", UD_WORD_NEGCTRL},
    {"inv", UD_WORD_INV},
    {"pow", UD_WORD_POW},
    {"cal", UD_WORD_CALIBRATION},
    {"defcal", UD_WORD_CALIBRATION},
    {"defcalgrammar", UD_WORD_CALIBRATION},
    {"extern", UD_WORD_EXTERN},
    {"complex", UD_WORD_COMPLEX},
    {"delay", UD_WORD_DELAY},
    {"else", UD_WORD_ELSE},
};

/* Most names are a letter or two, which a call of memcmp would take longer over. */
static bool is_spelled(const ud_name *name, const char *text, size_t length)
{
    if (name->length != length) return false;
    size_t same = 0;
    while (same < length && name->text[same] == text[same]) same++;
    return same == length;
}

/* The name's slot, or the empty one where it belongs. */
static inline uint32_t *slot_of(const ud_names *names, const char *text, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 0x9E3779B97F4A7C15;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot || is_spelled(&names->all.items[*slot - 1], text, length)) return slot;
    }
}

static undula_status enlarge(ud_names *names)
{
    size_t count = UD_MAX(2 * names->slot_count, FIRST_SLOTS);
    uint32_t *slots = ud_alloc_zeroed(count, sizeof *slots);
    if (!slots) return UNDULA_ENOMEM;
    ud_free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    for (uint32_t i = 0; i < names->all.count; i++)
        *slot_of(names, names->all.items[i].text, names->all.items[i].length) = i + 1;
    return UNDULA_OK;
}

undula_status ud_names_find(ud_names *names, const char *text, size_t length, uint32_t *number)
{
    if (2 * names->all.count >= names->slot_count) UD_TRY(enlarge(names));
    uint32_t *slot = slot_of(names, text, length);
    if (!*slot) {
        const ud_name name = {text, (uint32_t)length, UD_WORD_NONE, UD_NONE, UD_NONE, UD_NONE};
        UD_TRY(UD_LIST_ADD(names->all, &name, 1));
        *slot = (uint32_t)names->all.count;
    }
    *number = *slot - 1;
    return UNDULA_OK;
}

undula_status ud_names_start(ud_names *names)
{
    for (size_t i = 0; i < UD_COUNT(words); i++) {
        uint32_t number = 0;
        UD_TRY(ud_names_find(names, words[i].text, strlen(words[i].text), &number));
        names->all.items[number].word = words[i].word;
    }
    return UNDULA_OK;
}

void ud_names_free(ud_names *names)
{
    ud_free(names->all.items);
    ud_free(names->slots);
}
