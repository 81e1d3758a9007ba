/* The target `journal`. An input gives a small index's ring, one reader's pins, and the headers of
 * its journal's records. Readers, recovery, retirement and repair then meet those files. If the
 * writer takes a commit, readers must find it. */
#include "daemon/maintenance/retire.h"
#include "daemon/repair/repair.h"
#include "io/format/journal/record.h"
#include "ipc/pins/pins.h"
#include "tests/fuzz/sample.h"

#define MOST_RECORDS 16
#define GIVEN_PINS 2
#define RING_HEADER_BYTES offsetof(struct ring_file, more_reserved)

enum {
    HAS_RING = 1,
    HAS_TRUE_STAMP = 2,
    HAS_LIVE_PINS = 4,
    /* No zeros follow the records, and `cut_bytes` are missing from them. */
    IS_CUT = 8,
    IS_REPAIRED = 16,
    /* The head word and its entry get the checks that fit them. */
    HAS_TRUE_CHECKS = 32,
};

/* Any number of struct given_record follow it. */
struct given_files {
    uint16_t flags;
    uint16_t cut_bytes;
    uint32_t pid;
    char name[16];
    uint8_t ring_header[RING_HEADER_BYTES];
    uint64_t sequence;
    struct announcement head;
    uint64_t checksum;
    uint8_t pins[GIVEN_PINS * sizeof(struct pin_entry)];
};

enum {
    HAS_TRUE_PLACE = 1,
    HAS_TRUE_CHECKSUM = 2,
};

struct given_record {
    uint16_t flags;
    /* The block of the original journal that gives the rest of it. */
    uint16_t source;
    /* One byte of that is changed. */
    uint16_t damage_at;
    uint16_t damage;
    struct record_header header;
};

static void write_records(struct cursor *in, struct buffer *out)
{
    const struct buffer *original = &small_index()->records;
    uint16_t flags[MOST_RECORDS];
    size_t count = 0;
    for (; count < MOST_RECORDS && cursor_left(in) >= sizeof(struct given_record); count++) {
        struct given_record given;
        cursor_copy(in, &given, sizeof given);
        flags[count] = given.flags;
        if (given.flags & HAS_TRUE_PLACE)
            given.header.offset = out->size;
        buffer_append(out, original->data + given.source * RECORD_ALIGNMENT % original->size,
                      RECORD_ALIGNMENT);
        uint8_t *record = out->data + count * RECORD_ALIGNMENT;
        memcpy(record, &given.header, sizeof given.header);
        record[given.damage_at % RECORD_ALIGNMENT] ^= (uint8_t)given.damage;
    }
    /* From the end, since a record may reach over those after it. */
    while (count-- > 0) {
        uint8_t *record = out->data + count * RECORD_ALIGNMENT;
        uint64_t size = load_u64(record + offsetof(struct record_header, size));
        if ((flags[count] & HAS_TRUE_CHECKSUM) && size >= sizeof(struct record_header) &&
            size <= out->size - count * RECORD_ALIGNMENT)
            store_u64(record + offsetof(struct record_header, checksum),
                      record_checksum(bytes_at(record, size)));
    }
}

static void write_ring(const struct directory *directory, const struct given_files *given)
{
    static struct ring_file file;
    memcpy(&file, &small_index()->ring, sizeof file);
    memcpy(&file, given->ring_header, sizeof given->ring_header);
    struct ring_entry *entry = &file.entries[given->head.generation % RING_ENTRIES];
    entry->sequence = given->sequence;
    memcpy(entry->words, &given->head, sizeof given->head);
    entry->checksum = given->checksum;
    if (given->flags & HAS_TRUE_CHECKS) {
        file.head = ring_head_word(given->head.generation);
        entry->checksum = ring_entry_checksum(&file.index, &given->head);
    }
    /* The stamp depends on the file, which keeps its inode when it is written again. */
    write_file(directory->fd, RING_FILE, bytes_of(""), sizeof file);
    SCOPED(ring) ring = {0};
    SUCCEED(ring_open(&ring, directory, &last_error));
    if (given->flags & HAS_TRUE_STAMP)
        file.stamp = ring.stamp;
    write_file(directory->fd, RING_FILE, bytes_at(&file, sizeof file), sizeof file);
}

/* The slot is alive for as long as the descriptor is open. */
static int hold_pins(const struct directory *directory, const struct given_files *given)
{
    struct pin_slot slot = {.pid = given->pid};
    memcpy(slot.name, given->name, sizeof given->name);
    memcpy(slot.entries, given->pins, sizeof given->pins);
    write_file(directory->fd, PINS_FILE, bytes_at(&slot, sizeof slot), PINS_FILE_BYTES);
    int fd = openat(directory->fd, PINS_FILE, O_RDWR | O_CLOEXEC);
    struct flock lock = pin_slot_lock(0, F_WRLCK);
    INSIST(fcntl(fd, F_OFD_SETLK, &lock) == 0, "cannot lock a slot");
    return fd;
}

static varve_status read_index(const struct fixture *fixture, const char *key)
{
    varve_reader *reader = NULL;
    varve_snapshot *snapshot = NULL;
    AUTO_FREE char *status_json = NULL;
    AUTO_FREE char *document = NULL;
    TRY(varve_reader_open(fixture->path, NULL, &reader, &last_error));
    varve_reader_wait(reader, 2, 0, &(varve_generation){.size = sizeof(varve_generation)}, NULL);
    varve_status status = varve_reader_snapshot(reader, &snapshot, &last_error);
    if (status == VARVE_OK)
        status = varve_snapshot_status(snapshot, &status_json, &last_error);
    if (status == VARVE_OK) {
        insist_on_json(bytes_of(status_json));
        status = varve_snapshot_get(snapshot, key, strlen(key), &document, &last_error);
    }
    varve_snapshot_release(snapshot);
    varve_reader_close(reader);
    return status;
}

static varve_status write_index(struct fixture *fixture)
{
    TRY(fixture_try_open(fixture));
    struct transaction *transaction = begin(fixture);
    varve_status status = try_stage(transaction, "{\"upsert\":{\"id\":\"new\"}}");
    if (status != VARVE_OK) {
        transaction_free(transaction);
        return status;
    }
    TRY(try_commit(transaction));
    SUCCEED(read_index(fixture, "new"));
    TRY(writer_retire(fixture->writer, &last_error));
    fixture_close_writer(fixture);
    SUCCEED(fixture_try_open(fixture));
    SUCCEED(read_index(fixture, "new"));
    return VARVE_OK;
}

/* Readers go by a ring that passes its checks, and a repair does not compare that with the journal.
 */
static void repair(struct fixture *fixture, bool has_forged_ring)
{
    SCOPED(buffer) report = {0};
    if (index_repair(&fixture->root, INDEX_NAME, &fixture->settings, &(struct pass_progress){0},
                     &report, &last_error) != VARVE_OK)
        return;
    insist_on_json(buffer_contents(&report));
    if (!has_forged_ring)
        SUCCEED(varve_verify(fixture->path, NULL, &last_error));
}

static bool run_journal(struct bytes input)
{
    struct cursor in = cursor_over(input);
    struct given_files given;
    cursor_copy(&in, &given, sizeof given);
    if (in.failed)
        return false;
    SCOPED(buffer) records = {0};
    write_records(&in, &records);
    size_t size = small_index()->journal_bytes;
    if (given.flags & IS_CUT) {
        records.size -= LESSER(records.size, given.cut_bytes);
        size = records.size;
    }
    SCOPED(fixture) fixture;
    AUTO_CLOSE int fd = small_index_place(&fixture, buffer_contents(&records), size);
    struct directory directory = {.fd = fd, .path = fixture.path};
    if (given.flags & HAS_RING)
        write_ring(&directory, &given);
    AUTO_CLOSE int pins = given.flags & HAS_LIVE_PINS ? hold_pins(&directory, &given) : -1;

    bool is_sound = read_index(&fixture, "k1") == VARVE_OK;
    is_sound &= varve_verify(fixture.path, NULL, &last_error) == VARVE_OK;
    if (given.flags & IS_REPAIRED)
        repair(&fixture, given.flags & HAS_TRUE_CHECKS);
    return write_index(&fixture) == VARVE_OK && is_sound;
}

static void give_seed(uint16_t flags, seed_taker *take)
{
    const struct small_index *small = small_index();
    struct ring ring = {.file = (struct ring_file *)&small->ring};
    struct given_files given = {.flags = flags, .pid = 1, .name = "reader"};
    struct announcement old;
    INSIST(ring_read(&ring, ring_file_head(ring.file), &given.head) && ring_read(&ring, 2, &old),
           "the ring lacks a generation");
    given.checksum = ring_entry_checksum(&ring.file->index, &given.head);
    memcpy(given.ring_header, ring.file, sizeof given.ring_header);
    store_u64(given.ring_header + offsetof(struct ring_file, stamp), NO_STAMP);
    struct pin_entry pin = {.generation = old.generation,
                            .file = old.manifest.file,
                            .checksum = old.manifest.checksum,
                            .offset = (uint32_t)old.manifest.offset,
                            .size = (uint32_t)old.manifest.size,
                            .refs = 1};
    memcpy(given.pins, &pin, sizeof pin);
    SCOPED(buffer) seed = {0};
    BUFFER_PUSH(&seed, given);
    for (size_t at = 0; at < small->records.size; at += RECORD_ALIGNMENT) {
        struct given_record record = {.flags = HAS_TRUE_PLACE | HAS_TRUE_CHECKSUM,
                                      .source = (uint16_t)(at / RECORD_ALIGNMENT)};
        memcpy(&record.header, small->records.data + at, sizeof record.header);
        BUFFER_PUSH(&seed, record);
    }
    take(buffer_contents(&seed));
}

static void give_seeds(seed_taker *take)
{
    give_seed(0, take);
    give_seed(HAS_RING | IS_CUT, take);
    give_seed(HAS_RING | HAS_TRUE_STAMP | HAS_LIVE_PINS | HAS_TRUE_CHECKS, take);
    give_seed(HAS_RING | HAS_TRUE_STAMP | HAS_LIVE_PINS | IS_REPAIRED, take);
}

const struct target journal_target = {"journal", give_seeds, run_journal};
