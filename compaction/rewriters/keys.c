/* Rewrites the key table. A dead row that is kept has its entry, but no key finds it.
 *
 * A content hash stands for a document as it was upserted and fully indexed. So it is dropped from
 * a row that has been updated, and from a segment that is older than some field. */
#include "compaction/rewriters/rewriter.h"
#include "io/format/keys/writer.h"

struct keys_copy {
    struct rewrite *rewrite;
    uint64_t *updated[MOST_REWRITE_INPUTS];
};

static void keys_copy_clear(struct keys_copy *copy)
{
    for (uint32_t i = 0; i < copy->rewrite->input_count; i++)
        free(copy->updated[i]);
}

static varve_status add_keys(struct rewrite *rewrite, struct rewrite_input *input,
                             const uint64_t *updated, struct keys_writer *writer, varve_error *err)
{
    bool lacks_fields = input->state && segment_state_lacks_fields(input->state);
    const struct section *section = input->segment->keys;
    struct cursor in = cursor_over(((const struct key_table *)section->decoded)->entries);
    for (uint32_t row = 0; row < section->rows; row++) {
        struct key_entry entry = key_entry_decode(&in);
        if (in.failed)
            return fail_section(err, section);
        TRY(rewrite_reach(rewrite, input, entry.key, err));
        if (lacks_fields || (updated && bitmap_get(updated, row)))
            entry.content_hash = (struct bytes){0};
        if (!input->live || bitmap_get(input->live, row))
            TRY(keys_writer_add(writer, &entry, key_hash(&rewrite->volume->directory.id, entry.key),
                                err));
        else if (row_map_keeps(&input->map, row))
            TRY(keys_writer_add_dead(writer, &entry, err));
    }
    return VARVE_OK;
}

static varve_status add_inputs(const void *context, struct keys_writer *writer, varve_error *err)
{
    const struct keys_copy *copy = context;
    struct rewrite *rewrite = copy->rewrite;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(add_keys(rewrite, &rewrite->inputs[i], copy->updated[i], writer, err));
    /* A later pass reads nothing new, and must still notice a cancellation. */
    return rewrite_report(rewrite, 0, err);
}

varve_status keys_rewrite(struct rewrite *rewrite, const struct field *field,
                          const struct section *const *sections, struct sink *sink,
                          varve_error *err)
{
    (void)field;
    (void)sections;
    SCOPED(keys_copy) copy = {.rewrite = rewrite};
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(rewrite_updated_rows(&rewrite->inputs[i], false, &copy.updated[i], err));
    return keys_write(add_inputs, &copy, rewrite->rows, rewrite->budget.spare_bytes, sink, err);
}
