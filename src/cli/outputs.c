#include "cli/outputs.h"

#include <string.h>

#include "base/option_value.h"
#include "cli/interrupts.h"

undula_status cli_check_plot_name(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot || ud_find_word("png|pdf|jpg|jpeg|eps|ps|gif", dot + 1) < 0) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "--plot writes SVG, and %s is named as something else; end it in .svg", path);
}

undula_status cli_check_outputs_differ(const char *const *flags, const char *const *paths,
                                       size_t count)
{
    for (size_t k = 0; k < count; k++)
        for (size_t earlier = 0; earlier < k; earlier++)
            if (ud_same_file(paths[earlier], paths[k]))
                return ud_fail(UNDULA_EINVAL, "%s and %s both name %s; give each its own file",
                               flags[earlier], flags[k], paths[k]);
    return UNDULA_OK;
}

undula_status cli_output_open(const char *path, ud_output *output)
{
    UD_TRY(ud_output_open(path, output));
    if (output->draft) cli_interrupts_remove(output->draft);
    return UNDULA_OK;
}

undula_status cli_outputs_close(ud_output *outputs, size_t count, undula_status status)
{
    for (ud_output *output = outputs; output < outputs + count && !status; output++)
        if (output->stream && !ud_flush(output->stream))
            status = ud_output_close(output, UNDULA_OK);
    for (size_t i = 0; i < count; i++) status = ud_output_close(&outputs[i], status);
    return status;
}
