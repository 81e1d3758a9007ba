/* Damages an artifact at random, and makes every checksum fit again. Each function appends the
 * result to `out`. */
#pragma once

#include "tests/conformance/fixture.h"

/* The damage is to one section of a segment or a folded column, or now and then to its directory.
 */
struct artifact_ref spoil_segment(const struct segment *segment, const struct section *section,
                                  struct buffer *out);

/* The damage is to `part` of the payload. */
struct artifact_ref spoil_artifact(const struct artifact *artifact, struct bytes part,
                                   struct buffer *out);

/* Only the damage, in place. */
void spoil(uint8_t *bytes, size_t size);

/* Puts another payload in the artifact's envelope. */
struct artifact_ref reseal(const struct artifact *artifact, const struct buffer *payload,
                           struct buffer *out);
