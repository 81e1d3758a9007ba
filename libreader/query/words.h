/* Makes clauses of words that are matched exactly, in each form that they may have in a document.
 * In each of these `field` may be NULL, for the builder's fields. */
#pragma once

#include "libreader/query/query.h"

/* Each word is followed by its other forms. */
struct words {
    const struct word *list;
    size_t count;
    /* They need not stand side by side: one of them is enough, or all are needed. */
    bool stand_alone;
    bool needs_all;
};

/* They borrow from `text`, and last until the next call. */
struct words query_split(struct query_builder *builder, struct bytes text);

/* How many there are, without their other forms. */
size_t words_positions(struct words words);

/* The one word that they all make, as "e-mail" does; otherwise its kind is WORD_END. */
struct word words_as_one(struct words words);

/* Takes the last word off, with its forms. */
struct word words_take_last(struct words *words);

bool query_has_positions(const struct query_builder *builder, const struct field *field);

/* What was typed as one word. If analysis splits it, the parts stand side by side, or in a field
 * without positions, anywhere. */
struct query *query_word(struct query_builder *builder, const struct field *field,
                         struct words words);

/* Within `slop` moves of standing side by side. It leaves out the fields without positions, unless
 * there is no other. */
struct query *query_phrase(struct query_builder *builder, const struct field *field,
                           struct words words, uint32_t slop);

/* The last word may be unfinished. */
struct query *query_prefix(struct query_builder *builder, const struct field *field,
                           struct words words);

/* The fields that a clause reaches. */
struct field_list {
    const struct field *const *list;
    uint32_t count;
};

static inline struct field_list fields_reached(const struct query_builder *builder,
                                               const struct field *const *field)
{
    return *field ? (struct field_list){field, 1}
                  : (struct field_list){builder->fields, builder->field_count};
}
