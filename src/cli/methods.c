/* undula methods */
#include "base/option_value.h"
#include "cli/command.h"
#include "undula/undula.h"

static json_t *method_json(const undula_period_method_info *method)
{
    return json_pack("{ss ss ss ss ss sb so}", "solver", "period", "name", method->name, "summary",
                     method->summary, "objective_sense", method->objective_sense, "natural_domain",
                     method->natural_domain, "supports_multiband", method->supports_multiband,
                     "options", cli_json_words(method->options, "|"));
}

static undula_status list_period_methods(const cli_call *call)
{
    if (!call->json) printf("undula period --method\n  %-13s %-5s %s\n", "name", "best", "bands");
    const undula_period_method_info *method;
    for (size_t i = 0; (method = undula_period_method_describe(i)); i++) {
        if (call->json)
            UD_TRY(cli_print_json(call, method_json(method)));
        else
            printf("  %-13s %-5s %-6s %s\n", method->name, method->objective_sense,
                   method->supports_multiband ? "many" : "one", method->summary);
    }
    return UNDULA_OK;
}

static undula_status print_method(const cli_call *call, const char *solver, const char *name,
                                  const char *summary, const char *options)
{
    if (call->json)
        return cli_print_json(call,
                              json_pack("{ss ss ss so}", "solver", solver, "name", name, "summary",
                                        summary, "options", cli_json_words(options, "|")));
    printf("  %-18s %s\n", name, summary);
    return UNDULA_OK;
}

static undula_status list_wave_methods(const cli_call *call)
{
    if (!call->json) puts("undula wave --method");
    const undula_wave_method_info *method;
    for (size_t i = 0; (method = undula_wave_method_describe(i)); i++)
        UD_TRY(print_method(call, "wave", method->name, method->summary, method->options));
    return UNDULA_OK;
}

static undula_status list_circuit_methods(const cli_call *call)
{
    if (!call->json) puts("undula circuit --method");
    const undula_circuit_method_info *method;
    for (size_t i = 0; (method = undula_circuit_method_describe(i)); i++)
        UD_TRY(print_method(call, "circuit", method->name, method->summary, method->options));
    return UNDULA_OK;
}

/* The solvers' lines of JSON have different keys, so those of one solver come at a time. */
static undula_status run(const cli_call *call)
{
    static undula_status (*const lists[])(const cli_call *) = {
        list_period_methods, list_wave_methods, list_circuit_methods};
    const int named =
        call->operand_count ? ud_find_word("period|wave|circuit", call->operands[0]) : 0;
    if (call->operand_count > 1 || named < 0)
        return ud_fail(UNDULA_EINVAL,
                       "methods takes no file; name period, wave, circuit or nothing");
    if (call->operand_count || call->json) return lists[named](call);
    for (size_t i = 0; i < UD_COUNT(lists); i++) {
        if (i) putchar('\n');
        UD_TRY(lists[i](call));
    }
    return UNDULA_OK;
}

const cli_command cli_methods_command = {
    .name = "methods",
    .summary = "List the methods that --method takes.",
    .usage = "[period | wave | circuit] [--json]",
    .examples = "With --json, those for periods unless another solver is named:\n"
                "  undula methods circuit --json\n",
    .run = run,
};
