/* The contract between the runtime and a driver module, which shares no symbol with it. */
#ifndef UD_RUNTIME_DRIVER_H
#define UD_RUNTIME_DRIVER_H

#include "base/array.h"

#define UD_DRIVER_VERSION 3
#define UD_MAX_BUFFERS 8
#define UD_MAX_PARAMS_BYTES 1024

typedef struct ud_device_traits {
    char name[128];
    char toolchain[256]; /* driver and compiler versions: part of every cache key */
    bool is_gpu, has_double, shares_memory;
    bool is_eager, runs_hot; /* only ever simulated: see simulated_limits.h */
    bool has_fft; /* without, the fft calls may be NULL, and the runtime's own kernel stands in */
    uint64_t memory_bytes, max_buffer_bytes;
    size_t local_bytes; /* the most that one group can have */
    size_t max_group_size;
    unsigned compute_units;
    unsigned lanes; /* how many threads can exchange values by shuffles; 0 if none can */
} ud_device_traits;

/* In-place complex transforms of `batch` contiguous arrays in C order. Neither way is scaled. */
typedef struct ud_fft_shape {
    ud_precision precision;
    int rank; /* 1 to 3 */
    size_t size[3];
    size_t batch;
} ud_fft_shape;

static inline size_t ud_fft_bytes(const ud_fft_shape *shape)
{
    size_t bytes = 2 * ud_real_bytes(shape->precision) * shape->batch;
    for (int axis = 0; axis < shape->rank; axis++) bytes *= shape->size[axis];
    return bytes;
}

/* The sign of the exponent. */
typedef enum ud_fft_direction { UD_FFT_FORWARD = -1, UD_FFT_BACKWARD = 1 } ud_fft_direction;

typedef struct ud_driver_launch {
    size_t groups[2], group_size, local_bytes;
    const void *params;
    size_t params_bytes;
    void *buffers[UD_MAX_BUFFERS];
    int buffer_count;
} ud_driver_launch;

/* Calls on one context never overlap, and take effect in order. Only `read` and `finish` must wait
 * for the device, but no call may keep a pointer to host memory. */
typedef struct ud_driver {
    int version;
    const char *prelude; /* defines the dialect's primitives */

    /* Describes at least one device, or fails with the reason and its remedy: UNDULA_EUNSUPPORTED
     * if there is no such hardware, UNDULA_EBACKEND if there may be and something is amiss. */
    undula_status (*probe)(ud_device_traits *devices, int capacity, int *count);
    undula_status (*open)(int index, void **context);
    /* Optional. They stand around every call below, for an API with a current device per thread. */
    undula_status (*enter)(void *context);
    void (*leave)(void *context);
    undula_status (*finish)(void *context);

    undula_status (*allocate)(void *context, size_t bytes, void **buffer);
    void (*release)(void *context, void *buffer);
    undula_status (*write)(void *context, void *buffer, size_t at, const void *from, size_t bytes);
    undula_status (*read)(void *context, void *buffer, size_t at, void *to, size_t bytes);
    undula_status (*clear)(void *context, void *buffer, size_t at, size_t bytes);

    /* Builds `source`, or loads `image` if it is not empty. A fresh build may leave in `image`
     * what would load it next time. Programs and kernels last as long as the process. */
    undula_status (*build)(void *context, const char *source, ud_text *image, void **program);
    undula_status (*find_kernel)(void *context, void *program, const char *name, void **kernel);
    undula_status (*launch)(void *context, void *kernel, const ud_driver_launch *launch);

    undula_status (*fft_create)(void *context, const ud_fft_shape *shape, void **plan);
    undula_status (*fft_run)(void *context, void *plan, void *buffer, ud_fft_direction direction);
    void (*fft_destroy)(void *context, void *plan);

    /* Optional; see fft_fused.h. The launch gives the parameters, then the data and the table. Such
     * a plan also ends in `fft_destroy`. */
    undula_status (*fused_create)(void *context, const ud_fft_shape *shape, const char *source,
                                  void **plan);
    undula_status (*fused_run)(void *context, void *plan, const ud_driver_launch *launch);

    /* Optional: sends what is queued, and does not wait. */
    undula_status (*flush)(void *context);

    /* Optional, for a device that shares memory; see loan.h. `take` gives a buffer that lasts until
     * `give_back`, which waits for the device. */
    undula_status (*borrow)(void *context, void *memory, size_t bytes, void **loan);
    undula_status (*take)(void *context, void *loan, size_t bytes, void **buffer);
    undula_status (*give_back)(void *context, void *loan);
    void (*end_loan)(void *context, void *loan);
} ud_driver;

/* What the runtime lends a driver. */
typedef struct ud_driver_host {
    int version;
    void (*set_error)(const char *cause, const char *format, ...) UD_PRINTF(2, 3);
    void *(*alloc_zeroed)(size_t count, size_t size);
    void (*free)(const void *block);
    void (*append)(ud_text *text, const char *bytes, size_t length);
    const char *(*last_error)(void);
    void (*copy)(void *to, const void *from, size_t bytes); /* on the job's threads */
} ud_driver_host;

/* A module's one exported symbol. */
typedef const ud_driver *ud_driver_entry_fn(const ud_driver_host *host);
#define UD_DRIVER_ENTRY "undula_driver_entry"

#endif
