#include "runtime/run_settings.h"

#include "base/environment.h"
#include "runtime/job.h"

#define RANKS_WISHES "auto|all|one"

#define RUN_TABLE(precisions, more_help)                                                           \
    {                                                                                              \
        UD_OPTION(ud_run_settings, backend, TEXT,                                                  \
                  .help =                                                                          \
                      "Where to run: auto, cpu, gpu, hybrid, reference, or a driver: cuda, hip, "  \
                      "metal or opencl, with a device's number if you like, as in cuda:1. "        \
                      "Only cuda and opencl have run on a real GPU. Default: UNDULA_BACKEND, "     \
                      "then auto."),                                                               \
            UD_OPTION(ud_run_settings, precision, CHOICE, .initial = "auto", .range = precisions,  \
                      .help = "Of the arithmetic. auto is double, unless the device has none and " \
                              "single answers the question" more_help),                            \
            UD_OPTION(ud_run_settings, threads, INTEGER, .range = "[1, 1024]",                     \
                      .help = "The most CPU threads to use. Default: OMP_NUM_THREADS, then the "   \
                              "cores that this process may use."),                                 \
            UD_OPTION(ud_run_settings, memory_limit, BYTES,                                        \
                      .help = "Refuse a job that needs more host memory than this, as in 4GiB. "   \
                              "Default: 80% of what is available."),                               \
            UD_OPTION(ud_run_settings, ranks, CHOICE, .range = RANKS_WISHES,                       \
                      .help = "Under mpirun: all makes the ranks work on this job together, and "  \
                              "one leaves each to itself. auto is all where they have the same "   \
                              "job and that helps. Default: UNDULA_RANKS, then auto."),            \
            UD_OPTION(ud_run_settings, quiet, BOOL, .initial = "false",                            \
                      .help = "Give no notices."),                                                 \
            UD_OPTION(ud_run_settings, profile, BOOL, .initial = "false",                          \
                      .help = "Add to the explanation each kernel's time, bandwidth and flop "     \
                              "rate, and what bounds it. A device is waited for after each."),     \
            UD_OPTION(ud_run_settings, governor, BOOL, .initial = "true",                          \
                      .help = "On a long run, make a device's work-groups smaller while it is "    \
                              "slowed by heat, if that helps."),                                   \
    }

static const ud_option run_table[] = RUN_TABLE("single|double|auto", "; a wave takes its input's.");
static const ud_option adaptive_table[] =
    RUN_TABLE("single|double|auto|adaptive",
              ". adaptive is single for as long as the tolerance allows, and then double.");

const ud_option_group ud_run_options = UD_OPTION_GROUP("Running", ud_run_settings, run_table);
const ud_option_group ud_adaptive_run_options =
    UD_OPTION_GROUP("Running", ud_run_settings, adaptive_table);

const ud_run_settings *ud_run_settings_in(const undula_options *options)
{
    const ud_run_settings *settings = ud_options_values(options, &ud_run_options);
    return settings ? settings : ud_options_values(options, &ud_adaptive_run_options);
}

ud_precision ud_run_precision(const undula_options *options, ud_precision automatic)
{
    int precision = ud_run_settings_in(options)->precision;
    return precision >= UD_PRECISION_AUTO ? automatic : (ud_precision)precision;
}

bool ud_run_is_adaptive(const undula_options *options)
{
    return ud_run_settings_in(options)->precision == UD_PRECISION_ADAPTIVE;
}

bool ud_run_is_profiled(const undula_options *options)
{
    const ud_run_settings *settings = ud_run_settings_in(options);
    return settings && settings->profile;
}

bool ud_run_is_quiet(const undula_options *options)
{
    const ud_run_settings *settings = ud_run_settings_in(options);
    return (settings && settings->quiet) || ud_environment_flag("UNDULA_QUIET");
}

ud_ranks_wish ud_run_ranks(const undula_options *options)
{
    const ud_run_settings *settings = options ? ud_run_settings_in(options) : NULL;
    if (settings && settings->ranks >= 0) return (ud_ranks_wish)settings->ranks;
    const char *asked = ud_environment("UNDULA_RANKS");
    return asked ? (ud_ranks_wish)ud_find_word(RANKS_WISHES, asked) : UD_RANKS_AUTO;
}
