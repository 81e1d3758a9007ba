/* Merges a large dictionary in the pool, a range of terms to each job. That is most of the work of
 * a plain merge. The caller's thread reads and checks the input ahead of the jobs, and writes their
 * output in order. */
#pragma once

#include "compaction/rewriters/term_range.h"

/* `all` spans every term. It is written on this thread alone if there is no pool or no room, or if
 * rows are dropped: only a thread that does its own reading can leave dead blocks unread. */
varve_status term_queue_write(const struct term_range *all, varve_error *err);
