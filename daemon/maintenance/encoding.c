#include "daemon/maintenance/encoding.h"

#include "io/format/codes/build.h"
#include "libreader/view/vectors.h"

#define BUILT(encoding) BUFFER_ITEMS(&(encoding)->built, struct segment_codes)
#define BUILT_COUNT(encoding) BUFFER_COUNT(&(encoding)->built, struct segment_codes)

void encoding_clear(struct encoding *encoding)
{
    for (size_t i = 0; i < BUILT_COUNT(encoding); i++)
        draft_clear(&BUILT(encoding)[i].draft);
    buffer_clear(&encoding->built);
}

struct draft *encoding_find(const struct encoding *encoding, uint64_t segment)
{
    for (size_t i = 0; i < BUILT_COUNT(encoding); i++)
        if (BUILT(encoding)[i].segment == segment)
            return &BUILT(encoding)[i].draft;
    return NULL;
}

const struct section *usable_vectors(const struct writer *writer, const struct segment_state *state,
                                     uint32_t field)
{
    if (state->entry.deleted_rows == state->entry.rows ||
        setbacks_retry_at(&writer->upkeep.setbacks, state->entry.id) == NEVER)
        return NULL;
    return segment_state_vectors(state, &state->segment->schema->fields[field]);
}

static bool is_in_head(struct writer *writer, const struct segment_state *state)
{
    AUTO(view) *head = writer_head(writer);
    return view_segment(head, state->entry.id) != NULL;
}

static varve_status check_section(struct writer *writer, const struct segment_state *state,
                                  const struct section *vectors, varve_error *err)
{
    const struct artifact *artifact = vectors->artifact;
    /* The pages of a file that was cut short cannot be touched. One that was retired is still
     * mapped. */
    varve_status status = artifact->ref.offset == 0
                              ? mapping_check(&writer->volume.directory, artifact->mapping, err)
                              : VARVE_OK;
    if (status != VARVE_OK && is_in_head(writer, state))
        return status;
    TRY(artifact_verify_part(artifact, vectors->bytes, err));
    return vectors_are_in_order(vectors) ? VARVE_OK : fail_section(err, vectors);
}

varve_status verify_vectors(struct writer *writer, const struct segment_state *state,
                            const struct section *vectors, varve_error *err)
{
    varve_error outcome;
    outcome.status = check_section(writer, state, vectors, &outcome);
    if (outcome.status == VARVE_CORRUPT)
        writer_quarantine(writer, state->entry.id, &outcome);
    return error_copy(err, &outcome);
}

struct encoding_work {
    const struct encoding *encoding;
    const struct section *vectors;
    struct draft *draft;
    varve_error error;
};

static void write_codes(void *argument)
{
    struct encoding_work *work = argument;
    const struct encoding *encoding = work->encoding;
    SCOPED(artifact_output) output = {0};
    artifact_output_start(&output, &encoding->writer->volume, ARTIFACT_CODES);
    if (codes_write(encoding->model, vectors_of(work->vectors), &encoding->progress, &output.sink,
                    &work->error) == VARVE_OK)
        artifact_output_finish(&output, work->draft, &work->error);
    mapping_release_pages(work->vectors->artifact->mapping);
}

varve_status encoding_add(struct encoding *encoding, const struct segment_state *state,
                          varve_error *err)
{
    struct writer *writer = encoding->writer;
    pthread_mutex_lock(&writer->state_lock);
    const struct section *vectors = usable_vectors(writer, state, encoding->model->field);
    pthread_mutex_unlock(&writer->state_lock);
    if (!vectors || encoding_find(encoding, state->entry.id) || !is_in_head(writer, state))
        return VARVE_OK;
    TRY(verify_vectors(writer, state, vectors, err));
    struct segment_codes codes = {.segment = state->entry.id};
    if (!buffer_reserve(&encoding->built, sizeof codes))
        return fail_memory(err);
    struct encoding_work work = {encoding, vectors, &codes.draft, {.status = VARVE_OK}};
    task_hand_over(writer_pool_for(writer, vectors->bytes.size), write_codes, &work);
    TRY(error_copy(err, &work.error));
    BUFFER_PUSH(&encoding->built, codes);
    return VARVE_OK;
}

static bool lacks_codes(const struct segment_state *state, const struct model *model)
{
    return segment_state_lacks_codes(state, &state->segment->schema->fields[model->field]);
}

uint64_t bytes_to_encode(const struct writer *writer)
{
    const struct view *head = writer->head;
    uint64_t bytes = 0;
    for (uint32_t number = 0; head->models && number < head->models->count; number++) {
        const struct model *model = &head->models->items[number];
        for (uint32_t i = 0; i < head->segment_count; i++) {
            const struct section *vectors =
                lacks_codes(head->segments[i], model)
                    ? usable_vectors(writer, head->segments[i], model->field)
                    : NULL;
            bytes += vectors ? vectors->bytes.size : 0;
        }
    }
    return bytes;
}

/* If the model has changed meanwhile, the work was in vain. */
static varve_status publish_codes(const struct encoding *encoding, varve_error *err)
{
    struct writer *writer = encoding->writer;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    const struct model *model = models_find(head->models, encoding->model->field);
    if (!model || model->fingerprint != encoding->model->fingerprint)
        return VARVE_OK;
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    for (uint32_t i = 0; i < head->segment_count; i++) {
        struct draft *codes = encoding_find(encoding, head->segments[i]->entry.id);
        if (codes && lacks_codes(head->segments[i], model))
            TRY(edit_set_codes(&edit, head->segments[i]->entry.id, model->field, codes, err));
    }
    return edit.drafts.size > 0 || edit.drafts.failed ? writer_publish(writer, &edit, err)
                                                      : VARVE_OK;
}

static bool is_planned(const struct rewrite_plan *plan, uint64_t segment)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->segments[i] == segment)
            return true;
    return !plan;
}

varve_status encode_missing(struct writer *writer, const struct rewrite_plan *plan,
                            const struct progress *progress, varve_error *err)
{
    AUTO(view) *view = writer_head(writer);
    for (uint32_t number = 0; view->models && number < view->models->count; number++) {
        SCOPED(encoding) encoding = {
            .writer = writer, .model = &view->models->items[number], .progress = *progress};
        for (uint32_t i = 0; i < view->segment_count; i++)
            if (is_planned(plan, view->segments[i]->entry.id) &&
                lacks_codes(view->segments[i], encoding.model))
                TRY(encoding_add(&encoding, view->segments[i], err));
        if (encoding.built.size > 0)
            TRY(publish_codes(&encoding, err));
    }
    return VARVE_OK;
}
