/* Takes in a transaction's operations. Memory stays bounded: one batch fills while a few are built,
 * and the segments that they become wait on the disk. */
#include "daemon/staging/transaction.h"

/* With the batch that is filling, they keep two cores busy. */
#define MOST_BUILDS 2
/* Every key is looked for in every spill, so this many of one level become one of the next. */
#define SPILLS_PER_LEVEL 16
/* Beyond this a merged spill could pass the limits of one segment. */
#define HIGHEST_LEVEL 2
#define MOST_BATCH_ROWS (MAX_SEGMENT_ROWS / SPILLS_PER_LEVEL / SPILLS_PER_LEVEL / 8)

varve_status transaction_begin(struct writer *writer, struct transaction **out, varve_error *err)
{
    AUTO(transaction) *transaction = calloc(1, sizeof *transaction);
    if (!transaction)
        return fail_memory(err);
    transaction->writer = writer;
    transaction->base = writer_head(writer);
    transaction->deleted =
        calloc(transaction->base->segment_count + 1, sizeof *transaction->deleted);
    if (!transaction->deleted)
        return fail_memory(err);
    TRY(document_encoder_open(&transaction->encoder, transaction->base->schema, err));
    *out = TAKE(transaction);
    return VARVE_OK;
}

void transaction_free(struct transaction *transaction)
{
    while (transaction->spills) {
        struct spill *spill = transaction->spills;
        transaction->spills = spill->older;
        spill_free(spill);
    }
    for (uint32_t i = 0; transaction->deleted && i < transaction->base->segment_count; i++)
        row_set_clear(&transaction->deleted[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->rejections, struct rejected_operation); i++)
        free(BUFFER_ITEMS(&transaction->rejections, struct rejected_operation)[i].message);
    buffer_clear(&transaction->rejections);
    document_encoder_clear(&transaction->encoder);
    free(transaction->deleted);
    view_unref(transaction->base);
    free(transaction);
}

/* A key's latest version: in a spill, or in a segment of the base. */
struct version {
    struct key_match match;
    struct spill *spill;
    uint32_t segment;
};

static varve_status find_version(const struct transaction *transaction, struct bytes key,
                                 uint64_t hash, struct version *version, varve_error *err)
{
    for (version->spill = transaction->spills; version->spill;
         version->spill = version->spill->older) {
        TRY(spill_find(version->spill, key, hash, &version->match, err));
        if (version->match.found)
            return VARVE_OK;
    }
    struct live_key live;
    TRY(view_find_key(transaction->base, key, hash, &live, err));
    version->segment = live.segment_number;
    bool found = live.state && !row_set_has(&transaction->deleted[live.segment_number], live.row);
    version->match = (struct key_match){found, live.row, live.entry};
    return VARVE_OK;
}

static varve_status delete_version(struct transaction *transaction, const struct version *version,
                                   varve_error *err)
{
    if (!version->match.found)
        return VARVE_OK;
    if (version->spill)
        return spill_delete(version->spill, version->match.row, err);
    uint32_t rows = transaction->base->segments[version->segment]->entry.rows;
    return row_set_add(&transaction->deleted[version->segment], version->match.row, rows, err);
}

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
    spill_close(transaction->spills, true);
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
        TRY(spill_new(transaction->writer, transaction->base->schema, &spill, err));
        spill->older = transaction->spills;
        transaction->spills = spill;
    }
    TRY(spill_add(transaction->spills, document, hash, err));
    const struct batch *batch = transaction->spills->batch;
    bool is_full = batch->bytes >= transaction->writer->settings.batch_bytes ||
                   batch_count(batch) >= MOST_BATCH_ROWS;
    return is_full ? spill_batch(transaction, err) : VARVE_OK;
}

static bool has_same_content(const struct key_entry *a, const struct key_entry *b)
{
    return a->content_hash.data && b->content_hash.data &&
           bytes_equal(a->content_hash, b->content_hash);
}

static varve_status stage_document(struct transaction *transaction, const struct json *json,
                                   bool replaces, varve_error *err)
{
    struct encoded_document document;
    TRY(document_encode(&transaction->encoder, json, &document, err));
    uint64_t hash = key_hash(&transaction->writer->volume.directory.id, document.entry.key);
    struct version version;
    TRY(find_version(transaction, document.entry.key, hash, &version, err));
    if (version.match.found && !replaces) {
        transaction->encoder.rejection = REJECT_DUPLICATE_KEY;
        return fail(err, VARVE_REJECTED, "the key %s is taken; an upsert replaces a document",
                    QUOTED(document.entry.key));
    }
    if (version.match.found && has_same_content(&version.match.entry, &document.entry)) {
        transaction->unchanged++;
        return VARVE_OK;
    }
    TRY(delete_version(transaction, &version, err));
    /* Nothing will be committed now, so only the keys matter, for the rejections still to come. */
    if (transaction->rejected > 0)
        document = (struct encoded_document){.entry = document.entry, .stored = bytes_of("")};
    return add_document(transaction, &document, hash, err);
}

static varve_status stage_delete(struct transaction *transaction, const struct json *json,
                                 varve_error *err)
{
    struct bytes key;
    struct version version;
    TRY(document_encode_key(&transaction->encoder, json, &key, err));
    TRY(find_version(transaction, key, key_hash(&transaction->writer->volume.directory.id, key),
                     &version, err));
    return delete_version(transaction, &version, err);
}

static varve_status stage(struct transaction *transaction, const struct json *operation,
                          varve_error *err)
{
    const struct json *member =
        operation->type == JSON_OBJECT && operation->count == 1 ? operation->first : NULL;
    if (member && bytes_are(member->name, "upsert"))
        return stage_document(transaction, member, true, err);
    if (member && bytes_are(member->name, "add"))
        return stage_document(transaction, member, false, err);
    if (member && bytes_are(member->name, "delete"))
        return stage_delete(transaction, member, err);
    transaction->encoder.rejection = REJECT_MALFORMED;
    if (member)
        return fail(err, VARVE_REJECTED, "unknown operation %s (known: upsert, add, delete)",
                    QUOTED(member->name));
    return fail(err, VARVE_REJECTED,
                "an operation is an object with one member: upsert, add or delete");
}

static varve_status note_rejection(struct transaction *transaction, const char *message,
                                   varve_error *err)
{
    struct rejected_operation rejected = {transaction->accepted + transaction->rejected,
                                          transaction->encoder.rejection, NULL};
    if (transaction->rejected++ >= MAX_LISTED_REJECTIONS)
        return VARVE_OK;
    rejected.message =
        buffer_reserve(&transaction->rejections, sizeof rejected) ? strdup(message) : NULL;
    if (!rejected.message)
        return fail_memory(err);
    BUFFER_PUSH(&transaction->rejections, rejected);
    return VARVE_OK;
}

varve_status transaction_stage(struct transaction *transaction, const struct json *operation,
                               varve_error *err)
{
    varve_error cause;
    varve_status status = stage(transaction, operation, &cause);
    if (status == VARVE_REJECTED)
        return note_rejection(transaction, cause.message, err);
    transaction->accepted++;
    return status == VARVE_OK ? VARVE_OK : error_copy(err, &cause);
}
