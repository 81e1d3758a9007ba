/* A shelf's bounds. For each dimension, a row has a level of four bits for each block and for each
 * superblock. No weight there is above its level times the row's step. */
#pragma once

#include "io/format/bmp/bmp.h"

#define BMP_LEVEL_BITS 4
#define BMP_TOP_LEVEL 15
#define BMP_LEVELS_IN_WORD 8

_Static_assert(BMP_LEVELS_IN_WORD == BMP_SUPERBLOCK_BLOCKS, "a word has one superblock's levels");

struct shelf_entry {
    uint64_t rows_offset;
    /* Where the rows end, and the dimensions begin. */
    uint64_t table_offset;
    uint32_t first_superblock;
    uint32_t dimension_count;
};

struct grid_entry {
    uint32_t offset;
    /* How many superblocks the row lists. */
    uint32_t count;
    float step;
};

_Static_assert(sizeof(struct shelf_entry) == 24, "stored layout");
_Static_assert(sizeof(struct grid_entry) == 12, "stored layout");

struct bmp_shelf {
    uint32_t first_superblock;
    uint32_t superblock_count;
    uint32_t dimension_count;
    struct bytes rows;
    /* For each dimension, ascending: a u32, and a struct grid_entry. */
    const uint8_t *dimensions;
    const uint8_t *entries;
};

struct grid_row {
    /* 0 if the shelf lacks the dimension. */
    uint32_t count;
    float step;
    /* For each superblock that it lists: its own level, eight to a word; a word of its blocks'
     * levels; and its place in the shelf. The last is NULL if it lists them all. */
    const uint8_t *tops;
    const uint8_t *words;
    const uint8_t *places;
};

static inline uint32_t level_in(uint32_t word, size_t place)
{
    return word >> (BMP_LEVEL_BITS * place) & BMP_TOP_LEVEL;
}

/* Both return false where what they read is malformed. */
bool bmp_open_shelf(const struct bmp *index, uint32_t number, struct bmp_shelf *shelf);
bool bmp_find_row(const struct bmp_shelf *shelf, uint32_t dimension, struct grid_row *row);
