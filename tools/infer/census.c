#include "tools/infer/census.h"

#include <inttypes.h>

#include "io/base/clock.h"
#include "io/base/hash.h"
#include "tools/cli/meter.h"
#include "tools/input/numbers.h"
#include "tools/input/text.h"

#define SLOT_COUNT (2 * MOST_COUNTED_COLUMNS)

uint64_t member_id(struct bytes path)
{
    return hash_bytes(path, 0);
}

void census_clear(struct census *census)
{
    for (size_t i = 0; i < COLUMN_COUNT(census); i++)
        distinct_clear(&COLUMNS(census)[i]->distinct);
    buffer_clear(&census->columns);
    buffer_clear(&census->path);
    buffer_clear(&census->vector);
    json_parser_free(census->parser);
    arena_clear(&census->arena);
}

static varve_status add_column(struct census *census, struct bytes name, struct column *parent,
                               struct column **slot, varve_error *err)
{
    struct column *column = ARENA_NEW(&census->arena, struct column);
    if (!column)
        return fail_memory(err);
    column->name = arena_copy(&census->arena, name);
    if (!column->name.data)
        return fail_memory(err);
    column->hints = hints_of(name);
    column->parent = parent;
    column->may_be_key =
        census->key ? names_match(name, bytes_of(census->key))
                    : column->hints.names_a_key || (!parent && column->hints.kind == HINT_SOME_ID);
    if (parent)
        parent->children++;
    *slot = column;
    BUFFER_PUSH(&census->columns, column);
    return buffer_check(&census->columns, err);
}

/* `*column` is NULL if there is no room for another. */
static varve_status find_column(struct census *census, struct bytes name, struct column *parent,
                                struct column **column, varve_error *err)
{
    uint64_t id = member_id(name);
    size_t at = id % SLOT_COUNT;
    while (census->slots[at] && !bytes_equal(census->slots[at]->name, name))
        at = (at + 1) % SLOT_COUNT;
    if (!census->slots[at] && COLUMN_COUNT(census) < MOST_COUNTED_COLUMNS)
        TRY(add_column(census, name, parent, &census->slots[at], err));
    *column = census->slots[at];
    if (*column)
        (*column)->tally.id = id;
    return VARVE_OK;
}

static varve_status add_members(struct census *census, const struct json *object,
                                struct column *parent, varve_error *err);

static varve_status add_json(struct census *census, struct column *column, const struct json *value,
                             bool is_in_array, varve_error *err)
{
    if (value->type == JSON_OBJECT) {
        column->has_objects = true;
        return add_members(census, value, column, err);
    }
    if (value->type != JSON_ARRAY)
        return value->type == JSON_NULL ? VARVE_OK
                                        : column_add_scalar(column, value, census->spot, err);
    column->is_multi = true;
    column->has_nested_arrays |= is_in_array;
    JSON_EACH (item, value)
        TRY(add_json(census, column, item, true, err));
    return VARVE_OK;
}

static struct shape_tools tools_of(struct census *census)
{
    return (struct shape_tools){census->parser, &census->arena, &census->vector};
}

static varve_status add_member(struct census *census, struct column *column,
                               const struct json *value, varve_error *err)
{
    struct shape_tools tools = tools_of(census);
    struct vector_shape *shape = &column->vector;
    bool is_vector = false;
    sparse_shape_add(&column->sparse, value, census->spot);
    TRY(vector_shape_add(shape, value, census->spot, &tools, &is_vector, err));
    if (!is_vector || shape->dim <= MOST_LISTED_NUMBERS || !shape->has_fraction)
        return add_json(census, column, value, false, err);
    column->has_long_vectors = true;
    column->is_multi = true;
    return VARVE_OK;
}

static varve_status add_members(struct census *census, const struct json *object,
                                struct column *parent, varve_error *err)
{
    struct buffer *path = &census->path;
    size_t size = path->size;
    JSON_EACH (member, object) {
        if (parent && parent->children > MOST_NESTED_MEMBERS)
            break;
        struct column *column = NULL;
        buffer_text(path, parent ? "." : "");
        buffer_bytes(path, member->name);
        TRY(buffer_check(path, err));
        TRY(find_column(census, buffer_contents(path), parent, &column, err));
        if (column)
            TRY(add_member(census, column, member, err));
        path->size = size;
    }
    return VARVE_OK;
}

static void note_fault(struct census *census, const char *cause)
{
    if (census->first_fault.status == VARVE_OK)
        error_set(&census->first_fault, VARVE_INVALID, "%s:%" PRIu64 ": %s", census->spot.file,
                  census->spot.line, cause);
}

static varve_status add_document(struct census *census, struct bytes text, varve_error *err)
{
    const struct json *root = NULL;
    varve_error cause;
    varve_status status = json_parse(census->parser, text, &root, &cause);
    if (status == VARVE_NO_MEMORY)
        return fail_memory(err);
    if (status == VARVE_OK && census->has_operations && root->first)
        root = root->first;
    if (status != VARVE_OK || root->type != JSON_OBJECT) {
        note_fault(census, status != VARVE_OK ? cause.message : "a record must be a JSON object");
        return VARVE_OK;
    }
    census->spot.record = ++census->records;
    return add_members(census, root, NULL, err);
}

/* A later file may spell a name otherwise. */
static struct bytes known_name(const struct census *census, size_t known, struct bytes name)
{
    for (size_t i = 0; i < known; i++)
        if (bytes_equal(COLUMNS(census)[i]->name, name))
            return name;
    for (size_t i = 0; i < known; i++)
        if (names_match(COLUMNS(census)[i]->name, name))
            return COLUMNS(census)[i]->name;
    return name;
}

struct pass {
    struct records records;
    /* How many columns earlier inputs brought. */
    size_t known;
    /* For each heading; NULL for one that has no name and has had no value, or found no room. */
    struct column **columns;
};

static void pass_clear(struct pass *pass)
{
    records_clear(&pass->records);
    free(pass->columns);
}

static varve_status bind_column(struct census *census, struct pass *pass, size_t place,
                                varve_error *err)
{
    struct bytes name = known_name(census, pass->known, pass->records.table.headings[place].name);
    TRY(find_column(census, name, NULL, &pass->columns[place], err));
    if (pass->columns[place])
        pass->columns[place]->tally.id = place;
    return VARVE_OK;
}

static varve_status bind_header(struct census *census, struct pass *pass, varve_error *err)
{
    const struct table *table = &pass->records.table;
    pass->columns = calloc(table->width, sizeof *pass->columns);
    if (!pass->columns)
        return fail_memory(err);
    for (size_t i = 0; i < table->width; i++)
        if (!table->headings[i].is_unnamed)
            TRY(bind_column(census, pass, i, err));
    return VARVE_OK;
}

static varve_status add_cell(struct census *census, struct column *column, struct bytes cell,
                             varve_error *err)
{
    TRY(column_add_cell(column, cell, census->spot, err));
    struct shape_tools tools = tools_of(census);
    bool is_vector = false;
    TRY(sparse_shape_add_cell(&column->sparse, cell, census->spot, &tools, err));
    TRY(vector_shape_add_cell(&column->vector, cell, census->spot, &tools, &is_vector, err));
    if (is_vector || cell.data[0] != '[' || cell.data[cell.size - 1] != ']')
        return VARVE_OK;
    const struct json *list = NULL;
    varve_error cause;
    varve_status status = json_parse(census->parser, cell, &list, &cause);
    if (status != VARVE_OK)
        return status == VARVE_NO_MEMORY ? fail_memory(err) : VARVE_OK;
    JSON_EACH (item, list)
        if (item->type != JSON_STRING)
            return VARVE_OK;
    column->lists++;
    return VARVE_OK;
}

static varve_status add_row(struct census *census, struct pass *pass, const struct bytes *cells,
                            varve_error *err)
{
    const struct table *table = &pass->records.table;
    if (!pass->columns)
        TRY(bind_header(census, pass, err));
    census->spot.record = ++census->records;
    for (size_t i = 0; i < table->width; i++) {
        if (cells[i].size > 0 && !pass->columns[i] && table->headings[i].is_unnamed)
            TRY(bind_column(census, pass, i, err));
        if (cells[i].size > 0 && pass->columns[i])
            TRY(add_cell(census, pass->columns[i], cells[i], err));
    }
    return VARVE_OK;
}

static varve_status add_record(struct census *census, struct pass *pass,
                               const struct record *record, varve_error *err)
{
    census->spot.line = record->line;
    if (record->kind == RECORD_ROW)
        return add_row(census, pass, record->cells, err);
    if (record->kind == RECORD_TEXT)
        return add_document(census, record->text, err);
    note_fault(census, record->kind == RECORD_MALFORMED ? (const char *)record->text.data
                                                        : "the record is too large");
    return VARVE_OK;
}

static varve_status settle(struct census *census, const struct input *input, struct column *column,
                           enum subject subject, varve_error *err)
{
    const struct example *example = &column->tally.ambiguous[subject];
    struct bytes text = example_text(example);
    struct verdict verdict;
    varve_error cause;
    if (!example->spot.file || column->ambiguity[subject])
        return VARVE_OK;
    if (notations_decide(&input->notations, column->tally.id, subject, text, &verdict, &cause)) {
        error_set(&cause, VARVE_INVALID, "%s:%" PRIu64 ": column %s: %s", example->spot.file,
                  example->spot.line, QUOTED(column->name), cause.message);
        column->ambiguity[subject] =
            (const char *)arena_copy(&census->arena, bytes_of(cause.message)).data;
        return column->ambiguity[subject] ? VARVE_OK : fail_memory(err);
    }
    if (subject == NUMBERS)
        column->traits.has_fraction |= column->tally.has_fraction[reading_of(verdict.fit)];
    return VARVE_OK;
}

static varve_status settle_all(struct census *census, struct input *input, varve_error *err)
{
    input->notations.is_complete = true;
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        const struct tally *tally = &COLUMNS(census)[i]->tally;
        for (enum subject subject = 0; subject < SUBJECTS; subject++)
            if (tally->evidence[subject] != 0)
                TRY(notations_add(&input->notations, tally->id, subject, tally->evidence[subject],
                                  err));
    }
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        struct column *column = COLUMNS(census)[i];
        for (enum subject subject = 0; subject < SUBJECTS; subject++)
            TRY(settle(census, input, column, subject, err));
        column->tally = (struct tally){0};
    }
    return VARVE_OK;
}

static varve_status prepare(struct census *census, struct input *input, varve_error *err)
{
    if (!census->slots) {
        census->slots = arena_zeroed(&census->arena, SLOT_COUNT * sizeof *census->slots);
        census->parser = json_parser_new(census->has_operations);
    }
    if (!census->slots || !census->parser)
        return fail_memory(err);
    census->spot.file = input->name;
    if (input->can_reread)
        return VARVE_OK;
    SCOPED(stream) stream = {0};
    TRY(input_open_stream(input, &stream, err));
    return input_spool(input, &stream, err);
}

varve_status census_input(struct census *census, struct input *input, varve_error *err)
{
    SCOPED(pass) pass = {.known = COLUMN_COUNT(census)};
    struct record record;
    TRY(prepare(census, input, err));
    TRY(records_open(&pass.records, input, err));
    TRY(records_next(&pass.records, NEVER, &record, err));
    while (record.kind != RECORD_END) {
        TRY(add_record(census, &pass, &record, err));
        if (census->total_bytes > 0)
            meter_update(census->done_bytes + records_read_bytes(&pass.records),
                         census->total_bytes);
        TRY(records_next(&pass.records, NEVER, &record, err));
    }
    census->done_bytes += input->size;
    return settle_all(census, input, err);
}
