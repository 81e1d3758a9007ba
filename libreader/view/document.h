/* Reads stored documents with their updates applied. */
#pragma once

#include "io/format/document/patch.h"
#include "io/format/store/store.h"
#include "libreader/view/columns.h"

/* It must be reset before any state that it has read is released. */
struct document_reader {
    struct store_reader store;
    struct patcher patcher;
    /* A cursor for each of this state's changed columns, made when a row first needs it. */
    const struct segment_state *state;
    struct column_cursor **cursors;
    struct arena arena;
};

/* The document lasts until the reader's next call. */
varve_status document_reader_get(struct document_reader *reader, const struct segment_state *state,
                                 uint32_t row, struct bytes *document, varve_error *err);
void document_reader_reset(struct document_reader *reader);
void document_reader_clear(struct document_reader *reader);
