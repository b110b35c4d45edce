/* The imaginary GPU's memory and queue, and the injection of failures. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doubles.h"

double_ledger double_state;

void double_misuse(const char *function, const char *rule)
{
    fprintf(stderr, "%s was misused: it needs %s\n", function, rule);
    abort();
}

bool double_fails(const char *function)
{
    if (getenv("UNDULA_DOUBLE_TRACE")) fprintf(stderr, "call %s\n", function);
    const char *always = getenv("UNDULA_DOUBLE_FAIL");
    bool is_spared = double_state.spares_entries &&
                     strstr("cuCtxPushCurrent_v2 hipGetDevice hipSetDevice", function);
    bool fails = !is_spared && ++double_state.calls == double_state.fail_at;
    if (fails) double_state.failed = function;
    return fails || (always && strcmp(always, function) == 0);
}

int double_model(const char *vendor, int usual)
{
    const char *model = getenv("UNDULA_DOUBLE");
    if (!model || strncmp(model, vendor, strlen(vendor)) != 0) return 0;
    const char *colon = strchr(model, ':');
    return colon ? (int)strtol(colon + 1, NULL, 10) : usual;
}

typedef struct block {
    struct block *next;
    char *start;
    size_t bytes;
    bool on_host;
} block;

static block *blocks;

void *double_allocate(size_t bytes, bool on_host)
{
    size_t used = 0;
    for (const block *at = blocks; at; at = at->next) used += at->on_host ? 0 : at->bytes;
    void *start;
    if (bytes > DOUBLE_MEMORY - used || posix_memalign(&start, 256, bytes)) return NULL;
    block *fresh = malloc(sizeof *fresh);
    *fresh = (block){blocks, memset(start, 0xFF, bytes), bytes, on_host}; /* full of NaN */
    blocks = fresh;
    double_state.buffers += !on_host;
    return start;
}

bool double_owns(const void *start, size_t bytes, bool on_host)
{
    const char *first = start;
    for (const block *at = blocks; at; at = at->next)
        if (first >= at->start && first + bytes <= at->start + at->bytes)
            return at->on_host == on_host;
    return false;
}

void double_free(void *start, bool on_host)
{
    double_wait_for_all();
    block **link = &blocks;
    while (*link && (*link)->start != start) link = &(*link)->next;
    block *found = *link;
    REQUIRE(found && found->on_host == on_host);
    *link = found->next;
    free(found);
    free(start);
    double_state.buffers -= !on_host;
}

typedef struct work {
    struct work *next;
    void (*run)(void *data);
    _Alignas(16) char data[];
} work;

static work *first, **last = &first;
static long queued, done;

void double_enqueue(void (*run)(void *data), const void *data, size_t bytes)
{
    work *fresh = malloc(sizeof *fresh + bytes);
    *fresh = (work){NULL, run};
    memcpy(fresh->data, data, bytes);
    *last = fresh;
    last = &fresh->next;
    queued++;
}

void *double_new_event(void)
{
    return calloc(1, sizeof(long));
}

long double_position(void)
{
    return queued;
}

void double_wait(long position)
{
    double_state.waits += done < position;
    for (; done < position; done++) {
        work *next = first;
        first = next->next;
        if (!first) last = &first;
        next->run(next->data);
        free(next);
    }
}

typedef struct transfer {
    void *to;
    const void *from;
    size_t count;
    unsigned word;
} transfer;

static void run_copy(void *data)
{
    const transfer *copy = data;
    memcpy(copy->to, copy->from, copy->count);
}

void double_copy(void *to, const void *from, size_t bytes, bool to_host)
{
    /* From pageable memory, a real copy would not be asynchronous. */
    REQUIRE(double_owns(to, bytes, to_host) && double_owns(from, bytes, !to_host));
    double_enqueue(run_copy, &(transfer){to, from, bytes, 0}, sizeof(transfer));
}

static void run_fill(void *data)
{
    const transfer *fill = data;
    for (size_t i = 0; i < fill->count; i++) ((unsigned *)fill->to)[i] = fill->word;
}

void double_fill(void *to, unsigned word, size_t words)
{
    REQUIRE((size_t)to % 4 == 0 && double_owns(to, 4 * words, false));
    double_enqueue(run_fill, &(transfer){to, NULL, words, word}, sizeof(transfer));
}
