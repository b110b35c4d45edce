#include "cli/wave_scan.h"

#include <math.h>
#include <string.h>

#include "base/option_value.h"
#include "wave/stack.h"

bool cli_wave_is_parameter(const char *name)
{
    return ud_find_word("window|potential_frames|frame_positions|nl_kernel|pump_profile|"
                        "probe_profile|snapshots",
                        name) < 0;
}

const undula_array *cli_wave_array(const cli_call *call, const char *name)
{
    const ud_option_group *group;
    for (size_t i = 0; (group = ud_options_group(call->options, i)); i++) {
        const char *values = ud_options_values(call->options, group);
        for (const ud_option *option = group->options; option < group->options + group->count;
             option++)
            if (strcmp(option->info.name, name) == 0)
                return (const void *)(values + option->offset);
    }
    __builtin_unreachable();
}

static bool is_drive(const char *name)
{
    return strcmp(name, "pump") == 0 || strcmp(name, "probe") == 0;
}

/* How many of an option's last axes belong to one member. */
static int own_rank(const cli_wave_run *run, const char *name)
{
    return is_drive(name) ? (int)run->solver->rank : cli_wave_member_rank(run->solver);
}

static undula_status prepend_axis(undula_array *field, int64_t size, const char *name)
{
    if (field->rank == UNDULA_MAX_RANK)
        return ud_fail(UNDULA_EINVAL,
                       "with %s the field would have more than %d axes; scan fewer parameters",
                       name, UNDULA_MAX_RANK);
    memmove(field->shape + 1, field->shape, (size_t)field->rank++ * sizeof *field->shape);
    field->shape[0] = size;
    return UNDULA_OK;
}

/* An axis that the input lacks grows to suit the files. The library refuses what does not fit. */
static undula_status fit_file(cli_wave_run *run, const char *name, int input_rank)
{
    const undula_array *array = cli_wave_array(run->call, name);
    undula_array *field = &run->field;
    int own = own_rank(run, name), rank = array->rank - (strcmp(name, "potential_frames") == 0);
    for (int axis = own; axis < rank; axis++) {
        int in_field = axis - own + cli_wave_member_rank(run->solver);
        if (in_field == field->rank) UD_TRY(prepend_axis(field, 1, name));
        int64_t *size = &field->shape[field->rank - 1 - in_field];
        if (in_field >= input_rank && *size == 1 && ud_array_count(array))
            *size = (int64_t)ud_wave_extent(array, (size_t)axis);
    }
    return UNDULA_OK;
}

/* Along the field's first axis. */
static undula_status turn_list(const cli_wave_run *run, const char *name)
{
    const undula_array *list = cli_wave_array(run->call, name);
    undula_array turned = *list;
    turned.rank = cli_wave_batch_rank(run) + own_rank(run, name);
    for (int axis = 1; axis < turned.rank; axis++) turned.shape[axis] = 1;
    UD_TRY(ud_array_allocate(&turned));
    memcpy(turned.data, list->data, ud_array_count(list) * ud_dtype_bytes(list->dtype));
    return ud_options_adopt_array(run->call->options, name, &turned);
}

undula_status cli_wave_plan_batch(cli_wave_run *run)
{
    const cli_call *call = run->call;
    int input_rank = run->field.rank;
    for (size_t i = 0; i < call->array_count; i++) {
        const char *name = call->arrays[i].name;
        bool broadcasts = cli_wave_is_parameter(name) || strcmp(name, "potential_frames") == 0;
        if (call->arrays[i].path && broadcasts) UD_TRY(fit_file(run, name, input_rank));
    }
    for (size_t i = call->array_count; i-- > 0;) {
        const cli_wave_list list = {call->arrays[i].name,
                                    cli_wave_array(call, call->arrays[i].name)};
        if (call->arrays[i].path || !cli_wave_is_parameter(list.name) || !list.values->rank)
            continue;
        UD_TRY(prepend_axis(&run->field, list.values->shape[0], list.name));
        UD_TRY(turn_list(run, list.name));
        memmove(run->lists + 1, run->lists, run->list_count++ * sizeof *run->lists);
        run->lists[0] = list;
    }
    return UNDULA_OK;
}

static size_t members_from(const cli_wave_run *run, int first_axis)
{
    size_t count = 1;
    for (int axis = first_axis; axis < cli_wave_batch_rank(run); axis++)
        count *= (size_t)run->field.shape[axis];
    return count;
}

size_t cli_wave_member_count(const cli_wave_run *run)
{
    return members_from(run, 0);
}

ud_label cli_wave_list_value(const cli_wave_run *run, size_t list, size_t member)
{
    const undula_array *values = run->lists[list].values;
    size_t index = member / members_from(run, (int)list + 1) % ud_array_count(values);
    ud_label real = ud_real_label(ud_array_real(values, index)), both;
    if (!ud_dtype_is_complex(values->dtype)) return real;
    double imaginary = ud_array_imag(values, index);
    ud_format(both.text, sizeof both.text, "%s%c%sj", real.text, imaginary < 0 ? '-' : '+',
              ud_real_label(fabs(imaginary)).text);
    return both;
}
