/* Each kind of artifact, harmed in each way. A repair either loses just the documents that it
 * reports, or refuses and changes nothing. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "daemon/maintenance/folds.h"
#include "daemon/maintenance/retire.h"
#include "daemon/repair/repair.h"
#include "io/base/hash.h"
#include "libreader/view/columns.h"
#include "tests/support/table.h"

#define LARGE_ROWS 2400
#define KEYS 2500

enum part {
    OWN_FILE,
    IN_JOURNAL,
    WHOLE_MASK,
    MASK_OVERLAY,
    COLUMN_OVERLAY,
    FOLDED_COLUMN,
    SOFT_DELETES,
    LAYERS,
    MANIFEST,
    SCHEMA,
    DEAD_RECORD,
    SEAL,
    PART_COUNT
};

enum harm {
    FLIP,
    CUT,
    REMOVE,
    HARM_COUNT
};

enum setting {
    DAEMON_DOWN,
    DAEMON_UP,
    NO_RING,
    SETTING_COUNT
};

struct place {
    struct file_id file;
    uint64_t offset;
    uint64_t size;
    /* The segment that it belongs to, unless 0. */
    uint64_t segment;
};

/* Built once; each case harms a copy. */
static struct fixture original;
static struct table whole_table;
static struct place places[PART_COUNT];
static uint64_t segment_of[KEYS];
static uint64_t generation;
static uint64_t random_state;

static void delete_every(uint32_t step, uint32_t first, uint32_t end, const char *verb)
{
    struct transaction *transaction = begin(&original);
    for (uint32_t key = first; key < end; key += step)
        if (whole_table.rows[key].exists)
            table_delete(&whole_table, transaction, key, verb);
    MUST(try_commit(transaction));
}

static void set_prices(uint32_t first, uint32_t end)
{
    struct transaction *transaction = begin(&original);
    for (uint32_t key = first; key < end; key++)
        if (whole_table.rows[key].exists && !whole_table.rows[key].is_soft_deleted)
            table_set(&whole_table, transaction, key, PRICE, random_cell(&random_state, PRICE));
    MUST(try_commit(transaction));
}

/* A dead row that does not compress earns it a file of its own. */
static void commit_large_segment(void)
{
    struct transaction *transaction = begin(&original);
    for (uint32_t key = 0; key < LARGE_ROWS; key++)
        table_upsert_random(&whole_table, transaction, key, &random_state);
    SCOPED(buffer) ballast = {0};
    buffer_text(&ballast, "{\"add\":{\"id\":\"ballast\",\"bytes\":\"");
    while (ballast.size < 2 * OUTPUT_CHUNK_BYTES)
        buffer_printf(&ballast, "%" PRIx64, random_next(&random_state));
    buffer_append(&ballast, "\"}}", sizeof "\"}}");
    MUST(try_stage(transaction, (const char *)ballast.data));
    MUST(try_commit(transaction));
    apply(&original, "{\"delete\":\"ballast\"}");
}

/* As a failed sync does. */
static void begin_a_journal(void)
{
    close_descriptor(&original.writer->journal.fd);
    MUST(writer_settle(original.writer, &last_error));
}

/* Three segments, each replacing documents of those before, with layers in two journals. */
static void write_history(void)
{
    fixture_create_with(&original, unsynced_ops(), table_schema);
    commit_large_segment();
    table_commit_upserts(&whole_table, &original, LARGE_ROWS - 20, LARGE_ROWS + 50, &random_state);
    for (uint32_t round = 0; round < 10; round++)
        delete_every(20, round, LARGE_ROWS, "delete");
    for (uint32_t round = 0; round < 4; round++)
        set_prices(round * 500, round * 500 + 700);
    MUST(run_folds(original.writer, FOLD_AT_LIMITS, &last_error));
    begin_a_journal();
    table_commit_upserts(&whole_table, &original, LARGE_ROWS + 40, KEYS, &random_state);
    delete_every(7, 0, LARGE_ROWS, "soft_delete");
    set_prices(10, 20);
    delete_every(500, 11, LARGE_ROWS, "delete");
    delete_every(1, KEYS - 5, KEYS, "delete");
}

static struct place place_of(const struct artifact *artifact, const struct segment_state *state)
{
    return (struct place){artifact->mapping->file, artifact->ref.offset, artifact->ref.size,
                          state ? state->entry.id : 0};
}

static void find_places(const struct view *head)
{
    const struct segment_state *large = head->segments[0];
    const struct column_stack *prices = &large->columns[0];
    const struct column_stack *soft = segment_state_stack(large, SOFT_DELETE_FIELD);
    ck_assert(large->segment->artifact.ref.offset == 0);
    ck_assert(large->masks[0].mask.live && large->mask_count > 1);
    ck_assert(prices->folded && prices->overlay_count > 0);
    places[OWN_FILE] = place_of(&large->segment->artifact, large);
    places[IN_JOURNAL] = place_of(&head->segments[1]->segment->artifact, head->segments[1]);
    places[WHOLE_MASK] = place_of(&large->masks[0].artifact, large);
    places[MASK_OVERLAY] = place_of(&large->masks[1].artifact, large);
    places[COLUMN_OVERLAY] = place_of(&prices->overlays[0]->artifact, large);
    places[FOLDED_COLUMN] = place_of(&prices->folded->artifact, large);
    places[SOFT_DELETES] = place_of(&soft->overlays[0]->artifact, large);
    places[LAYERS] = place_of(&head->segments[2]->layers, head->segments[2]);
    places[MANIFEST] = place_of(&head->manifest, NULL);
    places[SCHEMA] = place_of(&head->schema_artifact, NULL);
    /* The first record of all, and the page after the last commit. */
    places[DEAD_RECORD] = (struct place){places[IN_JOURNAL].file, 0, RECORD_ALIGNMENT, 0};
    uint64_t end = round_up(places[MANIFEST].offset + places[MANIFEST].size, RECORD_ALIGNMENT);
    places[SEAL] = (struct place){places[MANIFEST].file, end, sizeof(struct record_header), 0};
    ck_assert(places[IN_JOURNAL].file.number < places[MANIFEST].file.number);
}

struct key_name {
    char text[16];
};

static struct key_name name_of(uint32_t key)
{
    struct key_name name;
    snprintf(name.text, sizeof name.text, "k%04u", key);
    return name;
}

static void build_original(void)
{
    random_state = seed_for(0);
    write_history();
    const struct view *head = original.writer->head;
    find_places(head);
    generation = head->generation;
    for (uint32_t key = 0; key < KEYS; key++) {
        struct key_name name = name_of(key);
        uint64_t hash = key_hash(&original.writer->volume.directory.id, bytes_of(name.text));
        struct live_key found;
        MUST(view_find_key(head, bytes_of(name.text), hash, &found, &last_error));
        segment_of[key] = found.state ? found.state->entry.id : 0;
    }
    fixture_close_writer(&original);
}

static void clear_original(void)
{
    fixture_clear(&original);
}

/* False if there is no such file. */
static bool read_file(int directory, const char *name, struct buffer *bytes)
{
    AUTO_CLOSE int fd = openat(directory, name, O_RDONLY);
    struct stat info;
    if (fstat(fd, &info) < 0)
        return false;
    ck_assert(read(fd, buffer_reserve(bytes, info.st_size + 1), info.st_size) == info.st_size);
    bytes->size += info.st_size;
    return true;
}

/* It has been opened once, so its ring is trusted. */
static int copy_original(struct fixture *copy)
{
    fixture_start(copy, unsynced_ops());
    ck_assert(mkdir(copy->path, 0755) == 0);
    AUTO_CLOSE int from = open(original.path, O_RDONLY | O_DIRECTORY);
    int to = open(copy->path, O_RDONLY | O_DIRECTORY);
    SCOPED(buffer) names = {0};
    MUST(directory_names(from, original.path, &names, &last_error));
    EACH_NAME (name, &names) {
        SCOPED(buffer) bytes = {0};
        if (!file_name_parse(name, &(struct file_id){0}) || !read_file(from, name, &bytes))
            continue;
        AUTO_CLOSE int fd = openat(to, name, O_WRONLY | O_CREAT, 0644);
        ck_assert(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
    }
    MUST(fixture_try_open(copy));
    ck_assert_uint_eq(copy->writer->head->generation, generation);
    return to;
}

static void do_harm(int directory, const struct place *place, enum harm harm)
{
    AUTO_CLOSE int fd = openat(directory, FILE_NAME(place->file), O_RDWR);
    off_t at = (off_t)(place->offset + random_below(&random_state, (uint32_t)place->size));
    uint8_t byte = 0;
    ck_assert(pread(fd, &byte, 1, at) == 1);
    byte ^= 1 << random_below(&random_state, 8);
    if (harm == FLIP)
        ck_assert(pwrite(fd, &byte, 1, at) == 1);
    else if (harm == CUT)
        ck_assert(ftruncate(fd, at) == 0);
    else
        ck_assert(unlinkat(directory, FILE_NAME(place->file), 0) == 0);
}

/* Of the names and bytes of every file that holds data. */
static uint64_t fingerprint(int directory)
{
    SCOPED(buffer) names = {0};
    MUST(directory_names(directory, "", &names, &last_error));
    uint64_t sum = 0;
    EACH_NAME (name, &names) {
        SCOPED(buffer) bytes = {0};
        buffer_text(&bytes, name);
        if (strchr(name, '.') && read_file(directory, name, &bytes))
            sum += hash_bytes(buffer_contents(&bytes), 0);
    }
    return sum;
}

/* Takes its documents out of the table, and returns its segment. */
static uint64_t check_loss(const struct json *loss, int directory, struct table *table)
{
    char text[64] = "";
    struct bytes id = json_member_text(loss, "segment");
    uint64_t segment = strtoull(memcpy(text, id.data, id.size), NULL, 10);
    SCOPED(buffer) expected = {0};
    uint64_t count = 0;
    for (uint32_t key = 0; key < KEYS; key++) {
        if (segment_of[key] != segment)
            continue;
        table->rows[key] = (struct table_row){0};
        buffer_printf(&expected, "\"%s\"\n", name_of(key).text);
        count++;
    }
    ck_assert_uint_eq(json_member_u64(loss, "documents"), count);
    struct bytes name = json_member_text(loss, "keys_file");
    if (name.size == 0)
        return segment;
    SCOPED(buffer) found = {0};
    snprintf(text, sizeof text, "%.*s", (int)name.size, (const char *)name.data);
    ck_assert(read_file(directory, text, &found));
    ck_assert(bytes_equal(buffer_contents(&found), buffer_contents(&expected)));
    return segment;
}

/* One flipped bit costs its own segment and no other. It hides the keys only if it may lie in them,
 * or in what says which are live. */
static void check_least_loss(const struct json *lost, enum part part, uint64_t segment)
{
    ck_assert_uint_eq(lost->count, places[part].segment != 0);
    ck_assert_uint_eq(segment, places[part].segment);
    if (part == COLUMN_OVERLAY || part == FOLDED_COLUMN || part == SOFT_DELETES)
        ck_assert_msg(json_member(lost->first, "keys_file"), "part %d has no keys", part);
}

static void check_survivors(struct fixture *copy, int directory, const struct buffer *report,
                            enum part part, enum harm harm)
{
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    MUST(json_parse(parser, buffer_contents(report), &json, &last_error));
    static struct table table;
    table = whole_table;
    uint64_t segment = 0;
    JSON_EACH (loss, json_member(json, "lost"))
        segment = check_loss(loss, directory, &table);
    if (harm == FLIP)
        check_least_loss(json_member(json, "lost"), part, segment);
    MUST(varve_verify(copy->path, NULL, &last_error));
    MUST(fixture_try_open(copy));
    table_commit_upserts(&table, copy, 0, 2, &random_state);
    MUST(writer_retire(copy->writer, &last_error));
    varve_snapshot *snapshot = take_snapshot(copy);
    table_check_documents(&table, snapshot);
    table_check_search(&table, snapshot, &random_state);
    varve_snapshot_release(snapshot);
}

static void check_set_aside(int directory, struct file_id file, const struct buffer *damaged)
{
    char name[64];
    snprintf(name, sizeof name, "%s" SET_ASIDE_SUFFIX, FILE_NAME(file));
    SCOPED(buffer) found = {0};
    ck_assert_msg(read_file(directory, name, &found), "there is no %s", name);
    ck_assert(bytes_equal(buffer_contents(&found), buffer_contents(damaged)));
}

static void run_case(enum part part, enum harm harm, enum setting setting)
{
    const struct place *place = &places[part];
    bool takes_the_end = harm != FLIP && place->file.number == places[MANIFEST].file.number;
    bool spares_the_last_commit = part == SEAL && harm != REMOVE;
    /* Without a ring, nothing says that the newest journal once went further. */
    if (setting == NO_RING && takes_the_end && !spares_the_last_commit)
        return;
    SCOPED(fixture) copy;
    AUTO_CLOSE int directory = copy_original(&copy);
    if (setting != DAEMON_UP)
        fixture_close_writer(&copy);
    if (setting == NO_RING)
        ck_assert(unlinkat(directory, RING_FILE, 0) == 0);
    do_harm(directory, place, harm);
    fixture_close_writer(&copy);
    SCOPED(buffer) damaged = {0};
    bool is_there = read_file(directory, FILE_NAME(place->file), &damaged);
    uint64_t before = fingerprint(directory);

    /* There, a bad seal is a torn write. */
    bool is_sound = setting == NO_RING && spares_the_last_commit;
    EXPECT(is_sound ? VARVE_OK : VARVE_CORRUPT, varve_verify(copy.path, NULL, &last_error));
    SCOPED(buffer) report = {0};
    bool is_hopeless =
        part == MANIFEST || part == SCHEMA || (takes_the_end && !spares_the_last_commit);
    EXPECT(is_hopeless ? VARVE_CORRUPT : VARVE_OK,
           index_repair(&copy.root, INDEX_NAME, &copy.settings, &(struct pass_progress){0}, &report,
                        &last_error));
    ck_assert((fingerprint(directory) == before) == (is_hopeless || is_sound));
    if (is_hopeless) {
        ck_assert(strstr(last_error.message, "restore a backup"));
        return;
    }
    check_survivors(&copy, directory, &report, part, harm);
    if (is_there && !is_sound)
        check_set_aside(directory, place->file, &damaged);
}

/* The sanitizers meet each harm and each setting once for every part. */
START_TEST(a_repair_loses_what_it_says_or_changes_nothing)
{
    random_state = seed_for(_i);
    for (int harm = 0; harm < HARM_COUNT; harm++)
        for (int setting = 0; setting < SETTING_COUNT; setting++)
            if (PLAIN_OR_SANITIZED(true, (harm + _i) % SETTING_COUNT == setting))
                run_case(_i, harm, setting);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, build_original, clear_original);
    tcase_add_loop_test(tests, a_repair_loses_what_it_says_or_changes_nothing, 0, PART_COUNT);
}

int main(void)
{
    return run_tests("repair", add_tests);
}
