#include "io/format/bmp/grid.h"

#include "io/base/cursor.h"

static struct shelf_entry shelf_entry_at(const struct bmp *index, uint32_t number)
{
    struct shelf_entry entry = {.first_superblock = index->superblock_count};
    if (number < index->footer.shelf_count)
        memcpy(&entry, index->shelves + number * sizeof entry, sizeof entry);
    return entry;
}

bool bmp_open_shelf(const struct bmp *index, uint32_t number, struct bmp_shelf *shelf)
{
    struct shelf_entry entry = shelf_entry_at(index, number);
    uint32_t end = shelf_entry_at(index, number + 1).first_superblock;
    struct cursor in = cursor_between(index->body, entry.rows_offset, index->body.size);
    shelf->first_superblock = entry.first_superblock;
    shelf->superblock_count = end - entry.first_superblock;
    shelf->dimension_count = entry.dimension_count;
    shelf->rows = cursor_bytes(&in, entry.table_offset - entry.rows_offset);
    shelf->dimensions = cursor_bytes(&in, entry.dimension_count * sizeof(uint32_t)).data;
    shelf->entries = cursor_bytes(&in, entry.dimension_count * sizeof(struct grid_entry)).data;
    return !in.failed && entry.first_superblock < end && end <= index->superblock_count &&
           shelf->superblock_count <= BMP_SHELF_SUPERBLOCKS &&
           (number > 0 || entry.first_superblock == 0);
}

bool bmp_find_row(const struct bmp_shelf *shelf, uint32_t dimension, struct grid_row *row)
{
    *row = (struct grid_row){0};
    uint32_t place = search_u32(shelf->dimensions, shelf->dimension_count, dimension);
    if (place == shelf->dimension_count || u32_at(shelf->dimensions, place) != dimension)
        return true;
    struct grid_entry entry;
    memcpy(&entry, shelf->entries + place * sizeof entry, sizeof entry);
    struct cursor in = cursor_between(shelf->rows, entry.offset, shelf->rows.size);
    row->count = entry.count;
    row->step = entry.step;
    row->tops =
        cursor_bytes(&in, divide_up(entry.count, BMP_LEVELS_IN_WORD) * sizeof(uint32_t)).data;
    if (entry.count < shelf->superblock_count)
        row->places = cursor_bytes(&in, entry.count).data;
    row->words = cursor_bytes(&in, entry.count * sizeof(uint32_t)).data;
    return !in.failed && entry.count <= shelf->superblock_count && entry.step > 0 &&
           entry.step <= (float)MAX_SPARSE_WEIGHT;
}
