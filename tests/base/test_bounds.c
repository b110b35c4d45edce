#include "base/bounds.h"

#include <math.h>

#include "support/testing.h"

enum { LONGEST = 7 };

static void one_stray_is_found_at_any_place(void **unused)
{
    (void)unused;
    static const double strays[] = {NAN, INFINITY, -1, 100};
    for (size_t count = 0; count <= LONGEST; count++) {
        double values[LONGEST];
        for (size_t i = 0; i < LONGEST; i++) values[i] = i < count ? 2 + 0.5 * (double)i : NAN;
        assert_true(ud_all_within(values, count, 2, 1.5 + 0.5 * (double)count));
        assert_true(ud_all_near_line(values, 0, count, 2, 0.5, 0));
        for (size_t place = 0; place < count; place++) {
            double kept = values[place];
            for (size_t k = 0; k < UD_COUNT(strays); k++) {
                values[place] = strays[k];
                assert_false(ud_all_within(values, count, 0, 10));
                assert_false(ud_all_near_line(values, place / 2, count, 2, 0.5, 1));
                assert_true(ud_all_near_line(values, place + 1, count, 2, 0.5, 0));
            }
            values[place] = kept;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_stray_is_found_at_any_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
