/* For a caller that has a batch's curves searched in other processes, by means of its own. Bytes
 * are released with ud_free. */
#ifndef UD_PERIOD_BATCH_LENDING_H
#define UD_PERIOD_BATCH_LENDING_H

#include "undula/period_batch.h"

/* Before the first input. Adding and finishing then call `tend` every few milliseconds, with the
 * number of curves that wait. It lends and takes back, and does not wait; nonzero cancels. */
undula_status ud_batch_delegate(undula_period_batch *batch, size_t helpers,
                                int (*tend)(void *context, size_t waiting), void *context);
/* A lot of up to `most` curves. With a `count` of 0 there are no bytes. */
undula_status ud_batch_lend(undula_period_batch *batch, size_t most, char **lot, size_t *length,
                            size_t *count);
/* The results of a lot, once, and in any order of lots. Some of its curves may wait again. */
undula_status ud_batch_take_back(undula_period_batch *batch, const char *results, size_t length,
                                 size_t *count);

/* Searches a lot, anywhere, given the options that its batch was created with. */
undula_status ud_batch_serve(const undula_options *const *searches, size_t count,
                             const undula_options *options, const char *lot, size_t length,
                             char **results, size_t *results_length);

#endif
