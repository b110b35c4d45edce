/* A harness gives any bytes to one reader, and what that accepts to a tiny job. It fails as a test
 * does. libfuzzer.c and test_seeded.c drive them, from the inputs in tests/fuzz/inputs/NAME. */
#ifndef UD_TESTS_FUZZ_HARNESS_H
#define UD_TESTS_FUZZ_HARNESS_H

#include <stdio.h>

#include "base/memory.h"
#include "support/testing.h"

typedef struct fuzz_harness {
    const char *name;
    /* Returns the reader's status. No byte after the last may be read. */
    undula_status (*run)(const char *bytes, size_t length);
    /* Or NULL. Makes the seeds that only the library can write, for fuzz_keep_seed. */
    void (*sow)(void);
} fuzz_harness;

extern const fuzz_harness fuzz_table, fuzz_fits, fuzz_catalogue, fuzz_npy, fuzz_openqasm, fuzz_stim,
    fuzz_noise, fuzz_wave_checkpoint, fuzz_wave_journal, fuzz_circuit_checkpoint, fuzz_results,
    fuzz_tuning, fuzz_parcel, fuzz_pauli_sum, fuzz_options;

const fuzz_harness *fuzz_harness_at(size_t index); /* NULL past the last */

/* Moves the process and its cache into a temporary folder. Paths given to it must be absolute. */
void fuzz_start(void);

/* ---- For harnesses ---- */

/* Each driver has its own. It takes over the text. */
void fuzz_keep_seed(ud_text *seed);
/* Appends a file to the seed, removes the file, and keeps the seed. */
void fuzz_keep_file(ud_text *seed, const char *path);

/* Options for one thread and little memory, under which a call that takes long is cancelled. */
undula_options *fuzz_options_for(undula_status (*create)(undula_options **));
void fuzz_restrain(undula_options *options);
/* From now on, calls get so much processor time. */
void fuzz_allow_seconds(double seconds);
/* Sets each of "name=value name=value". */
void fuzz_set(undula_options *options, const char *settings);

/* Passes a status on, once it is seen to blame the input and to have a message. */
undula_status fuzz_judge(undula_status status);

/* Stores the CRC-32 of `count` bytes from `first`, carried on from `sum`, in the `width` bytes
 * after them, and returns it. If those are not all there, it does nothing. */
uint32_t fuzz_seal(ud_text *file, size_t first, size_t count, uint32_t sum, size_t width);
void fuzz_seal_parcel(ud_text *parcel);
ud_text fuzz_copy(const char *bytes, size_t length); /* its `data` is never NULL */
bool fuzz_starts_with(const char *bytes, size_t length, const char *prefix);

/* The length of an input picks among a harness's jobs, so that a seed is a plain file. */
#define FUZZ_PICK(list, length) ((list)[(length) % UD_COUNT(list)])

#endif
