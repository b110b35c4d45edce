#include "runtime/ranks/tickets.h"

#include <string.h>

#include "base/memory.h"

undula_status ud_tickets_add(ud_tickets *tickets, ud_ticket ticket)
{
    UD_TRY(ud_grow(&tickets->items, &tickets->capacity, tickets->count + 1, sizeof ticket));
    ud_ticket *items = tickets->items;
    size_t later = tickets->count;
    while (later && items[later - 1].first > ticket.first) later--;
    size_t at = later;
    if (at && items[at - 1].end == ticket.first) ticket.first = items[--at].first;
    if (later < tickets->count && items[later].first == ticket.end) ticket.end = items[later++].end;
    memmove(items + at + 1, items + later, (tickets->count - later) * sizeof ticket);
    items[at] = ticket;
    tickets->count = at + 1 + tickets->count - later;
    return UNDULA_OK;
}

uint64_t ud_tickets_within(const ud_tickets *tickets, ud_ticket range)
{
    uint64_t count = 0;
    for (size_t i = 0; i < tickets->count; i++) {
        const uint64_t first = UD_MAX(tickets->items[i].first, range.first);
        const uint64_t end = UD_MIN(tickets->items[i].end, range.end);
        if (first < end) count += end - first;
    }
    return count;
}

uint64_t ud_tickets_size(const ud_tickets *tickets)
{
    return ud_tickets_within(tickets, (ud_ticket){0, UINT64_MAX});
}

void ud_tickets_pass(ud_parcel *parcel, ud_tickets *tickets, uint64_t total, uint64_t grain)
{
    const size_t count = ud_parcel_count(parcel, tickets->count, 2);
    for (uint64_t i = 0, least = 0; i < count; i++) {
        ud_ticket ticket = parcel->reads ? (ud_ticket){0} : tickets->items[i];
        ticket.first = ud_parcel_number(parcel, ticket.first);
        ticket.end = ud_parcel_below(parcel, ticket.end, total + 1);
        const bool is_in_order = least <= ticket.first && ticket.first < ticket.end;
        const bool is_whole =
            !(ticket.first % grain) && (!(ticket.end % grain) || ticket.end == total);
        if (!ud_parcel_require(parcel, is_in_order && is_whole)) return;
        if (parcel->reads) ud_parcel_note(parcel, ud_tickets_add(tickets, ticket));
        least = ticket.end + 1;
    }
}
