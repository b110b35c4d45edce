#include "circuit/qasm/reader.h"

#include "base/memory.h"
#include "base/wording.h"
#include "circuit/qasm/calls.h"

/* Memory below this is taken without asking. */
#define UNASKED_BYTES 0x1p24

undula_status ud_reader_start(ud_reader *r, const char *name, const char *text, size_t length)
{
    r->calculator.formulas = &r->circuit->formulas;
    r->version = 3;
    r->repeats = 1;
    r->expression_depth = -1; /* the outermost is nested in nothing */
    r->bytes_reserved = UNASKED_BYTES;
    r->includes.bytes = length;
    UD_TRY(ud_names_start(&r->names));
    return ud_lexer_start(&r->lexer, &r->names, name, text, length);
}

void ud_reader_free(ud_reader *r)
{
    const void *lists[] = {r->calculator.words.items,
                           r->symbols.items,
                           r->cells.items,
                           r->listed.items,
                           r->bit_values.items,
                           r->spare_bits.items,
                           r->borrowed_bits.items,
                           r->subroutines.items,
                           r->parameters.items,
                           r->definitions.items,
                           r->calls.items,
                           r->modifiers.items,
                           r->angles.items,
                           r->qubits.items,
                           r->operands.items,
                           r->flags.items};
    for (size_t i = 0; i < UD_COUNT(lists); i++) ud_free(lists[i]);
    ud_formulas_free(&r->calculator.scratch);
    ud_formulas_free(&r->body_formulas);
    ud_includes_free(&r->includes);
    ud_names_free(&r->names);
}

void ud_qasm_notice(ud_reader *r, unsigned kind, const char *at, const char *format, ...)
{
    if (!r->job || r->is_repeated || r->notices_given >> kind & 1) return;
    r->notices_given |= 1u << kind;
    ud_text message = {0};
    ud_lexer_locate(&r->lexer, at, &message);
    va_list arguments;
    va_start(arguments, format);
    ud_text_add_list(&message, format, arguments);
    va_end(arguments);
    ud_notice(&r->job->monitor, "%s", ud_wording(&message));
    ud_text_free(&message);
}

undula_status ud_qasm_new_name(ud_reader *r, const char *wanted, ud_token *name)
{
    *name = r->lexer.token;
    UD_TRY(ud_qasm_expect(r, UD_TOKEN_NAME, wanted));
    ud_word word = ud_qasm_name(r, name)->word;
    if (word == UD_WORD_NONE || word > UD_WORD_PI) return UNDULA_OK;
    if (word == UD_WORD_OPAQUE && r->version > 2) return UNDULA_OK;
    return ud_qasm_fail(r, name->text, "the name '%s' is taken; choose another",
                        ud_token_label(name).text);
}

undula_status ud_qasm_deepen(ud_reader *r, int *depth, const char *what)
{
    if (++*depth <= UD_CIRCUIT_MAX_NESTING) return UNDULA_OK;
    return ud_qasm_over_limit(r, ud_qasm_here(r), "%s nest deeper than the limit of %d", what,
                              UD_CIRCUIT_MAX_NESTING);
}

/* What grows with a program besides its operations. */
static double other_bytes(const ud_reader *r)
{
    size_t nodes = r->circuit->formulas.count + r->body_formulas.count;
    return (double)(nodes * sizeof(ud_node) + r->calls.count * sizeof(ud_call) +
                    (r->angles.count + r->calculator.words.count) * sizeof(ud_datum) +
                    (r->qubits.count + r->listed.count) * sizeof(uint32_t) +
                    r->circuit->operands.count * sizeof(uint32_t) +
                    r->circuit->entries.count * sizeof(ud_complex));
}

undula_status ud_qasm_reserve(const ud_reader *r, double operations)
{
    char what[80];
    ud_format(what, sizeof what, "a circuit of %.0f operations", operations);
    return ud_job_reserve(r->job, operations * UD_OPERATION_BYTES + other_bytes(r), 0, what,
                          "shorten it");
}

undula_status ud_qasm_check_in(ud_reader *r)
{
    r->earlier_work += r->work;
    r->work = 0;
    if (!r->job) return UNDULA_OK;
    if (r->statements > UD_CIRCUIT_MAX_OPERATIONS)
        return ud_qasm_over_limit(r, ud_qasm_here(r),
                                  "by here the program unrolls to more statements than the limit "
                                  "of %d",
                                  UD_CIRCUIT_MAX_OPERATIONS);
    if (other_bytes(r) > r->bytes_reserved) {
        r->bytes_reserved = 1.25 * other_bytes(r);
        UD_TRY(ud_qasm_blame(
            r, ud_qasm_here(r),
            ud_job_reserve(r->job, r->bytes_reserved, 0, "the program so far", "shorten it")));
    }
    /* What a loop or a call is counting would take long to come to its total. */
    if (r->block_depth && ud_qasm_is_counting(r) && r->operations > r->operations_reserved) {
        r->operations_reserved = 1.125 * r->operations;
        UD_TRY(ud_qasm_blame(r, ud_qasm_here(r), ud_qasm_reserve(r, r->operations)));
    }
    return ud_progress(&r->job->monitor, 0);
}

undula_status ud_qasm_count(ud_reader *r, const char *at, double operations)
{
    if (r->defining)
        return ud_qasm_fail(r, at,
                            "the body of gate '%s' can only apply gates, and cannot choose "
                            "them by its parameters; make it a subroutine with 'def'",
                            ud_token_label(&r->defining->name).text);
    if (!r->job) return ud_qasm_fail(r, at, "this cannot be part of a formula");
    r->operations += operations;
    if (r->operations <= UD_CIRCUIT_MAX_OPERATIONS) return UNDULA_OK;
    return ud_qasm_over_limit(r, at,
                              "by here the circuit expands to %.10g operations; the limit is %d",
                              r->operations, UD_CIRCUIT_MAX_OPERATIONS);
}

undula_status ud_qasm_emit(ud_reader *r, const char *at, ud_operation operation,
                           const uint32_t *qubits)
{
    UD_TRY(ud_qasm_settle(r, at));
    UD_TRY(ud_qasm_count(r, at, 1));
    UD_TRY(ud_qasm_tick(r));
    return ud_qasm_is_counting(r) ? UNDULA_OK : ud_circuit_add(r->circuit, operation, qubits);
}
