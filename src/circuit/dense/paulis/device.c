/* Pauli strings on a device. Only sums leave it. */
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/paulis/engine.h"
#include "runtime/kernel.h"

extern const char ud_source_paulis_paulis[];

/* Larger tiles would mean fewer passes, but too few groups on a compute unit to hide latency. */
#define TILE_BYTES 32768
/* 128 bytes in single precision: one transaction of a GPU's memory. */
#define RUN_BITS 5
/* Products between waits for the device: about a tenth of a second. */
#define WORK_BETWEEN_WAITS_GPU 20000000000
#define WORK_BETWEEN_WAITS_CPU 100000000
#define GROUPS_PER_UNIT 8
#define MOST_PARTIAL_SUMS (1 << 20)

/* A plan on its way through the device. */
typedef struct submission {
    const ud_pauli_plan *plan;
    const ud_state *bra, *ket; /* the bra is where a sum is applied to */
    ud_kernel *kernel;
    ud_buffer *groups, *terms;
    ud_buffer *no_bra; /* the buffers of a launch must differ */
    uint64_t work_queued;
} submission;

static size_t local_bytes(const ud_pauli_plan *plan, int tile_bits, ud_precision precision)
{
    size_t tiles = plan->use == UD_PAULI_EXPECT ? 1 : 2;
    return ((tiles << tile_bits) + (2U << plan->bin_bits)) * ud_real_bytes(precision);
}

static void lay_out(ud_pauli_plan *plan, const ud_job *job)
{
    const ud_device_traits *traits = ud_device_traits_of(job->device);
    ud_precision widest = traits->has_double ? UD_DOUBLE : UD_SINGLE;
    plan->run_bits = RUN_BITS;
    plan->bin_bits = ud_lowest_bit(ud_group_size(job->device, 1 << UD_PAULI_BIN_BITS));
    plan->tile_bits = UD_MAX(plan->bin_bits, RUN_BITS) + 1;
    size_t most = UD_MIN(traits->local_bytes, TILE_BYTES + local_bytes(plan, 0, widest));
    while (plan->tile_bits < plan->bits && local_bytes(plan, plan->tile_bits + 1, widest) <= most)
        plan->tile_bits++;
}

static undula_status upload_terms(submission *s)
{
    size_t count = s->plan->terms.count;
    ud_pauli_term *terms = ud_alloc(count, sizeof *terms);
    if (!terms) return UNDULA_ENOMEM;
    memcpy(terms, s->plan->terms.items, count * sizeof *terms);
    for (size_t i = 0; i < count; i++)
        terms[i].weight = ud_scalar_of(s->ket->precision, terms[i].weight.wide);
    undula_status status =
        ud_buffer_upload(s->ket->job->device, terms, count * sizeof *terms, &s->terms);
    ud_free(terms);
    return status;
}

static undula_status submit(submission *s, const char *kernel)
{
    const ud_pauli_plan *plan = s->plan;
    ud_device *device = s->ket->job->device;
    const ud_program_spec spec = {ud_source_paulis_paulis, s->ket->precision,
                                  ud_bit(plan->bin_bits), NULL};
    UD_TRY(ud_kernel_get(device, &spec, kernel, &s->kernel));
    UD_TRY(ud_buffer_upload(device, plan->groups.items, plan->groups.count * sizeof(ud_pauli_group),
                            &s->groups));
    if (s->bra == s->ket) UD_TRY(ud_buffer_create(device, sizeof(ud_complex), &s->no_bra));
    return upload_terms(s);
}

static undula_status withdraw(submission *s, undula_status status)
{
    ud_buffer_destroy(s->groups);
    ud_buffer_destroy(s->terms);
    ud_buffer_destroy(s->no_bra);
    return status;
}

/* A power of two that keeps the device busy, if there are tiles enough. */
static uint64_t busy_groups(const submission *s)
{
    uint64_t units = ud_device_traits_of(s->ket->job->device)->compute_units, groups = 1;
    while (groups < GROUPS_PER_UNIT * units && groups < ud_pauli_tiles(s->plan)) groups *= 2;
    return groups;
}

/* A long pass goes in several launches, so that it can be stopped and no watchdog fires. With
 * `sums` there are `groups` work-groups, and else one for each tile of a launch. */
static undula_status launch_pass(submission *s, size_t number, uint64_t groups, ud_buffer *sums)
{
    const ud_pauli_plan *plan = s->plan;
    const ud_pauli_pass *pass = &plan->passes.items[number];
    ud_job *job = s->ket->job;
    uint64_t most =
        ud_device_traits_of(job->device)->is_gpu ? WORK_BETWEEN_WAITS_GPU : WORK_BETWEEN_WAITS_CPU;
    uint64_t tile_work = ((pass->group_count + UINT64_C(1)) << plan->tile_bits) +
                         ((uint64_t)pass->term_count << plan->bin_bits);
    uint64_t at_once = groups;
    while (at_once < ud_pauli_tiles(plan) && 2 * at_once * tile_work <= most) at_once *= 2;

    ud_pauli_params params = {.pass = *pass,
                              .tile_bits = (u32)plan->tile_bits,
                              .laps = (u32)(at_once / groups),
                              .has_bra = s->bra != s->ket,
                              .is_first = number == 0};
    const ud_launch request = {.groups = sums ? groups : at_once,
                               .local_bytes = local_bytes(plan, plan->tile_bits, s->ket->precision),
                               .params = &params,
                               .params_bytes = sizeof params,
                               .buffers = {s->ket->buffer, s->no_bra ? s->no_bra : s->bra->buffer,
                                           s->groups, s->terms, sums}};
    for (uint64_t first = 0; first < ud_pauli_tiles(plan); first += at_once) {
        if (s->work_queued >= most) {
            s->work_queued = 0;
            UD_TRY(ud_device_finish(job->device));
            UD_TRY(ud_progress_again(&job->monitor));
        }
        params.first_tile = (u32)first;
        UD_TRY(ud_kernel_launch(s->kernel, &request));
        s->work_queued += at_once * tile_work;
    }
    return UNDULA_OK;
}

static undula_status measure_pass(submission *s, size_t number, double *sums)
{
    const ud_pauli_pass *pass = &s->plan->passes.items[number];
    ud_precision precision = s->ket->precision;
    size_t terms = pass->term_count, rows = busy_groups(s);
    while (rows > 1 && rows * terms > MOST_PARTIAL_SUMS) rows /= 2;
    size_t bytes = 2 * rows * terms * ud_real_bytes(precision);

    ud_buffer *buffer = NULL;
    void *pairs = ud_alloc(bytes, 1);
    double *by_term = ud_alloc_zeroed(terms, sizeof *by_term);
    undula_status status = pairs && by_term ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = ud_buffer_create(s->ket->job->device, bytes, &buffer);
    if (!status) status = ud_buffer_clear(buffer, 0, bytes);
    if (!status) status = launch_pass(s, number, rows, buffer);
    if (!status) status = ud_buffer_read(buffer, 0, pairs, bytes);
    for (size_t i = 0; !status && i < 2 * rows * terms; i++)
        by_term[i / 2 % terms] += ud_real_get(pairs, precision, i);
    if (!status) ud_pauli_collect(s->plan, pass, by_term, sums);
    ud_buffer_destroy(buffer);
    ud_free(pairs);
    ud_free(by_term);
    return status;
}

static undula_status measure(const ud_pauli_plan *plan, const ud_state *bra, const ud_state *ket,
                             double *sums)
{
    if (!plan->passes.count) return UNDULA_OK;
    submission s = {.plan = plan, .bra = bra, .ket = ket};
    undula_status status = submit(&s, "measure_paulis");
    for (size_t i = 0; !status && i < plan->passes.count; i++) status = measure_pass(&s, i, sums);
    return withdraw(&s, status);
}

static undula_status apply(const ud_pauli_plan *plan, ud_state *to, const ud_state *ket)
{
    submission s = {.plan = plan, .bra = to, .ket = ket};
    undula_status status = submit(&s, "apply_paulis");
    for (size_t i = 0; !status && i < plan->passes.count; i++)
        status = launch_pass(&s, i, busy_groups(&s), NULL);
    return withdraw(&s, status);
}

const ud_pauli_engine ud_device_paulis = {lay_out, measure, apply};
