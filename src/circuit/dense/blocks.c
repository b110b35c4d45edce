#include "circuit/dense/blocks.h"

undula_status ud_blocks_weigh(const ud_state *state, double **weights, double *total)
{
    *total = 0;
    *weights = ud_alloc(ud_state_blocks(state), sizeof **weights);
    if (!*weights) return UNDULA_ENOMEM;
    UD_TRY(state->engine->weigh(state, *weights));
    for (size_t i = 0; i < ud_state_blocks(state); i++) *total += (*weights)[i];
    return ud_check_total(*total);
}

static void weigh_amplitudes(const ud_state *state, const void *amplitudes, uint64_t block,
                             double weights[UD_BLOCK])
{
    for (size_t k = 0; k < UD_BLOCK; k++) {
        double re = ud_real_get(amplitudes, state->precision, 2 * (block * UD_BLOCK + k));
        double im = ud_real_get(amplitudes, state->precision, 2 * (block * UD_BLOCK + k) + 1);
        weights[k] = re * re + im * im;
    }
}

/* Without `fetched`, the blocks are read where they lie. */
static undula_status visit_batch(const ud_state *state, const ud_outcome *blocks, size_t count,
                                 void *fetched, ud_block_visitor visit, void *context)
{
    uint64_t numbers[UD_FETCH_BLOCKS] = {0};
    for (size_t i = 0; i < count; i++) numbers[i] = blocks[i].bits;
    if (fetched) UD_TRY(state->engine->fetch(state, numbers, count, fetched));
    for (size_t i = 0; i < count; i++) {
        double weights[UD_BLOCK];
        weigh_amplitudes(state, fetched ? fetched : state->amplitudes, fetched ? i : numbers[i],
                         weights);
        UD_TRY(visit(context, &blocks[i], weights));
    }
    return UNDULA_OK;
}

undula_status ud_blocks_visit(const ud_state *state, const ud_tally *blocks, ud_span span,
                              ud_block_visitor visit, void *context)
{
    bool is_on_host = !state->engine->fetch;
    void *fetched = is_on_host ? NULL
                               : ud_alloc(UD_MIN(blocks->count, UD_FETCH_BLOCKS),
                                          UD_BLOCK * ud_amplitude_bytes(state));
    undula_status status = fetched || is_on_host ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t done = 0; !status && done < blocks->count; done += UD_FETCH_BLOCKS) {
        status = ud_progress(&state->job->monitor, ud_span_part(span, 0, done, blocks->count).to);
        if (status) break;
        status =
            visit_batch(state, blocks->items + done, UD_MIN(blocks->count - done, UD_FETCH_BLOCKS),
                        fetched, visit, context);
    }
    ud_free(fetched);
    return status;
}
