#include "suite/jobs/job.h"

#include <errno.h>
#include <signal.h>

#include "base/memory.h"

/* ---- Variants ---- */

static size_t choice_count(const char *setting, size_t length)
{
    size_t count = 1;
    for (size_t i = 0; i < length; i++) count += setting[i] == '|';
    return count;
}

size_t job_variant_count(const job *of)
{
    size_t count = 1;
    for (const char *at = of->settings; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        count *= choice_count(at, length);
        at += length;
    }
    return count;
}

static void add_word(job_words *to, const char *word, size_t length, const char *folder)
{
    size_t end = strlen(to->text);
    for (size_t i = 0; i < length; i++)
        end += (size_t)ud_format(to->text + end, sizeof to->text - end, "%s",
                                 word[i] == '@' ? folder : (char[]){word[i], 0});
}

job_words job_settings(const job_run *run)
{
    job_words words = {""};
    size_t variant = run->variant;
    for (const char *at = run->job->settings; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " "), count = choice_count(at, length);
        size_t name = strcspn(at, "= ") < length ? strcspn(at, "=") + 1 : 0;
        const char *choice = at + name;
        for (size_t skipped = variant % count; skipped; skipped--) choice = strchr(choice, '|') + 1;
        variant /= count;
        if (*words.text) add_word(&words, " ", 1, "");
        add_word(&words, at, name, "");
        add_word(&words, choice, strcspn(choice, "| "), run->folder);
        at += length;
    }
    return words;
}

job_words job_name(const job_run *run)
{
    job_words name;
    ud_format(name.text, sizeof name.text, "%s: %s", run->job->input, job_settings(run).text);
    return name;
}

job_words job_path(const job_run *run, const char *name)
{
    job_words path;
    ud_format(path.text, sizeof path.text, "%s%s", run->folder, name);
    return path;
}

/* ---- Steps ---- */

bool job_tells_of_shortage(const char *message)
{
    return strstr(message, "out of memory") || strstr(message, strerror(ENOMEM)) ||
           strstr(message, "no memory");
}

void job_begin_step(job_run *run, const char *name)
{
    run->step = name;
    run->marks[0] = run->answer->count;
    run->marks[1] = run->answer->text.length;
    run->marks[2] = run->answer->notices.length;
    ud_error_set("", "there is no message");
}

static void shorten(job_text *text, size_t length)
{
    text->data[text->length = length] = '\0';
}

bool job_repeats_step(job_run *run, undula_status status)
{
    if (!status) return false;
    job_answer *answer = run->answer;
    const char *message = undula_last_error();
    bool is_short = status == UNDULA_ENOMEM || job_tells_of_shortage(message);
    if (!is_short || !run->takes_again) {
        answer->is_refusal = true;
        job_keep_text(run, "%s gave status %d", run->step, (int)status);
        job_keep_prose(&answer->text, message);
        longjmp(run->ending, 1);
    }
    if (!run->takes_again(run, status)) longjmp(run->ending, 1);
    answer->count = run->marks[0];
    shorten(&answer->text, run->marks[1]);
    shorten(&answer->notices, run->marks[2]);
    return true;
}

void job_keep_notice(void *run, const char *message)
{
    job_keep_prose(&((job_run *)run)->answer->notices, message);
}

void job_make_options(job_run *run, undula_status (*create)(undula_options **out))
{
    STEP(run, create(&run->options));
    undula_options_on_notice(run->options, job_keep_notice, run);
    job_words settings = job_settings(run);
    char *rest;
    for (char *name = strtok_r(settings.text, " ", &rest); name;
         name = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(name, '=');
        *value++ = '\0';
        const undula_array *array = job_input_array(value);
        STEP(run, array ? undula_options_set_array(run->options, name, array)
                        : undula_options_set(run->options, name, *value ? value : NULL));
    }
}

/* ---- A whole run ---- */

void job_let_crashes_through(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    static struct sigaction actions[UD_COUNT(signals)];
    static bool are_known;
    for (size_t i = 0; i < UD_COUNT(signals); i++)
        sigaction(signals[i], are_known ? &actions[i] : NULL, are_known ? NULL : &actions[i]);
    if (are_known) setenv("CMOCKA_TEST_ABORT", "1", 1);
    are_known = true;
}

static void release(job_run *run)
{
    ud_free(run->parcel);
    undula_circuit_result_destroy(run->result);
    undula_peaks_destroy(run->peaks);
    undula_wave_destroy(run->wave);
    for (size_t i = 0; i < 2; i++) {
        undula_observable_destroy(run->observables[i]);
        undula_circuit_destroy(run->circuits[i]);
        undula_array_free(&run->arrays[i]);
        undula_periodogram_destroy(run->periodograms[i]);
    }
    for (size_t i = 0; i < UD_COUNT(run->curves); i++) undula_light_curve_destroy(run->curves[i]);
    undula_options_destroy(run->other_options);
    undula_options_destroy(run->options);
}

void job_perform(job_run *run)
{
    job_answer *answer = run->answer;
    answer->is_refusal = false;
    answer->count = 0;
    answer->tolerance = 1e-11;
    shorten(&answer->text, 0);
    shorten(&answer->notices, 0);
    shorten(&answer->explanation, 0);
    if (!setjmp(run->ending)) run->job->run(run);
    release(run);
    job_list_files(run, &answer->text);
    job_remove_files(run);
}
