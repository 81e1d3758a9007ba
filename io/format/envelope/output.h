/* Writing an artifact. A small one stays in memory, bound for a journal record. One that outgrows
 * a chunk streams to a file of its own, with several writes in flight while its builder goes on. */
#pragma once

#include "io/file/volume.h"
#include "io/format/envelope/artifact.h"
#include "io/format/envelope/sink.h"

#define OUTPUT_CHUNK_BYTES (4 * ARTIFACT_PAGE_BYTES)
#define OUTPUT_MOST_WRITES 8

/* A finished artifact that no generation names yet: bytes in memory, or a durable file. */
struct draft {
    /* Its file is 0 while it is in memory. */
    struct artifact_ref ref;
    struct buffer bytes;
    /* Set while clearing the draft should remove its file. */
    struct volume *owner;
};

void draft_clear(struct draft *draft);

/* From here on a record may name the file, so only retirement may remove it. */
static inline void draft_keep(struct draft *draft)
{
    if (draft->owner)
        draft->owner->draft_files--;
    draft->owner = NULL;
}

struct artifact_output {
    /* Its `drain_at` is the size of a write: whole pages, and at most OUTPUT_CHUNK_BYTES. */
    struct sink sink;
    struct volume *volume;
    /* Write a file however small the artifact is, so that it can be mapped before publication. */
    bool needs_file;
    /* From 1 to OUTPUT_MOST_WRITES. */
    unsigned most_writes;

    struct draft draft;
    struct buffer checksums;
    struct file_queue *queue;
    int fd;
    uint64_t write_count;
    struct file_request writes[OUTPUT_MOST_WRITES];
    struct file_request writeback;
};

/* The payload then goes to `output->sink`. */
void artifact_output_start(struct artifact_output *output, struct volume *volume,
                           enum artifact_kind kind);
/* A file is synced, and so is its directory. */
varve_status artifact_output_finish(struct artifact_output *output, struct draft *draft,
                                    varve_error *err);
/* Waits for any writes in flight, and removes an unfinished file. */
void artifact_output_clear(struct artifact_output *output);

/* Makes a draft of a payload that is already whole. */
varve_status draft_from_payload(struct volume *volume, enum artifact_kind kind,
                                const struct buffer *payload, struct draft *draft,
                                varve_error *err);

/* Appends a whole artifact to `out`, and returns its size and checksum. */
struct artifact_ref artifact_wrap(struct buffer *out, const struct index_id *index,
                                  enum artifact_kind kind, const struct buffer *payload);
