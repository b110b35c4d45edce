/* Jumps, and what they do to the knowledge of variables. Where two ways through a program meet, a
 * variable that either may have changed is known no longer, so each way first puts it into bits. */
#ifndef UD_CIRCUIT_QASM_JUMPS_H
#define UD_CIRCUIT_QASM_JUMPS_H

#include "circuit/qasm/reader.h"

/* A statement that a run may jump about in. */
typedef struct ud_region {
    ud_lexer start;
    size_t symbols; /* how many there were before it */
    bool is_scanned;
    bool has_exit;              /* a break, return or end */
    UD_LIST(uint32_t) assigned; /* those of them that it may change */
} ud_region;

/* A place further on. Start it as {region}; the end of the program has none. */
struct ud_target {
    ud_region *region;
    uint64_t jumps;
    uint32_t last_jump; /* whose `to` leads to the one before */
};

/* Runs the statement that comes next as a region. */
undula_status ud_region_run(ud_reader *r, undula_status (*run)(ud_reader *, ud_region *));
undula_status ud_region_scan(ud_reader *r, ud_region *region);
undula_status ud_region_forget(ud_reader *r, ud_region *region);

undula_status ud_jump(ud_reader *r, ud_target *target);
undula_status ud_jump_unless(ud_reader *r, ud_datum condition, ud_target *target);
undula_status ud_jump_back(ud_reader *r, ud_region *region, size_t operation);
/* The target is here. */
undula_status ud_jump_land(ud_reader *r, ud_target *target);

#endif
