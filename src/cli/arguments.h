/* From a command's arguments to its options, and the help that describes them. */
#ifndef UD_CLI_ARGUMENTS_H
#define UD_CLI_ARGUMENTS_H

#include "cli/command.h"

/* The library's options for the command, with the command line's own added. */
undula_status cli_options_create(const cli_command *command, undula_options **out);

/* Fills `call`, whose options exist already. Its operands are moved to the front of `arguments`. */
undula_status cli_parse(char **arguments, int count, cli_call *call);

undula_status cli_print_help(const cli_command *command, const undula_options *options);

#endif
