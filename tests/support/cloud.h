/* What an index with one vector field should hold, as plain arrays. Its vectors lie in clusters,
 * and their encoding holds them exactly. */
#pragma once

#include "tests/support/fixture.h"

#define CLOUD_MOST_DIM 256
#define CLOUD_MOST_VECTORS 3
#define CLOUD_GROUPS 24
#define CLOUD_SHADES 100

struct cloud_row {
    bool exists;
    bool is_soft_deleted;
    /* Its title is the word wN. */
    uint32_t word;
    /* The cluster of its vectors, and a column that has nothing to do with them. */
    uint32_t group;
    uint32_t shade;
    uint32_t count;
};

struct cloud {
    struct vector_type type;
    bool is_multi;
    bool is_stored;
    /* New rows lack vectors now and then. */
    bool is_sparse;
    /* A power of two, by which new f32 values are multiplied. */
    float scale;
    uint32_t keys;
    struct cloud_row *rows;
    uint32_t most_vectors;
    /* So many vectors for each key. A bit is 0 or 1. */
    float *values;
    float centres[CLOUD_GROUPS][CLOUD_MOST_DIM];
};

/* Creates the fixture's index. `options` are the members of the field "vector" in its schema. */
void cloud_create(struct cloud *cloud, struct fixture *fixture, const struct file_ops *ops,
                  const char *options, uint32_t keys, uint64_t *random);
/* New vectors are then unlike the old, as after a change of embedding. */
void cloud_move_centres(struct cloud *cloud, uint64_t *random);
/* At 0 the clusters become one; far above 1 they are tight for their distances. */
void cloud_scale_centres(struct cloud *cloud, float factor);
/* For rows that the caller fills with more than CLOUD_MOST_VECTORS. The cloud must be empty. */
void cloud_allow_vectors(struct cloud *cloud, uint32_t most_vectors);
/* `copy` is zeroed, or an earlier copy. */
void cloud_copy(struct cloud *copy, const struct cloud *cloud);
void cloud_clear(struct cloud *cloud);

static inline float *cloud_vector(const struct cloud *cloud, uint32_t key, uint32_t ordinal)
{
    return cloud->values + ((size_t)key * cloud->most_vectors + ordinal) * cloud->type.dim;
}

void cloud_draw(const struct cloud *cloud, uint32_t group, uint64_t *random, float *values);
void cloud_pack_bits(const struct cloud *cloud, const float *values, uint8_t *bits);

/* Stages the row as it is. */
void cloud_stage_row(const struct cloud *cloud, struct transaction *transaction, uint32_t key);
/* Each stages the operation, and changes the cloud to match. */
void cloud_upsert(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  uint64_t *random);
/* Sets the title, which rebuilds the document; or the shade, which does not; or the vectors. */
void cloud_update(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  uint64_t *random);
/* `verb` is delete, soft_delete or undelete. */
void cloud_delete(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  const char *verb);

/* Each is one transaction on the keys in [first, end). */
void cloud_commit_upserts(struct cloud *cloud, struct fixture *fixture, uint32_t first,
                          uint32_t end, uint64_t *random);
void cloud_commit_deletes(struct cloud *cloud, struct fixture *fixture, uint32_t first,
                          uint32_t end);

varve_status try_train(struct fixture *fixture);

/* What `status` says of the field in the newest generation. Without a model, the last three are 0.
 */
struct vector_status {
    uint64_t vectors;
    uint64_t encoded;
    uint64_t fingerprint;
    uint64_t leaves;
    uint64_t trained_on;
};

struct vector_status vector_status_of(struct fixture *fixture);

void cloud_check_documents(const struct cloud *cloud, varve_snapshot *snapshot);

struct cloud_search {
    /* The query is drawn from this cluster. */
    uint32_t group;
    /* Only its options are used. */
    varve_near near;
    uint32_t limit;
    uint32_t offset;
    bool soft_deleted;
    /* Each makes a filter, unless it is 0. */
    uint32_t shades_below;
    uint32_t groups_from;
};

/* However approximate the search, its page must be full and in order, and hold only matching rows,
 * each once, with their exact scores and chunks. Returns the share of the hits that an exact search
 * could have given; if this one is exact, that must be all. */
double cloud_check_search(const struct cloud *cloud, varve_snapshot *snapshot,
                          struct cloud_search search, uint64_t *random);
/* An exact search, a default one and one that is told to do little, all with random options. */
void cloud_check_searches(const struct cloud *cloud, varve_snapshot *snapshot, uint64_t *random);
/* Compares the newest generation's documents and some searches; it must also pass `verify`. */
void cloud_check_index(const struct cloud *cloud, struct fixture *fixture, uint64_t *random);
