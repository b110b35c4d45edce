#include "base/failure.h"

#include <string.h>

#include "base/fork_lock.h"
#include "base/text.h"

void ud_failure_note(ud_first_failure *failure, undula_status status)
{
    int none = UNDULA_OK;
    if (!status || !atomic_compare_exchange_strong(&failure->status, &none, (int)status)) return;
    failure->cause = undula_last_error_cause();
    ud_format(failure->message, sizeof failure->message, "%s", undula_last_error());
}

undula_status ud_failure_raise(const ud_first_failure *failure)
{
    const undula_status status = (undula_status)failure->status;
    return status ? ud_fail_because(status, failure->cause, "%s", failure->message) : UNDULA_OK;
}

UD_FORK_SAFE_LOCK(lock, unlock)

const char *ud_lasting_cause(const char *cause)
{
    static char kept[64][UD_CAUSE_BYTES];
    if (!*cause) return "";
    const char *found = "";
    lock();
    for (size_t i = 0; i < UD_COUNT(kept) && !*found; i++) {
        if (!*kept[i]) ud_format(kept[i], sizeof kept[i], "%s", cause);
        if (strcmp(kept[i], cause) == 0) found = kept[i];
    }
    unlock();
    return found;
}
