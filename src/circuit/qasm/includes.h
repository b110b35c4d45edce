/* The files that a program includes, kept for as long as names point into them. */
#ifndef UD_CIRCUIT_QASM_INCLUDES_H
#define UD_CIRCUIT_QASM_INCLUDES_H

#include "circuit/qasm/lexer.h"

typedef struct ud_include {
    ud_text path, text;
} ud_include;

/* Start it as {0}. */
typedef struct ud_includes {
    ud_include *files;
    size_t count, capacity;
    uint64_t bytes;
} ud_includes;

/* Starts `lexer` anew on the file that the string `quoted` names. A relative name is taken from the
 * folder of the file `beside`, or from the working directory if that is NULL. */
undula_status ud_include_open(ud_includes *includes, const ud_token *quoted, const char *beside,
                              ud_lexer *lexer);
void ud_includes_free(ud_includes *includes);

#endif
