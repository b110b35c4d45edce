/* Printing results, as text or as JSON. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/printable.h"
#include "cli/command.h"
#include "cli/terminal.h"

static bool is_output_taken;

void cli_take_standard_output(void)
{
    is_output_taken = true;
}

FILE *cli_results(const cli_call *call)
{
    cli_terminal_clear();
    if (cli_terminal_is_muted()) return stdout;
    return is_output_taken || (call->output && strcmp(call->output, "-") == 0) ? stderr : stdout;
}

undula_status cli_flush_results(void)
{
    if (ud_flush(stdout)) return UNDULA_OK;
    return ud_fail(UNDULA_EFAILED, "cannot write standard output: %s", strerror(errno));
}

void cli_print_plainly(FILE *stream, const char *text)
{
    const char *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        size_t width = *at == '\n' ? 1 : ud_printable_length(at, (size_t)(end - at));
        at += width;
        if (width) continue;
        fprintf(stream, "%.*s\\x%02x", (int)(at - text), text, (unsigned char)*at);
        text = ++at;
    }
    fputs(text, stream);
}

json_t *cli_json_text(const char *text)
{
    ud_text valid = {0};
    for (size_t at = 0, length = strlen(text); at < length;) {
        size_t width = ud_utf8_length(text + at, length - at);
        ud_text_append(&valid, width ? text + at : "\xEF\xBF\xBD", width ? width : 3);
        at += UD_MAX(width, 1);
    }
    json_t *value = valid.failed ? NULL : json_string(ud_text_string(&valid));
    ud_text_free(&valid);
    return value;
}

json_t *cli_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cli_json_words(const char *words, const char *between)
{
    json_t *list = json_array();
    while (*words) {
        const char *end = strstr(words, between);
        size_t length = end ? (size_t)(end - words) : strlen(words);
        if (json_array_append_new(list, json_stringn(words, length))) {
            json_decref(list);
            return NULL;
        }
        words += length + (end ? strlen(between) : 0);
    }
    return list;
}

undula_status cli_print_json(const cli_call *call, json_t *object)
{
    char *line = object ? json_dumps(object, JSON_ENSURE_ASCII) : NULL;
    json_decref(object);
    if (!line) return ud_fail(UNDULA_ENOMEM, "out of memory while writing JSON");
    fprintf(cli_results(call), "%s\n", line);
    free(line);
    return UNDULA_OK;
}

json_t *cli_json_with_report(const cli_call *call, json_t *object, const undula_report *report)
{
    json_t *fields = json_pack("{ss so ss si sf}", "backend", report->backend, "device",
                               cli_json_text(report->device), "precision", report->precision,
                               "threads", (int)report->threads, "seconds", report->seconds);
    bool failed = json_object_update_new(object, fields) != 0;
    if (call->explain && !failed)
        failed = json_object_set_new(object, "explanation", cli_json_text(report->explanation));
    if (failed) json_decref(object);
    return failed ? NULL : object;
}

undula_status cli_print_result(const cli_call *call, json_t *object, const undula_report *report)
{
    if (call->json) return cli_print_json(call, cli_json_with_report(call, object, report));
    FILE *stream = cli_results(call);
    bool brief = report->seconds < 1;
    fprintf(stream, "ran on %s (%s) in %s precision: %.2f %s\n", report->backend, report->device,
            report->precision, report->seconds * (brief ? 1e3 : 1), brief ? "ms" : "s");
    if (call->explain) cli_print_plainly(stream, report->explanation);
    return UNDULA_OK;
}
