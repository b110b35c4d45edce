/* Every name in a program, kept once, with all that it stands for. */
#ifndef UD_CIRCUIT_QASM_NAMES_H
#define UD_CIRCUIT_QASM_NAMES_H

#include "circuit/model.h"

#define UD_NONE UINT32_MAX

/* The language's own words. A program may take for itself any that OpenQASM 2 does not have. */
typedef enum ud_word {
    UD_WORD_NONE,
    UD_WORD_OPENQASM,
    UD_WORD_INCLUDE,
    UD_WORD_BARRIER,
    UD_WORD_IF,
    UD_WORD_MEASURE,
    UD_WORD_RESET,
    UD_WORD_GATE,
    UD_WORD_OPAQUE,
    UD_WORD_QREG,
    UD_WORD_CREG,
    UD_WORD_PI,

    /* These start a statement of OpenQASM 3. */
    UD_WORD_QUBIT,
    UD_WORD_BOOL,
    UD_WORD_BIT,
    UD_WORD_UINT,
    UD_WORD_INT,
    UD_WORD_ANGLE,
    UD_WORD_FLOAT,
    UD_WORD_DURATION,
    UD_WORD_ARRAY,
    UD_WORD_CONST,
    UD_WORD_INPUT,
    UD_WORD_OUTPUT,
    UD_WORD_LET,
    UD_WORD_DEF,
    UD_WORD_FOR,
    UD_WORD_WHILE,
    UD_WORD_SWITCH,
    UD_WORD_BREAK,
    UD_WORD_CONTINUE,
    UD_WORD_RETURN,
    UD_WORD_END,
    UD_WORD_BOX,
    UD_WORD_NOP,
    UD_WORD_PRAGMA,
    UD_WORD_CTRL,
    UD_WORD_NEGCTRL,
    UD_WORD_INV,
    UD_WORD_POW,
    UD_WORD_CALIBRATION,
    UD_WORD_EXTERN,
    UD_WORD_COMPLEX,

    UD_WORD_DELAY,
    UD_WORD_ELSE
} ud_word;

typedef struct ud_name {
    const char *text; /* borrowed */
    uint32_t length;
    ud_word word;                      /* none, once the program has a gate or subroutine of it */
    uint32_t gate, subroutine, symbol; /* each may be UD_NONE */
} ud_name;

typedef struct ud_names {
    UD_LIST(ud_name) all;
    uint32_t *slots; /* 0, or one more than a name's number */
    size_t slot_count;
} ud_names;

undula_status ud_names_start(ud_names *names); /* from {0} */
/* Gives a name's number, and adds the name if it is new. */
undula_status ud_names_find(ud_names *names, const char *text, size_t length, uint32_t *number);
void ud_names_free(ud_names *names);

#endif
