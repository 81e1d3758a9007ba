#include "tests/support/table.h"

#include <stdio.h>

#include "io/base/base64.h"
#include "io/json/write.h"
#include "io/schema/value.h"

/* Under the sanitizers only some documents are fetched, with all that tests change one by one. */
#define DOCUMENT_STRIDE PLAIN_OR_SANITIZED(1, 7)
#define SINGLED_OUT_KEYS 32

const struct column_info table_columns[COLUMN_COUNT] = {
    [PRICE] = {"price", FIELD_I64, false, 1000}, [COUNTS] = {"counts", FIELD_U64, true, 20},
    [RATIO] = {"ratio", FIELD_F64, false, 200},  [FLAG] = {"flag", FIELD_BOOL, false, 2},
    [DAY] = {"day", FIELD_DATE, false, 3000},    [COLOUR] = {"colour", FIELD_KEYWORD, false, 30},
    [TAGS] = {"tags", FIELD_KEYWORD, true, 900}, [BLOB] = {"blob", FIELD_BYTES, false, 64},
    [SIZE] = {"box.size", FIELD_I64, false, 5},  [SECRET] = {"secret", FIELD_KEYWORD, false, 12},
};

const char table_schema[] =
    "{\"key\":\"id\",\"content_hash\":\"rev\",\"fields\":{"
    "\"id\":{\"type\":\"keyword\"},\"rev\":{\"type\":\"u64\"},\"title\":{\"type\":\"text\"},"
    "\"price\":{\"type\":\"i64\",\"max_overlays\":3},"
    "\"counts\":{\"type\":\"u64\",\"multi\":true,\"max_overlays\":2},"
    "\"ratio\":{\"type\":\"f64\"},"
    "\"flag\":{\"type\":\"bool\",\"max_overlays\":0},"
    "\"day\":{\"type\":\"date\",\"max_overlays\":1},"
    "\"colour\":{\"type\":\"keyword\",\"max_overlays\":4},"
    "\"tags\":{\"type\":\"keyword\",\"multi\":true,\"max_overlays\":2},"
    "\"blob\":{\"type\":\"bytes\",\"max_overlays\":2},"
    "\"box.size\":{\"type\":\"i64\",\"max_overlays\":2},"
    "\"secret\":{\"type\":\"keyword\",\"stored\":false,\"max_overlays\":2}}}";

struct spelling spell_value(enum column_number column, uint32_t value)
{
    struct spelling spelling;
    char *text = spelling.text;
    switch (table_columns[column].type) {
    case FIELD_I64:
    case FIELD_U64:
        snprintf(text, sizeof spelling, "%u", value);
        break;
    case FIELD_F64:
        snprintf(text, sizeof spelling, "%u.5", value);
        break;
    case FIELD_BOOL:
        snprintf(text, sizeof spelling, "%s", value ? "true" : "false");
        break;
    case FIELD_DATE:
        snprintf(text, sizeof spelling, "\"2024-02-29T13:%02u:%02uZ\"", value / 60, value % 60);
        break;
    case FIELD_BYTES:
        snprintf(text, sizeof spelling, "\"AAA%c\"", BASE64_ALPHABET[value]);
        break;
    default:
        snprintf(text, sizeof spelling, "\"v%04u\"", value);
    }
    return spelling;
}

void write_cell(enum column_number column, const struct cell *cell, struct buffer *out)
{
    bool is_array = table_columns[column].multi && cell->count > 0;
    buffer_text(out, is_array ? "[" : cell->count == 0 ? "null" : "");
    for (uint32_t i = 0; i < cell->count; i++)
        buffer_printf(out, "%s%s", i > 0 ? "," : "", spell_value(column, cell->values[i]).text);
    buffer_text(out, is_array ? "]" : "");
}

struct cell random_cell(uint64_t *random, enum column_number column)
{
    const struct column_info *info = &table_columns[column];
    /* Prices are seldom missing, so that some blocks have one for every row. */
    bool is_missing = random_below(random, column == PRICE ? 1500 : 5) == 0;
    struct cell cell = {
        .count = is_missing ? 0 : 1 + random_below(random, info->multi ? MOST_CELL_VALUES : 1)};
    for (uint32_t i = 0; i < cell.count; i++)
        cell.values[i] = random_below(random, info->range);
    return cell;
}

static void write_member(enum column_number column, const struct cell *cell, struct buffer *out)
{
    buffer_printf(out,
                  column == SIZE ? ",\"box\":{\"size\":" : ",\"%s\":", table_columns[column].name);
    write_cell(column, cell, out);
    buffer_text(out, column == SIZE ? "}" : "");
}

static void stage_text(struct transaction *transaction, struct buffer *operation)
{
    buffer_append(operation, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)operation->data));
}

void table_upsert(struct table *table, struct transaction *transaction, uint32_t key,
                  const struct table_row *row)
{
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"upsert\":{\"id\":\"k%04u\",\"rev\":%u,\"title\":\"w%u\"", key,
                  row->revision, row->word);
    for (enum column_number column = 0; column < COLUMN_COUNT; column++)
        if (row->cells[column].count > 0)
            write_member(column, &row->cells[column], &operation);

    struct table_row *own = &table->rows[key];
    bool is_unchanged = own->exists && own->is_pristine && own->revision == row->revision;
    uint64_t unchanged = transaction->outcome.unchanged;
    stage_text(transaction, &operation);
    REQUIRE(transaction->outcome.unchanged - unchanged == is_unchanged,
            "the content hash of k%04u is misjudged", key);
    if (is_unchanged)
        return;
    *own = *row;
    own->exists = true;
    own->is_pristine = true;
}

void table_upsert_random(struct table *table, struct transaction *transaction, uint32_t key,
                         uint64_t *random)
{
    struct table_row row = {.word = random_below(random, TABLE_WORDS)};
    row.revision = random_below(random, 2);
    for (enum column_number column = 0; column < COLUMN_COUNT; column++)
        row.cells[column] = random_cell(random, column);
    table_upsert(table, transaction, key, &row);
}

void table_set(struct table *table, struct transaction *transaction, uint32_t key,
               enum column_number column, struct cell cell)
{
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"update\":{\"id\":\"k%04u\"", key);
    write_member(column, &cell, &operation);
    stage_text(transaction, &operation);
    table->rows[key].cells[column] = cell;
    table->rows[key].is_pristine = false;
}

static void change_cell(struct cell *cell, enum column_number column, uint64_t *random,
                        struct buffer *operation)
{
    /* A missing ratio would become a whole number, which has no spelling here. */
    bool can_grow = column == PRICE || column == COUNTS || column == SIZE ||
                    (column == RATIO && cell->count > 0);
    if (!can_grow || random_below(random, 2) == 0) {
        *cell = random_below(random, 6) == 0 ? (struct cell){0} : random_cell(random, column);
        write_member(column, cell, operation);
        return;
    }
    uint32_t amount = random_below(random, 4);
    buffer_printf(operation, ",\"%s\":{\"$inc\":%u}", table_columns[column].name, amount);
    cell->count = GREATER(cell->count, 1);
    for (uint32_t i = 0; i < cell->count; i++)
        cell->values[i] += amount;
}

void table_update_random(struct table *table, struct transaction *transaction, uint32_t key,
                         uint64_t *random)
{
    struct table_row *row = &table->rows[key];
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"update\":{\"id\":\"k%04u\"", key);
    uint32_t surely = random_below(random, COLUMN_COUNT);
    for (enum column_number column = 0; column < COLUMN_COUNT; column++)
        if (column == surely || random_below(random, 6) == 0)
            change_cell(&row->cells[column], column, random, &operation);
    if (random_below(random, 12) == 0) {
        row->word = random_below(random, TABLE_WORDS);
        buffer_printf(&operation, ",\"title\":\"w%u\"", row->word);
    }
    stage_text(transaction, &operation);
    row->is_pristine = false;
}

void table_delete(struct table *table, struct transaction *transaction, uint32_t key,
                  const char *verb)
{
    char operation[48];
    snprintf(operation, sizeof operation, "{\"%s\":\"k%04u\"}", verb, key);
    MUST(try_stage(transaction, operation));
    struct table_row *row = &table->rows[key];
    row->exists &= strcmp(verb, "delete") != 0;
    row->is_soft_deleted = row->exists && strcmp(verb, "soft_delete") == 0;
    row->is_pristine &= !row->is_soft_deleted;
}

static void check_document(const struct table_row *row, struct json_parser *parser,
                           const char *text)
{
    const struct json *json = NULL;
    MUST(json_parse(parser, bytes_of(text), &json, &last_error));
    REQUIRE(json_member_text(json, "title").data[1] == '0' + row->word &&
                json_member_u64(json, "rev") == row->revision,
            "%s is the wrong version", text);
    SCOPED(buffer) expected = {0};
    SCOPED(buffer) found = {0};
    for (enum column_number column = 0; column < COLUMN_COUNT; column++) {
        const struct json *member = column == SIZE ? json_member(json_member(json, "box"), "size")
                                                   : json_member(json, table_columns[column].name);
        write_cell(column, column == SECRET ? &(struct cell){0} : &row->cells[column], &expected);
        if (member)
            json_write_tree(&found, member);
        else
            buffer_text(&found, "null");
        REQUIRE(bytes_equal(buffer_contents(&found), buffer_contents(&expected)),
                "%s has the wrong %s", text, table_columns[column].name);
    }
}

void table_check_documents(const struct table *table, varve_snapshot *snapshot)
{
    AUTO(json_parser) *parser = json_parser_new(0);
    uint64_t live = 0;
    for (uint32_t key = 0; key < TABLE_KEYS; key++) {
        const struct table_row *row = &table->rows[key];
        live += row->exists;
        if (key >= SINGLED_OUT_KEYS && key % DOCUMENT_STRIDE != 0)
            continue;
        char name[16];
        AUTO_FREE char *json = NULL;
        snprintf(name, sizeof name, "k%04u", key);
        EXPECT(row->exists && !row->is_soft_deleted ? VARVE_OK : VARVE_NOT_FOUND,
               varve_snapshot_get(snapshot, name, strlen(name), &json, &last_error));
        if (json)
            check_document(row, parser, json);
    }
    REQUIRE(varve_snapshot_live_rows(snapshot) == live, "the number of live rows is wrong");
}

void table_commit_upserts(struct table *table, struct fixture *fixture, uint32_t first,
                          uint32_t end, uint64_t *random)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key++)
        table_upsert_random(table, transaction, key, random);
    MUST(try_commit(transaction));
}

struct transaction *table_stage_sets(struct table *table, struct fixture *fixture, uint32_t first,
                                     uint32_t end, uint64_t *random)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key++)
        for (enum column_number column = 0; column < COLUMN_COUNT; column++)
            if (column != FLAG)
                table_set(table, transaction, key, column,
                          key % 3 == 0 ? (struct cell){0} : random_cell(random, column));
    return transaction;
}

void table_check_index(const struct table *table, struct fixture *fixture, uint64_t *random)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    table_check_documents(table, snapshot);
    for (int i = 0; i < 40; i++)
        table_check_search(table, snapshot, random);
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture->reader);
    MUST(varve_verify(fixture->path, NULL, &last_error));
}
