#include "circuit/dense/density/composer.h"

#include <math.h>
#include <string.h>

/* What rounding leaves of a zero. Such entries are dropped, and counted as error. */
#define ROUNDING 1e-15
/* A step's trip through a tile, in multiply-adds for each real number. */
#define STEP_COST 1.5
/* A pair with this many entries has little to lose by taking in what waits after it. */
#define NEARLY_DENSE 200

static const int in_order[] = {0, 1};

void ud_composer_discard(ud_composer *composer)
{
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) {
        ud_waiting_pair *pair = composer->pairs[qubit];
        if (pair) composer->pairs[pair->qubits[0]] = composer->pairs[pair->qubits[1]] = NULL;
        ud_free(pair);
        ud_waiting_single *single = &composer->singles[qubit];
        single->has_transfer = single->has_unitary = single->wants_double = false;
    }
}

static double cleaned(double value, double *dropped)
{
    if (fabs(value) >= ROUNDING) return value;
    *dropped += value * value;
    return 0;
}

static undula_status send(ud_composer *composer, const int *qubits, int count, ud_complex *matrix,
                          bool wants_double)
{
    double dropped = 0;
    for (int i = 0; i < 1 << 4 * count; i++)
        matrix[i] = CMPLX(cleaned(creal(matrix[i]), &dropped), cleaned(cimag(matrix[i]), &dropped));
    composer->error += sqrt(dropped);
    ud_operator gate = {.is_general = true, .wants_double = wants_double};
    for (int i = 0; i < count; i++) {
        gate.targets[gate.target_count++] = composer->rows[qubits[i]];
        gate.targets[gate.target_count++] = composer->columns[qubits[i]];
    }
    if (count == 1)
        memcpy(gate.matrix, matrix, sizeof gate.matrix);
    else
        gate.wide = matrix;
    return ud_packer_add(composer->packer, &gate);
}

/* ---- One qubit ---- */

static void follow_single(ud_waiting_single *single, const double *transfer)
{
    if (single->has_transfer)
        ud_transfer_follow(single->transfer, 1, transfer, in_order, 1);
    else
        memcpy(single->transfer, transfer, sizeof single->transfer);
    single->has_transfer = true;
}

static void fold_unitary(ud_waiting_single *single)
{
    if (!single->has_unitary) return;
    double transfer[16];
    ud_transfer_of(single->unitary, 1, 1, transfer);
    follow_single(single, transfer);
    single->has_unitary = false;
}

/* Gives what waits on the qubit as one transfer matrix, and leaves nothing waiting. */
static ud_waiting_single take_single(ud_composer *composer, int qubit)
{
    ud_waiting_single *single = &composer->singles[qubit];
    fold_unitary(single);
    if (!single->has_transfer) ud_transfer_identity(single->transfer, 1);
    ud_waiting_single taken = *single;
    single->has_transfer = single->wants_double = false;
    return taken;
}

void ud_composer_unitary(ud_composer *composer, int qubit, const ud_complex *matrix,
                         bool wants_double)
{
    ud_waiting_single *single = &composer->singles[qubit];
    if (single->has_unitary)
        ud_matrix_follow(single->unitary, matrix, 2);
    else
        memcpy(single->unitary, matrix, sizeof single->unitary);
    single->has_unitary = true;
    single->wants_double |= wants_double;
}

static bool is_in_paulis(const ud_composer *composer, int qubit)
{
    return composer->in_paulis & ud_bit(qubit);
}

bool ud_composer_is_plain(const ud_composer *composer, int qubit)
{
    return !is_in_paulis(composer, qubit) && !composer->singles[qubit].has_transfer &&
           !composer->packer->bits;
}

static undula_status send_unitary(ud_composer *composer, int qubit)
{
    ud_waiting_single *single = &composer->singles[qubit];
    ud_operator gate = {.target_count = 1, .wants_double = single->wants_double};
    single->has_unitary = single->wants_double = false;
    for (int side = 0; side < 2; side++) {
        gate.targets[0] = (side ? composer->columns : composer->rows)[qubit];
        for (int i = 0; i < 4; i++)
            gate.matrix[i] = side ? conj(single->unitary[i]) : single->unitary[i];
        UD_TRY(ud_packer_add(composer->packer, &gate));
    }
    return UNDULA_OK;
}

static undula_status send_single(ud_composer *composer, int qubit, const ud_waiting_single *single,
                                 bool to_paulis)
{
    bool from_paulis = is_in_paulis(composer, qubit);
    if (!single->has_transfer && from_paulis == to_paulis) return UNDULA_OK;
    if (from_paulis != to_paulis) composer->in_paulis ^= ud_bit(qubit);
    ud_complex matrix[16];
    ud_transfer_between(single->transfer, from_paulis, to_paulis, matrix);
    return send(composer, &qubit, 1, matrix, single->wants_double);
}

static undula_status release_single(ud_composer *composer, int qubit, bool to_paulis)
{
    if (!to_paulis && ud_composer_is_plain(composer, qubit))
        return composer->singles[qubit].has_unitary ? send_unitary(composer, qubit) : UNDULA_OK;
    const ud_waiting_single single = take_single(composer, qubit);
    return send_single(composer, qubit, &single, to_paulis);
}

/* ---- Pairs ---- */

static int count_entries(const double *transfer, int size)
{
    int entries = 0;
    for (int i = 0; i < size; i++) entries += fabs(transfer[i]) >= ROUNDING;
    return entries;
}

static void absorb_singles(ud_composer *composer, ud_waiting_pair *pair)
{
    for (int i = 0; i < 2; i++) {
        const ud_waiting_single single = take_single(composer, pair->qubits[i]);
        pair->wants_double |= single.wants_double;
        if (single.has_transfer)
            ud_transfer_follow(pair->transfer, 2, single.transfer, in_order + i, 1);
    }
}

/* Takes a lead into the pair's matrix, if that costs less than a step of its own. */
static void absorb_lead(ud_waiting_pair *pair, int side)
{
    ud_waiting_single *lead = &pair->lead[side];
    if (!lead->has_transfer) return;
    double merged[256];
    ud_transfer_identity(merged, 2);
    ud_transfer_follow(merged, 2, lead->transfer, in_order + side, 1);
    ud_transfer_follow(merged, 2, pair->transfer, in_order, 2);
    int more = count_entries(merged, 256) - count_entries(pair->transfer, 256);
    if (more / 16.0 > STEP_COST + count_entries(lead->transfer, 16) / 4.0) return;
    memcpy(pair->transfer, merged, sizeof merged);
    pair->wants_double |= lead->wants_double;
    lead->has_transfer = false;
}

static undula_status send_pair(ud_composer *composer, ud_waiting_pair *pair)
{
    for (int side = 0; side < 2; side++) {
        absorb_lead(pair, side);
        UD_TRY(send_single(composer, pair->qubits[side], &pair->lead[side], true));
    }
    if (count_entries(pair->transfer, 256) >= NEARLY_DENSE) absorb_singles(composer, pair);
    ud_complex matrix[256];
    for (int i = 0; i < 256; i++) matrix[i] = pair->transfer[i];
    return send(composer, pair->qubits, 2, matrix, pair->wants_double);
}

static undula_status close_pair(ud_composer *composer, int qubit)
{
    ud_waiting_pair *pair = composer->pairs[qubit];
    if (!pair) return UNDULA_OK;
    composer->pairs[pair->qubits[0]] = composer->pairs[pair->qubits[1]] = NULL;
    undula_status status = send_pair(composer, pair);
    ud_free(pair);
    return status;
}

static undula_status open_pair(ud_composer *composer, const int *qubits, const double *transfer,
                               bool wants_double)
{
    for (int i = 0; i < 2; i++) {
        UD_TRY(close_pair(composer, qubits[i]));
        if (!is_in_paulis(composer, qubits[i])) UD_TRY(release_single(composer, qubits[i], true));
    }
    ud_waiting_pair *pair = ud_alloc(1, sizeof *pair);
    if (!pair) return UNDULA_ENOMEM;
    pair->wants_double = wants_double;
    memcpy(pair->transfer, transfer, sizeof pair->transfer);
    for (int i = 0; i < 2; i++) {
        pair->qubits[i] = qubits[i];
        pair->lead[i] = take_single(composer, qubits[i]);
        composer->pairs[qubits[i]] = pair;
    }
    return UNDULA_OK;
}

undula_status ud_composer_transfer(ud_composer *composer, const uint32_t *qubits, int count,
                                   const double *transfer, bool wants_double)
{
    const int both[] = {(int)qubits[0], (int)qubits[count - 1]};
    if (count == 1) {
        ud_waiting_single *single = &composer->singles[both[0]];
        fold_unitary(single);
        follow_single(single, transfer);
        single->wants_double |= wants_double;
        return UNDULA_OK;
    }
    ud_waiting_pair *pair = composer->pairs[both[0]];
    if (!pair || pair != composer->pairs[both[1]])
        return open_pair(composer, both, transfer, wants_double);
    absorb_singles(composer, pair);
    const int places[] = {both[0] == pair->qubits[1], both[1] == pair->qubits[1]};
    ud_transfer_follow(pair->transfer, 2, transfer, places, 2);
    pair->wants_double |= wants_double;
    return UNDULA_OK;
}

/* ---- Letting go ---- */

undula_status ud_composer_close_pairs(ud_composer *composer)
{
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) UD_TRY(close_pair(composer, qubit));
    return UNDULA_OK;
}

undula_status ud_composer_release(ud_composer *composer, uint64_t qubits, ud_basis basis)
{
    while (qubits) {
        int qubit = ud_pop_bit(&qubits);
        UD_TRY(close_pair(composer, qubit));
        UD_TRY(release_single(composer, qubit,
                              basis == UD_BASIS_EITHER ? !ud_composer_is_plain(composer, qubit)
                                                       : basis == UD_BASIS_PAULI));
    }
    return UNDULA_OK;
}

undula_status ud_composer_finish(ud_composer *composer, int qubit, bool keeps_diagonal)
{
    UD_TRY(close_pair(composer, qubit));
    const ud_waiting_single single = take_single(composer, qubit);
    ud_complex whole[16], matrix[16] = {0};
    ud_transfer_between(single.transfer, is_in_paulis(composer, qubit), false, whole);
    composer->in_paulis &= ~ud_bit(qubit);
    for (int column = 0; column < 4; column++) {
        matrix[column] = whole[column];
        matrix[4 * keeps_diagonal + column] += whole[12 + column];
    }
    return send(composer, &qubit, 1, matrix, single.wants_double);
}
