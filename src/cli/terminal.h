/* What goes to standard error while a command runs: notices and the progress bar. */
#ifndef UD_CLI_TERMINAL_H
#define UD_CLI_TERMINAL_H

#include "base/status.h"

void cli_terminal_connect(undula_options *options);
/* Lets Ctrl-C cancel the library's call before it ends the process. */
void cli_terminal_stop_gently(undula_options *options);
/* Makes the library's next calls stand for this stretch of the bar. */
void cli_terminal_narrow(double start, double width);
void cli_terminal_clear(void); /* safe in a signal handler */

/* For a rank that leaves the talking to another: no results, notices or errors. */
void cli_terminal_mute(void);
bool cli_terminal_is_muted(void);

#endif
