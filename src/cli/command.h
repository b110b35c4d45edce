/* What a subcommand is, and what it is given. */
#ifndef UD_CLI_COMMAND_H
#define UD_CLI_COMMAND_H

#include <jansson.h>

#include "base/file.h"
#include "base/options.h"
#include "runtime/ranks/ranks.h"

/* A flag of type ARRAY, as it was given. */
typedef struct cli_array_flag {
    const char *name; /* the option's own */
    const char *path; /* NULL for numbers */
} cli_array_flag;

/* A flag of type TEXT, likewise. */
typedef struct cli_text_flag {
    const char *name, *value;
} cli_text_flag;

typedef struct cli_call {
    /* The library's options and the command's own flags, parsed, with the progress bar and
     * notices connected. A flag of type ARRAY takes numbers or the path of a .npy file. */
    undula_options *options;
    char **operands;
    int operand_count;
    cli_array_flag *arrays; /* in the order given; a repeated flag counts where it last stood */
    size_t array_count, array_capacity;
    cli_text_flag *texts; /* all of them, for flags that may be repeated */
    size_t text_count, text_capacity;
    bool json, explain;
    const char *output; /* --output, or NULL */
    ud_ranks *ranks;    /* those that run this command together; only rank 0 prints and writes */
} cli_call;

typedef struct cli_command {
    const char *name;
    const char *summary;               /* one line */
    const char *usage;                 /* what follows the name */
    const char *examples;              /* lines, or NULL */
    const char *output_help;           /* what --output writes; NULL if the command has none */
    ud_options_factory create_options; /* or NULL */
    const ud_option_group *first_flags, *flags; /* its own, round the library's; or NULL */
    bool runs_on_every_rank;                    /* or else on rank 0 alone */
    /* A failure's message is printed by the caller, and its status sets the exit status. */
    undula_status (*run)(const cli_call *call);
} cli_command;

/* Where results are printed: standard output, or standard error when "--output -" has taken it.
 * Clears the progress bar. On any rank but 0, it leads nowhere. */
FILE *cli_results(const cli_call *call);

/* Does the same for another flag's "-". */
void cli_take_standard_output(void);

/* Fails if anything that was printed on standard output is lost. */
undula_status cli_flush_results(void);

/* Prints text that may hold a user's names, with control characters other than tabs and line feeds,
 * and bytes that are not UTF-8, as \xNN. */
void cli_print_plainly(FILE *stream, const char *text);

/* Prints undula_last_error(), for a failure that the command goes on from. */
void cli_print_error(void);

/* JSON values from anything: bytes that are not UTF-8 become U+FFFD; NaN and infinities, null. */
json_t *cli_json_text(const char *text);
json_t *cli_json_real(double value);
json_t *cli_json_words(const char *words, const char *between); /* an array */

/* Prints an object as one line and releases it. NULL, from a failed allocation, is an error. */
undula_status cli_print_json(const cli_call *call, json_t *object);

/* Adds the report's fields to an object. On failure it releases that, and gives NULL. */
json_t *cli_json_with_report(const cli_call *call, json_t *object, const undula_report *report);

/* Ends a result. With --json, pass its object: this adds the report's fields, prints one line and
 * releases it. Without, pass NULL: this prints the backend and time. Both honour --explain. */
undula_status cli_print_result(const cli_call *call, json_t *object, const undula_report *report);

#endif
