#include "compaction/sections.h"

#include "compaction/relay.h"
#include "compaction/rewriters/rewriter.h"
#include "libreader/view/vectors.h"

/* Below this, a second thread costs more than it saves. */
#define SHARE_FROM_BYTES MIB
/* Vectors are only copied, which is so many times quicker than rewriting other bytes. */
#define COPYING_SPEED 8

static section_rewriter *const section_rewriters[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = keys_rewrite,         [REPRESENTATION_STORE] = store_rewrite,
    [REPRESENTATION_TEXT] = text_rewrite,         [REPRESENTATION_COLUMN] = column_rewrite,
    [REPRESENTATION_VALUES] = values_rewrite,     [REPRESENTATION_UPDATED] = updated_rewrite,
    [REPRESENTATION_VECTORS] = vectors_rewrite,   [REPRESENTATION_CODES] = codes_rewrite,
    [REPRESENTATION_MAXSCORE] = maxscore_rewrite, [REPRESENTATION_BMP] = bmp_rewrite,
    [REPRESENTATION_ORDER] = order_rewrite,
};

struct section_work {
    const struct field *field;
    enum representation kind;
    uint64_t input_bytes;
    /* The second thread builds it. */
    bool is_shared;
};

struct workload {
    /* Of struct section_work. */
    struct buffer sections;
    /* The second thread's copy of the rewrite: the same row maps, and reads of its own. */
    struct rewrite *second;
    struct task task;
    struct relay relay;
    /* Both threads report through this lock, and stop once either has failed. */
    pthread_mutex_t lock;
    struct progress progress;
    varve_error error;
};

#define SECTIONS(workload) BUFFER_ITEMS(&(workload)->sections, struct section_work)
#define SECTION_COUNT(workload) BUFFER_COUNT(&(workload)->sections, struct section_work)

static void workload_clear(struct workload *workload)
{
    relay_clear(&workload->relay);
    buffer_clear(&workload->sections);
    free(workload->second);
}

static const struct section *section_of(const struct rewrite_input *input,
                                        const struct field *field, enum representation kind)
{
    if (kind == REPRESENTATION_CODES && input->state)
        return segment_state_codes(input->state, field);
    const struct column_stack *stack =
        input->state ? segment_state_stack(input->state, field->number) : NULL;
    return segment_section(stack && stack->folded ? stack->folded : input->segment, field, kind);
}

static void list_sections(struct workload *workload, const struct rewrite *rewrite,
                          const struct field *field)
{
    bool has_overlays = false;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        has_overlays |= rewrite_input_column(&rewrite->inputs[i], field).overlay_count > 0;
    for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++) {
        struct section_work work = {.field = field, .kind = kind};
        for (uint32_t i = 0; i < rewrite->input_count; i++) {
            const struct section *section = section_of(&rewrite->inputs[i], field, kind);
            work.input_bytes += section ? section->bytes.size : 0;
        }
        bool is_new_order = kind == REPRESENTATION_ORDER && rewrite_new_order(rewrite, field);
        if (work.input_bytes > 0 || is_new_order ||
            (has_overlays &&
             representations[kind]->applies(rewrite->inputs[0].segment->schema, field)))
            BUFFER_PUSH(&workload->sections, work);
    }
}

static varve_status start_reading(struct rewrite *rewrite, varve_error *err)
{
    unsigned depth = rewrite->budget.read_depth;
    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        const struct artifact *artifact = &input->segment->artifact;
        if (!rewrite->queue && depth > 0 && artifact->ref.size > READ_WINDOW_BYTES)
            TRY(file_queue_open(rewrite->volume->ops, &rewrite->queue, err));
        TRY(read_ahead_open(&input->ahead, &rewrite->volume->directory, artifact, rewrite->queue,
                            depth, err));
    }
    return VARVE_OK;
}

static void stop_reading(struct rewrite *rewrite)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        read_ahead_clear(&rewrite->inputs[i].ahead);
    file_queue_close(TAKE(rewrite->queue));
}

static varve_status rewrite_section(struct rewrite *rewrite, const struct section_work *work,
                                    struct sink *sink, varve_error *err)
{
    const struct section *sections[MOST_REWRITE_INPUTS] = {0};
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        struct rewrite_input *input = &rewrite->inputs[i];
        sections[i] = section_of(input, work->field, work->kind);
        if (sections[i] && sections[i]->artifact == &input->segment->artifact)
            read_ahead_enter(&input->ahead, sections[i]->bytes);
    }
    TRY(section_rewriters[work->kind](rewrite, work->field, sections, sink, err));
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        if (sections[i])
            TRY(rewrite_reach(rewrite, &rewrite->inputs[i], sections[i]->bytes, err));
    return VARVE_OK;
}

static varve_status advance(void *context, uint64_t bytes, varve_error *err)
{
    struct workload *workload = context;
    LOCKED(&workload->lock);
    TRY(error_copy(err, &workload->error));
    return progress_advance(&workload->progress, bytes, err);
}

/* Those that are shared, or the others. With no `writer`, they go to the relay. */
static varve_status rewrite_some(struct workload *workload, struct rewrite *rewrite,
                                 bool are_shared, struct segment_writer *writer, varve_error *err)
{
    for (size_t i = 0; i < SECTION_COUNT(workload); i++) {
        const struct section_work *work = &SECTIONS(workload)[i];
        if (work->is_shared != are_shared)
            continue;
        if (writer)
            segment_writer_begin_section(writer, work->kind);
        TRY(rewrite_section(rewrite, work, writer ? &writer->output.sink : &workload->relay.sink,
                            err));
        if (writer)
            segment_writer_end_section(writer, work->field, work->kind);
        else
            TRY(relay_end_section(&workload->relay, err));
    }
    return VARVE_OK;
}

static varve_status write_shared(struct workload *workload, struct rewrite *rewrite,
                                 struct segment_writer *writer, varve_error *err)
{
    if (task_withdraw(rewrite->pool, &workload->task))
        return rewrite_some(workload, rewrite, true, writer, err);
    for (size_t i = 0; i < SECTION_COUNT(workload); i++) {
        const struct section_work *work = &SECTIONS(workload)[i];
        if (!work->is_shared)
            continue;
        segment_writer_begin_section(writer, work->kind);
        TRY(relay_take_section(&workload->relay, &writer->output.sink, err));
        segment_writer_end_section(writer, work->field, work->kind);
    }
    return VARVE_OK;
}

/* The second thread has no `writer`. */
static varve_status do_part(struct workload *workload, struct rewrite *rewrite,
                            struct segment_writer *writer, varve_error *err)
{
    TRY(start_reading(rewrite, err));
    TRY(rewrite_some(workload, rewrite, !writer, writer, err));
    return writer && workload->second ? write_shared(workload, rewrite, writer, err) : VARVE_OK;
}

static void work_through(struct workload *workload, struct rewrite *rewrite,
                         struct segment_writer *writer)
{
    varve_error error;
    rewrite->progress = (struct progress){advance, workload};
    varve_status status = do_part(workload, rewrite, writer, &error);
    stop_reading(rewrite);
    rewrite->progress = workload->progress;
    LOCKED(&workload->lock);
    if (status == VARVE_OK || workload->error.status != VARVE_OK)
        return;
    workload->error = error;
    relay_close(&workload->relay);
}

static void work_second(void *argument)
{
    struct workload *workload = argument;
    work_through(workload, workload->second, NULL);
}

static uint64_t effort_of(const struct section_work *work)
{
    return representations[work->kind]->is_plain ? work->input_bytes / COPYING_SPEED
                                                 : work->input_bytes;
}

/* Chooses about half of the effort, and returns whether there is any. */
static bool choose_shared(struct workload *workload)
{
    uint64_t total = 0;
    for (size_t i = 0; i < SECTION_COUNT(workload); i++)
        total += effort_of(&SECTIONS(workload)[i]);
    uint64_t shared = 0;
    for (size_t i = SECTION_COUNT(workload); total >= SHARE_FROM_BYTES && i-- > 0;) {
        struct section_work *work = &SECTIONS(workload)[i];
        work->is_shared = effort_of(work) > 0 && 2 * shared + effort_of(work) < total;
        shared += work->is_shared ? effort_of(work) : 0;
    }
    return shared > 0;
}

/* A third of the spare memory goes to each thread, and the rest to the second's reads and the
 * relay. */
static varve_status share_out(struct workload *workload, struct rewrite *rewrite, varve_error *err)
{
    struct budget *budget = &rewrite->budget;
    uint64_t third = budget->spare_bytes / 3;
    uint64_t needed = budget->read_bytes + RELAY_SLACK_BYTES;
    if (!rewrite->pool || third < needed || !choose_shared(workload))
        return VARVE_OK;
    workload->second = malloc(sizeof *rewrite);
    if (!workload->second)
        return fail_memory(err);
    budget->spare_bytes = third;
    *workload->second = *rewrite;
    workload->relay.room_bytes = third - needed;
    workload->task = (struct task){.run = work_second, .argument = workload};
    task_start(rewrite->pool, &workload->task);
    return VARVE_OK;
}

varve_status rewrite_sections(struct rewrite *rewrite, struct segment_writer *writer,
                              varve_error *err)
{
    SCOPED(workload) workload = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = rewrite->progress};
    relay_start(&workload.relay);
    EACH_FIELD (field, rewrite->inputs[0].segment->schema)
        if (!rewrite->only_field || field->number == rewrite->only_field->number)
            list_sections(&workload, rewrite, field);
    TRY(buffer_check(&workload.sections, err));
    TRY(share_out(&workload, rewrite, err));
    work_through(&workload, rewrite, writer);
    task_wait(rewrite->pool, &workload.task);
    return error_copy(err, &workload.error);
}
