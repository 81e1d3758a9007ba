/* The daemon's side of the ring. The caller holds the index's lock. */
#pragma once

#include "io/file/volume.h"
#include "ipc/ring/ring.h"

/* Maps the ring for writing, and makes the file if it is missing. */
varve_status ring_open_for_writing(struct ring *ring, const struct volume *volume,
                                   varve_error *err);

/* Makes the ring trustworthy, with `head` as its only entry. */
void ring_stamp(struct ring *ring, const struct index_id *index, const struct announcement *head);

/* The generation is durable, and above the head. When this returns, no reader can pin an older
 * one afresh, so a scan of the pins is complete. */
void ring_publish(struct ring *ring, const struct announcement *announcement);

/* Tells `verify` and the next recovery whether nothing but zeros follows the head's seal. */
void ring_flag_sealed(struct ring *ring, bool sealed);

void ring_flag_dropped(struct ring *ring);

/* Makes every reader look at the ring again. */
void ring_tick(struct ring *ring);
