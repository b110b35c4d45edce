/* Shots written as Stim writes them: a row of bits for each. */
#ifndef UD_CLI_CIRCUIT_ROWS_H
#define UD_CLI_CIRCUIT_ROWS_H

#include "base/text.h"
#include "cli/circuit_answers.h"

typedef struct cli_row_streams {
    /* Either the last alone, or some of the first two, which may be one stream; others are NULL.
     * On any rank but 0, all are. */
    FILE *detectors, *logicals, *records;
    bool is_packed; /* b8, and not 01 */
    bool has_records;
} cli_row_streams;

/* For an analysis: sets the options to those of the first batch, and says so if there are more. */
undula_status cli_circuit_ask_one_batch(const cli_circuit_answers *answers, bool has_records,
                                        ud_text *explanation);

/* Draws and writes the shots in batches, so that memory does not grow with them. *first is the
 * first batch's result, but with the shots of the whole; the caller destroys it. The others add
 * their time and error to `answers`. */
undula_status cli_circuit_write_rows(cli_circuit_answers *answers, const cli_row_streams *to,
                                     undula_circuit_result **first);

#endif
