#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/memory.h"
#include "base/text.h"

static const char *scratch_folder(void)
{
    const char *folder = ud_environment("TMPDIR");
    return folder ? folder : P_tmpdir;
}

static undula_status refuse(const char *action)
{
    return ud_fail(UNDULA_EFAILED,
                   "cannot %s a scratch file in %s: %s; set TMPDIR to a folder with room", action,
                   scratch_folder(), strerror(errno));
}

static undula_status write_file(const ud_spool *spool, uint64_t at, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(spool->file, bytes + done, size - done, (off_t)(at + done));
        if (wrote < 0 && errno != EINTR) return refuse("write");
        if (wrote > 0) done += (size_t)wrote;
    }
    return UNDULA_OK;
}

static undula_status move_to_disk(ud_spool *spool)
{
    char path[PATH_MAX];
    ud_format(path, sizeof path, "%s/undula-XXXXXX", scratch_folder());
    spool->file = mkostemp(path, O_CLOEXEC);
    if (spool->file < 0) return refuse("make");
    unlink(path);
    spool->on_disk = true;
    undula_status status = write_file(spool, 0, spool->memory, spool->size);
    ud_free(spool->memory);
    spool->memory = NULL;
    return status;
}

undula_status ud_spool_write(ud_spool *spool, uint64_t at, const void *bytes, size_t size)
{
    if (!size) return UNDULA_OK;
    if (!spool->on_disk && at + size > UD_SPOOL_MEMORY_BYTES) UD_TRY(move_to_disk(spool));
    if (spool->on_disk) {
        UD_TRY(write_file(spool, at, bytes, size));
    } else {
        UD_TRY(ud_grow((void *)&spool->memory, &spool->capacity, at + size, 1));
        if (at > spool->size) memset(spool->memory + spool->size, 0, at - spool->size);
        memcpy(spool->memory + at, bytes, size);
    }
    spool->size = UD_MAX(spool->size, at + size);
    return UNDULA_OK;
}

undula_status ud_spool_read(const ud_spool *spool, uint64_t at, void *bytes, size_t size)
{
    if (!spool->on_disk && size) memcpy(bytes, spool->memory + at, size);
    for (size_t done = 0; spool->on_disk && done < size;) {
        ssize_t got = pread(spool->file, (char *)bytes + done, size - done, (off_t)(at + done));
        if (got == 0) errno = EIO;
        if (got <= 0 && errno != EINTR) return refuse("read");
        if (got > 0) done += (size_t)got;
    }
    return UNDULA_OK;
}

void ud_spool_free(ud_spool *spool)
{
    if (spool->on_disk) close(spool->file);
    ud_free(spool->memory);
    *spool = (ud_spool){0};
}
