#include "circuit/route/analysis.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/route/traits.h"

#define METHODS (UD_METHOD_COUNT - 1)
#define NOTE_BYTES 400

typedef struct owned_analysis {
    undula_circuit_analysis analysis; /* first, so that the two pointers are one */
    undula_circuit_traits traits;
    undula_circuit_method_estimate estimates[METHODS];
    const undula_circuit_method_estimate *listed[METHODS];
    char notes[METHODS][NOTE_BYTES];
    ud_ruling ruling;
} owned_analysis;

static double known(double amount)
{
    return isfinite(amount) ? amount : NAN;
}

static undula_circuit_method_estimate describe(const ud_candidates *all, const ud_ruling *ruling,
                                               ud_circuit_method method, char note[NOTE_BYTES])
{
    const ud_candidate *candidate = &all->of[method];
    const ud_estimate *found = &candidate->estimate;
    undula_circuit_method_estimate shown = {ud_method_name(method), false, known(found->seconds),
                                            known(found->bytes), note};
    if (method == ruling->method && !ruling->is_by_parts) {
        shown.seconds = known(ruling->seconds);
        shown.bytes = known(ruling->bytes);
        ud_format(note, NOTE_BYTES, "%s", found->note);
    } else if (candidate->standing < UD_SURE) {
        shown.is_out = true;
        shown.seconds = NAN;
        if (candidate->standing == UD_UNABLE || found->is_loose) shown.bytes = NAN;
        ud_format(note, NOTE_BYTES, "%s", candidate->why_out);
    } else if (candidate->standing == UD_SURE) {
        ud_format(note, NOTE_BYTES, "%s", found->note);
    } else {
        shown.is_out = !ruling->method;
        shown.seconds = known(candidate->most_seconds);
        if (isnan(shown.seconds)) shown.bytes = NAN;
        ud_format(note, NOTE_BYTES, "%s at least %.2g s; %s",
                  candidate->trials ? "given up, as it would take" : "not tried, and takes",
                  candidate->least_seconds, found->note);
    }
    return shown;
}

static void explain(ud_job *job, const undula_circuit_method_estimate *shown, bool is_bound)
{
    if (shown->is_out)
        ud_job_explain(job, "  %s: out: %s", shown->method, shown->note);
    else if (isnan(shown->seconds) || isnan(shown->bytes))
        ud_job_explain(job, "  %s: %s", shown->method, shown->note);
    else
        ud_job_explain(job, "  %s: %s %.2g s and %s; %s", shown->method,
                       is_bound ? "at most" : "about", shown->seconds,
                       ud_bytes_label(shown->bytes).text, shown->note);
}

static void explain_traits(const undula_circuit_traits *traits, ud_job *job)
{
    ud_job_explain(job, "circuit: %lld qubits (%lld once simplified), %lld gates, depth %lld",
                   (long long)traits->qubits, (long long)traits->simulated_qubits,
                   (long long)traits->gates, (long long)traits->depth);
    /* Rounded down, so that 100% means all. */
    ud_job_explain(job, "  Clifford share: %g%%, with %lld non-Clifford gates",
                   floor(1000 * traits->clifford_share) / 10, (long long)traits->non_clifford);
    ud_job_explain(job,
                   "  entanglement: Schmidt rank at most 2^%lld, across any cut in qubit order",
                   (long long)traits->entanglement_bound);
    ud_job_explain(job, "  connectivity: %s; %lld pairs, degree at most %lld, in %lld part%s",
                   traits->connectivity, (long long)traits->coupled_pairs,
                   (long long)traits->max_degree, (long long)traits->parts,
                   traits->parts == 1 ? "" : "s");
    ud_job_explain(job, "  conserved: %s",
                   *traits->symmetries ? traits->symmetries : "nothing that was looked for");
}

static void explain_candidates(const ud_candidates *all, const ud_ruling *ruling)
{
    ud_job_explain(all->job,
                   "methods%s:", ruling->is_by_parts ? ", for the circuit as a whole" : "");
    for (ud_circuit_method method = UD_METHOD_STATEVECTOR; method < UD_METHOD_COUNT; method++) {
        if (all->of[method].standing == UD_UNSEEN) continue;
        char note[NOTE_BYTES];
        const undula_circuit_method_estimate shown = describe(all, ruling, method, note);
        explain(all->job, &shown,
                all->of[method].standing == UD_HOPEFUL &&
                    (method != ruling->method || ruling->is_by_parts));
    }
}

static undula_status fill(owned_analysis *owned, ud_candidates *all, const ud_ruling *ruling)
{
    owned->ruling = *ruling;
    owned->analysis = (undula_circuit_analysis){
        &owned->traits, owned->ruling.reason, known(ruling->seconds), known(ruling->bytes),
        METHODS,        owned->listed};
    for (size_t i = 0; i < METHODS; i++) {
        ud_circuit_method method = (ud_circuit_method)(i + 1);
        UD_TRY(ud_candidates_consider(all, method, INFINITY));
        owned->estimates[i] = describe(all, ruling, method, owned->notes[i]);
        owned->listed[i] = &owned->estimates[i];
    }
    UD_TRY(ud_traits_find(all->task, all->job, &owned->traits));
    explain_traits(&owned->traits, all->job);
    return UNDULA_OK;
}

undula_status ud_analysis_report(ud_candidates *all, const ud_ruling *ruling)
{
    const ud_circuit_settings *settings = all->task->settings;
    if (!ruling->method) ud_job_explain(all->job, "method: none, as %s", ruling->reason);
    bool is_asked_for = (settings->analyze || settings->describe) && !all->task->ruling;
    if (is_asked_for) {
        owned_analysis *owned = ud_alloc_zeroed(1, sizeof *owned);
        if (!owned) return UNDULA_ENOMEM;
        all->task->result->analysis = &owned->analysis;
        UD_TRY(fill(owned, all, ruling));
    }
    if (is_asked_for || all->of[UD_METHOD_STABILIZER].standing != UD_UNSEEN)
        explain_candidates(all, ruling);
    return UNDULA_OK;
}

void ud_analysis_destroy(const undula_circuit_analysis *analysis)
{
    if (!analysis) return;
    const owned_analysis *owned = (const owned_analysis *)analysis;
    ud_free(owned->traits.connectivity);
    ud_free(owned->traits.symmetries);
    ud_free(owned);
}
