#include "daemon/repair/survey.h"

#include <inttypes.h>

#include "libreader/inspect/verify.h"

void survey_clear(struct survey *survey)
{
    for (size_t i = 0; i < BUFFER_COUNT(&survey->damaged, struct damaged_segment); i++)
        segment_state_unref(BUFFER_ITEMS(&survey->damaged, struct damaged_segment)[i].state);
    buffer_clear(&survey->damaged);
    buffer_clear(&survey->faults);
}

static void add_fault(struct survey *survey, const varve_error *fault)
{
    for (size_t i = 0; i < BUFFER_COUNT(&survey->faults, varve_error); i++)
        if (strcmp(BUFFER_ITEMS(&survey->faults, varve_error)[i].message, fault->message) == 0)
            return;
    BUFFER_PUSH(&survey->faults, *fault);
}

/* A manifest has its own checksum, so it may be sound within a record that is not. Both a later
 * seal and the ring say where it lies. */
static varve_status find_last_commit(struct survey *survey, struct writer *writer, varve_error *err)
{
    struct directory *directory = &writer->volume.directory;
    const struct ring *ring = &writer->ring;
    AUTO(mapping) *newest = NULL;
    TRY(journal_open_newest(directory, &newest, err));
    struct journal_scan scan;
    varve_error fault = {.status = VARVE_OK};
    if (journal_scan(newest, &scan, &fault) == VARVE_CORRUPT)
        add_fault(survey, &fault);
    else
        TRY(error_copy(err, &fault));
    TRY(journal_check_successor(directory, &scan, err));

    bool has_record = journal_find_last_good(newest, &survey->last);
    directory->id = has_record ? survey->last.index : ring->file->index;
    struct announcement claim;
    uint64_t claimed = ring_claimed_head(ring, &directory->id);
    if (claimed <= survey->last.generation || !ring_read(ring, claimed, &claim))
        return has_record ? VARVE_OK : as_failure(error_copy(err, &fault));
    error_set(&fault, VARVE_CORRUPT,
              "%s: damaged: the record of generation %" PRIu64 " fails its checks", newest->path,
              claimed);
    add_fault(survey, &fault);
    survey->last = (struct record_header){.generation = claimed, .manifest = claim.manifest};
    return VARVE_OK;
}

static varve_status open_head(struct survey *survey, struct writer *writer, varve_error *err)
{
    TRY(find_last_commit(survey, writer, err));
    TRY(view_open_partly(&writer->volume.directory, survey->last.generation, &survey->last.manifest,
                         &survey->damaged, &survey->model_fault, &writer->head, err));
    if (survey->model_fault.status != VARVE_OK)
        add_fault(survey, &survey->model_fault);
    for (size_t i = 0; i < BUFFER_COUNT(&survey->damaged, struct damaged_segment); i++)
        add_fault(survey, &BUFFER_ITEMS(&survey->damaged, struct damaged_segment)[i].fault);
    return VARVE_OK;
}

static void note_problem(void *context, const varve_error *fault, const struct segment_state *state)
{
    struct survey *survey = context;
    add_fault(survey, fault);
    if (!state)
        return;
    struct damaged_segment damaged = {.entry = state->entry, .fault = *fault};
    BUFFER_PUSH(&survey->damaged, damaged);
}

varve_status survey_index(struct survey *survey, struct writer *writer,
                          const struct pass_progress *progress, varve_error *err)
{
    varve_error cause = {.status = VARVE_OK};
    if (open_head(survey, writer, &cause) == VARVE_CORRUPT)
        return fail(
            err, VARVE_CORRUPT,
            "%s; that cannot be repaired, since going back to an older generation would revive "
            "deleted documents: restore a backup",
            cause.message);
    TRY(error_copy(err, &cause));
    struct verification verification = {.directory = &writer->volume.directory,
                                        .ring = writer->ring,
                                        .view = writer->head,
                                        .problem = note_problem,
                                        .context = survey,
                                        .progress = *progress,
                                        .model_fault = &survey->model_fault};
    if (verify_view(&verification, &cause) != VARVE_CORRUPT)
        TRY(error_copy(err, &cause));
    TRY(buffer_check(&survey->damaged, err));
    return buffer_check(&survey->faults, err);
}
