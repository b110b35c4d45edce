/* undula methods */
#include <string.h>

#include "cli/command.h"
#include "undula/period.h"

static json_t *method_json(const undula_period_method_info *method)
{
    json_t *options = json_array();
    for (const char *name = method->options; *name;) {
        size_t length = strcspn(name, "|");
        if (json_array_append_new(options, json_stringn(name, length))) {
            json_decref(options);
            return NULL;
        }
        name += length + (name[length] != '\0');
    }
    return json_pack("{ss ss ss ss ss sb so}", "solver", "period", "name", method->name, "summary",
                     method->summary, "objective_sense", method->objective_sense, "natural_domain",
                     method->natural_domain, "supports_multiband", method->supports_multiband,
                     "options", options);
}

static undula_status run(const cli_call *call)
{
    if (call->operand_count) return ud_fail(UNDULA_EINVAL, "methods takes no file");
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

const cli_command cli_methods_command = {
    .name = "methods",
    .summary = "List the methods that --method takes.",
    .usage = "[--json]",
    .run = run,
};
