#include "circuit/dense/distributed/layout.h"

ud_layout ud_layout_with_outside(int qubits, int local, uint64_t outside)
{
    ud_layout layout = {.qubits = qubits, .local = local};
    for (int qubit = 0, in = 0, out = local; qubit < qubits; qubit++) {
        layout.place[qubit] = outside >> qubit & 1 ? out++ : in++;
        layout.qubit_at[layout.place[qubit]] = qubit;
    }
    return layout;
}

void ud_layout_swap(ud_layout *layout, int place, int other_place)
{
    int qubit = layout->qubit_at[place], other = layout->qubit_at[other_place];
    layout->qubit_at[layout->place[qubit] = other_place] = qubit;
    layout->qubit_at[layout->place[other] = place] = other;
}

uint64_t ud_layout_ones_on(const ud_layout *layout, uint64_t rank)
{
    uint64_t ones = 0;
    for (int place = layout->local; place < layout->qubits; place++, rank >>= 1)
        ones |= (rank & 1) << layout->qubit_at[place];
    return ones;
}

uint64_t ud_layout_outside(const ud_layout *layout)
{
    return ud_layout_ones_on(layout, UINT64_MAX);
}

uint64_t ud_layout_placed(const ud_layout *layout, uint64_t qubits)
{
    uint64_t places = 0;
    while (qubits) places |= ud_bit(layout->place[ud_pop_bit(&qubits)]);
    return places;
}

ud_trade ud_layout_trade(const ud_layout *layout, uint64_t bits, uint64_t rank, uint64_t step)
{
    uint64_t partner = rank ^ ud_deposit_bits(step, bits), part = 0;
    int swapped = 0;
    while (bits) part |= (partner >> ud_pop_bit(&bits) & 1) << swapped++;
    return (ud_trade){partner, part << (layout->local - swapped), ud_bit(layout->local - swapped)};
}
