/* Reading results back a curve and method at a time, to keep them or to know what is done. */
#ifndef UD_PERIOD_BATCH_GROUPS_H
#define UD_PERIOD_BATCH_GROUPS_H

#include "period/batch/batch_columns.h"
#include "period/batch/batch_ledger.h"
#include "period/batch/batch_records.h"

/* The rows of one curve and method, which are kept together or not at all. */
typedef struct ud_group {
    ud_text rows; /* in the reader's layout */
    ud_ledger_entry curve, result;
    uint32_t marks, checksum;
    long rank; /* of the last row */
} ud_group;

typedef struct ud_group_reader {
    const ud_batch_searches *searches;
    const ud_batch_layout *layout;
    ud_monitor *monitor;
    undula_status (*keep)(void *context, const ud_group *group);
    void *context;
    const char *remedy; /* for a file of another job */
} ud_group_reader;

/* It refuses rows of another format, or of other settings for one of the searches. */
undula_status ud_groups_read(const ud_group_reader *reader, ud_records *from);

/* A group's `result`. The checksum counts for a file that is gone, and is otherwise 0. */
ud_ledger_entry ud_group_result(ud_ledger_entry curve, const char *method, uint32_t checksum);

#endif
