/* A command under mpirun. Ranks that were given the same one run it together, and rank 0 speaks. */
#ifndef UD_CLI_RANKS_H
#define UD_CLI_RANKS_H

#include "cli/command.h"

/* `parsed` is how reading the arguments went. */
undula_status cli_run_on_ranks(const cli_command *command, cli_call *call, undula_status parsed);
/* After the last word, since the launcher kills all ranks as soon as one exits with a failure. */
void cli_ranks_end(void);

#endif
