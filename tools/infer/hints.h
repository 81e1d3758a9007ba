/* What a column's name says about it. Names are split into words, so that book_id, bookId and
 * "Book ID" say the same. */
#pragma once

#include "io/base/bytes.h"

/* The key's field when the input has no key. The command fills it in. */
#define GENERATED_KEY "_key"

enum hint {
    HINT_NONE,
    /* id, _id, objectID */
    HINT_OWN_ID,
    /* book_id, which may be this record's or another's. */
    HINT_SOME_ID,
    /* A code that people type into a search box, such as an ISBN. */
    HINT_TYPED_CODE,
    /* Digits that are no quantity, such as a postcode. */
    HINT_CODE,
    HINT_TITLE,
    HINT_NAME,
    HINT_PROSE,
    HINT_CATEGORY,
};

struct hints {
    enum hint kind;
    /* It is the whole name, as in `title`, rather than its last word, as in `job_title`. */
    bool is_whole_name;
    /* A name such as `sku` or `uuid`, which is the key if its values differ. */
    bool names_a_key;
};

struct hints hints_of(struct bytes name);

/* Whether the first word of `name` is in the last part of `path`, as for book_id and books.csv. */
bool is_named_after(struct bytes name, const char *path);
