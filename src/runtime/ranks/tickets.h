/* Stretches of numbered items of work. */
#ifndef UD_RUNTIME_RANKS_TICKETS_H
#define UD_RUNTIME_RANKS_TICKETS_H

#include "base/parcel.h"

typedef struct ud_ticket {
    uint64_t first, end;
} ud_ticket;

/* Rising, with a gap between any two. Start it as {0}, and release `items` with ud_free. */
typedef struct ud_tickets {
    ud_ticket *items;
    size_t count, capacity;
} ud_tickets;

static inline uint64_t ud_ticket_size(ud_ticket ticket)
{
    return ticket.end - ticket.first;
}

/* The ticket is not empty, and shares no item with them. */
undula_status ud_tickets_add(ud_tickets *tickets, ud_ticket ticket);
/* How many of the items of `range` they have. */
uint64_t ud_tickets_within(const ud_tickets *tickets, ud_ticket range);
uint64_t ud_tickets_size(const ud_tickets *tickets);

/* Writes them, or reads them into an empty list. Each ends at a multiple of `grain` or at `total`,
 * and starts at a multiple. */
void ud_tickets_pass(ud_parcel *parcel, ud_tickets *tickets, uint64_t total, uint64_t grain);

#endif
