#include "circuit/qasm/parser.h"

#include "base/memory.h"
#include "circuit/qasm/definitions.h"
#include "circuit/qasm/includes.h"

/* Past this many operations a first reading only counts, so that a program that is too large is
 * refused before its expansion has taken time or memory. */
#define UNCHECKED_OPERATIONS (1 << 21)
#define STATEMENTS_BETWEEN_REPORTS 4096

typedef struct bit_register {
    bool quantum;
    uint32_t first, size;
} bit_register;

/* One bit of a register, or all of it. */
typedef struct argument {
    ud_token name;
    uint32_t first, size;
    uint32_t index; /* in its register, of `first` */
    bool whole;
} argument;

typedef struct qubit_use {
    uint64_t last_call;
    bool measured;
} qubit_use;

typedef struct parser {
    ud_lexer lexer;
    const char *path;
    int include_depth;
    ud_includes includes;
    ud_definitions gates;
    ud_names register_names;
    bit_register *registers;
    size_t register_capacity;
    argument *arguments; /* of the statement being read */
    size_t argument_count, argument_capacity;
    uint32_t *qubits; /* of the call being made */
    size_t qubit_capacity;
    qubit_use *uses;
    size_t use_capacity;
    uint64_t statements, calls;
    double operations, operations_kept;
    undula_circuit *circuit;
    ud_monitor *monitor;
} parser;

static undula_status refuse_dynamic(const parser *p, const char *at, const char *what)
{
    return ud_lexer_fail(&p->lexer, at,
                         "%s makes this a dynamic circuit, which is not supported; only gates "
                         "followed by final measurements are",
                         what);
}

static undula_status refuse_version_3(const parser *p, const ud_token *token)
{
    return ud_lexer_fail(&p->lexer, token->text,
                         "'%s' marks this as OpenQASM 3, which is not supported; export the "
                         "circuit as OpenQASM 2",
                         ud_token_label(token).text);
}

static undula_status count_operations(parser *p, const char *at, double operations)
{
    p->operations += operations;
    if (p->operations <= UD_CIRCUIT_MAX_OPERATIONS) return UNDULA_OK;
    return ud_lexer_over_limit(&p->lexer, at,
                               "by here the circuit expands to %.10g operations; the limit is %d",
                               p->operations, UD_CIRCUIT_MAX_OPERATIONS);
}

/* ---- Declarations ---- */

static undula_status parse_version(parser *p)
{
    if (p->statements > 1 && !p->include_depth)
        return ud_lexer_fail(&p->lexer, p->lexer.token.text,
                             "'OPENQASM' must be the first statement; a file holds one program");
    UD_TRY(ud_lexer_advance(&p->lexer));
    ud_token number = p->lexer.token;
    UD_TRY(ud_lexer_expect(&p->lexer, UD_TOKEN_NUMBER, "a version number"));
    double version = 0;
    ud_scan_real(number.text, number.text + number.length, &version);
    if (version >= 3 && version < 4) return refuse_version_3(p, &number);
    if (version != 2)
        return ud_lexer_fail(&p->lexer, number.text, "OpenQASM %s is not supported; only 2.0 is",
                             ud_token_label(&number).text);
    return ud_lexer_expect(&p->lexer, ';', "';'");
}

static undula_status parse_statements(parser *p);

static undula_status parse_include(parser *p)
{
    UD_TRY(ud_lexer_advance(&p->lexer));
    ud_token quoted = p->lexer.token;
    UD_TRY(ud_lexer_expect(&p->lexer, UD_TOKEN_STRING, "a file's name in quotes"));
    UD_TRY(ud_lexer_expect(&p->lexer, ';', "';'"));
    ud_token name = {UD_TOKEN_STRING, quoted.text + 1, quoted.length - 2};
    if (ud_token_is(&name, "stdgates.inc")) return refuse_version_3(p, &name);
    if (ud_token_is(&name, "qelib1.inc")) {
        p->gates.has_qelib = true;
        return UNDULA_OK;
    }
    if (++p->include_depth > UD_CIRCUIT_MAX_NESTING)
        return ud_lexer_over_limit(&p->lexer, quoted.text,
                                   "includes nest deeper than the limit of %d; does a file "
                                   "include itself?",
                                   UD_CIRCUIT_MAX_NESTING);
    ud_lexer outer = p->lexer;
    const char *beside = p->include_depth > 1 ? outer.name : p->path;
    UD_TRY(ud_include_open(&p->includes, &outer, &quoted, beside, &p->lexer));
    UD_TRY(parse_statements(p));
    p->lexer = outer;
    p->include_depth--;
    return UNDULA_OK;
}

static undula_status add_qubits(parser *p, uint32_t size)
{
    UD_TRY(ud_grow(&p->uses, &p->use_capacity, (size_t)p->circuit->qubits + size + 1,
                   sizeof *p->uses));
    memset(p->uses + p->circuit->qubits, 0, size * sizeof *p->uses);
    p->circuit->qubits += size;
    return UNDULA_OK;
}

static undula_status parse_register(parser *p)
{
    ud_lexer *lexer = &p->lexer;
    bool quantum = ud_token_is(&lexer->token, "qreg");
    UD_TRY(ud_lexer_advance(lexer));
    ud_token name = lexer->token;
    uint64_t size;
    UD_TRY(ud_lexer_expect(lexer, UD_TOKEN_NAME, "the register's name"));
    UD_TRY(ud_lexer_expect(lexer, '[', "'['"));
    ud_token digits = lexer->token;
    UD_TRY(ud_lexer_integer(lexer, "the register's size, a whole number", &size));
    UD_TRY(ud_lexer_expect(lexer, ']', "']'"));
    UD_TRY(ud_lexer_expect(lexer, ';', "';'"));

    if (ud_names_find(&p->register_names, &name) != UD_NO_NAME)
        return ud_lexer_fail(lexer, name.text, "register '%s' is already declared",
                             ud_token_label(&name).text);
    uint32_t first = quantum ? p->circuit->qubits : p->circuit->clbits;
    if (size > UD_CIRCUIT_MAX_BITS - first)
        return ud_lexer_over_limit(lexer, digits.text,
                                   "a register of %s takes the circuit over the limit of %d %s",
                                   ud_token_label(&digits).text, UD_CIRCUIT_MAX_BITS,
                                   quantum ? "qubits" : "classical bits");
    size_t number = p->register_names.count;
    UD_TRY(ud_grow(&p->registers, &p->register_capacity, number + 1, sizeof *p->registers));
    p->registers[number] = (bit_register){quantum, first, (uint32_t)size};
    UD_TRY(ud_names_set(&p->register_names, &name, number));
    return quantum ? add_qubits(p, (uint32_t)size)
                   : ud_circuit_add_register(p->circuit, name.text, name.length, (uint32_t)size, false);
}

static undula_status parse_definition(parser *p)
{
    return ud_definitions_parse(&p->gates, &p->lexer);
}

/* ---- Operations ---- */

static undula_status parse_argument(parser *p, bool quantum, argument *out)
{
    ud_lexer *lexer = &p->lexer;
    ud_token name = lexer->token;
    if (name.kind == '$') return refuse_version_3(p, &name);
    UD_TRY(ud_lexer_expect(lexer, UD_TOKEN_NAME, quantum ? "a qubit" : "a classical bit"));
    size_t number = ud_names_find(&p->register_names, &name);
    if (number == UD_NO_NAME)
        return ud_lexer_fail(lexer, name.text,
                             "register '%s' is not declared; declare it with '%s'",
                             ud_token_label(&name).text, quantum ? "qreg" : "creg");
    const bit_register *bits = &p->registers[number];
    if (bits->quantum != quantum)
        return ud_lexer_fail(lexer, name.text, "'%s' is a %s, but a %s is needed here",
                             ud_token_label(&name).text, quantum ? "creg" : "qreg",
                             quantum ? "qreg" : "creg");
    *out = (argument){name, bits->first, bits->size, 0, true};
    if (lexer->token.kind != '[') return UNDULA_OK;

    UD_TRY(ud_lexer_advance(lexer));
    ud_token digits = lexer->token;
    uint64_t index;
    UD_TRY(ud_lexer_integer(lexer, "an index, a whole number", &index));
    if (index >= bits->size)
        return ud_lexer_fail(lexer, digits.text,
                             "index %s is outside register '%s', which has size %u and counts "
                             "from 0",
                             ud_token_label(&digits).text, ud_token_label(&name).text, bits->size);
    *out = (argument){name, bits->first + (uint32_t)index, 1, (uint32_t)index, false};
    return ud_lexer_expect(lexer, ']', "']'");
}

/* Reads "a, b[1];" into p->arguments. */
static undula_status parse_qubit_arguments(parser *p)
{
    for (p->argument_count = 0;;) {
        UD_TRY(ud_grow(&p->arguments, &p->argument_capacity, p->argument_count + 1,
                       sizeof *p->arguments));
        UD_TRY(parse_argument(p, true, &p->arguments[p->argument_count++]));
        if (p->lexer.token.kind != ',') return ud_lexer_expect(&p->lexer, ';', "';'");
        UD_TRY(ud_lexer_advance(&p->lexer));
    }
}

/* How many times a statement applies: once, or once for each bit of its whole registers. */
static undula_status broadcast_width(const parser *p, uint32_t *width)
{
    const argument *first = NULL;
    for (const argument *next = p->arguments; next < p->arguments + p->argument_count; next++) {
        if (!next->whole) continue;
        if (first && first->size != next->size)
            return ud_lexer_fail(&p->lexer, next->name.text,
                                 "registers '%s' and '%s' have sizes %u and %u; whole registers "
                                 "in one statement must match",
                                 ud_token_label(&first->name).text,
                                 ud_token_label(&next->name).text, first->size, next->size);
        first = next;
    }
    *width = first ? first->size : 1;
    return UNDULA_OK;
}

/* Sets p->qubits for one application of a broadcast call. */
static undula_status choose_qubits(parser *p, const ud_definition *gate, uint32_t application)
{
    /* A scheduled circuit pads its measured qubits with delays. */
    bool idles = gate->gate && gate->gate->action == UD_ACTION_IDENTITY;
    p->calls++;
    for (size_t i = 0; i < p->argument_count; i++) {
        const argument *given = &p->arguments[i];
        uint32_t offset = given->whole ? application : 0;
        qubit_use *use = &p->uses[given->first + offset];
        if (use->last_call == p->calls)
            return ud_lexer_fail(&p->lexer, given->name.text, "%s[%u] is given twice to one gate",
                                 ud_token_label(&given->name).text, given->index + offset);
        if (use->measured && !idles) {
            char what[200];
            ud_format(what, sizeof what, "a mid-circuit measurement (%s[%u] is measured above)",
                      ud_token_label(&given->name).text, given->index + offset);
            return refuse_dynamic(p, given->name.text, what);
        }
        use->last_call = p->calls;
        p->qubits[i] = given->first + offset;
    }
    return UNDULA_OK;
}

static undula_status parse_call(parser *p)
{
    static const ud_names no_parameters = {0};
    ud_call_head head;
    uint32_t width = 1;
    UD_TRY(ud_call_head_parse(&p->gates, &p->lexer, &no_parameters, &head));
    UD_TRY(parse_qubit_arguments(p));
    UD_TRY(ud_call_check_qubits(&p->gates, &p->lexer, &head, p->argument_count));
    UD_TRY(broadcast_width(p, &width));
    const ud_definition *gate = &p->gates.items[head.definition];
    if (gate->opaque.text)
        return ud_lexer_fail(&p->lexer, head.name.text,
                             "gate '%s' is opaque, so it cannot be simulated; give it a body",
                             ud_token_label(&gate->opaque).text);
    UD_TRY(count_operations(p, head.name.text, UD_MAX(gate->operations, 1) * width));

    UD_TRY(ud_grow(&p->qubits, &p->qubit_capacity, p->argument_count, sizeof *p->qubits));
    for (uint32_t i = 0; i < width && p->operations <= p->operations_kept; i++) {
        if (p->argument_count > UD_GATE_MAX_QUBITS) UD_TRY(ud_progress(p->monitor, 0));
        UD_TRY(choose_qubits(p, gate, i));
        UD_TRY(ud_call_expand(&p->gates, &p->lexer, &head, p->qubits, p->circuit, p->monitor));
    }
    p->gates.code.count = head.code;
    return UNDULA_OK;
}

static undula_status parse_measure(parser *p)
{
    const char *start = p->lexer.token.text;
    argument from = {0}, to = {0};
    UD_TRY(ud_lexer_advance(&p->lexer));
    UD_TRY(parse_argument(p, true, &from));
    UD_TRY(ud_lexer_expect(&p->lexer, UD_TOKEN_ARROW, "'->'"));
    UD_TRY(parse_argument(p, false, &to));
    UD_TRY(ud_lexer_expect(&p->lexer, ';', "';'"));
    if (from.size != to.size)
        return ud_lexer_fail(&p->lexer, to.name.text,
                             "the sizes on the two sides of '->' are %u and %u; they must match",
                             from.size, to.size);
    UD_TRY(count_operations(p, start, from.size));
    for (uint32_t i = 0; i < from.size && p->operations <= p->operations_kept; i++) {
        p->uses[from.first + i].measured = true;
        UD_TRY(ud_circuit_add_measurement(p->circuit, from.first + i, to.first + i));
    }
    return UNDULA_OK;
}

static undula_status parse_barrier(parser *p)
{
    UD_TRY(ud_lexer_advance(&p->lexer));
    return p->lexer.token.kind == ';' ? ud_lexer_advance(&p->lexer) : parse_qubit_arguments(p);
}

static undula_status parse_reset(parser *p)
{
    return refuse_dynamic(p, p->lexer.token.text, "'reset'");
}

static undula_status parse_condition(parser *p)
{
    return refuse_dynamic(p, p->lexer.token.text, "'if'");
}

/* ---- Programs ---- */

static const struct {
    const char *keyword;
    undula_status (*parse)(parser *p);
} statements[] = {
    {"OPENQASM", parse_version}, {"include", parse_include}, {"qreg", parse_register},
    {"creg", parse_register},    {"gate", parse_definition}, {"opaque", parse_definition},
    {"measure", parse_measure},  {"barrier", parse_barrier}, {"reset", parse_reset},
    {"if", parse_condition},
};

static bool starts_version_3(const parser *p, const ud_token *token)
{
    static const char *const words[] = {"qubit",  "bit",     "int",   "uint",   "float",  "angle",
                                        "bool",   "const",   "input", "output", "let",    "def",
                                        "defcal", "extern",  "for",   "while",  "switch", "box",
                                        "ctrl",   "negctrl", "inv",   "pow",    "gphase"};
    for (size_t i = 0; i < UD_COUNT(words); i++)
        if (ud_token_is(token, words[i])) return true;
    size_t number = ud_names_find(&p->register_names, token);
    return number != UD_NO_NAME && !p->registers[number].quantum; /* c[0] = measure q[0]; */
}

static undula_status parse_statement(parser *p)
{
    const ud_token *token = &p->lexer.token;
    if (token->kind == ';') return ud_lexer_advance(&p->lexer);
    if (token->kind != UD_TOKEN_NAME)
        return ud_lexer_unexpected(&p->lexer, "an OpenQASM statement");
    if (++p->statements % STATEMENTS_BETWEEN_REPORTS == 0) UD_TRY(ud_progress(p->monitor, 0));
    size_t gate = ud_names_find(&p->gates.names, token);
    if (gate < ud_gate_count) return parse_call(p);
    for (size_t i = 0; i < UD_COUNT(statements); i++)
        if (ud_token_is(token, statements[i].keyword)) return statements[i].parse(p);
    if (gate == UD_NO_NAME && starts_version_3(p, token)) return refuse_version_3(p, token);
    return parse_call(p);
}

static undula_status parse_statements(parser *p)
{
    while (p->lexer.token.kind != UD_TOKEN_END) UD_TRY(parse_statement(p));
    return UNDULA_OK;
}

static undula_status parse_program(parser *p, const ud_source *source)
{
    UD_TRY(ud_circuit_create(&p->circuit));
    UD_TRY(ud_definitions_start(&p->gates));
    UD_TRY(ud_lexer_start(&p->lexer, source->name, source->text, source->length));
    UD_TRY(parse_statements(p));
    if (p->circuit->qubits) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s has no qubits; declare some, as in 'qreg q[2];'",
                   source->name);
}

/* Gives a circuit only if it has at most `kept` operations, but always counts them all. */
static undula_status read_program(ud_job *job, const ud_source *source, double kept,
                                  double *operations, undula_circuit **out)
{
    parser p = {.path = source->path, .operations_kept = kept, .monitor = &job->monitor};
    p.includes.bytes = source->length;
    undula_status status = parse_program(&p, source);
    *operations = p.operations;
    if (status || p.operations > kept)
        undula_circuit_destroy(p.circuit);
    else
        *out = p.circuit;
    ud_includes_free(&p.includes);
    ud_definitions_free(&p.gates);
    ud_names_free(&p.register_names);
    ud_free(p.registers);
    ud_free(p.arguments);
    ud_free(p.qubits);
    ud_free(p.uses);
    return status;
}

undula_status ud_qasm_parse(ud_job *job, const ud_source *source, undula_circuit **out)
{
    *out = NULL;
    if (source->length > UD_CIRCUIT_MAX_TEXT)
        return ud_fail(UNDULA_ELIMIT, "%s is %s long; the limit for circuit text is 1 GiB",
                       source->name, ud_bytes_label((double)source->length).text);
    double operations;
    UD_TRY(read_program(job, source, UNCHECKED_OPERATIONS, &operations, out));
    if (*out) return UNDULA_OK;

    char what[80];
    ud_format(what, sizeof what, "a circuit of %.0f operations", operations);
    UD_TRY(ud_job_reserve(job, operations * UD_OPERATION_BYTES, 0, what, "shorten it"));
    return read_program(job, source, UD_CIRCUIT_MAX_OPERATIONS, &operations, out);
}
