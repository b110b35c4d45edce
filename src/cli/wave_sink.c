#include "cli/wave_sink.h"

#include <errno.h>
#include <string.h>

#include "cli/wave_scan.h"
#include "formats/npy.h"

static off_t begin(FILE *stream, const undula_array *whole)
{
    if (!stream) return -1;
    ud_npy_write_header(stream, whole);
    return ftello(stream);
}

static void write_headers(cli_wave_sink *sink)
{
    const undula_array *field = &sink->run->field;
    sink->field_at = begin(sink->field->stream, field);
    if (!sink->snapshots->stream) return;
    int64_t rows = (int64_t)ud_array_count(cli_wave_array(sink->run->call, "snapshots"));
    undula_array snapshots = {NULL, field->dtype, field->rank + 1, {rows}};
    memcpy(snapshots.shape + 1, field->shape, (size_t)field->rank * sizeof *field->shape);
    sink->snapshots_at = begin(sink->snapshots->stream, &snapshots);
}

static undula_status write_at(const ud_output *output, off_t at, const void *data, size_t bytes)
{
    if (!output->stream || (fseeko(output->stream, at, SEEK_SET) == 0 &&
                            fwrite(data, 1, bytes, output->stream) == bytes))
        return UNDULA_OK;
    return ud_fail(UNDULA_EFAILED, "cannot write %s: %s", output->path, strerror(errno));
}

static undula_status take(void *context, size_t row, size_t first, const undula_array *fields)
{
    cli_wave_sink *sink = context;
    size_t bytes = ud_array_count(fields) * ud_dtype_bytes(fields->dtype);
    size_t member_bytes = bytes / (size_t)fields->shape[0];
    if (!sink->field_at) write_headers(sink);
    if (row != UD_WAVE_FINAL_FIELD) {
        size_t before = (row * cli_wave_member_count(sink->run) + first) * member_bytes;
        return write_at(sink->snapshots, sink->snapshots_at + (off_t)before, fields->data, bytes);
    }
    if (first == 0 && sink->keeps_first_member && !sink->first_member.data) {
        sink->first_member = *fields;
        sink->first_member.shape[0] = 1;
        sink->first_member.data = NULL;
        UD_TRY(ud_array_allocate(&sink->first_member));
        memcpy(sink->first_member.data, fields->data, member_bytes);
    }
    return write_at(sink->field, sink->field_at + (off_t)(first * member_bytes), fields->data,
                    bytes);
}

static bool can_seek(const ud_output *output)
{
    return !output->stream || output->draft;
}

void cli_wave_sink_offer(cli_wave_sink *sink, ud_wave_errand *errand)
{
    if (!can_seek(sink->field) || !can_seek(sink->snapshots)) return;
    errand->sink = take;
    errand->sink_context = sink;
}
