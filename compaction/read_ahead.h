/* Reads part of an artifact ahead of the rewriter that decodes it, with several requests in flight,
 * and checks its pages. The rewriter works on the mapping, and so finds them already in memory. */
#pragma once

#include "io/file/ops.h"
#include "io/format/envelope/artifact.h"

#define READ_WINDOW_BYTES (4 * ARTIFACT_PAGE_BYTES)
#define MOST_READS_AHEAD 4

struct read_ahead {
    const struct artifact *artifact;
    /* With no queue, pages are checked where they are mapped. */
    struct file_queue *queue;
    int fd;
    unsigned depth;
    /* Offsets within the artifact. Up to `checked`, every page of the part has passed or has been
     * skipped. Nothing from there to `skipped` is needed. `end` is that of the part's last page. */
    uint64_t part_end;
    uint64_t checked;
    uint64_t skipped;
    uint64_t requested;
    uint64_t end;
    uint64_t unreleased_bytes;
    /* The next read to finish, and the next to begin. */
    unsigned oldest;
    unsigned newest;
    struct file_request reads[MOST_READS_AHEAD];
};

/* `depth` is at most MOST_READS_AHEAD; with 0 it takes no memory, and `queue` may be NULL. */
varve_status read_ahead_open(struct read_ahead *ahead, const struct directory *directory,
                             const struct artifact *artifact, struct file_queue *queue,
                             unsigned depth, varve_error *err);
/* Waits for the reads in flight. */
void read_ahead_clear(struct read_ahead *ahead);

/* Turns to another part of the artifact. */
void read_ahead_enter(struct read_ahead *ahead, struct bytes part);

static inline uint64_t read_ahead_offset(const struct read_ahead *ahead, const uint8_t *at)
{
    return (uintptr_t)at - (uintptr_t)ahead->artifact->whole.data;
}

/* Whether nothing before `end`, a pointer into the part, remains to be checked. */
static inline bool read_ahead_covers(const struct read_ahead *ahead, const uint8_t *end)
{
    return read_ahead_offset(ahead, end) <= ahead->checked;
}

/* Passes over what is skipped, or else checks the next window and asks for another. */
varve_status read_ahead_step(struct read_ahead *ahead, varve_error *err);
