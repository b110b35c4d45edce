/* Small jobs that between them use all of the library, for the tests that run each one many times:
 * with an allocation failing, or beside other threads. They read their inputs from the working
 * folder. */
#ifndef UD_TESTS_JOB_H
#define UD_TESTS_JOB_H

#include "support/testing.h"

typedef struct job_text {
    size_t length;
    char data[1 << 16];
} job_text;

/* It holds no pointers, so that processes can share it. */
typedef struct job_answer {
    bool is_refusal;
    size_t count;
    double numbers[1 << 12]; /* any more are added to these in turn */
    double tolerance;        /* over the largest of them */
    job_text text;           /* with a line for each file written */
    job_text notices, explanation;
} job_answer;

typedef struct job_run job_run;

typedef struct job {
    void (*run)(job_run *run);
    const char *input;
    /* Options, as in "method=mps|sparse checkpoint=@kept". Each choice between the bars is a
     * variant of the job, and @ is the folder for its outputs. */
    const char *settings;
    bool is_refused;  /* its input is bad, and its answer is the error */
    bool starts_cold; /* it is about what a process does once, or about the tuning store */
    bool is_slow;     /* only for a thorough test */
} job;

typedef struct job_list {
    const job *jobs;
    size_t count;
} job_list;

extern const job_list period_jobs, catalogue_jobs, wave_jobs, circuit_jobs, runtime_jobs;

struct job_run {
    const job *job;
    size_t variant;
    const char *folder; /* an empty one, with its slash */
    job_answer *answer;
    /* Is told of a step that failed for want of memory, and says whether to take it again or to
     * give up. May be NULL. */
    bool (*takes_again)(job_run *run, undula_status status);

    /* All that a job holds is here, and is released however it ends. */
    undula_options *options, *other_options;
    undula_light_curve *curves[3];
    undula_periodogram *periodograms[2];
    undula_peaks *peaks;
    undula_wave *wave;
    undula_array arrays[2];
    undula_circuit *circuits[2];
    undula_observable *observables[2];
    undula_circuit_result *result;
    char *parcel;

    const char *step;
    size_t marks[3];
    jmp_buf ending;
};

/* ---- For the tests ---- */

/* Writes the inputs, and makes their folder the working one. */
void job_prepare_inputs(void);
/* Called before the tests and then in each. It undoes cmocka's catching of failures and signals,
 * which cannot leave a thread and hides a sanitizer's report. */
void job_let_crashes_through(void);
size_t job_variant_count(const job *of);
/* Fills the answer, and empties the folder. */
void job_perform(job_run *run);
/* A line with the checksum of each file in the folder, but for those "kept" to resume from. */
void job_list_files(const job_run *run, job_text *out);
void job_remove_files(const job_run *run);
/* NULL, or what differs but for the explanation; valid until this thread's next call. */
const char *job_difference(const job_answer *got, const job_answer *wanted);
const char *job_text_difference(const job_text *got, const job_text *wanted);
bool job_tells_of_shortage(const char *message);

typedef struct job_words {
    char text[512];
} job_words;

job_words job_name(const job_run *run);
job_words job_settings(const job_run *run); /* those of its variant */
job_words job_path(const job_run *run, const char *name);

/* ---- For the jobs ---- */

/* Makes a call that must leave things as they were if it fails. Any other failure than for want of
 * memory is the answer, and ends the job. */
#define STEP(run, call)            \
    do job_begin_step(run, #call); \
    while (job_repeats_step(run, call))
void job_begin_step(job_run *run, const char *name);
bool job_repeats_step(job_run *run, undula_status status);

/* Makes run->options from the settings. An array may be the name of an input. */
void job_make_options(job_run *run, undula_status (*create)(undula_options **out));

void job_keep(job_run *run, const double *numbers, size_t count);
void job_keep_array(job_run *run, const undula_array *array);
void job_keep_text(job_run *run, const char *format, ...) UD_PRINTF(2, 3);
/* These leave out the figures, some of which are times. */
void job_keep_prose(job_text *to, const char *prose);
void job_keep_notice(void *run, const char *message);
void job_keep_report(job_run *run, const undula_report *report);

#define KEEP(run, ...) \
    job_keep(run, (const double[]){__VA_ARGS__}, UD_COUNT(((const double[]){__VA_ARGS__})))

/* An input that is also in memory; NULL if there is none of that name. */
const undula_array *job_input_array(const char *name);

#endif
