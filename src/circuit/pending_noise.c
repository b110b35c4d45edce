#include "circuit/noise/attach.h"
#include "circuit/noise/channels.h"
#include "circuit/dense/density.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
static undula_status reserve(const ud_carrier_setup *setup, double *bytes) PENDING
static void close_it(ud_carrier *carrier) {}
const ud_carrier_kind ud_density_carrier = {.is_mixed = true, .reserve = reserve, .close = close_it};
