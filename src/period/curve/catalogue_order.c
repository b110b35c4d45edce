/* One pass deals the points into groups of curves that fit in memory; a second sorts each group. */
#include "period/curve/catalogue_order.h"

#include "base/memory.h"

#define FEWEST_WAITING 64

/* A run of curves with at most a window of points between them, or a single curve. */
typedef struct group {
    size_t first_curve;
    uint64_t dealt; /* where its next point goes */
    size_t waiting;
} group;

typedef struct ordering {
    const uint64_t *starts;
    size_t curves, window;
    ud_monitor *monitor;
    group *groups;            /* and one more, that marks the end */
    size_t group_count, room; /* for each group's waiting points */
    uint32_t *place;          /* of each curve: its group, and later its next point's place there */
    ud_point *in, *out;
    ud_spool ordered;
} ordering;

static undula_status form_groups(ordering *o)
{
    for (size_t k = 0, capacity = 0; k <= o->curves; k++) {
        bool fits = k && k < o->curves &&
                    o->starts[k + 1] - o->groups[o->group_count - 1].dealt <= o->window;
        if (!fits) {
            UD_TRY(ud_grow((void *)&o->groups, &capacity, o->group_count + 1, sizeof *o->groups));
            o->groups[o->group_count++] = (group){.first_curve = k, .dealt = o->starts[k]};
        }
        o->place[k] = (uint32_t)o->group_count - 1;
    }
    o->group_count--;
    o->room = UD_MAX(o->window / UD_MAX(o->group_count, 1), FEWEST_WAITING);
    return UNDULA_OK;
}

static undula_status flush(ordering *o, size_t index)
{
    group *g = &o->groups[index];
    UD_TRY(ud_spool_write(&o->ordered, g->dealt * sizeof(ud_point), o->out + index * o->room,
                          g->waiting * sizeof(ud_point)));
    g->dealt += g->waiting;
    g->waiting = 0;
    return UNDULA_OK;
}

static undula_status deal(ordering *o, const ud_spool *points)
{
    uint64_t total = o->starts[o->curves];
    for (uint64_t done = 0; done < total; done += o->window) {
        size_t count = UD_MIN(o->window, total - done);
        UD_TRY(ud_spool_read(points, done * sizeof(ud_point), o->in, count * sizeof(ud_point)));
        for (size_t j = 0; j < count; j++) {
            size_t index = o->place[o->in[j].curve];
            o->out[index * o->room + o->groups[index].waiting++] = o->in[j];
            if (o->groups[index].waiting == o->room) UD_TRY(flush(o, index));
        }
        UD_TRY(ud_progress(o->monitor, 1));
    }
    for (size_t index = 0; index < o->group_count; index++) UD_TRY(flush(o, index));
    return UNDULA_OK;
}

static undula_status sort_group(ordering *o, size_t index)
{
    size_t first = o->groups[index].first_curve, end = o->groups[index + 1].first_curve;
    if (end - first == 1) return UNDULA_OK;
    uint64_t start = o->starts[first];
    size_t count = o->starts[end] - start;
    UD_TRY(ud_spool_read(&o->ordered, start * sizeof(ud_point), o->in, count * sizeof(ud_point)));
    for (size_t k = first; k < end; k++) o->place[k] = (uint32_t)(o->starts[k] - start);
    for (size_t j = 0; j < count; j++) o->out[o->place[o->in[j].curve]++] = o->in[j];
    UD_TRY(ud_spool_write(&o->ordered, start * sizeof(ud_point), o->out, count * sizeof(ud_point)));
    return ud_progress(o->monitor, 1);
}

static undula_status order(ordering *o, const ud_spool *points)
{
    o->place = ud_alloc(o->curves + 1, sizeof *o->place);
    if (!o->place) return UNDULA_ENOMEM;
    UD_TRY(form_groups(o));
    o->in = ud_alloc(o->window, sizeof *o->in);
    o->out = ud_alloc(UD_MAX(o->window, o->group_count * o->room), sizeof *o->out);
    if (!o->in || !o->out) return UNDULA_ENOMEM;
    UD_TRY(deal(o, points));
    for (size_t index = 0; index < o->group_count; index++) UD_TRY(sort_group(o, index));
    return UNDULA_OK;
}

undula_status ud_catalogue_order(ud_spool *points, const uint64_t *starts, size_t curves,
                                 size_t window, ud_monitor *monitor)
{
    ordering o = {.starts = starts, .curves = curves, .window = window, .monitor = monitor};
    undula_status status = order(&o, points);
    ud_spool_free(points);
    *points = o.ordered;
    ud_free(o.groups);
    ud_free(o.place);
    ud_free(o.in);
    ud_free(o.out);
    return status;
}
