#include "circuit/qasm/includes.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "circuit/model.h"

/* Files that each include the next twice would otherwise double the work at every level. */
#define MAX_FILES 10000

static undula_status find_path(const ud_token *quoted, const char *beside, ud_text *path)
{
    const char *name = quoted->text + 1, *slash = beside ? strrchr(beside, '/') : NULL;
    if (*name != '/' && slash) ud_text_append(path, beside, (size_t)(slash + 1 - beside));
    if (*name != '/' && !slash) ud_text_add(path, "./");
    ud_text_append(path, name, quoted->length - 2);
    return ud_text_status(path);
}

undula_status ud_include_open(ud_includes *includes, const ud_token *quoted, const char *beside,
                              ud_lexer *lexer)
{
    if (includes->count == MAX_FILES)
        return ud_fail(UNDULA_ELIMIT, "more than %d files are included", MAX_FILES);
    UD_TRY(ud_grow(&includes->files, &includes->capacity, includes->count + 1, sizeof(ud_include)));
    ud_include *file = &includes->files[includes->count++];
    *file = (ud_include){0};
    UD_TRY(find_path(quoted, beside, &file->path));

    struct stat facts;
    if (stat(file->path.data, &facts) != 0 || !S_ISREG(facts.st_mode))
        return ud_fail(UNDULA_EINVAL,
                       "there is no file '%s' to include; qelib1.inc, stdgates.inc and "
                       "hqslib1.inc are built in",
                       ud_excerpt(file->path.data, file->path.length).text);
    UD_TRY(ud_input_read(file->path.data, UD_CIRCUIT_MAX_TEXT - includes->bytes, &file->text));
    includes->bytes += file->text.length;
    return ud_lexer_start(lexer, lexer->names, file->path.data, file->text.data, file->text.length);
}

void ud_includes_free(ud_includes *includes)
{
    for (size_t i = 0; i < includes->count; i++) {
        ud_text_free(&includes->files[i].path);
        ud_text_free(&includes->files[i].text);
    }
    ud_free(includes->files);
}
