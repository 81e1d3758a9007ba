#include "compaction/rewriters/store_queue.h"

static struct store_job *job_at(struct store_queue *queue, uint64_t number)
{
    return &queue->jobs[number % STORE_QUEUE_JOBS];
}

static struct row_block next_block(struct cursor *in)
{
    struct row_block block = {.rows = cursor_u32(in)};
    block.bytes = cursor_bytes(in, cursor_u32(in));
    return block;
}

static varve_status compress_blocks(struct store_job *job, varve_error *err)
{
    for (struct cursor in = cursor_over(buffer_contents(&job->plain)); cursor_left(&in) > 0;) {
        struct row_block block = next_block(&in);
        buffer_u32(&job->frames, block.rows);
        buffer_u32(&job->frames, 0);
        size_t start = job->frames.size;
        TRY(store_compress(&job->compressor, block.bytes, &job->frames, err));
        TRY(buffer_check(&job->frames, err));
        store_u32(job->frames.data + start - sizeof(uint32_t),
                  (uint32_t)(job->frames.size - start));
    }
    return VARVE_OK;
}

static void run_job(void *argument)
{
    struct store_job *job = argument;
    compress_blocks(job, &job->error);
}

static varve_status write_oldest(struct store_queue *queue, varve_error *err)
{
    struct store_job *job = job_at(queue, queue->oldest++);
    task_wait(queue->pool, &job->task);
    TRY(error_copy(err, &job->error));
    for (struct cursor in = cursor_over(buffer_contents(&job->frames)); cursor_left(&in) > 0;) {
        struct row_block block = next_block(&in);
        TRY(row_blocks_writer_copy(&queue->writer.blocks, &block, err));
    }
    buffer_reset(&job->plain);
    buffer_reset(&job->frames);
    return VARVE_OK;
}

/* The last job runs on this thread, which would otherwise only wait for it. */
static varve_status write_all(struct store_queue *queue, varve_error *err)
{
    if (job_at(queue, queue->newest)->plain.size > 0)
        run_job(job_at(queue, queue->newest++));
    while (queue->oldest < queue->newest)
        TRY(write_oldest(queue, err));
    return VARVE_OK;
}

static varve_status take_block(struct store_writer *writer, varve_error *err)
{
    struct store_queue *queue = (struct store_queue *)writer;
    if (writer->plain.size > STORE_JOB_BYTES / 2) {
        TRY(write_all(queue, err));
        return store_writer_write_block(writer, err);
    }
    struct store_job *job = job_at(queue, queue->newest);
    buffer_u32(&job->plain, writer->waiting_rows);
    buffer_u32(&job->plain, (uint32_t)writer->plain.size);
    buffer_concat(&job->plain, &writer->plain);
    TRY(buffer_check(&job->plain, err));
    if (job->plain.size < STORE_JOB_BYTES)
        return VARVE_OK;

    job->task = (struct task){.run = run_job, .argument = job};
    task_start(queue->pool, &job->task);
    return ++queue->newest - queue->oldest == STORE_QUEUE_JOBS ? write_oldest(queue, err)
                                                               : VARVE_OK;
}

void store_queue_start(struct store_queue *queue, struct task_pool *pool, struct sink *sink)
{
    *queue = (struct store_queue){.writer = store_writer_to(sink), .pool = pool};
    if (pool)
        queue->writer.take_block = take_block;
}

varve_status store_queue_flush(struct store_queue *queue, varve_error *err)
{
    TRY(store_writer_flush(&queue->writer, err));
    return write_all(queue, err);
}

void store_queue_clear(struct store_queue *queue)
{
    for (struct store_job *job = queue->jobs; job < queue->jobs + STORE_QUEUE_JOBS; job++) {
        task_wait(queue->pool, &job->task);
        store_compressor_clear(&job->compressor);
        buffer_clear(&job->plain);
        buffer_clear(&job->frames);
    }
    store_writer_clear(&queue->writer);
}
