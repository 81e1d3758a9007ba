/* What an index should hold, as a plain array. A document's text follows from its key and version.
 */
#pragma once

#include "tests/support/fixture.h"

#define MODEL_KEYS 400
#define MODEL_WORDS 40

struct key_model {
    /* 0 where the key is absent. */
    uint32_t versions[MODEL_KEYS];
};

/* Both change the model too. One document in sixteen carries `ballast` bytes that do not compress.
 */
varve_status model_put(struct key_model *model, struct transaction *transaction, const char *verb,
                       uint32_t key, uint32_t version, uint32_t ballast);
varve_status model_delete(struct key_model *model, struct transaction *transaction, uint32_t key);

/* One transaction that upserts the keys in [first, end). */
void model_commit_range(struct key_model *model, struct fixture *fixture, uint32_t first,
                        uint32_t end, uint32_t version, uint32_t ballast);

/* Whether every key has its version, and there is no other. */
bool model_matches(const struct key_model *model, varve_snapshot *snapshot);
/* Also compares iteration and the words' counts, and fails the test on any difference. */
void model_check(const struct key_model *model, varve_snapshot *snapshot);
/* The same for the newest generation, which must also pass `verify`. */
void model_check_index(const struct key_model *model, struct fixture *fixture);
