#include <float.h>
#include <math.h>
#include <string.h>

#include "circuit/mps/algebra/lapack.h"
#include "circuit/mps/sites.h"

#include "base/memory.h"

/* A site with the least tensors, and what the allocator adds to them. */
#define LEAST_SITE_BYTES (sizeof(ud_bead) + 400)
/* Of all tensors in a state that is loaded, with what splitting them takes, to its amplitudes. */
#define LOADING_FACTOR 10
#define SECONDS_TO_COPY_A_SITE 15e-9
#define SECONDS_TO_COPY_AN_ENTRY 1e-9

/* Sites beyond the count keep their memory. */
static undula_status make_room(ud_chain *chain, size_t sites)
{
    size_t before = chain->capacity;
    if (sites <= before) return UNDULA_OK;
    UD_TRY(ud_job_reserve(chain->setup->job, (double)sites * LEAST_SITE_BYTES, 0,
                          "a matrix product state", "use fewer qubits"));
    UD_TRY(ud_grow(&chain->sites, &chain->capacity, sites, sizeof *chain->sites));
    memset(chain->sites + before, 0, (chain->capacity - before) * sizeof *chain->sites);
    return UNDULA_OK;
}

static undula_status set_unit_root(ud_bead *site)
{
    UD_TRY(ud_tensor_shape(&site->root, 1, 1));
    site->root.at[0] = 1;
    site->is_diagonal = true;
    return UNDULA_OK;
}

undula_status ud_chain_restart(ud_chain *chain)
{
    const ud_circuit_task *task = chain->setup->task;
    UD_TRY(make_room(chain, chain->first_count));
    chain->count = chain->first_count;
    for (uint32_t i = 0; i < chain->count; i++) {
        UD_TRY(set_unit_root(&chain->sites[i]));
        UD_TRY(ud_tensor_zero(&chain->sites[i].tensor, 1, 2));
        chain->sites[i].tensor.at[0] = 1;
    }
    chain->form = (ud_chain_form){.known = UD_MAX(chain->count, 1) - 1,
                                  .budget = ud_cut_budget_start(task->allowed_error,
                                                                chain->form.budget.planned,
                                                                task->settings->collapse),
                                  .largest_bond = 1,
                                  .entries = 2.0 * chain->count};
    return UNDULA_OK;
}

undula_status ud_chain_open(const ud_carrier_setup *setup, uint32_t sites, double cuts,
                            ud_chain **out)
{
    *out = NULL;
    ud_chain *chain = ud_alloc(1, sizeof *chain);
    if (!chain) return UNDULA_ENOMEM;
    int64_t most = setup->task->settings->max_bond;
    *chain = (ud_chain){setup, .first_count = sites, .form.budget.planned = cuts,
                        .most_bond = most > 0 ? (size_t)most : SIZE_MAX,
                        .hands = ud_alloc_zeroed((size_t)setup->threads, sizeof(ud_hand))};
    for (int i = 0; chain->hands && i < setup->threads; i++)
        ud_algebra_open(&chain->hands[i].algebra, setup->job, i ? 1 : setup->threads);
    undula_status status = chain->hands ? ud_chain_restart(chain) : UNDULA_ENOMEM;
    if (status)
        ud_chain_close(chain);
    else
        *out = chain;
    return status;
}

void ud_chain_close(ud_chain *chain)
{
    if (!chain) return;
    for (size_t i = 0; i < chain->capacity; i++) {
        ud_tensor_free(&chain->sites[i].tensor);
        ud_tensor_free(&chain->sites[i].root);
    }
    for (int i = 0; chain->hands && i < chain->setup->threads; i++) {
        ud_hand *hand = &chain->hands[i];
        ud_algebra_close(&hand->algebra);
        ud_tensor_free(&hand->joined);
        ud_tensor_free(&hand->weighed);
        ud_tensor_free(&hand->carried);
        ud_tensor_free(&hand->spare);
    }
    ud_trains_free(&chain->trains);
    ud_free(chain->stops.items);
    ud_free(chain->losses.items);
    ud_free(chain->hands);
    ud_free(chain->sites);
    ud_free(chain);
}

undula_status ud_chain_copy(ud_chain *to, const ud_chain *from)
{
    UD_TRY(make_room(to, from->count));
    to->count = from->count;
    to->form = from->form;
    UD_TRY(ud_chain_reserve(to, 0));
    for (uint32_t i = 0; i < from->count; i++) {
        const ud_bead *site = &from->sites[i];
        UD_TRY(ud_tensor_copy(&to->sites[i].tensor, &site->tensor));
        if (i <= from->form.known) UD_TRY(ud_tensor_copy(&to->sites[i].root, &site->root));
        to->sites[i].is_diagonal = site->is_diagonal;
    }
    to->hands->algebra.seconds +=
        SECONDS_TO_COPY_A_SITE * from->count + SECONDS_TO_COPY_AN_ENTRY * from->form.entries;
    return ud_chain_account(to);
}

/* ---- Sites that come and go ---- */

undula_status ud_chain_insert(ud_chain *chain, uint32_t at, const ud_complex amplitudes[2])
{
    ud_chain_form *form = &chain->form;
    size_t bond = at < chain->count ? ud_left_bond(&chain->sites[at]) : 1;
    UD_TRY(make_room(chain, (size_t)chain->count + 1));
    UD_TRY(ud_chain_reserve(chain, 2 * (double)bond * (double)bond));
    ud_bead *fresh = &chain->sites[chain->count];
    UD_TRY(ud_tensor_zero(&fresh->tensor, bond, 2 * bond));
    for (size_t i = 0; i < bond; i++)
        for (size_t s = 0; s < 2; s++) fresh->tensor.at[(2 * i + s) * bond + i] = amplitudes[s];
    if (!chain->count) {
        UD_TRY(set_unit_root(fresh));
    } else if (at <= form->known) {
        UD_TRY(ud_tensor_copy(&fresh->root, &chain->sites[at].root));
        fresh->is_diagonal = chain->sites[at].is_diagonal;
        form->known++;
    }
    ud_bead moved = *fresh;
    memmove(chain->sites + at + 1, chain->sites + at, (chain->count++ - at) * sizeof moved);
    chain->sites[at] = moved;
    form->loose += at < form->loose;
    form->drift_end += at < form->drift_end;
    form->entries += (double)ud_tensor_size(&moved.tensor);
    return UNDULA_OK;
}

/* Multiplies a neighbour by what is left of a site that has been projected on its 0. */
static undula_status merge_site(ud_chain *chain, uint32_t at)
{
    ud_hand *hand = chain->hands;
    ud_bead *site = &chain->sites[at], *other = at ? site - 1 : site + 1;
    size_t left = ud_left_bond(site), right = ud_right_bond(site);
    UD_TRY(ud_tensor_shape(&hand->carried, left, right));
    for (size_t i = 0; i < left; i++)
        memcpy(hand->carried.at + i * right, site->tensor.at + 2 * i * right,
               right * sizeof(ud_complex));
    if (at)
        UD_TRY(ud_multiply(&hand->algebra, &other->tensor, &hand->carried, &hand->spare));
    else
        UD_TRY(ud_multiply(&hand->algebra, &hand->carried, &other->tensor, &hand->spare));
    chain->form.entries +=
        (double)ud_tensor_size(&hand->spare) - (double)ud_tensor_size(&other->tensor);
    ud_tensor merged = at ? ud_tensor_view(&hand->spare, 2 * right) : hand->spare;
    UD_TRY(ud_tensor_copy(&other->tensor, &merged));
    return at ? UNDULA_OK : set_unit_root(other);
}

undula_status ud_chain_remove(ud_chain *chain, uint32_t at, bool value)
{
    UD_TRY(ud_chain_apply_general(chain, &(ud_update){at, at, .matrix = {!value, value}}, NULL, 1));
    if (chain->count > 1) UD_TRY(merge_site(chain, at));
    ud_bead gone = chain->sites[at];
    memmove(chain->sites + at, chain->sites + at + 1, (--chain->count - at) * sizeof gone);
    chain->sites[chain->count] = gone;
    chain->form.entries -= (double)ud_tensor_size(&gone.tensor);
    chain->form.known = at ? at - 1 : 0;
    chain->form.loose = UD_MIN(chain->form.known + 1, chain->count);
    return UNDULA_OK;
}

/* Splits the hand's `joined`, in which site 0 is the highest bit of an index. */
static undula_status split_state(ud_chain *chain, uint32_t count)
{
    ud_hand *hand = chain->hands;
    ud_chain_form *form = &chain->form;
    ud_tensor rest = ud_tensor_view(&hand->joined, 2);
    ud_cut cut = {ud_cut_budget_noise(&form->budget), ud_cut_budget_grant(&form->budget, count),
                  .most = chain->most_bond};
    ud_loss loss = {0};
    for (uint32_t at = count; --at;) {
        ud_bead *site = &chain->sites[at];
        UD_TRY(ud_split(&hand->algebra, &rest, &cut, &site->tensor, &site->root));
        ud_loss_add_cut(&loss, &cut, &rest);
        site->is_diagonal = cut.is_diagonal;
        UD_TRY(ud_multiply_adjoint(&hand->algebra, &rest, &site->tensor, &hand->carried));
        ud_tensor_exchange(&hand->carried, &hand->joined);
        rest = ud_tensor_view(&hand->joined, 2 * ud_left_bond(site));
        form->entries += (double)ud_tensor_size(&site->tensor);
        form->largest_bond = UD_MAX(form->largest_bond, (uint32_t)ud_left_bond(site));
        UD_TRY(ud_chain_account(chain));
    }
    UD_TRY(ud_tensor_copy(&chain->sites->tensor, &rest));
    return ud_chain_note_losses(chain, &loss, 1, count, 0, count);
}

undula_status ud_chain_load(ud_chain *chain, uint32_t count, const uint32_t *sites,
                            const ud_complex *amplitudes)
{
    if (!count) return UNDULA_OK;
    size_t size = ud_bit((int)count);
    UD_TRY(ud_chain_reserve(chain, LOADING_FACTOR * (double)size));
    ud_tensor *sorted = &chain->hands->joined;
    UD_TRY(ud_tensor_shape(sorted, 1, size));
    for (size_t given = 0, index = 0; given < size; given++) {
        sorted->at[index] = amplitudes[given];
        for (uint64_t changed = (given ^ (given + 1)) & (size - 1); changed;)
            index ^= ud_bit((int)(count - 1 - sites[ud_pop_bit(&changed)]));
    }
    return split_state(chain, count);
}

/* ---- What it tells ---- */

ud_algebra *ud_chain_algebra(ud_chain *chain)
{
    return &chain->hands->algebra;
}

void ud_chain_add_rounding(ud_chain *chain, double distance)
{
    chain->form.budget.rounding += distance;
}

uint32_t ud_chain_sites(const ud_chain *chain)
{
    return chain->count;
}

uint32_t ud_chain_bond(const ud_chain *chain, uint32_t site)
{
    return (uint32_t)ud_right_bond(&chain->sites[site]);
}

double ud_chain_error(const ud_chain *chain)
{
    /* A reading goes through every site once more. */
    double reading = UD_ROUNDINGS_OF_A_GATE * DBL_EPSILON * chain->count *
                     sqrt((double)chain->form.largest_bond);
    return ud_cut_budget_truncation(&chain->form.budget) + chain->form.budget.rounding + reading;
}

void ud_chain_explain(const ud_chain *chain)
{
    const ud_chain_form *form = &chain->form;
    ud_job *job = chain->setup->job;
    ud_job_explain(job, "chain: %u sites, largest bond %u, %.0f bonds cut, %s at the end",
                   chain->count, form->largest_bond, form->budget.cuts,
                   ud_bytes_label(form->entries * sizeof(ud_complex)).text);
    ud_product_tally products = {0};
    bool has_needed_lapack = false;
    for (const ud_hand *hand = chain->hands; hand < chain->hands + chain->setup->threads; hand++) {
        products.sent += hand->algebra.device.tally.sent;
        products.kept += hand->algebra.device.tally.kept;
        has_needed_lapack |= hand->algebra.has_needed_lapack;
    }
    ud_product_tally_explain(products, job);
    if (has_needed_lapack) ud_lapack_explain(job);
    double truncation = ud_cut_budget_truncation(&form->budget);
    if (truncation == 0) {
        ud_job_explain(job, "truncation: nothing but rounding");
        return;
    }
    ud_job_explain(job, "truncation: a distance of at most %.3g, by %s; fidelity about %.9g",
                   fmin(truncation, 2), form->was_capped ? "max_bond" : "the tolerance",
                   form->budget.fidelity);
}
