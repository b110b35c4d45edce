/* What the looks at a field can find wrong with a run, and the notices that say so. */
#ifndef UD_WAVE_LOOKS_FINDINGS_H
#define UD_WAVE_LOOKS_FINDINGS_H

#include "wave/grid.h"

/* Checkpoints hold both sets of numbers, so append only. A run has one finding of each topic. */
typedef enum ud_wave_topic {
    UD_WAVE_ROUGH, /* the spectrum reaches the grid's edge */
    UD_WAVE_UNSTABLE,
    UD_WAVE_WRAPPED,
    UD_WAVE_TOPICS
} ud_wave_topic;

typedef enum ud_wave_evidence {
    UD_WAVE_NOT_FOUND,
    UD_WAVE_SEEN,
    UD_WAVE_SEEN_WITH_LONG_STEP, /* which may be the cause */
    UD_WAVE_SEEN_PAST_ABSORBER,
    UD_WAVE_FORETOLD,
    UD_WAVE_EVIDENCES
} ud_wave_evidence;

typedef struct ud_wave_finding {
    ud_wave_evidence evidence;
    size_t plane, axis;
    double z, share; /* the second of the plane's power */
} ud_wave_finding;

struct ud_wave_run;

/* Keeps it and gives its notice, unless the topic has had one. */
void ud_wave_report_finding(struct ud_wave_run *run, ud_wave_topic topic, ud_wave_finding finding);

/* Gives a notice if a side's prime factors waste time in a run of about `steps` steps. */
void ud_wave_warn_if_slow(struct ud_wave_run *run, double steps);

#endif
