/* The files that a command writes. */
#ifndef UD_CLI_OUTPUTS_H
#define UD_CLI_OUTPUTS_H

#include "base/file.h"

/* A path that was not given is NULL, here and below. */
undula_status cli_check_plot_name(const char *path);
undula_status cli_check_outputs_differ(const char *const *flags, const char *const *paths,
                                       size_t count);

/* As ud_output_open, with a draft that does not outlive Ctrl-C. */
undula_status cli_output_open(const char *path, ud_output *output);

/* As ud_output_close, but if one could not be written, none is published. */
undula_status cli_outputs_close(ud_output *outputs, size_t count, undula_status status);

#endif
