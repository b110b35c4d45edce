#include <stdlib.h>

#include "formats/table_numbers.h"
#include "support/testing.h"

static undula_status open_text(const char *text, ud_table **table)
{
    return ud_table_open(test_file("table.txt", text, strlen(text)), NULL, NULL, table);
}

/* Reads every cell of the first two columns, and keeps those of the first `room` / 2 rows. */
static undula_status read_all(ud_table *table, double *values, size_t room, size_t *rows)
{
    for (*rows = 0;; ++*rows) {
        bool found;
        UD_TRY(ud_table_next(table, &found));
        if (!found) return UNDULA_OK;
        for (size_t c = 0; c < 2; c++) {
            double value;
            UD_TRY(ud_table_real(table, c, &value));
            if (2 * *rows + c < room) values[2 * *rows + c] = value;
        }
    }
}

static void every_layout_gives_the_same_numbers(void **state)
{
    (void)state;
    static const struct {
        const char *text, *second_name;
    } files[] = {
        {"a,b\n1.5,-2\n3,4.25\n", "b"},
        {"1.5,-2\n3,4.25", NULL},
        {"\xef\xbb\xbf\"a\",\"b, c\"\r\n\"1.5\",\"-2\"\r\n3,4.25\r\n\r\n", "b, c"},
        {"\"\"\"a\"\"\",\"b \"\"c\"\"\"\n1.5,-2\n3,4.25\n", "b \"c\""},
        {"a,b\r1.5,-2\r3,4.25\r", "b"},
        {"a;b\n1,5;-2\n3;4,25\n", "b"},
        {"a,b\n\"1,5\",-2\n3,\"4,25\"\n", "b"},
        {"1,5 -2,0\n3,0 4,25\n", NULL},
        {"a\tb c\tnote\n1.5\t-2\t\n3\t4.25\tfaint\n", "b c"},
        {"a\t\tb\n1.5\t-2\n3\t\t4.25\n", "b"},
        {"a | b\n---|---\n1.5 | -2\n3 | 4.25\n", "b"},
        {"  a (d)   b (mag)\n  1.5  -2 # first\n\n# more\n 3 4.25 \n", "b (mag)"},
        {"# from a survey\n#a b\n#\n1.5 -2\n3 4.25\n", "b"},
        {"# a, b\n1.5 -2\n3 4.25\n", "b"},
        {"Run 7,,\nSaved,2024,,,\n,,\na,b,\n1.5,-2,\n,,\n3,4.25,\n", "b"},
        {"a,b,c\nd,mag,mag\n1.5,-2,0\n3,4.25,0\n", "b"},
        {"a,b\n1.5,-2,\n3,4.25,\n", "b"},
        {"\\key = 1\n|a   |b   |\n|real|real|\n 1.5  -2\n 3  4.25\n", "b"},
        {"a, b\n0.15D+01, \xe2\x88\x92"
         "2\n+3e0,\xc2\xa0"
         "4.25\n",
         "b"},
    };
    for (size_t i = 0; i < UD_COUNT(files); i++) {
        ud_table *table;
        double values[4] = {0};
        size_t rows;
        assert_ok(open_text(files[i].text, &table));
        assert_ok(read_all(table, values, 4, &rows));
        const ud_table_layout *layout = &table->layout;
        const char *name = layout->names ? layout->names[1] : "(none)";
        if (rows != 2 || values[0] != 1.5 || values[1] != -2 || values[2] != 3 ||
            values[3] != 4.25 ||
            strcmp(name, files[i].second_name ? files[i].second_name : "(none)") != 0)
            fail_test("misread, with \"%s\" for a name: %s", name, files[i].text);
        ud_table_close(table);
    }
}

static void missing_cells_are_nan_and_words_are_not_numeric(void **state)
{
    (void)state;
    ud_table *table;
    double values[10] = {0};
    size_t rows;
    assert_ok(open_text("a,b,c\n1,,x\n2,NULL,y\n#DIV/0!,--,z\n4,nan,1\n5,6,w\n", &table));
    assert_ok(read_all(table, values, 10, &rows));
    assert_int_equal(rows, 5);
    for (size_t i = 0; i < 10; i++)
        assert_int_equal(!!isnan(values[i]), i == 4 || (i % 2 && i < 9));
    assert_true(table->layout.numeric[1]);
    assert_false(table->layout.numeric[2]);
    ud_table_close(table);
}

static undula_status read_text(const char *text, size_t *rows)
{
    ud_table *table;
    UD_TRY(open_text(text, &table));
    undula_status status = read_all(table, NULL, 0, rows);
    ud_table_close(table);
    return status;
}

static void faults_are_named_with_their_line(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"", "is empty"},
        {"a,b\n", "no row with a number"},
        {"a,b\n1,x\n2,3\n4,5\n", "line 2: \"x\" in column 2 (b) is not a number"},
        {"a,b\nx,y\nz,1\n2,3\n4,5\n", "line 3: \"z\""},
        {"a,b\r\n1,2\r\n\r\n3,4\r\n5\r\n", "line 5: \"5\" has 1 cell(s)"},
        {"1\n2 3\n4 5\n", "line 1"},
        {"1 2\n3 4\n5 6 7\n", "line 3"},
        {"1,2\n3,4\n5,\"6\n", "line 3: a quote is not closed"},
        {"1,5;2,5\n1.234;3,5\n", "line 2: \"1.234\""},
        {"1.5,2.5\n\"1,234\",3.5\n", "line 2: \"1,234\""},
        {"1,2\n3,4 m\n5,6\n", "\"4 m\""},
        {"\xff\xfe"
         "1",
         "UTF-16"},
        {"\x1f\x8b", "gzip data are cut short"},
        {"PAR1\x15", "Parquet"},
    };
    size_t rows;
    for (size_t i = 0; i < UD_COUNT(faults); i++)
        assert_fails(read_text(faults[i][0], &rows), UNDULA_EINVAL, faults[i][1]);
}

/* Rows of five bytes put every part of a CRLF at the end of some read. */
static void lines_are_counted_across_reads(void **state)
{
    (void)state;
    ud_text text = {0};
    size_t rows = 0;
    for (int row = 0; row < 100000; row++) ud_text_add(&text, "1,%d\r\n", row % 10);
    assert_ok(read_text(text.data, &rows));
    assert_int_equal(rows, 100000);
    ud_text_add(&text, "1,x");
    assert_fails(read_text(text.data, &rows), UNDULA_EINVAL, "line 100001:");
    ud_text_free(&text);
}

static void a_row_over_a_mebibyte_is_refused(void **state)
{
    (void)state;
    ud_text text = {0};
    size_t rows;
    ud_text_add(&text, "1,2\n%*d,4\n", 1 << 20, 3);
    assert_fails(read_text(text.data, &rows), UNDULA_ELIMIT, "line 2 is longer than 1 MiB");
    ud_text_free(&text);
}

static void assert_reads_as_strtod(const char *text)
{
    double value, expected = strtod(text, NULL);
    assert_true(ud_cell_is_number((ud_cell){text, strlen(text)}, &value));
    if (value != expected || signbit(value) != signbit(expected)) fail_test("misread %s", text);
}

static void numbers_round_as_the_c_library_rounds_them(void **state)
{
    (void)state;
    static const char *const edges[] = {"9007199254740993",
                                        "9007199254740995",
                                        "4503599627370497.5",
                                        "4503599627370496.5",
                                        "9999999999999999999",
                                        "9223372036854776832",
                                        "18446744073709551616",
                                        "-0.0",
                                        "0.000e+00",
                                        ".5",
                                        "5.",
                                        "0.000000000000000000000000001"};
    for (size_t i = 0; i < UD_COUNT(edges); i++) assert_reads_as_strtod(edges[i]);
    uint64_t bits = 1;
    for (int i = 0; i < 100000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        double value = ldexp((double)(int64_t)bits, -(int)(bits >> 20 & 127));
        char text[80];
        ud_format(text, sizeof text, i % 2 ? "%.*e" : "%.*f", i % 21, value);
        assert_reads_as_strtod(text);
    }
    static const char *const words[] = {"-", ".", "1e+", "1.2.3", "--1", "1e+0x", "0.0 "};
    double value;
    for (size_t i = 0; i < UD_COUNT(words); i++)
        assert_false(ud_cell_is_number((ud_cell){words[i], strlen(words[i])}, &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_numbers),
        cmocka_unit_test(missing_cells_are_nan_and_words_are_not_numeric),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(numbers_round_as_the_c_library_rounds_them),
        cmocka_unit_test(lines_are_counted_across_reads),
        cmocka_unit_test(a_row_over_a_mebibyte_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
