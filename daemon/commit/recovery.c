/* Opens an index for writing, whatever state a crash left it in, and closes it again. Recovery
 * reads only the newest journal, and removes nothing: stray files are left to retirement. */
#include "daemon/commit/recovery.h"

#include "daemon/maintenance/retire.h"
#include "io/base/clock.h"
#include "ipc/pins/pins.h"
#include "ipc/ring/publish.h"
#include "libreader/view/columns.h"
#include "libreader/view/head.h"

static varve_status open_shared_files(struct writer *writer, varve_error *err)
{
    TRY(directory_check_is_index(&writer->volume.directory, err));
    TRY(volume_lock(&writer->volume, LOCK_FILE, &writer->lock_fd, err));
    AUTO_CLOSE int pins = -1;
    TRY(volume_ensure(&writer->volume, PINS_FILE, ACCESS_GROUP_WRITES, PINS_FILE_BYTES, &pins,
                      err));
    return ring_open_for_writing(&writer->ring, &writer->volume, err);
}

static varve_status list_files(struct writer *writer, varve_error *err)
{
    struct buffer *files = &writer->journal.files;
    TRY(directory_files(&writer->volume.directory, files, err));
    uint64_t next = writer->head->next_number;
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++)
        next = GREATER(next, BUFFER_ITEMS(files, struct file_id)[i].number + 1);
    writer->volume.next_number = next;
    return volume_unlink(&writer->volume, NEW_JOURNAL_FILE, err);
}

/* After a failed sync the page cache shows bytes that the disk lacks, so the last record is not
 * relied on where it lies. */
static varve_status copy_last_record(struct writer *writer, varve_error *err)
{
    const struct record_header *last = &writer->journal.last;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit_move_out_of(&edit, last->journal, last->offset);
    edit.is_essential = true;
    edit.needs_new_journal = true;
    return writer_publish(writer, &edit, err);
}

static bool has_trusted_ring(const struct writer *writer)
{
    struct announcement head;
    return ring_read_head(&writer->ring, &head) && !ring_is_dropped(&writer->ring) &&
           index_id_equal(&writer->ring.file->index, &writer->volume.directory.id);
}

varve_status writer_take_head(struct writer *writer, const struct record_header *last,
                              varve_error *err)
{
    const struct directory *directory = &writer->volume.directory;
    TRY(journal_start(&writer->journal, &writer->volume, last, err));
    writer->journal.meters = writer->settings.meters;
    TRY(list_files(writer, err));
    writer->upkeep.is_paused = directory_has(directory, PAUSED_FILE);
    writer->upkeep.changed_us = monotonic_us();
    writer->upkeep.expire_at_us = view_has_soft_deletes(writer->head) ? 0 : NEVER;
    struct announcement head = announcement_of(writer->head);
    if (!has_trusted_ring(writer))
        ring_stamp(&writer->ring, &directory->id, &head);
    /* The last daemon may have died between its stamp and its tick. A reader that is still going by
     * the journal must start again before any record is written. */
    ring_tick(&writer->ring);
    return VARVE_OK;
}

static varve_status recover(struct writer *writer, varve_error *err)
{
    struct directory *directory = &writer->volume.directory;
    AUTO(mapping) *newest = NULL;
    struct journal_scan scan;
    TRY(head_scan_journal(directory, &writer->ring, &newest, &scan, err));
    TRY(view_open(directory, scan.last.generation, &scan.last.manifest, NULL, &writer->head, err));

    /* With no trusted ring, no daemon has written here since the machine started, so the page
     * cache shows what the disk has. With one, it says whether the seal's own sync succeeded. */
    bool has_rebooted = !has_trusted_ring(writer) && writer->ring.stamp != NO_STAMP;
    bool seal_was_synced =
        has_rebooted || atomic_load(&writer->ring.file->sealed) == scan.last.generation;
    bool was_announced = ring_file_head(writer->ring.file) == scan.last.generation;
    bool last_was_synced = seal_was_synced || (scan.last.kind != RECORD_SEAL && was_announced);
    TRY(writer_take_head(writer, &scan.last, err));
    /* Its loss has been accepted, and the next journal must stand in for it. */
    if (scan.successor >= writer->volume.next_number)
        writer->volume.next_number = scan.successor + 1;
    bool is_in_doubt = scan.last.kind != RECORD_SEAL || !scan.clean_tail || !seal_was_synced;
    /* One that cannot be continued is still handed over, unless the disk may lack its last record:
     * a good record behind a bad one would look like damage. */
    bool takes_handover = last_was_synced && scan.end + RECORD_ALIGNMENT <= newest->bytes.size;
    if (scan.successor == 0 && (takes_handover || !is_in_doubt))
        TRY(journal_reopen(&writer->journal, err));
    if (scan.successor > 0 || is_in_doubt)
        return copy_last_record(writer, err);
    ring_flag_sealed(&writer->ring, true);
    writer->journal.size = newest->bytes.size;
    return VARVE_OK;
}

void writer_free(struct writer *writer)
{
    pinned_generations_free(writer->pinned);
    buffer_clear(&writer->upkeep.claimed);
    buffer_clear(&writer->upkeep.setbacks);
    view_unref(writer->head);
    journal_clear(&writer->journal);
    ring_clear(&writer->ring);
    close_descriptor(&writer->lock_fd);
    directory_clear(&writer->volume.directory);
    free(writer);
}

varve_status writer_lock(int root, const char *name, const char *path,
                         const struct writer_settings *settings, struct writer **out,
                         varve_error *err)
{
    struct writer *writer = malloc(sizeof *writer);
    if (!writer)
        return fail_memory(err);
    *writer = (struct writer){
        .settings = *settings,
        .volume.ops = settings->ops,
        .lock_fd = -1,
        .publish_lock = PTHREAD_MUTEX_INITIALIZER,
        .state_lock = PTHREAD_MUTEX_INITIALIZER,
        .state_changed = PTHREAD_COND_INITIALIZER,
        .fold_lock = PTHREAD_MUTEX_INITIALIZER,
        .expiry_lock = PTHREAD_MUTEX_INITIALIZER,
        .retire_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    varve_status status = directory_open(&writer->volume.directory, root, name, path, err);
    if (status == VARVE_OK)
        status = open_shared_files(writer, err);

    if (status == VARVE_OK)
        *out = writer;
    else
        writer_free(writer);
    return status;
}

varve_status writer_open(int root, const char *name, const char *path,
                         const struct writer_settings *settings, struct writer **out,
                         varve_error *err)
{
    struct writer *writer = NULL;
    TRY(writer_lock(root, name, path, settings, &writer, err));
    varve_status status = recover(writer, err);
    if (status == VARVE_OK)
        *out = writer;
    else
        writer_free(writer);
    return status;
}

bool writer_is_undisturbed(struct writer *writer)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    if (!view_is_in_place(head, &writer->volume.directory) ||
        !ring_is_in_place(&writer->ring, &writer->volume.directory))
        return false;
    if (journal_has_ended(&writer->journal))
        return true;
    const struct record_header *last = &writer->journal.last;
    return memcmp(head->manifest.mapping->bytes.data + last->offset, last, sizeof *last) == 0;
}

void writer_close(struct writer *writer)
{
    if (!writer)
        return;
    /* Without a seal, the next daemon merely has a record to copy. */
    if (writer_is_undisturbed(writer)) {
        LOCKED(&writer->publish_lock);
        writer_seal(writer, NULL);
    }
    writer_free(writer);
}
