/* Drawing shots from a state. */
#ifndef UD_CIRCUIT_DENSE_SAMPLING_H
#define UD_CIRCUIT_DENSE_SAMPLING_H

#include "circuit/dense/blocks.h"

/* An outcome is an index without its `hidden` low bits. */
undula_status ud_sample(const ud_state *state, int hidden, uint64_t shots, uint64_t seed,
                        ud_span span, ud_tally *counts);

/* ---- In parts, for a state that lies on several ranks ---- */

#define UD_TREE_LEVELS (UD_MASK_BITS / UD_BLOCK_BITS)

/* Level 0 is the blocks; a node of each later one sums up to UD_BLOCK of the one before. Each level
 * holds the weights of so many `nodes` from number `first`. Those below `lowest` are not opened. */
typedef struct ud_shot_tree {
    double *weights[UD_TREE_LEVELS];
    size_t nodes[UD_TREE_LEVELS];
    uint64_t first[UD_TREE_LEVELS];
    int lowest, top;
} ud_shot_tree;

/* Adds levels until the top has no more nodes than this. */
undula_status ud_shot_tree_raise(ud_shot_tree *tree, size_t fewest);
/* Turns shots on the top's nodes into outcomes, or into shots on the children of level `lowest`.
 * The state has the tree's blocks. */
undula_status ud_shot_tree_descend(const ud_shot_tree *tree, const ud_state *state, int hidden,
                                   uint64_t seed, ud_span span, ud_tally *shots);
void ud_shot_tree_free(ud_shot_tree *tree);

#endif
