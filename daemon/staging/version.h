/* A key's latest version, wherever it lies: in a spill of the transaction, or in a segment of its
 * base. What is read from it includes the changes that the transaction has staged. */
#pragma once

#include "daemon/staging/transaction.h"
#include "libreader/view/document.h"

struct version {
    struct key_match match;
    uint64_t hash;
    /* One of these two is set. */
    struct spill *spill;
    const struct segment_state *state;
    /* The document's number in the spill's batch, while there is one. */
    uint32_t number;
    struct row_edits *edits;
};

/* A soft-deleted version is found too. The other calls need one that was found. */
varve_status version_find(struct transaction *transaction, struct bytes key,
                          struct version *version, varve_error *err);

/* A live row of the base. It has no key entry. */
static inline struct version version_at(struct transaction *transaction, uint32_t segment,
                                        uint32_t row)
{
    return (struct version){.match = {.found = true, .row = row},
                            .state = transaction->base->segments[segment],
                            .edits = &transaction->edits[segment]};
}

varve_status version_delete(const struct version *version, varve_error *err);

/* With no values the field is unset. */
varve_status version_change(struct transaction *transaction, const struct version *version,
                            const struct field *field, const struct column_value *values,
                            size_t count, varve_error *err);

/* Empties `values`, and appends a struct column_value for each value of the column. Strings last
 * until something is staged. `is_staged` may be NULL. */
varve_status version_values(const struct version *version, const struct field *field,
                            struct buffer *values, bool *is_staged, varve_error *err);

varve_status version_is_soft_deleted(const struct transaction *transaction,
                                     const struct version *version, bool *is_so, varve_error *err);

/* Whether it is still the document that was upserted with this entry's content hash. */
varve_status version_has_content(const struct version *version, const struct key_entry *entry,
                                 bool *has_it, varve_error *err);

/* For a text field or a sparse one. */
varve_status version_has_value(const struct version *version, const struct field *field,
                               bool *has_it, varve_error *err);

/* The stored document, without the staged changes. */
varve_status version_stored(const struct version *version, struct document_reader *reader,
                            struct bytes *document, varve_error *err);

/* Its vectors for the field, side by side. They last until something is staged, or the arena is
 * reset. */
varve_status version_vectors(const struct version *version, const struct field *field,
                             struct arena *arena, struct bytes *vectors, varve_error *err);
