#include "period/curve/catalogue.h"
#include "period/curve/catalogue_order.h"
#include "support/testing.h"

static undula_options *options;
static ud_job job;

static int begin(void **state)
{
    (void)state;
    return undula_period_options_create(&options) ||
           undula_options_set(options, "id_column", "id") || ud_period_job_begin(&job, options);
}

static int end(void **state)
{
    (void)state;
    ud_job_end(&job, UNDULA_OK, NULL);
    undula_options_destroy(options);
    return 0;
}

static undula_status open_text(const char *text, ud_catalogue **catalogue)
{
    return ud_catalogue_open(&job, test_file("all.csv", text, strlen(text)), catalogue);
}

/* The times of the curve must be first, first + step, and so on. */
static void assert_curve(const ud_catalogue *catalogue, size_t index, size_t count, double first,
                         double step)
{
    undula_light_curve *curve;
    assert_ok(ud_catalogue_curve(catalogue, &job, index, &curve));
    assert_int_equal(curve->info.count, count);
    for (size_t j = 0; j < count; j++) assert_true(curve->info.time[j] == first + step * (double)j);
    undula_light_curve_destroy(curve);
}

static void a_bad_row_fails_its_own_curve_only(void **state)
{
    (void)state;
    ud_catalogue *catalogue;
    undula_light_curve *curve;
    assert_ok(open_text("id,t,mag\n9007199254740993,1,5\n9007199254740992,2,5\n007,3,oops\n"
                        "9007199254740993,4,5\nshort,5\n,6,5\n007,7,again\n7,8,5\n",
                        &catalogue));
    static const char *const keys[] = {
        "9007199254740993", "9007199254740992", "007", "short", "", "7"};
    assert_int_equal(ud_catalogue_count(catalogue), UD_COUNT(keys));
    for (size_t k = 0; k < UD_COUNT(keys); k++)
        assert_string_equal(ud_catalogue_key(catalogue, k), keys[k]);
    assert_curve(catalogue, 5, 1, 8, 0);
    assert_curve(catalogue, 0, 2, 1, 3);
    assert_fails(ud_catalogue_curve(catalogue, &job, 2, &curve), UNDULA_EINVAL, "line 4: \"oops\"");
    assert_fails(ud_catalogue_curve(catalogue, &job, 3, &curve), UNDULA_EINVAL, "has 2 cell(s)");
    assert_fails(ud_catalogue_curve(catalogue, &job, 4, &curve), UNDULA_EINVAL, "have no id");
    ud_catalogue_close(catalogue);
    assert_fails(open_text("name,t,mag\na,1,2\n", &catalogue), UNDULA_EINVAL, "name, t, mag");
}

static void each_curve_numbers_its_own_bands(void **state)
{
    (void)state;
    ud_catalogue *catalogue;
    undula_light_curve *curve;
    assert_ok(undula_options_set(options, "band", "auto"));
    assert_ok(open_text("id,t,mag,band\na,1,5,g\nb,2,5,i\nb,3,5,r\nb,4,5,i\n", &catalogue));
    assert_ok(ud_catalogue_curve(catalogue, &job, 1, &curve));
    assert_int_equal(curve->info.band_count, 2);
    assert_string_equal(curve->info.band_names[1], "r");
    assert_memory_equal(curve->info.band, ((uint32_t[]){0, 1, 0}), 3 * sizeof(uint32_t));
    undula_light_curve_destroy(curve);
    ud_catalogue_close(catalogue);
}

static void a_table_larger_than_the_window_is_gathered_on_disk(void **state)
{
    (void)state;
    enum { CURVES = 1000, POINTS = 600, ROWS = CURVES * POINTS };
    static uint64_t id[ROWS];
    static double time[ROWS];
    for (size_t j = 0; j < ROWS; j++) {
        id[j] = UINT64_MAX - j % CURVES;
        time[j] = (double)j;
    }
    const undula_column columns[] = {{.name = "id", .type = UNDULA_COLUMN_UINT64, .data = id},
                                     {.name = "t", .type = UNDULA_COLUMN_FLOAT64, .data = time},
                                     {.name = "flux", .type = UNDULA_COLUMN_FLOAT64, .data = time}};
    ud_catalogue *catalogue;
    assert_ok(ud_catalogue_from_columns(&job, columns, 3, ROWS, &catalogue));
    assert_int_equal(ud_catalogue_count(catalogue), CURVES);
    assert_string_equal(ud_catalogue_key(catalogue, 1), "18446744073709551614");
    for (size_t k = 0; k < CURVES; k++) assert_curve(catalogue, k, POINTS, (double)k, CURVES);
    ud_catalogue_close(catalogue);
}

static void ids_that_floats_may_have_rounded_are_refused(void **state)
{
    (void)state;
    const double numbers[] = {4827527233363019776.0};
    undula_column columns[] = {{.name = "id"}, {.name = "t"}, {.name = "flux"}};
    for (size_t c = 0; c < 3; c++) {
        columns[c].type = UNDULA_COLUMN_FLOAT64;
        columns[c].data = numbers;
    }
    ud_catalogue *catalogue;
    assert_fails(ud_catalogue_from_columns(&job, columns, 3, 1, &catalogue), UNDULA_EINVAL,
                 "integers or text");
}

/* Curve 0 is larger than most of the windows, and the others differ in length. */
static void any_window_keeps_the_order_within_each_curve(void **state)
{
    (void)state;
    enum { CURVES = 20, ROWS = 2000 };
    for (size_t window = 1; window < 2 * (size_t)ROWS; window *= 3) {
        ud_spool spool = {0};
        uint64_t starts[CURVES + 1] = {0};
        for (uint32_t j = 0; j < ROWS; j++) {
            ud_point point = {.time = j, .curve = j % 2 ? j * j / 7 % CURVES : 0};
            for (size_t k = point.curve + 1; k <= CURVES; k++) starts[k]++;
            assert_ok(ud_spool_write(&spool, spool.size, &point, sizeof point));
        }
        assert_ok(ud_catalogue_order(&spool, starts, CURVES, window, &job.monitor));
        static ud_point points[ROWS];
        assert_ok(ud_spool_read(&spool, 0, points, sizeof points));
        for (size_t j = 0; j < ROWS; j++) {
            size_t curve = points[j].curve;
            assert_true(starts[curve] <= j && j < starts[curve + 1]);
            assert_true(j == starts[curve] || points[j - 1].time < points[j].time);
        }
        ud_spool_free(&spool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_row_fails_its_own_curve_only),
        cmocka_unit_test(each_curve_numbers_its_own_bands),
        cmocka_unit_test(a_table_larger_than_the_window_is_gathered_on_disk),
        cmocka_unit_test(ids_that_floats_may_have_rounded_are_refused),
        cmocka_unit_test(any_window_keeps_the_order_within_each_curve),
    };
    return cmocka_run_group_tests(tests, begin, end);
}
