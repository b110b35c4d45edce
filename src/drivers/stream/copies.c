/* Copies through page-locked memory. A write waits only if both halves are still in use. */
#include "drivers/stream/stream.h"

enum { HALF_BYTES = 4 << 20, ALIGNMENT = 256 };

static undula_status acquire(ud_stream *own)
{
    UD_TRY(UD_GPU(gpu_stream_create, &own->stream, GPU_STREAM_FLAGS));
    for (int half = 0; half < 2; half++)
        UD_TRY(UD_GPU(gpu_event_create, &own->staging.idle[half], GPU_EVENT_UNTIMED));
    return UD_GPU(gpu_host_allocate, (void **)&own->staging.memory, 2 * (size_t)HALF_BYTES, 0);
}

undula_status ud_stream_open(ud_stream *stream)
{
    undula_status status = acquire(stream);
    if (status) ud_stream_close(stream);
    return status;
}

void ud_stream_close(ud_stream *stream)
{
    if (stream->staging.memory) gpu_host_free(stream->staging.memory);
    for (int half = 0; half < 2; half++)
        if (stream->staging.idle[half]) gpu_event_destroy(stream->staging.idle[half]);
    if (stream->stream) gpu_stream_destroy(stream->stream);
    *stream = (ud_stream){0};
}

static char *half_of(const ud_stream *own, size_t half)
{
    return own->staging.memory + half % 2 * HALF_BYTES;
}

static undula_status change_halves(ud_stream *own)
{
    ud_stream_staging *staging = &own->staging;
    UD_TRY(UD_GPU(gpu_event_record, staging->idle[staging->half], own->stream));
    UD_TRY(UD_GPU(gpu_event_wait, staging->idle[!staging->half]));
    staging->half = !staging->half;
    staging->used = 0;
    return UNDULA_OK;
}

undula_status ud_stream_write(void *context, void *buffer, size_t at, const void *from,
                              size_t bytes)
{
    ud_stream *own = context;
    ud_stream_staging *staging = &own->staging;
    for (size_t done = 0, piece; done < bytes; done += piece) {
        if (staging->used == HALF_BYTES) UD_TRY(change_halves(own));
        piece = UD_MIN(bytes - done, HALF_BYTES - staging->used);
        char *staged = half_of(own, (size_t)staging->half) + staging->used;
        ud_host->copy(staged, (const char *)from + done, piece);
        staging->used += (piece + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        UD_TRY(UD_GPU(gpu_copy_in, (gpu_address)((char *)buffer + at + done), staged, piece,
                      own->stream));
    }
    return UNDULA_OK;
}

static size_t piece_bytes(size_t bytes, size_t piece)
{
    return UD_MIN(bytes - piece * HALF_BYTES, HALF_BYTES);
}

static undula_status request_piece(ud_stream *own, char *from, size_t bytes, size_t piece)
{
    UD_TRY(UD_GPU(gpu_copy_out, half_of(own, piece), (gpu_address)(from + piece * HALF_BYTES),
                  piece_bytes(bytes, piece), own->stream));
    return UD_GPU(gpu_event_record, own->staging.idle[piece % 2], own->stream);
}

static undula_status read_pieces(ud_stream *own, char *from, char *to, size_t bytes)
{
    size_t pieces = (bytes + HALF_BYTES - 1) / HALF_BYTES;
    UD_TRY(request_piece(own, from, bytes, 0));
    for (size_t piece = 0; piece < pieces; piece++) {
        if (piece + 1 < pieces) UD_TRY(request_piece(own, from, bytes, piece + 1));
        UD_TRY(UD_GPU(gpu_event_wait, own->staging.idle[piece % 2]));
        ud_host->copy(to + piece * HALF_BYTES, half_of(own, piece), piece_bytes(bytes, piece));
    }
    return UNDULA_OK;
}

undula_status ud_stream_read(void *context, void *buffer, size_t at, void *to, size_t bytes)
{
    ud_stream *own = context;
    undula_status status = read_pieces(own, (char *)buffer + at, to, bytes);
    if (status) gpu_stream_wait(own->stream); /* so that no piece arrives over a later write */
    own->staging.used = 0;
    return status;
}
