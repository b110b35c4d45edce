/* The part of a job's progress that some work stands for. */
#ifndef UD_CIRCUIT_SPAN_H
#define UD_CIRCUIT_SPAN_H

#include "base/status.h"

typedef struct ud_span {
    double from, to;
} ud_span;

static inline double ud_span_at(ud_span span, double share)
{
    return span.from + share * (span.to - span.from);
}

/* What items [begin, end) of `count` stand for. */
static inline ud_span ud_span_part(ud_span span, size_t begin, size_t end, size_t count)
{
    double items = (double)UD_MAX(count, 1);
    return (ud_span){ud_span_at(span, (double)begin / items),
                     ud_span_at(span, (double)end / items)};
}

#endif
