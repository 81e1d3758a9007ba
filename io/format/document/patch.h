/* Changes one member of a stored document. */
#pragma once

#include "io/format/document/document.h"
#include "io/schema/column_value.h"

/* Whether `path` names `outer` itself, or a member inside it. */
static inline bool path_is_within(struct bytes path, struct bytes outer)
{
    return bytes_start_with(path, outer) &&
           (path.size == outer.size || path.data[outer.size] == '.');
}

struct member_change {
    /* With dots for a nested member. */
    struct bytes path;
    /* In stored form. With none, the member is removed. */
    struct bytes value;
    /* If the document lacks the objects on the way to it, they may be made. Otherwise the member's
     * own name keeps its dots. */
    bool may_nest;
    /* It also replaces members that lie inside it by their dotted names, as "a.b" does in "a". */
    bool takes_dotted;
};

/* A path may name several places, as through an array of objects: the first gets the value, and the
 * others go. False if the document is malformed. */
bool document_patch(struct bytes document, const struct member_change *change, struct buffer *out);

/* A document that is changed again and again, with no allocation once its buffers have grown. */
struct patcher {
    struct bytes document;
    struct buffer value;
    struct buffer results[2];
    unsigned turn;
    bool damaged;
};

void patcher_apply(struct patcher *patcher, const struct member_change *change);

/* Sets a column's member to the values given between these two calls; with none, removes it. */
void patcher_start_column(struct patcher *patcher);
void patcher_add_value(struct patcher *patcher, const struct field *field,
                       struct column_value value);
void patcher_end_column(struct patcher *patcher, const struct schema *schema,
                        const struct field *field);

static inline varve_status patcher_check_memory(const struct patcher *patcher, varve_error *err)
{
    return patcher->value.failed || patcher->results[0].failed || patcher->results[1].failed
               ? fail_memory(err)
               : VARVE_OK;
}

void patcher_clear(struct patcher *patcher);
