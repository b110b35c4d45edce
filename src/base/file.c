#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"

static bool is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *ud_input_name(const char *path)
{
    return is_standard(path) ? "standard input" : path;
}

/* Symbolic links are written through, dangling ones too. False for a loop or too long a path. */
static bool follow_links(const char *path, char target[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    bool fits = ud_format(target, PATH_MAX, "%s", path) < PATH_MAX;
    for (int links = 0; fits && links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next);
        if (length <= 0) return true;
        const char *slash = next[0] == '/' ? NULL : strrchr(target, '/');
        int kept = slash ? (int)(slash - target) + 1 : 0;
        fits = ud_format(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, next) <
               PATH_MAX - kept;
    }
    errno = fits ? ELOOP : ENAMETOOLONG;
    return false;
}

/* Finds the folder in which writing to `path` would make a file, and returns its name there. */
static const char *place_of(const char *path, char target[PATH_MAX], struct stat *folder)
{
    if (!follow_links(path, target)) return NULL;
    char *slash = strrchr(target, '/');
    if (slash) *slash = '\0';
    if (stat(!slash ? "." : slash == target ? "/" : target, folder) != 0) return NULL;
    return slash ? slash + 1 : target;
}

static bool same_place(const char *one, const char *other)
{
    char targets[2][PATH_MAX];
    struct stat a, b;
    const char *first = place_of(one, targets[0], &a), *second = place_of(other, targets[1], &b);
    if (!first || !second) return strcmp(one, other) == 0;
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino && strcmp(first, second) == 0;
}

bool ud_same_file(const char *one, const char *other)
{
    if (!one || !other || is_standard(one) || is_standard(other)) return false;
    struct stat a, b;
    if (stat(one, &a) != 0 || stat(other, &b) != 0) return same_place(one, other);
    return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

undula_status ud_input_open(const char *path, FILE **out)
{
    *out = NULL;
    if (!path) return ud_fail(UNDULA_EINVAL, "path must not be NULL");
    FILE *stream = is_standard(path) ? stdin : fopen(path, "rbe");
    if (!stream)
        return ud_fail_because(UNDULA_EINVAL, errno == ENOENT ? "missing_file" : "",
                               "cannot read %s: %s", path, strerror(errno));
    struct stat about;
    if (fstat(fileno(stream), &about) == 0 && S_ISDIR(about.st_mode)) {
        ud_input_close(stream);
        return ud_fail(UNDULA_EINVAL, "%s is a folder; name a file", ud_input_name(path));
    }
    *out = stream;
    return UNDULA_OK;
}

void ud_input_close(FILE *stream)
{
    if (stream && stream != stdin) fclose(stream);
}

/* A file's room is taken at once, and a pipe's doubles: either way, by what is known so far. */
static undula_status make_room(const char *name, uint64_t known, ud_text *out)
{
    enum { SPARE_BYTES = 4096, UNASKED_BYTES = 16 << 20 };
    if (known > UNASKED_BYTES && known > ud_memory_available())
        return ud_fail(UNDULA_ELIMIT,
                       "%s has at least %s, which is too much for the memory available", name,
                       ud_bytes_label((double)known).text);
    return ud_grow(&out->data, &out->capacity, known + SPARE_BYTES, 1);
}

static undula_status read_all(FILE *stream, const char *name, uint64_t limit, ud_text *out)
{
    struct stat about;
    bool sized = fstat(fileno(stream), &about) == 0 && S_ISREG(about.st_mode);
    uint64_t known = sized ? (uint64_t)about.st_size : 0;
    while (known <= limit) {
        UD_TRY(make_room(name, known, out));
        size_t room = out->capacity - out->length - 1;
        if (room > limit - out->length) room = limit - out->length + 1;
        out->length += fread(out->data + out->length, 1, room, stream);
        out->data[out->length] = '\0';
        if (ferror(stream))
            return ud_fail(UNDULA_EINVAL, "cannot read %s: %s", name, strerror(errno));
        if (feof(stream) && out->length <= limit) return UNDULA_OK;
        known = out->length;
    }
    return ud_fail(UNDULA_ELIMIT, "%s is larger than the limit of %s", name,
                   ud_bytes_label((double)limit).text);
}

undula_status ud_input_read(const char *path, uint64_t limit, ud_text *out)
{
    *out = (ud_text){0};
    FILE *stream;
    UD_TRY(ud_input_open(path, &stream));
    undula_status status = read_all(stream, ud_input_name(path), limit, out);
    ud_input_close(stream);
    if (status) ud_text_free(out);
    return status;
}

static undula_status cannot_write(undula_status status, const char *path)
{
    return ud_fail(status, "cannot write %s: %s", is_standard(path) ? "standard output" : path,
                   strerror(errno));
}

/* An unnamed draft leaves nothing behind even after kill -9, but not every system has them. */
static int open_draft(ud_output *output, const char *folder)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", F_OK) == 0) {
        int unnamed = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
        if (unnamed >= 0) return unnamed;
    }
#endif
    (void)folder;
    int named = open(output->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    output->named = named >= 0;
    return named;
}

static undula_status start_draft(ud_output *output, const struct stat *older)
{
    const char *slash = strrchr(output->path, '/');
    char folder[PATH_MAX];
    ud_format(folder, sizeof folder, "%.*s", slash ? (int)(slash - output->path) + 1 : 2,
              slash ? output->path : "./");
    ud_text draft = {0};
    ud_text_add(&draft, "%s.undula-%" PRIx64, folder, ud_random_fresh_seed());
    output->draft = draft.data;
    UD_TRY(ud_text_status(&draft));

    int descriptor = open_draft(output, folder);
    if (descriptor < 0) return cannot_write(UNDULA_EINVAL, output->path);
    if (older) fchmod(descriptor, older->st_mode & 0777);
    output->stream = fdopen(descriptor, "wb");
    if (output->stream) return UNDULA_OK;
    undula_status status = cannot_write(UNDULA_EFAILED, output->path);
    close(descriptor);
    return status;
}

/* Standard output or error, if `path` is "-" or another name of one, such as /dev/stdout. */
static FILE *own_stream(const char *path, const struct stat *file)
{
    if (is_standard(path)) return stdout;
    FILE *streams[] = {stdout, stderr};
    for (size_t i = 0; file && i < UD_COUNT(streams); i++) {
        struct stat own;
        if (fstat(fileno(streams[i]), &own) == 0 && own.st_dev == file->st_dev &&
            own.st_ino == file->st_ino)
            return streams[i];
    }
    return NULL;
}

static undula_status open_output(const char *path, ud_output *output)
{
    struct stat older;
    bool exists = stat(path, &older) == 0;
    output->stream = own_stream(path, exists ? &older : NULL);
    bool direct = output->stream || (exists && !S_ISREG(older.st_mode)) ||
                  strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
    char target[PATH_MAX];
    if (!direct && !follow_links(path, target)) return cannot_write(UNDULA_EINVAL, path);
    if (!direct) path = target;
    output->path = ud_copy_string(path, strlen(path));
    if (!output->path) return UNDULA_ENOMEM;

    if (direct) {
        if (!output->stream) output->stream = fopen(path, "abe");
        return output->stream ? UNDULA_OK : cannot_write(UNDULA_EINVAL, path);
    }
    if (exists && access(path, W_OK) != 0) return cannot_write(UNDULA_EINVAL, path);
    return start_draft(output, exists ? &older : NULL);
}

undula_status ud_output_open(const char *path, ud_output *output)
{
    *output = (ud_output){0};
    if (!path || !*path) return ud_fail(UNDULA_EINVAL, "the output's path is empty; name a file");
    undula_status status = open_output(path, output);
    return status ? ud_output_close(output, status) : UNDULA_OK;
}

bool ud_flush(FILE *stream)
{
    if (fflush(stream) != 0) return false;
    if (!ferror(stream)) return true;
    /* A stream keeps no reason. This one is spoilt already, so another byte may ask for it. */
    errno = EIO;
    fputc('\n', stream);
    fflush(stream);
    return false;
}

static bool give_name(ud_output *output)
{
    if (!output->named) {
        char self[40];
        ud_format(self, sizeof self, "/proc/self/fd/%d", fileno(output->stream));
        if (linkat(AT_FDCWD, self, AT_FDCWD, output->draft, AT_SYMLINK_FOLLOW) != 0) return false;
        output->named = true;
    }
    if (rename(output->draft, output->path) != 0) return false;
    output->named = false;
    return true;
}

static bool publish(ud_output *output)
{
    if (!ud_flush(output->stream)) return false;
    if (!output->draft) return true;
    if (!output->is_expendable && fsync(fileno(output->stream)) && errno != EINVAL) return false;
    sigset_t all, before; /* a signal between the two names would leave the draft behind */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool is_named = give_name(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_named;
}

undula_status ud_output_close(ud_output *output, undula_status status)
{
    if (output->stream && !status && !publish(output))
        status = cannot_write(UNDULA_EFAILED, output->path);
    if (output->stream && output->stream != stdout && output->stream != stderr)
        fclose(output->stream);
    if (output->named) unlink(output->draft);
    ud_free(output->path);
    ud_free(output->draft);
    *output = (ud_output){0};
    return status;
}

undula_status ud_output_save(const char *path, const char *bytes, size_t length)
{
    ud_output output;
    UD_TRY(ud_output_open(path, &output));
    fwrite(bytes, 1, length, output.stream);
    return ud_output_close(&output, UNDULA_OK);
}
