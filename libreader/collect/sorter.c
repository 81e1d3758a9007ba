#include "libreader/collect/sorter.h"

#include <strings.h>

#include "libreader/query/columns.h"

#define SCORE_NAME "_score"

static varve_status read_field(const struct schema *schema, const char *given,
                               struct sort_field *sorted, varve_error *err)
{
    struct bytes name = bytes_of(given);
    const char *colon = schema_find(schema, name) ? NULL : strrchr(given, ':');
    if (colon && strcasecmp(colon, ":asc") != 0 && strcasecmp(colon, ":desc") != 0)
        return fail(err, VARVE_INVALID, "%s: expected a field, and then perhaps :asc or :desc",
                    QUOTED(name));
    name.size = colon ? (size_t)(colon - given) : name.size;
    bool is_score = bytes_are(name, SCORE_NAME) && !schema_find(schema, name);
    *sorted =
        (struct sort_field){.is_descending = colon ? strcasecmp(colon, ":desc") == 0 : is_score};
    return is_score ? VARVE_OK : find_column(schema, name, &sorted->field, err);
}

varve_status sorter_open(struct sorter *sorter, const struct schema *schema,
                         const char *const *sort, size_t capacity, struct arena *arena,
                         varve_error *err)
{
    *sorter = (struct sorter){.arena = arena, .capacity = capacity};
    for (; *sort; sort++) {
        if (sorter->field_count == MAX_SORT_FIELDS)
            return fail(err, VARVE_LIMIT, "sort: it has more than the limit of %d fields",
                        MAX_SORT_FIELDS);
        varve_error cause;
        if (read_field(schema, *sort, &sorter->fields[sorter->field_count++], &cause) != VARVE_OK)
            return fail(err, VARVE_INVALID, "sort: %s", cause.message);
    }
    sorter->rows = ARENA_ARRAY(arena, struct sorted_row *, capacity);
    return sorter->rows ? VARVE_OK : fail_memory(err);
}

varve_status sorter_enter(struct sorter *sorter, const struct pass *pass, varve_error *err)
{
    for (struct sort_field *sorted = sorter->fields; sorted < sorter->fields + sorter->field_count;
         sorted++)
        if (sorted->field)
            TRY(pass_open_column(pass, sorted->field, &sorted->cursor, err));
    return VARVE_OK;
}

/* Of several values, the one that would come first. */
static struct sort_key read_key(const struct sort_field *sorted, uint32_t row, float score)
{
    if (!sorted->field)
        return (struct sort_key){.value.number = load_u32(&score)};
    struct row_values values = column_cursor_get(sorted->cursor, row);
    struct sort_key key = {.is_missing = values.count == 0};
    for (uint32_t i = 0; i < values.count; i++) {
        struct column_value value = row_value(values, i);
        if (i == 0 || (column_value_compare(&value, &key.value) > 0) == sorted->is_descending)
            key.value = value;
    }
    return key;
}

static inline int compare_keys(const struct sort_field *sorted, const struct sort_key *a,
                               const struct sort_key *b)
{
    if (a->is_missing || b->is_missing)
        return a->is_missing - b->is_missing;
    return sorted->is_descending ? column_value_compare(&b->value, &a->value)
                                 : column_value_compare(&a->value, &b->value);
}

static bool is_later(const struct sorted_row *a, const struct sorted_row *b)
{
    return a->segment != b->segment ? a->segment > b->segment : a->row > b->row;
}

static bool comes_after_by_keys(const struct sorter *sorter, const struct sorted_row *a,
                                const struct sorted_row *b)
{
    for (uint32_t i = 0; i < sorter->field_count; i++) {
        int order = compare_keys(&sorter->fields[i], &a->keys[i], &b->keys[i]);
        if (order != 0)
            return order > 0;
    }
    return is_later(a, b);
}

static inline bool comes_after(const struct sorter *sorter, const struct sorted_row *a,
                               const struct sorted_row *b)
{
    return a->prefix != b->prefix ? a->prefix > b->prefix : comes_after_by_keys(sorter, a, b);
}

static void push(struct sorter *sorter, struct sorted_row *row)
{
    size_t at = sorter->count++;
    for (; at > 0 && comes_after(sorter, row, sorter->rows[(at - 1) / 2]); at = (at - 1) / 2)
        sorter->rows[at] = sorter->rows[(at - 1) / 2];
    sorter->rows[at] = row;
}

/* Returns the row that was last. */
static struct sorted_row *replace_last(struct sorter *sorter, size_t count, struct sorted_row *row)
{
    struct sorted_row **rows = sorter->rows;
    struct sorted_row *last = rows[0];
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && comes_after(sorter, rows[child + 1], rows[child]);
        if (!comes_after(sorter, rows[child], row))
            break;
        rows[at] = rows[child];
        at = child;
    }
    rows[at] = row;
    return last;
}

static uint64_t prefix_of(const struct sorter *sorter, const struct sort_key *key)
{
    uint64_t prefix = key->value.number | bytes_sort_prefix(key->value.string);
    return key->is_missing ? UINT64_MAX : prefix ^ sorter_flip(sorter);
}

varve_status sorter_offer(struct sorter *sorter, uint32_t segment, uint32_t row, float score,
                          const uint64_t *number, varve_error *err)
{
    if (!sorter->spare)
        sorter->spare = arena_alloc(
            sorter->arena, sizeof *sorter->spare + sorter->field_count * sizeof(struct sort_key));
    struct sorted_row *fresh = sorter->spare;
    if (!fresh)
        return fail_memory(err);
    *fresh = (struct sorted_row){.segment = segment, .row = row, .score = score};
    const struct sorted_row *last = sorter_last(sorter);
    int order = last ? 0 : -1;
    for (uint32_t i = 0; i < sorter->field_count && order <= 0; i++) {
        fresh->keys[i] = i == 0 && number ? (struct sort_key){.value.number = *number}
                                          : read_key(&sorter->fields[i], row, score);
        if (order == 0)
            order = compare_keys(&sorter->fields[i], &fresh->keys[i], &last->keys[i]);
    }
    if (order > 0 || (order == 0 && is_later(fresh, last)))
        return VARVE_OK;
    fresh->prefix = prefix_of(sorter, fresh->keys);
    sorter->spare = last ? replace_last(sorter, sorter->count, fresh) : NULL;
    if (!last)
        push(sorter, fresh);
    return VARVE_OK;
}

varve_status sorter_check(const struct sorter *sorter, varve_error *err)
{
    for (uint32_t i = 0; i < sorter->field_count; i++)
        if (sorter->fields[i].field)
            TRY(column_cursor_check(sorter->fields[i].cursor, err));
    return VARVE_OK;
}

void sorter_finish(struct sorter *sorter)
{
    for (size_t count = sorter->count; count > 1; count--)
        sorter->rows[count - 1] = replace_last(sorter, count - 1, sorter->rows[count - 1]);
}
