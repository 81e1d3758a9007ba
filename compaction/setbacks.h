/* The segments whose rewrite has failed, and when each may be tried again. They lie in a buffer. */
#pragma once

#include "io/base/buffer.h"
#include "io/base/clock.h"
#include "libreader/view/view.h"

#define FIRST_SETBACK_US (30 * US_PER_SECOND)
#define LONGEST_SETBACK_US (30 * US_PER_SECOND * 60)

struct setback {
    uint64_t segment;
    uint32_t attempts;
    /* On the monotonic clock. NEVER is quarantine, for a segment that is damaged. */
    uint64_t retry_at_us;
    varve_error error;
    /* Only a pass of reordering has failed, so merges and compactions need not wait. */
    bool is_of_pass;
};

#define SETBACKS(setbacks) BUFFER_ITEMS(setbacks, struct setback)
#define SETBACK_COUNT(setbacks) BUFFER_COUNT(setbacks, struct setback)

/* When the segment may be rewritten; 0 if it has no setback. */
uint64_t setbacks_retry_at(const struct buffer *setbacks, uint64_t segment);

/* The same for a merge or a compaction. */
uint64_t setbacks_rewrite_at(const struct buffer *setbacks, uint64_t segment);
/* Notes a failure at `now_us`; each one doubles the wait. With NEVER, the segment is quarantined.
 */
void setbacks_add(struct buffer *setbacks, uint64_t segment, uint64_t now_us,
                  const varve_error *error);

void setbacks_add_for_pass(struct buffer *setbacks, uint64_t segment, uint64_t now_us,
                           const varve_error *error);
/* Forgets the segments that the view lacks. */
void setbacks_prune(struct buffer *setbacks, const struct view *view);
