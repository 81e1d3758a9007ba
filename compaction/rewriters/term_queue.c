#include "compaction/rewriters/term_queue.h"

#include <stdlib.h>

#include "io/base/tasks.h"

#define JOBS 4
#define USUAL_JOB_BYTES (512 * KIB)
/* A range with more input than this is streamed by the caller's thread. */
#define LARGEST_JOB_BYTES (2 * MIB)
/* A job's output may grow to twice its input, and its rewriter gets as much again. */
#define JOB_MEMORY_BYTES (4 * LARGEST_JOB_BYTES)

struct term_job {
    struct task task;
    struct term_range range;
    struct text_writer writer;
    struct sink sink;
    uint8_t limits[2][sizeof(uint64_t)];
    varve_error error;
};

struct term_queue {
    struct term_range own;
    /* The jobs' copy of the rewrite, for which all the input counts as read. */
    struct rewrite rewrite;
    /* Where the next range begins: its first possible term as a sort prefix, and each input's
     * offset. */
    uint64_t prefix;
    uint64_t offsets[MOST_REWRITE_INPUTS];
    uint64_t oldest;
    uint64_t newest;
    struct term_job jobs[JOBS];
};

static void job_clear(struct term_job *job)
{
    text_writer_clear(&job->writer);
    sink_clear(&job->sink);
}

static void term_queue_free(struct term_queue *queue)
{
    for (struct term_job *job = queue->jobs; job < queue->jobs + JOBS; job++) {
        task_wait(queue->rewrite.pool, &job->task);
        job_clear(job);
    }
    free(queue);
}

DEFINE_AUTO(term_queue, term_queue_free)

static void run_job(void *argument)
{
    struct term_job *job = argument;
    term_range_write(&job->range, &job->error);
}

static varve_status write_jobs(struct term_queue *queue, unsigned most_left, varve_error *err)
{
    while (queue->newest - queue->oldest > most_left) {
        struct term_job *job = &queue->jobs[queue->oldest++ % JOBS];
        task_wait(queue->rewrite.pool, &job->task);
        TRY(error_copy(err, &job->error));
        TRY(text_writer_add_part(queue->own.writer, &job->writer, err));
        job_clear(job);
    }
    return VARVE_OK;
}

/* Moves each input's offset to the end of the range, and returns how far they went in all. */
static uint64_t measure_range(struct term_queue *queue, struct bytes until)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < queue->rewrite.input_count; i++) {
        const struct section *section = queue->own.sections[i];
        if (!section)
            continue;
        struct term_cursor cursor = {.at_end = true};
        if (until.data)
            term_cursor_seek(&cursor, section, until);
        struct bytes runs = text_section_of(section)->runs;
        uint64_t end =
            cursor.at_end ? runs.size : (uint64_t)(cursor.info.postings.data - runs.data);
        bytes += end - LESSER(queue->offsets[i], end);
        queue->offsets[i] = end;
    }
    return bytes;
}

static varve_status read_range(struct term_queue *queue, varve_error *err)
{
    struct rewrite *rewrite = queue->own.rewrite;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct section *section = queue->own.sections[i];
        if (section)
            TRY(rewrite_reach(rewrite, &rewrite->inputs[i],
                              bytes_at(text_section_of(section)->runs.data, queue->offsets[i]),
                              err));
    }
    return VARVE_OK;
}

static struct bytes spell_prefix(uint64_t prefix, uint8_t *spelling)
{
    store_u64(spelling, __builtin_bswap64(prefix));
    return bytes_at(spelling, sizeof prefix);
}

/* The range ends at the sort prefix `end`, or with the last term if that is 0. */
static varve_status add_range(struct term_queue *queue, uint64_t end, varve_error *err)
{
    TRY(write_jobs(queue, JOBS - 1, err));
    struct term_job *job = &queue->jobs[queue->newest % JOBS];
    job->range = queue->own;
    if (queue->prefix > 0)
        job->range.from = spell_prefix(queue->prefix, job->limits[0]);
    if (end > 0)
        job->range.until = spell_prefix(end, job->limits[1]);
    queue->prefix = end;
    if (measure_range(queue, job->range.until) > LARGEST_JOB_BYTES) {
        TRY(write_jobs(queue, 0, err));
        return term_range_write(&job->range, err);
    }

    TRY(read_range(queue, err));
    text_writer_start_part(&job->writer, queue->own.writer, &job->sink);
    job->range.rewrite = &queue->rewrite;
    job->range.writer = &job->writer;
    job->range.held_bytes = 0;
    job->task = (struct task){.run = run_job, .argument = job};
    task_start(queue->rewrite.pool, &job->task);
    queue->newest++;
    return rewrite_afford(queue->own.rewrite,
                          queue->own.held_bytes + text_writer_bytes(queue->own.writer), err);
}

/* The largest input says where to cut. */
static varve_status add_ranges(struct term_queue *queue, const struct text_section *largest,
                               uint64_t total_bytes, varve_error *err)
{
    uint64_t step = largest->runs.size / (total_bytes / USUAL_JOB_BYTES);
    uint64_t last_cut = 0;
    for (uint32_t run = 1; run < largest->footer.run_count; run++) {
        uint64_t offset = u64_at(largest->run_offsets, run - 1);
        uint64_t prefix = u64_at(largest->run_prefixes, run);
        if (offset < last_cut + step || prefix <= queue->prefix)
            continue;
        TRY(add_range(queue, prefix, err));
        last_cut = offset;
    }
    TRY(add_range(queue, 0, err));
    return write_jobs(queue, 0, err);
}

static void open_queue(struct term_queue *queue, const struct term_range *all)
{
    queue->own = *all;
    queue->own.held_bytes += JOBS * JOB_MEMORY_BYTES;
    queue->rewrite = *all->rewrite;
    queue->rewrite.budget.spare_bytes = JOB_MEMORY_BYTES / 2;
    for (uint32_t i = 0; i < queue->rewrite.input_count; i++)
        queue->rewrite.inputs[i].ahead.checked = UINT64_MAX;
}

varve_status term_queue_write(const struct term_range *all, varve_error *err)
{
    const struct rewrite *rewrite = all->rewrite;
    const struct text_section *largest = NULL;
    uint64_t total_bytes = 0;
    bool drops_rows = false;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        if (!all->sections[i])
            continue;
        const struct text_section *text = text_section_of(all->sections[i]);
        largest = !largest || text->runs.size > largest->runs.size ? text : largest;
        total_bytes += text->runs.size;
        drops_rows |= all->maps[i]->kept != NULL;
    }
    if (!rewrite->pool || drops_rows || total_bytes < 2 * USUAL_JOB_BYTES ||
        rewrite->budget.spare_bytes / 2 < JOBS * JOB_MEMORY_BYTES)
        return term_range_write(all, err);

    AUTO(term_queue) *queue = calloc(1, sizeof *queue);
    if (!queue)
        return fail_memory(err);
    open_queue(queue, all);
    return add_ranges(queue, largest, total_bytes, err);
}
