/* What is done to a whole distributed state, as sweeps of its slices. */
#include <math.h>
#include <string.h>

#include "circuit/dense/distributed/slice.h"

static ud_state *part_of(const ud_state *whole)
{
    return &whole->slice->queue.state;
}

static undula_status restart(ud_state *whole)
{
    ud_slice *slice = whole->slice;
    slice->errors = 0;
    slice->traffic = (ud_traffic){0};
    ud_queue_discard(&slice->queue);
    return ud_state_restart(part_of(whole));
}

static undula_status copy(ud_state *to, const ud_state *from, uint64_t bits)
{
    (void)bits;
    to->slice->layout = from->slice->layout;
    to->slice->errors = from->slice->errors;
    to->slice->traffic = from->slice->traffic;
    return ud_state_copy(part_of(to), part_of(from));
}

typedef struct shifted {
    ud_fill_fn fill;
    const void *context;
    uint64_t first;
} shifted;

static void fill_shifted(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const shifted *s = context;
    s->fill(s->context, s->first + first, count, to);
}

static undula_status load(ud_state *whole, ud_fill_fn fill, const void *context)
{
    ud_layout *layout = &whole->slice->layout;
    *layout = ud_layout_with_outside(layout->qubits, layout->local, ud_layout_home(layout));
    whole->slice->errors = 0;
    return ud_state_load(part_of(whole), fill_shifted,
                         &(shifted){fill, context, ud_slice_ones(whole->slice)});
}

/* ---- Reading ---- */

static undula_status gather_own(const ud_state *whole, const uint64_t *indices, size_t count,
                                uint64_t *within, ud_complex *to)
{
    const ud_layout *layout = &whole->slice->layout;
    uint64_t outside = ud_layout_outside(layout), ones = ud_slice_ones(whole->slice);
    size_t own = 0;
    for (size_t i = 0; i < count; i++)
        if ((indices[i] & outside) == ones)
            within[own++] = ud_layout_placed(layout, indices[i] & ~outside);
    UD_TRY(ud_state_gather(part_of(whole), within, own, to));
    while (count--) to[count] = (indices[count] & outside) == ones ? to[--own] : 0;
    return UNDULA_OK;
}

static undula_status gather(const ud_state *whole, const uint64_t *indices, size_t count,
                            ud_complex *to)
{
    uint64_t *within = ud_alloc(count, sizeof *within);
    undula_status status = within ? gather_own(whole, indices, count, within, to) : UNDULA_ENOMEM;
    ud_free(within);
    return status ? status : ud_slice_sum(whole->slice, (double *)to, 2 * count);
}

/* Some qubits, as a rank sees them. */
typedef struct view {
    int count, places[UD_MASK_BITS]; /* of those inside */
    uint64_t free, fixed; /* in a basis state of all: the bits of those, and the others' values */
} view;

static view view_of(const ud_slice *slice, const int *qubits, int count)
{
    view v = {0};
    for (int k = 0; k < count; k++) {
        int place = slice->layout.place[qubits[k]];
        if (place >= slice->layout.local) continue;
        v.places[v.count++] = place;
        v.free |= ud_bit(k);
    }
    v.fixed = ud_basis_state_of(ud_slice_ones(slice), qubits, count);
    return v;
}

static undula_status marginal(const ud_state *whole, const int *qubits, int count, double *chances)
{
    const view v = view_of(whole->slice, qubits, count);
    UD_TRY(ud_sweeps_of(part_of(whole))->marginal(part_of(whole), v.places, v.count, chances));
    for (size_t i = ud_bit(count), own = ud_bit(v.count); i-- > 0;)
        chances[i] = (i & ~v.free) == v.fixed ? chances[--own] : 0;
    return ud_slice_sum(whole->slice, chances, ud_bit(count));
}

static undula_status reduce(const ud_state *whole, const int *qubits, int count, ud_complex *matrix)
{
    UD_TRY(ud_slice_bring(whole->slice, ud_mask_of(qubits, count)));
    const view v = view_of(whole->slice, qubits, count);
    UD_TRY(ud_sweeps_of(part_of(whole))->reduce(part_of(whole), v.places, count, matrix));
    return ud_slice_sum(whole->slice, (double *)matrix, 2 * ud_bit(2 * count));
}

/* ---- Wide operations ---- */

/* Whether it acts on this rank at all. */
static bool localise(const ud_slice *slice, const ud_sweep_site *site, view *v, ud_sweep_site *here)
{
    uint64_t outside = ud_layout_outside(&slice->layout);
    *v = view_of(slice, site->targets, site->target_count);
    *here = *site;
    here->controls = ud_layout_placed(&slice->layout, site->controls & ~outside);
    here->target_count = v->count;
    memcpy(here->targets, v->places, sizeof v->places);
    return slice->ranks && !(site->controls & outside & ~ud_slice_ones(slice));
}

static undula_status multiply(ud_state *whole, const ud_sweep_site *site, const ud_complex *matrix)
{
    UD_TRY(ud_slice_bring(whole->slice, ud_mask_of(site->targets, site->target_count)));
    view v;
    ud_sweep_site here;
    if (!localise(whole->slice, site, &v, &here)) return UNDULA_OK;
    return ud_sweeps_of(part_of(whole))->multiply(part_of(whole), &here, matrix);
}

static undula_status diagonal(ud_state *whole, const ud_sweep_site *site, const ud_complex *factors)
{
    view v;
    ud_sweep_site here;
    if (!localise(whole->slice, site, &v, &here)) return UNDULA_OK;
    ud_complex *own = ud_alloc(ud_bit(v.count), sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    for (uint64_t i = 0, row = 0; i < ud_bit(v.count); i++, row = ud_next_subset(row, v.free))
        own[i] = factors[v.fixed | row];
    undula_status status = ud_sweeps_of(part_of(whole))->diagonal(part_of(whole), &here, own);
    ud_free(own);
    return status;
}

static undula_status oracle(ud_state *whole, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count)
{
    view v;
    ud_sweep_site here;
    if (!localise(whole->slice, site, &v, &here)) return UNDULA_OK;
    uint64_t *own = ud_alloc(count, sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((marks[i] & ~v.free) == v.fixed) own[kept++] = ud_extract_bits(marks[i], v.free);
    undula_status status =
        kept ? ud_sweeps_of(part_of(whole))->oracle(part_of(whole), &here, own, kept) : UNDULA_OK;
    ud_free(own);
    return status;
}

/* For more qubits than a slice holds: a reflection about |1...1>, in the basis where that is the
 * uniform superposition. */
static undula_status diffuse_by_gates(ud_state *whole, const ud_sweep_site *site)
{
    const double h = M_SQRT1_2;
    size_t count = (size_t)site->target_count;
    ud_operator *gates = ud_alloc(2 * count + 2, sizeof *gates);
    if (!gates) return UNDULA_ENOMEM;
    for (size_t k = 0; k < count; k++) {
        gates[k] = (ud_operator){0, 1, {site->targets[k]}, .matrix = {h, -h, h, h}};
        gates[count + 2 + k] = (ud_operator){0, 1, {site->targets[k]}, .matrix = {h, h, -h, h}};
    }
    gates[count] = (ud_operator){site->controls, .matrix = {-1}};
    gates[count + 1] = gates[count];
    gates[count + 1].controls |= ud_mask_of(site->targets, site->target_count);
    const ud_plan_request request = {&(ud_operator_list){gates, .count = 2 * count + 2},
                                     .fuse = true, .last = true};
    ud_span now = {whole->slice->span.to, whole->slice->span.to};
    undula_status status = ud_state_apply(whole, &request, now);
    ud_free(gates);
    return status;
}

static undula_status diffuse(ud_state *whole, const ud_sweep_site *site)
{
    if (site->target_count > whole->local_qubits) return diffuse_by_gates(whole, site);
    UD_TRY(ud_slice_bring(whole->slice, ud_mask_of(site->targets, site->target_count)));
    view v;
    ud_sweep_site here;
    if (!localise(whole->slice, site, &v, &here)) return UNDULA_OK;
    return ud_sweeps_of(part_of(whole))->diffuse(part_of(whole), &here);
}

/* Only a density matrix trades. */
const ud_sweep_engine ud_distributed_sweeps = {restart,  copy,    load,         gather,
                                               marginal, reduce,  multiply,     diagonal,
                                               oracle,   diffuse, .trade = NULL};
