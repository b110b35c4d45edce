#include "circuit/clifford/deferral.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/clifford/tableau_rows.h"

#define MOST_BYTES (4 << 20)

static size_t bytes_of_one(uint32_t qubits)
{
    return sizeof(ud_controlled_axis) + 2 * sizeof(uint64_t) * ud_padded_words(qubits);
}

static size_t room_for(uint32_t qubits)
{
    return UD_MIN(qubits, MOST_BYTES / bytes_of_one(qubits));
}

double ud_deferral_bytes(uint32_t qubits)
{
    return (double)(room_for(qubits) * bytes_of_one(qubits));
}

undula_status ud_deferral_open(ud_deferral *deferral, const ud_tableau *tableau)
{
    size_t room = room_for(tableau->qubits);
    deferral->axes = ud_alloc(room, sizeof *deferral->axes);
    deferral->bits = ud_alloc(room, 2 * tableau->words * sizeof *deferral->bits);
    if (!deferral->axes || !deferral->bits) return UNDULA_ENOMEM;
    deferral->room = room;
    return UNDULA_OK;
}

void ud_deferral_close(ud_deferral *deferral)
{
    ud_free(deferral->axes);
    ud_free(deferral->bits);
    *deferral = (ud_deferral){0};
}

void ud_deferral_clear(ud_deferral *deferral)
{
    deferral->count = deferral->spent = 0;
}

static void absorb(ud_deferral *deferral, ud_tableau *tableau, const ud_controlled_axis *gate)
{
    tableau->loops->absorb_controlled(tableau, gate->control, &gate->axis);
    deferral->rows += 2.0 * tableau->qubits;
}

void ud_deferral_settle(ud_deferral *deferral, ud_tableau *tableau)
{
    for (size_t i = 0; i < deferral->count; i++) absorb(deferral, tableau, &deferral->axes[i]);
    ud_deferral_clear(deferral);
}

static void keep(ud_deferral *deferral, ud_tableau *tableau, ud_controlled_axis gate)
{
    if (deferral->count == deferral->room) ud_deferral_settle(deferral, tableau);
    if (!deferral->room) {
        absorb(deferral, tableau, &gate);
        return;
    }
    size_t words = tableau->words;
    uint64_t *x = deferral->bits + 2 * words * deferral->count;
    gate.axis.x = memcpy(x, gate.axis.x, words * sizeof *x);
    gate.axis.z = memcpy(x + words, gate.axis.z, words * sizeof *x);
    deferral->axes[deferral->count++] = gate;
}

void ud_deferral_add(ud_deferral *deferral, ud_tableau *tableau, uint32_t control,
                     const ud_string *string)
{
    keep(deferral, tableau, (ud_controlled_axis){ud_tableau_axis(tableau, string), control});
}

void ud_deferral_copy(ud_deferral *to, ud_tableau *tableau, const ud_deferral *from)
{
    if (to == from) return;
    ud_deferral_clear(to);
    for (size_t i = 0; i < from->count; i++) keep(to, tableau, from->axes[i]);
}

void ud_deferral_pull(ud_deferral *deferral, ud_tableau *tableau, const ud_pauli_factor *factors,
                      size_t count, ud_string *out)
{
    if (deferral->spent >= 2 * (size_t)tableau->qubits * deferral->count)
        ud_deferral_settle(deferral, tableau);
    ud_tableau_pull_through(tableau, factors, count, deferral->axes, deferral->count, out);
    deferral->spent += deferral->count;
    deferral->rows += (double)deferral->count;
}
