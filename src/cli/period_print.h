/* The result of a period search, for a reader. Each of the first three fits ud_batch_client's
 * `describe`, with the cli_call as its context. */
#ifndef UD_CLI_PERIOD_PRINT_H
#define UD_CLI_PERIOD_PRINT_H

#include "cli/command.h"
#include "period/batch/batch_rows.h"

void cli_period_as_table(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                         ud_text *out);
void cli_period_as_line(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                        ud_text *out);
void cli_period_as_json(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                        ud_text *out);

/* Whether the user said how short a period to search. */
bool cli_period_chose_shortest(const undula_options *options);

/* Errors stay on the stream, for ud_output_close to report. */
undula_status cli_period_write_spectrum(FILE *stream, const undula_periodogram *periodogram);

#endif
