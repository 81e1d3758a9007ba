/* Damaged segments are refused by name, and are never copied under a fresh checksum. Where the
 * checksums have been made to fit, nothing reads out of bounds: run this under a sanitizer. */
#include <fcntl.h>

#include "io/format/blocks/row_blocks.h"
#include "tests/conformance/spoil.h"

#define SMALL_ROWS 3
/* Enough for several blocks of postings and several runs of terms. */
#define MEDIUM_ROWS 300
#define LARGE_FLIPS 6
/* So many rounds are shared among the variants of each representation. */
#define RESEALED_ROUNDS 800

/* With no `draft` to keep it in, the output is a file. */
static varve_status rewrite_one(struct fixture *fixture, const struct segment *segment,
                                const uint64_t *live, struct draft *draft)
{
    SCOPED(rewrite) rewrite = {.volume = &fixture->volume,
                               .drops_dead_rows = true,
                               .needs_file = !draft,
                               .budget_bytes = AMPLE_BUDGET_BYTES,
                               .input_count = 1,
                               .inputs = {{.segment = segment, .live = live}}};
    TRY(rewrite_run(&rewrite, &error));
    if (draft) {
        *draft = rewrite.draft;
        rewrite.draft = (struct draft){0};
    }
    return VARVE_OK;
}

static uint64_t *live_from(uint32_t first, uint32_t rows)
{
    uint64_t *live = calloc(bitmap_words(rows), sizeof *live);
    EXPECT(live, "out of memory");
    for (uint32_t row = first; row < rows; row++)
        bitmap_set(live, row);
    return live;
}

static void expect_caught(struct fixture *fixture, struct mapping *mapping,
                          const struct artifact_ref *ref, const uint64_t *live, size_t bit)
{
    AUTO(segment) *segment = NULL;
    varve_status status = open_segment(fixture, mapping, ref, &segment);
    if (status == VARVE_OK) {
        expect_refusal(segment_verify(segment, NULL, &error), mapping->path, "verify, bit", bit);
        status = rewrite_one(fixture, segment, live, NULL);
    }
    expect_refusal(status, mapping->path, "open or rewrite, bit", bit);
}

START_TEST(truncation_is_refused)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(specimen) specimen = {0};
    specimen_generate(&specimen, &fixture, 20, IN_EVERY_ROW);
    struct artifact_ref ref = specimen.draft.ref;
    for (size_t size = 0; size < ref.size; size++) {
        SCOPED(heap_file) file = heap_file_of(bytes_at(specimen.heap.bytes, size));
        AUTO(segment) *segment = NULL;
        expect_refusal(open_segment(&fixture, file.mapping, &ref, &segment), HEAP_FILE_NAME, "size",
                       size);
        struct artifact_ref agreeing = {.size = size, .checksum = ref.checksum};
        expect_refusal(open_segment(&fixture, file.mapping, &agreeing, &segment), HEAP_FILE_NAME,
                       "agreed size", size);
    }
}
END_TEST

START_TEST(every_flip_of_a_small_segment_is_caught)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(specimen) specimen = {0};
    specimen_generate(&specimen, &fixture, SMALL_ROWS, IN_EVERY_ROW);
    for (size_t bit = 0; bit < 8 * specimen.draft.ref.size; bit++) {
        flip_bit(specimen.heap.bytes, bit);
        expect_caught(&fixture, specimen.heap.mapping, &specimen.draft.ref, NULL, bit);
        flip_bit(specimen.heap.bytes, bit);
    }
    ck_assert_uint_eq(fixture_file_count(&fixture), 0);
    specimen_check(&specimen, &fixture, NULL);
}
END_TEST

static void flip_in_file(int fd, size_t bit)
{
    uint8_t byte = 0;
    ck_assert_int_eq(pread(fd, &byte, 1, (off_t)(bit / 8)), 1);
    flip_bit(&byte, bit % 8);
    ck_assert_int_eq(pwrite(fd, &byte, 1, (off_t)(bit / 8)), 1);
}

/* Whether the byte's page holds nothing but blocks of rows before `first_live`. */
static bool is_in_dead_page(const struct segment *segment, uint32_t first_live, size_t offset)
{
    const uint8_t *page = segment->artifact.whole.data + offset - offset % ARTIFACT_PAGE_BYTES;
    for (const struct section *section = segment->sections;
         section < segment->sections + segment->section_count; section++) {
        if (section->representation != REPRESENTATION_STORE &&
            section->representation != REPRESENTATION_COLUMN)
            continue;
        struct row_block block;
        EXPECT_OK(row_blocks_find(section, first_live, &block, &error));
        if (page >= section->bytes.data && page + ARTIFACT_PAGE_BYTES <= block.bytes.data)
            return true;
    }
    return false;
}

/* A rewrite need not read such a page, but then its output must show no trace of the damage. */
static void expect_caught_or_unused(struct fixture *fixture, const struct segment *segment,
                                    const uint64_t *live, const struct draft *sound, size_t bit)
{
    const char *path = segment->artifact.mapping->path;
    expect_refusal(segment_verify(segment, NULL, &error), path, "verify, bit", bit);
    SCOPED(draft) output = {0};
    varve_status status = rewrite_one(fixture, segment, live, &output);
    if (status != VARVE_OK || output.ref.checksum != sound->ref.checksum)
        expect_refusal(status, path, "rewrite, bit", bit);
}

static void check_file_flips(struct fixture *fixture, const struct specimen *specimen, int fd)
{
    const struct segment *segment = specimen->segment;
    const struct artifact *artifact = &segment->artifact;
    struct bytes section = subject_section(fixture, segment)->bytes;
    uint32_t first_live = segment->rows / 4;
    AUTO_FREE uint64_t *live = live_from(first_live, segment->rows);
    SCOPED(draft) sound = {0};
    EXPECT_OK(rewrite_one(fixture, segment, live, &sound));
    for (unsigned i = 0; i < LARGE_FLIPS; i++) {
        struct bytes range = i % 2 ? section : artifact->whole;
        size_t bit = 8 * (size_t)(range.data - artifact->whole.data) + random_below(8 * range.size);
        bool is_dead = is_in_dead_page(segment, first_live, bit / 8);
        flip_in_file(fd, bit);
        if (is_dead)
            expect_caught_or_unused(fixture, segment, live, &sound, bit);
        else
            expect_caught(fixture, artifact->mapping, &artifact->ref, live, bit);
        ck_assert_uint_eq(fixture_file_count(fixture), 2);
        flip_in_file(fd, bit);
    }
}

START_TEST(damage_to_a_large_file_is_caught)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    fixture.ballast_bytes = 1200;
    SCOPED(specimen) specimen = {0};
    specimen_generate(&specimen, &fixture, 1100, IN_EVERY_ROW);
    struct file_name name = file_name_of(artifact_file(&specimen.draft.ref));
    AUTO_CLOSE int fd = openat(fixture.volume.directory.fd, name.text, O_RDWR | O_CLOEXEC);
    ck_assert_int_ge(fd, 0);
    for (unsigned i = 0; back_end(i); i++) {
        fixture.volume.ops = back_end(i);
        check_file_flips(&fixture, &specimen, fd);
    }
    for (size_t size = specimen.draft.ref.size; size > 0;) {
        size = size == specimen.draft.ref.size ? size - 1 : size / 2;
        ck_assert_int_eq(ftruncate(fd, (off_t)size), 0);
        AUTO(segment) *segment = NULL;
        expect_refusal(segment_open_draft(&fixture.volume.directory, &specimen.draft,
                                          fixture.schema, &segment, &error),
                       name.text, "size", size);
    }
}
END_TEST

static void expect_same_values(const struct fixture *fixture, const struct decoded *before,
                               uint32_t dropped, struct specimen *output)
{
    specimen_open(output, fixture);
    SCOPED(decoded) after = {0};
    EXPECT_OK(segment_verify(output->segment, NULL, &error));
    EXPECT_OK(decode_segment(fixture, output->segment, NULL, &after));
    EXPECT(after.rows + dropped == before->rows, "%s: rows were lost", fixture->name);
    for (uint32_t row = 0; row < after.rows; row++)
        EXPECT(bytes_equal(buffer_contents(&after.values[row]),
                           buffer_contents(&before->values[row + dropped])),
               "%s: row %u changed in a rewrite", fixture->name, row);
}

/* Such damage may just be other values. Then whatever passes verification must also be readable,
 * and survive a rewrite. Returns whether it was refused. */
static bool survive(struct fixture *fixture, const struct segment *segment, size_t round)
{
    uint32_t dropped = segment->rows > 1 && one_in(2);
    AUTO_FREE uint64_t *live = live_from(dropped, segment->rows);
    SCOPED(decoded) decoded = {0};
    SCOPED(specimen) output = {0};
    varve_status verified = segment_verify(segment, NULL, &error);
    if (verified != VARVE_OK)
        expect_refusal(verified, HEAP_FILE_NAME, "verify, round", round);
    for (int step = 0; step < 2; step++) {
        varve_status status = step == 0 ? decode_segment(fixture, segment, NULL, &decoded)
                                        : rewrite_one(fixture, segment, live, &output.draft);
        EXPECT(status == VARVE_OK || verified != VARVE_OK, "%s: round %zu passed verify, but: %s",
               fixture->name, round, error.message);
        if (status != VARVE_OK)
            expect_refusal(status, HEAP_FILE_NAME, "decode or rewrite, round", round);
    }
    if (verified == VARVE_OK)
        expect_same_values(fixture, &decoded, dropped, &output);
    return verified != VARVE_OK;
}

START_TEST(resealed_damage_stays_in_bounds)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(specimen) small = {0};
    SCOPED(specimen) medium = {0};
    specimen_generate(&small, &fixture, SMALL_ROWS, IN_EVERY_ROW);
    specimen_generate(&medium, &fixture, MEDIUM_ROWS, IN_MOST_ROWS);
    size_t variants = 1;
    while (fixture.subject->variants[variants].options)
        variants++;
    size_t refused = 0;
    for (size_t round = 0; round < RESEALED_ROUNDS / variants; round++) {
        SCOPED(buffer) bytes = {0};
        const struct segment *sound = (one_in(3) ? &medium : &small)->segment;
        struct artifact_ref ref = spoil_segment(sound, subject_section(&fixture, sound), &bytes);
        SCOPED(heap_file) file = heap_file_of(buffer_contents(&bytes));
        AUTO(segment) *segment = NULL;
        varve_status status = open_segment(&fixture, file.mapping, &ref, &segment);
        if (status == VARVE_OK)
            refused += survive(&fixture, segment, round);
        else
            expect_refusal(status, HEAP_FILE_NAME, "open, round", round);
    }
    /* Otherwise the damage never got as far as the decoders. */
    ck_assert_uint_gt(refused, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, truncation_is_refused, 0, case_count());
    tcase_add_loop_test(tests, every_flip_of_a_small_segment_is_caught, 0, case_count());
    tcase_add_loop_test(tests, damage_to_a_large_file_is_caught, 0, case_count());
    tcase_add_loop_test(tests, resealed_damage_stays_in_bounds, 0, case_count());
}
