#include "io/format/journal/record.h"

#include "io/base/hash.h"

/* The fields before the checksum seed it, so that it covers them too. */
static uint64_t checksum_with(const void *header, struct bytes record)
{
    uint64_t seed = hash_bytes(bytes_at(header, offsetof(struct record_header, checksum)), 0);
    return hash_bytes(bytes_from(record, offsetof(struct record_header, index)), seed);
}

uint64_t record_checksum(struct bytes record)
{
    return checksum_with(record.data, record);
}

varve_status record_finish(struct buffer *record, struct record_header header, varve_error *err)
{
    buffer_zeros(record, round_up(record->size, RECORD_ALIGNMENT) - record->size);
    TRY(buffer_check(record, err));
    memcpy(header.magic, RECORD_MAGIC, sizeof header.magic);
    header.version = FORMAT_VERSION;
    header.size = record->size;
    memcpy(record->data, &header, sizeof header);
    store_u64(record->data + offsetof(struct record_header, checksum),
              record_checksum(buffer_contents(record)));
    return VARVE_OK;
}

varve_status seal_encode(const struct record_header *last, struct buffer *record, varve_error *err)
{
    struct record_header seal = *last;
    seal.kind = RECORD_SEAL;
    seal.offset = last->offset + last->size;
    buffer_zeros(record, sizeof seal);
    return record_finish(record, seal, err);
}

varve_status handover_encode(const struct record_header *last, const struct record_header *first,
                             struct buffer *record, varve_error *err)
{
    struct record_header handover = *first;
    handover.kind = RECORD_HANDOVER;
    handover.journal = last->journal;
    handover.offset = last->offset + last->size;
    buffer_zeros(record, sizeof handover);
    return record_finish(record, handover, err);
}

/* False if there is no room for a record there, or no magic. */
static bool read_header(const struct mapping *journal, uint64_t offset,
                        struct record_header *header)
{
    if (journal->bytes.size - offset < RECORD_ALIGNMENT)
        return false;
    memcpy(header, journal->bytes.data + offset, sizeof *header);
    return memcmp(header->magic, RECORD_MAGIC, sizeof header->magic) == 0;
}

static bool read_good_record(const struct mapping *journal, uint64_t offset,
                             struct record_header *header)
{
    return read_header(journal, offset, header) && header->journal == journal->file.number &&
           header->offset == offset && header->size > 0 && header->size % RECORD_ALIGNMENT == 0 &&
           header->size <= journal->bytes.size - offset &&
           record_checksum(bytes_at(journal->bytes.data + offset, header->size)) ==
               header->checksum;
}

/* Whether the first record would be good with this build's version in place of its own. */
static bool has_damaged_version(const struct mapping *journal, struct record_header first)
{
    if (first.version <= FORMAT_VERSION || first.size < sizeof first ||
        first.size > journal->bytes.size)
        return false;
    first.version = FORMAT_VERSION;
    return checksum_with(&first, bytes_at(journal->bytes.data, first.size)) == first.checksum;
}

static bool is_zeros(struct bytes bytes)
{
    return bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
}

static varve_status follow_records(const struct mapping *journal, struct journal_scan *scan,
                                   varve_error *err)
{
    struct record_header header;
    while (read_good_record(journal, scan->end, &header)) {
        TRY(format_check_version(header.version, journal->path, err));
        if (header.kind == RECORD_HANDOVER)
            scan->successor = header.manifest.file;
        else
            scan->last = header;
        scan->end += header.size;
    }
    return VARVE_OK;
}

/* Whether any good record lies past the end. Also finds out whether the tail is clean. */
static bool finds_later_record(const struct mapping *journal, struct journal_scan *scan)
{
    scan->clean_tail = true;
    for (uint64_t at = scan->end; at < journal->bytes.size; at += RECORD_ALIGNMENT) {
        size_t size = LESSER(journal->bytes.size - at, RECORD_ALIGNMENT);
        if (is_zeros(bytes_at(journal->bytes.data + at, size)))
            continue;
        scan->clean_tail = false;
        struct record_header header;
        if (read_good_record(journal, at, &header))
            return true;
    }
    return false;
}

static varve_status fail_record(const struct mapping *journal, uint64_t offset, varve_error *err)
{
    return fail(err, VARVE_CORRUPT,
                "%s: damaged: the record at offset %" PRIu64 " fails its checks", journal->path,
                offset);
}

varve_status journal_scan(const struct mapping *journal, struct journal_scan *scan,
                          varve_error *err)
{
    *scan = (struct journal_scan){0};
    struct record_header first;
    if (read_header(journal, 0, &first) && !has_damaged_version(journal, first))
        TRY(format_check_version(first.version, journal->path, err));
    TRY(follow_records(journal, scan, err));
    bool damaged = scan->last.size == 0;
    if (!damaged && finds_later_record(journal, scan)) {
        /* A daemon may be appending. It writes in order, so the gap is real only if it is still
         * there. */
        uint64_t end = scan->end;
        TRY(follow_records(journal, scan, err));
        damaged = scan->end == end;
    }
    return damaged ? fail_record(journal, scan->end, err) : VARVE_OK;
}

varve_status journal_follow_to(const struct mapping *journal, uint64_t end,
                               struct record_header *last, varve_error *err)
{
    for (uint64_t at = 0; at < end; at += last->size)
        if (!read_good_record(journal, at, last))
            return fail_record(journal, at, err);
    return VARVE_OK;
}

bool journal_find_last_good(const struct mapping *journal, struct record_header *last)
{
    bool has_found = false;
    for (uint64_t at = 0; at < journal->bytes.size;) {
        struct record_header header;
        bool is_good = read_good_record(journal, at, &header);
        if (is_good && header.kind != RECORD_HANDOVER) {
            *last = header;
            has_found = true;
        }
        at += is_good ? header.size : RECORD_ALIGNMENT;
    }
    return has_found;
}

/* Its number is 0 if there is none. */
static varve_status find_newest(const struct directory *directory, struct file_id *newest,
                                varve_error *err)
{
    SCOPED(buffer) files = {0};
    TRY(directory_files(directory, &files, err));
    *newest = (struct file_id){0, FILE_JOURNAL};
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++)
        if (BUFFER_ITEMS(&files, struct file_id)[i].kind == FILE_JOURNAL)
            *newest = BUFFER_ITEMS(&files, struct file_id)[i];
    return VARVE_OK;
}

varve_status journal_open_newest(const struct directory *directory, struct mapping **journal,
                                 varve_error *err)
{
    struct file_id newest;
    TRY(find_newest(directory, &newest, err));
    if (newest.number > 0)
        return mapping_open(directory, newest, journal, err);
    TRY(directory_check_is_index(directory, err));
    return fail(err, VARVE_CORRUPT, "%s: damaged: its .journal file is missing", directory->path);
}

varve_status journal_check_successor(const struct directory *directory,
                                     const struct journal_scan *scan, varve_error *err)
{
    struct file_id newest = {0};
    if (scan->successor > 0)
        TRY(find_newest(directory, &newest, err));
    if (newest.number >= scan->successor)
        return VARVE_OK;
    return fail(err, VARVE_CORRUPT,
                "%s/%s: missing, but the index needs it; restore it, or remove the file \"%s\" to "
                "accept the loss",
                directory->path, FILE_NAME(((struct file_id){scan->successor, FILE_JOURNAL})),
                RING_FILE);
}
