/* Drawing a task's shots a ticket at a time, so that ranks can share them and a checkpoint can keep
 * them. Which rank draws a ticket, and how large that is, changes no sample.
 *
 *     UD_TRY(ud_instalments_open(task, job, &drawing, &own));    // NULL: draw all in one go
 *     while (!(status = ud_instalments_next(own, 0, &ticket)) && ud_ticket_size(ticket)) ...
 *     return ud_instalments_close(own, status);
 *
 * Every rank then holds what all the shots gave. All calls are from the job's calling thread. */
#ifndef UD_CIRCUIT_SHOTS_INSTALMENTS_H
#define UD_CIRCUIT_SHOTS_INSTALMENTS_H

#include "circuit/task.h"
#include "runtime/ranks/tickets.h"

typedef struct ud_instalments ud_instalments;

typedef struct ud_drawing {
    uint64_t grain; /* tickets start at its multiples, so it must depend on the job alone */
    uint64_t least; /* the shots that keep this rank's threads busy */
    bool is_even;   /* all shots take about as long */
    double bytes;   /* about what they give, or 0 if that is nothing beside the work */

    void *context;
    /* Writes what the rank holds, which is that of these shots; or reads that and adds it. */
    void (*pass)(void *context, ud_parcel *parcel, const ud_tickets *shots);
    void (*forget)(void *context); /* what it holds */
    /* Gives every rank what rank 0 holds. If it is NULL, `pass` does that. */
    undula_status (*broadcast)(void *context, ud_ranks *ranks);
} ud_drawing;

undula_status ud_instalments_open(const ud_circuit_task *task, ud_job *job,
                                  const ud_drawing *drawing, ud_instalments **out);
undula_status ud_instalments_close(ud_instalments *own, undula_status status); /* accepts NULL */

/* Hands in the rank's tickets, which are finished, and gives one that lies beyond them, or an empty
 * one. It may grow towards `worthwhile` shots even if it then takes long. */
undula_status ud_instalments_next(ud_instalments *own, uint64_t worthwhile, ud_ticket *ticket);
/* Adds all shots below `end` that nobody has yet to the rank's tickets. */
undula_status ud_instalments_extend(ud_instalments *own, uint64_t end);
const ud_tickets *ud_instalments_held(const ud_instalments *own);

#endif
