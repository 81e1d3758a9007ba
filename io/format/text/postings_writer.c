#include "io/format/text/postings_writer.h"

#include <float.h>

#include "io/base/bitmap.h"
#include "io/format/text/groups.h"
#include "io/simd/pack.h"

/* Keeps the least costs below their true values, whatever their floats rounded to. */
#define COST_MARGIN (1 - 1e-5)

static const struct least_costs no_costs = {FLT_MAX, FLT_MAX, FLT_MAX};

static struct least_costs lesser_costs(struct least_costs a, struct least_costs b)
{
    return (struct least_costs){LESSER(a.inverse_frequency, b.inverse_frequency),
                                LESSER(a.length_per_frequency, b.length_per_frequency),
                                LESSER(a.cost, b.cost)};
}

static struct least_costs block_costs(const struct postings_writer *writer)
{
    struct least_costs least = no_costs;
    for (uint32_t i = 0; i < writer->count; i++) {
        float inverse = 1 / (float)(writer->extras[i] + 1);
        float ratio = (float)writer->lengths[i] * inverse;
        least =
            lesser_costs(least, (struct least_costs){inverse, ratio,
                                                     BM25_BASE * inverse + writer->slope * ratio});
    }
    return least;
}

/* Dropping a positive float's lower half rounds it down, which is the safe way. */
static uint16_t top_half(double value)
{
    float factor = (float)GREATER(value, 0);
    return (uint16_t)(load_u32(&factor) >> 16);
}

static struct score_bound bound_of(struct least_costs least, float slope)
{
    double inverse = least.inverse_frequency * COST_MARGIN;
    double ratio = least.length_per_frequency * COST_MARGIN;
    double cost = least.cost * COST_MARGIN;
    return (struct score_bound){{
        top_half(inverse),
        top_half((cost - BM25_BASE * inverse) / slope),
        top_half((cost - slope * ratio) / BM25_BASE),
        top_half(ratio),
    }};
}

static bool is_common(const struct postings_writer *writer, uint64_t rows)
{
    return rows > POSTING_BLOCK && rows * BITMAP_FROM_ONE_IN >= writer->section_rows;
}

void postings_writer_expect(struct postings_writer *writer, uint64_t most_rows)
{
    if (is_common(writer, most_rows))
        buffer_zeros(&writer->bitmap, bitmap_words(writer->section_rows) * sizeof(uint64_t));
}

/* The first of the rows becomes `first_row`, and the others move with it. */
static void mark_rows(struct postings_writer *writer, const uint32_t *rows, uint32_t count,
                      uint32_t first_row)
{
    if (postings_writer_needs_rows(writer))
        bitmap_set_each(BUFFER_ITEMS(&writer->bitmap, uint64_t), rows[0] - first_row, rows, count);
}

static void write_block_start(struct postings_writer *writer, uint16_t header, uint32_t first_row)
{
    if (writer->term_rows == 0) {
        writer->term_start = sink_size(writer->sink);
        writer->term_costs = no_costs;
        writer->next_row = 0;
    }
    BUFFER_PUSH(&writer->sink->buffer, header);
    buffer_varint(&writer->sink->buffer, first_row - writer->next_row);
}

static void write_positions(const struct buffer *gap_buffer, struct buffer *out)
{
    const uint32_t *gaps = BUFFER_ITEMS(gap_buffer, uint32_t);
    size_t total = BUFFER_COUNT(gap_buffer, uint32_t);
    size_t widths_at = out->size;
    buffer_zeros(out, divide_up(total, POSITION_GROUP));
    for (size_t done = 0; done < total && !out->failed; done += POSITION_GROUP) {
        size_t count = LESSER(total - done, POSITION_GROUP);
        unsigned width = pack_width(gaps + done, count);
        out->data[widths_at++] = (uint8_t)width;
        pack_values(out, gaps + done, count, width);
    }
    out->failed |= gap_buffer->failed;
}

/* False, with nothing written, unless the values then take under `plain_bytes`. */
static bool write_grouped(struct postings_writer *writer, const uint32_t *gaps, size_t plain_bytes)
{
    struct buffer *out = &writer->sink->buffer;
    size_t block_start = out->size;
    write_block_start(writer,
                      (uint16_t)((writer->count - 1) | GROUPED_CODE << BLOCK_GAP_WIDTH_SHIFT),
                      writer->rows[0]);
    size_t values_start = out->size;
    groups_write(out, gaps, writer->count - 1);
    groups_write(out, writer->extras, writer->count);
    if (out->size - values_start < plain_bytes)
        return true;
    out->size = block_start;
    return false;
}

static void write_block(struct postings_writer *writer)
{
    uint32_t count = writer->count;
    uint32_t gaps[POSTING_BLOCK];
    for (uint32_t i = 1; i < count; i++)
        gaps[i - 1] = writer->rows[i] - writer->rows[i - 1] - 1;
    unsigned gap_width = pack_width(gaps, count - 1);
    unsigned code = pack_width(writer->extras, count);
    code = LESSER(code, WIDE_FREQUENCY_CODE);
    unsigned header =
        (count - 1) | gap_width << BLOCK_GAP_WIDTH_SHIFT | code << BLOCK_FREQUENCY_WIDTH_SHIFT;
    struct buffer *out = &writer->sink->buffer;
    bool may_group = writer->may_group && count > KERNEL_GROUP && code <= WIDEST_GROUPED_FREQUENCY;
    if (!may_group ||
        !write_grouped(writer, gaps,
                       packed_bytes(count - 1, gap_width) + packed_bytes(count, code))) {
        write_block_start(writer, (uint16_t)header, writer->rows[0]);
        pack_values(out, gaps, count - 1, gap_width);
        pack_values(out, writer->extras, count,
                    code == WIDE_FREQUENCY_CODE ? WIDE_FREQUENCY_WIDTH : code);
    }
    if (writer->has_positions)
        write_positions(&writer->gaps, out);
    buffer_reset(&writer->gaps);
}

/* Enters the block that has just been written in the skip table. `bound` is a stored struct
 * score_bound. */
static varve_status list_block(struct postings_writer *writer, uint32_t last_row, const void *bound,
                               struct least_costs costs, varve_error *err)
{
    uint64_t end = sink_size(writer->sink) - writer->term_start;
    if (end > UINT32_MAX)
        return fail(err, VARVE_LIMIT,
                    "one term's postings would pass 4 GiB, the limit for a segment");
    buffer_u32(&writer->last_rows, last_row);
    buffer_u32(&writer->block_ends, (uint32_t)end);
    buffer_append(&writer->bounds, bound, sizeof(struct score_bound));
    writer->term_costs = lesser_costs(writer->term_costs, costs);
    writer->term_rows += writer->count;
    writer->next_row = last_row + 1;
    writer->count = 0;
    return sink_settle(writer->sink, err);
}

static varve_status end_block(struct postings_writer *writer, uint32_t last_row, varve_error *err)
{
    struct least_costs costs = block_costs(writer);
    struct score_bound bound = bound_of(costs, writer->slope);
    return list_block(writer, last_row, &bound, costs, err);
}

varve_status postings_writer_flush(struct postings_writer *writer, varve_error *err)
{
    if (writer->count == 0)
        return VARVE_OK;
    write_block(writer);
    mark_rows(writer, writer->rows, writer->count, writer->rows[0]);
    return end_block(writer, writer->rows[writer->count - 1], err);
}

varve_status postings_writer_copy(struct postings_writer *writer, const struct posting_block *block,
                                  uint32_t first_row, bool is_last, struct length_table lengths,
                                  varve_error *err)
{
    TRY(postings_writer_flush(writer, err));
    write_block_start(writer, block->header, first_row);
    TRY(sink_write(writer->sink, block->body, err));
    if (is_last && writer->term_rows == 0) {
        writer->term_rows = block->count;
        return VARVE_OK;
    }
    mark_rows(writer, block->rows, block->count, first_row);
    /* The bound is made afresh, so that it is exact for the new segment's average length. */
    writer->count = block->count;
    kernels->unpack(block->extras, block->frequency_width, block->count, writer->extras);
    for (uint32_t i = 0; i < block->count; i++)
        writer->lengths[i] = length_of(lengths, block->rows[i]);
    return end_block(writer, first_row + (block->rows[block->count - 1] - block->rows[0]), err);
}

varve_status postings_writer_copy_encoded(struct postings_writer *writer,
                                          const struct encoded_block *block, const uint32_t *rows,
                                          uint32_t first_row, varve_error *err)
{
    TRY(postings_writer_flush(writer, err));
    write_block_start(writer, block->header, first_row);
    TRY(sink_write(writer->sink, block->body, err));
    mark_rows(writer, rows, POSTING_BLOCK, first_row);
    writer->count = POSTING_BLOCK;
    struct bm25 bm25 = {.base = BM25_BASE, .slope = writer->slope};
    struct least_costs costs = {bound_factor(block->bound, 0), bound_factor(block->bound, 3),
                                bound_cost(block->bound, &bm25)};
    return list_block(writer, first_row + (block->last_row - block->first_row), block->bound, costs,
                      err);
}

static varve_status write_skip_table(struct postings_writer *writer, varve_error *err)
{
    TRY(buffer_check(&writer->bitmap, err));
    bool has_bitmap = postings_writer_needs_rows(writer) && is_common(writer, writer->term_rows);
    if (has_bitmap)
        TRY(sink_write_buffer(writer->sink, &writer->bitmap, err));
    TRY(sink_write_buffer(writer->sink, &writer->last_rows, err));
    TRY(sink_write_buffer(writer->sink, &writer->block_ends, err));
    TRY(sink_write_buffer(writer->sink, &writer->bounds, err));
    struct score_bound bound = bound_of(writer->term_costs, writer->slope);
    BUFFER_PUSH(&writer->sink->buffer, bound);
    buffer_u32(&writer->sink->buffer,
               (uint32_t)BUFFER_COUNT(&writer->last_rows, uint32_t) << 1 | has_bitmap);
    return VARVE_OK;
}

varve_status postings_writer_end_term(struct postings_writer *writer, struct written_term *term,
                                      varve_error *err)
{
    /* Most terms fit in one block, which needs no bound and no table. */
    if (writer->term_rows == 0 && writer->count > 0) {
        write_block(writer);
        writer->term_rows = writer->count;
        writer->count = 0;
    }
    TRY(postings_writer_flush(writer, err));
    TRY(buffer_check(&writer->last_rows, err));
    term->rows = writer->term_rows;
    term->has_skips = BUFFER_COUNT(&writer->last_rows, uint32_t) > 1;
    if (term->has_skips)
        TRY(write_skip_table(writer, err));
    term->size = sink_size(writer->sink) - writer->term_start;
    writer->term_rows = 0;
    buffer_reset(&writer->last_rows);
    buffer_reset(&writer->block_ends);
    buffer_reset(&writer->bounds);
    buffer_reset(&writer->bitmap);
    return sink_settle(writer->sink, err);
}

void postings_writer_clear(struct postings_writer *writer)
{
    buffer_clear(&writer->last_rows);
    buffer_clear(&writer->block_ends);
    buffer_clear(&writer->bounds);
    buffer_clear(&writer->bitmap);
    buffer_clear(&writer->gaps);
}
