/* What a batch is asked to do: its own options, and those of each method. */
#ifndef UD_PERIOD_BATCH_SETTINGS_H
#define UD_PERIOD_BATCH_SETTINGS_H

#include "period/method.h"

typedef struct ud_batch_settings {
    bool resume, wide, store_raw;
    int64_t downsample_points;
    const char *shard;
} ud_batch_settings;

/* All but `output`, which the command line declares for every command. */
extern const ud_option_group ud_batch_options;

/* `options` may be NULL. *output is NULL for none, and otherwise lasts as long as the options. */
undula_status ud_batch_settings_read(const undula_options *options, ud_batch_settings *settings,
                                     const char **output);

typedef struct ud_batch_search {
    const ud_method *method;
    undula_options *options; /* a copy that is never quiet, and has no callbacks yet */
    ud_text settings;        /* the options given that bear on its results, as "a=1 b=2" */
    ud_grid grid; /* the user's, if any; not for a lone curve, whose results outlive it */
    size_t n_best;
    bool on_device; /* whatever the work, as by its name */
    bool is_spread; /* over the CPU and devices, however few curves a pass has */
} ud_batch_search;

typedef struct ud_batch_searches {
    ud_batch_search list[UD_METHOD_COUNT];
    size_t count;
} ud_batch_searches;

/* One search for each method that the sets name. It fails for a backend that is absent. Release
 * them with ud_batch_searches_free, after a failure too. */
undula_status ud_batch_searches_create(const undula_options *const *sets, size_t count,
                                       bool is_lone, bool is_quiet, ud_batch_searches *searches);
void ud_batch_searches_free(ud_batch_searches *searches);

/* Whether a failure to plan, with this cause and message, would befall any curve. */
bool ud_batch_is_bad_option(const ud_batch_search *search, const undula_light_curve *failed,
                            const char *cause, const char *message);

#endif
