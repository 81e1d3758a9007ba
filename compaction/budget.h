/* How one rewrite spends its memory. Its inputs and its output are files, and do not count. */
#pragma once

#include <stdint.h>

#include "io/base/limits.h"

/* What the codecs of any one representation hold, whatever the size of the segment. */
#define CODEC_BYTES (256 * KIB)

struct budget {
    uint64_t total_bytes;
    uint64_t held_bytes;
    uint32_t input_count;
    size_t write_bytes;
    unsigned write_count;
    /* Reads in flight for each input, and what they all take. */
    unsigned read_depth;
    uint64_t read_bytes;
    /* What one section's rewriter may hold. */
    uint64_t spare_bytes;
};

/* `held_bytes` is what the rewrite holds from start to end. */
struct budget budget_divide(uint64_t total_bytes, uint64_t held_bytes, uint32_t input_count);

/* With less, so many rows are refused before any work. A row map takes at most a quarter of it. */
uint64_t budget_least_for(uint64_t rows);

/* A total that would leave `spare_bytes` to a rewriter. Reads and writes take more of a larger one.
 */
uint64_t budget_needed_for(const struct budget *budget, uint64_t spare_bytes);
