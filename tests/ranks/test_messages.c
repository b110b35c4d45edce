/* On three real ranks: collectives, failures, letters, and messages that MPI cannot count. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/settings.h"
#include "runtime/ranks/post.h"
#include "support/testing.h"

#define HUGE_BYTES (((size_t)1 << 31) + 12345)
#define STRIDE ((size_t)1 << 24)

static ud_job job;
static ud_ranks ranks;

static int join(void **state)
{
    (void)state;
    return ud_circuit_job_begin(&job, NULL) || ud_ranks_join(&ranks, &job, 0, true) ||
           ranks.count != 3;
}

static int leave(void **state)
{
    (void)state;
    return (int)ud_job_end(&job, ud_ranks_leave(&ranks, UNDULA_OK), NULL);
}

static void all_get_the_same(void **state)
{
    (void)state;
    double sums[] = {ranks.rank, 0.5};
    uint64_t largest = 10 - (uint64_t)ranks.rank;
    int all[3];
    all[ranks.rank] = 7 * ranks.rank;
    ud_text text = {0};
    ud_text_add(&text, "from %d", ranks.rank);
    assert_int_equal(ud_ranks_sum(&ranks, sums, 2), UNDULA_OK);
    assert_int_equal(ud_ranks_largest(&ranks, &largest, 1), UNDULA_OK);
    assert_int_equal(ud_ranks_gather(&ranks, all, sizeof *all), UNDULA_OK);
    assert_int_equal(ud_ranks_broadcast_text(&ranks, 2, &text), UNDULA_OK);
    assert_true(sums[0] == 3 && sums[1] == 1.5 && largest == 10);
    assert_memory_equal(all, ((int[]){0, 7, 14}), sizeof all);
    assert_string_equal(text.data, "from 2");
    ud_text_free(&text);
}

static void a_rank_that_leaves_with_a_failure_stops_the_others(void **state)
{
    (void)state;
    undula_status status = ranks.rank == 1 ? ud_fail_because(UNDULA_EINVAL, "shots", "too few")
                                           : ud_ranks_sum(&ranks, &(double){1}, 1);
    assert_int_equal(ud_ranks_leave(&ranks, status), UNDULA_EINVAL);
    assert_string_equal(undula_last_error(), "rank 1: too few");
    assert_string_equal(undula_last_error_cause(), "shots");
}

static void ranks_that_do_different_things_are_told(void **state)
{
    (void)state;
    double values[2] = {0};
    assert_int_equal(ud_ranks_sum(&ranks, values, ranks.rank ? 1 : 2), UNDULA_EFAILED);
    assert_non_null(strstr(undula_last_error(), "different ways"));
}

static void a_failure_closes_the_post_with_letters_unread(void **state)
{
    (void)state;
    ud_post *post;
    ud_text letter = {0};
    assert_int_equal(ud_post_open(&ranks, &post), UNDULA_OK);
    for (int i = 0; i < 20000; i++) ud_text_add(&letter, "too long to go at once");
    undula_status status = ud_post_send(post, ranks.rank ? 0 : 2, &letter);
    if (ranks.rank == 2) status = ud_fail(UNDULA_ELIMIT, "no room");
    for (int from; !status;) status = ud_post_fetch(post, INFINITY, &from, &letter);
    assert_int_equal(ud_post_close(post, status), UNDULA_ELIMIT);
    assert_string_equal(undula_last_error(), "rank 2: no room");
    ud_text_free(&letter);
}

#ifndef __SANITIZE_ADDRESS__ /* which would only add to the time */
/* Only its marked pages take memory. */
static char *marked(int mark)
{
    char *data = malloc(HUGE_BYTES);
    assert_non_null(data);
    for (size_t at = 0; at < HUGE_BYTES; at += STRIDE)
        data[HUGE_BYTES - 1 - at] = (char)(at / STRIDE + (size_t)mark);
    return data;
}

static void assert_marked(const char *data, int mark)
{
    for (size_t at = 0; at < HUGE_BYTES; at += STRIDE)
        assert_int_equal(data[HUGE_BYTES - 1 - at], (char)(at / STRIDE + (size_t)mark));
}

static void a_trade_of_over_2_gib_goes_in_pieces(void **state)
{
    (void)state;
    if (ranks.rank == 2) return;
    char *out = marked(ranks.rank), *in = ud_alloc(HUGE_BYTES, 1);
    assert_non_null(in);
    assert_int_equal(ud_ranks_trade(&ranks, !ranks.rank, out, in, HUGE_BYTES), UNDULA_OK);
    assert_marked(in, !ranks.rank);
    ud_free(out);
    ud_free(in);
}

static void so_does_a_broadcast(void **state)
{
    (void)state;
    char *data = ranks.rank == 1 ? marked(1) : ud_alloc(HUGE_BYTES, 1);
    assert_non_null(data);
    assert_int_equal(ud_ranks_broadcast(&ranks, 1, data, HUGE_BYTES), UNDULA_OK);
    assert_marked(data, 1);
    ud_free(data);
}

static void so_does_a_letter(void **state)
{
    (void)state;
    ud_post *post;
    ud_text letter = {0};
    int from;
    assert_int_equal(ud_post_open(&ranks, &post), UNDULA_OK);
    if (ranks.rank == 2)
        assert_ok(ud_post_send(post, 0, &(ud_text){marked(2), .length = HUGE_BYTES}));
    if (ranks.rank == 0) {
        assert_ok(ud_post_fetch(post, INFINITY, &from, &letter));
        assert_true(from == 2 && letter.length == HUGE_BYTES);
        assert_marked(letter.data, 2);
    }
    assert_int_equal(ud_post_close(post, UNDULA_OK), UNDULA_OK);
    ud_text_free(&letter);
}
#endif

#define ON_RANKS(test) cmocka_unit_test_setup_teardown(test, join, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_RANKS(all_get_the_same),
        ON_RANKS(a_rank_that_leaves_with_a_failure_stops_the_others),
        ON_RANKS(ranks_that_do_different_things_are_told),
        ON_RANKS(a_failure_closes_the_post_with_letters_unread),
#ifndef __SANITIZE_ADDRESS__
        ON_RANKS(a_trade_of_over_2_gib_goes_in_pieces),
        ON_RANKS(so_does_a_broadcast),
        ON_RANKS(so_does_a_letter),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
