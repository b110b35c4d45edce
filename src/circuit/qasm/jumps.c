#include "circuit/qasm/jumps.h"

#include "base/memory.h"
#include "circuit/qasm/variables.h"

undula_status ud_region_run(ud_reader *r, undula_status (*run)(ud_reader *, ud_region *))
{
    ud_region region = {.start = r->lexer, .symbols = r->symbols.count};
    undula_status status = run(r, &region);
    ud_free(region.assigned.items);
    return status;
}

static undula_status store(ud_reader *r, ud_region *region, bool then_forget)
{
    if (!region) return UNDULA_OK;
    UD_TRY(ud_region_scan(r, region));
    for (size_t i = 0; i < region->assigned.count; i++)
        UD_TRY(ud_symbol_store(r, r->lexer.previous_end, region->assigned.items[i], then_forget));
    return UNDULA_OK;
}

undula_status ud_region_forget(ud_reader *r, ud_region *region)
{
    return store(r, region, true);
}

static undula_status emit_jump(ud_reader *r, size_t to, ud_formula unless)
{
    const ud_operation jump = {.kind = UD_OPERATION_JUMP, .jump = {(uint32_t)to, unless}};
    return ud_qasm_emit(r, r->lexer.previous_end, jump, NULL);
}

static undula_status jump_on(ud_reader *r, ud_formula unless, ud_target *target)
{
    UD_TRY(store(r, target->region, false));
    UD_TRY(emit_jump(r, target->last_jump, unless));
    target->last_jump = (uint32_t)r->circuit->operations.count - 1;
    target->jumps++;
    return UNDULA_OK;
}

undula_status ud_jump(ud_reader *r, ud_target *target)
{
    return jump_on(r, UD_NO_FORMULA, target);
}

undula_status ud_jump_unless(ud_reader *r, ud_datum condition, ud_target *target)
{
    if (condition.formula != UD_NO_FORMULA) return jump_on(r, condition.formula, target);
    if (!condition.number.integer) r->leaving = target;
    return UNDULA_OK;
}

undula_status ud_jump_back(ud_reader *r, ud_region *region, size_t operation)
{
    UD_TRY(ud_region_forget(r, region));
    return emit_jump(r, operation, UD_NO_FORMULA);
}

undula_status ud_jump_land(ud_reader *r, ud_target *target)
{
    if (r->leaving == target) r->leaving = NULL;
    if (!target->jumps) return UNDULA_OK;
    UD_TRY(ud_region_forget(r, target->region));
    /* Others come here and go on, so a way that was leaving needs a jump of its own. */
    if (r->leaving) UD_TRY(ud_jump(r, r->leaving));
    r->leaving = NULL;
    for (; target->jumps && !ud_qasm_is_counting(r); target->jumps--) {
        uint32_t *to = &r->circuit->operations.items[target->last_jump].jump.to;
        target->last_jump = *to;
        *to = (uint32_t)r->circuit->operations.count;
    }
    target->jumps = 0;
    return UNDULA_OK;
}
