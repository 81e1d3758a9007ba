/* Journal records, laid out here from the format's header. Damage to the last record is a torn
 * tail; damage to any other is corruption. */
#include "io/format/journal/record.h"
#include "tests/conformance/fixture.h"

#define JOURNAL_NUMBER 7
#define RECORD_COUNT 3

/* Where each record begins, and where the last one ends. */
static const size_t offsets[RECORD_COUNT + 1] = {0, RECORD_ALIGNMENT, 3 * RECORD_ALIGNMENT,
                                                 4 * RECORD_ALIGNMENT};

static void reseal(uint8_t *record, size_t size)
{
    store_u64(record + offsetof(struct record_header, checksum),
              record_checksum(bytes_at(record, size)));
}

static struct record_header header_of(unsigned number)
{
    return (struct record_header){
        .magic = RECORD_MAGIC,
        .version = FORMAT_VERSION,
        .kind = RECORD_COMMIT,
        .journal = JOURNAL_NUMBER,
        .offset = offsets[number],
        .size = offsets[number + 1] - offsets[number],
        .generation = number + 1,
        .manifest = {JOURNAL_NUMBER, offsets[number] + sizeof(struct record_header), 100, number},
    };
}

static struct heap_file journal_from(struct bytes bytes)
{
    struct heap_file file = heap_file_of(bytes);
    file.mapping->file = (struct file_id){JOURNAL_NUMBER, FILE_JOURNAL};
    return file;
}

/* One block of zeros follows the records. */
static struct heap_file make_journal(void)
{
    SCOPED(buffer) bytes = {0};
    for (unsigned number = 0; number < RECORD_COUNT; number++) {
        struct record_header header = header_of(number);
        BUFFER_PUSH(&bytes, header);
        append_random_letters(&bytes, header.size - RECORD_ALIGNMENT / 2);
        buffer_zeros(&bytes, offsets[number + 1] - bytes.size);
        reseal(bytes.data + header.offset, header.size);
    }
    buffer_zeros(&bytes, RECORD_ALIGNMENT);
    return journal_from(buffer_contents(&bytes));
}

static void expect_records(const struct heap_file *journal, unsigned count, bool clean_tail)
{
    struct journal_scan scan;
    EXPECT_OK(journal_scan(journal->mapping, &scan, &error));
    struct record_header last = header_of(count - 1);
    EXPECT(scan.end == offsets[count] && scan.last.generation == last.generation &&
               artifact_ref_equal(&scan.last.manifest, &last.manifest),
           "expected %u records, found generation %" PRIu64, count, scan.last.generation);
    EXPECT(scan.clean_tail == clean_tail, "the tail is %s", clean_tail ? "clean" : "torn");
}

static void expect_corrupt(const struct heap_file *journal, const char *what, size_t place)
{
    struct journal_scan scan;
    expect_refusal(journal_scan(journal->mapping, &scan, &error), HEAP_FILE_NAME, what, place);
}

START_TEST(the_last_record_is_found)
{
    SCOPED(heap_file) journal = make_journal();
    expect_records(&journal, RECORD_COUNT, true);
}
END_TEST

START_TEST(truncation_leaves_whole_records)
{
    SCOPED(heap_file) journal = make_journal();
    unsigned count = 0;
    for (size_t size = 0; size <= offsets[RECORD_COUNT]; size++) {
        count += size == offsets[count + 1];
        SCOPED(heap_file) cut = journal_from(bytes_at(journal.bytes, size));
        if (count == 0)
            expect_corrupt(&cut, "size", size);
        else
            expect_records(&cut, count, size == offsets[count]);
    }
}
END_TEST

START_TEST(flips_are_corruption_or_a_torn_tail)
{
    SCOPED(heap_file) journal = make_journal();
    for (size_t byte = 0; byte < journal.mapping->bytes.size; byte++) {
        /* Every bit of a header, and one of each other byte. */
        bool in_header = byte % RECORD_ALIGNMENT < sizeof(struct record_header);
        for (size_t i = 0; i < (in_header ? 8 : 1); i++) {
            size_t bit = 8 * byte + (in_header ? i : random_below(8));
            flip_bit(journal.bytes, bit);
            if (byte < offsets[RECORD_COUNT - 1])
                expect_corrupt(&journal, "bit", bit);
            else
                expect_records(&journal, RECORD_COUNT - (byte < offsets[RECORD_COUNT]), false);
            flip_bit(journal.bytes, bit);
        }
    }
}
END_TEST

START_TEST(a_record_counts_only_in_its_own_place)
{
    SCOPED(heap_file) journal = make_journal();
    memcpy(journal.bytes + offsets[RECORD_COUNT], journal.bytes, RECORD_ALIGNMENT);
    expect_records(&journal, RECORD_COUNT, false);
    journal.mapping->file.number++;
    expect_corrupt(&journal, "journal", JOURNAL_NUMBER + 1);
}
END_TEST

START_TEST(a_newer_record_is_refused)
{
    SCOPED(heap_file) journal = make_journal();
    uint8_t *record = journal.bytes + offsets[_i];
    store_u32(record + offsetof(struct record_header, version), FORMAT_VERSION + 1);
    reseal(record, header_of(_i).size);
    struct journal_scan scan;
    EXPECT_FAILURE(journal_scan(journal.mapping, &scan, &error), VARVE_TOO_NEW, HEAP_FILE_NAME);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_last_record_is_found);
    tcase_add_test(tests, truncation_leaves_whole_records);
    tcase_add_test(tests, flips_are_corruption_or_a_torn_tail);
    tcase_add_test(tests, a_record_counts_only_in_its_own_place);
    tcase_add_loop_test(tests, a_newer_record_is_refused, 0, RECORD_COUNT);
}
