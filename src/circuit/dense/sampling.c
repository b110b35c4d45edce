/* Shots descend a tree over the index, a byte at a time, and each node draws fresh numbers from a
 * stream of its own. One number against a running sum of the whole state would be enough in theory,
 * but there rounding is as large as an outcome's share, and every backend would pick differently.
 */
#include "circuit/dense/sampling.h"

#include "circuit/lottery.h"

#define MAX_LEVELS (UD_MASK_BITS / UD_BLOCK_BITS)

typedef struct sampler {
    const ud_state *state;
    uint64_t seed;
    double done;
    /* Level 0 is the blocks; a node of each later one sums up to UD_BLOCK of the one before. */
    double *weights[MAX_LEVELS];
    size_t nodes[MAX_LEVELS];
    int top;
    /* The level being drawn: the index bits below its nodes, and those that its tally leaves out.
     */
    int bits_below, bits_dropped;
    ud_tally drawn;
} sampler;

static undula_status split_shots(sampler *s, const ud_outcome *node, const double *weights,
                                 size_t count)
{
    UD_TRY(ud_progress(&s->state->job->monitor, s->done));
    double sums[UD_BLOCK], sum = 0;
    for (size_t i = 0; i < count; i++) sums[i] = sum += weights[i];
    uint64_t stream = node->bits * MAX_LEVELS + (uint64_t)s->bits_below / UD_BLOCK_BITS;
    uint64_t shots[UD_BLOCK] = {0};
    ud_deal(&(ud_lottery){s->seed, stream, sums, count}, (uint64_t)node->amount, shots);
    for (size_t i = 0; i < count; i++)
        if (shots[i])
            UD_TRY(ud_tally_add(&s->drawn, (node->bits * UD_BLOCK + i) >> s->bits_dropped,
                                (double)shots[i]));
    return UNDULA_OK;
}

static undula_status split_block(void *context, const ud_outcome *block, const double *weights)
{
    return split_shots(context, block, weights, UD_BLOCK);
}

static undula_status build_tree(sampler *s)
{
    double total;
    UD_TRY(ud_blocks_weigh(s->state, &s->weights[0], &total));
    for (s->nodes[0] = ud_state_blocks(s->state); s->nodes[s->top] > 1;) {
        int level = ++s->top;
        s->nodes[level] = UD_MAX(s->nodes[level - 1] / UD_BLOCK, 1);
        s->weights[level] = ud_alloc_zeroed(s->nodes[level], sizeof(double));
        if (!s->weights[level]) return UNDULA_ENOMEM;
        for (size_t i = 0; i < s->nodes[level - 1]; i++)
            s->weights[level][i / UD_BLOCK] += s->weights[level - 1][i];
    }
    return UNDULA_OK;
}

/* Shares the shots of nodes at `level` among their children. */
static undula_status draw_level(sampler *s, int level, const ud_tally *nodes, ud_span span)
{
    if (level == 0) return ud_blocks_visit(s->state, nodes, span, split_block, s);
    for (const ud_outcome *node = nodes->items; node < nodes->items + nodes->count; node++) {
        UD_TRY(split_shots(s, node, s->weights[level - 1] + node->bits * UD_BLOCK,
                           UD_MIN(s->nodes[level - 1], UD_BLOCK)));
    }
    return UNDULA_OK;
}

undula_status ud_sample(const ud_state *state, int hidden, uint64_t shots, uint64_t seed,
                        ud_span span, ud_tally *counts)
{
    sampler s = {.state = state, .seed = seed, .done = span.from};
    undula_status status = build_tree(&s);
    if (!status) status = ud_tally_add(&s.drawn, 0, (double)shots);
    for (int level = s.top; !status && level >= 0 && (level + 1) * UD_BLOCK_BITS > hidden;
         level--) {
        ud_tally nodes = s.drawn;
        s.drawn = (ud_tally){0};
        s.bits_below = level * UD_BLOCK_BITS;
        s.bits_dropped = UD_MAX(hidden - s.bits_below, 0);
        status = draw_level(&s, level, &nodes, span);
        ud_free(nodes.items);
    }
    for (int level = 0; level <= s.top; level++) ud_free(s.weights[level]);
    *counts = s.drawn;
    return status;
}
