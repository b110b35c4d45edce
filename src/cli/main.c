/* undula: picks the command, and turns its status into the exit status. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/arguments.h"
#include "cli/interrupts.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

extern const cli_command cli_period_command, cli_wave_command, cli_circuit_command,
    cli_devices_command, cli_methods_command, cli_verify_command, cli_tune_command;

static const cli_command *const commands[] = {
    &cli_period_command,  &cli_wave_command,   &cli_circuit_command, &cli_devices_command,
    &cli_methods_command, &cli_verify_command, &cli_tune_command};

static int exit_status(undula_status status)
{
    switch (status) {
    case UNDULA_OK: return 0;
    case UNDULA_EINVAL: return 2;
    case UNDULA_EBACKEND:
    case UNDULA_EUNSUPPORTED: return 3;
    case UNDULA_ELIMIT:
    case UNDULA_ENOMEM: return 4;
    default: return 1;
    }
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static void print_overview(FILE *stream)
{
    fputs("Usage: undula COMMAND [OPTIONS]\n\nCommands:\n", stream);
    for (size_t i = 0; i < UD_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`undula COMMAND --help` lists a command's options; `undula --version` gives the "
          "version.\n"
          "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 backend unavailable, 4 over a "
          "limit.\n",
          stream);
}

static undula_status run_command(const cli_command *command, char **arguments, int count)
{
    bool help = false;
    for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++)
        help |= asks_for_help(arguments[i]);

    ud_ranks ranks = UD_ALONE;
    cli_call call = {.ranks = &ranks};
    undula_status status = cli_options_create(command, &call.options);
    if (!status && help)
        status = cli_print_help(command, call.options);
    else if (!status)
        status = cli_run_on_ranks(command, &call, cli_parse(arguments, count, &call));
    ud_free(call.arrays);
    ud_free(call.texts);
    undula_options_destroy(call.options);
    return status;
}

static undula_status dispatch(char **arguments, int count)
{
    const char *name = arguments[0];
    for (size_t i = 0; i < UD_COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return run_command(commands[i], arguments + 1, count - 1);
    if (strcmp(name, "--version") == 0)
        printf("undula %s\n", undula_version());
    else if (asks_for_help(name) || strcmp(name, "help") == 0)
        print_overview(stdout);
    else
        return ud_fail(UNDULA_EINVAL, "'%s' is not a command; `undula --help` lists them",
                       ud_quoted(name).text);
    return UNDULA_OK;
}

/* Or the first file to be opened would take a closed one's number, and get what is printed.
 * Reading standard input or writing standard output still fails. */
static void fill_closed_streams(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            (void)!open("/dev/null", number == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    if (argc < 2) {
        print_overview(stderr);
        return exit_status(UNDULA_EINVAL);
    }
    cli_interrupts_catch();
    undula_status status = dispatch(argv + 1, argc - 1);
    cli_terminal_clear();
    if (!status) status = cli_flush_results();
    if (status) cli_print_error();
    cli_ranks_end();
    cli_interrupts_deliver();
    return exit_status(status);
}
