/* Rewrites one text section in a new order. It holds one term's postings at a time, whole. */
#pragma once

#include "compaction/rewriters/rewriter.h"

varve_status text_rewrite_in_order(struct rewrite *rewrite, const struct section *section,
                                   const struct new_order *order, struct sink *sink,
                                   varve_error *err);
