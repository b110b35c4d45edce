/* The CPU engine's passes, and the medium's other operations.
 *
 * A diffraction that separates is done in two halves, by the passes on either side of it. In 2D
 * they are axis 0 and axis 1; in 3D, the two axes of a slab and axis 2. So a step is one trip
 * through memory. Any other diffraction is done whole, by the pass that has it as `before`. */
#include "wave/cpu/sweeps.h"

/* The threads take smaller slabs one each, and share larger ones, so as not to overflow the cache.
 */
#define SHARED_SLAB_POINTS (1 << 18)
#define SLABS_PER_THREAD 4

typedef enum strip_operation { STEP, AVERAGE, APPLY, ADD_RATES } strip_operation;

typedef struct strip_work {
    const ud_wave_cpu *cpu;
    strip_operation operation;
    const ud_wave_planes *field, *rates;
    const ud_wave_local *local;
    const ud_wave_terms *terms;
    double length;
    bool first;
} strip_work;

static void work_on_strips(const void *context, size_t first, size_t end, char *scratch)
{
    (void)scratch;
    const strip_work *work = context;
    const ud_wave_medium_loops *medium = work->cpu->medium;
    for (size_t strip = first; strip < end; strip++) {
        ud_wave_line line = ud_wave_strip(work->cpu, work->field, strip);
        switch (work->operation) {
        case STEP: medium->step(&line, work->local); break;
        case AVERAGE: medium->average(&line, work->length, work->first); break;
        case APPLY: medium->apply(&line, work->length); break;
        case ADD_RATES:
            medium->add_rates(&line, work->terms,
                              ud_wave_strip(work->cpu, work->rates, strip).field);
        }
    }
}

static void work_on_filtered_strip(const void *context, size_t member, size_t slab, size_t strip)
{
    const ud_wave_sheets *sheets = &((const strip_work *)context)->cpu->sheets;
    size_t number = (member * sheets->slabs + slab) * sheets->strips + strip;
    work_on_strips(context, number, number + 1, NULL);
}

static size_t member_points(const ud_wave_cpu *cpu)
{
    const ud_wave_shape *shape = &cpu->setting->shape;
    return shape->components * ud_wave_point_count(&shape->grid);
}

static undula_status work_everywhere(const strip_work *work)
{
    const ud_wave_cpu *cpu = work->cpu;
    size_t strips = ud_wave_bundle_count(&cpu->sheets, 1);
    return ud_wave_cpu_share(cpu, cpu->setting->shape.members * strips, member_points(cpu) / strips,
                             work_on_strips, work);
}

/* Sweeps along axes 0 and 1 that follow each other on the same slabs, or any one sweep. */
typedef struct chain {
    const ud_wave_cpu *cpu;
    ud_wave_sweep sweeps[3];
    size_t count;
} chain;

static const void *table_of(const ud_wave_cpu *cpu, size_t axis, int slot, size_t component)
{
    bool moves =
        cpu->setting->shape.grid.size[axis] > 1 && ud_wave_diffracts(cpu->equation, component);
    return moves ? ud_wave_table(&cpu->filters, axis, slot, component) : NULL;
}

static void add_sweep(chain *to, const strip_work *step, size_t axis, int before, int after)
{
    ud_wave_sweep sweep = {
        .cpu = to->cpu, .field = step->field, .axis = axis, .local = step->local};
    for (size_t j = 0; j < to->cpu->setting->shape.components; j++) {
        sweep.before[j] = table_of(to->cpu, axis, before, j);
        sweep.after[j] = table_of(to->cpu, axis, after, j);
    }
    bool filters = ud_wave_sweep_filters(&sweep);
    if (!filters) sweep.axis = 1; /* which moves nothing */
    if (filters || sweep.local) to->sweeps[to->count++] = sweep;
}

typedef struct sweep_part {
    const ud_wave_sweep *sweep;
    size_t start;
} sweep_part;

static void run_bundles(const void *context, size_t first, size_t end, char *scratch)
{
    const sweep_part *part = context;
    ud_wave_sweep_bundles(part->sweep, part->start + first, part->start + end, scratch);
}

static undula_status share_sweep(const ud_wave_sweep *sweep, size_t start, size_t count)
{
    const ud_wave_cpu *cpu = sweep->cpu;
    size_t points = member_points(cpu) / ud_wave_bundle_count(&cpu->sheets, sweep->axis);
    return ud_wave_cpu_share(cpu, count, points, run_bundles, &(sweep_part){sweep, start});
}

static size_t bundles_in_slab(const ud_wave_sweep *sweep)
{
    return ud_wave_bundle_count(&sweep->cpu->sheets, sweep->axis) / sweep->cpu->sheets.slabs;
}

static void run_slabs(const void *context, size_t first, size_t end, char *scratch)
{
    const chain *all = context;
    for (size_t slab = first; slab < end; slab++) {
        for (const ud_wave_sweep *sweep = all->sweeps; sweep < all->sweeps + all->count; sweep++) {
            size_t bundles = bundles_in_slab(sweep);
            ud_wave_sweep_bundles(sweep, slab * bundles, (slab + 1) * bundles, scratch);
        }
    }
}

static undula_status run_chain(const chain *all)
{
    const ud_wave_cpu *cpu = all->cpu;
    size_t members = cpu->setting->shape.members;
    if (all->count == 0) return UNDULA_OK;
    if (all->count == 1)
        return share_sweep(all->sweeps, 0,
                           members * ud_wave_bundle_count(&cpu->sheets, all->sweeps->axis));

    size_t slabs = members * cpu->sheets.slabs, points = member_points(cpu) / cpu->sheets.slabs;
    if (points <= SHARED_SLAB_POINTS && slabs >= (size_t)cpu->crew->threads * SLABS_PER_THREAD)
        return ud_wave_cpu_share(cpu, slabs, points, run_slabs, all);
    size_t together = UD_MAX(1, SHARED_SLAB_POINTS / points);
    for (size_t slab = 0; slab < slabs; slab += together) {
        for (const ud_wave_sweep *sweep = all->sweeps; sweep < all->sweeps + all->count; sweep++) {
            size_t bundles = bundles_in_slab(sweep);
            UD_TRY(share_sweep(sweep, slab * bundles, UD_MIN(together, slabs - slab) * bundles));
        }
    }
    return UNDULA_OK;
}

static undula_status pass_by_halves(ud_wave_cpu *cpu, const strip_work *step, int before, int after)
{
    size_t rank = cpu->setting->shape.grid.rank;
    bool first_half = cpu->opened_first_half = before != UD_WAVE_NO_SLOT && !cpu->opened_first_half;
    chain all = {.cpu = cpu};
    const strip_work no_step = {.field = step->field};
    /* Axis 0 is in the middle so that a slab is transposed only once. */
    if (first_half && rank == 3) add_sweep(&all, &no_step, 1, before, UD_WAVE_NO_SLOT);
    add_sweep(&all, step, first_half ? 0 : rank - 1, before, after);
    if (first_half && rank == 3) add_sweep(&all, &no_step, 1, UD_WAVE_NO_SLOT, after);
    return run_chain(&all);
}

undula_status ud_wave_cpu_pass(void *state, int field, const ud_wave_pass *pass)
{
    ud_wave_cpu *cpu = state;
    strip_work step = {.cpu = cpu, .operation = STEP, .field = &cpu->fields[field]};
    if (ud_wave_has_step(&pass->local)) step.local = &pass->local;
    if (cpu->separates) return pass_by_halves(cpu, &step, pass->before, pass->after);
    if (pass->before == UD_WAVE_NO_SLOT) return step.local ? work_everywhere(&step) : UNDULA_OK;
    ud_wave_strip_task then = {work_on_filtered_strip, &step};
    return ud_wave_spectral_filter(cpu->spectral, pass->before, step.field->data, step.field->data,
                                   step.local ? &then : NULL);
}

undula_status ud_wave_cpu_average(void *state, int field, double length, bool first)
{
    const ud_wave_cpu *cpu = state;
    UD_TRY(work_everywhere(
        &(strip_work){cpu, AVERAGE, &cpu->fields[field], .length = length, .first = first}));
    if (!cpu->setting->shape.blurs) return UNDULA_OK;
    return ud_wave_spectral_filter(cpu->spectral, UD_WAVE_BLUR_SLOT, cpu->density.data,
                                   cpu->density.data, NULL);
}

undula_status ud_wave_cpu_apply(void *state, int field, double length)
{
    const ud_wave_cpu *cpu = state;
    return work_everywhere(&(strip_work){cpu, APPLY, &cpu->fields[field], .length = length});
}

undula_status ud_wave_cpu_add_rates(void *state, int to, int from, const ud_wave_terms *terms)
{
    const ud_wave_cpu *cpu = state;
    return work_everywhere(
        &(strip_work){cpu, ADD_RATES, &cpu->fields[from], &cpu->fields[to], .terms = terms});
}
