/* Expressions, which are worked out as they are read. */
#ifndef UD_CIRCUIT_QASM_EXPRESSION_H
#define UD_CIRCUIT_QASM_EXPRESSION_H

#include "circuit/qasm/reader.h"

/* A duration is a real number of seconds. A device's time step has no known length, so it stands
 * as one that no circuit could wait for. */
#define UD_QASM_DT 0x1p60

undula_status ud_qasm_expression(ud_reader *r, ud_division division, ud_datum *value);
/* One that is to become this type, but is not yet converted. */
undula_status ud_qasm_value_for(ud_reader *r, ud_type type, ud_datum *value);
/* A real. In OpenQASM 2 it has a language of its own, in which '^' is a power. */
undula_status ud_qasm_angle(ud_reader *r, ud_division division, ud_datum *value);
/* Reads "[...]". */
undula_status ud_qasm_duration(ud_reader *r, ud_datum *value);
/* Reads "(...)" as a truth value. */
undula_status ud_qasm_condition(ud_reader *r, ud_datum *value);
/* A number too large for 64 bits reads as the largest that fits. */
undula_status ud_qasm_integer(ud_reader *r, const char *what, ud_datum *value);
undula_status ud_qasm_known_integer(ud_reader *r, const char *what, int64_t *value);
undula_status ud_qasm_require_known(const ud_reader *r, const char *at, const char *what,
                                    ud_datum value);

static inline bool ud_word_is_type(ud_word word)
{
    return word >= UD_WORD_BOOL && word <= UD_WORD_DURATION;
}

undula_status ud_qasm_type(ud_reader *r, ud_type *type);
/* Reads "[n]". `what` is what the circuit may have only so many of. */
undula_status ud_qasm_size(ud_reader *r, const char *what, uint32_t *size);

/* The operands that are no variable. */
undula_status ud_qasm_number(ud_reader *r, ud_datum *value);
undula_status ud_qasm_bit_string(ud_reader *r, ud_datum *value);
/* A constant or a function of the language. It uses no token if the name is neither. */
undula_status ud_qasm_built_in(ud_reader *r, ud_datum *value, bool *is_found);
/* For a formula outside any program: makes a symbol of the input or register that comes next. */
undula_status ud_qasm_adopt_name(ud_reader *r);

#endif
