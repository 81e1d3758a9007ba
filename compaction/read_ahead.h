/* Reads an artifact ahead of the rewriter that decodes it, with several requests in flight, and
 * checks every page. The rewriter works on the mapping, and so finds its pages already in memory.
 */
#pragma once

#include "io/file/ops.h"
#include "io/format/envelope/artifact.h"

#define READ_WINDOW_BYTES (4 * ARTIFACT_PAGE_BYTES)
#define MOST_READS_AHEAD 4

struct read_ahead {
    const struct artifact *artifact;
    struct file_queue *queue;
    int fd;
    unsigned depth;
    /* Offsets within the artifact. */
    uint64_t checked;
    uint64_t requested;
    struct file_request reads[MOST_READS_AHEAD];
};

/* A small artifact is checked at once. `depth` is from 1 to MOST_READS_AHEAD. */
varve_status read_ahead_open(struct read_ahead *ahead, const struct directory *directory,
                             const struct artifact *artifact, struct file_queue *queue,
                             unsigned depth, varve_error *err);
/* Waits for the reads in flight. */
void read_ahead_clear(struct read_ahead *ahead);

/* Whether the pages before `end`, a pointer into the artifact, have all been checked. */
static inline bool read_ahead_covers(const struct read_ahead *ahead, const uint8_t *end)
{
    return (uint64_t)(end - ahead->artifact->whole.data) <= ahead->checked;
}

/* Checks the next window, and asks for another. */
varve_status read_ahead_step(struct read_ahead *ahead, varve_error *err);
