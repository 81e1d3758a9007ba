#include "libreader/search/walk.h"

#include "libreader/search/fetch.h"

varve_status walk_start(struct walk *walk, const struct view *view, const varve_request *request,
                        const struct deadline *deadline, struct scratch *scratch, varve_error *err)
{
    walk->view = view;
    return select_rows(view, request, deadline, scratch, &walk->selection, err);
}

/* Stops at the next selected row, or past the last segment. */
static void skip_other_rows(struct walk *walk)
{
    for (; walk->segment < walk->view->segment_count; walk->segment++) {
        for (; walk->row < walk->view->segments[walk->segment]->entry.rows; walk->row++)
            if (bitmap_get(walk->selection.bitmaps[walk->segment], walk->row))
                return;
        walk->row = 0;
    }
}

varve_status walk_next(struct walk *walk, const varve_hit **hit, varve_error *err)
{
    *hit = NULL;
    skip_other_rows(walk);
    if (walk->segment == walk->view->segment_count)
        return VARVE_OK;
    buffer_reset(&walk->text);
    TRY(fetch_hit(&walk->documents, walk->view->segments[walk->segment], walk->row, WHOLE_DOCUMENT,
                  &walk->text, &walk->hit, err));
    hit_point_at(&walk->hit, (const char *)walk->text.data);
    walk->row++;
    *hit = &walk->hit;
    return VARVE_OK;
}

void walk_clear(struct walk *walk)
{
    document_reader_clear(&walk->documents);
    selection_clear(&walk->selection);
    buffer_clear(&walk->text);
}
