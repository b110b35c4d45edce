/* What one operation does to a density matrix. */
#include <float.h>
#include <math.h>

#include "circuit/dense/density/parts.h"
#include "circuit/dense/sweep/sweeps.h"
#include "circuit/noise/kraus.h"

/* The most that making and merging one operation's matrix adds to the error. */
#define BUILDING_ERROR (4 * DBL_EPSILON)

static const undula_circuit *circuit_of(const ud_density *d)
{
    return ud_density_task(d)->wiring->circuit;
}

undula_status ud_density_settle(ud_density *density, ud_basis basis, ud_flush how)
{
    UD_TRY(ud_composer_release(&density->composer, density->has_column, basis));
    return ud_packer_flush(&density->packer, how);
}

/* ---- One or two qubits ---- */

/* Of a unitary operation that is a gate or a table. */
static undula_status find_matrix(const undula_circuit *circuit, const ud_operation *operation,
                                 const ud_values *values, ud_complex *matrix)
{
    int width = (int)operation->qubit_count, places[UD_MASK_BITS], count = 1;
    ud_operator parts[UD_GATE_MAX_PARTS];
    if (operation->kind == UD_OPERATION_GATE) {
        double angles[UD_GATE_MAX_ANGLES];
        UD_TRY(ud_operation_angles(circuit, operation, values, angles));
        for (int i = 0; i < width; i++) places[ud_operation_qubits(circuit, operation)[i]] = i;
        count =
            ud_operation_operators(circuit, operation, angles, (ud_placing){.bits = places}, parts);
    } else {
        int controls = (int)operation->controls, rows = 1 << (width - controls);
        const ud_complex *entries = circuit->entries.items + operation->entries;
        parts[0] = (ud_operator){.controls = ud_low_bits(controls),
                                 .target_count = width - controls,
                                 .targets = {controls, 1}};
        bool is_diagonal = operation->kind == UD_OPERATION_DIAGONAL;
        for (int i = 0; i < (is_diagonal ? rows : rows * rows); i++)
            parts[0].matrix[is_diagonal ? i * (rows + 1) : i] = entries[i];
    }
    if (!count) parts[0] = (ud_operator){.matrix = {1}};
    ud_operator_as_matrix(&parts[0], ud_bit(width), matrix);
    return UNDULA_OK;
}

static undula_status find_transfer(const undula_circuit *circuit, const ud_operation *operation,
                                   const ud_values *values, double *transfer)
{
    static const ud_complex reset[] = {1, 0, 0, 0, 0, 1, 0, 0}, look[] = {1, 0, 0, 0, 0, 0, 0, 1};
    int width = (int)operation->qubit_count;
    ud_complex matrix[16];
    if (ud_operation_is_unitary(operation)) {
        UD_TRY(find_matrix(circuit, operation, values, matrix));
        ud_transfer_of(matrix, 1, width, transfer);
        return UNDULA_OK;
    }
    if (operation->kind != UD_OPERATION_CHANNEL) {
        ud_transfer_of(operation->kind == UD_OPERATION_RESET ? reset : look, 2, 1, transfer);
        return UNDULA_OK;
    }
    const ud_channel *channel = &circuit->channels.items[operation->channel];
    if (!channel->is_pauli) {
        ud_transfer_of(circuit->entries.items + channel->first, channel->count, width, transfer);
        return UNDULA_OK;
    }
    ud_pauli_factors(circuit, channel, matrix);
    ud_transfer_identity(transfer, width);
    for (size_t i = 0, rows = ud_bit(2 * width); i < rows; i++)
        transfer[i * (rows + 1)] = creal(matrix[i]);
    return UNDULA_OK;
}

/* 0 for an operation whose matrix is seldom the same twice. */
static uint64_t key_of(const ud_operation *operation)
{
    if (operation->kind == UD_OPERATION_CHANNEL) return 3 * (uint64_t)operation->channel + 1;
    bool is_fixed = operation->kind == UD_OPERATION_GATE && !operation->controls &&
                    !operation->is_inverse && !ud_gates[operation->gate.index].parameters;
    return is_fixed ? 3 * (uint64_t)operation->gate.index + 2 : 0;
}

/* A channel lengthens nothing by more than the root of the norm of what it makes of I. */
static void note_stretch(ud_density *d, const double *transfer, size_t rows)
{
    double norm = 0;
    for (size_t row = 1; row <= rows; row++) norm += fabs(transfer[row * rows - 1]);
    d->stretch = fmin(d->stretch * norm, 0x1p64);
}

static undula_status add_transfer(ud_density *d, const ud_operation *operation,
                                  const ud_values *values)
{
    uint64_t key = key_of(operation);
    size_t rows = ud_kraus_size(operation->qubit_count);
    ud_kept_transfer *kept = &d->kept[key % UD_KEPT_TRANSFERS];
    if (!kept->transfer) kept->transfer = ud_alloc(256, sizeof *kept->transfer);
    if (!kept->transfer) return UNDULA_ENOMEM;
    if (!key || kept->key != key) {
        kept->key = key;
        UD_TRY(find_transfer(circuit_of(d), operation, values, kept->transfer));
    }
    note_stretch(d, kept->transfer, rows);
    return ud_composer_transfer(&d->composer, ud_operation_qubits(circuit_of(d), operation),
                                (int)operation->qubit_count, kept->transfer,
                                operation->wants_double);
}

undula_status ud_density_act(ud_carrier *carrier, const ud_operator *gate)
{
    if (gate->target_count != 1 || gate->controls)
        return ud_fail(UNDULA_EFAILED, "a density matrix takes single operators on one qubit");
    double transfer[16];
    const uint32_t qubit = (uint32_t)gate->targets[0];
    ud_transfer_of(gate->matrix, 1, 1, transfer);
    ((ud_density *)carrier)->is_fresh = false;
    return ud_composer_transfer(&((ud_density *)carrier)->composer, &qubit, 1, transfer,
                                gate->wants_double);
}

/* ---- More ---- */

static undula_status add_to_both_sides(ud_density *d, const ud_operation *operation,
                                       const ud_values *values)
{
    ud_composer *composer = &d->composer;
    UD_TRY(ud_composer_release(composer, ud_density_qubits(d, operation), UD_BASIS_PLAIN));
    UD_TRY(ud_queue_operation(&d->queue, operation, values, (ud_placing){.bits = composer->rows}));
    return ud_queue_operation(&d->queue, operation, values,
                              (ud_placing){.conjugate = true, .bits = composer->columns});
}

/* Of one that is depolarizing, the share of the state that it leaves; else 0. */
static double share_left(const undula_circuit *circuit, const ud_channel *channel)
{
    if (!channel->is_pauli || channel->qubits > 16 ||
        channel->count != ud_kraus_size(channel->qubits))
        return 0;
    const ud_pauli_error *errors = circuit->pauli_errors.items + channel->first;
    for (size_t i = 2; i < channel->count; i++)
        if (errors[i].probability != errors[1].probability) return 0;
    return 1 - (double)channel->count * errors[1].probability;
}

/* It scales every share but that of the identity, which has all its bits set. */
static undula_status depolarize(ud_density *d, const ud_sweep_site *site, uint32_t qubit,
                                double left)
{
    ud_operator undo = {.target_count = 1,
                        .targets = {site->targets[0]},
                        .is_general = true,
                        .wants_double = site->wants_double,
                        .matrix = {1, 0, 0, 1 / left}};
    for (int i = 1; i < site->target_count; i++) undo.controls |= ud_bit(site->targets[i]);
    UD_TRY(ud_queue_add(&d->queue, &undo));
    const double scale[16] = {[0] = left, [5] = left, [10] = left, [15] = left};
    return ud_composer_transfer(&d->composer, &qubit, 1, scale, site->wants_double);
}

static size_t table_entries(const ud_channel *channel)
{
    return ud_kraus_size(channel->is_pauli ? channel->qubits : 2 * channel->qubits);
}

void ud_density_drop_table(ud_density *d)
{
    ud_free(d->table);
    d->table = NULL;
    d->tabled = NULL;
}

static undula_status make_table(ud_density *d, const ud_channel *channel)
{
    const undula_circuit *circuit = circuit_of(d);
    ud_density_drop_table(d);
    d->table = ud_alloc(table_entries(channel), sizeof *d->table);
    if (!d->table) return UNDULA_ENOMEM;
    if (channel->is_pauli)
        ud_pauli_factors(circuit, channel, d->table);
    else
        UD_TRY(ud_superoperator_of(circuit->entries.items + channel->first, channel->count,
                                   (int)channel->qubits, &d->queue.state.job->monitor, d->table));
    d->tabled = channel;
    return UNDULA_OK;
}

static undula_status sweep_channel(ud_density *d, const ud_channel *channel,
                                   const ud_sweep_site *site)
{
    UD_TRY(ud_queue_flush(&d->queue, UD_FLUSH_WHOLE));
    UD_TRY(ud_progress_again(&d->queue.state.job->monitor));
    if (d->tabled != channel) UD_TRY(make_table(d, channel));
    if (channel->is_pauli) return ud_state_diagonal(&d->queue.state, site, d->table);
    d->stretch = fmin(ldexp(d->stretch, (int)channel->qubits), 0x1p64);
    return ud_state_multiply(&d->queue.state, site, d->table);
}

static undula_status add_wide_channel(ud_density *d, const ud_operation *operation)
{
    const undula_circuit *circuit = circuit_of(d);
    const ud_channel *channel = &circuit->channels.items[operation->channel];
    const uint32_t *qubits = ud_operation_qubits(circuit, operation);
    UD_TRY(ud_composer_release(&d->composer, ud_density_qubits(d, operation),
                               channel->is_pauli ? UD_BASIS_PAULI : UD_BASIS_PLAIN));
    ud_sweep_site site = {.wants_double = operation->wants_double};
    for (uint32_t i = 0; i < channel->qubits; i++) {
        site.targets[site.target_count++] = d->composer.rows[qubits[i]];
        site.targets[site.target_count++] = d->composer.columns[qubits[i]];
    }
    double left = share_left(circuit, channel);
    return left > 0.5 ? depolarize(d, &site, qubits[0], left) : sweep_channel(d, channel, &site);
}

double ud_density_evolving_bytes(const undula_circuit *circuit)
{
    double most = 0;
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind != UD_OPERATION_CHANNEL || operation->qubit_count <= 2) continue;
        const ud_channel *channel = &circuit->channels.items[operation->channel];
        most = fmax(most, ldexp(1, (channel->is_pauli ? 2 : 4) * (int)channel->qubits));
    }
    return most * sizeof(ud_complex);
}

/* ---- Operations ---- */

static undula_status add_unitary(ud_density *d, const ud_operation *operation,
                                 const ud_values *values)
{
    ud_composer *composer = &d->composer;
    const uint32_t *qubits = ud_operation_qubits(circuit_of(d), operation);
    if (!ud_density_needs_bits(operation)) {
        ud_complex matrix[4];
        UD_TRY(find_matrix(circuit_of(d), operation, values, matrix));
        ud_composer_unitary(composer, (int)qubits[0], matrix, operation->wants_double);
        return UNDULA_OK;
    }
    bool joins_noise =
        ud_density_composes(operation) && !(ud_composer_is_plain(composer, (int)qubits[0]) &&
                                            ud_composer_is_plain(composer, (int)qubits[1]));
    return (joins_noise ? add_transfer : add_to_both_sides)(d, operation, values);
}

undula_status ud_density_add(ud_density *d, const ud_operation *operation, const ud_values *values)
{
    if (!operation->qubit_count) return UNDULA_OK;
    d->composer.error += BUILDING_ERROR + 2 * ud_operation_slack(operation);
    if (ud_operation_is_unitary(operation))
        UD_TRY(add_unitary(d, operation, values));
    else if (operation->qubit_count <= 2)
        UD_TRY(add_transfer(d, operation, values));
    else
        UD_TRY(add_wide_channel(d, operation));
    if (ud_density_task(d)->settings->fusion) return UNDULA_OK;
    return ud_composer_release(&d->composer, ud_density_qubits(d, operation), UD_BASIS_PLAIN);
}
