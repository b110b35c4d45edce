/* Shots, probabilities and amplitudes of a distributed state. Each slice is first made a stretch of
 * the whole, so that the ranks only have to put their answers in a row. */
#include <string.h>

#include "circuit/dense/distributed/slice.h"
#include "circuit/dense/probabilities.h"
#include "circuit/dense/sampling.h"

static int holder_of(const ud_slice *slice, int stretch)
{
    int local = slice->layout.local;
    return (int)(ud_layout_placed(&slice->layout, (uint64_t)stretch << local) >> local);
}

/* `all` gets the `count` values of each slice, in the order of the state. */
static undula_status line_up(ud_slice *slice, const double *own, size_t count, double **all)
{
    size_t bytes = count * sizeof *own;
    char *by_rank = ud_alloc((size_t)slice->ranks->count, bytes);
    *all = by_rank ? ud_alloc((size_t)ud_slice_count(slice), bytes) : NULL;
    undula_status status = *all ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) {
        memcpy(by_rank + (size_t)slice->ranks->rank * bytes, own, bytes);
        status = ud_ranks_gather(slice->ranks, by_rank, bytes);
    }
    for (int i = 0; !status && i < ud_slice_count(slice); i++)
        memcpy(*all + (size_t)i * count, by_rank + (size_t)holder_of(slice, i) * bytes, bytes);
    ud_free(by_rank);
    return status;
}

static undula_status append_theirs(ud_slice *slice, int from, const ud_tally *own, size_t count,
                                   ud_tally *all)
{
    ud_outcome *theirs = from == slice->ranks->rank ? own->items : ud_alloc(count, sizeof *theirs);
    if (!theirs) return UNDULA_ENOMEM;
    undula_status status = ud_ranks_broadcast(slice->ranks, from, theirs, count * sizeof *theirs);
    for (size_t i = 0; !status && i < count; i++)
        status = ud_tally_add(all, theirs[i].bits, theirs[i].amount);
    if (theirs != own->items) ud_free(theirs);
    return status;
}

static undula_status keep_likeliest(ud_tally *tally, size_t most)
{
    double least;
    size_t before = tally->count;
    UD_TRY(ud_tally_keep_likeliest(tally, most, &least));
    tally->unlisted += before - tally->count;
    return UNDULA_OK;
}

/* Of the outcomes it keeps the `most` likeliest. The last may still grow, so it is not judged. */
static undula_status join_tallies(ud_slice *slice, const ud_tally *own, size_t most, ud_tally *all)
{
    double *sizes;
    undula_status status =
        line_up(slice, (double[]){(double)own->count, (double)own->unlisted}, 2, &sizes);
    for (size_t i = 0; !status && i < (size_t)ud_slice_count(slice); i++) {
        all->unlisted += (size_t)sizes[2 * i + 1];
        if (!sizes[2 * i]) continue;
        status = append_theirs(slice, holder_of(slice, (int)i), own, (size_t)sizes[2 * i], all);
        if (status) break;
        ud_outcome last = all->items[--all->count];
        status = keep_likeliest(all, most);
        all->items[all->count++] = last;
    }
    ud_free(sizes);
    return status ? status : keep_likeliest(all, most);
}

static undula_status weigh_blocks(ud_slice *slice, double **weights)
{
    const ud_state *part = &slice->queue.state;
    *weights = ud_alloc(ud_state_blocks(part), sizeof **weights);
    if (!*weights) return UNDULA_ENOMEM;
    UD_TRY(ud_slice_go_home(slice, UD_FLUSH_MODULI));
    return part->engine->weigh(part, *weights);
}

/* ---- Shots ---- */

/* The tree of one process, cut at the highest level whose nodes lie within slices. Every rank has
 * the `crown` above, and its `own` part below. */
typedef struct trees {
    ud_shot_tree own, crown;
} trees;

static undula_status grow_trees(ud_slice *slice, trees *t)
{
    t->own.nodes[0] = ud_state_blocks(&slice->queue.state);
    UD_TRY(weigh_blocks(slice, &t->own.weights[0]));
    t->own.first[0] = ud_slice_ones(slice) / UD_BLOCK;
    UD_TRY(ud_shot_tree_raise(&t->own, UD_BLOCK - 1));
    int cut = t->own.top;
    t->crown = (ud_shot_tree){.lowest = cut + 1, .top = cut};
    t->crown.nodes[cut] = t->own.nodes[cut] * (size_t)ud_slice_count(slice);
    UD_TRY(line_up(slice, t->own.weights[cut], t->own.nodes[cut], &t->crown.weights[cut]));
    UD_TRY(ud_shot_tree_raise(&t->crown, 1));
    return ud_check_total(t->crown.weights[t->crown.top][0]);
}

static undula_status draw(ud_slice *slice, const trees *t, int hidden, uint64_t seed, ud_span span,
                          ud_tally *own, ud_tally *counts)
{
    const ud_state *part = &slice->queue.state;
    int cut = t->own.top;
    UD_TRY(ud_shot_tree_descend(&t->crown, part, hidden, seed, span, counts));
    if (hidden >= (cut + 1) * UD_BLOCK_BITS) return UNDULA_OK;
    for (const ud_outcome *node = counts->items; node < counts->items + counts->count; node++)
        if (node->bits - t->own.first[cut] < t->own.nodes[cut])
            UD_TRY(ud_tally_add(own, node->bits, node->amount));
    UD_TRY(ud_shot_tree_descend(&t->own, part, hidden, seed, span, own));
    counts->count = 0;
    return join_tallies(slice, own, SIZE_MAX, counts);
}

undula_status ud_distributed_sample(const ud_state *state, int hidden, uint64_t shots,
                                    uint64_t seed, ud_span span, ud_tally *counts)
{
    trees t = {0};
    ud_tally own = {0};
    undula_status status = grow_trees(state->slice, &t);
    if (!status) status = ud_tally_add(counts, 0, (double)shots);
    if (!status) status = draw(state->slice, &t, hidden, seed, span, &own, counts);
    ud_shot_tree_free(&t.own);
    ud_shot_tree_free(&t.crown);
    ud_free(own.items);
    return status;
}

/* ---- Probabilities ---- */

static undula_status list_own(ud_slice *slice, const double *weights, int hidden, size_t most,
                              ud_span span, ud_tally *own)
{
    const ud_state *part = &slice->queue.state;
    double total = 0;
    for (size_t i = 0; i < ud_state_blocks(part); i++) total += weights[i];
    UD_TRY(ud_slice_sum(slice, &total, 1));
    UD_TRY(ud_check_total(total));
    UD_TRY(ud_list_weighed(part, weights, total, hidden, most, span, own));
    for (size_t i = 0; i < own->count; i++) own->items[i].bits |= ud_slice_ones(slice) >> hidden;
    return UNDULA_OK;
}

undula_status ud_distributed_list(const ud_state *state, int hidden, size_t most, ud_span span,
                                  ud_tally *listed)
{
    double *weights;
    ud_tally own = {0};
    undula_status status = weigh_blocks(state->slice, &weights);
    if (!status) status = list_own(state->slice, weights, hidden, most, span, &own);
    if (!status) status = join_tallies(state->slice, &own, most, listed);
    ud_free(weights);
    ud_free(own.items);
    return status;
}

/* ---- Amplitudes ---- */

static undula_status join_arrays(ud_slice *slice, const undula_array *own, undula_array *all)
{
    size_t bytes = ud_array_count(own) * ud_dtype_bytes(own->dtype);
    *all = (undula_array){NULL, own->dtype, 1, {(int64_t)ud_bit(slice->layout.qubits)}};
    UD_TRY(ud_array_allocate(all));
    for (int i = 0; i < ud_slice_count(slice); i++) {
        char *stretch = (char *)all->data + (size_t)i * bytes;
        if (holder_of(slice, i) == slice->ranks->rank) memcpy(stretch, own->data, bytes);
        UD_TRY(ud_ranks_broadcast(slice->ranks, holder_of(slice, i), stretch, bytes));
    }
    return UNDULA_OK;
}

undula_status ud_distributed_take(ud_state *state, undula_array *amplitudes)
{
    ud_slice *slice = state->slice;
    UD_TRY(ud_slice_go_home(slice, UD_FLUSH_WHOLE));
    if (ud_slice_count(slice) == 1) return ud_state_take(&slice->queue.state, amplitudes);
    undula_array own;
    UD_TRY(ud_state_take(&slice->queue.state, &own));
    undula_status status = join_arrays(slice, &own, amplitudes);
    undula_array_free(&own);
    return status;
}
