/* What committed to a rewrite's input while the rewrite ran, restated for the output's rows. */
#pragma once

#include "compaction/rewrite.h"
#include "io/format/overlay/writer.h"

/* Appends, as ascending uint32_t, the output's rows that came from this input and are not in
 * `live_now`. */
void carry_over_deletes(const struct rewrite_input *input, const uint64_t *live_now,
                        struct buffer *dead_rows);

/* Writes the rows whose values for the field have changed between the input's state and `now`. The
 * field is of the schema of `now`, which may be the later one. */
varve_status carry_over_updates(const struct rewrite_input *input, const struct segment_state *now,
                                const struct field *field, struct overlay_writer *writer,
                                varve_error *err);
