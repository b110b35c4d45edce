/* A text for a message or a notice, where no status can tell of a lost append. */
#ifndef UD_BASE_WORDING_H
#define UD_BASE_WORDING_H

#include "base/text.h"

#define UD_LOST_WORDS "[no memory is left to say more]"

static inline const char *ud_wording(const ud_text *text)
{
    return text->failed ? UD_LOST_WORDS : ud_text_string(text);
}

#endif
