/* Self-checks that between them reach every sweep. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_CHECK_H
#define UD_CIRCUIT_DENSE_SWEEP_CHECK_H

#include "runtime/check.h"

undula_status ud_check_wide_operations(const ud_check *check, undula_options *options,
                                       ud_check_answer *answer);
undula_status ud_check_mixed_precision(const ud_check *check, undula_options *options,
                                       ud_check_answer *answer);

#endif
