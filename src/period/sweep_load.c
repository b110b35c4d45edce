#include "period/sweep_load.h"

#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

#define FAIR_BYTES ((size_t)32 << 20)
#define MOST_POINTS ((size_t)1 << 30)
#define TABLE_UNIT 16
#define POINTS_PER_THREAD 8192

typedef struct packing {
    const ud_sweep *sweep;
    const ud_sweep_load *load;
    size_t points, table_bytes;
    u64 *times;
    char *records, *tables;
    atomic_size_t failed; /* a span whose curve could not be filled in, or SIZE_MAX */
} packing;

static bool starts_curve(const ud_span *spans, size_t i)
{
    return i == 0 || spans[i].result != spans[i - 1].result;
}

static bool starts_table(const ud_span *spans, size_t i)
{
    return spans[i].table && (i == 0 || spans[i].table != spans[i - 1].table);
}

static size_t packed_bytes(const packing *p)
{
    return p->points * (sizeof(u64) + p->sweep->record_bytes) + p->table_bytes;
}

static undula_status lay_out(packing *p, ud_sweep_load *load, size_t count, size_t fair_bytes)
{
    const ud_span *spans = load->spans;
    ud_span_place place = {0};
    size_t capacity = 0;
    for (size_t i = 0; i < count; load->count = ++i) {
        if (starts_curve(spans, i)) {
            if (i && packed_bytes(p) >= fair_bytes) break;
            place.first_point = (u32)p->points;
            p->points += ud_round_up(spans[i].result->curve->info.count, UD_POINT_PADDING);
        }
        if (starts_table(spans, i)) {
            place.table_offset = (u32)(p->table_bytes / TABLE_UNIT);
            p->table_bytes += ud_round_up(spans[i].table_bytes, TABLE_UNIT);
        }
        UD_TRY(ud_grow(&load->places, &capacity, i + 1, sizeof place));
        load->places[i] = place;
    }
    if (p->points > MOST_POINTS || p->table_bytes / TABLE_UNIT > MOST_POINTS)
        return ud_fail(UNDULA_EUNSUPPORTED, "a device takes at most %zu points", MOST_POINTS);
    return UNDULA_OK;
}

static undula_status pack_span(const packing *p, size_t i)
{
    const ud_span *spans = p->load->spans;
    ud_span_place place = p->load->places[i];
    if (starts_table(spans, i))
        memcpy(p->tables + (size_t)place.table_offset * TABLE_UNIT, spans[i].table,
               spans[i].table_bytes);
    if (!starts_curve(spans, i)) return UNDULA_OK;

    const undula_light_curve *curve = spans[i].result->curve;
    u64 *times = p->times + place.first_point;
    double unit = ud_fixed_unit(curve->info.baseline);
    for (size_t j = 0; j < curve->info.count; j++)
        times[j] = ud_fixed_time(curve->info.time[j] - curve->first_time, unit);
    return p->sweep->fill(p->sweep->context, &spans[i], times,
                          p->records + place.first_point * p->sweep->record_bytes);
}

static void pack_task(void *context, size_t i, int worker)
{
    (void)worker;
    packing *p = context;
    if (pack_span(p, i)) atomic_store(&p->failed, i);
}

static undula_status pack(const ud_job *job, packing *p, ud_sweep_load *load)
{
    size_t threads = UD_MIN((size_t)job->threads, p->points / POINTS_PER_THREAD + 1);
    ud_parallel_for((int)UD_MIN(threads, load->count), load->count, pack_task, p);
    size_t failed = atomic_load(&p->failed);
    if (failed != SIZE_MAX) {
        UD_TRY(pack_span(p, failed)); /* again, for its message on this thread */
        return ud_fail(UNDULA_ENOMEM, "there was no memory to prepare a curve for the device");
    }
    size_t record_bytes = UD_MAX(p->points * p->sweep->record_bytes, TABLE_UNIT);
    UD_TRY(ud_buffer_upload(job->device, p->times, p->points * sizeof(u64), &load->times));
    UD_TRY(ud_buffer_upload(job->device, p->records, record_bytes, &load->records));
    if (!p->sweep->has_tables) return UNDULA_OK;
    return ud_buffer_upload(job->device, p->tables, p->table_bytes + TABLE_UNIT, &load->tables);
}

undula_status ud_sweep_upload(ud_job *job, const ud_sweep *sweep, const ud_span *spans,
                              size_t count, ud_sweep_load *load)
{
    *load = (ud_sweep_load){.spans = spans};
    packing p = {.sweep = sweep, .load = load, .failed = SIZE_MAX};
    uint64_t largest = ud_device_traits_of(job->device)->max_buffer_bytes;
    UD_TRY(lay_out(&p, load, count, UD_MIN(FAIR_BYTES, largest / 8)));
    double bytes = (double)packed_bytes(&p);
    UD_TRY(ud_job_reserve(job, bytes, bytes, "the light curve", "bin it or split it"));

    p.times = ud_alloc_zeroed(packed_bytes(&p) + TABLE_UNIT, 1);
    if (!p.times) return UNDULA_ENOMEM;
    p.records = (char *)(p.times + p.points);
    p.tables = p.records + p.points * sweep->record_bytes;
    undula_status status = pack(job, &p, load);
    ud_free(p.times);
    return status;
}

void ud_sweep_unload(ud_sweep_load *load)
{
    ud_free(load->places);
    ud_buffer_destroy(load->times);
    ud_buffer_destroy(load->records);
    ud_buffer_destroy(load->tables);
    *load = (ud_sweep_load){0};
}
