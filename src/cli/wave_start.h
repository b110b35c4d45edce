/* The field that a run starts from: a file, a Gaussian, or an empty cavity. */
#ifndef UD_CLI_WAVE_START_H
#define UD_CLI_WAVE_START_H

#include "cli/wave_run.h"
#include "formats/npy.h"

typedef struct cli_wave_start_flags {
    const char *input;
    double waist, duration;
    int64_t nx, ny, nz;
    bool ground_state;
} cli_wave_start_flags;

extern const ud_option_group cli_wave_start_options;

/* Start it as {0}. */
typedef struct cli_wave_start {
    const cli_wave_start_flags *flags;
    ud_npy_file file;
    undula_array array;
} cli_wave_start;

/* Checks the flags, and finds the array's dtype and shape. Close it after a failure too. */
undula_status cli_wave_start_open(const cli_wave_run *run, cli_wave_start *start);
/* Gives the array its values. */
undula_status cli_wave_start_fill(const cli_wave_run *run, cli_wave_start *start);
void cli_wave_start_close(cli_wave_start *start);

#endif
