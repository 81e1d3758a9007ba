/* One term's postings: blocks of rows, frequencies and positions, then, if there are several, a
 * table to skip by. A common term has its rows as a bitmap too. docs/format/text.md. Each function
 * checks what it reads, and returns false where that is malformed. */
#pragma once

#include "io/base/cursor.h"
#include "io/format/text/bound.h"

#define POSTING_BLOCK 128
#define POSITION_GROUP 32
/* An array that a kernel can fill with one block. */
#define POSTING_ARRAY (POSTING_BLOCK + KERNEL_WRITE_SLACK)

/* A block's 16-bit header: count - 1, the gaps' width, then the frequencies' width. */
#define BLOCK_GAP_WIDTH_SHIFT 7
#define BLOCK_FREQUENCY_WIDTH_SHIFT 12
/* The last of the sixteen codes for the frequencies' width stands for the widest. */
#define WIDE_FREQUENCY_CODE 15
#define WIDE_FREQUENCY_WIDTH 30
/* In place of the gaps' width: gaps and frequencies are both in groups. */
#define GROUPED_CODE 31
#define WIDEST_GROUPED_FREQUENCY 8
/* A term in more than one block, and in one row of so many, gets a bitmap. */
#define BITMAP_FROM_ONE_IN 32
#define PREFETCHED_BLOCK_LINES 3

_Static_assert(POSTING_BLOCK == KERNEL_LOCATE_ROWS, "locate searches one block");

/* What the dictionary says of a term. */
struct term_info {
    /* How many rows have it; 0 if none. */
    uint32_t rows;
    bool has_skips;
    struct bytes postings;
};

struct postings {
    struct bytes blocks;
    uint32_t block_count;
    uint32_t segment_rows;
    /* These are NULL for a list of one block. */
    const uint8_t *last_rows;
    const uint8_t *block_ends;
    const uint8_t *bounds;
    const uint8_t *list_bound;
    /* Words that need not be aligned; NULL unless the term is common. */
    const uint8_t *bitmap;
};

struct posting_block {
    /* Ascending; the rest of the first POSTING_BLOCK entries are INT32_MAX. Until `has_rows`, only
     * the first is set. */
    uint32_t rows[POSTING_ARRAY];
    bool has_rows;
    uint32_t count;
    uint16_t header;
    unsigned frequency_width;
    /* Each frequency less one, packed. If they were in groups, it points to the next member. */
    const uint8_t *extras;
    uint8_t ungrouped_extras[POSTING_BLOCK + KERNEL_READ_SLACK_BYTES];
    struct bytes positions;
    /* All that follows the first row: it is the same wherever the block lies. */
    struct bytes body;
};

bool postings_open(struct postings *postings, const struct term_info *term, uint32_t segment_rows);
/* Finds the block's parts, and may leave its rows packed. */
bool postings_open_block(const struct postings *postings, uint32_t index,
                         struct posting_block *block);
/* For a block that is open, and lacks its rows. */
bool postings_read_rows(const struct postings *postings, uint32_t index,
                        struct posting_block *block);
/* Both of those. */
bool postings_read_block(const struct postings *postings, uint32_t index,
                         struct posting_block *block);

/* Sets the bit of each row that has the term. */
bool postings_mark_rows(const struct term_info *term, uint32_t segment_rows, uint64_t *bitmap);

/* A full block, as far as its first bytes and the skip table show it. */
struct encoded_block {
    uint16_t header;
    uint32_t first_row;
    uint32_t last_row;
    const uint8_t *bound;
    struct bytes body;
};

/* False unless the list has a table, and the block is full. */
bool postings_peek_block(const struct postings *postings, uint32_t index,
                         struct encoded_block *block);
/* Where a block lies, without reading it; empty if the table is malformed. */
struct bytes postings_block_bytes(const struct postings *postings, uint32_t index);

/* Positions lie between one block's rows and the next's, so the processor cannot foresee the read.
 * `index` is above 0, and may be past the last block. */
static inline void postings_prefetch(const struct postings *postings, uint32_t index)
{
    if (index >= postings->block_count)
        return;
    uint32_t start = u32_at(postings->block_ends, index - 1);
    for (uint32_t line = 0; line < PREFETCHED_BLOCK_LINES; line++)
        prefetch_past(postings->blocks.data, (uint64_t)start + line * CACHE_LINE_BYTES);
}

static inline const uint8_t *postings_bound(const struct postings *postings, uint32_t index)
{
    return postings->bounds + index * sizeof(struct score_bound);
}

static inline uint32_t posting_block_extra(const struct posting_block *block, uint32_t place)
{
    return packed_get(block->extras, block->frequency_width, place);
}

/* A block's positions, as gaps less one, in groups that each have a width of their own. */
struct block_positions {
    /* starts[i] positions come before those of posting i. */
    uint32_t starts[1 + POSTING_ARRAY];
    uint32_t total;
    const uint8_t *widths;
    const uint8_t *packed;
    /* Where the last read left off. */
    uint32_t group;
    const uint8_t *group_data;
};

bool block_positions_open(struct block_positions *positions, const struct posting_block *block);

/* Every gap of the block, with room for KERNEL_WRITE_SLACK more. */
void block_positions_read_gaps(const struct block_positions *positions, uint32_t *gaps);

/* The positions of the posting at `place`. Ascending places are the fast way. */
static inline void block_positions_read(struct block_positions *positions, uint32_t place,
                                        uint32_t *out)
{
    uint32_t start = positions->starts[place];
    uint32_t end = positions->starts[place + 1];
    uint32_t group = positions->group;
    const uint8_t *data = positions->group_data;
    if (group > start / POSITION_GROUP) {
        group = 0;
        data = positions->packed;
    }
    uint32_t position = UINT32_MAX;
    for (uint32_t i = start; i < end; i++) {
        for (; group < i / POSITION_GROUP; group++)
            data += (size_t)positions->widths[group] * (POSITION_GROUP / 8);
        position += packed_get(data, positions->widths[group], i % POSITION_GROUP) + 1;
        *out++ = position;
    }
    positions->group = group;
    positions->group_data = data;
}
