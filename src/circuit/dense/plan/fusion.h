/* Merging neighbouring gates, where the merged gate costs less than its parts. */
#ifndef UD_CIRCUIT_DENSE_PLAN_FUSION_H
#define UD_CIRCUIT_DENSE_PLAN_FUSION_H

#include "circuit/dense/plan/pieces.h"

/* Replaces `fused` with pieces whose product is that of `given`. */
undula_status ud_fuse(const ud_pieces *given, ud_pieces *fused);

#endif
