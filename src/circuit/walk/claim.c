#include "circuit/walk/claim.h"

#include <math.h>

#include "circuit/shots/instalments.h"
#include "circuit/walk/crew.h"

/* For each thread. A ticket's first and last branch may be run twice, and threads end unevenly. */
#define BRANCHES_OF_A_TICKET 8

struct ud_claim {
    ud_instalments *instalments;
    ud_ticket ticket;
    bool is_over;
    uint64_t position; /* of the first shot of the walker's branch */
    size_t branches_before;
};

static void pass_harvest(void *context, ud_parcel *parcel, const ud_tickets *shots)
{
    const ud_walker *walker = context;
    const ud_course *course = walker->course;
    ud_harvest *harvest = walker->harvest, read = {0}, *part = parcel->reads ? &read : harvest;
    const uint64_t count = ud_tickets_size(shots);
    read.weight = (double)count;
    part->branches = ud_parcel_number(parcel, part->branches);
    part->unlisted = ud_parcel_number(parcel, part->unlisted);
    part->errors = ud_parcel_real(parcel, part->errors);
    part->lost = ud_parcel_real(parcel, part->lost);
    if (ud_course_gives_outcomes(course)) {
        harvest->outcomes.words = ud_course_key_words(course);
        ud_ledger_pass(parcel, &harvest->outcomes, course->job,
                       course->task->question == UD_ASK_COUNTS ? count : 0);
    } else if (ud_parcel_note(parcel, ud_harvest_make_means(part, course->task->count))) {
        ud_parcel_reals(parcel, part->means, course->task->count);
        ud_parcel_reals(parcel, part->scatters, course->task->count);
    }
    if (parcel->reads && ud_parcel_require(parcel, count))
        ud_parcel_note(parcel, ud_harvest_add(harvest, &read, course));
    ud_harvest_free(&read);
}

static void forget_harvest(void *context)
{
    ud_harvest *harvest = ((const ud_walker *)context)->harvest;
    const bool wants_explaining = harvest->wants_explaining;
    ud_harvest_free(harvest);
    harvest->wants_explaining = wants_explaining;
}

undula_status ud_claim_open(ud_walker *walker)
{
    const ud_course *course = walker->course;
    if (!course->may_fork || course->is_exact) return UNDULA_OK;
    const ud_drawing drawing = {.grain = 1,
                                .least = (uint64_t)ud_crew_size(walker->crew),
                                .context = walker,
                                .pass = pass_harvest,
                                .forget = forget_harvest};
    ud_claim *claim = walker->claim = ud_alloc_zeroed(1, sizeof *claim);
    if (!claim) return UNDULA_ENOMEM;
    UD_TRY(ud_instalments_open(course->task, course->job, &drawing, &claim->instalments));
    return claim->instalments ? UNDULA_OK : ud_claim_close(walker, UNDULA_OK);
}

/* The shots that would make enough branches, going by the last ticket. */
static uint64_t worthwhile_shots(const ud_walker *walker)
{
    const ud_claim *claim = walker->claim;
    const uint64_t shots = ud_ticket_size(claim->ticket);
    const uint64_t branches = walker->harvest->branches - claim->branches_before;
    if (!walker->crew && branches == shots) return 1;
    return shots * BRANCHES_OF_A_TICKET * (uint64_t)ud_crew_size(walker->crew) /
           UD_MAX(branches, 1);
}

static undula_status renew(ud_walker *walker)
{
    ud_claim *claim = walker->claim;
    if (walker->crew) UD_TRY(ud_crew_finish(walker->crew, walker->harvest));
    UD_TRY(ud_instalments_next(claim->instalments, worthwhile_shots(walker), &claim->ticket));
    claim->branches_before = walker->harvest->branches;
    claim->is_over = !ud_ticket_size(claim->ticket);
    if (walker->crew) ud_crew_expect(walker->crew, (double)ud_ticket_size(claim->ticket));
    return UNDULA_OK;
}

undula_status ud_claim_close(ud_walker *walker, undula_status status)
{
    ud_claim *claim = walker->claim;
    if (!claim) return status;
    if (!status && claim->instalments && !claim->is_over) status = renew(walker);
    status = ud_instalments_close(claim->instalments, status);
    ud_free(claim);
    walker->claim = NULL;
    return status;
}

undula_status ud_claim_offer(ud_walker *walker, bool *has_ended)
{
    ud_claim *claim = walker->claim;
    if (!claim->is_over && claim->position >= claim->ticket.end) UD_TRY(renew(walker));
    const uint64_t end = claim->position + (uint64_t)walker->branch->weight;
    *has_ended = claim->is_over || end <= claim->ticket.first;
    if (*has_ended)
        ud_course_finish(walker->course, walker->branch->weight);
    else if (walker->crew && claim->ticket.first <= claim->position && end <= claim->ticket.end)
        UD_TRY(ud_crew_offer(walker->crew, walker, has_ended));
    if (*has_ended) claim->position = end;
    return UNDULA_OK;
}

/* A branch's shots are numbered in the order of their outcomes. */
static undula_status keep_own(ud_harvest *whole, const ud_course *course, const ud_tickets *held,
                              ud_ticket range)
{
    const double own = (double)ud_tickets_within(held, range), share = own / whole->weight;
    const bool has_counts = course->task->question == UD_ASK_COUNTS;
    whole->weight = own;
    whole->errors *= share;
    whole->branches = ud_tickets_within(held, (ud_ticket){range.first, range.first + 1});
    UD_TRY(ud_ledger_settle(&whole->outcomes, course->job));
    for (size_t i = 0; i < whole->outcomes.count; i++, range.first = range.end) {
        double *amount = &ud_ledger_row(&whole->outcomes, i)->amount;
        range.end = range.first + (uint64_t)*amount;
        *amount = has_counts ? (double)ud_tickets_within(held, range) : share * *amount;
    }
    return UNDULA_OK;
}

undula_status ud_claim_harvest(ud_walker *walker)
{
    ud_claim *claim = walker->claim;
    const ud_ticket range = {claim->position, claim->position + (uint64_t)walker->branch->weight};
    claim->position = range.end;
    if (range.end > claim->ticket.end) UD_TRY(ud_instalments_extend(claim->instalments, range.end));
    const ud_tickets *held = ud_instalments_held(claim->instalments);
    if (ud_tickets_within(held, range) == ud_ticket_size(range))
        return ud_harvest_branch(walker->harvest, &walker->track, walker->branch);

    ud_harvest whole = {.wants_explaining = walker->harvest->wants_explaining};
    undula_status status = ud_harvest_branch(&whole, &walker->track, walker->branch);
    walker->harvest->wants_explaining = whole.wants_explaining;
    if (!status) status = keep_own(&whole, walker->course, held, range);
    if (!status) status = ud_harvest_add(walker->harvest, &whole, walker->course);
    ud_harvest_free(&whole);
    return status;
}
