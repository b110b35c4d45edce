/* Moving data among all ranks, in pieces that MPI can count. */
#include "base/memory.h"
#include "runtime/ranks/link.h"
#include "runtime/ranks/meeting.h"

static int piece_of(size_t left, size_t item_bytes)
{
    return (int)UD_MIN(left, UD_PIECE_BYTES / item_bytes);
}

static undula_status spread_from(int from, char *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += UD_PIECE_BYTES) {
        ud_request request;
        UD_TRY(UD_LINK(broadcast(from, data + at, piece_of(bytes - at, 1), &request)));
        UD_TRY(ud_link_finish(&request, 1, bytes));
    }
    return UNDULA_OK;
}

undula_status ud_ranks_broadcast(ud_ranks *ranks, int from, void *data, size_t bytes)
{
    if (ranks->count == 1) return UNDULA_OK;
    UD_TRY(ud_meet(ranks, UD_BROADCASTING, ud_fingerprint(bytes, &from, sizeof from), UNDULA_OK));
    return spread_from(from, data, bytes);
}

undula_status ud_ranks_broadcast_text(ud_ranks *ranks, int from, ud_text *text)
{
    if (ranks->rank == from) UD_TRY(ud_text_status(text));
    uint64_t length = text->length;
    UD_TRY(ud_ranks_broadcast(ranks, from, &length, sizeof length));
    if (ranks->rank != from) {
        ud_text_free(text);
        UD_TRY(ud_grow(&text->data, &text->capacity, length + 1, 1));
        text->length = length;
        text->data[length] = '\0';
    }
    return ud_ranks_broadcast(ranks, from, text->data, length);
}

undula_status ud_ranks_gather(ud_ranks *ranks, void *all, size_t part_bytes)
{
    if (ranks->count == 1) return UNDULA_OK;
    UD_TRY(ud_meet(ranks, UD_GATHERING, part_bytes, UNDULA_OK));
    if (part_bytes <= UD_PIECE_BYTES / (size_t)ranks->count) {
        ud_request request;
        UD_TRY(UD_LINK(gather(all, (int)part_bytes, &request)));
        return ud_link_finish(&request, 1, part_bytes * (size_t)ranks->count);
    }
    for (int from = 0; from < ranks->count; from++)
        UD_TRY(spread_from(from, (char *)all + (size_t)from * part_bytes, part_bytes));
    return UNDULA_OK;
}

/* One rank adds and tells the rest, since MPI does not promise that all would round alike. */
undula_status ud_ranks_sum(ud_ranks *ranks, double *values, size_t count)
{
    if (ranks->count == 1) return UNDULA_OK;
    UD_TRY(ud_meet(ranks, UD_SUMMING, count, UNDULA_OK));
    const size_t most = (size_t)1 << 19; /* MPI takes buffers of this size for itself */
    for (size_t at = 0; at < count; at += most) {
        ud_request request;
        UD_TRY(UD_LINK(sum(values + at, (int)UD_MIN(count - at, most), &request)));
        UD_TRY(ud_link_finish(&request, 1, count * sizeof *values));
    }
    return spread_from(0, (char *)values, count * sizeof *values);
}

undula_status ud_ranks_largest(ud_ranks *ranks, uint64_t *words, size_t count)
{
    if (ranks->count == 1) return UNDULA_OK;
    UD_TRY(ud_meet(ranks, UD_COMPARING, count, UNDULA_OK));
    for (size_t at = 0; at < count; at += UD_PIECE_BYTES / sizeof *words) {
        ud_request request;
        UD_TRY(UD_LINK(largest(words + at, piece_of(count - at, sizeof *words), &request)));
        UD_TRY(ud_link_finish(&request, 1, count * sizeof *words));
    }
    return UNDULA_OK;
}

undula_status ud_ranks_trade(ud_ranks *ranks, int partner, const void *out, void *in, size_t bytes)
{
    (void)ranks; /* which the caller must have joined */
    for (size_t at = 0; at < bytes; at += UD_PIECE_BYTES) {
        ud_request requests[2];
        int piece = piece_of(bytes - at, 1);
        UD_TRY(UD_LINK(receive(partner, UD_TAG_TRADE, (char *)in + at, piece, &requests[0])));
        UD_TRY(UD_LINK(send(partner, UD_TAG_TRADE, (const char *)out + at, piece, &requests[1])));
        UD_TRY(ud_link_finish(requests, 2, bytes));
    }
    return UNDULA_OK;
}
