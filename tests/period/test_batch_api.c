#include <stdio.h>

#include "base/file.h"
#include "period/batch/batch_text.h"
#include "support/testing.h"

enum { POINTS = 40 };

typedef struct tally {
    size_t rows, failures, stop_at;
    ud_text keys;
} tally;

static int count_row(void *context, const undula_period_batch_row *row)
{
    tally *seen = context;
    ud_text_add(&seen->keys, "%s ", row->key);
    seen->failures += row->status != UNDULA_OK;
    return ++seen->rows == seen->stop_at;
}

static undula_light_curve *wave(size_t points)
{
    double time[POINTS], value[POINTS];
    for (size_t j = 0; j < points; j++) {
        time[j] = 0.7 * (double)j + 0.2 * sin((double)j);
        value[j] = 10 + sin(2 * time[j]);
    }
    const undula_array times = {time, UNDULA_FLOAT64, 1, {(int64_t)points}};
    const undula_array values = {value, UNDULA_FLOAT64, 1, {(int64_t)points}};
    undula_light_curve *curve;
    assert_ok(undula_light_curve_create(&times, &values, NULL, NULL, &curve));
    return curve;
}

/* The options are gone by the time that the batch works. */
static undula_period_batch *start(const char *methods, const char *output, tally *seen)
{
    undula_options *search, *options;
    assert_ok(undula_period_options_create(&search));
    assert_ok(undula_options_set(search, "method", methods));
    assert_ok(undula_options_set(search, "period", "1,2,3.14,4,5"));
    assert_ok(undula_options_set(search, "threads", "3"));
    assert_ok(undula_period_batch_options_create(&options));
    assert_ok(undula_options_set(options, "output", output));
    undula_period_batch *batch;
    const undula_options *searches[] = {search};
    assert_ok(undula_period_batch_create(searches, 1, options, 0, count_row, seen, &batch));
    undula_options_destroy(options);
    undula_options_destroy(search);
    return batch;
}

/* Every tenth curve is too short. */
static undula_status add_curves(undula_period_batch *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char key[24];
        ud_format(key, sizeof key, "%zu", i);
        undula_light_curve *curve = wave(i % 10 == 9 ? 4 : POINTS);
        undula_status status = undula_period_batch_add_curve(batch, key, curve, NULL);
        undula_light_curve_destroy(curve);
        UD_TRY(status);
    }
    return undula_period_batch_finish(batch);
}

static void rows_come_in_order_past_the_end_of_the_queue(void **state)
{
    (void)state;
    tally seen = {0};
    ud_text wanted = {0};
    undula_period_batch *batch = start("gls", NULL, &seen);
    assert_ok(undula_period_batch_add_failure(batch, "mine", "it would not load"));
    assert_ok(undula_period_batch_add_path(batch, NULL, test_path("absent.csv.gz")));
    assert_ok(add_curves(batch, 2500));
    ud_text_add(&wanted, "mine absent ");
    for (int i = 0; i < 2500; i++) ud_text_add(&wanted, "%d ", i);
    assert_string_equal(seen.keys.data, wanted.data);
    const undula_period_batch_summary *summary = undula_period_batch_summarize(batch);
    assert_int_equal(summary->n_done, 2250);
    assert_int_equal(summary->n_failed, 252);
    assert_fails(undula_period_batch_finish(batch), UNDULA_EINVAL, "has finished");
    undula_period_batch_destroy(batch);
    ud_text_free(&wanted);
    ud_text_free(&seen.keys);
}

static void a_stopped_batch_is_resumed(void **state)
{
    (void)state;
    static const char *const names[] = {"out.csv", "out.jsonl"};
    for (size_t i = 0; i < UD_COUNT(names); i++) {
        tally seen = {.stop_at = 7};
        undula_period_batch *batch = start("gls", test_path(names[i]), &seen);
        assert_int_equal(add_curves(batch, 300), UNDULA_ECANCELLED);
        undula_period_batch_destroy(batch);
        FILE *output;
        assert_fails(ud_input_open(test_path(names[i]), &output), UNDULA_EINVAL, "cannot read");

        batch = start("gls,bls", test_path(names[i]), &seen);
        assert_ok(add_curves(batch, 20));
        assert_int_equal(undula_period_batch_summarize(batch)->n_skipped, 7);
        assert_int_equal(undula_period_batch_summarize(batch)->n_done, 2 * 18 - 7);
        undula_period_batch_destroy(batch);
        ud_text_free(&seen.keys);
    }
}

static void any_text_reads_back(void **state)
{
    (void)state;
    static const char letters[] = "\\x5c\"',=-\n\r\x01\xff\xc3\xa9u";
    uint64_t random = 0;
    for (int round = 0; round < 20000; round++) {
        char text[8] = "";
        for (int i = 0; i < round % 8; i++)
            text[i] = letters[(random = ud_batch_mix(random, 1)) % (sizeof letters - 1)];
        ud_text cell = {0}, json = {0}, back = {0};
        ud_batch_put_cell(&cell, text, false);
        assert_ptr_equal(ud_batch_take_cell(cell.data, false, &back), cell.data + cell.length);
        assert_string_equal(back.data, text);
        ud_batch_clear(&back);
        ud_batch_put_json(&json, text);
        assert_ptr_equal(ud_batch_take_json(json.data, &back), json.data + json.length);
        assert_string_equal(back.data, text);
        ud_text_free(&cell);
        ud_text_free(&json);
        ud_text_free(&back);
    }
}

static void any_number_reads_back(void **state)
{
    (void)state;
    ud_text text = {0};
    uint64_t random = 0;
    for (int round = 0; round < 200000; round++) {
        random = ud_batch_mix(random, 1);
        double value = round < 120 ? pow(10, (round >> 2) - 10) * (1 + (round % 4 - 2) * 0x1p-53)
                                   : ldexp((double)(int64_t)random, round % 90 - 85);
        ud_batch_clear(&text);
        ud_batch_put_real(&text, value);
        if (strtod(text.data, NULL) != value) fail_test("%.17g became %s", value, text.data);
    }
    ud_batch_clear(&text);
    static const double plain[] = {0.1, -2, 0.00025, 2458000.5};
    for (size_t i = 0; i < UD_COUNT(plain); i++) ud_batch_put_real(&text, plain[i]);
    assert_string_equal(text.data, "0.1-2.00.000252458000.5");
    ud_text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_in_order_past_the_end_of_the_queue),
        cmocka_unit_test(a_stopped_batch_is_resumed),
        cmocka_unit_test(any_text_reads_back),
        cmocka_unit_test(any_number_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
