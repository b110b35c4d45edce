/* The options that every solver has, as the runtime reads them. Solvers ask through job.h. */
#ifndef UD_RUNTIME_RUN_SETTINGS_H
#define UD_RUNTIME_RUN_SETTINGS_H

#include "base/options.h"

enum { UD_PRECISION_AUTO = 2, UD_PRECISION_ADAPTIVE }; /* after the two of ud_precision */

typedef struct ud_run_settings {
    const char *backend;
    int precision, ranks;
    int64_t threads;
    uint64_t memory_limit;
    bool quiet, profile, governor;
} ud_run_settings;

/* NULL for options that are no solver's. */
const ud_run_settings *ud_run_settings_in(const undula_options *options);

#endif
