/* Which of a user's characters may be shown as they are. */
#ifndef UD_BASE_PRINTABLE_H
#define UD_BASE_PRINTABLE_H

#include "base/text.h"

/* As ud_utf8_length, but 0 too for a control character other than a tab: a terminal may obey it. */
static inline size_t ud_printable_length(const char *bytes, size_t length)
{
    size_t width = ud_utf8_length(bytes, length);
    if (!width) return 0;
    unsigned first = (unsigned char)bytes[0], last = (unsigned char)bytes[width - 1];
    bool is_control =
        (first < ' ' && first != '\t') || first == 0x7F || (first == 0xC2 && last < 0xA0);
    return is_control ? 0 : width;
}

#endif
