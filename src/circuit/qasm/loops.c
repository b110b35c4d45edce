/* Loops are unrolled for as long as it is known that they go on. The rest is left to the run. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/forecast.h"
#include "circuit/qasm/jumps.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

/* A while loop that a run may leave is unrolled this often, in case its counter picks qubits. */
#define ROUNDS_BEFORE_GIVING_UP 1024
/* A for loop that a run may leave is unrolled only if it has no more rounds than this. */
#define MOST_DOUBTFUL_ROUNDS 1000000

typedef struct loop {
    const char *at;
    ud_region *region;
    ud_target exit;
    ud_lexer body;
    ud_token variable; /* no text in a while loop */
    ud_type type;
} loop;

static undula_status declare_variable(ud_reader *r, const loop *l, ud_datum value)
{
    uint32_t number = 0;
    UD_TRY(ud_symbol_add_local(r, l->variable.text, l->type, false, &number));
    UD_TRY(ud_symbol_bind(r, number, &l->variable));
    ud_place place = ud_place_of(r, number, &l->variable);
    return ud_place_write(r, &place, value);
}

static undula_status run_round(ud_reader *r, loop *l, ud_datum value)
{
    const ud_exits outer_exits = r->exits;
    const ud_mark mark = ud_qasm_mark(r);
    ud_target next = {.region = l->region};
    size_t outer = 0;
    r->statements++;
    r->lexer = l->body;
    UD_TRY(ud_qasm_tick(r));
    UD_TRY(ud_qasm_enter(r, &outer));
    if (l->variable.text) UD_TRY(declare_variable(r, l, value));
    r->exits.on_break = &l->exit;
    r->exits.on_continue = &next;
    undula_status status = ud_qasm_body(r);
    r->exits = outer_exits;
    UD_TRY(status);
    ud_qasm_count_rereading(r, l->body.token.text);
    UD_TRY(ud_qasm_leave(r, outer));
    UD_TRY(ud_jump_land(r, &next));
    return ud_qasm_release(r, &mark);
}

/* Moves on from the loop, wherever in it the lexer is. */
static undula_status finish(ud_reader *r, loop *l)
{
    if (r->lexer.token.text == l->body.token.text) UD_TRY(ud_qasm_skip_statement(r));
    return ud_jump_land(r, &l->exit);
}

/* ---- while ---- */

static undula_status test(ud_reader *r, loop *l, ud_datum *condition)
{
    const ud_mark mark = ud_qasm_mark(r);
    r->lexer = l->region->start;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_condition(r, condition));
    l->body = r->lexer;
    ud_qasm_count_rereading(r, l->at);
    UD_TRY(ud_jump_unless(r, *condition, &l->exit));
    return ud_qasm_release(r, &mark);
}

/* The condition has been tested once. */
static undula_status leave_while_to_run(ud_reader *r, loop *l)
{
    ud_datum condition = ud_datum_integer(0);
    UD_TRY(ud_region_forget(r, l->region));
    size_t head = r->circuit->operations.count;
    r->open_loops++;
    UD_TRY(run_round(r, l, condition));
    if (!r->leaving) UD_TRY(test(r, l, &condition));
    if (!r->leaving) UD_TRY(ud_jump_back(r, l->region, head));
    r->open_loops--;
    return UNDULA_OK;
}

static uint64_t jumps_out(const ud_reader *r, const loop *l)
{
    const ud_target *on_return = r->exits.on_return;
    return l->exit.jumps + r->exits.on_end->jumps + (on_return ? on_return->jumps : 0);
}

static bool is_always_true(const loop *l)
{
    ud_lexer ahead = l->region->start;
    while (ahead.token.kind != '(')
        if (ahead.token.kind == UD_TOKEN_END || ud_lexer_advance(&ahead)) return false;
    if (ud_lexer_advance(&ahead)) return false;
    bool is_literal = ud_token_is(&ahead.token, "true") || ud_token_is(&ahead.token, "1");
    return is_literal && !ud_lexer_advance(&ahead) && ahead.token.kind == ')';
}

static undula_status unroll_while(ud_reader *r, loop *l)
{
    uint64_t first_work = ud_qasm_work(r), first_jumps = jumps_out(r, l);
    uint64_t patience = is_always_true(l) ? 1 : ROUNDS_BEFORE_GIVING_UP;
    for (uint64_t rounds = 0; !r->leaving; rounds++) {
        uint64_t assignments = r->assignments;
        ud_datum condition;
        UD_TRY(test(r, l, &condition));
        if (r->leaving) break;
        if (!ud_datum_is_number(condition) || (jumps_out(r, l) > first_jumps && rounds >= patience))
            return leave_while_to_run(r, l);
        UD_TRY(run_round(r, l, condition));
        if (r->leaving) break;
        if (r->assignments == assignments && jumps_out(r, l) == first_jumps)
            return ud_qasm_over_limit(r, l->at, "this loop never ends");
        if (ud_qasm_is_out_of_patience(r, first_work))
            return ud_qasm_over_limit(r, l->at,
                                      "this loop has not ended within the limit of %d steps "
                                      "for a 'while'; if it does end, write it with 'for'",
                                      UD_QASM_PATIENCE);
    }
    return UNDULA_OK;
}

static undula_status run_while(ud_reader *r, ud_region *region)
{
    loop l = {ud_qasm_here(r), region, .exit = {.region = region}};
    UD_TRY(unroll_while(r, &l));
    return finish(r, &l);
}

undula_status ud_qasm_while(ud_reader *r)
{
    return ud_region_run(r, run_while);
}

/* ---- for ---- */

/* A range, or else `count` of the calculator's words. */
typedef struct sequence {
    bool is_range;
    ud_datum start, stop;
    int64_t step;
    size_t first;
    uint64_t count;
} sequence;

static undula_status parse_range(ud_reader *r, sequence *s)
{
    *s = (sequence){.is_range = true, .step = 1};
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_integer(r, "the start of a range", &s->start));
    UD_TRY(ud_qasm_expect(r, ':', "':'"));
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_integer(r, "the end of a range", &s->stop));
    if (ud_qasm_next(r) == ':') {
        UD_TRY(ud_qasm_require_known(r, at, "the step of a range", s->stop));
        s->step = s->stop.number.integer;
        if (!s->step) return ud_qasm_fail(r, at, "the step of a range cannot be 0");
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(ud_qasm_integer(r, "the end of a range", &s->stop));
    }
    int64_t start = s->start.number.integer, stop = s->stop.number.integer;
    uint64_t length = (uint64_t)stop - (uint64_t)start, stride = (uint64_t)s->step;
    if (s->step > 0 ? stop >= start : stop <= start) {
        uint64_t steps = s->step > 0 ? length / stride : -length / -stride;
        s->count = steps + (steps < UINT64_MAX);
    }
    return ud_qasm_expect(r, ']', "']'");
}

static undula_status add_value(ud_reader *r, const loop *l, ud_datum value)
{
    UD_TRY(ud_qasm_snapshot(r, l->at, &value));
    UD_QASM_PUSH(r->angles, value);
    return ud_qasm_tick(r);
}

static undula_status parse_set(ud_reader *r, const loop *l)
{
    do {
        ud_datum value;
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) == '}') break;
        UD_TRY(ud_qasm_value_for(r, l->type, &value));
        UD_TRY(add_value(r, l, value));
    } while (ud_qasm_next(r) == ',');
    return ud_qasm_expect(r, '}', "',' or '}'");
}

static undula_status parse_elements(ud_reader *r, const loop *l)
{
    ud_place whole;
    UD_TRY(ud_place_parse(r, &whole, NULL));
    const ud_symbol *symbol = &r->symbols.items[whole.symbol];
    bool are_bits = symbol->kind == UD_SYMBOL_CELLS && !whole.rank;
    const ud_type type = ud_place_type(r, &whole);
    if (whole.rank > 1 || (are_bits && type.base != UD_BITS))
        return ud_qasm_fail(r, whole.name.text,
                            "a loop goes over a range, a set, bits, or an array "
                            "with one axis; '%s' is none of them",
                            ud_token_label(&whole.name).text);
    if (are_bits && !whole.has_bits) whole.bits = ud_selection_run(0, ud_type_bits(symbol->type));
    ud_selection items = are_bits ? whole.bits : whole.items;
    for (uint32_t i = 0; i < items.count; i++) {
        ud_place one = whole;
        one.rank = 0;
        one.has_bits = are_bits;
        *(are_bits ? &one.bits : &one.items) =
            (ud_selection){ud_selection_at(r, items, i), 1, 1, false, true};
        ud_datum value;
        UD_TRY(ud_place_read(r, &one, &value));
        UD_TRY(add_value(r, l, value));
    }
    return UNDULA_OK;
}

static undula_status parse_sequence(ud_reader *r, const loop *l, sequence *s)
{
    if (ud_qasm_next(r) == '[') return parse_range(r, s);
    /* Reading a value may add words, so the values wait on another list. */
    size_t waiting = r->angles.count;
    UD_TRY(ud_qasm_next(r) == '{' ? parse_set(r, l) : parse_elements(r, l));
    *s = (sequence){.first = r->calculator.words.count, .count = r->angles.count - waiting};
    r->angles.count = waiting;
    return s->count ? UD_LIST_ADD(r->calculator.words, r->angles.items + waiting, s->count)
                    : UNDULA_OK;
}

static undula_status leave_for_to_run(ud_reader *r, loop *l, sequence *s)
{
    ud_calculator *c = &r->calculator;
    uint32_t number = 0;
    ud_datum value;
    UD_TRY(ud_qasm_snapshot(r, l->at, &s->stop));
    UD_TRY(ud_symbol_add_cells(r, l->at, (ud_type){.base = UD_INT}, 1, &number));
    const ud_place counter = ud_place_of(r, number, &l->variable);
    UD_TRY(ud_place_write(r, &counter, s->start));
    UD_TRY(ud_symbol_store(r, l->at, number, true));
    UD_TRY(ud_region_forget(r, l->region));
    size_t head = r->circuit->operations.count;
    r->open_loops++;
    UD_TRY(ud_place_read(r, &counter, &value));
    int comparison = s->step > 0 ? UD_TOKEN_AT_MOST : UD_TOKEN_AT_LEAST;
    ud_datum goes_on = ud_datum_binary(c, comparison, value, s->stop);
    UD_TRY(ud_qasm_settle(r, l->at));
    UD_TRY(ud_jump_unless(r, goes_on, &l->exit));
    UD_TRY(run_round(r, l, value));
    if (!r->leaving) {
        UD_TRY(ud_place_write(r, &counter, ud_datum_apply_integer(c, UD_NODE_ADD, value, s->step)));
        UD_TRY(ud_jump_back(r, l->region, head));
    }
    r->open_loops--;
    return ud_symbols_drop(r, number);
}

static undula_status unroll_for(ud_reader *r, loop *l, sequence *s)
{
    const uint64_t first_jumps = jumps_out(r, l), count = s->count;
    ud_forecast forecast = ud_forecast_start(r, l->region, count);
    for (uint64_t i = 0; i < count && !r->leaving; i++) {
        if (s->is_range && count > MOST_DOUBTFUL_ROUNDS && jumps_out(r, l) > first_jumps) {
            r->repeats = forecast.repeats;
            return leave_for_to_run(r, l, s);
        }
        r->repeats = forecast.repeats * (double)(count - i);
        UD_TRY(run_round(r, l, s->is_range ? s->start : r->calculator.words.items[s->first + i]));
        s->start.number.integer = (int64_t)((uint64_t)s->start.number.integer + (uint64_t)s->step);
        if (!i || ud_qasm_work(r) >= forecast.next_work)
            UD_TRY(ud_forecast_update(r, &forecast, i + 1));
    }
    r->repeats = forecast.repeats;
    return UNDULA_OK;
}

static undula_status run_for(ud_reader *r, ud_region *region)
{
    loop l = {ud_qasm_here(r), region, .exit = {.region = region}, .type = {.base = UD_INT}};
    sequence s;
    UD_TRY(ud_qasm_advance(r));
    if (ud_word_is_type(ud_qasm_word(r))) UD_TRY(ud_qasm_type(r, &l.type));
    UD_TRY(ud_qasm_new_name(r, "the loop's variable", &l.variable));
    /* Qiskit declares its loop's parameter an int, but writes i/2 for half of it. */
    if (l.variable.length > 8 && memcmp(l.variable.text, "_loop_i_", 8) == 0)
        l.type = (ud_type){.base = UD_FLOAT};
    if (!ud_token_is(&r->lexer.token, "in")) return ud_qasm_unexpected(r, "'in'");
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(parse_sequence(r, &l, &s));
    l.body = r->lexer;
    bool is_known = !s.is_range || (ud_datum_is_number(s.start) && ud_datum_is_number(s.stop));
    UD_TRY(is_known ? unroll_for(r, &l, &s) : leave_for_to_run(r, &l, &s));
    return finish(r, &l);
}

undula_status ud_qasm_for(ud_reader *r)
{
    return ud_region_run(r, run_for);
}
