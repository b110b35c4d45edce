#include <string.h>

#include "wave/run/run.h"

/* What is no option, or is more than its option says. */
enum { INPUT, PRECISION, STEP_CALLBACK, POTENTIAL_CALLBACK, EXTRAS };
static const char *const extras[EXTRAS] = {"input", "precision", "callback", "potential"};

static bool changes_result(const char *name)
{
    static const char *const others[] = {"checkpoint", "checkpoint_seconds", "max_steps",
                                         "fuse_propagator", "shard"};
    for (size_t i = 0; i < UD_COUNT(others); i++)
        if (strcmp(name, others[i]) == 0) return false;
    return true;
}

static uint64_t sum_of_name(const char *name)
{
    ud_tape tape = {0};
    ud_tape_bytes(&tape, (void *)name, strlen(name));
    return tape.sum;
}

static void sum_word(ud_tape *tape, uint64_t word)
{
    ud_tape_word(tape, &word);
}

/* Leading extents of 1 broadcast to nothing. */
static void sum_shape(ud_tape *tape, const undula_array *array)
{
    int first = 0;
    while (first < array->rank && array->shape[first] == 1) first++;
    for (int axis = first; axis < array->rank; axis++) sum_word(tape, (uint64_t)array->shape[axis]);
    sum_word(tape, ud_dtype_is_complex(array->dtype));
}

static void sum_array(ud_tape *tape, const undula_array *array)
{
    sum_shape(tape, array);
    ud_tape_array(tape, array, UD_DOUBLE);
}

/* By its word, as a later release may put another before it. */
static void sum_choice(ud_tape *tape, const char *words, int choice)
{
    for (int i = 0; i < choice; i++) words += strcspn(words, "|") + 1;
    ud_tape_bytes(tape, (void *)words, strcspn(words, "|"));
}

static void sum_option(ud_tape *tape, const undula_options *options, const ud_option_group *group,
                       const ud_option *option)
{
    const void *value = (const char *)ud_options_values(options, group) + option->offset;
    undula_option_type type = option->info.type;
    if (type == UNDULA_OPTION_ARRAY) sum_array(tape, value);
    if (type == UNDULA_OPTION_REAL) ud_tape_real(tape, &(double){*(const double *)value});
    if (type == UNDULA_OPTION_INTEGER) sum_word(tape, (uint64_t) * (const int64_t *)value);
    if (type == UNDULA_OPTION_CHOICE) sum_choice(tape, option->info.range, *(const int *)value);
    if (type == UNDULA_OPTION_BOOL) sum_word(tape, *(const bool *)value);
}

static undula_status add_mark(ud_wave_identity *identity, const char *name, const ud_tape *tape)
{
    if (tape->fault) return ud_fail(UNDULA_ECANCELLED, "cancelled");
    identity->marks[identity->count++] = sum_of_name(name) << 32 | tape->sum;
    return UNDULA_OK;
}

static undula_status mark_group(ud_job *job, const undula_options *defaults,
                                const ud_option_group *group, ud_wave_identity *identity)
{
    for (const ud_option *option = group->options; option < group->options + group->count;
         option++) {
        const char *name = option->info.name;
        if (!changes_result(name) || !ud_options_given(job->options, name)) continue;
        ud_tape given = {.monitor = &job->monitor}, initial = {0};
        sum_option(&given, job->options, group, option);
        if (option->info.initial) sum_option(&initial, defaults, group, option);
        if (!option->info.initial || given.sum != initial.sum)
            UD_TRY(add_mark(identity, name, &given));
    }
    return UNDULA_OK;
}

/* Ramps of every speed start alike. The last share leaves the potential as it was. */
static undula_status mark_potential_function(ud_wave_run *run, ud_wave_identity *identity)
{
    static const double shares[] = {1, 0.618, 0.236, 0};
    ud_wave_model *model = &run->model;
    ud_tape tape = {.monitor = &run->job->monitor};
    for (size_t i = 0; i < UD_COUNT(shares); i++) {
        UD_TRY(ud_wave_potential_call(model, shares[i] * model->z));
        sum_array(&tape, &model->potential.values);
    }
    return add_mark(identity, extras[POTENTIAL_CALLBACK], &tape);
}

static undula_status mark_extras(ud_wave_run *run, ud_wave_identity *identity)
{
    const ud_wave_model *model = &run->model;
    ud_tape input = {.monitor = &run->job->monitor}, precision = {0};
    sum_array(&input, &model->in);
    sum_shape(&input, &model->whole);
    UD_TRY(add_mark(identity, extras[INPUT], &input));
    sum_word(&precision, ud_run_precision(run->job->options, ud_dtype_precision(model->in.dtype)));
    sum_word(&precision, ud_dtype_precision(run->out->dtype));
    UD_TRY(add_mark(identity, extras[PRECISION], &precision));
    if (run->on_step.function) UD_TRY(add_mark(identity, extras[STEP_CALLBACK], &(ud_tape){0}));
    return run->on_potential.function ? mark_potential_function(run, identity) : UNDULA_OK;
}

undula_status ud_wave_identify(ud_wave_run *run, ud_wave_identity *identity)
{
    undula_options *defaults = NULL;
    identity->count = 0;
    undula_status status = undula_wave_options_create(&defaults);
    const ud_option_group *group;
    for (size_t i = 0; !status && (group = ud_options_group(defaults, i)); i++)
        if (group != &ud_run_options) status = mark_group(run->job, defaults, group, identity);
    undula_options_destroy(defaults);
    return status ? status : mark_extras(run, identity);
}

void ud_wave_identity_pass(ud_tape *tape, ud_wave_identity *identity)
{
    ud_tape_word(tape, &identity->count);
    if (identity->count > UD_WAVE_MOST_MARKS) tape->fault = UD_TAPE_DAMAGED;
    for (size_t i = 0; !tape->fault && i < identity->count; i++)
        ud_tape_word(tape, &identity->marks[i]);
}

static uint64_t mark_of(const ud_wave_identity *identity, const char *name)
{
    uint64_t key = sum_of_name(name);
    for (size_t i = 0; i < identity->count; i++)
        if (identity->marks[i] >> 32 == key) return identity->marks[i];
    return 0;
}

const char *ud_wave_difference(const undula_options *options, const ud_wave_identity *one,
                               const ud_wave_identity *other)
{
    const undula_option_info *option;
    for (size_t i = 0; (option = undula_options_describe(options, i)); i++)
        if (mark_of(one, option->name) != mark_of(other, option->name)) return option->name;
    for (size_t i = 0; i < EXTRAS; i++)
        if (mark_of(one, extras[i]) != mark_of(other, extras[i])) return extras[i];
    return one->count == other->count ? NULL : "set of options";
}
