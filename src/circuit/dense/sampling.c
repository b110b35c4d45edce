/* Shots descend a tree over the index, a byte at a time, and each node draws fresh numbers from a
 * stream of its own. One number against a running sum of the whole state would be enough in theory,
 * but there rounding is as large as an outcome's share, and every backend would pick differently.
 */
#include "circuit/dense/sampling.h"

#include "circuit/lottery.h"

typedef struct sampler {
    const ud_state *state;
    const ud_shot_tree *tree;
    uint64_t seed;
    double done;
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
    uint64_t stream = node->bits * UD_TREE_LEVELS + (uint64_t)s->bits_below / UD_BLOCK_BITS;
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
    sampler *s = context;
    return split_shots(s, &(ud_outcome){s->tree->first[0] + block->bits, block->amount}, weights,
                       UD_BLOCK);
}

undula_status ud_shot_tree_raise(ud_shot_tree *tree, size_t fewest)
{
    while (tree->nodes[tree->top] > fewest) {
        int level = ++tree->top;
        tree->first[level] = tree->first[level - 1] / UD_BLOCK;
        tree->nodes[level] = UD_MAX(tree->nodes[level - 1] / UD_BLOCK, 1);
        tree->weights[level] = ud_alloc_zeroed(tree->nodes[level], sizeof(double));
        if (!tree->weights[level]) return UNDULA_ENOMEM;
        for (size_t i = 0; i < tree->nodes[level - 1]; i++)
            tree->weights[level][i / UD_BLOCK] += tree->weights[level - 1][i];
    }
    return UNDULA_OK;
}

void ud_shot_tree_free(ud_shot_tree *tree)
{
    for (int level = 0; level <= tree->top; level++) ud_free(tree->weights[level]);
}

/* Shares the shots of nodes at `level` among their children. */
static undula_status draw_level(sampler *s, int level, ud_tally *nodes, ud_span span)
{
    const ud_shot_tree *tree = s->tree;
    if (level == 0) {
        for (size_t i = 0; i < nodes->count; i++) nodes->items[i].bits -= tree->first[0];
        return ud_blocks_visit(s->state, nodes, span, split_block, s);
    }
    for (const ud_outcome *node = nodes->items; node < nodes->items + nodes->count; node++) {
        size_t child = node->bits * UD_BLOCK - tree->first[level - 1];
        UD_TRY(split_shots(s, node, tree->weights[level - 1] + child,
                           UD_MIN(tree->nodes[level - 1], UD_BLOCK)));
    }
    return UNDULA_OK;
}

undula_status ud_shot_tree_descend(const ud_shot_tree *tree, const ud_state *state, int hidden,
                                   uint64_t seed, ud_span span, ud_tally *shots)
{
    sampler s = {state, tree, seed, span.from, .drawn = *shots};
    undula_status status = UNDULA_OK;
    for (int level = tree->top;
         !status && level >= tree->lowest && (level + 1) * UD_BLOCK_BITS > hidden; level--) {
        ud_tally nodes = s.drawn;
        s.drawn = (ud_tally){0};
        s.bits_below = level * UD_BLOCK_BITS;
        s.bits_dropped = UD_MAX(hidden - s.bits_below, 0);
        if (nodes.count) status = draw_level(&s, level, &nodes, span);
        ud_free(nodes.items);
    }
    *shots = s.drawn;
    return status;
}

undula_status ud_sample(const ud_state *state, int hidden, uint64_t shots, uint64_t seed,
                        ud_span span, ud_tally *counts)
{
    double total;
    ud_shot_tree tree = {.nodes = {ud_state_blocks(state)}};
    *counts = (ud_tally){0};
    undula_status status = ud_blocks_weigh(state, &tree.weights[0], &total);
    if (!status) status = ud_shot_tree_raise(&tree, 1);
    if (!status) status = ud_tally_add(counts, 0, (double)shots);
    if (!status) status = ud_shot_tree_descend(&tree, state, hidden, seed, span, counts);
    ud_shot_tree_free(&tree);
    return status;
}
