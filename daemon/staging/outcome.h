/* What became of one client's operations. */
#pragma once

#include "io/format/document/encode.h"

struct rejected_operation {
    uint64_t index;
    enum rejection code;
    char *message;
};

struct outcome {
    uint64_t accepted;
    uint64_t unchanged;
    uint64_t rejected;
    uint64_t matched;
    uint64_t pruned;
    /* Its checkpoint had been reached already, so its operations were passed over. */
    bool is_skipped;
    /* Of struct rejected_operation. */
    struct buffer rejections;
};

static inline size_t outcome_listed(const struct outcome *outcome)
{
    return BUFFER_COUNT(&outcome->rejections, struct rejected_operation);
}

varve_status outcome_add_rejection(struct outcome *outcome, enum rejection code,
                                   const char *message, varve_error *err);

/* Forgets all but the first `count` rejections; they stay counted. */
void outcome_trim(struct outcome *outcome, size_t count);
void outcome_clear(struct outcome *outcome);

/* The member "errors", with the rejections from the place `first` on. */
void outcome_write_errors(const struct outcome *outcome, size_t first, struct buffer *out);
/* The member "result". */
void outcome_write_result(const struct outcome *outcome, bool is_committed, uint64_t generation,
                          struct buffer *out);
