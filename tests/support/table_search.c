/* Works out from the table, the slow and plain way, what a search should give. */
#include "tests/support/table.h"

#include <stdio.h>

#include "io/filter/tree.h"

#define MOST_VALUE 4096

static varve_value value_of(enum column_number column, uint32_t value, struct spelling *storage)
{
    *storage = spell_value(column, value);
    switch (table_columns[column].type) {
    case FIELD_I64:
        return varve_value_i64(value);
    case FIELD_U64:
        return varve_value_u64(value);
    case FIELD_F64:
        return varve_value_f64(value + 0.5);
    case FIELD_BOOL:
        return varve_value_bool(value);
    default:
        return varve_value_sized_string(storage->text + 1, strlen(storage->text) - 2);
    }
}

enum leaf_kind {
    EITHER_OF,
    BETWEEN,
    ABOVE,
    EXISTS,
    LEAF_KIND_COUNT
};

struct leaf {
    enum leaf_kind kind;
    enum column_number column;
    uint32_t a;
    uint32_t b;
};

static bool leaf_passes(struct leaf leaf, const struct cell *cell)
{
    for (uint32_t i = 0; i < cell->count; i++) {
        uint32_t value = cell->values[i];
        bool verdicts[] = {value == leaf.a || value == leaf.b,
                           value >= leaf.a && value<leaf.b, value> leaf.a, true};
        if (verdicts[leaf.kind])
            return true;
    }
    return false;
}

static varve_filter *write_leaf(struct leaf leaf, struct buffer *text)
{
    const char *name = table_columns[leaf.column].name;
    struct spelling spelt[2];
    varve_value values[] = {value_of(leaf.column, leaf.a, &spelt[0]),
                            value_of(leaf.column, leaf.b, &spelt[1])};
    switch (leaf.kind) {
    case EITHER_OF:
        buffer_printf(text, "(%s:%s OR %s:%s)", name, spelt[0].text, name, spelt[1].text);
        return varve_filter_in(name, values, 2);
    case BETWEEN:
        buffer_printf(text, "%s:[%s TO %s}", name, spelt[0].text, spelt[1].text);
        return varve_filter_range(name, &values[0], true, &values[1], false);
    case ABOVE:
        buffer_printf(text, "%s:>%s", name, spelt[0].text);
        return varve_filter_range(name, &values[0], false, NULL, false);
    default:
        buffer_printf(text, "%s:*", name);
        return varve_filter_exists(name);
    }
}

void table_make_filter(const struct table *table, uint64_t *random, struct buffer *text,
                       varve_filter **tree, bool *passes)
{
    uint32_t choice = random_below(random, 9);
    if (choice > 2) {
        struct leaf leaf = {.kind = random_below(random, LEAF_KIND_COUNT)};
        leaf.column = random_below(random, COLUMN_COUNT);
        leaf.a = random_below(random, table_columns[leaf.column].range);
        leaf.b = random_below(random, table_columns[leaf.column].range);
        *tree = write_leaf(leaf, text);
        for (uint32_t key = 0; key < TABLE_KEYS; key++)
            passes[key] = leaf_passes(leaf, &table->rows[key].cells[leaf.column]);
        return;
    }
    varve_filter *parts[2];
    bool others[TABLE_KEYS];
    buffer_text(text, "(");
    table_make_filter(table, random, text, &parts[0], passes);
    buffer_text(text, (const char *[]){" AND ", " OR ", " AND NOT "}[choice]);
    table_make_filter(table, random, text, &parts[1], others);
    buffer_text(text, ")");
    if (choice == 2)
        parts[1] = varve_filter_not(parts[1]);
    *tree = (choice == 1 ? varve_filter_or : varve_filter_and)(parts, 2);
    for (uint32_t key = 0; key < TABLE_KEYS; key++)
        passes[key] =
            choice == 1 ? passes[key] || others[key] : passes[key] && others[key] == (choice == 0);
}

struct expectation {
    const struct table *table;
    uint32_t keys[TABLE_KEYS];
    uint32_t count;
    enum column_number sorted[2];
    bool is_descending[2];
    enum column_number summarised;
};

/* Lower comes first. */
static int64_t sort_key(const struct cell *cell, bool is_descending)
{
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < cell->count; i++)
        least = LESSER(least, (is_descending ? -1 : 1) * (int64_t)cell->values[i]);
    return least;
}

static bool comes_before(const int64_t *a, const int64_t *b)
{
    return a[0] != b[0] ? a[0] < b[0] : a[1] < b[1];
}

/* Moves the `wanted` first keys to the front, in order. They are few, so each is inserted. */
static void sort_first_keys(struct expectation *expected, uint32_t wanted)
{
    int64_t sort_keys[TABLE_KEYS][2];
    uint32_t *keys = expected->keys;
    for (uint32_t i = 0; i < expected->count; i++) {
        uint32_t key = keys[i];
        int64_t *own = sort_keys[key];
        for (size_t level = 0; level < 2; level++)
            own[level] = sort_key(&expected->table->rows[key].cells[expected->sorted[level]],
                                  expected->is_descending[level]);
        /* Keys come in ascending order, so a tie stays behind. */
        uint32_t place = LESSER(i, wanted);
        keys[i] = keys[place];
        for (; place > 0 && comes_before(own, sort_keys[keys[place - 1]]); place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void check_hits(struct expectation *expected, const varve_request *request,
                       const varve_results *results, const bool *matches)
{
    REQUIRE(varve_results_total(results) == expected->count, "%s: the total is %" PRIu64 ", not %u",
            request->filter, varve_results_total(results), expected->count);
    uint32_t left = expected->count - LESSER(expected->count, request->offset);
    REQUIRE(varve_results_count(results) == LESSER(left, request->limit),
            "the number of hits is wrong");
    if (request->sort)
        sort_first_keys(expected, request->offset + request->limit);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        uint32_t key = (uint32_t)strtoul(varve_results_hit(results, i)->key + 1, NULL, 10);
        REQUIRE(request->sort ? key == expected->keys[request->offset + i] : matches[key],
                "hit %zu is wrong", i);
    }
}

static void check_facet(const struct expectation *expected, const varve_request *request,
                        const varve_results *results)
{
    uint32_t counts[MOST_VALUE] = {0};
    uint32_t last_counted[MOST_VALUE] = {0};
    for (uint32_t i = 0; i < expected->count; i++) {
        const struct cell *cell =
            &expected->table->rows[expected->keys[i]].cells[expected->summarised];
        for (const uint32_t *value = cell->values; value < cell->values + cell->count; value++) {
            counts[*value] += last_counted[*value] != i + 1;
            last_counted[*value] = i + 1;
        }
    }
    for (uint32_t place = 0; place <= request->facet_limit; place++) {
        uint32_t best = 0;
        for (uint32_t value = 0; value < MOST_VALUE; value++)
            best = counts[value] > counts[best] ? value : best;
        const varve_facet_value *found = varve_results_facet(results, 0, place);
        REQUIRE(!found == (counts[best] == 0 || place == request->facet_limit),
                "the facet has the wrong length");
        if (found)
            REQUIRE(found->count == counts[best] &&
                        strcmp(found->value, spell_value(expected->summarised, best).text) == 0,
                    "value %u of the facet %s is wrong", place, *request->facets);
        counts[best] = 0;
    }
}

static void check_stats(const struct expectation *expected, const varve_results *results)
{
    enum column_number column = expected->summarised;
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    uint64_t count = 0;
    double sum = 0;
    for (uint32_t i = 0; i < expected->count; i++) {
        const struct cell *cell = &expected->table->rows[expected->keys[i]].cells[column];
        for (const uint32_t *value = cell->values; value < cell->values + cell->count; value++) {
            least = LESSER(least, *value);
            greatest = GREATER(greatest, *value);
            sum += *value + (column == RATIO ? 0.5 : 0);
            count++;
        }
    }
    const varve_stats *found = varve_results_stats(results, 0);
    const char *name = table_columns[column].name;
    REQUIRE(found->count == count, "the count of %s is wrong", name);
    if (count == 0)
        return;
    REQUIRE(strcmp(found->min, spell_value(column, least).text) == 0 &&
                strcmp(found->max, spell_value(column, greatest).text) == 0,
            "the least or the greatest %s is wrong", name);
    if (column <= FLAG || column == SIZE)
        REQUIRE(strtod(found->sum, NULL) == sum, "the sum of %s is wrong", name);
}

void table_check_search(const struct table *table, varve_snapshot *snapshot, uint64_t *random)
{
    SCOPED(buffer) filter = {0};
    AUTO(varve_filter) *tree = NULL;
    bool matches[TABLE_KEYS];
    table_make_filter(table, random, &filter, &tree, matches);
    buffer_u8(&filter, '\0');

    struct expectation expected = {.table = table,
                                   .summarised = random_below(random, COLUMN_COUNT)};
    char sorts[2][32];
    for (size_t i = 0; i < 2; i++) {
        expected.sorted[i] = random_below(random, COLUMN_COUNT);
        expected.is_descending[i] = random_below(random, 2);
        snprintf(sorts[i], sizeof sorts[i], "%s:%s", table_columns[expected.sorted[i]].name,
                 expected.is_descending[i] ? "desc" : "asc");
    }
    const char *sort[] = {sorts[0], sorts[1], "id", NULL};
    const char *summarised[] = {table_columns[expected.summarised].name, NULL};
    uint32_t word = random_below(random, 2 * TABLE_WORDS);
    char text[] = {'w', (char)('0' + word), '\0'};
    uint32_t style = random_below(random, 5);

    varve_request request = {
        .size = sizeof request, .count = true, .facets = summarised, .stats = summarised};
    request.text = word < TABLE_WORDS ? text : NULL;
    request.filter = style < 2 ? (const char *)filter.data : NULL;
    request.filter_tree = style == 2 || style == 3 ? tree : NULL;
    request.sort = random_below(random, 3) > 0 ? sort : NULL;
    request.limit = 1 + random_below(random, 40);
    request.offset = random_below(random, 5);
    request.facet_limit = 1 + random_below(random, 8);
    request.soft_deleted = random_below(random, 4) == 0;
    for (uint32_t key = 0; key < TABLE_KEYS; key++) {
        const struct table_row *row = &table->rows[key];
        matches[key] = (matches[key] || style == 4) && row->exists &&
                       (request.soft_deleted || !row->is_soft_deleted) &&
                       (!request.text || row->word == word);
        if (matches[key])
            expected.keys[expected.count++] = key;
    }

    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    check_hits(&expected, &request, results, matches);
    check_facet(&expected, &request, results);
    check_stats(&expected, results);
    varve_results_free(results);
}
