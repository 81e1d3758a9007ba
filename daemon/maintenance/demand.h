/* Decides when an index is worth tidying: while commits keep coming and someone searches them.
 * Otherwise the extra writing would serve nobody. */
#pragma once

#include "daemon/commit/writer.h"

/* Now and then it looks at the pins. */
void demand_note_commit(struct writer *writer);

/* The caller holds `state_lock` for these. */

/* Whether work of this kind may begin at that time. */
bool demand_allows(const struct writer *writer, enum tidying_kind kind, uint64_t now_us);
/* After a step of tidying, rests for so long that its kind keeps to its share of the time. After a
 * failure it also waits for the next look. */
void demand_rest(struct writer *writer, const struct step *step, varve_status status);
