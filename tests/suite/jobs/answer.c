/* Gathering a job's answer, and comparing two. Nothing here allocates as the library does. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "suite/jobs/job.h"

void job_keep(job_run *run, const double *numbers, size_t count)
{
    job_answer *answer = run->answer;
    for (size_t i = 0; i < count; i++, answer->count++) {
        double *place = &answer->numbers[answer->count % UD_COUNT(answer->numbers)];
        if (answer->count < UD_COUNT(answer->numbers)) *place = 0;
        *place += isfinite(numbers[i]) ? numbers[i] : -1;
    }
}

void job_keep_array(job_run *run, const undula_array *array)
{
    if (!array->data) return;
    size_t count = ud_array_count(array) * (ud_dtype_is_complex(array->dtype) ? 2 : 1);
    for (size_t i = 0; i < count; i++)
        KEEP(run, ud_real_get(array->data, ud_dtype_precision(array->dtype), i));
}

static void add_line(job_text *to, const char *format, va_list arguments)
{
    size_t room = sizeof to->data - to->length;
    size_t length = (size_t)ud_format_list(to->data + to->length, room, format, arguments);
    if (length + 2 > room) fail_test("a job's answer is too long");
    memcpy(to->data + to->length + length, "\n", 2);
    to->length += length + 1;
}

static UD_PRINTF(2, 3) void add(job_text *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(to, format, arguments);
    va_end(arguments);
}

void job_keep_text(job_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(&run->answer->text, format, arguments);
    va_end(arguments);
}

void job_keep_prose(job_text *to, const char *prose)
{
    size_t start = to->length;
    add(to, "%s", prose);
    char *end = to->data + start;
    for (const char *at = end; *at;) {
        if (!ud_is_digit(*at)) {
            *end++ = *at++;
            continue;
        }
        at += strspn(at, "0123456789.e+-");
        at += strncmp(at, " ms", 3) == 0 ? 3 : strncmp(at, " s", 2) == 0 && at[2] < 'a' ? 2 : 0;
        *end++ = '#';
    }
    *end = '\0';
    to->length = (size_t)(end - to->data);
}

void job_keep_report(job_run *run, const undula_report *report)
{
    job_keep_text(run, "%s in %s", report->backend, report->precision);
    if (strcmp(report->precision, "double") != 0) run->answer->tolerance = 1e-5;
    job_keep_prose(&run->answer->explanation, report->explanation);
}

/* ---- Files ---- */

static int is_file(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The order of the lines does not count, as a batch that is resumed adds its rows at the end. */
static uint64_t checksum_of(const char *path)
{
    unsigned char block[4096];
    uint64_t sum = 0, line = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t length; (length = read(file, block, sizeof block)) > 0;) {
        for (ssize_t i = 0; i < length; i++) {
            line = 1000003 * line + block[i] + 1;
            sum += line ^ line >> 29;
            if (block[i] == '\n') line = 0;
        }
    }
    close(file);
    return sum;
}

/* With no list to add them to, the files are removed. */
static void visit_files(const job_run *run, job_text *list)
{
    struct dirent **entries;
    int count = scandir(run->folder, &entries, is_file, alphasort);
    if (count < 0) fail_test("cannot list %s", run->folder);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!list)
            unlink(job_path(run, name).text);
        else if (!strstr(name, "kept"))
            add(list, "%s %llx", name, (unsigned long long)checksum_of(job_path(run, name).text));
        free(entries[i]);
    }
    free(entries);
}

void job_list_files(const job_run *run, job_text *out)
{
    visit_files(run, out);
}

void job_remove_files(const job_run *run)
{
    visit_files(run, NULL);
}

/* ---- Comparing ---- */

static _Thread_local char difference[1024];

static int line_length(const char *line)
{
    return (int)UD_MIN(strcspn(line, "\n"), 400);
}

const char *job_text_difference(const job_text *got, const job_text *wanted)
{
    size_t at = 0;
    while (at < got->length && got->data[at] == wanted->data[at]) at++;
    if (at == got->length && at == wanted->length) return NULL;
    for (int back = 0; back < 100 && at && got->data[at - 1] != '\n'; back++) at--;
    const char *one = got->data + at, *other = wanted->data + at;
    ud_format(difference, sizeof difference, "it has \"%.*s\" for \"%.*s\"", line_length(one), one,
              line_length(other), other);
    return difference;
}

const char *job_difference(const job_answer *got, const job_answer *wanted)
{
    if (got->is_refusal && !wanted->is_refusal) return got->text.data;
    if (job_text_difference(&got->text, &wanted->text)) return difference;
    if (!job_tells_of_shortage(got->notices.data) &&
        job_text_difference(&got->notices, &wanted->notices))
        return difference;
    if (got->count != wanted->count) return "it has another count of numbers";
    size_t count = UD_MIN(got->count, UD_COUNT(got->numbers));
    for (size_t i = 0; i < count; i++) {
        double scale = 0; /* of its neighbours, as an answer has numbers of many kinds */
        if (got->numbers[i] == wanted->numbers[i]) continue;
        for (size_t k = i - UD_MIN(i, 8); k < UD_MIN(i + 8, count); k++)
            scale = fmax(scale, fabs(wanted->numbers[k]));
        if (fabs(got->numbers[i] - wanted->numbers[i]) <= wanted->tolerance * scale) continue;
        ud_format(difference, sizeof difference, "number %zu is %.17g, not %.17g", i,
                  got->numbers[i], wanted->numbers[i]);
        return difference;
    }
    return NULL;
}
