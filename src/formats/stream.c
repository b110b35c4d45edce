#include "formats/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

#define GZIP_MAGIC "\x1f\x8b"
/* Tables shrink some tenfold, and a file made to fill the disk a thousandfold. */
#define MOST_EXPANSION 200
#define SURELY_HARMLESS_BYTES ((uint64_t)16 << 20)

typedef struct ud_gzip {
    z_stream state;
    bool between_members;
    unsigned char packed[];
} ud_gzip;

undula_status ud_stream_open(const char *path, ud_stream *stream)
{
    *stream = (ud_stream){.source = ud_input_name(path)};
    UD_TRY(ud_input_open(path, &stream->file));
    if (stream->file != stdin) setvbuf(stream->file, NULL, _IONBF, 0);
    struct stat about;
    if (fstat(fileno(stream->file), &about) == 0 && S_ISREG(about.st_mode))
        stream->file_bytes = (uint64_t)about.st_size;
    return UNDULA_OK;
}

static undula_status read_plain(ud_stream *stream, void *bytes, size_t size, size_t *got)
{
    *got = feof(stream->file) ? 0 : fread(bytes, 1, size, stream->file);
    stream->taken += *got;
    if (!ferror(stream->file)) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s: cannot read it: %s", stream->source, strerror(errno));
}

enum { PACKED_BYTES = 1 << 16 };

static undula_status start_gzip(ud_stream *stream, const char *head, size_t length)
{
    ud_gzip *gzip = ud_alloc(sizeof *gzip + UD_MAX(length, PACKED_BYTES), 1);
    if (!gzip) return UNDULA_ENOMEM;
    memcpy(gzip->packed, head, length);
    gzip->state = (z_stream){.next_in = gzip->packed, .avail_in = (uInt)length};
    gzip->between_members = false;
    if (inflateInit2(&gzip->state, MAX_WBITS + 16) != Z_OK) {
        ud_free(gzip);
        return ud_fail(UNDULA_ENOMEM, "out of memory: could not unpack %s", stream->source);
    }
    stream->gzip = gzip;
    return UNDULA_OK;
}

static undula_status inflate_some(ud_stream *stream)
{
    ud_gzip *gzip = stream->gzip;
    z_stream *state = &gzip->state;
    if (gzip->between_members && !*state->next_in) { /* tapes and some archivers pad with zeros */
        state->next_in++;
        state->avail_in--;
        return UNDULA_OK;
    }
    if (gzip->between_members) inflateReset(state);
    int outcome = inflate(state, Z_NO_FLUSH);
    gzip->between_members = outcome == Z_STREAM_END;
    if (outcome == Z_OK || outcome == Z_STREAM_END) return UNDULA_OK;
    if (outcome == Z_MEM_ERROR)
        return ud_fail(UNDULA_ENOMEM, "out of memory: could not unpack %s", stream->source);
    return ud_fail(UNDULA_EINVAL, "%s: its gzip data are damaged (%s); fetch it again",
                   stream->source, state->msg ? state->msg : "no reason given");
}

static undula_status read_gzip(ud_stream *stream, void *bytes, size_t size, size_t *got)
{
    z_stream *state = &stream->gzip->state;
    state->next_out = bytes;
    state->avail_out = (uInt)size;
    while (state->avail_out) {
        if (!state->avail_in) {
            UD_TRY(read_plain(stream, stream->gzip->packed, PACKED_BYTES, got));
            state->next_in = stream->gzip->packed;
            state->avail_in = (uInt)*got;
        }
        if (!state->avail_in && stream->gzip->between_members) break;
        if (!state->avail_in)
            return ud_fail(UNDULA_EINVAL, "%s: its gzip data are cut short; fetch it again",
                           stream->source);
        UD_TRY(inflate_some(stream));
    }
    *got = size - state->avail_out;
    stream->unpacked += *got;
    if (stream->unpacked <= UD_MAX(SURELY_HARMLESS_BYTES, MOST_EXPANSION * stream->taken))
        return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT,
                   "%s unpacks to over %d times its size, unlike a table of measurements; if it "
                   "is one, unpack it first",
                   stream->source, MOST_EXPANSION);
}

undula_status ud_stream_read(ud_stream *stream, char *bytes, size_t size, size_t *got)
{
    if (!stream->gzip) {
        bool at_start = stream->taken == 0;
        UD_TRY(read_plain(stream, bytes, size, got));
        if (!at_start || *got < 2 || memcmp(bytes, GZIP_MAGIC, 2) != 0) return UNDULA_OK;
        UD_TRY(start_gzip(stream, bytes, *got));
    }
    return read_gzip(stream, bytes, size, got);
}

double ud_stream_progress(const ud_stream *stream)
{
    if (!stream->file_bytes || stream->taken > stream->file_bytes) return 0;
    return (double)stream->taken / (double)stream->file_bytes;
}

void ud_stream_close(ud_stream *stream)
{
    if (stream->gzip) inflateEnd(&stream->gzip->state);
    ud_free(stream->gzip);
    ud_input_close(stream->file);
    *stream = (ud_stream){0};
}
