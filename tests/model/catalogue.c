/* Counts, filters, sorts, facets and deep pages against plain arrays, on segments long enough for
 * bitmaps, many windows, blocks that straddle them, and shared strings that run out of room. */
#include <stdio.h>

#include "io/format/column/column.h"
#include "io/format/text/text.h"
#include "tests/support/fixture.h"

#define ROWS 24000
#define WORDS 12
#define SEARCHES PLAIN_OR_SANITIZED(150, 40)
#define MISSING UINT32_MAX

enum column {
    PRICE,
    TIME,
    RATING,
    TAG,
    GROUP,
    COLUMN_COUNT,
};

static const char *const column_names[] = {"price", "time", "rating", "tag", "group"};

static const char schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"body\":{\"type\":\"text\"},"
    "\"price\":{\"type\":\"i64\"},\"time\":{\"type\":\"u64\"},\"rating\":{\"type\":\"i64\"},"
    "\"tag\":{\"type\":\"keyword\"},\"group\":{\"type\":\"keyword\"}}}";

struct row {
    bool is_live;
    uint32_t words;
    uint32_t values[COLUMN_COUNT];
    /* Its place among all, which settles ties. */
    uint32_t place;
};

struct question {
    uint32_t all_of;
    uint32_t any_of;
    uint32_t none_of;
    enum column filtered;
    uint32_t least;
    uint32_t greatest;
    char query[256];
    char filter[64];
};

static struct fixture fixture;
static uint64_t chance;
static struct row rows[ROWS];

static uint32_t below(uint32_t limit)
{
    return random_below(&chance, limit);
}

/* Only some stretches lack prices, so that both kinds of block occur. */
static uint32_t some_value(enum column column, uint32_t key)
{
    const uint32_t values[] = {
        [PRICE] = key / 3000 % 4 == 1 && below(3) == 0 ? MISSING : 10 * below(5000),
        [TIME] = key + below(50),
        [RATING] = below(5),
        [TAG] = key / 5000 == 2 && below(4) == 0 ? MISSING : below(1U << below(8)),
        [GROUP] = key / 3,
    };
    return values[column];
}

/* Strings sort as their numbers do. */
static void write_value(struct buffer *out, enum column column, uint32_t value)
{
    if (value == MISSING)
        buffer_text(out, "null");
    else
        buffer_printf(out, column >= TAG ? "\"v%05u\"" : "%u", value);
}

static void write_member(struct buffer *out, enum column column, uint32_t value)
{
    buffer_printf(out, ",\"%s\":", column_names[column]);
    write_value(out, column, value);
}

static void finish_and_stage(struct transaction *transaction, struct buffer *operation)
{
    buffer_append(operation, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)operation->data));
}

/* Each word is half as common as the one before. */
static void upsert_rows(uint32_t first, uint32_t end)
{
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = first; key < end; key++) {
        SCOPED(buffer) operation = {0};
        rows[key] = (struct row){.is_live = true};
        buffer_printf(&operation, "{\"upsert\":{\"id\":\"%u\",\"body\":\"", key);
        for (uint32_t word = 0; word < WORDS; word++) {
            for (; below(2U << word) == 0; rows[key].words |= 1U << word)
                buffer_printf(&operation, "w%u ", word);
        }
        buffer_u8(&operation, '"');
        for (enum column column = 0; column < COLUMN_COUNT; column++) {
            rows[key].values[column] = some_value(column, key);
            write_member(&operation, column, rows[key].values[column]);
        }
        finish_and_stage(transaction, &operation);
    }
    MUST(try_commit(transaction));
}

static void change_rows(uint32_t count, bool only_deletes)
{
    struct transaction *transaction = begin(&fixture);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t key = below(ROWS);
        SCOPED(buffer) operation = {0};
        enum column column = only_deletes ? COLUMN_COUNT : below(COLUMN_COUNT + 1);
        if (column == COLUMN_COUNT) {
            rows[key].is_live = false;
            buffer_printf(&operation, "{\"delete\":\"%u\"}%c", key, '\0');
            MUST(try_stage(transaction, (const char *)operation.data));
        } else if (rows[key].is_live) {
            rows[key].values[column] = some_value(column, below(ROWS));
            buffer_printf(&operation, "{\"update\":{\"id\":\"%u\"", key);
            write_member(&operation, column, rows[key].values[column]);
            finish_and_stage(transaction, &operation);
        }
    }
    MUST(try_commit(transaction));
}

static void make_query(struct question *question)
{
    bool needs_all = below(2);
    char *end = question->query;
    for (uint32_t clause = 0, count = below(4); clause < count; clause++) {
        uint32_t word = below(needs_all ? WORDS / 2 : WORDS);
        bool excludes = clause > 0 && below(3) == 0;
        uint32_t *usual = needs_all ? &question->all_of : &question->any_of;
        *(excludes ? &question->none_of : usual) |= 1U << word;
        end += sprintf(end, "%.*sw%u ", excludes || needs_all, excludes ? "-" : "+", word);
    }
    if (end == question->query)
        end = stpcpy(end, "* ");
    /* So many exclusions are joined. */
    for (uint32_t left = below(8) == 0 ? 20 : 0; left > 0; left--) {
        uint32_t word = WORDS / 3 + below(WORDS / 2);
        question->none_of |= 1U << word;
        end += sprintf(end, "-w%u ", word);
    }
}

static struct question make_question(void)
{
    struct question question = {.filtered = below(2) ? COLUMN_COUNT : below(COLUMN_COUNT)};
    make_query(&question);
    enum column column = question.filtered;
    if (column == COLUMN_COUNT)
        return question;
    uint32_t one = some_value(column, below(3000));
    uint32_t other = below(2) ? one : some_value(column, 15000 + below(1000));
    one = one == MISSING ? 0 : one;
    other = other == MISSING ? 0 : other;
    question.least = LESSER(one, other);
    question.greatest = GREATER(one, other);
    const char *formats[2][2] = {{"%s:%u", "%s:[%u TO %u]"}, {"%s:v%05u", "%s:[v%05u TO v%05u]"}};
    sprintf(question.filter, formats[column >= TAG][one != other], column_names[column],
            question.least, question.greatest);
    return question;
}

static bool matches(const struct question *question, const struct row *row)
{
    if (question->filtered < COLUMN_COUNT && (row->values[question->filtered] < question->least ||
                                              row->values[question->filtered] > question->greatest))
        return false;
    return row->is_live && (row->words & question->all_of) == question->all_of &&
           (!question->any_of || (row->words & question->any_of)) &&
           !(row->words & question->none_of);
}

static varve_request request_for(const struct question *question, uint32_t limit)
{
    return (varve_request){.query = question->query,
                           .filter = *question->filter ? question->filter : NULL,
                           .limit = limit};
}

struct sort {
    uint32_t count;
    enum column columns[2];
    bool is_descending[2];
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sort *sort = context;
    const struct row *a = &rows[load_u32(left)];
    const struct row *b = &rows[load_u32(right)];
    for (uint32_t i = 0; i < sort->count; i++) {
        uint32_t one = a->values[sort->columns[i]];
        uint32_t other = b->values[sort->columns[i]];
        bool flips = sort->is_descending[i] && one != MISSING && other != MISSING;
        if (one != other)
            return flips ? ORDER(other, one) : ORDER(one, other);
    }
    return ORDER(a->place, b->place);
}

static void check_sort(varve_snapshot *snapshot, const struct question *question, uint32_t *keys,
                       uint32_t count, const float *scores)
{
    struct sort sort = {.count = 1 + (below(3) == 0)};
    char names[2][32];
    const char *list[3] = {0};
    for (uint32_t i = 0; i < sort.count; i++) {
        sort.columns[i] = below(COLUMN_COUNT);
        sort.is_descending[i] = below(2);
        sprintf(names[i], "%s:%s", column_names[sort.columns[i]],
                sort.is_descending[i] ? "desc" : "asc");
        list[i] = names[i];
    }
    varve_request request = request_for(question, below(4) == 0 ? 2000 : 1 + below(20));
    request.sort = list;
    varve_results *found = search_for_keys(snapshot, request);
    qsort_r(keys, count, sizeof *keys, compare_rows, &sort);
    ck_assert_uint_eq(varve_results_count(found), LESSER(count, request.limit));
    for (size_t i = 0; i < varve_results_count(found); i++)
        REQUIRE(hit_number(found, i) == keys[i] &&
                    varve_results_hit(found, i)->score == scores[keys[i]],
                "%s | %s by %s: hit %zu", question->query, question->filter, list[0], i);
    varve_results_free(found);
}

static void check_facet(varve_snapshot *snapshot, const struct question *question,
                        const uint32_t *keys, uint32_t count)
{
    enum column column = RATING + below(3);
    uint32_t tallies[ROWS] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (rows[keys[i]].values[column] != MISSING)
            tallies[rows[keys[i]].values[column]]++;
    varve_request request = request_for(question, below(2) * 10);
    request.facets = (const char *[]){column_names[column], NULL};
    request.stats = below(4) == 0 ? request.facets : NULL;
    request.facet_limit = below(2) ? ROWS : 1 + below(40);
    request.count = true;
    varve_results *found = search_for_keys(snapshot, request);
    ck_assert_uint_eq(varve_results_total(found), count);
    const varve_facet_value *entry = NULL;
    uint64_t fewest = UINT64_MAX;
    uint32_t listed = 0;
    for (; (entry = varve_results_facet(found, 0, listed)); listed++) {
        uint32_t *tally = &tallies[strtoul(entry->value + (column >= TAG ? 2 : 0), NULL, 10)];
        REQUIRE(*tally == entry->count && *tally > 0 && *tally <= fewest, "%s | %s: %s",
                question->query, question->filter, entry->value);
        fewest = *tally;
        *tally = 0;
    }
    for (uint32_t value = 0; value < ROWS; value++)
        REQUIRE(tallies[value] <= (listed == request.facet_limit ? fewest : 0), "%s | %s: no %u",
                question->query, question->filter, value);
    varve_results_free(found);
}

/* Every match is scored once, without pruning; any page must be the start of that ranking. */
static void check_ranking(varve_snapshot *snapshot, const struct question *question, uint32_t count,
                          float *scores)
{
    varve_request request = request_for(question, ROWS);
    request.exhaustive = true;
    varve_results *all = search_for_keys(snapshot, request);
    ck_assert_uint_eq(varve_results_count(all), count);
    for (size_t i = 0; i < count; i++) {
        uint32_t key = hit_number(all, i);
        uint32_t before = hit_number(all, i - (i > 0));
        scores[key] = varve_results_hit(all, i)->score;
        REQUIRE(matches(question, &rows[key]) && scores[key] <= scores[before] &&
                    (scores[key] < scores[before] || rows[key].place >= rows[before].place),
                "%s | %s: hit %zu is out of place", question->query, question->filter, i);
    }
    request = request_for(question, 1 + below(below(2) ? 20 : 1500));
    request.count = true;
    varve_results *page = search_for_keys(snapshot, request);
    ck_assert_uint_eq(varve_results_total(page), count);
    ck_assert_uint_eq(varve_results_count(page), LESSER(count, request.limit));
    for (size_t i = 0; i < varve_results_count(page); i++)
        REQUIRE(hit_number(page, i) == hit_number(all, i), "%s | %s: hit %zu of %u",
                question->query, question->filter, i, request.limit);
    varve_results_free(page);
    varve_results_free(all);
}

static void check_searches(void)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    varve_results *all = search_for_keys(snapshot, (varve_request){.limit = ROWS});
    for (uint32_t i = 0; i < varve_results_count(all); i++)
        rows[hit_number(all, i)].place = i;
    varve_results_free(all);
    static uint32_t keys[ROWS];
    static float scores[ROWS];
    for (uint32_t search = 0; search < SEARCHES; search++) {
        struct question question = make_question();
        uint32_t count = 0;
        for (uint32_t key = 0; key < ROWS; key++)
            if (matches(&question, &rows[key]))
                keys[count++] = key;
        check_ranking(snapshot, &question, count, scores);
        check_facet(snapshot, &question, keys, count);
        check_sort(snapshot, &question, keys, count, scores);
    }
    varve_snapshot_release(snapshot);
    MUST(varve_verify(fixture.path, NULL, &last_error));
}

static const struct section *section_of(const char *name, enum representation representation)
{
    const struct view *head = fixture.writer->head;
    ck_assert_uint_eq(head->segment_count, 1);
    return segment_section(head->segments[0]->segment, schema_find(head->schema, bytes_of(name)),
                           representation);
}

static bool has_bitmap(const struct section *section, const char *term)
{
    struct term_info info;
    struct postings postings;
    MUST(text_find_term(section, bytes_of(term), &info, &last_error));
    ck_assert(postings_open(&postings, &info, section->rows));
    return postings.bitmap != NULL;
}

static void expect_bitmaps(void)
{
    ck_assert(has_bitmap(section_of("body", REPRESENTATION_TEXT), "w3"));
    ck_assert(!has_bitmap(section_of("body", REPRESENTATION_TEXT), "w5"));
    ck_assert(has_bitmap(section_of("tag", REPRESENTATION_VALUES), "v00000"));
}

static uint32_t shared_groups(void)
{
    return column_section_of(section_of("group", REPRESENTATION_COLUMN))->shared.count;
}

START_TEST(searches_follow_the_arrays)
{
    chance = seed_for(0);
    fixture_create_with(&fixture, unsynced_ops(), schema);
    const uint32_t ends[] = {0, 700, 13333, 13400, ROWS};
    for (size_t i = 1; i < COUNT_OF(ends); i++)
        upsert_rows(ends[i - 1], ends[i]);
    check_searches();

    MUST(try_merge(&fixture, false));
    expect_bitmaps();
    ck_assert_uint_eq(shared_groups(), ROWS / 3);
    change_rows(ROWS / 10, true);
    check_searches();

    const uint32_t changes[] = {6000, 300, 7, 1};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        change_rows(changes[i], false);
    check_searches();

    fixture.settings.budget_bytes = LEAST_BUDGET_MB * MIB;
    fixture_restart(&fixture);
    MUST(try_compact(&fixture));
    expect_bitmaps();
    ck_assert(shared_groups() > 0 && shared_groups() < ROWS / 6);
    check_searches();
    fixture_clear(&fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, searches_follow_the_arrays);
}

int main(void)
{
    return run_tests("catalogue", add_tests);
}
