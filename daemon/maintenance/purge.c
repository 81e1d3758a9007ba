#include "daemon/maintenance/purge.h"

#include <inttypes.h>

#include "daemon/maintenance/retire.h"
#include "daemon/maintenance/steering.h"
#include "ipc/pins/scan.h"
#include "libreader/inspect/status.h"

#define RECHECK_US (20 * US_PER_MS)
#define MOST_PINS_NAMED 5

/* A fold of a segment that has since been replaced may be writing its values to a file. */
static void wait_for_folds(struct writer *writer)
{
    LOCKED(&writer->fold_lock);
}

static varve_status leave_journals(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    edit.needs_new_journal = true;
    edit_move_out_of(&edit, EVERY_JOURNAL, 0);
    return writer_publish(writer, &edit, err);
}

static bool share_a_file(const struct buffer *files, const struct buffer *others)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++)
        if (files_contain(others, BUFFER_ITEMS(files, struct file_id)[i].number))
            return true;
    return false;
}

static varve_status try_to_retire(struct writer *writer, const struct buffer *doomed,
                                  bool *are_gone, varve_error *err)
{
    SCOPED(buffer) left = {0};
    TRY(writer_retire(writer, err));
    TRY(writer_list_old_files(writer, &left, err));
    *are_gone = !share_a_file(&left, doomed);
    return VARVE_OK;
}

/* A pin that cannot be resolved holds every file. */
static bool is_in_the_way(const struct writer *writer, const struct view *head,
                          const struct live_pin *pin, const struct buffer *doomed)
{
    SCOPED(buffer) files = {0};
    return pin->generation < head->generation &&
           (pin_add_files(&writer->volume.directory, pin, head, &files, NULL) != VARVE_OK ||
            share_a_file(&files, doomed));
}

/* It succeeds if the last of them has just let go. */
static varve_status fail_if_pinned(struct writer *writer, const struct buffer *doomed,
                                   varve_error *err)
{
    AUTO(view) *head = writer_head(writer);
    SCOPED(buffer) pins = {0};
    SCOPED(buffer) names = {0};
    TRY(pins_scan(&writer->volume.directory, &pins, err));
    unsigned count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct live_pin); i++) {
        const struct live_pin *pin = &BUFFER_ITEMS(&pins, struct live_pin)[i];
        if (is_in_the_way(writer, head, pin, doomed) && count++ < MOST_PINS_NAMED)
            buffer_printf(&names, "%s %s (pid %" PRIu32 ", generation %" PRIu64 ")",
                          count > 1 ? "," : ":", QUOTED(bytes_of(pin->name)), pin->pid,
                          pin->generation);
    }
    if (count == 0)
        return VARVE_OK;
    if (count > MOST_PINS_NAMED)
        buffer_printf(&names, ", and %u more that `varve status` lists", count - MOST_PINS_NAMED);
    struct bytes text = buffer_contents(&names);
    return fail(err, VARVE_TIMEOUT, "%s: not yet erased, because readers pin old files%.*s",
                writer->volume.directory.path, (int)text.size, (const char *)text.data);
}

static varve_status retire_old_files(struct open_request *open, const struct purge_request *request,
                                     varve_error *err)
{
    struct writer *writer = open->writer;
    SCOPED(buffer) doomed = {0};
    TRY(writer_list_old_files(writer, &doomed, err));
    for (uint64_t started_us = monotonic_us();; usleep(RECHECK_US)) {
        bool are_gone = false;
        TRY(try_to_retire(writer, &doomed, &are_gone, err));
        if (are_gone)
            return VARVE_OK;
        if (monotonic_us() - started_us >= request->timeout_us)
            TRY(fail_if_pinned(writer, &doomed, err));
        TRY(ticket_check(writer, &open->ticket, err));
        if (request->keep_waiting)
            TRY(request->keep_waiting(request->rewrite.context, err));
    }
}

/* Only a person may decide that nothing in them is worth saving. */
static varve_status fail_if_set_aside(const struct directory *directory, varve_error *err)
{
    SCOPED(buffer) names = {0};
    TRY(directory_names(directory->fd, directory->path, &names, err));
    EACH_NAME (name, &names)
        if (file_name_is_set_aside(name))
            return fail(err, VARVE_CORRUPT,
                        "%s: not yet erased, because the files that a repair set aside may hold "
                        "deleted documents; remove *" SET_ASIDE_SUFFIX " from the index",
                        directory->path);
    return VARVE_OK;
}

varve_status run_purge(struct writer *writer, const struct purge_request *request, varve_error *err)
{
    SCOPED(open_request) open;
    open_request_start(&open, writer, "purge");
    struct rewrite_request rewrite = request->rewrite;
    rewrite.drops_dead_rows = true;
    rewrite.drops_old_values = true;
    /* What damage leaves erasable is erased. */
    varve_error outcome;
    outcome.status = open_request_rewrite(&open, &rewrite, &outcome);
    if (outcome.status != VARVE_CORRUPT)
        TRY(error_copy(err, &outcome));
    wait_for_folds(writer);
    TRY(leave_journals(writer, err));
    TRY(retire_old_files(&open, request, err));
    /* Otherwise a power cut could bring the files back. */
    TRY(volume_sync(&writer->volume, err));
    TRY(error_copy(err, &outcome));
    return fail_if_set_aside(&writer->volume.directory, err);
}
