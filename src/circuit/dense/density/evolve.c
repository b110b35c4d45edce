/* Taking a density matrix along its route. */
#include "circuit/dense/density/parts.h"

#define OPERATIONS_BETWEEN_POLLS 4096

static uint64_t bits_of(const ud_density *d, uint64_t rows, uint64_t columns)
{
    uint64_t bits = 0;
    while (rows) bits |= ud_bit(d->composer.rows[ud_pop_bit(&rows)]);
    while (columns) bits |= ud_bit(d->composer.columns[ud_pop_bit(&columns)]);
    return bits;
}

/* Rows take the lowest bits that are free, since those are always in memory and outcomes stay. The
 * top bit, which may be packed, is given last. */
static void give_bits(ud_density *d, uint64_t qubits)
{
    uint64_t spare = ud_low_bits((int)d->route.bits) & ~bits_of(d, d->has_row, d->has_column);
    if (ud_bit_count(spare) > 2 * ud_bit_count(qubits))
        spare &= ud_low_bits((int)d->route.bits - 1);
    d->has_row |= qubits;
    d->has_column |= qubits;
    for (uint64_t left = qubits; left;) d->composer.rows[ud_pop_bit(&left)] = ud_pop_bit(&spare);
    while (qubits) {
        int highest = UD_MASK_BITS - 1 - __builtin_clzll(spare);
        d->composer.columns[ud_pop_bit(&qubits)] = highest;
        spare ^= ud_bit(highest);
    }
}

/* Whether a state of these bits is worth a flush, to work on fewer before or after it. */
static bool is_large(const ud_density *d, uint64_t bits)
{
    const ud_state *state = &d->queue.state;
    return state->job->engine != UD_REFERENCE && ud_bit_count(bits) > state->plan.tiling.tile_bits;
}

typedef struct journey {
    uint64_t joined;
    uint64_t reached; /* the bits that may be in memory once the queue has run */
} journey;

static undula_status join(ud_density *d, journey *j, uint64_t qubits)
{
    if (d->route.finishes) give_bits(d, qubits);
    uint64_t bits = bits_of(d, qubits, qubits);
    if (bits & ~j->reached && is_large(d, j->reached)) {
        UD_TRY(ud_composer_release(&d->composer, j->joined & d->has_column, UD_BASIS_EITHER));
        UD_TRY(ud_packer_flush(&d->packer, UD_FLUSH_GATES));
    }
    j->joined |= qubits;
    j->reached |= bits;
    return UNDULA_OK;
}

static undula_status finish(ud_density *d, journey *j, int qubit)
{
    bool is_measured = qubit >= ud_density_task(d)->wiring->hidden;
    UD_TRY(ud_composer_finish(&d->composer, qubit, is_measured));
    d->has_column ^= ud_bit(qubit);
    if (!is_measured) d->has_row ^= ud_bit(qubit);

    ud_state *state = &d->queue.state;
    uint64_t needed = bits_of(d, d->has_row, d->has_column);
    uint64_t spare = j->reached & ~needed;
    if (ud_bit_count(spare) < 2 || !d->has_column || !is_large(d, j->reached)) return UNDULA_OK;
    UD_TRY(ud_packer_flush(&d->packer, UD_FLUSH_GATES));
    state->filled &=
        ud_packer_places(&d->packer, needed) | ud_low_bits(state->plan.tiling.run_bits);
    j->reached &= ~spare;
    return UNDULA_OK;
}

static undula_status take_step(ud_density *d, journey *j, size_t at, const ud_values *values)
{
    const ud_operation *operation =
        &ud_density_task(d)->wiring->circuit->operations.items[d->route.order[at]];
    uint64_t qubits = ud_density_qubits(d, operation);
    uint64_t ending = ud_density_ending(&d->route, at, qubits);
    if (qubits & ~j->joined && (ending || ud_density_needs_bits(operation)))
        UD_TRY(join(d, j, qubits & ~j->joined));
    UD_TRY(ud_density_add(d, operation, values));
    while (ending) UD_TRY(finish(d, j, ud_pop_bit(&ending)));
    return UNDULA_OK;
}

undula_status ud_density_evolve(ud_carrier *carrier, size_t begin, size_t end,
                                const ud_values *values)
{
    ud_density *d = (ud_density *)carrier;
    const undula_circuit *circuit = ud_density_task(d)->wiring->circuit;
    bool is_routed =
        d->route.order && d->is_fresh && begin == 0 && end == circuit->operations.count;
    if (d->route.finishes && !is_routed)
        return ud_fail(UNDULA_EFAILED, "a density matrix was planned to run all at once");
    journey j = {0};
    d->is_fresh = false;
    if (is_routed) end = d->route.count;
    if (is_routed && ud_density_packs(&d->route, d->queue.state.job))
        ud_packer_start(&d->packer, (int)d->route.bits,
                        d->route.finishes ? (int)d->route.bits - 1
                                          : d->composer.columns[d->route.last_to_join]);
    for (size_t at = begin; at < end; at++) {
        d->queue.to_come = end - at;
        UD_TRY(is_routed ? take_step(d, &j, at, values)
                         : ud_density_add(d, &circuit->operations.items[at], values));
        if (at % OPERATIONS_BETWEEN_POLLS == OPERATIONS_BETWEEN_POLLS - 1)
            UD_TRY(ud_progress_again(&d->queue.state.job->monitor));
    }
    ud_density_drop_table(d);
    if (d->packer.bits && !d->route.finishes) {
        UD_TRY(ud_composer_close_pairs(&d->composer));
        UD_TRY(ud_packer_unpack(&d->packer));
    }
    d->queue.to_come = 0;
    return UNDULA_OK;
}
