/* Going through statements without carrying them out: to pass over them, or to find the variables
 * that they may change. */
#include "circuit/qasm/calls.h"
#include "circuit/qasm/jumps.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

typedef struct skim {
    ud_reader *r;
    ud_region *region; /* that collects the variables, or NULL */
    int depth;
    bool in_subroutine;           /* that the region calls, and which sees only globals */
    bool notes_all, notes_arrays; /* for the rest of this statement */
    bool may_branch, checks_gates;
    double least_statements, most_statements;
} skim;

static undula_status skim_statement(skim *s);

static undula_status note(skim *s, const ud_token *name, bool only_arrays)
{
    ud_reader *r = s->r;
    if (!s->region || name->kind != UD_TOKEN_NAME) return UNDULA_OK;
    size_t first_local = s->in_subroutine ? SIZE_MAX : r->frame;
    uint32_t number = ud_qasm_name(r, name)->symbol;
    for (; number != UD_NONE; number = r->symbols.items[number].shadowed)
        if (number < s->region->symbols &&
            (number >= first_local || r->symbols.items[number].is_global))
            break;
    if (number == UD_NONE) return UNDULA_OK;
    ud_symbol *symbol = &r->symbols.items[number];
    if (symbol->kind == UD_SYMBOL_QUBITS || symbol->is_constant || symbol->last_scan == r->scans ||
        (only_arrays && !symbol->rank))
        return UNDULA_OK;
    symbol->last_scan = r->scans;
    return UD_LIST_ADD(s->region->assigned, &number, 1);
}

static undula_status follow_call(skim *s, ud_subroutine *called)
{
    ud_reader *r = s->r;
    s->notes_arrays |= called->changes_arrays;
    if (!s->may_branch) s->least_statements += called->least_statements;
    s->most_statements += called->most_statements;
    if (!s->region || called->last_scan == r->scans) return UNDULA_OK;
    called->last_scan = r->scans;
    const ud_lexer caller = r->lexer;
    skim inner = {r, s->region, s->depth, .in_subroutine = true};
    r->lexer = called->body;
    UD_TRY(skim_statement(&inner));
    r->lexer = caller;
    return UNDULA_OK;
}

static undula_status step(skim *s)
{
    ud_reader *r = s->r;
    const ud_token *token = &r->lexer.token;
    bool was_arrow = token->kind == UD_TOKEN_ARROW;
    if (token->kind == UD_TOKEN_END) return ud_qasm_unexpected(r, "the rest of the statement");
    s->may_branch |= token->kind == UD_TOKEN_AND || token->kind == UD_TOKEN_OR;
    if (token->kind == UD_TOKEN_NAME) {
        if (s->notes_all || s->notes_arrays) UD_TRY(note(s, token, !s->notes_all));
        uint32_t called = ud_qasm_name(r, token)->subroutine;
        if (called != UD_NONE) UD_TRY(follow_call(s, &r->subroutines.items[called]));
    }
    UD_TRY(ud_qasm_tick(r));
    UD_TRY(ud_qasm_advance(r));
    return was_arrow ? note(s, token, false) : UNDULA_OK;
}

/* One token, or all that a bracket encloses. */
static undula_status skim_group(skim *s)
{
    size_t depth = 0;
    do {
        int kind = ud_qasm_next(s->r);
        depth += kind == '(' || kind == '[' || kind == '{';
        if ((kind == ')' || kind == ']' || kind == '}') && !depth--)
            return ud_qasm_unexpected(s->r, "';'");
        UD_TRY(step(s));
    } while (depth);
    return UNDULA_OK;
}

static undula_status skim_up_to(skim *s, int kind)
{
    while (ud_qasm_next(s->r) != kind) UD_TRY(skim_group(s));
    return UNDULA_OK;
}

static undula_status skim_block(skim *s, bool has_cases)
{
    UD_TRY(skim_up_to(s, '{'));
    UD_TRY(step(s));
    while (ud_qasm_next(s->r) != '}') UD_TRY(has_cases ? skim_block(s, false) : skim_statement(s));
    return step(s);
}

static undula_status skim_body(skim *s)
{
    return ud_qasm_next(s->r) == '{' ? skim_block(s, false) : skim_statement(s);
}

static undula_status skim_test_and_body(skim *s)
{
    UD_TRY(step(s));
    UD_TRY(skim_group(s));
    return skim_body(s);
}

static undula_status skim_if(skim *s)
{
    do {
        UD_TRY(skim_test_and_body(s));
        if (ud_qasm_word(s->r) != UD_WORD_ELSE) return UNDULA_OK;
        UD_TRY(step(s));
    } while (ud_qasm_word(s->r) == UD_WORD_IF);
    return skim_body(s);
}

static undula_status skim_for(skim *s)
{
    while (!ud_token_is(&s->r->lexer.token, "in")) UD_TRY(skim_group(s));
    UD_TRY(step(s));
    do UD_TRY(skim_group(s));
    while (ud_qasm_next(s->r) == '[');
    return skim_body(s);
}

static bool ends_operand(int kind)
{
    return kind == UD_TOKEN_NAME || kind == UD_TOKEN_PHYSICAL || kind == '(' || kind == '[' ||
           kind == '{';
}

/* Goes on from a statement's first token to its ';'. Were that missing, the next statement would
 * be passed over too; so one operand may follow another only after a keyword or a gate. */
static undula_status skim_rest(skim *s, ud_token head, ud_word word)
{
    ud_reader *r = s->r;
    bool may_follow = true, has_sign = false;
    for (int last = head.kind, kind; (kind = ud_qasm_next(r)) != ';'; last = kind) {
        bool is_name = kind == UD_TOKEN_NAME || kind == UD_TOKEN_PHYSICAL;
        if (is_name && ends_operand(last)) {
            uint32_t gate = 0;
            if (!may_follow) return ud_qasm_unexpected(r, "';'");
            if (s->checks_gates && !word && head.kind == UD_TOKEN_NAME)
                UD_TRY(ud_definition_find(r, &head, &gate));
            may_follow = word == UD_WORD_OPAQUE;
        }
        if (kind == '=' || kind == UD_TOKEN_UPDATE) {
            has_sign = true;
            may_follow = false;
        } else if (last == '@' || ud_qasm_word(r) == UD_WORD_MEASURE ||
                   (!has_sign && ud_qasm_word(r) > UD_WORD_PI)) {
            head = r->lexer.token;
            word = ud_qasm_word(r);
            may_follow = true;
        }
        UD_TRY(skim_group(s));
    }
    return UNDULA_OK;
}

static undula_status skim_simple(skim *s, ud_word word)
{
    ud_reader *r = s->r;
    const ud_token first = r->lexer.token;
    s->notes_all = word == UD_WORD_LET; /* what has an alias may change through it */
    s->notes_arrays = false;
    if (first.kind != ';') UD_TRY(skim_group(s));
    if (ud_token_starts_assignment(&r->lexer.token)) UD_TRY(note(s, &first, false));
    UD_TRY(skim_rest(s, first, word));
    s->notes_all = false;
    return step(s);
}

static undula_status skim_any(skim *s)
{
    ud_reader *r = s->r;
    while (ud_qasm_next(r) == '@') UD_TRY(ud_lexer_skip_line(&r->lexer));
    ud_word word = ud_qasm_next(r) == '#' ? UD_WORD_PRAGMA : ud_qasm_word(r);
    s->may_branch |= word == UD_WORD_IF || (word >= UD_WORD_FOR && word <= UD_WORD_END);
    s->least_statements += !s->may_branch;
    s->most_statements++;
    if (s->region && (word == UD_WORD_END ||
                      (!s->in_subroutine && (word == UD_WORD_BREAK || word == UD_WORD_RETURN))))
        s->region->has_exit = true;
    switch (word) {
    case UD_WORD_PRAGMA: return ud_lexer_skip_line(&r->lexer);
    case UD_WORD_IF: return skim_if(s);
    case UD_WORD_WHILE: return skim_test_and_body(s);
    case UD_WORD_FOR: return skim_for(s);
    case UD_WORD_SWITCH: return skim_block(s, true);
    case UD_WORD_BOX:
    case UD_WORD_GATE:
    case UD_WORD_DEF: return skim_block(s, false);
    case UD_WORD_CALIBRATION:
    case UD_WORD_EXTERN: return ud_qasm_refuse_word(r);
    default: return ud_qasm_next(r) == '{' ? skim_block(s, false) : skim_simple(s, word);
    }
}

static undula_status skim_statement(skim *s)
{
    s->r->statements++;
    UD_TRY(ud_qasm_deepen(s->r, &s->depth, "blocks and calls"));
    UD_TRY(skim_any(s));
    s->depth--;
    return UNDULA_OK;
}

undula_status ud_subroutine_skip_body(ud_reader *r, ud_subroutine *subroutine)
{
    skim s = {r, .depth = -1};
    UD_TRY(skim_statement(&s));
    subroutine->least_statements = s.least_statements;
    subroutine->most_statements = s.most_statements;
    return UNDULA_OK;
}

undula_status ud_qasm_skip_statement(ud_reader *r)
{
    /* After an `end`, gates' definitions are passed over too. */
    skim s = {r, .depth = -1, .checks_gates = r->leaving != r->exits.on_end};
    return skim_statement(&s);
}

undula_status ud_region_scan(ud_reader *r, ud_region *region)
{
    /* OpenQASM 2 knows nothing of its bits, and seldom has anything else. */
    if (region->is_scanned || (r->version < 3 && !r->cells.count)) return UNDULA_OK;
    region->is_scanned = true;
    r->scans++;
    const ud_lexer here = r->lexer;
    skim s = {r, region, .depth = -1};
    r->lexer = region->start;
    UD_TRY(skim_statement(&s));
    r->lexer = here;
    return UNDULA_OK;
}
