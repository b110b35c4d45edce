/* The chance that Gaussian noise alone gives a GLS peak this high anywhere in the search. */
#ifndef UD_PERIOD_FALSE_ALARM_H
#define UD_PERIOD_FALSE_ALARM_H

#include <stddef.h>

typedef enum ud_alarm_rule {
    UD_ALARM_BALUEV,
    UD_ALARM_DAVIES, /* an upper bound, which may pass 1 */
    UD_ALARM_NAIVE,
    UD_ALARM_NONE
} ud_alarm_rule;

typedef struct ud_false_alarm {
    ud_alarm_rule rule;
    double points;
    double crossings;   /* the scale of how often noise crosses a level */
    double independent; /* trials, as the naive rule counts them */
} ud_false_alarm;

/* `time_variance` is weighted as the points are. */
ud_false_alarm ud_false_alarm_for(ud_alarm_rule rule, size_t points, double baseline,
                                  double time_variance, double highest_frequency);
double ud_false_alarm_at(const ud_false_alarm *alarm, double power);

#endif
