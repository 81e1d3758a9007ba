/* A compaction copies clean blocks, does not read dead ones, and pools the survivors of the rest.
 */
#include "io/format/store/store.h"
#include "io/format/text/chunks.h"
#include "io/format/vectors/vectors.h"
#include "tests/conformance/bulk.h"

#define ROWS 12000

/* A block of any representation, with the segment's rows that it spans. */
struct block {
    uint32_t first_row;
    uint32_t last_row;
    bool is_full;
    struct bytes bytes;
};

/* Of a text section, only the postings of the word "every" are looked at. */
static const struct part {
    const char *field;
    enum representation kind;
} parts[] = {
    {"id", REPRESENTATION_STORE},   {"number", REPRESENTATION_COLUMN},
    {"tag", REPRESENTATION_COLUMN}, {"body", REPRESENTATION_TEXT},
    {"parts", REPRESENTATION_TEXT},
};

static void list_row_blocks(const struct section *section, struct buffer *blocks)
{
    for (uint32_t index = 0; index < row_blocks_of(section)->count; index++) {
        struct row_block found;
        EXPECT_OK(row_blocks_get(section, index, &found, &error));
        bool is_full = section->representation == REPRESENTATION_STORE
                           ? store_block_plain_bytes(&found) >= STORE_BLOCK_BYTES
                           : found.rows == COLUMN_BLOCK_ROWS;
        struct block block = {found.first_row, found.first_row + found.rows - 1, is_full,
                              found.bytes};
        BUFFER_PUSH(blocks, block);
    }
}

static uint32_t row_of(const struct section *section, uint32_t posting)
{
    return section->field->chunked ? chunks_find_row(section, posting, 0) : posting;
}

static void list_posting_blocks(const struct section *section, struct buffer *blocks)
{
    struct term_info info;
    struct postings postings;
    EXPECT_OK(text_find_term(section, bytes_of("every"), &info, &error));
    ck_assert(postings_open(&postings, &info, text_section_of(section)->rows));
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct posting_block found;
        EXPECT(postings_read_block(&postings, index, &found), "block %u is malformed", index);
        struct block block = {row_of(section, found.rows[0]),
                              row_of(section, found.rows[found.count - 1]),
                              found.count == POSTING_BLOCK, found.body};
        BUFFER_PUSH(blocks, block);
    }
}

/* Vectors have no blocks, so each row counts as one. */
static void list_vectors(const struct section *section, struct buffer *blocks)
{
    for (uint32_t row = 0; row < section->rows; row++) {
        struct block block = {row, row, true, vectors_between(vectors_of(section), row, row + 1)};
        BUFFER_PUSH(blocks, block);
    }
}

static void list_blocks(const struct specimen *specimen, const struct part *part,
                        struct buffer *blocks)
{
    const struct section *section = bulk_section(specimen, part->field, part->kind);
    if (part->kind == REPRESENTATION_VECTORS)
        list_vectors(section, blocks);
    else
        (part->kind == REPRESENTATION_TEXT ? list_posting_blocks : list_row_blocks)(section,
                                                                                    blocks);
}

#define BLOCKS(list) BUFFER_ITEMS(list, struct block)
#define BLOCKS_END(list) (BLOCKS(list) + BUFFER_COUNT(list, struct block))

static void compact(struct fixture *fixture, struct specimen *input, struct specimen *output)
{
    EXPECT_OK(
        bulk_compact(fixture, (struct specimen *[]){input, NULL}, (struct rewrite){0}, output));
    EXPECT_OK(segment_verify(output->segment, NULL, &error));
}

static bool has_block(const struct buffer *blocks, uint32_t first_row, struct bytes bytes)
{
    for (const struct block *block = BLOCKS(blocks); block < BLOCKS_END(blocks); block++)
        if (block->first_row == first_row && bytes_equal(block->bytes, bytes))
            return true;
    return false;
}

/* Were blocks made afresh, each dead row would move the bounds of all that follow. */
START_TEST(clean_blocks_are_copied)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) input = {0};
    SCOPED(specimen) output = {0};
    bulk_build(&input, &fixture, ROWS, usual_members);
    bulk_kill(&input, 5, ROWS, ROWS / 3);
    bulk_kill(&input, 5000, 7500, 1);
    compact(&fixture, &input, &output);
    SCOPED(row_map) map = {0};
    EXPECT_OK(row_map_open(&map, input.live, ROWS, 0, &error));
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        SCOPED(buffer) before = {0};
        SCOPED(buffer) after = {0};
        list_blocks(&input, part, &before);
        list_blocks(&output, part, &after);
        size_t clean = 0;
        for (const struct block *block = BLOCKS(&before); block < BLOCKS_END(&before); block++) {
            uint32_t kept = row_map_count(&map, block->first_row, block->last_row);
            if (!block->is_full || kept <= block->last_row - block->first_row)
                continue;
            EXPECT(has_block(&after, row_map_place(&map, block->first_row), block->bytes),
                   "%s: the block at row %u was not copied", part->field, block->first_row);
            clean++;
        }
        ck_assert_uint_gt(clean, 2);
    }
}
END_TEST

START_TEST(survivors_fill_whole_blocks)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) input = {0};
    SCOPED(specimen) output = {0};
    bulk_build(&input, &fixture, ROWS, usual_members);
    bulk_kill(&input, 0, ROWS, 2);
    bulk_kill(&input, 0, ROWS, 3);
    bulk_kill(&input, 3000, 6000, 1);
    compact(&fixture, &input, &output);
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        SCOPED(buffer) blocks = {0};
        list_blocks(&output, part, &blocks);
        ck_assert_uint_gt(BUFFER_COUNT(&blocks, struct block), 2);
        for (const struct block *block = BLOCKS(&blocks); block < BLOCKS_END(&blocks); block++)
            EXPECT(block->is_full || block->last_row == output.segment->rows - 1,
                   "%s: the block at row %u is short", part->field, block->first_row);
    }
}
END_TEST

/* Each of these makes one part several megabytes. */
static void long_document(uint32_t row, struct buffer *json)
{
    (void)row;
    buffer_text(json, ",\"ballast\":\"");
    append_random_letters(json, 600);
    buffer_u8(json, '"');
}

static void long_tag(uint32_t row, struct buffer *json)
{
    (void)row;
    buffer_text(json, ",\"tag\":\"");
    append_random_letters(json, 300);
    buffer_u8(json, '"');
}

/* One far position in each group makes the whole group wide. */
static void long_body(uint32_t row, struct buffer *json)
{
    (void)row;
    buffer_text(json, ",\"body\":[\"");
    for (int i = 0; i < 250; i++)
        buffer_text(json, i % 30 == 0 ? "\",\"every " : "every ");
    buffer_text(json, "\"]");
}

static void long_vector(uint32_t row, struct buffer *json)
{
    buffer_printf(json, ",\"vector\":[%u", row);
    for (int i = 1; i < 80; i++)
        buffer_text(json, ",1");
    buffer_u8(json, ']');
}

static struct {
    uint64_t start;
    uint64_t end;
    uint64_t bytes_read;
} watched;

static void watch_reads(struct file_queue *queue, struct file_request *request)
{
    uint64_t start = GREATER(request->offset, watched.start);
    uint64_t end = LESSER(request->offset + request->size, watched.end);
    if (request->action == FILE_READ && start < end)
        watched.bytes_read += end - start;
    posix_file_ops.submit(queue, request);
}

/* Watches the blocks that lie wholly within the rows [first, end). */
static void watch_blocks(const struct specimen *specimen, const struct part *part, uint32_t first,
                         uint32_t end)
{
    SCOPED(buffer) blocks = {0};
    list_blocks(specimen, part, &blocks);
    memset(&watched, 0, sizeof watched);
    for (const struct block *block = BLOCKS(&blocks); block < BLOCKS_END(&blocks); block++) {
        uint64_t offset = (uint64_t)(block->bytes.data - specimen->segment->artifact.whole.data);
        if (block->first_row >= first && watched.start == 0)
            watched.start = offset;
        if (block->last_row < end)
            watched.end = offset + block->bytes.size;
    }
}

static void wipe_part(const struct fixture *fixture, const struct specimen *specimen,
                      uint64_t start, uint64_t end)
{
    SCOPED(buffer) zeros = {0};
    buffer_zeros(&zeros, end - start);
    bulk_overwrite(fixture, specimen, start, buffer_contents(&zeros));
}

/* Reads that were in flight when the dead blocks began are the only ones that may touch them. */
START_TEST(dead_blocks_are_not_read)
{
    static member_writer *const writers[] = {long_document, long_tag, long_body, long_vector};
    static const struct part vectors = {"vector", REPRESENTATION_VECTORS};
    static const struct part *const long_parts[] = {&parts[0], &parts[2], &parts[3], &vectors};
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) input = {0};
    bulk_build(&input, &fixture, ROWS, writers[_i]);
    bulk_kill(&input, 300, ROWS - 300, 1);
    watch_blocks(&input, long_parts[_i], 300, ROWS - 300);
    uint64_t in_flight = (MOST_READS_AHEAD + 1) * READ_WINDOW_BYTES + ARTIFACT_PAGE_BYTES;
    ck_assert_uint_gt(watched.end - watched.start, 2 * in_flight);

    struct file_ops watching = posix_file_ops;
    watching.submit = watch_reads;
    fixture.volume.ops = &watching;
    SCOPED(specimen) sound = {0};
    compact(&fixture, &input, &sound);
    ck_assert(watched.bytes_read > 0 && watched.bytes_read <= in_flight);

    /* Nor are they read through the mapping. */
    wipe_part(&fixture, &input, watched.start + in_flight, watched.end - ARTIFACT_PAGE_BYTES);
    SCOPED(specimen) output = {0};
    compact(&fixture, &input, &output);
    ck_assert_uint_eq(output.draft.ref.checksum, sound.draft.ref.checksum);

    /* The first page after the gap holds live blocks too, and so must be checked. */
    wipe_part(&fixture, &input, watched.end - 8, watched.end + 8);
    SCOPED(specimen) refused = {0};
    expect_refusal(
        bulk_compact(&fixture, (struct specimen *[]){&input, NULL}, (struct rewrite){0}, &refused),
        input.segment->artifact.mapping->path, "offset", watched.end);
}
END_TEST

/* An entry is a count of tokens plus one, or 0 where the field is missing. */
static const uint32_t length_entries[] = {0, 1, 2, 255, 256, 65535, 65536, 65537, 70001};

/* Each length comes twice. */
static void each_length(uint32_t row, struct buffer *json)
{
    uint32_t entry = length_entries[row / 2];
    for (int field = 0; entry > 0 && field < 2; field++) {
        buffer_text(json, field == 0 ? ",\"body\":\"" : ",\"parts\":\"");
        for (uint32_t i = 1; i < entry; i++)
            buffer_text(json, "a ");
        buffer_u8(json, '"');
    }
}

static void expect_lengths(const struct section *section)
{
    const struct text_section *text = text_section_of(section);
    uint64_t tokens = 0;
    for (uint32_t row = 0; row < section->rows; row++) {
        ck_assert_int_eq(text_has_row(section, row), length_entries[row] > 0);
        if (length_entries[row] == 0)
            continue;
        uint32_t place = section->field->chunked ? chunks_start(section, row) : row;
        ck_assert_uint_eq(length_of(text->lengths, place), length_entries[row] - 1);
        tokens += length_entries[row] - 1;
    }
    ck_assert_uint_eq(text->footer.tokens, tokens);
    ck_assert_uint_eq(text->footer.present_rows, section->rows - 1);
}

/* The longest rows go one by one, so the table narrows. */
START_TEST(missing_empty_and_long_texts_keep_their_lengths)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) input = {0};
    bulk_build(&input, &fixture, 2 * COUNT_OF(length_entries), each_length);
    bulk_kill(&input, 0, input.segment->rows, 2);
    for (uint32_t kept = COUNT_OF(length_entries); kept > 1; kept--) {
        bulk_kill(&input, 2 * kept, input.segment->rows, 1);
        SCOPED(specimen) output = {0};
        compact(&fixture, &input, &output);
        ck_assert_uint_eq(output.segment->rows, kept);
        expect_lengths(bulk_section(&output, "body", REPRESENTATION_TEXT));
        expect_lengths(bulk_section(&output, "parts", REPRESENTATION_TEXT));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, clean_blocks_are_copied);
    tcase_add_test(tests, survivors_fill_whole_blocks);
    tcase_add_loop_test(tests, dead_blocks_are_not_read, 0, 4);
    tcase_add_test(tests, missing_empty_and_long_texts_keep_their_lengths);
}
