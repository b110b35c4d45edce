/* What the three solvers share: statuses, arrays, options, reports, devices, verification. */
#ifndef UNDULA_RUNTIME_H
#define UNDULA_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#define UNDULA_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses ---- */

typedef enum undula_status {
    UNDULA_OK = 0,
    UNDULA_EFAILED = 1,      /* the run went wrong, or its output could not be written */
    UNDULA_EINVAL = 2,       /* a bad argument, option or input file */
    UNDULA_EBACKEND = 3,     /* the backend is absent, or its driver failed */
    UNDULA_EUNSUPPORTED = 4, /* the backend is there, but cannot serve this job */
    UNDULA_ELIMIT = 5,       /* over the memory budget or a stated limit; nothing was run */
    UNDULA_ENOMEM = 6,       /* an allocation failed */
    UNDULA_ECANCELLED = 7    /* the progress callback asked to stop */
} undula_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
UNDULA_API const char *undula_last_error(void);
/* For programs: the name of an option whose value is at fault; "missing_file"; "columns", which a
 * table lacks or has too many of; "samples", of which there are too few; "wrong_answer", from a
 * device; or "". */
UNDULA_API const char *undula_last_error_cause(void);
UNDULA_API const char *undula_version(void);

/* ---- Arrays ---- */

#define UNDULA_MAX_RANK 8

typedef enum undula_dtype {
    UNDULA_FLOAT32 = 1,
    UNDULA_FLOAT64 = 2,
    UNDULA_COMPLEX64 = 3,
    UNDULA_COMPLEX128 = 4
} undula_dtype;

/* A view of contiguous values in C order and native byte order. Rank 0 is one value. Callers
 * allocate it, so no release will add a field. */
typedef struct undula_array {
    void *data;
    undula_dtype dtype;
    int32_t rank;
    int64_t shape[UNDULA_MAX_RANK];
} undula_array;

/* Reads a NumPy .npy file of either order and endianness; "-" is standard input. Integers and
 * booleans become UNDULA_FLOAT64. Release the result with undula_array_free. */
UNDULA_API undula_status undula_array_read(const char *path, undula_array *out);
/* Writes a .npy file, whole or not at all; "-" is standard output. */
UNDULA_API undula_status undula_array_write(const char *path, const undula_array *array);
/* Only for arrays that the library allocated. Accepts NULL and zeroed arrays. */
UNDULA_API void undula_array_free(undula_array *array);

/* ---- Options ---- */

/* Named settings for one solver, made by its undula_*_options_create. Names ignore letter case and
 * treat '-' as '_'. Calls only read their options, so threads may share one set. */
typedef struct undula_options undula_options;

typedef enum undula_option_type {
    UNDULA_OPTION_BOOL = 1,
    UNDULA_OPTION_INTEGER = 2,
    UNDULA_OPTION_REAL = 3,
    UNDULA_OPTION_CHOICE = 4,
    UNDULA_OPTION_TEXT = 5,
    UNDULA_OPTION_BYTES = 6, /* a count of bytes; as text it may carry a unit, as in "1.5GiB" */
    UNDULA_OPTION_ARRAY = 7  /* an array or one number; as text, numbers between commas */
} undula_option_type;

/* Owned by the library. Later releases may append fields. */
typedef struct undula_option_info {
    const char *name;
    undula_option_type type;
    const char *initial; /* the default as text; or NULL, and `help` says what happens */
    const char *range;   /* an interval such as "(0, inf)", choices such as "a|b", or NULL */
    const char *aliases; /* other names, as "a|b", or NULL */
    const char *help;
} undula_option_info;

/* Sets an option of any type from text; NULL restores its default. */
UNDULA_API undula_status undula_options_set(undula_options *options, const char *name,
                                            const char *value);
UNDULA_API undula_status undula_options_set_real(undula_options *options, const char *name,
                                                 double value);
UNDULA_API undula_status undula_options_set_integer(undula_options *options, const char *name,
                                                    int64_t value);
/* The values are borrowed: keep them alive until the last call that is given these options. */
UNDULA_API undula_status undula_options_set_array(undula_options *options, const char *name,
                                                  const undula_array *value);
/* Describes the option at `index`; NULL past the last. */
UNDULA_API const undula_option_info *undula_options_describe(const undula_options *options,
                                                             size_t index);
UNDULA_API void undula_options_destroy(undula_options *options); /* accepts NULL */

/* Both callbacks run on the thread that called the library. Progress comes about ten times a
 * second, so never for a short call. `done` rises from 0 to 1, and starts again if the job moves to
 * another backend. A nonzero return stops the call with UNDULA_ECANCELLED. */
typedef int (*undula_progress_fn)(void *context, double done);
typedef void (*undula_notice_fn)(void *context, const char *message);
UNDULA_API void undula_options_on_progress(undula_options *options, undula_progress_fn callback,
                                           void *context);
UNDULA_API void undula_options_on_notice(undula_options *options, undula_notice_fn callback,
                                         void *context);

/* ---- Reports ---- */

/* How a result was obtained. Owned by that result. Later releases may append fields. */
typedef struct undula_report {
    const char *backend;     /* the one that ran: "reference", "cpu", "opencl", ... */
    const char *device;      /* the device's name, or the CPU's instruction set */
    const char *precision;   /* of the arithmetic: "single", "double" or "mixed" */
    const char *explanation; /* lines of text: what was chosen, and why */
    double seconds;
    int32_t threads;
} undula_report;

/* ---- Devices ---- */

/* Owned by the library for the life of the process. Later releases may append fields. */
typedef struct undula_device_info {
    const char *backend; /* the name that selects it, as in "cpu" or "opencl:1" */
    const char *name;    /* "" when unavailable */
    int32_t available;
    const char *reason; /* why it is not available, and the remedy; or NULL */
    uint64_t memory_bytes;
    int32_t is_gpu;
    int32_t has_double;
    int32_t shares_memory;       /* with the host */
    uint64_t local_memory_bytes; /* the most that one work-group can have; 0 for the host */
    const char *mismatch; /* NULL, or the wrong answer that keeps "auto" and "gpu" off the device */
    const char *caveat;   /* NULL, or a warning that this release was not tested on such hardware */
} undula_device_info;

/* Describes the device at `index`; NULL past the last. A backend with no device has one entry,
 * which says why. The first call starts every driver, and a process forked later cannot use them.
 */
UNDULA_API const undula_device_info *undula_device_describe(size_t index);

/* ---- Ranks ---- */

/* This process's place among those that mpirun or srun started; 0 and 1 without them. Either
 * pointer may be NULL. A rank that has asked meets the others at its exit, lest one wait for it. */
UNDULA_API void undula_ranks(int32_t *rank, int32_t *count);

/* ---- Verification ---- */

/* One check on one device in one precision. Later releases may append fields. */
typedef struct undula_verify_row {
    const char *backend; /* the name that selects the device, as in "cpu" or "opencl:1" */
    const char *device;
    const char *solver;
    const char *check;
    const char *precision;
    /* "passed"; "mismatch"; "failed", by an error of the driver; or "declined", when the device
     * handed the job to the CPU and so was not tested. */
    const char *outcome;
    const char *reason; /* NULL if it passed */
    double error;       /* the largest difference over the largest value; NaN with no answer */
    double tolerance;
    double seconds; /* compiling included */
} undula_verify_row;

/* `row` lasts until it returns. A nonzero return stops the call with UNDULA_ECANCELLED. */
typedef int (*undula_verify_fn)(void *context, const undula_verify_row *row);

/* The one option is `backend`, which narrows the run. */
UNDULA_API undula_status undula_verify_options_create(undula_options **out);
/* Runs every solver's self-checks on "cpu" and every device, against "reference", and records for
 * "auto" what it finds. A row that is "mismatch" or "failed" makes it UNDULA_EFAILED, after the
 * last row; all rows "declined", UNDULA_EUNSUPPORTED. `options` and `on_row` may be NULL. */
UNDULA_API undula_status undula_verify(const undula_options *options, undula_verify_fn on_row,
                                       void *context);

/* ---- Tuning ---- */

/* The quickest way that was found for one made-up job. Later releases may append fields. */
typedef struct undula_tune_row {
    const char *solver;
    const char *job; /* its kind, in words */
    const char *precision;
    const char *backend; /* as in "cpu" or "opencl:1" */
    const char *setup;   /* in words, how it leaves the usual one; or "" */
    int64_t size;        /* points, trials or amplitudes */
    double seconds;
} undula_tune_row;

/* `row` lasts until it returns. A nonzero return stops the call with UNDULA_ECANCELLED. */
typedef int (*undula_tune_fn)(void *context, const undula_tune_row *row);

UNDULA_API undula_status undula_tune_options_create(undula_options **out);
/* Times made-up jobs on "cpu" and every device, and stores the times for "auto". What is stored
 * already is not timed again, unless UNDULA_FORCE_BENCHMARK is set. A cancelled call keeps what it
 * has timed. `options` and `on_row` may be NULL. */
UNDULA_API undula_status undula_tune(const undula_options *options, undula_tune_fn on_row,
                                     void *context);
/* Drops all stored times, FFT plans and compiled kernels. The verdicts on devices stay. */
UNDULA_API undula_status undula_tune_clear(void);

#ifdef __cplusplus
}
#endif
#endif
