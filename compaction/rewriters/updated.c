/* Notes which rows of a folded column differ from their stored documents. A merge patches the
 * documents, and so leaves no such rows. */
#include "compaction/rewriters/rewriter.h"

varve_status updated_rewrite(struct rewrite *rewrite, const struct field *field,
                             const struct section *const *sections, struct sink *sink,
                             varve_error *err)
{
    (void)sections;
    if (!rewrite->only_field)
        return VARVE_OK;
    AUTO_FREE uint64_t *changed = NULL;
    TRY(rewrite_changed_rows(rewrite->inputs, field, true, &changed, err));
    return sink_write(sink, bytes_at(changed, bitmap_words(rewrite->rows) * sizeof *changed), err);
}
