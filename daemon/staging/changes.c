#include "daemon/staging/changes.h"

#include "io/format/document/document.h"

#define FEWEST_SLOTS 64
#define RADIX_BITS 11

struct change {
    uint32_t row;
    /* Where the count of its values, and then the values, lie in `log`. */
    uint32_t offset;
};

_Static_assert(MAX_STAGED_UPDATE_BYTES + MAX_STORED_BYTES <= UINT32_MAX, "offsets have 32 bits");

struct field_changes {
    const struct field *field;
    /* Of struct change. */
    struct buffer list;
    struct buffer log;
    /* A hash table of the first `indexed` changes: each row's latest, by its number plus one. */
    uint32_t *slots;
    size_t slot_count;
    size_t indexed;
};

#define LIST(column) BUFFER_ITEMS(&(column)->list, struct change)
#define LIST_COUNT(column) BUFFER_COUNT(&(column)->list, struct change)

void changes_clear(struct changes *changes)
{
    for (uint32_t i = 0; i < changes->field_count; i++) {
        struct field_changes *column = changes->fields[i];
        if (!column)
            continue;
        buffer_clear(&column->list);
        buffer_clear(&column->log);
        free(column->slots);
        free(column);
    }
    free(changes->fields);
    *changes = (struct changes){0};
}

static struct field_changes **link_to(const struct changes *changes, const struct field *field)
{
    return &changes->fields[LESSER(field->number, changes->field_count - 1)];
}

/* The caller then appends the values to the log. NULL if memory ran out. */
static struct field_changes *start_change(struct changes *changes, const struct schema *schema,
                                          const struct field *field, uint32_t row)
{
    if (!changes->fields) {
        changes->fields = calloc(schema->field_count + 1, sizeof *changes->fields);
        if (!changes->fields)
            return NULL;
        changes->field_count = schema->field_count + 1;
    }
    struct field_changes **link = link_to(changes, field);
    if (!*link)
        *link = calloc(1, sizeof **link);
    if (!*link)
        return NULL;
    struct field_changes *column = *link;
    struct change change = {row, (uint32_t)column->log.size};
    column->field = field;
    BUFFER_PUSH(&column->list, change);
    return column->list.failed ? NULL : column;
}

varve_status changes_add(struct changes *changes, const struct schema *schema,
                         const struct field *field, uint32_t row, const struct column_value *values,
                         size_t count, size_t *bytes, varve_error *err)
{
    struct field_changes *column = start_change(changes, schema, field, row);
    if (!column)
        return fail_memory(err);
    size_t before = column->log.size;
    buffer_varint(&column->log, count);
    for (size_t i = 0; i < count; i++) {
        if (field_column(field) == COLUMN_NUMBERS)
            buffer_u64(&column->log, values[i].number);
        else
            buffer_sized(&column->log, values[i].string);
    }
    *bytes += sizeof(struct change) + column->log.size - before;
    return buffer_check(&column->log, err);
}

static struct cursor log_at(const struct field_changes *column, struct change change)
{
    return cursor_over(bytes_from(buffer_contents(&column->log), change.offset));
}

static struct column_value next_value(struct cursor *in, const struct field *field)
{
    if (field_column(field) == COLUMN_NUMBERS)
        return (struct column_value){.number = cursor_u64(in)};
    return (struct column_value){.string = cursor_sized(in)};
}

static uint32_t *slot_for(const struct field_changes *column, uint32_t row)
{
    for (size_t at = row * UINT64_C(0x9E3779B97F4A7C15) >> 32;; at++) {
        uint32_t *slot = &column->slots[at & (column->slot_count - 1)];
        if (*slot == 0 || LIST(column)[*slot - 1].row == row)
            return slot;
    }
}

/* Gives the number of the row's latest change plus one, or 0. */
static varve_status find_latest(struct field_changes *column, uint32_t row, uint32_t *latest,
                                varve_error *err)
{
    *latest = 0;
    if (!column)
        return VARVE_OK;
    if (LIST_COUNT(column) * 2 > column->slot_count) {
        size_t slot_count = GREATER((size_t)2 << bit_width(LIST_COUNT(column)), FEWEST_SLOTS);
        uint32_t *slots = calloc(slot_count, sizeof *slots);
        if (!slots)
            return fail_memory(err);
        free(column->slots);
        column->slots = slots;
        column->slot_count = slot_count;
        column->indexed = 0;
    }
    for (; column->indexed < LIST_COUNT(column); column->indexed++)
        *slot_for(column, LIST(column)[column->indexed].row) = (uint32_t)column->indexed + 1;
    *latest = *slot_for(column, row);
    return VARVE_OK;
}

varve_status changes_find(struct changes *changes, const struct field *field, uint32_t row,
                          struct buffer *values, bool *found, varve_error *err)
{
    struct field_changes *column = changes->fields ? *link_to(changes, field) : NULL;
    uint32_t latest = 0;
    TRY(find_latest(column, row, &latest, err));
    *found = column && latest != 0;
    if (!*found)
        return VARVE_OK;
    struct cursor in = log_at(column, LIST(column)[latest - 1]);
    for (uint64_t left = cursor_varint(&in); left > 0; left--) {
        struct column_value value = next_value(&in, field);
        BUFFER_PUSH(values, value);
    }
    return buffer_check(values, err);
}

varve_status changes_touch_row(struct changes *changes, uint32_t row, bool *touches,
                               varve_error *err)
{
    uint32_t latest = 0;
    for (uint32_t i = 0; i < changes->field_count && latest == 0; i++)
        TRY(find_latest(changes->fields[i], row, &latest, err));
    *touches = latest != 0;
    return VARVE_OK;
}

static varve_status copy_field(const struct field_changes *column, const struct schema *schema,
                               row_follower *follow, void *context, varve_error *err)
{
    for (size_t i = 0; i < LIST_COUNT(column); i++) {
        struct change change = LIST(column)[i];
        struct destination destination = {0};
        TRY(follow(context, change.row, &destination, err));
        if (!destination.changes)
            continue;
        struct field_changes *copy =
            start_change(destination.changes, schema, column->field, destination.row);
        if (!copy)
            return fail_memory(err);
        struct cursor in = log_at(column, change);
        const uint8_t *start = in.at;
        for (uint64_t left = cursor_varint(&in); left > 0; left--)
            next_value(&in, column->field);
        buffer_append(&copy->log, start, (size_t)(in.at - start));
        TRY(buffer_check(&copy->log, err));
    }
    return VARVE_OK;
}

varve_status changes_copy(const struct changes *changes, const struct schema *schema,
                          row_follower *follow, void *context, varve_error *err)
{
    for (uint32_t i = 0; i < changes->field_count; i++)
        if (changes->fields[i])
            TRY(copy_field(changes->fields[i], schema, follow, context, err));
    return VARVE_OK;
}

/* A radix sort keeps each row's changes in the order in which they came. */
static varve_status sort_by_row(struct field_changes *column, uint32_t segment_rows,
                                varve_error *err)
{
    SCOPED(buffer) spare = {0};
    size_t count = LIST_COUNT(column);
    for (unsigned shift = 0; count > 1 && shift < bit_width(segment_rows - 1);
         shift += RADIX_BITS) {
        struct change *sorted = (void *)buffer_reserve(&spare, column->list.size);
        if (!sorted)
            return fail_memory(err);
        const uint32_t mask = (1U << RADIX_BITS) - 1;
        uint32_t starts[(1U << RADIX_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(LIST(column)[i].row >> shift & mask) + 1]++;
        for (uint32_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            sorted[starts[LIST(column)[i].row >> shift & mask]++] = LIST(column)[i];

        struct buffer unsorted = column->list;
        column->list = spare;
        column->list.size = unsorted.size;
        spare = unsorted;
        spare.size = 0;
    }
    return VARVE_OK;
}

static varve_status write_latest(const struct field_changes *column, const struct row_set *dead,
                                 struct overlay_writer *writer, varve_error *err)
{
    for (size_t i = 0; i < LIST_COUNT(column); i++) {
        struct change change = LIST(column)[i];
        if ((i + 1 < LIST_COUNT(column) && LIST(column)[i + 1].row == change.row) ||
            row_set_has(dead, change.row))
            continue;
        struct cursor in = log_at(column, change);
        for (uint64_t left = cursor_varint(&in); left > 0; left--)
            column_writer_add(&writer->values, next_value(&in, column->field));
        TRY(overlay_writer_end_row(writer, change.row, err));
    }
    return VARVE_OK;
}

varve_status changes_build(struct changes *changes, const struct row_set *dead,
                           struct volume *volume, uint32_t segment_rows, struct buffer *layers,
                           varve_error *err)
{
    for (uint32_t i = 0; i < changes->field_count; i++) {
        struct field_changes *column = changes->fields[i];
        if (!column)
            continue;
        TRY(sort_by_row(column, segment_rows, err));
        SCOPED(overlay_writer) writer;
        overlay_writer_start(&writer, volume, column->field, segment_rows);
        TRY(write_latest(column, dead, &writer, err));
        struct built_layer built = {0};
        if (!buffer_reserve(layers, sizeof built))
            return fail_memory(err);
        TRY(overlay_writer_finish(&writer, &built.layer, &built.draft, err));
        if (built.layer.rows > 0)
            BUFFER_PUSH(layers, built);
    }
    return VARVE_OK;
}
