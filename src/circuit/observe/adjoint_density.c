/* The adjoint method on a density matrix. The observable goes back through the adjoint of each
 * channel. The matrix cannot, so it comes forward to each round again from copies kept on the way.
 */
#include <math.h>

#include "base/memory.h"
#include "circuit/dense/density/density.h"
#include "circuit/dense/paulis/engine.h"
#include "circuit/dense/sweep/sweeps.h"
#include "circuit/observe/adjoint.h"

/* Copies beyond the first few are kept only while the caches hold them. */
#define FEW_COPIES 4
#define MOST_COPIES 64
#define COPY_BYTES (8 << 20)

typedef struct retrace {
    ud_adjoint adjoint;
    /* The operations in the order that reaches every round, and then the adjoints of the undone. */
    undula_circuit *circuit;
    size_t turn; /* where those start */
} retrace;

/* One run. Stop 0 is the last round, which is nearest to the circuit's start. */
typedef struct journey {
    const retrace *plan;
    const ud_runs *runs;
    ud_runner *runner;
    size_t number;
    ud_values values;
    ud_carrier *bra;
    double *slots;
} journey;

/* ---- The circuit there and back ---- */

static undula_status add_adjoint_entries(undula_circuit *circuit, size_t *first, size_t matrices,
                                         size_t rows, size_t columns)
{
    size_t from = *first, size = rows * columns;
    *first = circuit->entries.count;
    UD_TRY(UD_LIST_ADD(circuit->entries, NULL, matrices * size));
    ud_complex *entries = circuit->entries.items;
    for (size_t i = 0; i < matrices * size; i++) {
        size_t at = i % size;
        entries[*first + i - at + at % columns * rows + at / columns] = conj(entries[from + i]);
    }
    return UNDULA_OK;
}

/* `adjoints` has for each of the wired circuit's channels 0, or the index of its adjoint. */
static undula_status make_adjoint(undula_circuit *circuit, ud_operation *operation,
                                  uint32_t *adjoints)
{
    if (operation->kind == UD_OPERATION_GATE) operation->is_inverse = !operation->is_inverse;
    size_t rows = ud_bit((int)(operation->qubit_count - operation->controls));
    if (operation->kind == UD_OPERATION_MATRIX)
        return add_adjoint_entries(circuit, &operation->entries, 1, rows, rows);
    if (operation->kind == UD_OPERATION_DIAGONAL)
        return add_adjoint_entries(circuit, &operation->entries, 1, rows, 1);
    if (operation->kind != UD_OPERATION_CHANNEL) return UNDULA_OK;

    ud_channel channel = circuit->channels.items[operation->channel];
    if (channel.is_pauli) return UNDULA_OK;
    if (!adjoints[operation->channel]) {
        adjoints[operation->channel] = (uint32_t)circuit->channels.count;
        UD_TRY(add_adjoint_entries(circuit, &channel.first, channel.count, rows, rows));
        UD_TRY(UD_LIST_ADD(circuit->channels, &channel, 1));
    }
    operation->channel = adjoints[operation->channel];
    return UNDULA_OK;
}

static undula_status add_operation(retrace *r, uint32_t index, uint32_t *adjoints)
{
    const undula_circuit *wired = r->adjoint.circuit;
    ud_operation operation = wired->operations.items[index];
    if (adjoints) UD_TRY(make_adjoint(r->circuit, &operation, adjoints));
    return ud_circuit_add(r->circuit, operation, ud_operation_qubits(wired, &operation));
}

static undula_status write_circuit(retrace *r)
{
    const ud_rounds *rounds = &r->adjoint.rounds;
    UD_TRY(ud_circuit_derive(r->adjoint.circuit, &r->circuit));
    for (size_t i = 0; i < rounds->kept.count; i++)
        UD_TRY(add_operation(r, rounds->kept.items[i], NULL));
    for (size_t i = rounds->undone.count; i--;)
        UD_TRY(add_operation(r, rounds->undone.items[i], NULL));
    r->turn = r->circuit->operations.count;
    uint32_t *adjoints = ud_alloc_zeroed(r->circuit->channels.count + 1, sizeof *adjoints);
    undula_status status = adjoints ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t i = 0; !status && i < rounds->undone.count; i++)
        status = add_operation(r, rounds->undone.items[i], adjoints);
    ud_free(adjoints);
    return status;
}

/* ---- A run ---- */

static size_t round_at(const journey *j, size_t stop)
{
    return j->plan->adjoint.rounds.rounds.count - 1 - stop;
}

static size_t place_of(const journey *j, size_t stop)
{
    return j->plan->turn - j->plan->adjoint.rounds.rounds.items[round_at(j, stop)].end;
}

static undula_status open_matrix(ud_carrier *carrier, ud_state **state)
{
    *state = &ud_density_queue(carrier)->state;
    return ud_density_make_whole(carrier);
}

static void fill_identity(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const uint64_t rows = *(const uint64_t *)context;
    for (uint64_t index = first; index < first + count; index++)
        *to++ = !((index ^ index >> 1) & rows);
}

/* The observable, as a matrix, is the sum applied to the rows of the identity. */
static undula_status start_bra(journey *j)
{
    const uint64_t rows = ud_density_index(UINT32_MAX, 0);
    ud_carrier *identity;
    ud_state *bra, *ket;
    UD_TRY(ud_runner_start(j->runs, j->runner, 0, &identity));
    UD_TRY(ud_runner_start(j->runs, j->runner, j->runs->carriers - 1, &j->bra));
    UD_TRY(open_matrix(identity, &ket));
    UD_TRY(ud_state_load(ket, fill_identity, &rows));
    UD_TRY(j->runs->kind->copy(j->bra, identity));
    UD_TRY(open_matrix(j->bra, &bra));
    return ud_adjoint_start_bra(&j->plan->adjoint, j->number, bra, ket);
}

static undula_status meet(journey *j, ud_carrier *matrix, size_t stop)
{
    const ud_adjoint *a = &j->plan->adjoint;
    size_t round = round_at(j, stop), turn = j->plan->turn;
    const ud_span span = ud_span_part(j->runner->span, round, round + 1, a->rounds.rounds.count);
    ud_state *bra, *ket;
    matrix->span = (ud_span){span.from, span.from};
    j->bra->span = span;
    UD_TRY(open_matrix(matrix, &ket));
    UD_TRY(j->runs->kind->evolve(j->bra, turn + ud_round_begin(&a->rounds, round),
                                 turn + a->rounds.rounds.items[round].end, &j->values));
    UD_TRY(open_matrix(j->bra, &bra));
    if (!round) {
        const ud_carrier_kind *kind = j->runs->kind;
        j->runner->error = fmax(j->runner->error, kind->error(matrix) + kind->error(j->bra));
        UD_TRY(ud_adjoint_set_value(a, j->number, bra, ket));
    }
    return ud_pauli_engine_of(ket->job)->measure(&a->rounds.rounds.items[round].plan, bra, ket,
                                                 j->slots);
}

/* How many of the last of `stops` to leave to the next copy, so that with `spare` copies no stretch
 * is repeated more often than it must be: s copies and t repeats cover (s + t)! / s! t! stops. */
static size_t stops_for_next(size_t stops, size_t spare)
{
    double covered = 1, by_next = 1;
    for (double repeats = 1; covered < (double)stops; repeats++) {
        by_next *= ((double)spare - 1 + repeats) / repeats;
        covered += by_next;
    }
    return (size_t)fmin(round(by_next), (double)stops - 1);
}

/* Meets the bra at stops [first, end), the last first. Carrier `level` stands at the first. */
static undula_status visit(journey *j, size_t level, size_t first, size_t end)
{
    ud_carrier *own = j->runner->carriers[level];
    while (end - first > 1) {
        size_t middle = end - stops_for_next(end - first, j->runs->carriers - 2 - level);
        ud_carrier *next;
        UD_TRY(ud_runner_start(j->runs, j->runner, level + 1, &next));
        own->span = next->span = (ud_span){j->bra->span.from, j->bra->span.from};
        UD_TRY(j->runs->kind->copy(next, own));
        UD_TRY(j->runs->kind->evolve(next, place_of(j, first), place_of(j, middle), &j->values));
        UD_TRY(visit(j, level + 1, middle, end));
        end = middle;
    }
    return meet(j, own, first);
}

static undula_status travel(journey *j)
{
    const ud_adjoint *a = &j->plan->adjoint;
    ud_carrier *matrix;
    UD_TRY(start_bra(j));
    UD_TRY(ud_runner_start(j->runs, j->runner, 0, &matrix));
    UD_TRY(j->runs->kind->evolve(matrix, 0, place_of(j, 0), &j->values));
    UD_TRY(visit(j, 0, 0, a->rounds.rounds.count));
    return ud_adjoint_set_gradient(a, j->number, j->slots);
}

static undula_status run(const ud_runs *runs, ud_runner *runner, size_t number)
{
    const retrace *r = runs->context;
    journey j = {r, runs, runner, number, ud_adjoint_inputs(&r->adjoint, number), NULL, NULL};
    j.slots = ud_alloc_zeroed(r->adjoint.rounds.slots + 1, sizeof *j.slots);
    undula_status status = j.slots ? travel(&j) : UNDULA_ENOMEM;
    ud_free(j.slots);
    return status;
}

/* ---- All runs ---- */

/* Sets how many carriers to use: the matrix, its copies and the bra. None if too few fit. */
static undula_status choose_carriers(ud_runs *runs, size_t rounds)
{
    double bytes;
    UD_TRY(runs->kind->reserve(runs->setup, &bytes));
    size_t copies = (size_t)fmin(fmax(COPY_BYTES / bytes, FEW_COPIES), MOST_COPIES);
    size_t least = 2 + (rounds > 1);
    runs->carriers = 2 + UD_MIN(copies, rounds - 1);
    while (runs->carriers >= least && ud_runs_reserve(runs, (double)runs->carriers * bytes))
        runs->carriers--;
    if (runs->carriers < least) runs->carriers = 0;
    return UNDULA_OK;
}

static undula_status run_all(retrace *r, const ud_gradient_job *asked, double *error, bool *is_done)
{
    UD_TRY(ud_adjoint_plan(&r->adjoint, asked));
    const ud_rounds *rounds = &r->adjoint.rounds;
    if (!rounds->rounds.count) return UNDULA_OK;
    UD_TRY(write_circuit(r));
    ud_stand_in stand_in;
    ud_runs runs = {asked->kind,
                    ud_stand_in_for(&stand_in, asked->setup, r->circuit),
                    asked->table.rows * asked->table.sums->count,
                    0,
                    r->adjoint.host_bytes,
                    "the gradient, with its density matrices,",
                    run,
                    r,
                    &asked->table};
    UD_TRY(choose_carriers(&runs, rounds->rounds.count));
    if (!runs.carriers) return UNDULA_OK;
    *is_done = true;
    UD_TRY(ud_runs_make(&runs, error));
    ud_job_explain(asked->setup->job,
                   "gradient: by the adjoint method on %zu density matrices, %zu gates with inputs "
                   "in %zu rounds",
                   runs.carriers, rounds->probes.count, rounds->rounds.count);
    return UNDULA_OK;
}

undula_status ud_gradient_by_density_adjoint(const ud_gradient_job *asked, double *error,
                                             bool *is_done)
{
    retrace r = {0};
    *is_done = false;
    undula_status status = run_all(&r, asked, error, is_done);
    undula_circuit_destroy(r.circuit);
    ud_adjoint_free(&r.adjoint);
    return status;
}
