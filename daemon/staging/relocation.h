/* Puts what a transaction staged for its base's segments into an edit of the head. Where a rewrite
 * has since replaced a segment, each row's key is looked up again. */
#pragma once

#include "daemon/staging/transaction.h"

struct relocation {
    const struct transaction *transaction;
    const struct view *head;
    /* One for each segment of the head. The edit borrows from them. */
    struct row_edits *edits;
    /* The base's segment at hand. */
    uint32_t from;
};

/* The caller sets the first two members. */
varve_status relocation_add_to(struct relocation *relocation, struct edit *edit, varve_error *err);
void relocation_clear(struct relocation *relocation);
