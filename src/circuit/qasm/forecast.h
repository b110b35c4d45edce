/* Refusing a for loop that is too long, well before it has been unrolled. */
#ifndef UD_CIRCUIT_QASM_FORECAST_H
#define UD_CIRCUIT_QASM_FORECAST_H

#include "circuit/qasm/jumps.h"

typedef struct ud_forecast {
    ud_region *loop;
    double rounds, repeats;
    double first_operation, first_cost; /* the cost of its first round */
    uint64_t first_statement, first_work;
    uint64_t next_work; /* at which an update is due */
} ud_forecast;

ud_forecast ud_forecast_start(const ud_reader *r, ud_region *loop, uint64_t rounds);
/* Call it after the first round, and whenever it is due. */
undula_status ud_forecast_update(ud_reader *r, ud_forecast *forecast, uint64_t rounds_done);

#endif
