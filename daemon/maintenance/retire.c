#include "daemon/maintenance/retire.h"

#include "io/base/clock.h"
#include "io/base/pause.h"
#include "libreader/inspect/status.h"

/* Pins that outlive the last commit are looked at ever more seldom, so an idle daemon sleeps. */
#define SOONEST_RECHECK_US (100 * US_PER_MS)
#define LATEST_RECHECK_US (10 * US_PER_SECOND)

#define RETRY_US (5 * US_PER_SECOND)

/* Remembered from one pass to the next, so that a long-held pin is resolved once. */
struct pinned_generation {
    uint64_t generation;
    struct artifact_ref manifest;
    struct buffer files;
    struct pinned_generation *next;
};

void pinned_generations_free(struct pinned_generation *list)
{
    while (list) {
        struct pinned_generation *next = list->next;
        buffer_clear(&list->files);
        free(list);
        list = next;
    }
}

DEFINE_AUTO(pinned_generation, pinned_generations_free)

static void remove_files(struct buffer *files, const struct buffer *others)
{
    struct file_id *items = BUFFER_ITEMS(files, struct file_id);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++)
        if (!files_contain(others, items[i].number))
            items[kept++] = items[i];
    files->size = kept * sizeof *items;
}

static struct pinned_generation **link_to(struct pinned_generation **link,
                                          const struct live_pin *pin)
{
    while (*link && ((*link)->generation != pin->generation ||
                     !artifact_ref_equal(&(*link)->manifest, &pin->manifest)))
        link = &(*link)->next;
    return link;
}

/* Moves the pin's generation from `known` to the writer's list, or resolves it. NULL if it cannot.
 */
static const struct pinned_generation *resolve(struct writer *writer,
                                               struct pinned_generation **known,
                                               const struct live_pin *pin, const struct view *head)
{
    struct pinned_generation **place = link_to(&writer->pinned, pin);
    struct pinned_generation **before = link_to(known, pin);
    if (!*place && *before) {
        *place = *before;
        *before = TAKE((*place)->next);
    }
    if (*place)
        return *place;
    AUTO(pinned_generation) *fresh = calloc(1, sizeof *fresh);
    if (!fresh ||
        pin_add_files(&writer->volume.directory, pin, head, &fresh->files, NULL) != VARVE_OK)
        return NULL;
    fresh->generation = pin->generation;
    fresh->manifest = pin->manifest;
    *place = TAKE(fresh);
    return *place;
}

/* A file that the head does not name is named by no later generation, so only older pins count. One
 * that cannot be resolved may need any file. */
static varve_status spare_pinned_files(struct writer *writer, const struct view *head,
                                       struct buffer *files, varve_error *err)
{
    SCOPED(buffer) pins = {0};
    uint64_t started_us = meters_start(writer->settings.meters);
    TRY(pins_scan(&writer->volume.directory, &pins, err));
    AUTO(pinned_generation) *known = TAKE(writer->pinned);
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct live_pin); i++) {
        const struct live_pin *pin = &BUFFER_ITEMS(&pins, struct live_pin)[i];
        if (pin->generation >= head->generation)
            continue;
        const struct pinned_generation *pinned = resolve(writer, &known, pin, head);
        if (pinned)
            remove_files(files, &pinned->files);
        else
            files->size = 0;
    }
    meters_record(writer->settings.meters, EVENT_PINS, started_us,
                  BUFFER_COUNT(&pins, struct live_pin));
    return VARVE_OK;
}

static void schedule(struct writer *writer, uint64_t at_us)
{
    LOCKED(&writer->state_lock);
    writer->upkeep.retire_at_us = at_us;
}

static void schedule_recheck(struct writer *writer)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    uint64_t now_us = monotonic_us();
    uint64_t wait_us = now_us - upkeep->changed_us;
    wait_us = LESSER(GREATER(wait_us, SOONEST_RECHECK_US), LATEST_RECHECK_US);
    upkeep->retire_at_us = LESSER(upkeep->retire_at_us, now_us + wait_us);
}

/* The caller holds `publish_lock`. */
static varve_status list_old_files(const struct writer *writer, struct buffer *files,
                                   varve_error *err)
{
    SCOPED(buffer) named = {0};
    view_add_files(writer->head, &named);
    TRY(buffer_check(&named, err));
    buffer_append(files, writer->journal.files.data, writer->journal.files.size);
    remove_files(files, &named);
    return buffer_check(files, err);
}

varve_status writer_list_old_files(struct writer *writer, struct buffer *files, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    return list_old_files(writer, files, err);
}

static varve_status list_unnamed_files(struct writer *writer, struct view **head,
                                       struct buffer *files, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    if (journal_has_ended(&writer->journal))
        TRY(writer_seal(writer, err));
    schedule(writer, NEVER);
    TRY(journal_find_strays(&writer->journal, err));
    *head = writer_head(writer);
    return list_old_files(writer, files, err);
}

static varve_status seal(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    return writer_seal(writer, err);
}

static varve_status unlink_files(struct writer *writer, const struct buffer *files,
                                 varve_error *err)
{
    uint64_t started_us = meters_start(writer->settings.meters);
    TRY(seal(writer, err));
    pause_at(PAUSE_RETIREMENT_CHOSEN);
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++)
        TRY(volume_unlink(&writer->volume, FILE_NAME(BUFFER_ITEMS(files, struct file_id)[i]), err));
    meters_record(writer->settings.meters, EVENT_RETIRE, started_us,
                  BUFFER_COUNT(files, struct file_id));
    LOCKED(&writer->publish_lock);
    remove_files(&writer->journal.files, files);
    return VARVE_OK;
}

static varve_status retire(struct writer *writer, bool *files_remain, varve_error *err)
{
    AUTO(view) *head = NULL;
    SCOPED(buffer) files = {0};
    TRY(list_unnamed_files(writer, &head, &files, err));
    size_t unnamed_size = files.size;
    if (files.size > 0)
        TRY(spare_pinned_files(writer, head, &files, err));
    if (files.size > 0)
        TRY(unlink_files(writer, &files, err));
    *files_remain = files.size < unnamed_size || writer->volume.has_strays;
    return VARVE_OK;
}

varve_status writer_retire(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->retire_lock);
    bool files_remain = false;
    varve_status status = retire(writer, &files_remain, err);
    if (status != VARVE_OK)
        schedule(writer, monotonic_us() + RETRY_US);
    else if (files_remain)
        schedule_recheck(writer);
    return status;
}
