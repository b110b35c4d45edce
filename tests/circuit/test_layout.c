/* The index arithmetic of a distributed state, at sizes that no test could hold. */
#include "base/random.h"
#include "circuit/dense/distributed/layout.h"
#include "support/testing.h"

static uint64_t draws;

static uint64_t below(uint64_t count)
{
    ud_random_block bits = ud_random_bits(1, 0, draws++);
    return ((uint64_t)bits.word[1] << 32 | bits.word[0]) % count;
}

static ud_layout shuffled(int qubits, int local)
{
    ud_layout layout = ud_layout_with_outside(qubits, local, ud_low_bits(qubits - local));
    for (int place = 1; place < qubits; place++)
        ud_layout_swap(&layout, place, (int)below((uint64_t)place + 1));
    return layout;
}

/* Follows one amplitude through the trade that holds it, and gives where it lands. */
static uint64_t traded(const ud_layout *layout, uint64_t bits, uint64_t where)
{
    uint64_t rank = where >> layout->local, within = where & ud_low_bits(layout->local);
    uint64_t landed = where;
    int trades = 0;
    for (uint64_t step = 1; step < ud_bit(ud_bit_count(bits)); step++) {
        ud_trade own = ud_layout_trade(layout, bits, rank, step);
        if (within - own.first >= own.count) continue;
        ud_trade theirs = ud_layout_trade(layout, bits, own.partner, step);
        assert_int_equal(theirs.partner, rank);
        landed = own.partner << layout->local | (theirs.first + within - own.first);
        trades++;
    }
    assert_true(trades <= 1);
    return landed;
}

static void an_exchange_puts_every_amplitude_where_the_new_layout_has_it(void **state)
{
    (void)state;
    for (int qubits = 20; qubits <= 45; qubits++) {
        for (int outside = 1; outside <= 10; outside++) {
            int local = qubits - outside;
            ud_layout before = shuffled(qubits, local), after = before;
            uint64_t bits = 1 + below(ud_low_bits(outside)), left = bits;
            for (int top = local - ud_bit_count(bits); left; top++)
                ud_layout_swap(&after, top, local + ud_pop_bit(&left));
            for (int i = 0; i < 20; i++) {
                uint64_t index = i ? below(ud_bit(qubits)) : ud_low_bits(qubits);
                uint64_t where = ud_layout_placed(&before, index);
                assert_int_equal(ud_layout_ones_on(&before, where >> local),
                                 index & ud_layout_outside(&before));
                assert_int_equal(traded(&before, bits, where), ud_layout_placed(&after, index));
            }
        }
    }
}

static void at_home_an_index_is_a_rank_above_an_offset(void **state)
{
    (void)state;
    const ud_layout layout = ud_layout_with_outside(45, 33, (uint64_t)0xFFF << 33);
    assert_int_equal(ud_layout_home(&layout), ud_layout_outside(&layout));
    assert_int_equal(ud_layout_placed(&layout, 0x1ABCDEF01234), 0x1ABCDEF01234);
    const ud_trade trade = ud_layout_trade(&layout, 0x800, 5, 1);
    assert_int_equal(trade.partner, 0x805);
    assert_int_equal(trade.first, 0x100000000);
    assert_int_equal(trade.count, 0x100000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exchange_puts_every_amplitude_where_the_new_layout_has_it),
        cmocka_unit_test(at_home_an_index_is_a_rank_above_an_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
