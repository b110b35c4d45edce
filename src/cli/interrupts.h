/* Ctrl-C and its like. They end the process at once, by the signal itself, but first clear the
 * progress bar and remove the drafts of outputs, which on some file systems have names. */
#ifndef UD_CLI_INTERRUPTS_H
#define UD_CLI_INTERRUPTS_H

#include <stdbool.h>

void cli_interrupts_catch(void);
void cli_interrupts_remove(const char *draft);
/* A literal for standard error, should a signal end the program. */
void cli_interrupts_say(const char *line);

/* From here on, the first only asks the run to stop, so that it can save itself. */
void cli_interrupts_defer(void);
bool cli_is_interrupted(void);
/* Ends the process if one was deferred. */
void cli_interrupts_deliver(void);

#endif
