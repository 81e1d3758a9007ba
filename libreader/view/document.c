#include "libreader/view/document.h"

#define KEPT_PATCHER_BYTES (64 * KIB)

static varve_status find_cursor(struct document_reader *reader, const struct segment_state *state,
                                uint32_t number, const struct column_source *source,
                                struct column_cursor **cursor, varve_error *err)
{
    if (reader->state != state) {
        arena_reset(&reader->arena);
        reader->cursors =
            arena_zeroed(&reader->arena, state->column_count * sizeof *reader->cursors);
        reader->state = reader->cursors ? state : NULL;
    }
    if (reader->cursors && !reader->cursors[number])
        reader->cursors[number] = column_cursor_new(&reader->arena, source);
    *cursor = reader->cursors ? reader->cursors[number] : NULL;
    return *cursor ? VARVE_OK : fail_memory(err);
}

static varve_status patch_column(struct document_reader *reader, const struct segment_state *state,
                                 uint32_t number, uint32_t row, varve_error *err)
{
    const struct field *field = state->columns[number].field;
    struct column_source source = segment_state_column(state, field);
    if (!field_may_be_in_documents(field) || !column_source_is_updated(&source, row))
        return VARVE_OK;
    struct column_cursor *cursor = NULL;
    TRY(find_cursor(reader, state, number, &source, &cursor, err));
    struct row_values values = column_cursor_get(cursor, row);
    patcher_start_column(&reader->patcher);
    for (uint32_t i = 0; i < values.count && field->stored; i++)
        patcher_add_value(&reader->patcher, field, row_value(values, i));
    patcher_end_column(&reader->patcher, state->segment->schema, field);
    TRY(column_cursor_check(cursor, err));
    TRY(patcher_check_memory(&reader->patcher, err));
    return reader->patcher.damaged ? fail_section(err, state->segment->store) : VARVE_OK;
}

varve_status document_reader_get(struct document_reader *reader, const struct segment_state *state,
                                 uint32_t row, struct bytes *document, varve_error *err)
{
    TRY(store_reader_get(&reader->store, state->segment->store, row, &reader->patcher.document,
                         err));
    for (uint32_t number = 0; number < state->column_count; number++)
        TRY(patch_column(reader, state, number, row, err));
    *document = reader->patcher.document;
    return VARVE_OK;
}

void document_reader_reset(struct document_reader *reader)
{
    store_reader_reset(&reader->store);
    reader->state = NULL;
    struct patcher *patcher = &reader->patcher;
    if (patcher->damaged || patcher_check_memory(patcher, NULL) != VARVE_OK ||
        patcher->results[0].capacity + patcher->results[1].capacity > KEPT_PATCHER_BYTES) {
        patcher_clear(patcher);
        *patcher = (struct patcher){0};
    }
}

void document_reader_clear(struct document_reader *reader)
{
    store_reader_clear(&reader->store);
    patcher_clear(&reader->patcher);
    arena_clear(&reader->arena);
}
