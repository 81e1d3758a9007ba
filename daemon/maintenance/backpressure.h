/* Keeps commits from outrunning maintenance. */
#pragma once

#include "daemon/commit/writer.h"

/* Holds a commit back while the head is at its limit of segments or overlays and maintenance can
 * still bring it down. The caller's thread lends a hand. */
varve_status backpressure_make_room(struct writer *writer, bool adds_segments, varve_error *err);

/* Slows a commit while rows die faster than the running rewrite drops them. It never waits for the
 * whole of a long one. */
void backpressure_throttle(struct writer *writer, uint64_t added_bytes);
