#include "circuit/route/distributed_cost.h"

#include <math.h>

#include "circuit/dense/distributed/distributed.h"
#include "circuit/joining.h"
#include "circuit/route/candidates.h"
#include "circuit/route/dense_cost.h"

/* In seconds, as on a modest network. */
#define SENT_BYTE 0.5e-9
#define EXCHANGE 100e-6
/* Enough to tell it from the state vector of one process, and from nothing else. */
#define EDGE 1e-9

/* Branches, noise and rows of inputs are better dealt out among ranks that each hold a state, and a
 * GPU is far quicker than the way out of it. */
static undula_status check_may_gain(const ud_circuit_task *task, const ud_job *job, double bytes)
{
    if (task->wiring->has_channels || task->wiring->is_dynamic || task->bindings != 1 ||
        task->settings->gradient)
        return ud_unable("is not needed, as one rank holds the state of each run");
    if (ud_run_ranks(job->options) != UD_RANKS_ALL && bytes <= ud_job_gpu_bytes(job))
        return ud_unable("is not needed, as one GPU holds the state");
    return UNDULA_OK;
}

static undula_status count_ranks(const ud_circuit_task *task, const ud_job *job,
                                 const ud_estimate *alone, int64_t *ranks)
{
    *ranks = task->settings->rank_count;
    if (!*ranks) *ranks = ud_ranks_on_offer(job->options, alone->needs_ranks);
    if (*ranks == 1 && task->settings->method == UD_METHOD_AUTO)
        return ud_unable("needs several ranks, as under mpirun");
    if (!alone->needs_ranks) UD_TRY(check_may_gain(task, job, alone->bytes));
    if (!(*ranks & (*ranks - 1))) return UNDULA_OK;
    long long fewer = 1LL << ilogb((double)*ranks);
    return ud_unable("needs a number of ranks that is a power of two, such as %lld or %lld, and "
                     "not %lld",
                     fewer, 2 * fewer, (long long)*ranks);
}

undula_status ud_distributed_estimate(const ud_circuit_task *task, const ud_job *job,
                                      ud_estimate *estimate)
{
    if (task->question == UD_ASK_DENSITY_MATRIX) return ud_unable("gives no density matrix");
    UD_TRY(ud_dense_estimate(
        task, job, task->wiring->has_channels ? UD_METHOD_TRAJECTORIES : UD_METHOD_STATEVECTOR,
        estimate));
    estimate->needs_ranks =
        task->settings->method == UD_METHOD_DISTRIBUTED || !ud_surely_fits(job, estimate->bytes);
    int64_t ranks;
    UD_TRY(count_ranks(task, job, estimate, &ranks));

    int qubits = (int)task->wiring->circuit->qubits, local = ud_local_qubits(task, ranks);
    ud_traffic traffic = {0};
    if (qubits <= UD_MOST_DENSE_QUBITS) UD_TRY(ud_distributed_foresee(task, job, ranks, &traffic));
    double amplitude = 2 * (double)ud_real_bytes(ud_run_precision(job->options, UD_DOUBLE));
    double slice = ldexp(amplitude, local), share = ldexp(1, local - qubits);
    double whole = task->question == UD_ASK_STATEVECTOR ? slice / share : 0;
    double sent = traffic.exchanges ? traffic.slices * slice : 0, alone = estimate->seconds;
    estimate->bytes = slice + whole;
    estimate->seconds =
        UD_SECONDS_TO_JOIN + share * alone + SENT_BYTE * whole +
        ud_walk_runs(task) * (SENT_BYTE * sent + EXCHANGE * (double)traffic.exchanges);
    bool is_better = estimate->seconds < alone || ud_run_ranks(job->options) == UD_RANKS_ALL;
    estimate->racing_seconds = alone * (is_better ? 1 - EDGE : 1 + EDGE);

    estimate->work = ud_workload_times(estimate->work, share);
    estimate->work.size *= share;
    estimate->work.device_bytes = slice;
    estimate->work.transfers += 2 * sent;
    estimate->work.sharing = UD_UNSHARED;
    ud_format(estimate->note, sizeof estimate->note,
              "2^%d amplitudes on each of %lld ranks, which send %s each in %zu exchanges", local,
              (long long)ranks, ud_bytes_label(sent).text, traffic.exchanges);
    return UNDULA_OK;
}
