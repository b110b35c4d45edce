/* The sweeps on the CPU that see a state as a matrix: a row for each basis state of some qubits,
 * and a column for each of the rest. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/sweep/host.h"

/* Amplitudes in a panel that stays in the first cache. */
#define SMALL_PANEL_BITS 10
/* A reduction's task takes at least this many panels, and there are at most this many tasks. */
#define PANELS_IN_TASK_BITS 4
#define MOST_TASKS_BITS 8
/* A product's panel has this many amplitudes, unless that leaves too few columns to pay for
 * reading the matrix. */
#define PANEL_BITS 13
#define LEAST_COLUMN_BITS 6
/* Multiply-adds between looks at the monitor. */
#define WORK_BETWEEN_POLLS 1e8

static void find_rows(const int *qubits, int count, uint64_t *rows)
{
    rows[0] = 0;
    for (int i = 0; i < count; i++)
        for (size_t row = 0; row < ud_bit(i); row++)
            rows[row + ud_bit(i)] = rows[row] | ud_bit(qubits[i]);
}

typedef struct reducing {
    const ud_sweep_loops *loops;
    ud_panel panel;
    uint64_t by_task, by_turn; /* the bits that number the panels */
    ud_complex *sums;          /* a matrix per task */
} reducing;

static void reduce_part(void *context, size_t number, int worker)
{
    (void)worker;
    const reducing *r = context;
    _Alignas(64) ud_complex strips[1 << SMALL_PANEL_BITS];
    ud_complex sums[1 << 2 * UD_OPERATOR_MAX_TARGETS];
    ud_panel panel = r->panel;
    panel.strips = strips;
    size_t entries = panel.row_count * panel.row_count;
    memset(sums, 0, entries * sizeof *sums);
    uint64_t base = ud_deposit_bits(number, r->by_task), at = 0;
    do {
        panel.base = base | at;
        r->loops->fill_panel(&panel);
        r->loops->correlate(&panel, sums);
        at = ud_next_subset(at, r->by_turn);
    } while (at);
    memcpy(r->sums + number * entries, sums, entries * sizeof *sums);
}

undula_status ud_cpu_reduce(const ud_state *state, const int *qubits, int count, ud_complex *matrix)
{
    uint64_t rows[1 << UD_OPERATOR_MAX_TARGETS];
    find_rows(qubits, count, rows);
    uint64_t columns = ud_low_bits(state->qubits) & ~ud_mask_of(qubits, count);
    reducing r = {.loops = ud_sweep_loops_of(state),
                  .panel = {.state = state->amplitudes,
                            .over = ud_lowest_bits(columns, SMALL_PANEL_BITS - count),
                            .rows = rows,
                            .row_count = ud_bit(count)}};
    uint64_t panels = columns ^ r.panel.over;
    r.by_turn =
        ud_lowest_bits(panels, UD_MAX(PANELS_IN_TASK_BITS, ud_bit_count(panels) - MOST_TASKS_BITS));
    r.by_task = panels ^ r.by_turn;
    size_t tasks = ud_bit(ud_bit_count(r.by_task)), size = ud_bit(count), entries = size * size;
    r.sums = tasks == 1 ? matrix : ud_alloc(tasks * entries, sizeof *matrix);
    if (!r.sums) return UNDULA_ENOMEM;
    ud_parallel_for(ud_sweep_threads(state, ldexp(1, state->qubits + count)), tasks, reduce_part,
                    &r);
    if (tasks > 1) {
        memset(matrix, 0, entries * sizeof *matrix);
        for (size_t i = 0; i < tasks * entries; i++) matrix[i & (entries - 1)] += r.sums[i];
        ud_free(r.sums);
    }
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < row; column++)
            matrix[row * size + column] = conj(matrix[column * size + row]);
    return UNDULA_OK;
}

typedef struct multiplying {
    const ud_state *state;
    const ud_sweep_loops *loops;
    const ud_sweep_site *site;
    const ud_complex *matrix;
    ud_panel panel;
    uint64_t panels; /* the bits that number them */
    size_t panel_bytes, band_bytes, bands_between_polls;
    char *room; /* a panel and a band per thread */
} multiplying;

static char *panel_room(const multiplying *m, int worker)
{
    return m->room + (size_t)worker * (m->panel_bytes + m->band_bytes);
}

static void multiply_panel(void *context, size_t number, int worker)
{
    const multiplying *m = context;
    ud_panel panel = m->panel;
    panel.base |= ud_deposit_bits(number, m->panels);
    panel.strips = panel_room(m, worker);
    if (ud_state_poll(m->state)) return;
    m->loops->fill_panel(&panel);
    for (size_t band = 0; band * UD_BAND_ROWS < panel.row_count; band++) {
        m->loops->multiply(&panel, m->site, m->matrix, band * UD_BAND_ROWS,
                           panel_room(m, worker) + m->panel_bytes);
        if ((band + 1) % m->bands_between_polls == 0 && ud_state_poll(m->state)) return;
    }
}

static void multiply_band(void *context, size_t band, int worker)
{
    const multiplying *m = context;
    if (ud_state_poll(m->state)) return;
    m->loops->multiply(&m->panel, m->site, m->matrix, band * UD_BAND_ROWS,
                       panel_room(m, worker) + m->panel_bytes);
}

/* With fewer panels than threads, the threads share each panel's rows. */
static void multiply_by_bands(multiplying *m, int threads)
{
    uint64_t at = 0;
    m->panel.strips = panel_room(m, 0);
    do {
        m->panel.base = m->site->controls | at;
        m->loops->fill_panel(&m->panel);
        ud_parallel_for(threads, (m->panel.row_count + UD_BAND_ROWS - 1) / UD_BAND_ROWS,
                        multiply_band, m);
        at = ud_next_subset(at, m->panels);
    } while (at);
}

undula_status ud_cpu_multiply(ud_state *state, const ud_sweep_site *site, const ud_complex *matrix)
{
    int bits = site->target_count;
    uint64_t columns = ud_spectators(state, site);
    multiplying m = {state, ud_sweep_loops_of(state), site, .matrix = matrix};
    m.panel =
        (ud_panel){.state = state->amplitudes,
                   .base = site->controls,
                   .over = ud_lowest_bits(columns, UD_MAX(PANEL_BITS - bits, LEAST_COLUMN_BITS)),
                   .row_count = ud_bit(bits)};
    m.panels = columns ^ m.panel.over;
    int column_bits = UD_MAX(ud_bit_count(m.panel.over), m.loops->lane_bits);
    m.panel_bytes = ud_amplitude_bytes(state) << (bits + column_bits);
    m.band_bytes = UD_MAX(UD_BAND_ROWS * ud_amplitude_bytes(state) << bits, 64);
    m.bands_between_polls = 1 + (size_t)ldexp(WORK_BETWEEN_POLLS / 16, -bits - column_bits);

    int threads = ud_sweep_threads(state, ldexp(1, ud_bit_count(columns) + 2 * bits - 2));
    uint64_t *rows = ud_alloc(m.panel.row_count, sizeof *rows);
    m.room = ud_alloc((size_t)threads, m.panel_bytes + m.band_bytes);
    bool has_room = rows && m.room;
    if (has_room) {
        find_rows(site->targets, bits, rows);
        m.panel.rows = rows;
        size_t panels = ud_bit(ud_bit_count(m.panels));
        if (panels < (size_t)threads)
            multiply_by_bands(&m, threads);
        else
            ud_parallel_for(threads, panels, multiply_panel, &m);
    }
    ud_free(rows);
    ud_free(m.room);
    return has_room ? UNDULA_OK : UNDULA_ENOMEM;
}
