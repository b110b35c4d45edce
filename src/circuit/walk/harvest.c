#include "circuit/walk/harvest.h"

#include <math.h>
#include <string.h>

void ud_harvest_free(ud_harvest *harvest)
{
    ud_free(harvest->outcomes.cells);
    ud_free(harvest->means);
    ud_free(harvest->density);
    *harvest = (ud_harvest){0};
}

static undula_status tidy(ud_ledger *ledger, const ud_course *course)
{
    if (!ud_ledger_is_untidy(ledger)) return UNDULA_OK;
    return ud_ledger_settle(ledger, course->job);
}

static bool are_neighbours(const ud_course *course, const ud_final_measurement *low,
                           const ud_final_measurement *high)
{
    return high->bit == low->bit + 1 && high->source == low->source + 1 && high->bit % 64 &&
           high->source % 64 && ud_get_bit(course->shown, high->bit);
}

/* What a carrier found, in a tally or in a ledger. */
typedef struct findings {
    size_t count, stride; /* in words */
    const uint64_t *bits;
    const double *amounts;
} findings;

static findings of_tally(const ud_tally *tally)
{
    if (!tally->count) return (findings){0};
    return (findings){tally->count, 2, &tally->items->bits, &tally->items->amount};
}

static findings of_ledger(const ud_ledger *rows)
{
    if (!rows->count) return (findings){0};
    return (findings){rows->count, rows->words + 1, &rows->cells[1].bits, &rows->cells->amount};
}

/* Writes the outcomes into the rows' keys, as many bits at a time as stay neighbours. */
static void write_finals(const ud_course *course, findings found, ud_cell *rows, size_t cells)
{
    const ud_wiring *wiring = course->task->wiring;
    for (size_t first = 0, end = 1; first < wiring->finals.count; first = end++) {
        const ud_final_measurement *finals = wiring->finals.items, *low = &finals[first];
        if (low->source == UD_NOWHERE || !ud_get_bit(course->shown, low->bit)) continue;
        while (end < wiring->finals.count && are_neighbours(course, &finals[end - 1], &finals[end]))
            end++;
        uint64_t mask = UINT64_MAX >> (UD_MASK_BITS - (end - first));
        ud_cell *word = rows + 1 + low->bit / 64;
        for (size_t i = 0; i < found.count; i++) {
            uint64_t from = found.bits[i * found.stride + (size_t)low->source / 64];
            word[i * cells].bits |= (from >> low->source % 64 & mask) << low->bit % 64;
        }
    }
}

static undula_status enter(ud_ledger *ledger, const ud_course *course, ud_branch *branch,
                           findings found)
{
    size_t words = course->bit_words;
    ledger->words = ud_course_key_words(course);
    UD_TRY(tidy(ledger, course));
    UD_TRY(ud_ledger_make_room(ledger, course->job, found.count));
    for (size_t w = 0; w < 2 * words; w++) branch->words[w] &= course->reported[w % words];
    double scale = course->task->question == UD_ASK_COUNTS ? 1 : branch->weight / course->total;
    for (size_t i = 0; i < found.count; i++) {
        ud_cell *row = ud_ledger_row(ledger, ledger->count + i);
        row->amount = scale * found.amounts[i * found.stride];
        for (size_t w = 0; w < ledger->words; w++) row[1 + w].bits = branch->words[w];
    }
    write_finals(course, found, ud_ledger_row(ledger, ledger->count), ledger->words + 1);
    ledger->count += found.count;
    return UNDULA_OK;
}

/* Whether the final measurements are all of qubits whose values are known. */
static bool find_sure_outcome(const ud_course *course, ud_branch *branch, uint64_t *outcome)
{
    const ud_wiring *wiring = course->task->wiring;
    uint32_t hidden = (uint32_t)wiring->hidden, qubits = course->circuit->qubits;
    if (!wiring->is_dynamic || qubits - hidden > UD_MASK_BITS) return false;
    *outcome = 0;
    for (uint32_t qubit = qubits; qubit-- > hidden;) {
        if (!ud_get_bit(ud_branch_known(course, branch), qubit)) return false;
        *outcome = *outcome << 1 | ud_get_bit(ud_branch_values(course, branch), qubit);
    }
    return true;
}

static undula_status list(ud_harvest *harvest, const ud_course *course, ud_carrier *carrier,
                          ud_tally *tally)
{
    bool is_alone = !course->branches && !course->task->wiring->misreads;
    size_t most = is_alone ? (size_t)course->task->settings->max_outcomes : course->most_listed;
    UD_TRY(carrier->kind->list(carrier, most, tally));
    harvest->unlisted = tally->unlisted;
    if (is_alone || !tally->unlisted) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT,
                   "exact probabilities would add up lists of %zu outcomes, which the memory "
                   "budget has no room for; ask for shots instead",
                   tally->count + tally->unlisted);
}

static undula_status read_wide_outcomes(ud_harvest *harvest, const ud_course *course,
                                        ud_branch *branch, ud_carrier *carrier)
{
    const ud_circuit_task *task = course->task;
    size_t measured = course->circuit->qubits - (size_t)task->wiring->hidden;
    ud_ledger rows = {.words = UD_MAX(ud_bit_words(measured), 1)};
    size_t most = (size_t)UD_MAX(task->settings->max_outcomes, UD_WIDE_OUTCOMES);
    undula_status status =
        task->question == UD_ASK_COUNTS
            ? carrier->kind->draw(carrier, (uint64_t)branch->weight, branch->seed, &rows)
            : carrier->kind->list_all(carrier, most, &rows);
    if (!status) status = enter(&harvest->outcomes, course, branch, of_ledger(&rows));
    ud_free(rows.cells);
    return status;
}

static undula_status read_outcomes(ud_harvest *harvest, const ud_course *course, ud_branch *branch,
                                   ud_carrier *carrier)
{
    if (carrier->kind->is_wide) return read_wide_outcomes(harvest, course, branch, carrier);
    ud_tally tally = {0};
    undula_status status =
        course->task->question == UD_ASK_COUNTS
            ? carrier->kind->sample(carrier, (uint64_t)branch->weight, branch->seed, &tally)
            : list(harvest, course, carrier, &tally);
    if (!status) status = enter(&harvest->outcomes, course, branch, of_tally(&tally));
    ud_free(tally.items);
    return status;
}

undula_status ud_harvest_make_means(ud_harvest *harvest, size_t count)
{
    if (harvest->means) return UNDULA_OK;
    harvest->means = ud_alloc_zeroed(3 * count, sizeof *harvest->means);
    if (!harvest->means) return UNDULA_ENOMEM;
    harvest->scatters = harvest->means + count;
    harvest->values = harvest->scatters + count;
    return UNDULA_OK;
}

/* The updates of Chan, Golub and LeVeque (1983). `scatters` may be NULL for zeros. */
static void add_means(ud_harvest *harvest, size_t count, const double *means,
                      const double *scatters, double weight)
{
    double share = weight / (harvest->weight + weight);
    for (size_t i = 0; i < count; i++) {
        double gap = means[i] - harvest->means[i];
        harvest->means[i] += share * gap;
        harvest->scatters[i] += gap * gap * share * harvest->weight + (scatters ? scatters[i] : 0);
    }
}

static undula_status read_values(ud_harvest *harvest, const ud_course *course, double weight,
                                 ud_carrier *carrier)
{
    UD_TRY(ud_harvest_make_means(harvest, course->task->count));
    UD_TRY(carrier->kind->expect(carrier, course->sums, harvest->values));
    add_means(harvest, course->task->count, harvest->values, NULL, weight);
    return UNDULA_OK;
}

static undula_status read_density(ud_harvest *harvest, const ud_course *course, double weight,
                                  ud_carrier *carrier)
{
    if (!harvest->density) {
        double entries = ldexp(1, 2 * (int)course->circuit->qubits);
        double beside = course->job->device ? 0 : course->carrier_bytes;
        UD_TRY(ud_job_reserve(course->job, beside + entries * sizeof(ud_complex), 0,
                              "the density matrix of all branches", "use fewer qubits"));
        harvest->density = ud_alloc_zeroed((size_t)entries, sizeof(ud_complex));
        if (!harvest->density) return UNDULA_ENOMEM;
    }
    double share = weight / course->total;
    if (!carrier->kind->is_mixed)
        return carrier->kind->add_density(carrier, share, harvest->density);
    UD_TRY(carrier->kind->hand_over(carrier));
    undula_array *own = &course->task->result->density_matrix;
    for (size_t i = 0, count = ud_array_count(own); i < count; i++)
        harvest->density[i] += share * (ud_array_real(own, i) + I * ud_array_imag(own, i));
    undula_array_free(own);
    return UNDULA_OK;
}

/* A channel that was drawn without a look at the state may have left its norm off 1. */
static undula_status read_lone_shot(ud_harvest *harvest, const ud_course *course, ud_branch *branch,
                                    ud_carrier *carrier)
{
    if (course->task->wiring->has_channels) {
        double square;
        UD_TRY(carrier->kind->marginal(carrier, NULL, 0, &square));
        UD_TRY(ud_check_total(square));
        UD_TRY(carrier->kind->act(
            carrier, &(ud_operator){.is_general = true, .matrix = {1 / sqrt(square)}}));
    }
    UD_TRY(carrier->kind->hand_over(carrier));
    return enter(&harvest->outcomes, course, branch,
                 of_tally(&(ud_tally){&(ud_outcome){.amount = 1}, .count = 1}));
}

static undula_status read_state(ud_harvest *harvest, const ud_course *course, ud_branch *branch,
                                ud_carrier *carrier)
{
    ud_question question = course->task->question;
    if (ud_course_gives_outcomes(course)) return read_outcomes(harvest, course, branch, carrier);
    if (course->task->settings->collapse) return read_lone_shot(harvest, course, branch, carrier);
    if (question == UD_ASK_EXPECTATION)
        return read_values(harvest, course, branch->weight, carrier);
    if (question == UD_ASK_DENSITY_MATRIX && (course->branches || !carrier->kind->is_mixed))
        return read_density(harvest, course, branch->weight, carrier);
    return carrier->kind->hand_over(carrier);
}

static undula_status use_up_state(ud_harvest *harvest, ud_track *track, ud_branch *branch)
{
    const ud_course *course = track->course;
    ud_span span = {ud_course_progress(course, 0), ud_course_progress(course, branch->weight)};
    ud_carrier *carrier;
    UD_TRY(ud_track_take(track, span, &carrier));
    undula_status status = read_state(harvest, course, branch, carrier);
    if (!status) branch->error = carrier->kind->error(carrier);
    if (!status && harvest->wants_explaining) carrier->kind->explain(carrier);
    harvest->wants_explaining = false;
    bool is_handed_over =
        course->task->question == UD_ASK_DENSITY_MATRIX && carrier->kind->is_mixed;
    (is_handed_over ? ud_track_discard : ud_track_give_back)(track, carrier);
    return status;
}

undula_status ud_harvest_branch(ud_harvest *harvest, ud_track *track, ud_branch *branch)
{
    const ud_course *course = track->course;
    ud_outcome sure = {.amount = course->task->question == UD_ASK_COUNTS ? branch->weight : 1};
    if (ud_course_gives_outcomes(course) && find_sure_outcome(course, branch, &sure.bits))
        UD_TRY(enter(&harvest->outcomes, course, branch, of_tally(&(ud_tally){&sure, .count = 1})));
    else
        UD_TRY(use_up_state(harvest, track, branch));
    harvest->branches++;
    harvest->errors += branch->weight * branch->error * branch->error;
    harvest->weight += branch->weight;
    return UNDULA_OK;
}

undula_status ud_harvest_add(ud_harvest *harvest, const ud_harvest *more, const ud_course *course)
{
    if (more->means) {
        UD_TRY(ud_harvest_make_means(harvest, course->task->count));
        add_means(harvest, course->task->count, more->means, more->scatters, more->weight);
    }
    ud_ledger *ledger = &harvest->outcomes;
    size_t rows = more->outcomes.count;
    if (rows) {
        ledger->words = more->outcomes.words;
        UD_TRY(tidy(ledger, course));
        UD_TRY(ud_ledger_make_room(ledger, course->job, rows));
        memcpy(ud_ledger_row(ledger, ledger->count), more->outcomes.cells,
               rows * (ledger->words + 1) * sizeof(ud_cell));
        ledger->count += rows;
    }
    harvest->unlisted = UD_MAX(harvest->unlisted, more->unlisted);
    harvest->branches += more->branches;
    harvest->weight += more->weight;
    harvest->errors += more->errors;
    harvest->lost += more->lost;
    return UNDULA_OK;
}
