#include "runtime/ranks/post.h"

#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "runtime/ranks/link.h"

typedef struct parcel {
    struct parcel *next;
    char *data;
    size_t done, count;
    ud_request pieces[];
} parcel;

struct ud_post {
    ud_ranks *ranks;
    parcel *outbox;
    int open_peers;
    bool heard_failure;
    ud_request goodbyes[];
};

static int peer_count(const ud_ranks *ranks)
{
    return ranks->rank ? 1 : ranks->count - 1;
}

undula_status ud_post_open(ud_ranks *ranks, ud_post **out)
{
    *out = NULL;
    int peers = peer_count(ranks);
    ud_post *post = ud_alloc_zeroed(1, sizeof *post + (size_t)peers * sizeof(ud_request));
    undula_status status = ud_ranks_agree(ranks, post ? UNDULA_OK : UNDULA_ENOMEM);
    if (status || !post) {
        ud_free(post);
        return status;
    }
    post->ranks = ranks;
    post->open_peers = peers;
    *out = post;
    return UNDULA_OK;
}

/* Lets go of what has been sent. After a lost link, MPI may still read the rest, so that stays. */
static undula_status advance(ud_post *post)
{
    for (parcel **at = &post->outbox; *at;) {
        parcel *first = *at;
        bool is_done = true;
        while (is_done && first->done < first->count) {
            UD_TRY(UD_LINK(test(&first->pieces[first->done], &is_done)));
            first->done += is_done;
        }
        if (!is_done) {
            at = &first->next;
            continue;
        }
        *at = first->next;
        ud_free(first->data);
        ud_free(first);
    }
    return UNDULA_OK;
}

undula_status ud_post_send(ud_post *post, int to, ud_text *letter)
{
    size_t bytes = letter->length, pieces = bytes / UD_PIECE_BYTES + 1;
    parcel *sent = ud_text_status(letter)
                       ? NULL
                       : ud_alloc_zeroed(1, sizeof *sent + pieces * sizeof(ud_request));
    if (!sent) {
        ud_text_free(letter);
        return UNDULA_ENOMEM;
    }
    const char *data = ud_text_string(letter);
    sent->next = post->outbox;
    sent->data = letter->data;
    post->outbox = sent;
    *letter = (ud_text){0};
    for (size_t at = 0; sent->count < pieces; sent->count++, at += UD_PIECE_BYTES) {
        int tag = sent->count + 1 < pieces ? UD_TAG_PIECE : UD_TAG_LETTER;
        UD_TRY(UD_LINK(send(to, tag, data + at, (int)UD_MIN(bytes - at, UD_PIECE_BYTES),
                            &sent->pieces[sent->count])));
    }
    return advance(post);
}

static undula_status await(ud_post *post, int from, double seconds, ud_envelope *envelope)
{
    *envelope = (ud_envelope){.from = -1};
    for (double since = ud_clock();; ud_link_pause(since)) {
        UD_TRY(advance(post));
        UD_TRY(UD_LINK(probe(from, envelope)));
        /* A probe that finds nothing takes in what has arrived, for the next one. */
        if (envelope->from < 0) UD_TRY(UD_LINK(probe(from, envelope)));
        if (envelope->from >= 0 || ud_clock() - since >= seconds) return UNDULA_OK;
    }
}

/* Without memory for it, it stays where it is. */
static undula_status append(ud_post *post, const ud_envelope *envelope, ud_text *letter)
{
    size_t length = letter->length + (size_t)envelope->bytes;
    UD_TRY(ud_grow(&letter->data, &letter->capacity, length + 1, 1));
    ud_request request;
    UD_TRY(UD_LINK(receive(envelope->from, envelope->tag, letter->data + letter->length,
                           envelope->bytes, &request)));
    UD_TRY(ud_link_finish(&request, 1, (size_t)envelope->bytes));
    letter->length = length;
    letter->data[length] = '\0';
    return advance(post);
}

/* Drops it, but notes a goodbye. MPI cannot skip a message, so without memory the link is lost. */
static undula_status pass_over(ud_post *post, const ud_envelope *envelope)
{
    post->open_peers -= envelope->tag >= UD_TAG_END;
    post->heard_failure |= envelope->tag == UD_TAG_FAILED;
    ud_text unread = {0};
    undula_status status = append(post, envelope, &unread);
    ud_text_free(&unread);
    if (status) ud_link_give_up();
    return status;
}

undula_status ud_post_fetch(ud_post *post, double seconds, int *from, ud_text *letter)
{
    letter->length = 0;
    ud_envelope envelope;
    for (;;) {
        *from = post->open_peers ? UD_NO_LETTER : UD_ALL_CLOSED;
        if (post->heard_failure) return ud_fail(UNDULA_ECANCELLED, "another rank has failed");
        if (!post->open_peers) return UNDULA_OK;
        UD_TRY(await(post, -1, seconds, &envelope));
        if (envelope.from < 0) return UNDULA_OK;
        if (envelope.tag < UD_TAG_END) break;
        UD_TRY(pass_over(post, &envelope));
    }
    while (envelope.tag == UD_TAG_PIECE) {
        UD_TRY(append(post, &envelope, letter));
        UD_TRY(await(post, envelope.from, INFINITY, &envelope));
    }
    UD_TRY(append(post, &envelope, letter));
    *from = envelope.from;
    return UNDULA_OK;
}

static undula_status say_goodbye(ud_post *post, bool has_failed)
{
    int peers = peer_count(post->ranks);
    for (int i = 0; i < peers; i++)
        UD_TRY(UD_LINK(send(post->ranks->rank ? 0 : i + 1, has_failed ? UD_TAG_FAILED : UD_TAG_END,
                            "", 0, &post->goodbyes[i])));
    while (post->open_peers) {
        ud_envelope envelope;
        UD_TRY(await(post, -1, INFINITY, &envelope));
        UD_TRY(pass_over(post, &envelope));
    }
    for (double since = ud_clock(); post->outbox; ud_link_pause(since)) UD_TRY(advance(post));
    return ud_link_finish(post->goodbyes, (size_t)peers, 0);
}

undula_status ud_post_close(ud_post *post, undula_status status)
{
    if (!post) return status;
    ud_ranks *ranks = post->ranks;
    ud_first_failure own = {0};
    if (!post->heard_failure) ud_failure_note(&own, status);
    undula_status lost = say_goodbye(post, status || post->heard_failure);
    ud_free(post);
    if (lost) return status ? status : lost;
    return ud_ranks_agree(ranks, ud_failure_raise(&own));
}
