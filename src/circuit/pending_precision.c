#include "circuit/dense/sweeps.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
undula_status ud_state_restart(ud_state *state) PENDING
undula_status ud_state_copy(ud_state *to, const ud_state *from) PENDING
undula_status ud_state_load(ud_state *state, ud_fill_fn fill, const void *context) PENDING
undula_status ud_state_gather(const ud_state *state, const uint64_t *indices, size_t count,
                              ud_complex *to) PENDING
undula_status ud_state_marginal(const ud_state *state, const int *qubits, int count,
                                double *chances) PENDING
undula_status ud_state_reduce(const ud_state *state, const int *qubits, int count,
                              ud_complex *matrix) PENDING
undula_status ud_state_multiply(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *matrix) PENDING
undula_status ud_state_diagonal(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *factors) PENDING
undula_status ud_state_oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                              size_t count) PENDING
undula_status ud_state_diffuse(ud_state *state, const ud_sweep_site *site) PENDING
undula_status ud_state_apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    size_t before = state->steps + state->passes;
    UD_TRY(state->engine->apply(state, request, span));
    state->error += 8 * (0x1p-52 * (double)request->gates->count + (state->job->precision == UD_DOUBLE ? 0x1p-52 : 0x1p-23) * (double)(state->steps + state->passes - before));
    return UNDULA_OK;
}
