#include "libreader/search/fetch.h"

#include "io/format/document/document.h"
#include "io/format/keys/keys.h"
#include "libreader/view/columns.h"
#include "libreader/view/vectors.h"

struct row_place {
    const struct segment_state *state;
    uint32_t row;
};

static struct bytes find_vectors(const void *context, const struct field *field)
{
    const struct row_place *place = context;
    const struct section *section = segment_state_vectors(place->state, field);
    return section ? vectors_between(vectors_of(section), place->row, place->row + 1)
                   : bytes_of("");
}

static varve_status fetch_document(struct document_reader *reader,
                                   const struct segment_state *state, uint32_t row,
                                   struct projection projection, struct buffer *out,
                                   varve_error *err)
{
    if (projection_is_empty(projection)) {
        buffer_text(out, "{}");
        return VARVE_OK;
    }
    struct bytes document;
    TRY(document_reader_get(reader, state, row, &document, err));
    struct vector_source vectors = {state->segment->schema, find_vectors,
                                    &(struct row_place){state, row}};
    return document_write_json(document, projection.wanted,
                               projection.has_vectors ? &vectors : NULL, out)
               ? VARVE_OK
               : fail_section(err, state->segment->store);
}

varve_status fetch_scalars(struct document_reader *reader, const struct segment_state *state,
                           uint32_t row, scalar_visitor *visit, void *context, varve_error *err)
{
    struct bytes document;
    TRY(document_reader_get(reader, state, row, &document, err));
    return document_is_sound(document) ? document_each_scalar(document, visit, context, err)
                                       : fail_section(err, state->segment->store);
}

varve_status fetch_by_key(struct document_reader *reader, const struct directory *directory,
                          const struct view *view, struct bytes key, struct buffer *out,
                          varve_error *err)
{
    struct live_key found;
    TRY(view_find_key(view, key, key_hash(&directory->id, key), &found, err));
    if (!found.state)
        return fail(err, VARVE_NOT_FOUND, "%s: no document has the key %s", directory->path,
                    QUOTED(key));
    const uint64_t *visible = NULL;
    if (found.state->has_soft_deletes)
        TRY(segment_state_visible_rows(view->segments[found.segment_number], &visible, err));
    if (visible && !bitmap_get(visible, found.row))
        return fail(err, VARVE_NOT_FOUND, "%s: the document with the key %s is soft-deleted",
                    directory->path, QUOTED(key));
    return fetch_document(reader, found.state, found.row, WHOLE_DOCUMENT, out, err);
}

/* A hit with a short key and no document takes one copy of a fixed size. */
static inline bool fetch_bare_hit(const struct segment_state *state, uint32_t row,
                                  struct buffer *out, varve_hit *hit)
{
    static const char ending[] = "\0{}";
    struct bytes key = keys_skim(state->segment->keys, row);
    uint8_t *at = key.data ? buffer_reserve(out, LONGEST_SHORT_KEY + sizeof ending) : NULL;
    if (!at)
        return false;
    memcpy(at, key.data, LONGEST_SHORT_KEY);
    memcpy(at + key.size, ending, sizeof ending);
    out->size += key.size + sizeof ending;
    hit->key_size = key.size;
    hit->document_size = strlen("{}");
    return true;
}

varve_status fetch_hit(struct document_reader *reader, const struct segment_state *state,
                       uint32_t row, struct projection projection, struct buffer *out,
                       varve_hit *hit, varve_error *err)
{
    if (projection_is_empty(projection) && fetch_bare_hit(state, row, out, hit))
        return VARVE_OK;
    struct key_entry entry;
    TRY(keys_get(state->segment->keys, row, &entry, err));
    buffer_bytes(out, entry.key);
    buffer_u8(out, '\0');
    size_t start = out->size;
    TRY(fetch_document(reader, state, row, projection, out, err));
    hit->key_size = entry.key.size;
    hit->document_size = out->size - start;
    buffer_u8(out, '\0');
    return buffer_check(out, err);
}
