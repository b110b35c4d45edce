/* Within sums_device.c: the state of a run, and filling and running one of its rounds. */
#ifndef UD_PERIOD_SUMS_ROUND_H
#define UD_PERIOD_SUMS_ROUND_H

#include "base/threads.h"
#include "period/harmonic/sums_device.h"

/* The same bytes on the host and on the device. Both grow as needed. */
typedef struct mirror {
    char *host;
    ud_buffer *device;
    size_t host_bytes, device_bytes;
} mirror;

enum { SITES, STARTS, TABLES, LAYOUTS, BLOCKS, TURNED, OUTPUTS, MIRRORS };

typedef struct placed_term {
    const ud_sums_request *request;
    const ud_sums_term *term;
    size_t first_site;
} placed_term;

typedef struct placed_block {
    size_t tag, first_trial;
} placed_block;

typedef struct ud_device_sums {
    ud_job *job;
    const ud_sums_method *method;
    ud_kernel *turn, *gather, *finish;
    ud_buffer *window;
    size_t real_bytes, round_size;
    double trials_done, trials_in_all;
    mirror mirrors[MIRRORS];

    /* For one size of ring. */
    ud_sums_params params;
    u32 bucket_bits; /* in the number of one */
    size_t start_pitch, most_rings;
    ud_device_fft *fft;
    ud_buffer *rings;
    placed_term *terms;   /* of the load */
    placed_block *blocks; /* of the round */
    size_t ring_count, block_count, turned_count, output_count, widest;
    char *outputs; /* where they have been read to */
} ud_device_sums;

undula_status ud_sums_make_room(ud_device_sums *s, int which, size_t bytes);
/* Copies the start of a mirror to the device. */
undula_status ud_sums_send(ud_device_sums *s, int which, size_t bytes);
/* Runs tasks, whose context is `s`, on as many threads as so many sites or outputs are worth. */
void ud_sums_share_out(ud_device_sums *s, size_t work, size_t tasks, ud_task_fn task);

/* `first_term` and `table_at` say where the item lies in the load. */
void ud_sums_add_block(ud_device_sums *s, const ud_sums_item *item, size_t first_trial,
                       size_t first_term, size_t table_at);
/* Hands the outputs to the method, and leaves the round empty. */
undula_status ud_sums_run_round(ud_device_sums *s);

#endif
