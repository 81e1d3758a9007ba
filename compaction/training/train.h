/* Trains a model for one field. The same vectors always give the same model. */
#pragma once

#include "compaction/training/sample.h"
#include "io/base/progress.h"

struct training_task {
    const struct field *field;
    const struct vector_input *inputs;
    size_t input_count;
    uint64_t budget_bytes;
    struct progress progress;
    /* How far the progress advances in all. */
    uint64_t progress_bytes;
};

static inline uint32_t fewest_to_train_on(const struct vector_type *type)
{
    return GREATER(type->leaves, FEWEST_TRAINING_VECTORS);
}

/* Too few vectors are VARVE_INVALID, and too small a budget is VARVE_LIMIT. */
varve_status train_model(const struct training_task *task, struct buffer *payload,
                         varve_error *err);
