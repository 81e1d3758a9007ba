#include "io/format/bmp/bmp.h"

#include "io/base/cursor.h"
#include "io/format/bmp/block.h"
#include "io/format/bmp/grid.h"
#include "io/format/vectors/vectors.h"

static bool bmp_applies(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return field->vector.method == METHOD_BMP;
}

static bool bmp_open(const struct section *section)
{
    struct bmp *index = section->decoded;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof index->footer));
    cursor_copy(&footer, &index->footer, sizeof index->footer);
    index->block_count = (uint32_t)divide_up(index->footer.records, BMP_BLOCK_RECORDS);
    index->superblock_count = (uint32_t)divide_up(index->block_count, BMP_SUPERBLOCK_BLOCKS);
    index->shelves = cursor_tail(&in, index->footer.shelf_count * sizeof(struct shelf_entry)).data;
    index->block_offsets = cursor_tail(&in, index->block_count * sizeof(uint64_t)).data;
    index->body = cursor_rest(&in);
    return !in.failed && index->footer.shelf_count > 0 &&
           index->footer.shelf_count <= index->superblock_count &&
           index->footer.postings <= index->body.size;
}

/* Whether the grid bounds a weight in this block of the shelf, at both of its levels. */
static bool is_bounded(const struct grid_row *row, uint32_t block, float weight)
{
    size_t place = block / BMP_SUPERBLOCK_BLOCKS;
    if (row->places) {
        const uint8_t *listed = memchr(row->places, (int)place, row->count);
        place = listed ? (size_t)(listed - row->places) : row->count;
    }
    if (place >= row->count)
        return false;
    uint32_t level = level_in(u32_at(row->words, place), block % BMP_SUPERBLOCK_BLOCKS);
    uint32_t top =
        level_in(u32_at(row->tops, place / BMP_LEVELS_IN_WORD), place % BMP_LEVELS_IN_WORD);
    return weight > 0 && weight <= (float)level * row->step && level <= top;
}

static bool postings_are_sound(const struct bmp *index, const struct bmp_shelf *shelf,
                               uint32_t number, const struct bmp_block *block,
                               const uint64_t *postings)
{
    struct grid_row row = {0};
    uint32_t in_shelf = number - shelf->first_superblock * BMP_SUPERBLOCK_BLOCKS;
    for (uint32_t i = 0; i < block->header.pair_count; i++) {
        bool is_new = i == 0 || upper_half(postings[i]) != upper_half(postings[i - 1]);
        if (is_new && !bmp_find_row(shelf, upper_half(postings[i]), &row))
            return false;
        if (number * BMP_BLOCK_RECORDS + bmp_posting_slot(postings[i]) >= index->footer.records ||
            !is_bounded(&row, in_shelf, bmp_posting_weight(postings[i], block->scales)))
            return false;
    }
    return bmp_block_is_searchable(block, postings);
}

static varve_status verify_shelf(const struct section *section, uint32_t number, uint64_t *total,
                                 varve_error *err)
{
    const struct bmp *index = bmp_of(section);
    struct bmp_shelf shelf;
    if (!bmp_open_shelf(index, number, &shelf))
        return fail_section(err, section);
    SCOPED(buffer) postings = {0};
    uint32_t end = (shelf.first_superblock + shelf.superblock_count) * BMP_SUPERBLOCK_BLOCKS;
    for (uint32_t i = shelf.first_superblock * BMP_SUPERBLOCK_BLOCKS;
         i < LESSER(end, index->block_count); i++) {
        struct bmp_block block;
        TRY(bmp_read_block(section, i, &block, &postings, err));
        if (!postings_are_sound(index, &shelf, i, &block, BUFFER_ITEMS(&postings, uint64_t)))
            return fail_section(err, section);
        *total += block.header.pair_count;
    }
    return VARVE_OK;
}

static varve_status bmp_verify(const struct section *section, const uint64_t *live,
                               varve_error *err)
{
    (void)live;
    const struct bmp_footer *footer = &bmp_of(section)->footer;
    uint64_t postings = 0;
    for (uint32_t number = 0; number < footer->shelf_count; number++)
        TRY(verify_shelf(section, number, &postings, err));
    return postings == footer->postings ? VARVE_OK : fail_section(err, section);
}

static bool bmp_agrees(const struct section *section, const struct segment *segment)
{
    return vectors_number_is(segment, section->field, bmp_of(section)->footer.records);
}

const struct representation_ops bmp_representation = {
    .name = "bmp",
    .applies = bmp_applies,
    .decoded_size = sizeof(struct bmp),
    .is_aligned = true,
    .open = bmp_open,
    .verify = bmp_verify,
    .agrees = bmp_agrees,
};
