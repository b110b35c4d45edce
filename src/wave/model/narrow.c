/* The model of some of a batch's members. */
#include <string.h>

#include "base/memory.h"
#include "wave/model/model.h"

static void *copy_of(const void *items, size_t first, size_t count, size_t size)
{
    void *copy = ud_alloc(count, size);
    return copy ? memcpy(copy, (const char *)items + first * size, count * size) : NULL;
}

/* Leaves in `stack`, which has no planes yet, those of `whole` that the members use. Each member
 * has `count` numbers of planes at `offset`. */
static undula_status keep_used(const ud_wave_stack *whole, ud_wave_equation *equation,
                               size_t offset, size_t count, ud_wave_stack *stack)
{
    if (!whole->count) return UNDULA_OK;
    size_t most = UD_MIN(whole->count, equation->shape.members * count);
    stack->planes = ud_alloc(most, sizeof *stack->planes);
    uint32_t *after = stack->planes ? ud_alloc_zeroed(whole->count, sizeof *after) : NULL;
    if (!after) return UNDULA_ENOMEM;
    for (size_t i = 0; i < equation->shape.members; i++) {
        uint32_t *numbers = (void *)((char *)&equation->members[i] + offset);
        for (uint32_t *number = numbers; number < numbers + count; number++) {
            if (*number == UD_WAVE_NO_PLANE) continue;
            if (!after[*number]) {
                stack->planes[stack->count++] = whole->planes[*number];
                after[*number] = (uint32_t)stack->count;
            }
            *number = after[*number] - 1;
        }
    }
    ud_free(after);
    return UNDULA_OK;
}

undula_status ud_wave_model_narrow(const ud_wave_model *whole, ud_wave_range range,
                                   const undula_array *out, ud_wave_model *part)
{
    *part = *whole;
    part->borrows_tables = true;
    part->whole = *out;
    memset(part->norms, 0, sizeof part->norms); /* they are in the input's scales */
    ud_wave_equation *equation = &part->equation;
    ud_wave_shape *shape = &equation->shape;
    ud_wave_stack *potential = &part->potential.stack;
    equation->maps = equation->drives = (ud_wave_stack){0};
    potential->count = 0;
    potential->planes = NULL;

    shape->members = range.count;
    part->input.count = ud_wave_plane_count(shape);
    part->input.planes = copy_of(whole->input.planes, range.first * shape->components,
                                 part->input.count, sizeof *part->input.planes);
    equation->members =
        copy_of(whole->equation.members, range.first, range.count, sizeof *equation->members);
    if (!part->input.planes || !equation->members) return UNDULA_ENOMEM;
    UD_TRY(keep_used(&whole->equation.maps, equation, offsetof(ud_wave_member, map),
                     UD_WAVE_MAPPABLE, &equation->maps));
    UD_TRY(keep_used(&whole->equation.drives, equation, offsetof(ud_wave_member, drive),
                     UD_WAVE_DRIVES, &equation->drives));
    UD_TRY(keep_used(&whole->potential.stack, equation, offsetof(ud_wave_member, potential),
                     UD_WAVE_COMPONENTS, potential));
    shape->map_planes = equation->maps.count;
    shape->drive_planes = equation->drives.count;
    shape->potential_planes = potential->count;
    return UNDULA_OK;
}
