/* The results of `undula wave`, as text, JSON and CSV. */
#ifndef UD_CLI_WAVE_PRINT_H
#define UD_CLI_WAVE_PRINT_H

#include "base/shard.h"
#include "cli/wave_run.h"

/* The library's name for one of run->measures. */
const char *cli_wave_measure_name(size_t measure);

undula_status cli_wave_print(const cli_wave_run *run);

/* A row for each position, member and component. */
void cli_wave_write_measures(FILE *stream, const cli_wave_run *run);
undula_status cli_wave_print_shard(const cli_wave_run *run, ud_shard shard, const char *journal);

#endif
