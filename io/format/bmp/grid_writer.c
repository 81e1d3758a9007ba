#include "io/format/bmp/grid_writer.h"

#include <float.h>

#include "io/format/bmp/block.h"

/* Keeps the top level above the greatest weight, however the step is rounded. */
#define STEP_MARGIN (1 + 0x1p-20F)
#define HALF_BITS 16

varve_status grid_writer_add_block(struct grid_writer *writer, uint32_t block,
                                   const uint64_t *postings, size_t count, const float *scales,
                                   varve_error *err)
{
    uint64_t *maxima = (void *)buffer_reserve(&writer->maxima, count * sizeof *maxima);
    if (!maxima)
        return fail_memory(err);
    size_t kept = 0;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        float weight = bmp_posting_weight(postings[i], scales);
        /* Rounded up. Only damage, which the rewrite is about to find, gives more than the limit.
         */
        weight = weight > 0 && weight <= 2 * (float)MAX_SPARSE_WEIGHT ? weight : 1;
        uint32_t half = (load_u32(&weight) + UINT16_MAX) >> HALF_BITS;
        uint64_t maximum = key_of(upper_half(postings[i]), block << HALF_BITS | half);
        kept += i == 0 || upper_half(maximum) != upper_half(greatest);
        greatest = GREATER(greatest, maximum);
        maxima[kept - 1] = greatest;
    }
    writer->maxima.size += kept * sizeof *maxima;
    return VARVE_OK;
}

static float weight_of(uint64_t maximum)
{
    uint32_t bits = (uint32_t)maximum << HALF_BITS;
    return f32_at(&bits, 0);
}

static uint32_t block_of(uint64_t maximum)
{
    return (uint32_t)maximum >> HALF_BITS;
}

static float step_for(const uint64_t *maxima, size_t count)
{
    float greatest = FLT_MIN * BMP_TOP_LEVEL;
    for (size_t i = 0; i < count; i++)
        greatest = GREATER(greatest, weight_of(maxima[i]));
    return greatest / BMP_TOP_LEVEL * STEP_MARGIN;
}

/* The least that bounds the weight. */
static uint32_t level_for(float weight, float step)
{
    int level = (int)(weight / step);
    return (uint32_t)(level + ((float)level * step < weight));
}

/* Only the first `count` of each array are set. */
struct new_row {
    uint32_t count;
    uint8_t places[BMP_SHELF_SUPERBLOCKS];
    uint8_t tops[BMP_SHELF_SUPERBLOCKS];
    uint32_t words[BMP_SHELF_SUPERBLOCKS];
};

static void list_superblock(struct new_row *row, uint32_t place)
{
    row->places[row->count] = (uint8_t)place;
    row->tops[row->count] = 0;
    row->words[row->count++] = 0;
}

/* It lists the first `always_listed` superblocks, and the others that have the dimension. */
static void fill_row(struct new_row *row, const uint64_t *maxima, size_t count, float step,
                     uint32_t always_listed)
{
    for (row->count = 0; row->count < always_listed;)
        list_superblock(row, row->count);
    for (size_t i = 0; i < count; i++) {
        uint32_t place = block_of(maxima[i]) / BMP_SUPERBLOCK_BLOCKS;
        if (row->count == 0 || row->places[row->count - 1] < place)
            list_superblock(row, place);
        uint32_t at = always_listed > 0 ? place : row->count - 1;
        uint32_t level = level_for(weight_of(maxima[i]), step);
        row->words[at] |= level << (block_of(maxima[i]) % BMP_SUPERBLOCK_BLOCKS * BMP_LEVEL_BITS);
        row->tops[at] = (uint8_t)GREATER(row->tops[at], level);
    }
}

static uint32_t count_superblocks(const uint64_t *maxima, size_t count)
{
    uint32_t superblocks = 1;
    for (size_t i = 1; i < count; i++)
        superblocks += block_of(maxima[i]) / BMP_SUPERBLOCK_BLOCKS !=
                       block_of(maxima[i - 1]) / BMP_SUPERBLOCK_BLOCKS;
    return superblocks;
}

static struct grid_entry write_row(const uint64_t *maxima, size_t count, uint32_t superblocks,
                                   struct buffer *out)
{
    struct new_row row;
    float step = step_for(maxima, count);
    /* A row that lists them all is quicker to use, and here at most twice as large. */
    bool lists_all = 2 * count_superblocks(maxima, count) >= superblocks;
    fill_row(&row, maxima, count, step, lists_all ? superblocks : 0);
    for (uint32_t first = 0; first < row.count; first += BMP_LEVELS_IN_WORD) {
        uint32_t word = 0;
        for (uint32_t i = 0; i < LESSER(row.count - first, BMP_LEVELS_IN_WORD); i++)
            word |= (uint32_t)row.tops[first + i] << (i * BMP_LEVEL_BITS);
        buffer_u32(out, word);
    }
    if (!lists_all)
        buffer_append(out, row.places, row.count);
    buffer_append(out, row.words, row.count * sizeof *row.words);
    return (struct grid_entry){.count = row.count, .step = step};
}

varve_status grid_writer_end_shelf(struct grid_writer *writer, uint32_t superblocks,
                                   struct sink *sink, struct shelf_entry *entry, varve_error *err)
{
    size_t count = grid_writer_count(writer);
    uint64_t *spare = (void *)buffer_reserve(&writer->maxima, writer->maxima.size);
    if (!spare)
        return fail_memory(err);
    uint64_t *maxima = BUFFER_ITEMS(&writer->maxima, uint64_t);
    sort_by_upper_half(maxima, spare, count);
    entry->rows_offset = sink_size(sink);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && upper_half(maxima[end]) == upper_half(maxima[first]))
            end++;
        uint32_t offset = (uint32_t)(sink_size(sink) - entry->rows_offset);
        struct grid_entry row = write_row(maxima + first, end - first, superblocks, &sink->buffer);
        row.offset = offset;
        buffer_u32(&writer->dimensions, upper_half(maxima[first]));
        BUFFER_PUSH(&writer->entries, row);
        TRY(sink_settle(sink, err));
    }
    entry->table_offset = sink_size(sink);
    entry->dimension_count = (uint32_t)BUFFER_COUNT(&writer->dimensions, uint32_t);
    TRY(sink_write_buffer(sink, &writer->dimensions, err));
    TRY(sink_write_buffer(sink, &writer->entries, err));
    buffer_reset(&writer->maxima);
    buffer_reset(&writer->dimensions);
    buffer_reset(&writer->entries);
    return VARVE_OK;
}

void grid_writer_clear(struct grid_writer *writer)
{
    buffer_clear(&writer->maxima);
    buffer_clear(&writer->dimensions);
    buffer_clear(&writer->entries);
}
