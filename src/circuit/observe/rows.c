#include "circuit/observe/rows.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/threads.h"
#include "circuit/dense/paulis/paulis.h"
#include "circuit/walk/walk.h"

/* A smaller state is not shared between threads, so even two runs are better side by side. */
#define UNSHARED_STATE_BYTES (256 << 10)
/* Side by side, larger states would crowd each other out of the caches. */
#define LARGEST_SIDE_BY_SIDE (4 << 20)
/* Bytes of state times operations, below which no thread is started. */
#define LEAST_SHARED_WORK 4e6

typedef struct member {
    ud_runner runner;
    ud_schedule_store *schedules;
    ud_first_failure failure; /* of run number `failed` */
    size_t failed;
} member;

typedef struct team {
    const ud_runs *runs;
    member *members;
    int size;
    atomic_bool has_failed;
} team;

bool ud_is_straight(const ud_carrier_kind *kind, const ud_wiring *wiring)
{
    return !wiring->is_dynamic && (kind->is_mixed || !wiring->has_channels);
}

const ud_carrier_setup *ud_stand_in_for(ud_stand_in *stand_in, const ud_carrier_setup *setup,
                                        undula_circuit *circuit)
{
    *stand_in = (ud_stand_in){*setup, *setup->task, *setup->task->wiring};
    stand_in->wiring.circuit = circuit;
    stand_in->task.wiring = &stand_in->wiring;
    stand_in->setup.task = &stand_in->task;
    return &stand_in->setup;
}

undula_status ud_runs_reserve(const ud_runs *runs, double bytes)
{
    const ud_job *job = runs->setup->job;
    return ud_job_reserve(job, runs->host_bytes + (job->device ? 0 : bytes), bytes, runs->what,
                          "use fewer qubits, terms or rows of inputs");
}

static int team_size(const ud_runs *runs, double state_bytes)
{
    const ud_carrier_setup *setup = runs->setup;
    double operations = (double)setup->task->wiring->circuit->operations.count + 1;
    double bytes = (double)runs->carriers * state_bytes;
    if (setup->job->device || state_bytes > LARGEST_SIDE_BY_SIDE ||
        (double)runs->count * operations * bytes < LEAST_SHARED_WORK ||
        (state_bytes > UNSHARED_STATE_BYTES && runs->count < (size_t)setup->threads))
        return 1;
    int size = (int)UD_MIN((size_t)setup->threads, runs->count);
    return size > 1 && !ud_runs_reserve(runs, size * bytes) ? size : 1;
}

undula_status ud_runner_start(const ud_runs *runs, ud_runner *runner, size_t which,
                              ud_carrier **out)
{
    ud_carrier **carrier = &runner->carriers[which];
    UD_TRY(*carrier ? runs->kind->restart(*carrier) : runs->kind->open(&runner->setup, carrier));
    (*carrier)->span = runner->span;
    *out = *carrier;
    return UNDULA_OK;
}

undula_status ud_blame_row(const ud_circuit_task *task, size_t row, undula_status status)
{
    if (status != UNDULA_EINVAL || task->settings->inputs.rank != 2) return status;
    const char *message = undula_last_error();
    if (strcmp(undula_last_error_cause(), "inputs") != 0 || strncmp(message, "row ", 4) == 0)
        return status;
    return ud_fail_because(status, "inputs", "row %zu of inputs: %s", row, message);
}

static undula_status blame(const ud_carrier_setup *setup, const ud_value_table *table, size_t row,
                           undula_status status)
{
    return table->is_made_up ? status : ud_blame_row(setup->task, table->first_row + row, status);
}

static void run_one(void *context, size_t number, int worker)
{
    team *t = context;
    member *m = &t->members[worker];
    if (atomic_load(&t->has_failed)) return;
    m->runner.span = ud_span_part((ud_span){0, 1}, number, number + 1, t->runs->count);
    undula_status status = ud_progress(&m->runner.setup.job->monitor, m->runner.span.from);
    if (!status) status = t->runs->run(t->runs, &m->runner, number);
    if (!status) return;
    m->failed = number;
    const ud_runs *runs = t->runs;
    const size_t row = number / (runs->count / runs->table->rows);
    ud_failure_note(&m->failure, blame(runs->setup, runs->table, row, status));
    atomic_store(&t->has_failed, true);
}

static undula_status gather(const team *t, double *error)
{
    const member *earliest = NULL;
    const ud_carrier *used = NULL;
    *error = 0;
    for (const member *m = t->members; m < t->members + t->size; m++) {
        if (m->failure.status && (!earliest || m->failed < earliest->failed)) earliest = m;
        if (!used) used = m->runner.carriers[0];
        *error = fmax(*error, m->runner.error);
    }
    if (earliest) return ud_failure_raise(&earliest->failure);
    ud_job *job = t->runs->setup->job;
    if (job->is_repeating) return UNDULA_OK;
    if (used) t->runs->kind->explain(used);
    if (t->size > 1)
        ud_job_explain(job, "runs: %zu, on %d threads side by side", t->runs->count, t->size);
    return UNDULA_OK;
}

static undula_status run_team(team *t, ud_carrier **carriers, double *error)
{
    const ud_runs *runs = t->runs;
    for (int i = 0; i < t->size; i++) {
        member *m = &t->members[i];
        m->runner = (ud_runner){*runs->setup, carriers + (size_t)i * runs->carriers, {0, 0}, 0};
        if (t->size > 1) m->runner.setup.threads = 1;
        if (i) m->runner.setup.schedules = &m->schedules;
    }
    ud_parallel_for(t->size, runs->count, run_one, t);
    undula_status status = gather(t, error);
    for (size_t i = 0; i < (size_t)t->size * runs->carriers; i++) runs->kind->close(carriers[i]);
    for (int i = 0; i < t->size; i++) ud_schedule_store_free(t->members[i].schedules);
    return status;
}

undula_status ud_runs_make(const ud_runs *runs, double *error)
{
    double state_bytes;
    UD_TRY(runs->kind->reserve(runs->setup, &state_bytes));
    UD_TRY(ud_runs_reserve(runs, (double)runs->carriers * state_bytes));
    team t = {.runs = runs, .size = team_size(runs, state_bytes)};
    t.members = ud_alloc_zeroed((size_t)t.size, sizeof *t.members);
    ud_carrier **carriers = ud_alloc_zeroed((size_t)t.size * runs->carriers, sizeof(ud_carrier *));
    undula_status status = t.members && carriers ? run_team(&t, carriers, error) : UNDULA_ENOMEM;
    ud_free(t.members);
    ud_free(carriers);
    return status;
}

static undula_status run_straight(const ud_runs *runs, ud_runner *runner, size_t row)
{
    const ud_value_table *table = runs->table;
    const ud_values values = {table->width ? table->inputs + row * table->width : NULL, NULL};
    size_t count = table->sums->count;
    ud_carrier *carrier;
    UD_TRY(ud_runner_start(runs, runner, 0, &carrier));
    UD_TRY(runs->kind->evolve(carrier, 0, runner->setup.task->wiring->circuit->operations.count,
                              &values));
    UD_TRY(runs->kind->expect(carrier, table->sums, table->values + row * count));
    memset(table->standard_errors + row * count, 0, count * sizeof(double));
    runner->error = fmax(runner->error, runs->kind->error(carrier));
    return UNDULA_OK;
}

/* A walk shares its own branches between the threads. */
static undula_status walk_rows(const ud_carrier_kind *kind, const ud_carrier_setup *setup,
                               const ud_value_table *table, double *error)
{
    ud_job *job = setup->job;
    bool was_repeating = job->is_repeating;
    undula_status status = UNDULA_OK;
    *error = 0;
    for (size_t row = 0; !status && row < table->rows; row++) {
        const ud_walk walk = {kind, *setup,
                              table->width ? table->inputs + row * table->width : NULL};
        size_t first = row * table->sums->count;
        double own_error = 0;
        ud_progress_range outer = ud_progress_narrow(&job->monitor, row, table->rows);
        status = ud_walk_expectation(&walk, table->sums, table->values + first,
                                     table->standard_errors + first, &own_error);
        status = blame(setup, table, row, status);
        ud_progress_restore(&job->monitor, outer);
        *error = fmax(*error, own_error);
        job->is_repeating = true;
    }
    job->is_repeating = was_repeating;
    return status;
}

undula_status ud_values_by_row(const ud_carrier_kind *kind, const ud_carrier_setup *setup,
                               const ud_value_table *table, double *error)
{
    if (!ud_is_straight(kind, setup->task->wiring)) return walk_rows(kind, setup, table, error);
    const ud_runs runs = {
        kind,         setup, table->rows, 1, table->host_bytes, "the state with its observables",
        run_straight, NULL,  table};
    return ud_runs_make(&runs, error);
}
