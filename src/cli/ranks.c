#include "cli/ranks.h"

#include "base/failure.h"
#include "cli/terminal.h"
#include "runtime/ranks/link.h"

static bool were_together;

static uint64_t fingerprint_of(const cli_call *call)
{
    uint64_t fingerprint = 0;
    for (int i = 0; i < call->operand_count; i++)
        fingerprint = ud_fingerprint_text(fingerprint, call->operands[i]);
    return fingerprint;
}

undula_status cli_run_on_ranks(const cli_command *command, cli_call *call, undula_status parsed)
{
    ud_first_failure usage = {0};
    ud_failure_note(&usage, parsed);
    undula_status status = UNDULA_OK;
    if (command->create_options)
        status = ud_ranks_join_program(call->ranks, call->options, fingerprint_of(call));
    if (parsed) status = ud_failure_raise(&usage);
    were_together = call->ranks->count > 1;
    if (call->ranks->rank) cli_terminal_mute();
    cli_terminal_connect(call->options);
    if (!status && (command->runs_on_every_rank || !call->ranks->rank)) status = command->run(call);
    return ud_ranks_leave(call->ranks, status);
}

void cli_ranks_end(void)
{
    if (were_together) ud_link_stop();
}
