/* The flags of `undula circuit`, and what they ask for together. */
#ifndef UD_CLI_CIRCUIT_REQUEST_H
#define UD_CLI_CIRCUIT_REQUEST_H

#include "circuit/settings.h"
#include "cli/command.h"

typedef struct cli_circuit_flags {
    const char *observable, *input, *amplitudes, *plot, *save_detectors, *save_logicals,
        *save_records;
    int format;
} cli_circuit_flags;

extern const ud_option_group cli_circuit_flag_group;

enum { STATE_FILE, PLOT_FILE, DETECTORS_FILE, LOGICALS_FILE, RECORDS_FILE, FILE_COUNT };

typedef struct cli_circuit_request {
    const cli_call *call;
    const cli_circuit_flags *given;
    const ud_circuit_settings *settings;
    const char *paths[FILE_COUNT]; /* NULL if not given, or for logicals that join the detectors */
    bool wants_state, wants_outcomes_or_values;
    bool wants_rows, is_packed;
} cli_circuit_request;

/* Refuses flags that contradict each other, and outputs that would replace an input. */
undula_status cli_circuit_request_read(const cli_call *call, cli_circuit_request *request);

#endif
