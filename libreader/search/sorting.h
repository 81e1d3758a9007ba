/* Finds the first rows of a sorted search. */
#pragma once

#include "libreader/collect/sorter.h"

/* Offers the sorter those of the segment's matches that it might keep. */
varve_status sort_segment(struct sorter *sorter, const struct plan *plan, uint32_t segment,
                          varve_error *err);
