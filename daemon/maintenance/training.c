#include "daemon/maintenance/training.h"

#include "compaction/training/train.h"
#include "daemon/maintenance/encoding.h"
#include "daemon/maintenance/steering.h"
#include "io/base/pause.h"
#include "libreader/query/suggest.h"
#include "libreader/view/vectors.h"

#include <inttypes.h>
#include <math.h>

/* Leaves grow with the index, and searches with them. All retraining costs a third more than the
 * last. */
#define RETRAIN_AT_GROWTH 4
/* Each pass encodes the segments that were published during the one before. */
#define ENCODING_PASSES 3

struct source {
    const struct segment_state *state;
    const struct section *vectors;
};

struct training {
    struct writer *writer;
    struct training_job *job;
    uint64_t started_us;
    struct schema *schema;
    /* Of struct vector_input, and of struct source: where each of those lies. */
    struct buffer inputs;
    struct buffer sources;
    struct training_task task;
    struct buffer payload;
    struct draft draft;
    struct model model;
    struct recoding recoding;
    varve_error error;
};

static void training_clear(struct training *training)
{
    recoding_clear(&training->recoding);
    draft_clear(&training->draft);
    buffer_clear(&training->payload);
    buffer_clear(&training->inputs);
    buffer_clear(&training->sources);
    schema_unref(training->schema);
}

static bool trains_unasked(const struct field *field)
{
    return field_is_vector(field) && vector_needs_training(&field->vector) &&
           field->vector.train_after > 0;
}

/* How many live vectors make it due. */
static uint64_t due_at(const struct view *view, const struct field *field,
                       struct vector_counts counts)
{
    if (!trains_unasked(field))
        return UINT64_MAX;
    const struct model *model = models_find(view->models, field->number);
    uint64_t first = GREATER(field->vector.train_after, fewest_to_train_on(&field->vector));
    if (!model)
        return first;
    /* Most of the vectors are unlike those that it was trained on, as after a change of
     * embedding. */
    if (counts.likely_strays > counts.likely_live / 2)
        return fewest_to_train_on(&field->vector);
    return GREATER(first, model->header.trained_on * RETRAIN_AT_GROWTH);
}

uint32_t field_due_for_training(const struct view *view, const uint64_t *resting)
{
    EACH_FIELD (field, view->schema) {
        if (!trains_unasked(field) || (resting && bitmap_get(resting, field->number)))
            continue;
        struct vector_counts counts = view_count_vectors(view, field);
        if (counts.likely_live >= due_at(view, field, counts))
            return field->number;
    }
    return NO_FIELD;
}

varve_status find_trainable(struct writer *writer, struct bytes name, uint32_t *number,
                            varve_error *err)
{
    AUTO(view) *head = writer_head(writer);
    const char *path = writer->volume.directory.path;
    const struct field *field = schema_find(head->schema, name);
    if (!field)
        return fail(err, VARVE_INVALID, "%s: the schema has no field %s%s", path, QUOTED(name),
                    suggest_field(head->schema, name).text);
    if (!field_is_vector(field))
        return fail(err, VARVE_INVALID,
                    "%s: field %s has the type %s, and only vectors are trained", path,
                    QUOTED(name), field_types[field->type].name);
    if (!vector_needs_training(&field->vector))
        return fail(err, VARVE_INVALID, "%s: field %s has the method %s, which needs no training",
                    path, QUOTED(name), vector_method_name(&field->vector));
    *number = field->number;
    return VARVE_OK;
}

static varve_status advance(void *context, uint64_t bytes, varve_error *err)
{
    const struct training *training = context;
    training->job->ticket->done_bytes += bytes;
    TRY(ticket_check(training->writer, training->job->ticket, err));
    return progress_advance(&training->job->progress, bytes, err);
}

static varve_status add_input(struct training *training, struct segment_state *state,
                              varve_error *err)
{
    struct writer *writer = training->writer;
    pthread_mutex_lock(&writer->state_lock);
    struct source source = {state, usable_vectors(writer, state, training->job->field)};
    pthread_mutex_unlock(&writer->state_lock);
    if (!source.vectors)
        return VARVE_OK;
    struct vector_input input = {.vectors = vectors_of(source.vectors)};
    TRY(segment_state_live_rows(state, &input.live, err));
    BUFFER_PUSH(&training->inputs, input);
    BUFFER_PUSH(&training->sources, source);
    training->task.progress_bytes += source.vectors->bytes.size;
    TRY(buffer_check(&training->inputs, err));
    return buffer_check(&training->sources, err);
}

static varve_status verify_inputs(struct training *training, varve_error *err)
{
    for (size_t i = 0; i < BUFFER_COUNT(&training->sources, struct source); i++) {
        const struct source *source = &BUFFER_ITEMS(&training->sources, struct source)[i];
        TRY(verify_vectors(training->writer, source->state, source->vectors, err));
        TRY(advance(training, 0, err));
    }
    return VARVE_OK;
}

static void run_trainer(void *argument)
{
    struct training *training = argument;
    train_model(&training->task, &training->payload, &training->error);
}

/* It leaves the payload empty if the field is not due. */
static varve_status train(struct training *training, varve_error *err)
{
    struct writer *writer = training->writer;
    struct training_task *task = &training->task;
    AUTO(view) *view = writer_head(writer);
    training->schema = schema_ref(view->schema);
    task->field = &view->schema->fields[training->job->field];

    for (uint32_t i = 0; i < view->segment_count; i++)
        TRY(add_input(training, view->segments[i], err));
    task->inputs = BUFFER_ITEMS(&training->inputs, struct vector_input);
    task->input_count = BUFFER_COUNT(&training->inputs, struct vector_input);
    if (!training->job->is_requested &&
        count_live_vectors(task->inputs, task->input_count) <
            due_at(view, task->field, view_count_vectors(view, task->field)))
        return VARVE_OK;
    /* Training and encoding count for the vectors' size each. */
    training->job->ticket->total_bytes += 2 * task->progress_bytes;
    TRY(verify_inputs(training, err));
    task_hand_over(writer_pool_for(writer, task->progress_bytes), run_trainer, training);
    varve_status status = training->error.status;
    if (status == VARVE_INVALID || status == VARVE_LIMIT)
        return fail(err, status, "%s: %s", writer->volume.directory.path, training->error.message);
    return error_copy(err, &training->error);
}

/* In a file of its own, it never moves, and readers check it once. */
static varve_status store_model(struct training *training, varve_error *err)
{
    SCOPED(artifact_output) output = {0};
    artifact_output_start(&output, &training->writer->volume, ARTIFACT_MODEL);
    output.needs_file = true;
    TRY(sink_write_buffer(&output.sink, &training->payload, err));
    TRY(artifact_output_finish(&output, &training->draft, err));
    if (!model_decode(&training->model, training->task.field, buffer_contents(&training->payload)))
        return fail(err, VARVE_CORRUPT, "%s: training made a malformed model",
                    training->writer->volume.directory.path);
    training->model.fingerprint = training->draft.ref.checksum;
    /* What it encodes now is no stray, so only later commits can make it due again. */
    training->model.header.usual_distance = INFINITY;
    training->model.header.least_length = 0;
    return VARVE_OK;
}

static varve_status encode_segments(struct training *training, varve_error *err)
{
    for (unsigned pass = 0; pass < ENCODING_PASSES; pass++) {
        AUTO(view) *view = writer_head(training->writer);
        for (uint32_t i = 0; i < view->segment_count; i++)
            TRY(recoding_add(&training->recoding, view->segments[i], err));
    }
    return VARVE_OK;
}

/* A segment that is newer even than the last pass loses its codes, and gets others soon after. */
static varve_status publish(struct training *training, varve_error *err)
{
    struct writer *writer = training->writer;
    const struct field *field = training->task.field;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit_set_model(&edit, field->number, &training->draft);
    for (uint32_t i = 0; i < head->segment_count; i++) {
        uint64_t id = head->segments[i]->entry.id;
        struct draft *codes = recoding_find(&training->recoding, id);
        if (codes || segment_state_codes(head->segments[i], field))
            TRY(edit_set_codes(&edit, id, field->number, codes, err));
    }
    return writer_publish(writer, &edit, err);
}

static void log_training(const struct training *training)
{
    const struct model_header *header = &training->model.header;
    varve_error line;
    error_set(&line, VARVE_OK,
              "%s: trained field %s: %" PRIu64 " vectors, %" PRIu32 " leaves, %" PRIu32
              " probes, %" PRIu64 " ms",
              training->writer->volume.directory.path, QUOTED(training->task.field->name),
              header->trained_on, header->leaves, header->probes,
              (monotonic_us() - training->started_us) / US_PER_MS);
    if (training->writer->settings.log)
        training->writer->settings.log(line.message);
}

/* Damaged segments are left out, so they may be why there are too few vectors. */
static varve_status blame_damage(struct writer *writer, varve_status status, varve_error *err)
{
    LOCKED(&writer->state_lock);
    const struct buffer *setbacks = &writer->upkeep.setbacks;
    for (size_t i = 0; status == VARVE_INVALID && i < SETBACK_COUNT(setbacks); i++)
        if (SETBACKS(setbacks)[i].retry_at_us == NEVER)
            return error_copy(err, &SETBACKS(setbacks)[i].error);
    return status;
}

varve_status run_training(struct writer *writer, struct training_job *job, varve_error *err)
{
    SCOPED(training) training = {.writer = writer, .job = job, .started_us = monotonic_us()};
    struct progress progress = {advance, &training};
    training.task =
        (struct training_task){.budget_bytes = writer->settings.budget_bytes, .progress = progress};
    training.recoding =
        (struct recoding){.writer = writer, .model = &training.model, .progress = progress};
    TRY(blame_damage(writer, train(&training, err), err));
    if (training.payload.size == 0)
        return VARVE_OK;
    TRY(store_model(&training, err));
    pause_at(PAUSE_MODEL_TRAINED);
    TRY(encode_segments(&training, err));
    pause_at(PAUSE_CODES_BUILT);
    TRY(ticket_check(writer, job->ticket, err));
    TRY(publish(&training, err));
    job->has_trained = true;
    meters_record(writer->settings.meters, EVENT_TRAINING, training.started_us,
                  training.task.progress_bytes);
    log_training(&training);
    return VARVE_OK;
}

varve_status run_encoding(struct writer *writer, struct training_job *job, varve_error *err)
{
    struct training training = {.writer = writer, .job = job};
    pthread_mutex_lock(&writer->state_lock);
    job->ticket->total_bytes += bytes_to_encode(writer);
    pthread_mutex_unlock(&writer->state_lock);
    return encode_missing(writer, NULL, &(struct progress){advance, &training}, err);
}
