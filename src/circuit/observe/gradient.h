/* The ways to a gradient. Each fills in the table's values, and `gradient`, which starts as zeros
 * and has an axis for rows, for sums and for inputs. The sums are wired, and not yet planned. */
#ifndef UD_CIRCUIT_OBSERVE_GRADIENT_H
#define UD_CIRCUIT_OBSERVE_GRADIENT_H

#include "circuit/observe/rows.h"

typedef struct ud_gradient_job {
    const ud_carrier_kind *kind;
    const ud_carrier_setup *setup;
    ud_value_table table;
    double *gradient;
} ud_gradient_job;

/* For a pure state that goes straight through the circuit. */
undula_status ud_gradient_by_adjoint(const ud_gradient_job *asked, double *error);
/* Likewise for a density matrix, unless too few of those fit in memory. */
undula_status ud_gradient_by_density_adjoint(const ud_gradient_job *asked, double *error,
                                             bool *is_done);
/* For any circuit, at a few runs for each angle. It leaves the values alone, and needs the sums
 * planned. */
undula_status ud_gradient_by_shifts(const ud_gradient_job *asked);

#endif
