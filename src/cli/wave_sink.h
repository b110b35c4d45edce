/* Writes the fields of a scan to their files piece by piece, so that none of it need be held. */
#ifndef UD_CLI_WAVE_SINK_H
#define UD_CLI_WAVE_SINK_H

#include "cli/wave_run.h"
#include "wave/scan/errand.h"

typedef struct cli_wave_sink {
    const cli_wave_run *run;
    const ud_output *field, *snapshots; /* either may be zeroed */
    bool keeps_first_member;

    undula_array first_member;
    off_t field_at, snapshots_at; /* where the values start; 0 until the first have come */
} cli_wave_sink;

/* Gives the errand this sink, unless a file can be written only in order. */
void cli_wave_sink_offer(cli_wave_sink *sink, ud_wave_errand *errand);

#endif
