/* Finds an index's newest generation: in the ring if that can be trusted, else in the journal. */
#pragma once

#include "io/format/journal/record.h"
#include "ipc/ring/ring.h"
#include "libreader/view/view.h"

/* Also learns the index's identity, if `directory` lacks it. From the journal it gives only the
 * generation and the manifest. Without a pin, the answer may be stale by the time it is used. */
varve_status head_find(struct directory *directory, const struct ring *ring,
                       struct announcement *head, varve_error *err);

/* Scans the newest journal, learns the index's identity, and checks that the journal does not end
 * before the ring's head. */
varve_status head_scan_journal(struct directory *directory, const struct ring *ring,
                               struct mapping **journal, struct journal_scan *scan,
                               varve_error *err);

/* Opens the newest generation without pinning it, and starts again if its files go meanwhile. */
varve_status head_open_unpinned(struct directory *directory, struct view **view, varve_error *err);

static inline struct announcement announcement_of(const struct view *view)
{
    return (struct announcement){.generation = view->generation,
                                 .manifest = view->manifest.ref,
                                 .live_rows = view->live_rows,
                                 .physical_rows = view->physical_rows,
                                 .time_us = view->time_us};
}

#define fail_dropped(err, directory) \
    fail(err, VARVE_DROPPED, "%s: the index has been dropped", (directory)->path)
