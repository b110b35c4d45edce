#include "circuit/qasm/forecast.h"

/* The work after which a loop is first looked at. */
#define SAMPLE_WORK 500000
/* How far over a limit a loop may seem whose rounds differ; the exact checks come later. */
#define DOUBT 3

ud_forecast ud_forecast_start(const ud_reader *r, ud_region *loop, uint64_t rounds)
{
    return (ud_forecast){.loop = loop,
                         .rounds = (double)rounds,
                         .repeats = r->repeats,
                         .first_operation = r->operations,
                         .first_statement = r->statements,
                         .first_work = ud_qasm_work(r),
                         .next_work = r->is_repeated ? UINT64_MAX : ud_qasm_work(r) + SAMPLE_WORK};
}

static undula_status judge(ud_reader *r, const ud_region *loop, double operations,
                           double statements, double doubt)
{
    const char *at = loop->start.token.text;
    if (UD_MAX(operations, statements) <= doubt * UD_CIRCUIT_MAX_OPERATIONS)
        return ud_qasm_blame(r, at, ud_qasm_reserve(r, operations / doubt));
    return ud_qasm_over_limit(r, at,
                              "at its rate so far this loop comes to %.2g operations; the "
                              "limit is %d",
                              UD_MAX(operations, statements), UD_CIRCUIT_MAX_OPERATIONS);
}

/* A loop with like rounds and no way out is judged early. Any other may yet stop or get cheaper,
 * so it is first followed for as long as patience lasts. */
undula_status ud_forecast_update(ud_reader *r, ud_forecast *forecast, uint64_t rounds_done)
{
    const double done = (double)rounds_done, scale = forecast->rounds / done;
    const double operations = r->operations - forecast->first_operation;
    const double statements = (double)(r->statements - forecast->first_statement);
    const uint64_t work = ud_qasm_work(r) - forecast->first_work;
    if (rounds_done == 1) forecast->first_cost = operations + statements;
    if (r->leaving || ud_qasm_work(r) < forecast->next_work) return UNDULA_OK;
    if (work >= UD_QASM_PATIENCE) {
        const double times = scale * forecast->repeats;
        forecast->next_work = ud_qasm_work(r) + work / 4;
        return judge(r, forecast->loop, times * operations, times * statements, DOUBT);
    }
    forecast->next_work = forecast->first_work + UD_QASM_PATIENCE;
    if (rounds_done == 1 || forecast->first_cost * done != operations + statements)
        return UNDULA_OK;
    UD_TRY(ud_region_scan(r, forecast->loop));
    if (!forecast->loop->is_scanned || forecast->loop->has_exit) return UNDULA_OK;
    return judge(r, forecast->loop, scale * operations, scale * statements, 1);
}
