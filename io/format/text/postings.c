#include "io/format/text/postings.h"
#include "io/base/bitmap.h"
#include "io/format/text/groups.h"

/* A block of values no wider than this cannot overflow when they are summed. */
#define WIDEST_SAFE_SUM 24
#define WIDEST_POSITION 31

bool postings_open(struct postings *postings, const struct term_info *term, uint32_t segment_rows)
{
    *postings = (struct postings){.block_count = 1, .segment_rows = segment_rows};
    struct cursor in = cursor_over(term->postings);
    if (term->has_skips) {
        struct cursor footer = cursor_over(cursor_tail(&in, sizeof(uint32_t)));
        uint32_t count_and_flag = cursor_u32(&footer);
        size_t count = count_and_flag >> 1;
        postings->block_count = (uint32_t)count;
        postings->list_bound = cursor_tail(&in, sizeof(struct score_bound)).data;
        postings->bounds = cursor_tail(&in, count * sizeof(struct score_bound)).data;
        postings->block_ends = cursor_tail(&in, count * sizeof(uint32_t)).data;
        postings->last_rows = cursor_tail(&in, count * sizeof(uint32_t)).data;
        if (count_and_flag & 1)
            postings->bitmap = cursor_tail(&in, bitmap_words(segment_rows) * sizeof(uint64_t)).data;
    }
    postings->blocks = cursor_rest(&in);
    return !in.failed && postings->block_count > 0 &&
           (!postings->bitmap || bitmap_ends_at(postings->bitmap, segment_rows));
}

/* Whether summing the block's gaps went without overflow. */
static bool ascends(const uint32_t *values, uint32_t count, unsigned width)
{
    for (uint32_t i = 1; width > WIDEST_SAFE_SUM && i < count; i++)
        if (values[i] <= values[i - 1])
            return false;
    return true;
}

static inline struct cursor block_cursor(const struct postings *postings, uint32_t index)
{
    if (!postings->block_ends)
        return cursor_over(postings->blocks);
    uint32_t start = index > 0 ? u32_at(postings->block_ends, index - 1) : 0;
    return cursor_between(postings->blocks, start, u32_at(postings->block_ends, index));
}

struct bytes postings_block_bytes(const struct postings *postings, uint32_t index)
{
    struct cursor in = block_cursor(postings, index);
    return cursor_rest(&in);
}

bool postings_peek_block(const struct postings *postings, uint32_t index,
                         struct encoded_block *block)
{
    if (!postings->last_rows)
        return false;
    struct cursor in = block_cursor(postings, index);
    cursor_copy(&in, &block->header, sizeof block->header);
    uint64_t first_row = cursor_count(&in, postings->segment_rows);
    first_row += index > 0 ? (uint64_t)u32_at(postings->last_rows, index - 1) + 1 : 0;
    block->first_row = (uint32_t)first_row;
    block->last_row = u32_at(postings->last_rows, index);
    block->bound = postings_bound(postings, index);
    block->body = cursor_rest(&in);
    return !in.failed && block->header % POSTING_BLOCK == POSTING_BLOCK - 1 &&
           first_row + POSTING_BLOCK - 1 <= block->last_row &&
           block->last_row < postings->segment_rows;
}

static inline bool rows_are_sound(const struct postings *postings, uint32_t index,
                                  const struct posting_block *block, unsigned gap_width)
{
    uint32_t last_row = block->rows[block->count - 1];
    return last_row < postings->segment_rows && ascends(block->rows, block->count, gap_width) &&
           (!postings->last_rows || last_row == u32_at(postings->last_rows, index));
}

/* The frequencies lie behind gaps of many widths, so the rows cost little more, and are read too.
 */
static bool read_grouped(const struct postings *postings, uint32_t index, struct cursor *in,
                         struct posting_block *block)
{
    if (block->count == 1)
        return false;
    struct groups gaps;
    struct groups extras;
    const uint8_t *packed_gaps = groups_read(&gaps, in, block->count - 1);
    const uint8_t *packed_extras = groups_read(&extras, in, block->count);
    if (in->failed || extras.widest > WIDEST_GROUPED_FREQUENCY)
        return false;
    kernels->unpack_groups(packed_gaps, gaps.widths, gaps.count, block->rows, block->rows + 1);
    uint32_t wide[POSTING_ARRAY];
    kernels->unpack_groups(packed_extras, extras.widths, extras.count, NULL, wide);
    for (size_t i = 0, count = block->count; i < count; i++)
        block->ungrouped_extras[i] = (uint8_t)wide[i];
    block->extras = block->ungrouped_extras;
    block->frequency_width = WIDEST_GROUPED_FREQUENCY;
    block->positions = cursor_rest(in);
    return rows_are_sound(postings, index, block, gaps.widest);
}

static inline unsigned gap_code(const struct posting_block *block)
{
    return block->header >> BLOCK_GAP_WIDTH_SHIFT & 31;
}

/* These two leave the rows unpadded. */

static inline bool open_block(const struct postings *postings, uint32_t index,
                              struct posting_block *block)
{
    struct cursor in = block_cursor(postings, index);
    cursor_copy(&in, &block->header, sizeof block->header);
    uint64_t first_row = cursor_count(&in, postings->segment_rows);
    first_row += index > 0 ? (uint64_t)u32_at(postings->last_rows, index - 1) + 1 : 0;
    block->count = block->header % POSTING_BLOCK + 1;
    block->rows[0] = (uint32_t)first_row;
    block->body = bytes_at(in.at, cursor_left(&in));
    block->has_rows = gap_code(block) == GROUPED_CODE;
    if (first_row >= postings->segment_rows)
        return false;
    if (block->has_rows)
        return read_grouped(postings, index, &in, block);

    unsigned code = block->header >> BLOCK_FREQUENCY_WIDTH_SHIFT;
    block->frequency_width = code == WIDE_FREQUENCY_CODE ? WIDE_FREQUENCY_WIDTH : code;
    cursor_bytes(&in, packed_bytes(block->count - 1, gap_code(block)));
    block->extras = cursor_bytes(&in, packed_bytes(block->count, block->frequency_width)).data;
    block->positions = cursor_rest(&in);
    return !in.failed;
}

static inline bool read_rows(const struct postings *postings, uint32_t index,
                             struct posting_block *block)
{
    if (block->count > 1)
        kernels->unpack_ascending(block->body.data, gap_code(block), block->count - 1,
                                  block->rows[0], block->rows + 1);
    block->has_rows = true;
    return rows_are_sound(postings, index, block, gap_code(block));
}

static inline bool pad_rows(struct posting_block *block)
{
    for (uint32_t i = block->count; i < POSTING_BLOCK; i++)
        block->rows[i] = INT32_MAX;
    return true;
}

bool postings_open_block(const struct postings *postings, uint32_t index,
                         struct posting_block *block)
{
    return open_block(postings, index, block) && (!block->has_rows || pad_rows(block));
}

bool postings_read_rows(const struct postings *postings, uint32_t index,
                        struct posting_block *block)
{
    return read_rows(postings, index, block) && pad_rows(block);
}

static inline bool decode_block(const struct postings *postings, uint32_t index,
                                struct posting_block *block)
{
    return open_block(postings, index, block) &&
           (block->has_rows || read_rows(postings, index, block));
}

bool postings_read_block(const struct postings *postings, uint32_t index,
                         struct posting_block *block)
{
    return decode_block(postings, index, block) && pad_rows(block);
}

bool postings_mark_rows(const struct term_info *term, uint32_t segment_rows, uint64_t *bitmap)
{
    /* Half of a dictionary's terms are in one row, which follows the block's header. */
    if (term->rows == 1 && !term->has_skips) {
        struct cursor in = cursor_over(term->postings);
        cursor_bytes(&in, sizeof(uint16_t));
        bitmap_set(bitmap, cursor_count(&in, segment_rows - 1));
        return !in.failed;
    }
    struct postings postings;
    if (!postings_open(&postings, term, segment_rows))
        return false;
    if (postings.bitmap) {
        bitmap_or(bitmap, postings.bitmap, bitmap_words(segment_rows));
        return true;
    }
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct posting_block block;
        if (!decode_block(&postings, index, &block))
            return false;
        bitmap_set_each(bitmap, 0, block.rows, block.count);
    }
    return true;
}

bool block_positions_open(struct block_positions *positions, const struct posting_block *block)
{
    positions->starts[0] = 0;
    kernels->unpack_ascending(block->extras, block->frequency_width, block->count, 0,
                              positions->starts + 1);
    uint32_t total = positions->starts[block->count];
    uint32_t groups = (uint32_t)divide_up(total, POSITION_GROUP);
    struct cursor in = cursor_over(block->positions);
    const uint8_t *widths = cursor_bytes(&in, groups).data;
    if (in.failed || !ascends(positions->starts, block->count + 1, block->frequency_width))
        return false;

    uint64_t width_sum = 0;
    unsigned all_widths = 0;
    for (uint32_t group = 0; group < groups; group++) {
        width_sum += widths[group];
        all_widths |= widths[group];
    }
    uint64_t unused_bits = ((uint64_t)groups * POSITION_GROUP - total) * widths[groups - 1];
    positions->total = total;
    positions->widths = widths;
    positions->packed =
        cursor_bytes(&in, divide_up(width_sum * POSITION_GROUP - unused_bits, 8)).data;
    positions->group = 0;
    positions->group_data = positions->packed;
    return cursor_finished(&in) && all_widths <= WIDEST_POSITION;
}

void block_positions_read_gaps(const struct block_positions *positions, uint32_t *gaps)
{
    const uint8_t *data = positions->packed;
    for (uint32_t done = 0; done < positions->total; done += POSITION_GROUP) {
        unsigned width = positions->widths[done / POSITION_GROUP];
        kernels->unpack(data, width, LESSER(positions->total - done, POSITION_GROUP), gaps + done);
        data += packed_bytes(POSITION_GROUP, width);
    }
}
