/* A command's --help, written from its option tables. */
#include <string.h>

#include "cli/arguments.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

static void print_wrapped(const char *text, int column)
{
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", UD_MAX(HELP_COLUMN - column, 1), "", length, word);
        word += length;
    }
    putchar('\n');
}

static bool has_many_choices(const undula_option_info *info)
{
    return info->type == UNDULA_OPTION_CHOICE && strlen(info->range) > LINE_WIDTH - HELP_COLUMN;
}

static const char *value_label(const undula_option_info *info)
{
    switch (info->type) {
    case UNDULA_OPTION_BOOL: return "";
    case UNDULA_OPTION_INTEGER: return "N";
    case UNDULA_OPTION_REAL: return "X";
    case UNDULA_OPTION_CHOICE: return has_many_choices(info) ? "NAME" : info->range;
    case UNDULA_OPTION_BYTES: return "SIZE";
    case UNDULA_OPTION_ARRAY: return "X,...|FILE.npy";
    default: return "TEXT";
    }
}

static undula_status print_option(const undula_option_info *info)
{
    bool is_switch = info->type == UNDULA_OPTION_BOOL;
    bool starts_on = is_switch && info->initial && strcmp(info->initial, "true") == 0;
    int column = printf("  --%s", starts_on ? "[no-]" : "");
    for (const char *letter = info->name; *letter; letter++, column++)
        putchar(*letter == '_' ? '-' : *letter);
    column += printf(" %s", value_label(info));

    ud_text help = {0};
    ud_text_add(&help, "%s", info->help);
    for (const char *name = info->range; has_many_choices(info) && *name;) {
        int length = (int)strcspn(name, "|");
        ud_text_add(&help, "%s %.*s%c", name == info->range ? " One of:" : "", length, name,
                    name[length] ? ',' : '.');
        name += length + (name[length] != '\0');
    }
    if (info->initial && (!is_switch || starts_on))
        ud_text_add(&help, " Default: %s.", starts_on ? "on" : info->initial);
    print_wrapped(ud_text_string(&help), column);
    undula_status status = ud_text_status(&help);
    ud_text_free(&help);
    return status;
}

static undula_status print_group(const ud_option_group *group)
{
    printf("\n%s:\n", group->title);
    for (size_t i = 0; i < group->count; i++) UD_TRY(print_option(&group->options[i].info));
    return UNDULA_OK;
}

undula_status cli_print_help(const cli_command *command, const undula_options *options)
{
    printf("%s\n\nUsage: undula %s %s\n", command->summary, command->name, command->usage);
    if (command->examples) printf("\n%s", command->examples);
    if (command->first_flags) UD_TRY(print_group(command->first_flags));
    const ud_option_group *group;
    for (size_t i = 0; (group = ud_options_group(options, i)); i++)
        if (group != command->first_flags) UD_TRY(print_group(group));
    return UNDULA_OK;
}
