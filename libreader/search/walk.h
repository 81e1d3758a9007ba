/* Visits a generation's matching documents in the order in which they lie. */
#pragma once

#include "libreader/search/selection.h"

struct walk {
    const struct view *view;
    uint32_t segment;
    uint32_t row;
    struct selection selection;
    struct document_reader documents;
    struct buffer text;
    varve_hit hit;
};

/* `walk` is zeroed. `deadline` is as for plan_open. */
varve_status walk_start(struct walk *walk, const struct view *view, const varve_request *request,
                        const struct deadline *deadline, struct scratch *scratch, varve_error *err);
/* `*hit` lasts until the next call, and is NULL at the end. */
varve_status walk_next(struct walk *walk, const varve_hit **hit, varve_error *err);
void walk_clear(struct walk *walk);
