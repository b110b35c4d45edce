#include "circuit/dense/density/density.h"

#include <math.h>

#include "circuit/dense/density/parts.h"
#include "circuit/dense/mixing.h"
#include "circuit/dense/paulis/paulis.h"
#include "circuit/dense/sweep/sweeps.h"

/* Beyond this, a count of bytes overflows. */
#define MAX_BITS 58

/* ---- Memory ---- */

undula_status ud_density_find_cost(const ud_circuit_task *task, ud_density_cost *cost)
{
    ud_density_route route;
    undula_status status = ud_density_route_make(task, &route);
    ud_free(route.order);
    *cost = (ud_density_cost){.bits = route.bits - (route.finishes && route.may_pack),
                              .work = route.may_pack ? route.work / 2 : route.work,
                              .gain = exp2(fmin((double)route.held, UD_MASK_BITS) / 2)};
    return status;
}

static int64_t state_bits(const ud_density_route *route, const ud_job *job)
{
    return route->bits - (route->finishes && ud_density_packs(route, job));
}

static undula_status reserve(const ud_carrier_setup *setup, double *bytes)
{
    const ud_circuit_task *task = setup->task;
    const undula_circuit *circuit = task->wiring->circuit;
    ud_density_route route;
    undula_status status = ud_density_route_make(task, &route);
    ud_free(route.order);
    UD_TRY(status);
    ud_queue queue;
    int64_t bits = state_bits(&route, setup->job);
    ud_queue_prepare(&queue, setup, (int)UD_MIN(bits, MAX_BITS));
    const ud_state *state = &queue.state;

    char what[80];
    ud_format(what, sizeof what, "a density matrix of %u qubits in %s precision", circuit->qubits,
              ud_precision_name(state->precision));
    const char *remedy = task->question == UD_ASK_DENSITY_MATRIX
                             ? "each qubit fewer quarters that"
                             : "use fewer qubits, or the method trajectories";
    if (bits > MAX_BITS)
        return ud_fail(UNDULA_ELIMIT, "%s needs 2^%lld bytes, more than any machine has; %s", what,
                       (long long)bits + ud_lowest_bit(ud_amplitude_bytes(state)), remedy);

    *bytes = (double)ud_state_most_bytes(state);
    double least = (double)ud_state_bytes(state);
    double on_host = setup->job->device && task->question != UD_ASK_DENSITY_MATRIX ? 0 : least;
    UD_TRY(ud_job_reserve(setup->job, on_host, least, what, remedy));
    double beside =
        fmax(ud_density_evolving_bytes(circuit), ud_density_reading_bytes(task, &route));
    return ud_job_reserve(setup->job, on_host + beside, least,
                          "the density matrix with its channels and outcomes", remedy);
}

/* ---- Starting and copying ---- */

/* The matrix that is handed over is kept row by row, so that it never has to move. */
static void lay_out_qubits(ud_density *d)
{
    const ud_circuit_task *task = ud_density_task(d);
    int qubits = d->route.finishes ? 0 : (int)task->wiring->circuit->qubits;
    bool is_handed_over = task->question == UD_ASK_DENSITY_MATRIX;
    d->has_row = d->has_column = ud_low_bits(qubits);
    for (int qubit = 0; qubit < qubits; qubit++) {
        d->composer.rows[qubit] = is_handed_over ? qubits + qubit : 2 * qubit;
        d->composer.columns[qubit] = is_handed_over ? qubit : 2 * qubit + 1;
    }
}

typedef struct projector {
    const ud_density *density;
    const ud_complex *amplitudes;
} projector;

static void fill_projector(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const projector *p = context;
    const ud_composer *layout = &p->density->composer;
    int qubits = p->density->queue.state.qubits / 2;
    for (uint64_t index = first; index < first + count; index++) {
        size_t row = 0, column = 0;
        for (int qubit = 0; qubit < qubits; qubit++) {
            row |= (index >> layout->rows[qubit] & 1) << qubit;
            column |= (index >> layout->columns[qubit] & 1) << qubit;
        }
        *to++ = index >> 2 * qubits ? 0 : p->amplitudes[row] * conj(p->amplitudes[column]);
    }
}

static undula_status begin(ud_density *d)
{
    const ud_wiring *wiring = ud_density_task(d)->wiring;
    lay_out_qubits(d);
    d->composer.in_paulis = 0;
    d->composer.error = 0;
    d->stretch = 1;
    d->is_fresh = true;
    if (!wiring->circuit->initial) return UNDULA_OK;

    size_t count = ud_bit((int)wiring->circuit->qubits);
    ud_complex *amplitudes = ud_alloc(count, sizeof *amplitudes);
    if (!amplitudes) return UNDULA_ENOMEM;
    for (size_t i = 0; i < count; i++) amplitudes[i] = ud_wiring_initial(wiring, i);
    undula_status status =
        ud_state_load(&d->queue.state, fill_projector, &(projector){d, amplitudes});
    ud_free(amplitudes);
    return status;
}

static void close_density(ud_carrier *carrier)
{
    ud_density *d = (ud_density *)carrier;
    if (!d) return;
    ud_composer_discard(&d->composer);
    ud_packer_discard(&d->packer);
    ud_queue_close(&d->queue);
    ud_free(d->route.order);
    ud_density_drop_table(d);
    for (size_t i = 0; i < UD_KEPT_TRANSFERS; i++) ud_free(d->kept[i].transfer);
    ud_free(d);
}

static undula_status prepare(ud_density *d, const ud_carrier_setup *setup)
{
    d->carrier = (ud_carrier){&ud_density_carrier, {0, 1}};
    UD_TRY(ud_density_route_make(setup->task, &d->route));
    ud_queue_prepare(&d->queue, setup, (int)state_bits(&d->route, setup->job));
    d->queue.span = &d->carrier.span;
    d->packer.queue = &d->queue;
    d->composer.packer = &d->packer;
    UD_TRY(d->queue.state.engine->open(&d->queue.state));
    return begin(d);
}

static undula_status open_density(const ud_carrier_setup *setup, ud_carrier **out)
{
    ud_density *d = ud_alloc_zeroed(1, sizeof *d);
    undula_status status = d ? prepare(d, setup) : UNDULA_ENOMEM;
    if (status) close_density((ud_carrier *)d);
    *out = status ? NULL : &d->carrier;
    return status;
}

static void discard(ud_density *d)
{
    ud_composer_discard(&d->composer);
    ud_packer_discard(&d->packer);
    ud_queue_discard(&d->queue);
}

static undula_status restart(ud_carrier *carrier)
{
    ud_density *d = (ud_density *)carrier;
    discard(d);
    UD_TRY(ud_state_restart(&d->queue.state));
    return begin(d);
}

static undula_status copy(ud_carrier *to_carrier, ud_carrier *from_carrier)
{
    ud_density *to = (ud_density *)to_carrier, *from = (ud_density *)from_carrier;
    UD_TRY(ud_density_settle(from, UD_BASIS_EITHER, UD_FLUSH_GATES));
    discard(to);
    to->composer = from->composer;
    to->composer.packer = &to->packer;
    to->packer = from->packer;
    to->packer.queue = &to->queue;
    to->is_fresh = false;
    to->has_row = from->has_row;
    to->has_column = from->has_column;
    to->stretch = from->stretch;
    return ud_state_copy(&to->queue.state, &from->queue.state);
}

/* ---- Answers ---- */

undula_status ud_density_make_whole(ud_carrier *carrier)
{
    ((ud_density *)carrier)->is_fresh = false;
    return ud_density_settle((ud_density *)carrier, UD_BASIS_PLAIN, UD_FLUSH_WHOLE);
}

ud_queue *ud_density_queue(ud_carrier *carrier)
{
    return &((ud_density *)carrier)->queue;
}

static undula_status merge(ud_carrier *to_carrier, ud_carrier *from_carrier, double share,
                           double *distance)
{
    ud_density *to = (ud_density *)to_carrier, *from = (ud_density *)from_carrier;
    UD_TRY(ud_density_make_whole(to_carrier));
    UD_TRY(ud_density_make_whole(from_carrier));
    to->composer.error = fmax(to->composer.error, from->composer.error);
    to->stretch = fmax(to->stretch, from->stretch);
    *distance = 0;
    return ud_state_blend(&to->queue.state, &from->queue.state, share);
}

static undula_status expect(ud_carrier *carrier, const ud_pauli_sums *sums, double *values)
{
    ud_density *d = (ud_density *)carrier;
    UD_TRY(ud_density_make_whole(carrier));
    return ud_density_expect(&d->queue.state, sums, values);
}

static undula_status hand_over(ud_carrier *carrier)
{
    ud_density *d = (ud_density *)carrier;
    undula_array *matrix = &ud_density_task(d)->result->density_matrix;
    UD_TRY(ud_density_make_whole(carrier));
    UD_TRY(ud_state_take(&d->queue.state, matrix));
    matrix->rank = 2;
    matrix->shape[0] = matrix->shape[1] = (int64_t)ud_bit(d->queue.state.qubits / 2);
    return UNDULA_OK;
}

/* Roundings are Frobenius distances, which channels may stretch. Outcomes and expectation values
 * need the trace norm, which none does, but which may start larger by the root of the rows. */
static double error(const ud_carrier *carrier)
{
    const ud_density *d = (const ud_density *)carrier;
    double square = ldexp(1, (int)d->route.held);
    if (ud_density_task(d)->question == UD_ASK_DENSITY_MATRIX) square = fmin(square, d->stretch);
    return sqrt(square) * (d->queue.state.error + d->composer.error);
}

static void explain(const ud_carrier *carrier)
{
    const ud_density *d = (const ud_density *)carrier;
    const ud_state *state = &d->queue.state;
    const ud_circuit_task *task = ud_density_task(d);
    uint32_t qubits = task->circuit->qubits, used = task->wiring->circuit->qubits;
    ud_job_explain(state->job, "state: a density matrix of %u of %u qubits (%u idle), %s", used,
                   qubits, qubits - used, ud_bytes_label((double)ud_state_bytes(state)).text);
    if (d->route.bits < 2 * (int64_t)used)
        ud_job_explain(state->job,
                       "route: %d bits instead of %u, as qubits are finished one after another",
                       (int)d->route.bits, 2 * used);
    if (d->route.order && ud_density_packs(&d->route, state->job))
        ud_job_explain(state->job, "entries: real, two to a complex number, with %zu trades",
                       d->packer.trades);
    ud_queue_explain(&d->queue);
}

const ud_carrier_kind ud_density_carrier = {.is_mixed = true,
                                            .reserve = reserve,
                                            .open = open_density,
                                            .close = close_density,
                                            .restart = restart,
                                            .copy = copy,
                                            .evolve = ud_density_evolve,
                                            .act = ud_density_act,
                                            .marginal = ud_density_marginal,
                                            .merge = merge,
                                            .sample = ud_density_sample,
                                            .list = ud_density_list,
                                            .expect = expect,
                                            .hand_over = hand_over,
                                            .error = error,
                                            .explain = explain};
