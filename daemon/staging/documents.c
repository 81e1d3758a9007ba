/* Stages whole documents. Memory stays bounded: one batch fills while a few are built, and the
 * segments that they become wait on the disk. */
#include "daemon/staging/operations.h"

/* With the batch that is filling, they keep two cores busy. */
#define MOST_BUILDS 2
/* Every key is looked for in every spill, so this many of one level become one of the next. */
#define SPILLS_PER_LEVEL 16
/* Beyond this a merged spill could pass the limits of one segment. */
#define HIGHEST_LEVEL 2
#define MOST_BATCH_ROWS (MAX_SEGMENT_ROWS / SPILLS_PER_LEVEL / SPILLS_PER_LEVEL / 8)

static uint32_t count_of_level(const struct spill *spill)
{
    uint32_t count = 0;
    for (unsigned level = spill->level; spill && spill->level == level; spill = spill->older)
        count++;
    return count;
}

static varve_status spill_batch(struct transaction *transaction, varve_error *err)
{
    struct spill **link = &transaction->spills;
    for (unsigned i = 0; i < MOST_BUILDS && *link; i++)
        link = &(*link)->older;
    if (*link)
        TRY(spill_finish(*link, err));
    TRY(spill_close(transaction->spills, true, err));
    while (*link && (*link)->level < HIGHEST_LEVEL && count_of_level(*link) >= SPILLS_PER_LEVEL)
        TRY(spills_merge(link, SPILLS_PER_LEVEL, err));
    return VARVE_OK;
}

static varve_status add_document(struct transaction *transaction,
                                 const struct encoded_document *document, uint64_t hash,
                                 varve_error *err)
{
    if (!transaction->spills || transaction->spills->is_closed) {
        struct spill *spill = NULL;
        TRY(spill_new(transaction->writer, transaction->base, &spill, err));
        spill->older = transaction->spills;
        transaction->spills = spill;
    }
    TRY(spill_add(transaction->spills, document, hash, err));
    const struct batch *batch = transaction->spills->batch;
    bool is_full = batch->bytes >= transaction->writer->settings.batch_bytes ||
                   batch_count(batch) >= MOST_BATCH_ROWS;
    return is_full ? spill_batch(transaction, err) : VARVE_OK;
}

varve_status stage_replacement(struct transaction *transaction, const struct version *version,
                               const struct encoded_document *document, varve_error *err)
{
    if (version->match.found)
        TRY(version_delete(version, err));
    transaction->outdates_filters = true;
    /* Nothing will be committed now, so only the keys matter, for the rejections still to come. */
    struct encoded_document stub = {.entry = document->entry, .stored = bytes_of("")};
    return add_document(transaction, transaction_is_doomed(transaction) ? &stub : document,
                        version->hash, err);
}

varve_status stage_upsert(struct transaction *transaction, const struct json *json,
                          varve_error *err)
{
    struct encoded_document document;
    bool has_peeked = document_peek_entry(&transaction->encoder, json, &document.entry);
    if (!has_peeked)
        TRY(document_encode(&transaction->encoder, json, &document, err));
    struct version version;
    TRY(version_find(transaction, document.entry.key, &version, err));
    bool is_unchanged = false;
    if (version.match.found)
        TRY(version_has_content(&version, &document.entry, &is_unchanged, err));
    transaction->outcome.unchanged += is_unchanged;
    if (is_unchanged)
        return VARVE_OK;

    if (has_peeked)
        TRY(document_encode(&transaction->encoder, json, &document, err));
    if (version.match.found && transaction->kept_fields.size > 0)
        TRY(keep_columns(transaction, &version, json, &document, err));
    return stage_replacement(transaction, &version, &document, err);
}

varve_status stage_add(struct transaction *transaction, const struct json *json, varve_error *err)
{
    struct encoded_document document;
    struct version version;
    TRY(document_encode(&transaction->encoder, json, &document, err));
    TRY(version_find(transaction, document.entry.key, &version, err));
    if (!version.match.found)
        return stage_replacement(transaction, &version, &document, err);

    bool is_hidden = false;
    TRY(version_is_soft_deleted(transaction, &version, &is_hidden, err));
    return reject(transaction, REJECT_DUPLICATE_KEY, err,
                  "the key %s is taken%s; an upsert replaces a document",
                  QUOTED(document.entry.key), is_hidden ? " by a soft-deleted document" : "");
}
