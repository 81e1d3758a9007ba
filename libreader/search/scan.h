/* Visits every allowed match of a pass whose query is open, in order of row: as bits, or as lists.
 * Either may come from marks or from fills, whichever the matcher makes sooner. */
#pragma once

#include "libreader/search/pass.h"

/* Each visitor is given at least one match. */
typedef varve_status span_visitor(void *context, struct span span, const uint64_t *bits,
                                  varve_error *err);
/* At most MOST_PICKED_ROWS. */
typedef varve_status list_visitor(void *context, const struct matches *matches, varve_error *err);

varve_status scan_spans(struct pass *pass, span_visitor *visit, void *context, varve_error *err);
/* Unless `scored`, there may be no scores. */
varve_status scan_lists(struct pass *pass, bool scored, list_visitor *visit, void *context,
                        varve_error *err);
/* Adds their number to `*total`. */
varve_status scan_count(struct pass *pass, uint64_t *total, varve_error *err);
