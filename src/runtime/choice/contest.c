#include "runtime/choice/contest.h"

#include <math.h>
#include <string.h>

#include "runtime/choice/accounts.h"
#include "runtime/registry.h"
#include "runtime/simulated_limits.h"

/* Anything but the CPU must be predicted to save this share, or noise would move jobs to and fro.
 */
#define LEAST_SAVING 0.05
/* What sharing adds: idle time at the end; and in shared memory, passes that cannot be split. */
#define COST_OF_SHARED_ITEMS 1.15
#define COST_OF_SHARED_MEMORY 1.5

void ud_contest_open(ud_contest *contest, ud_job *job, const ud_job_wish *wish,
                     const ud_backend *backend, ud_device *device)
{
    contest->job = job;
    contest->wish = wish;
    contest->backend = backend;
    contest->entries[0] =
        (ud_entry){device ? ud_site_of_device(device) : ud_site_of_cpu(job->isa), .device = device};
    contest->count = 1;
    contest->alliance.count = 0;
    contest->is_retrial = false;
    contest->doubts = (ud_text){0};
}

void ud_contest_close(ud_contest *contest)
{
    ud_text_free(&contest->doubts);
}

/* ---- Who takes part ---- */

static const char *obstacle(const ud_contest *contest, const ud_site *site)
{
    if (!site->has_double && !ud_job_may_be_single(contest->job, contest->wish))
        return "it has no double precision";
    if (contest->wish->work.device_bytes > (double)site->memory_bytes)
        return "it has too little memory";
    return NULL;
}

/* The first driver that might yet find a better GPU than those in the running; or UD_DRIVER_COUNT.
 * While there is none, a driver that found nothing in another process is tried again. */
static int driver_to_try(const ud_contest *contest)
{
    bool is_known[UD_DRIVER_COUNT] = {0};
    int end = UD_DRIVER_COUNT;
    for (size_t i = 1; i < contest->count; i++) {
        const ud_entry *entry = &contest->entries[i];
        if (entry->site.is_gpu && !entry->why_out) end = UD_MIN(end, entry->site.driver);
        is_known[entry->site.driver] = true;
    }
    for (int driver = 0; driver < end && ud_gpu_possible(); driver++)
        if (!is_known[driver] && !ud_driver_has_started(driver) &&
            (end == UD_DRIVER_COUNT || !ud_store_has_surveyed(driver)))
            return driver;
    return UD_DRIVER_COUNT;
}

void ud_contest_enter_devices(ud_contest *contest)
{
    ud_site sites[UD_MOST_SITES];
    ud_entry entries[UD_MOST_SITES];
    size_t count = ud_sites_known(sites);
    for (size_t i = 0; i < count; i++) {
        const char *why_out = ud_site_is_for_this_rank(sites, count, i)
                                  ? obstacle(contest, &sites[i])
                                  : "it is another rank's";
        entries[i] = (ud_entry){sites[i], .why_out = why_out};
        for (size_t k = 1; k < contest->count; k++)
            if (!memcmp(&contest->entries[k].site, &sites[i], sizeof *sites))
                entries[i] = contest->entries[k];
    }
    memcpy(contest->entries + 1, entries, count * sizeof *entries);
    contest->count = 1 + count;
    int driver = driver_to_try(contest);
    if (driver == UD_DRIVER_COUNT) return;
    ud_device_traits simulated = {0};
    ud_limits_apply(&simulated);
    contest->entries[contest->count++] = (ud_entry){
        {.driver = driver, .is_gpu = true, .has_double = true, .is_eager = simulated.is_eager},
        .is_unseen = true};
}

/* ---- Predictions ---- */

static void choose_setup(const ud_contest *contest, ud_entry *entry)
{
    const ud_job *job = contest->job;
    bool may_vary = !ud_entry_is_cpu(entry) || contest->backend->kind == UD_BACKEND_AUTO;
    entry->variants = 0;
    entry->setup = (ud_setup){0};
    bool may_drop_threads = may_vary && !ud_options_given(job->options, "threads");
    for (ud_variant variant = 0; may_vary && variant < UD_VARIANT_COUNT; variant++)
        if (entry->posting.work->kind->rehearse &&
            ud_variant_suits(variant, &entry->posting, &entry->site, may_drop_threads))
            entry->variants |= 1U << variant;
    entry->taken = ud_best_variants(&entry->posting, entry->variants, &entry->setup, &entry->gain);
}

static void predict_start(ud_entry *entry)
{
    const ud_posting *posting = &entry->posting;
    entry->start = entry->owed = 0;
    if (ud_entry_is_cpu(entry) || entry->site.is_eager) return;
    if (!ud_driver_has_started(entry->site.driver))
        entry->start = 1 / entry->rates.of[UD_RATE_START];
    if (ud_account_add(UD_ACCOUNT_RUNS, posting, 0) == 0)
        entry->start += ud_preparation_seconds(posting);
    entry->owed = fmax(entry->start - ud_account_add(UD_ACCOUNT_FORGONE, posting, 0), 0);
}

/* A job that is harder than its counts say is taken to be so at a site that has not run it too. Its
 * transfers are what they were. */
static double effect_of(double hardness, const ud_entry *entry)
{
    const ud_workload harder = ud_workload_times(*entry->posting.work, hardness);
    ud_posting posting = entry->posting;
    posting.work = &harder;
    return ud_prior_seconds(&posting, &entry->rates) /
           ud_prior_seconds(&entry->posting, &entry->rates);
}

/* Times from before its rates were measured serve until there are later ones. */
static ud_correction correction_of(const ud_entry *entry, double usual)
{
    const ud_correction own = ud_correction_of(&entry->posting, usual);
    if (own.is_known || !entry->posting.has_rates) return own;
    ud_posting posting = entry->posting;
    posting.has_rates = false;
    const ud_rates rates = ud_usual_rates(&entry->site);
    ud_correction earlier = ud_correction_of(&posting, 1);
    earlier.factor *=
        ud_prior_seconds(&posting, &rates) / ud_prior_seconds(&posting, &entry->rates);
    return earlier.is_known ? earlier : own;
}

static void predict(const ud_contest *contest, ud_entry *entry, double hardness)
{
    const ud_job *job = contest->job;
    ud_precision precision = ud_run_precision(job->options, contest->wish->precision);
    entry->rates = ud_rates_of(&entry->site);
    entry->posting = (ud_posting){
        &contest->wish->work, entry->site.id, entry->site.has_double ? precision : UD_SINGLE,
        ud_entry_is_cpu(entry) ? job->threads : 0, entry->rates.are_measured};
    double usual = effect_of(hardness, entry);
    entry->correction = correction_of(entry, usual);
    choose_setup(contest, entry);
    double prior =
        entry->site.is_eager ? 0 : ud_prior_seconds(&entry->posting, &entry->rates) * entry->gain;
    entry->seconds = prior * entry->correction.factor;
    entry->hoped = prior * usual;
    predict_start(entry);
}

/* It runs on the same cores as the CPU's own loops, so only its real times can speak for it. */
static bool is_mere_guess(const ud_entry *entry)
{
    return !ud_entry_is_cpu(entry) && !entry->site.is_gpu && !entry->correction.is_known;
}

/* Two drivers may reach one card. */
static bool is_second_name(const ud_alliance *alliance, const ud_entry *entry)
{
    for (size_t i = 0; i < alliance->count; i++) {
        const ud_site *other = &alliance->helpers[i]->site;
        if (other->driver != entry->site.driver && !strcmp(other->name, entry->site.name))
            return true;
    }
    return false;
}

static bool may_help(const ud_contest *contest, const ud_entry *entry)
{
    const ud_workload *work = &contest->wish->work;
    bool is_named = contest->backend->kind == UD_BACKEND_HYBRID;
    if (entry->why_out || entry->is_unseen || is_second_name(&contest->alliance, entry))
        return false;
    if (work->sharing == UD_SHARES_MEMORY && !entry->site.can_borrow) return false;
    if (entry->posting.precision != contest->entries[0].posting.precision &&
        work->sharing == UD_SHARES_MEMORY)
        return false;
    return is_named || (!is_mere_guess(entry) && !entry->site.is_eager);
}

static void form_alliance(ud_contest *contest)
{
    const ud_workload *work = &contest->wish->work;
    ud_alliance *alliance = &contest->alliance;
    alliance->count = 0;
    for (size_t i = 1; work->sharing != UD_UNSHARED && i < contest->count; i++) {
        ud_entry *entry = &contest->entries[i];
        if (!may_help(contest, entry)) continue;
        if (!alliance->count ||
            (work->sharing == UD_SHARES_ITEMS && alliance->count < UD_MOST_HELPERS))
            alliance->helpers[alliance->count++] = entry;
        else if (entry->seconds < alliance->helpers[0]->seconds)
            alliance->helpers[0] = entry;
    }
    if (!alliance->count) return;

    const ud_entry *cpu = contest->entries;
    double pace = 1 / cpu->seconds;
    alliance->posting = cpu->posting;
    alliance->start = alliance->owed = 0;
    for (size_t i = 0; i < alliance->count; i++) {
        const ud_entry *helper = alliance->helpers[i];
        if (helper->site.is_gpu && helper->seconds > 0) pace += 1 / helper->seconds;
        alliance->posting.site = alliance->posting.site * 31 + helper->site.id + work->sharing;
        alliance->start += helper->start;
        alliance->owed += helper->owed;
    }
    alliance->prior =
        (work->sharing == UD_SHARES_ITEMS ? COST_OF_SHARED_ITEMS : COST_OF_SHARED_MEMORY) / pace;
    const ud_correction correction = ud_correction_of(&alliance->posting, 1);
    alliance->seconds = alliance->prior * correction.factor;
    alliance->is_timed = correction.is_timed;
}

void ud_contest_predict(ud_contest *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        predict(contest, &contest->entries[i], i ? contest->entries[0].correction.factor : 1);
    form_alliance(contest);
}

ud_entry *ud_contest_leader(ud_contest *contest)
{
    const ud_alliance *alliance = &contest->alliance;
    if (alliance->count && contest->backend->kind == UD_BACKEND_HYBRID) return NULL;
    ud_entry *leader = contest->entries;
    double least = leader->seconds * (1 - LEAST_SAVING);
    for (ud_entry *entry = leader + 1; entry < contest->entries + contest->count; entry++) {
        double own = entry->seconds + entry->owed;
        if (entry->why_out || is_mere_guess(entry) || own > least ||
            (own == least && entry->site.compute_units <= leader->site.compute_units))
            continue;
        leader = entry;
        least = own;
    }
    bool together_wins = alliance->count && alliance->seconds + alliance->owed < least;
    return together_wins ? NULL : leader;
}

/* ---- Explaining ---- */

static void add_prediction(ud_text *text, double seconds, double start, const char *ground)
{
    ud_text_add(text, "%s", ud_seconds_label(seconds).text);
    if (start > 0) ud_text_add(text, ", and %s to start", ud_seconds_label(start).text);
    ud_text_add(text, ", %s", ground);
}

static const char *ground_of(const ud_entry *entry)
{
    if (entry->correction.is_timed) return "from the times of like jobs";
    if (entry->correction.is_known) return "from the times of other sizes";
    return entry->rates.are_measured ? "from its measured rates" : "from usual rates";
}

static void explain_entry(const ud_contest *contest, const ud_entry *entry, ud_text *text)
{
    ud_text_add(text, "  %s: ",
                entry->is_unseen ? "a GPU, if there is one" : ud_site_selector(&entry->site).text);
    if (entry->why_out)
        ud_text_add(text, "out, as %s", entry->why_out);
    else if (contest->count > 1 && is_mere_guess(entry))
        ud_text_add(text, "out, as it is no GPU and has not been timed on such jobs");
    else
        add_prediction(text, entry->seconds, entry->start, ground_of(entry));
    for (ud_variant variant = 0; !entry->why_out && variant < UD_VARIANT_COUNT; variant++) {
        double factor =
            entry->variants >> variant & 1 ? ud_variant_factor(variant, &entry->posting) : NAN;
        if (!isnan(factor))
            ud_text_add(text, "; %s %s (%+.0f%%)", entry->taken >> variant & 1 ? "with" : "not",
                        ud_variant_name(variant, &entry->site), 100 * (factor - 1));
    }
    ud_text_append(text, "\n", 1);
}

void ud_contest_explain(const ud_contest *contest, ud_text *text)
{
    ud_text_add(text, "predicted, for %s:\n", contest->wish->work.kind->name);
    for (size_t i = 0; i < contest->count; i++) explain_entry(contest, &contest->entries[i], text);
    const ud_alliance *alliance = &contest->alliance;
    if (!alliance->count) return;
    ud_text_add(text, "  hybrid: ");
    add_prediction(text, alliance->seconds, alliance->start,
                   alliance->is_timed ? "from the times of like jobs" : "from those of its parts");
    ud_text_append(text, "\n", 1);
}
