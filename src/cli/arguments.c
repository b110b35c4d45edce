#include "cli/arguments.h"

#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/launch.h"
#include "base/memory.h"
#include "runtime/job.h"

typedef struct printing {
    bool json, explain;
    const char *output;
} printing;

/* A command that runs no solver takes the first; one that writes no file, the first two. */
static ud_option printing_table[] = {
    UD_OPTION(printing, json, BOOL, .initial = "false",
              .help = "Print each result as one line of JSON."),
    UD_OPTION(printing, explain, BOOL, .initial = "false",
              .help = "Say what was chosen for the run, and why."),
    UD_OPTION(printing, output, TEXT, .aliases = "o|out"),
};
static ud_option_group printing_group = UD_OPTION_GROUP("Printing", printing, printing_table);

undula_status cli_options_create(const cli_command *command, undula_options **out)
{
    printing_group.count = command->output_help ? 3 : 1 + (command->create_options != NULL);
    printing_table[2].info.help = command->output_help;
    UD_TRY(command->create_options
               ? command->create_options(out)
               : ud_options_create(command->name, (const ud_option_group *[]){NULL}, out));
    if (command->first_flags) UD_TRY(ud_options_attach(*out, command->first_flags));
    if (command->flags) UD_TRY(ud_options_attach(*out, command->flags));
    return ud_options_attach(*out, &printing_group);
}

/* "-" names standard input, and "-1e-9" is a value. */
static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1] && !ud_is_digit(argument[1]) && argument[1] != '.';
}

/* Reads 2, 3j or 2+3j, with i for j too. Returns where it stopped, or NULL. */
static const char *scan_complex(const char *text, const char *end, double parts[2])
{
    parts[1] = 0;
    const char *stop = ud_scan_real(text, end, &parts[0]);
    if (stop == text) return NULL;
    if (*stop == 'j' || *stop == 'i') {
        parts[1] = parts[0];
        parts[0] = 0;
        return stop + 1;
    }
    if (*stop != '+' && *stop != '-') return stop;
    stop = ud_scan_real(stop, end, &parts[1]);
    return *stop == 'j' || *stop == 'i' ? stop + 1 : NULL;
}

/* How many numbers stand between the commas; 0 if anything else does. `values` may be NULL. */
static size_t scan_list(const char *text, double (*values)[2])
{
    const char *end = text + strlen(text);
    for (size_t count = 0;; text++) {
        double unused[2];
        text = scan_complex(text + strspn(text, " "), end, values ? values[count] : unused);
        count++;
        if (!text || *text != ',') return text == end ? count : 0;
    }
}

static undula_status set_complex_list(undula_options *options, const char *name, const char *text)
{
    size_t count = scan_list(text, NULL);
    undula_array array = {NULL, UNDULA_COMPLEX128, count > 1, {(int64_t)count}};
    UD_TRY(ud_array_allocate(&array));
    scan_list(text, array.data);
    return ud_options_adopt_array(options, name, &array);
}

static undula_status note_array(cli_call *call, cli_array_flag flag)
{
    size_t kept = 0;
    for (size_t i = 0; i < call->array_count; i++) {
        const char *path = call->arrays[i].path;
        if (path && flag.path && strcmp(path, "-") == 0 && strcmp(flag.path, "-") == 0)
            return ud_fail(UNDULA_EINVAL, "standard input can bring only one array; name a file");
        if (strcmp(call->arrays[i].name, flag.name) != 0) call->arrays[kept++] = call->arrays[i];
    }
    UD_TRY(ud_grow(&call->arrays, &call->array_capacity, kept + 1, sizeof *call->arrays));
    call->arrays[kept] = flag;
    call->array_count = kept + 1;
    return UNDULA_OK;
}

static undula_status set_array(cli_call *call, const char *name, const char *value)
{
    bool numeric = scan_list(value, NULL) > 0;
    bool is_file =
        !numeric && (strstr(value, ".npy") || strcmp(value, "-") == 0 || access(value, F_OK) == 0);
    UD_TRY(note_array(call, (cli_array_flag){name, is_file ? value : NULL}));
    if (numeric && (strstr(value, "i,") || strchr(value, 'j') || value[strlen(value) - 1] == 'i'))
        return set_complex_list(call->options, name, value);
    if (!is_file) return undula_options_set(call->options, name, value);
    if (strcmp(value, "-") == 0 && ud_launch_place_of_process().count > 1)
        return ud_fail(UNDULA_EINVAL,
                       "every rank reads %s, but standard input reaches rank 0 alone; name "
                       "a file",
                       name);
    undula_array array;
    UD_TRY(undula_array_read(value, &array));
    undula_status status = ud_options_adopt_array(call->options, name, &array);
    return status ? ud_fail(status, "%s: %s", ud_input_name(value), undula_last_error())
                  : UNDULA_OK;
}

static undula_status note_text(cli_call *call, cli_text_flag flag)
{
    UD_TRY(ud_grow(&call->texts, &call->text_capacity, call->text_count + 1, sizeof flag));
    call->texts[call->text_count++] = flag;
    return UNDULA_OK;
}

/* Sets the flag at *at, and moves past it and its value. */
static undula_status parse_flag(char **arguments, int count, int *at, cli_call *call)
{
    undula_options *options = call->options;
    char *flag = arguments[(*at)++], *name = flag + strspn(flag, "-"), *value = strchr(name, '=');
    if (value) *value++ = '\0';
    if (!value && strncmp(name, "no-", 3) == 0) {
        const undula_option_info *negated = ud_options_find(options, name + 3);
        if (negated && negated->type == UNDULA_OPTION_BOOL)
            return undula_options_set(options, negated->name, "false");
    }
    const undula_option_info *info = ud_options_find(options, name);
    if (!info) return UNDULA_EINVAL;
    if (!value && info->type == UNDULA_OPTION_BOOL)
        return undula_options_set(options, info->name, "true");
    if (!value) {
        if (*at == count || strncmp(arguments[*at], "--", 2) == 0)
            return ud_fail(UNDULA_EINVAL, "%s needs a value", flag);
        value = arguments[(*at)++];
    }
    if (info->type == UNDULA_OPTION_TEXT)
        UD_TRY(note_text(call, (cli_text_flag){info->name, value}));
    return info->type == UNDULA_OPTION_ARRAY ? set_array(call, info->name, value)
                                             : undula_options_set(options, info->name, value);
}

undula_status cli_parse(char **arguments, int count, cli_call *call)
{
    call->operands = arguments;
    bool flags_ended = false;
    for (int at = 0; at < count;) {
        if (!flags_ended && strcmp(arguments[at], "--") == 0) {
            flags_ended = true;
            at++;
        } else if (!flags_ended && is_flag(arguments[at])) {
            UD_TRY(parse_flag(arguments, count, &at, call));
        } else {
            call->operands[call->operand_count++] = arguments[at++];
        }
    }
    const printing *asked = ud_options_values(call->options, &printing_group);
    call->json = asked->json;
    call->explain = asked->explain || ud_run_is_profiled(call->options);
    call->output = asked->output;
    return UNDULA_OK;
}
