/* Chooses a schema for an input, having seen all of it. */
#pragma once

#include "tools/infer/choice.h"
#include "tools/infer/key.h"

struct inference {
    struct census census;
    struct key_choice key;
    /* For each of the census's columns. */
    enum role *roles;
    /* The one whose matches count for more, or NULL. */
    const struct column *boosted;
    /* As JSON. */
    struct buffer schema;
};

/* `key` may be NULL. Records that cannot be read are left out, and noted in the census. */
varve_status inference_run(struct inference *inference, struct inputs *inputs, const char *key,
                           varve_error *err);
void inference_clear(struct inference *inference);

static inline bool is_stemmed(const struct column *column, enum role role)
{
    return role == ROLE_PROSE && wording_is_english(&column->wording);
}

/* A vector of zeros has no cosine. */
static inline const char *metric_of(const struct column *column)
{
    return column->vector.zeros.file ? "l2" : "cosine";
}
