/* The state of a reading. There is no syntax tree: each statement is carried out as it is read,
 * and a loop or a subroutine is read again for each round or call. What is known by then is worked
 * out, and only the rest becomes operations. */
#ifndef UD_CIRCUIT_QASM_READER_H
#define UD_CIRCUIT_QASM_READER_H

#include "circuit/qasm/datum.h"
#include "circuit/qasm/includes.h"
#include "runtime/job.h"

#define UD_QASM_MAX_RANK 7

/* Evenly spaced numbers, or what the reader's `listed` has at those places. */
typedef struct ud_selection {
    uint32_t first, count;
    int32_t step;
    bool is_listed;
    bool is_single; /* one item, which is not the same as a register of one */
} ud_selection;

typedef enum ud_symbol_kind { UD_SYMBOL_QUBITS, UD_SYMBOL_BITS, UD_SYMBOL_CELLS } ud_symbol_kind;

typedef struct ud_symbol {
    ud_symbol_kind kind;
    bool is_global, is_constant;
    bool is_owner;           /* its cells or hidden bits end with it */
    uint32_t name, shadowed; /* each may be UD_NONE */
    uint32_t last_scan;
    ud_type type;
    ud_selection items;
    uint32_t rank, shape[UD_QASM_MAX_RANK]; /* of an array */
} ud_symbol;

/* A variable, or one element of an array. It takes hidden bits only once a run must hold it. */
typedef struct ud_qasm_cell {
    ud_datum value; /* if it is known; it reads no bits */
    bool is_known;
    uint32_t first_bit; /* or UD_NONE */
} ud_qasm_cell;

typedef struct ud_bit_run {
    uint32_t first, count;
} ud_bit_run;

enum { UD_BIT_UNKNOWN = 2 };

/* A name with its indices. */
typedef struct ud_place {
    ud_token name;
    uint32_t symbol;
    ud_selection items;
    uint32_t rank;     /* that is left of an array */
    bool has_bits;     /* it is only some bits of a cell, */
    ud_selection bits; /* namely these */
} ud_place;

typedef struct ud_target ud_target;
typedef struct ud_subroutine ud_subroutine;
typedef struct ud_parameter ud_parameter;
typedef struct ud_definition ud_definition;
typedef struct ud_call ud_call;
typedef struct ud_modifier ud_modifier;

/* Where the statements that leave early go. Any but `end` may be NULL. */
typedef struct ud_exits {
    ud_target *on_break, *on_continue, *on_return, *on_end;
} ud_exits;

typedef struct ud_reader {
    ud_lexer lexer;
    ud_names names;
    ud_includes includes;
    const char *path;
    int include_depth;
    int version;
    ud_job *job; /* NULL for a formula outside any program */
    undula_circuit *circuit;
    ud_calculator calculator;
    bool caret_is_power; /* and all numbers are real, as in an angle of OpenQASM 2 */
    bool has_dt, has_seconds;
    int expression_depth, block_depth;
    bool is_repeated;       /* the notices were given by an earlier reading */
    uint32_t notices_given; /* one bit for each kind */

    /* Variables. */
    UD_LIST(ud_symbol) symbols;
    size_t scope, frame; /* the first symbols of the innermost block, and of the subroutine */
    UD_LIST(ud_qasm_cell) cells;
    UD_LIST(uint32_t) listed;
    UD_LIST(uint8_t) bit_values; /* what each classical bit is known to hold */
    UD_LIST(ud_bit_run) spare_bits, borrowed_bits;
    bool has_physical_qubits;

    /* Flow. */
    ud_exits exits;
    ud_target *leaving; /* statements are passed over until it is reached */
    uint32_t result;    /* the symbol that `return` sets, or UD_NONE */
    int open_loops;     /* that a run will go round */
    double repeats;     /* how often the unrolled loops will come by here, at least once */
    uint32_t scans;
    uint64_t assignments;
    UD_LIST(ud_subroutine) subroutines;
    UD_LIST(ud_parameter) parameters;

    /* Gates. The lists of a call's parts hold those of the bodies, and then those in progress. */
    UD_LIST(ud_definition) definitions;
    UD_LIST(ud_call) calls;
    UD_LIST(ud_modifier) modifiers;
    UD_LIST(ud_datum) angles;
    UD_LIST(uint32_t) qubits;
    UD_LIST(ud_place) operands;
    UD_LIST(uint8_t) flags;
    ud_formulas body_formulas; /* whose inputs are a gate's parameters */
    ud_definition *defining;
    bool has_qelib, has_hqslib;

    /* Cost. Past `operations_kept`, operations are only counted. */
    double operations, operations_kept, operations_reserved, bytes_reserved;
    uint64_t statements;
    size_t work;             /* since the last report of progress */
    uint64_t earlier_work;   /* before that */
    uint64_t open_call_from; /* the work at the outermost call with no end in sight, or 0 */
} ud_reader;

/* Starts from {0} but for `job` and `circuit`. Always pair it with ud_reader_free. */
undula_status ud_reader_start(ud_reader *r, const char *name, const char *text, size_t length);
void ud_reader_free(ud_reader *r);

/* ---- Messages ---- */

#define ud_qasm_fail(r, at, ...) (ud_lexer_error(&(r)->lexer, at, __VA_ARGS__), UNDULA_EINVAL)
#define ud_qasm_over_limit(r, at, ...) (ud_lexer_error(&(r)->lexer, at, __VA_ARGS__), UNDULA_ELIMIT)
#define ud_qasm_unexpected(r, wanted) ud_lexer_unexpected(&(r)->lexer, wanted)

/* Adds its place to the message of a failure that has none. */
static inline undula_status ud_qasm_blame(const ud_reader *r, const char *at, undula_status status)
{
    if (status && status != UNDULA_ECANCELLED)
        ud_lexer_error(&r->lexer, at, "%s", undula_last_error());
    return status;
}

/* Reports a failure of the calculator. */
static inline undula_status ud_qasm_settle(const ud_reader *r, const char *at)
{
    return ud_qasm_blame(r, at, r->calculator.trouble);
}

typedef enum ud_notice_kind {
    UD_NOTICE_DIVISION,
    UD_NOTICE_UNITS,
    UD_NOTICE_OUTPUT,
    UD_NOTICE_PRAGMA,
    UD_NOTICE_RESULT /* and on, one for each kind of result */
} ud_notice_kind;

/* Only the first of each kind is given. */
void ud_qasm_notice(ud_reader *r, unsigned kind, const char *at, const char *format, ...)
    UD_PRINTF(4, 5);

static inline const char *ud_qasm_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- Tokens ---- */

static inline int ud_qasm_next(const ud_reader *r)
{
    return r->lexer.token.kind;
}

static inline const char *ud_qasm_here(const ud_reader *r)
{
    return r->lexer.token.text;
}

static inline undula_status ud_qasm_advance(ud_reader *r)
{
    return ud_lexer_advance(&r->lexer);
}

/* Uses a token of this kind, or fails. */
static inline undula_status ud_qasm_expect(ud_reader *r, int kind, const char *wanted)
{
    return ud_qasm_next(r) == kind ? ud_qasm_advance(r) : ud_qasm_unexpected(r, wanted);
}

static inline ud_name *ud_qasm_name(const ud_reader *r, const ud_token *token)
{
    return &r->names.all.items[token->detail];
}

/* The word of the language that comes next, unless the program has taken it for a variable. In
 * OpenQASM 2 a register may have the name of one of that version's words, which keeps its use. */
static inline ud_word ud_qasm_word(const ud_reader *r)
{
    if (ud_qasm_next(r) != UD_TOKEN_NAME) return UD_WORD_NONE;
    const ud_name *name = ud_qasm_name(r, &r->lexer.token);
    bool is_kept = name->symbol == UD_NONE || (r->version < 3 && name->word <= UD_WORD_PI);
    return is_kept ? name->word : UD_WORD_NONE;
}

/* Uses a name that a declaration may give. */
undula_status ud_qasm_new_name(ud_reader *r, const char *wanted, ud_token *name);
/* Goes one level further into blocks or expressions; the caller comes out again. */
undula_status ud_qasm_deepen(ud_reader *r, int *depth, const char *what);

/* ---- Operations, and what they cost ---- */

/* As UD_LIST_ADD of one item, without a call where there is room. */
#define UD_QASM_PUSH(list, item)                \
    do {                                        \
        if ((list).count == (list).capacity) {  \
            UD_TRY(UD_LIST_ADD(list, NULL, 1)); \
            (list).count--;                     \
        }                                       \
        (list).items[(list).count] = (item);    \
        (list).count++;                         \
    } while (0)

static inline bool ud_qasm_is_counting(const ud_reader *r)
{
    return r->operations > r->operations_kept;
}

undula_status ud_qasm_check_in(ud_reader *r);

#define UD_QASM_WORK_BETWEEN_REPORTS 4096

/* Call it for each small piece of work, so that the reading can be stopped. */
static inline undula_status ud_qasm_tick(ud_reader *r)
{
    return ++r->work < UD_QASM_WORK_BETWEEN_REPORTS ? UNDULA_OK : ud_qasm_check_in(r);
}

/* A second's work on a slow core, which is as long as anything is followed that has no end in
 * sight. */
#define UD_QASM_PATIENCE 15000000

static inline uint64_t ud_qasm_work(const ud_reader *r)
{
    return r->earlier_work + r->work;
}

/* Counts the work of a round or a call, whose text from `start` on has just been read again. */
static inline void ud_qasm_count_rereading(ud_reader *r, const char *start)
{
    r->work += 2 + (size_t)(ud_qasm_here(r) - start) / 4;
}

/* A second reading follows a first that came to its end. */
static inline bool ud_qasm_is_out_of_patience(const ud_reader *r, uint64_t first_work)
{
    return !r->is_repeated && ud_qasm_work(r) - first_work > UD_QASM_PATIENCE;
}

/* Call it before adding operations, and add them only if the reader is then not counting. */
undula_status ud_qasm_count(ud_reader *r, const char *at, double operations);
/* Counts and adds one that is no gate. */
undula_status ud_qasm_emit(ud_reader *r, const char *at, ud_operation operation,
                           const uint32_t *qubits);
undula_status ud_qasm_reserve(const ud_reader *r, double operations);

#endif
