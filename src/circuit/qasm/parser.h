/* OpenQASM 2 and 3 programs. */
#ifndef UD_CIRCUIT_QASM_PARSER_H
#define UD_CIRCUIT_QASM_PARSER_H

#include "circuit/model.h"
#include "runtime/job.h"

typedef struct ud_source {
    const char *text;
    size_t length;
    const char *name; /* for messages */
    const char *path; /* for includes; NULL if the text is from no file */
} ud_source;

/* On failure *out is NULL. */
undula_status ud_qasm_parse(ud_job *job, const ud_source *source, undula_circuit **out);

#endif
