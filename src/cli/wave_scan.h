/* The batch of a run: the axes of the lists, in the order given, then those of the files. */
#ifndef UD_CLI_WAVE_SCAN_H
#define UD_CLI_WAVE_SCAN_H

#include "cli/wave_run.h"

/* Whether an array option is broadcast over the field, so that a list of its values is a scan. */
bool cli_wave_is_parameter(const char *name);
const undula_array *cli_wave_array(const cli_call *call, const char *name);

/* Puts the batch's axes before run->field's, which are the input's, and turns each list in the
 * options along its own axis. */
undula_status cli_wave_plan_batch(cli_wave_run *run);

size_t cli_wave_member_count(const cli_wave_run *run);
/* A list's value for a member, which counts through the batch in C order. */
ud_label cli_wave_list_value(const cli_wave_run *run, size_t list, size_t member);

#endif
