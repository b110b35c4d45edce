/* What a run keeps along its way: snapshots and measures. */
#ifndef UD_WAVE_RUN_RECORDS_H
#define UD_WAVE_RUN_RECORDS_H

#include "wave/run/stepper.h"

typedef enum ud_wave_result {
    UD_WAVE_SNAPSHOTS,
    UD_WAVE_POSITIONS, /* from here to the widths, a row for each measure */
    UD_WAVE_POWERS,
    UD_WAVE_PEAKS,
    UD_WAVE_CENTRES,
    UD_WAVE_WIDTHS,
    UD_WAVE_CHEMICAL_POTENTIALS,
    UD_WAVE_RESULTS
} ud_wave_result;

typedef struct ud_wave_snapshot {
    double z;
    size_t row;
} ud_wave_snapshot;

typedef struct ud_wave_records {
    undula_array results[UD_WAVE_RESULTS];
    size_t capacities[UD_WAVE_RESULTS]; /* in rows */
    ud_wave_snapshot *snapshots;        /* by position */
    size_t snapshot_count, snapshots_taken;
    uint64_t measure_every; /* 0 for never */
} ud_wave_records;

struct ud_wave_run;

/* Reads and checks the options. */
undula_status ud_wave_records_read(struct ud_wave_run *run);
/* Starts them empty, after the plan has reserved their memory. */
undula_status ud_wave_records_begin(struct ud_wave_run *run);
/* Its two halves, for records that hold nothing yet. */
void ud_wave_records_begin_measures(struct ud_wave_run *run);
undula_status ud_wave_records_begin_snapshots(struct ud_wave_run *run);
undula_status ud_wave_records_add_chemical_potentials(struct ud_wave_run *run); /* not yet set */
/* Sizes them for what a checkpoint holds, which the caller then fills in. */
undula_status ud_wave_records_resume(ud_wave_records *records, size_t snapshots, size_t measures);
/* A view of the snapshot with this number by position. */
undula_array ud_wave_snapshot_at(const struct ud_wave_run *run, size_t number);
/* Takes what is due where the run is now. */
undula_status ud_wave_record_here(struct ud_wave_run *run);
/* Takes the snapshots that lie inside the step to come, each by a step of its own on a copy. */
undula_status ud_wave_record_within(struct ud_wave_run *run, const ud_wave_step *step);
void ud_wave_records_free(ud_wave_records *records);

#endif
