/* Merging neighbouring gates, where the merged gate costs less than its parts. */
#ifndef UD_CIRCUIT_DENSE_FUSION_H
#define UD_CIRCUIT_DENSE_FUSION_H

#include "circuit/operator.h"

/* Replaces `fused` with gates whose product is that of `gates`. Each diagonal gate comes out as
 * phases, which have no targets. */
undula_status ud_fuse(const ud_operator_list *gates, ud_operator_list *fused);

#endif
