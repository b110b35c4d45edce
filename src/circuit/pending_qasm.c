#include "circuit/qasm/formula_text.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
undula_status ud_formula_parse(undula_circuit *circuit, const char *text, bool is_angle,
                               ud_formula *out) PENDING
