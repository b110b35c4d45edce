/* The statements. Each function starts at its statement's first token and uses its last. */
#ifndef UD_CIRCUIT_QASM_STATEMENTS_H
#define UD_CIRCUIT_QASM_STATEMENTS_H

#include "circuit/qasm/reader.h"

/* All that are left of a file. */
undula_status ud_qasm_statements(ud_reader *r);
/* One statement, or several in braces. A block has a scope of its own. */
undula_status ud_qasm_body(ud_reader *r);
undula_status ud_qasm_block(ud_reader *r);
undula_status ud_qasm_enter(ud_reader *r, size_t *outer);
undula_status ud_qasm_leave(ud_reader *r, size_t outer);
undula_status ud_qasm_skip_statement(ud_reader *r);
/* Fails on a word that is not supported. */
undula_status ud_qasm_refuse_word(ud_reader *r);

undula_status ud_qasm_version(ud_reader *r);
undula_status ud_qasm_include(ud_reader *r);
undula_status ud_qasm_pragma(ud_reader *r);

undula_status ud_qasm_declare_register(ud_reader *r);
undula_status ud_qasm_declare_variable(ud_reader *r);
undula_status ud_qasm_declare_array(ud_reader *r);
undula_status ud_qasm_declare_input(ud_reader *r);
undula_status ud_qasm_declare_output(ud_reader *r);
undula_status ud_qasm_declare_alias(ud_reader *r);
undula_status ud_qasm_assign(ud_reader *r);
/* Reads "array[type, 2, 3]". With "#dim = 2" for its sizes, they are 0. */
undula_status ud_qasm_array_type(ud_reader *r, ud_symbol *array);

undula_status ud_qasm_measure(ud_reader *r);
undula_status ud_qasm_reset(ud_reader *r);
undula_status ud_qasm_barrier(ud_reader *r);
undula_status ud_qasm_delay(ud_reader *r);
undula_status ud_qasm_box(ud_reader *r);
/* These two read "measure q" as a value. */
undula_status ud_qasm_measure_value(ud_reader *r, ud_datum *value);
undula_status ud_qasm_measure_into(ud_reader *r, const ud_place *place);

undula_status ud_qasm_if(ud_reader *r);
undula_status ud_qasm_switch(ud_reader *r);
undula_status ud_qasm_for(ud_reader *r);
undula_status ud_qasm_while(ud_reader *r);
undula_status ud_qasm_exit(ud_reader *r); /* break, continue and end */

struct ud_subroutine {
    ud_lexer body;
    size_t first_parameter, parameter_count;
    bool has_result, changes_arrays, is_running;
    ud_type result;
    double least_statements, most_statements; /* of a call, with each loop taken once */
    uint32_t last_scan;
};

struct ud_parameter {
    ud_token name;
    ud_symbol pattern; /* its kind, type and size */
};

undula_status ud_subroutine_define(ud_reader *r);
/* Passes over the body, and counts its statements. */
undula_status ud_subroutine_skip_body(ud_reader *r, ud_subroutine *subroutine);
/* Checks the gates in all bodies, some of which may never have been called. */
undula_status ud_subroutines_check(ud_reader *r);
/* `value` is NULL where the call is a statement, whose ';' is left. */
undula_status ud_subroutine_call(ud_reader *r, ud_datum *value);
undula_status ud_subroutine_return(ud_reader *r);

#endif
