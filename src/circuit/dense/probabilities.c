#include "circuit/dense/probabilities.h"

/* About the square of what rounding leaves in an amplitude that should be zero. */
static const double rounding_noise[] = {[UD_SINGLE] = 1e-13, [UD_DOUBLE] = 1e-28};

typedef struct listing {
    int hidden;
    size_t most, found;
    double total, noise;
    double least; /* what an outcome must exceed to be kept */
    ud_outcome open;
    ud_tally kept;
} listing;

static undula_status close_outcome(listing *l)
{
    double probability = l->open.amount / l->total;
    l->found += probability > l->noise;
    if (probability <= l->least) return UNDULA_OK;
    UD_TRY(ud_tally_add(&l->kept, l->open.bits, probability));
    if (l->kept.count < 2 * l->most) return UNDULA_OK;
    return ud_tally_keep_likeliest(&l->kept, l->most, &l->least);
}

static undula_status add_weight(listing *l, uint64_t index, double weight)
{
    uint64_t bits = index >> l->hidden;
    if (bits != l->open.bits) {
        UD_TRY(close_outcome(l));
        l->open = (ud_outcome){bits, 0};
    }
    l->open.amount += weight;
    return UNDULA_OK;
}

static undula_status add_block(void *context, const ud_outcome *block, const double *weights)
{
    for (size_t i = 0; i < UD_BLOCK; i++)
        UD_TRY(add_weight(context, block->bits * UD_BLOCK + i, weights[i]));
    return UNDULA_OK;
}

/* Only a block that holds several outcomes, and some weight, is opened. */
static undula_status add_blocks(listing *l, const ud_state *state, const double *weights,
                                ud_span span)
{
    ud_tally mixed = {0};
    undula_status status = UNDULA_OK;
    for (size_t block = 0; !status && block < ud_state_blocks(state); block++) {
        if (l->hidden >= UD_BLOCK_BITS)
            status = add_weight(l, block * UD_BLOCK, weights[block]);
        else if (weights[block] > l->noise * l->total)
            status = ud_tally_add(&mixed, block, weights[block]);
    }
    if (!status) status = ud_blocks_visit(state, &mixed, span, add_block, l);
    ud_free(mixed.items);
    return status;
}

undula_status ud_list_weighed(const ud_state *state, const double *weights, double total,
                              int hidden, size_t most, ud_span span, ud_tally *listed)
{
    double noise = rounding_noise[state->precision];
    listing l = {.hidden = hidden, .most = most, .total = total, .noise = noise, .least = noise};
    undula_status status = add_blocks(&l, state, weights, span);
    if (!status) status = close_outcome(&l);
    if (!status) status = ud_tally_keep_likeliest(&l.kept, most, &l.least);
    *listed = l.kept;
    listed->unlisted = l.found - l.kept.count;
    return status;
}

undula_status ud_list_probabilities(const ud_state *state, int hidden, size_t most, ud_span span,
                                    ud_tally *listed)
{
    double *weights, total;
    undula_status status = ud_blocks_weigh(state, &weights, &total);
    if (!status) status = ud_list_weighed(state, weights, total, hidden, most, span, listed);
    ud_free(weights);
    return status;
}
