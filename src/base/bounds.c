#include "base/bounds.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef double pair __attribute__((vector_size(16)));
/* Of narrow lanes, since SSE2 has few operations on wide integers. */
typedef int32_t verdicts __attribute__((vector_size(16)));

static pair pair_at(const double *values)
{
    pair loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

bool ud_all_within(const double *values, size_t count, double low, double high)
{
    verdicts passed = {-1, -1, -1, -1};
    for (size_t i = 0; i + 1 < count; i += 2) {
        pair two = pair_at(values + i);
        passed &= (verdicts)(two >= low) & (verdicts)(two <= high);
    }
    bool last_passes = count % 2 == 0 || (values[count - 1] >= low && values[count - 1] <= high);
    return passed[0] && passed[2] && last_passes;
}

bool ud_all_near_line(const double *values, size_t begin, size_t end, double origin, double step,
                      double slack)
{
    verdicts passed = {-1, -1, -1, -1};
    pair index = {(double)begin, (double)begin + 1};
    size_t i = begin;
    for (; i + 1 < end; i += 2, index += 2) {
        pair off = pair_at(values + i) - (origin + index * step);
        passed &= (verdicts)(off >= -slack) & (verdicts)(off <= slack);
    }
    bool last_passes = i == end || fabs(values[i] - (origin + index[0] * step)) <= slack;
    return passed[0] && passed[2] && last_passes;
}
