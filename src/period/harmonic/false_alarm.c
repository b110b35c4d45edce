#include "period/harmonic/false_alarm.h"

#include <math.h>

#define PI 3.14159265358979323846

/* Gamma(x + 1/2) / Gamma(x). Unlike lgamma, this writes no global and cancels no digits. */
static double gamma_ratio(double x)
{
    if (x < 150) return tgamma(x + 0.5) / tgamma(x);
    return sqrt(x) * exp((-1.0 / 8 + (1.0 / 192 - 1.0 / 640 / (x * x)) / (x * x)) / x);
}

ud_false_alarm ud_false_alarm_for(ud_alarm_rule rule, size_t points, double baseline,
                                  double time_variance, double highest_frequency)
{
    double n = (double)points;
    return (ud_false_alarm){.rule = rule,
                            .points = n,
                            .crossings = gamma_ratio((n - 2) / 2) * highest_frequency *
                                         sqrt(4 * PI * time_variance),
                            .independent = highest_frequency * baseline};
}

double ud_false_alarm_at(const ud_false_alarm *alarm, double power)
{
    double single = pow(1 - power, (alarm->points - 3) / 2);
    if (alarm->rule == UD_ALARM_NAIVE) return -expm1(alarm->independent * log1p(-single));
    double crossings = alarm->crossings * sqrt(power) * pow(1 - power, (alarm->points - 4) / 2);
    if (alarm->rule == UD_ALARM_DAVIES) return single + crossings;
    return single * exp(-crossings) - expm1(-crossings);
}
