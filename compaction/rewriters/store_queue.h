/* A store writer whose blocks are compressed in the pool, and reach the sink in their order. After
 * scattered deletes, that is the largest part of a compaction. */
#pragma once

#include "io/base/tasks.h"
#include "io/format/store/writer.h"

#define STORE_QUEUE_JOBS 4
#define STORE_JOB_BYTES (128 * KIB)
/* A job's input and its output each grow to twice that, and zstd's tables take less than either. */
#define STORE_QUEUE_BYTES (STORE_QUEUE_JOBS * (8 * STORE_JOB_BYTES))

struct store_job {
    struct task task;
    struct store_compressor compressor;
    /* For each block, its rows and its size as uint32_t, and then its bytes. */
    struct buffer plain;
    struct buffer frames;
    varve_error error;
};

struct store_queue {
    struct store_writer writer;
    struct task_pool *pool;
    /* The oldest job whose frames are not yet written, and the one that is being filled. */
    uint64_t oldest;
    uint64_t newest;
    struct store_job jobs[STORE_QUEUE_JOBS];
};

/* Documents then go to `queue->writer`. With no pool, that works as it does alone. */
void store_queue_start(struct store_queue *queue, struct task_pool *pool, struct sink *sink);
/* Ends the block that is being filled, and writes every one that is waiting. */
varve_status store_queue_flush(struct store_queue *queue, varve_error *err);
void store_queue_clear(struct store_queue *queue);
