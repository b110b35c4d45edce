/* Test doubles of the CUDA and HIP libraries: one imaginary GPU behind both sets of names.
 *
 * It runs the real kernels, compiled for the host (emulator.hpp), with a fibre per thread. Queued
 * work happens as late as the API allows, so a missing wait gives a wrong answer. Misuse aborts.
 *
 * UNDULA_DOUBLE says which GPU there is: "cuda", "cuda:70" for another architecture, "hip:32" or
 * "hip:64" by wavefront, or "hip:32:gfx1100". UNDULA_DOUBLE_FAIL names a function that always
 * fails, or is "the callback", which then gives a wrong answer. With UNDULA_DOUBLE_TRACE, the name
 * of every call goes to standard error. */
#ifndef UD_TESTS_DOUBLES_H
#define UD_TESTS_DOUBLES_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(default)

/* ---- For tests ---- */

typedef struct double_ledger {
    long calls;          /* that could have failed */
    long fail_at;        /* the call, from 1, that is to fail; 0 for none */
    bool spares_entries; /* the calls that make a device current are not counted, and never fail */
    const char *failed;  /* the function that did */
    long buffers, programs, plans, entered; /* what is outstanding */
    long launches, waits;
} double_ledger;

extern double_ledger double_state;

/* ---- For the doubles ---- */

#define REQUIRE(condition) ((condition) ? (void)0 : double_misuse(__func__, #condition))
_Noreturn void double_misuse(const char *function, const char *rule);

/* Counts a call, and returns `error` from it if it is the one to fail. */
#define MAY_FAIL(error) \
    if (double_fails(__func__)) return error
bool double_fails(const char *function);

/* The number after the colon in UNDULA_DOUBLE, or `usual`; 0 if the GPU is another vendor's. */
int double_model(const char *vendor, int usual);

enum { DOUBLE_MEMORY = 1 << 30 };

void *double_allocate(size_t bytes, bool on_host); /* NULL if the GPU is full */
void double_free(void *start, bool on_host);
bool double_owns(const void *start, size_t bytes, bool on_host);

/* Queues `run` on a copy of `data`. */
void double_enqueue(void (*run)(void *data), const void *data, size_t bytes);
void double_copy(void *to, const void *from, size_t bytes, bool to_host);
void double_fill(void *to, unsigned word, size_t words);
void *double_new_event(void);    /* a long from malloc, for a position */
long double_position(void);      /* of the last work queued */
void double_wait(long position); /* does the work up to there */
#define double_wait_for_all() double_wait(double_position())

/* An image is the path of a host library. A real compiler's ELF image loads too, but has no code
 * that can run here. NULL for anything else. */
void *double_load(const void *image);
void *double_symbol(void *module, const char *name);

typedef struct double_shape {
    unsigned grid[3], block[3], shared_bytes, lanes;
} double_shape;

typedef struct double_function double_function;
double_function *double_find(void *module, const char *name); /* or NULL */
unsigned *double_shared_limit(double_function *function);     /* 48 KiB at first */
bool double_launch(double_function *function, const double_shape *shape, void **arguments);

#pragma GCC visibility pop
#endif
