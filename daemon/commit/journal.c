#include "daemon/commit/journal.h"

#include <errno.h>
#include <fcntl.h>

#include "io/base/clock.h"

/* A quiet index stays small; a busy one begins few journals. */
#define SMALLEST_JOURNAL_BYTES (256 * KIB)
#define LARGEST_JOURNAL_BYTES (8 * MIB)
#define BUSY_JOURNAL_US (60 * US_PER_SECOND)
/* Given up when the disk is full, so that recovery and deletes can begin a journal. */
#define RESERVE_BYTES (2 * SMALLEST_JOURNAL_BYTES)
/* For a seal and a handover. */
#define CLOSING_BYTES (2 * RECORD_ALIGNMENT)
#define SMALL_RECORD_BYTES (4 * RECORD_ALIGNMENT)
#define SMALL_RECORDS_BEFORE_CLEARING 8
#define CLEARED_BYTES (128 * KIB)

varve_status journal_restore_reserve(struct journal *journal, varve_error *err)
{
    if (journal->has_reserve)
        return VARVE_OK;
    AUTO_CLOSE int fd = -1;
    varve_status status =
        volume_ensure(journal->volume, RESERVE_FILE, ACCESS_OWNER_ONLY, RESERVE_BYTES, &fd, err);
    journal->has_reserve = status == VARVE_OK;
    journal->is_short_of_space = status == VARVE_NO_SPACE;
    return status;
}

varve_status journal_start(struct journal *journal, struct volume *volume,
                           const struct record_header *last, varve_error *err)
{
    *journal = (struct journal){.volume = volume,
                                .fd = -1,
                                .previous_fd = -1,
                                .last = *last,
                                .next_generation = last->generation + 1};
    return file_queue_open(volume->ops, &journal->queue, err);
}

static struct file_id journal_file(uint64_t number)
{
    return (struct file_id){number, FILE_JOURNAL};
}

varve_status journal_reopen(struct journal *journal, varve_error *err)
{
    struct file_name name = file_name_of(journal_file(journal->last.journal));
    journal->fd = openat(journal->volume->directory.fd, name.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return volume_check(journal->volume, journal->fd < 0 ? -errno : 0, "open for writing",
                        name.text, err);
}

void journal_clear(struct journal *journal)
{
    if (!journal->volume)
        return;
    close_descriptor(&journal->fd);
    close_descriptor(&journal->previous_fd);
    file_queue_close(TAKE(journal->queue));
    buffer_clear(&journal->files);
}

static varve_status write_durably(struct journal *journal, int fd, const char *name,
                                  const struct buffer *record, uint64_t offset, varve_error *err)
{
    uint64_t started_us = meters_start(journal->meters);
    int result =
        file_perform(journal->queue, file_write_request(fd, buffer_contents(record), offset));
    TRY(volume_check(journal->volume, result, "write", name, err));
    result = file_sync(journal->queue, fd);
    meters_record(journal->meters, EVENT_SYNC, started_us, record->size);
    return volume_check(journal->volume, result, "sync", name, err);
}

static varve_status end_in_doubt(struct journal *journal, const varve_error *cause,
                                 varve_error *err)
{
    close_descriptor(&journal->fd);
    return fail(err, VARVE_UNKNOWN_OUTCOME, "%s; the commit either happened wholly or not at all",
                cause->message);
}

static uint64_t journal_end(const struct journal *journal)
{
    return journal->last.offset + journal->last.size;
}

bool journal_has_room(const struct journal *journal, uint64_t record_bytes)
{
    return !journal_has_ended(journal) &&
           journal_end(journal) + record_bytes + CLOSING_BYTES + journal->promised_bytes <=
               journal->size;
}

/* The first write to an allocated block changes the file's extents, and its sync must write those
 * too. So once small records come in a row, one of them now and then brings zeros for the next. */
static void clear_the_way(struct journal *journal, struct buffer *record)
{
    uint64_t end = journal_end(journal) + record->size;
    journal->small_records = record->size <= SMALL_RECORD_BYTES ? journal->small_records + 1 : 0;
    if (journal->small_records < SMALL_RECORDS_BEFORE_CLEARING || end <= journal->cleared_until ||
        end >= journal->size)
        return;
    journal->cleared_until = LESSER(end + CLEARED_BYTES, journal->size);
    buffer_zeros(record, journal->cleared_until - end);
}

static varve_status append(struct journal *journal, const struct buffer *record, varve_error *err)
{
    struct file_name name = file_name_of(journal_file(journal->last.journal));
    varve_error cause;
    if (write_durably(journal, journal->fd, name.text, record, journal_end(journal), &cause) !=
        VARVE_OK)
        return end_in_doubt(journal, &cause, err);
    memcpy(&journal->last, record->data, sizeof journal->last);
    return VARVE_OK;
}

static void note_file(struct journal *journal, struct file_id file)
{
    files_add(&journal->files, file);
    if (journal->files.failed)
        journal->volume->has_strays = true;
    journal->files.failed = false;
}

varve_status journal_find_strays(struct journal *journal, varve_error *err)
{
    struct volume *volume = journal->volume;
    uint64_t next_number = volume->next_number;
    /* A listing cannot tell a stray from a draft, but any draft begun from now on has a later
     * number. */
    if (volume->draft_files > 0 || !atomic_exchange(&volume->has_strays, false))
        return VARVE_OK;
    SCOPED(buffer) files = {0};
    varve_status status = directory_files(&volume->directory, &files, err);
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++)
        if (BUFFER_ITEMS(&files, struct file_id)[i].number < next_number)
            note_file(journal, BUFFER_ITEMS(&files, struct file_id)[i]);
    if (status != VARVE_OK)
        volume->has_strays = true;
    return status;
}

/* From here on the record may reach the disk, so its generation and its files are taken. */
static void take_on(struct journal *journal, const struct edit *edit)
{
    journal->next_generation++;
    for (size_t i = 0; i < BUFFER_COUNT(&edit->drafts, struct draft *); i++) {
        struct draft *draft = BUFFER_ITEMS(&edit->drafts, struct draft *)[i];
        if (draft->ref.file != 0)
            note_file(journal, artifact_file(&draft->ref));
        draft_keep(draft);
    }
}

static uint64_t next_size(const struct journal *journal)
{
    bool was_busy = journal->begun_us > 0 && monotonic_us() - journal->begun_us < BUSY_JOURNAL_US;
    uint64_t size = was_busy ? journal->size * 2 : journal->size / 2;
    return round_up(GREATER(LESSER(size, LARGEST_JOURNAL_BYTES), SMALLEST_JOURNAL_BYTES),
                    RECORD_ALIGNMENT);
}

/* A journal under its temporary name. */
struct unborn {
    const struct volume *volume;
    int fd;
    uint64_t size;
};

static void unborn_clear(struct unborn *unborn)
{
    if (unborn->fd >= 0)
        volume_unlink(unborn->volume, NEW_JOURNAL_FILE, NULL);
    close_descriptor(&unborn->fd);
}

static varve_status try_unborn(struct journal *journal, struct unborn *unborn,
                               const struct buffer *record, uint64_t size, varve_error *err)
{
    const struct volume *volume = journal->volume;
    close_descriptor(&unborn->fd);
    unborn->size = GREATER(size, record->size + CLOSING_BYTES + journal->promised_bytes);
    TRY(volume_unlink(volume, NEW_JOURNAL_FILE, err));
    TRY(volume_create(volume, NEW_JOURNAL_FILE, ACCESS_READERS_READ, &unborn->fd, err));
    TRY(volume_check(volume, volume->ops->allocate(volume->ops, unborn->fd, unborn->size),
                     "allocate", NEW_JOURNAL_FILE, err));
    return write_durably(journal, unborn->fd, NEW_JOURNAL_FILE, record, 0, err);
}

static varve_status write_unborn(struct journal *journal, struct unborn *unborn,
                                 const struct buffer *record, bool is_essential, varve_error *err)
{
    varve_status status = try_unborn(journal, unborn, record, next_size(journal), err);
    if (status != VARVE_NO_SPACE)
        return status;
    if (is_essential) {
        TRY(volume_unlink(journal->volume, RESERVE_FILE, err));
        journal->has_reserve = false;
        journal->is_short_of_space = true;
    }
    return try_unborn(journal, unborn, record, SMALLEST_JOURNAL_BYTES, err);
}

static varve_status name_unborn(const struct volume *volume, struct file_id file, varve_error *err)
{
    int result =
        volume->ops->rename(volume->ops, volume->directory.fd, NEW_JOURNAL_FILE, FILE_NAME(file));
    TRY(volume_check(volume, result, "rename", NEW_JOURNAL_FILE, err));
    return volume_sync(volume, err);
}

static varve_status begin_journal(struct journal *journal, const struct edit *edit,
                                  struct buffer *record, varve_error *err)
{
    struct file_id file = journal_file(volume_take_number(journal->volume));
    TRY(edit_encode(edit, (struct record_place){file.number, 0, journal->next_generation}, record,
                    err));
    SCOPED(unborn) unborn = {journal->volume, -1, 0};
    TRY(write_unborn(journal, &unborn, record, edit->is_essential, err));

    take_on(journal, edit);
    note_file(journal, file);
    varve_error cause;
    if (name_unborn(journal->volume, file, &cause) != VARVE_OK)
        return end_in_doubt(journal, &cause, err);
    close_descriptor(&journal->previous_fd);
    journal->previous_fd = journal->fd;
    journal->previous_last = journal->last;
    journal->fd = take_descriptor(&unborn.fd);
    journal->size = unborn.size;
    journal->begun_us = monotonic_us();
    journal->cleared_until = 0;
    memcpy(&journal->last, record->data, sizeof journal->last);
    return VARVE_OK;
}

varve_status journal_commit(struct journal *journal, const struct edit *edit, varve_error *err)
{
    /* What the reserve paid for must not be spent on anything but making room. */
    if (!edit->is_essential)
        TRY(journal_restore_reserve(journal, err));
    SCOPED(buffer) record = {0};
    if (!journal_has_ended(journal) && !edit->needs_new_journal) {
        struct record_place place = {journal->last.journal, journal_end(journal),
                                     journal->next_generation};
        TRY(edit_encode(edit, place, &record, err));
        if (journal_has_room(journal, record.size)) {
            take_on(journal, edit);
            clear_the_way(journal, &record);
            return append(journal, &record, err);
        }
    }
    return begin_journal(journal, edit, &record, err);
}

varve_status journal_seal(struct journal *journal, varve_error *err)
{
    if (journal_is_sealed(journal))
        return VARVE_OK;
    SCOPED(buffer) record = {0};
    TRY(seal_encode(&journal->last, &record, err));
    return append(journal, &record, err);
}

void journal_hand_over(struct journal *journal)
{
    AUTO_CLOSE int fd = take_descriptor(&journal->previous_fd);
    const struct record_header *last = &journal->previous_last;
    SCOPED(buffer) record = {0};
    if (fd >= 0 && handover_encode(last, &journal->last, &record, NULL) == VARVE_OK)
        write_durably(journal, fd, "", &record, last->offset + last->size, NULL);
}
