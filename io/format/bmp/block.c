#include "io/format/bmp/block.h"

#include "io/base/cursor.h"

/* Each step of a lookup is taken for so many dimensions, so that their cache misses overlap. */
#define SOUGHT_AT_ONCE 64
#define PREFETCHED_LINES 8
#define ALWAYS_INLINE inline __attribute__((always_inline))

bool bmp_open_block(const struct bmp *index, uint32_t number, struct bmp_block *block)
{
    struct cursor in =
        cursor_between(index->body, u64_at(index->block_offsets, number), index->body.size);
    const uint8_t *start = in.at;
    cursor_copy(&in, &block->header, sizeof block->header);
    uint32_t width = block->header.number_bytes;
    if (width != sizeof(uint16_t) && width != sizeof(uint32_t))
        return false;
    uint64_t fence_bytes = (uint64_t)block->header.group_count * width;
    block->scales = cursor_bytes(&in, BMP_BLOCK_RECORDS * sizeof(float)).data;
    block->fences = cursor_bytes(&in, fence_bytes).data;
    cursor_bytes(&in, (uint64_t)(start - in.at) % CACHE_LINE_BYTES);
    block->groups = cursor_bytes(&in, fence_bytes * 2 * BMP_GROUP_KEYS).data;
    block->pairs = cursor_bytes(&in, block->header.pair_count * sizeof(uint16_t)).data;

    return !in.failed && block->header.pair_count <= BMP_BLOCK_RECORDS * MAX_SPARSE_DIMENSIONS;
}

struct bytes bmp_block_extent(const struct bmp *index, uint32_t number)
{
    uint64_t end = number + 1 < index->block_count ? u64_at(index->block_offsets, number + 1)
                                                   : index->body.size;
    struct cursor in = cursor_between(index->body, u64_at(index->block_offsets, number), end);
    return cursor_rest(&in);
}

void bmp_prefetch_block(const struct bmp *index, uint32_t number)
{
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        prefetch_past(index->body.data,
                      u64_at(index->block_offsets, number) + line * CACHE_LINE_BYTES);
}

static ALWAYS_INLINE uint32_t number_at(const uint8_t *numbers, size_t width, size_t place)
{
    return width == sizeof(uint16_t) ? load_u16(numbers + place * width) : u32_at(numbers, place);
}

static ALWAYS_INLINE const uint8_t *group_at(const struct bmp_block *block, size_t width,
                                             size_t number)
{
    return block->groups + number * 2 * BMP_GROUP_KEYS * width;
}

/* The first of `count` ascending numbers that is not below `key`, or else the last. */
static ALWAYS_INLINE size_t find_number(const uint8_t *numbers, size_t width, size_t count,
                                        uint32_t key)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += number_at(numbers, width, low + count / 2 - 1) < key ? count / 2 : 0;
    return low;
}

/* The last group is filled up with copies of the last key. */
bool bmp_block_is_searchable(const struct bmp_block *block, const uint64_t *postings)
{
    size_t width = block->header.number_bytes;
    uint32_t start = 0;
    uint32_t next = 0;
    bool is_sound = true;
    for (size_t number = 0; number < block->header.group_count; number++) {
        const uint8_t *group = group_at(block, width, number);
        for (size_t i = 0; i < BMP_GROUP_KEYS; i++) {
            start = next < block->header.pair_count ? next : start;
            is_sound &= number_at(group, width, BMP_GROUP_KEYS + i) == start;
            is_sound &= number_at(group, width, i) ==
                        upper_half(postings[start]) - block->header.least_dimension;
            next = start + 1;
            while (next < block->header.pair_count &&
                   upper_half(postings[next]) == upper_half(postings[start]))
                next++;
        }
        is_sound &=
            number_at(block->fences, width, number) == number_at(group, width, BMP_GROUP_KEYS - 1);
    }
    return is_sound;
}

/* False unless the dimensions ascend, and each has a key. */
static bool read_postings(const struct bmp_block *block, uint64_t *postings)
{
    size_t width = block->header.number_bytes;
    size_t key_count = (size_t)block->header.group_count * BMP_GROUP_KEYS;
    size_t place = 0;
    uint64_t least = 0;
    bool ascends = true;
    for (size_t i = 0; i < block->header.pair_count; i++) {
        if (place == key_count)
            return false;
        uint32_t key = number_at(group_at(block, width, place / BMP_GROUP_KEYS), width,
                                 place % BMP_GROUP_KEYS);
        uint32_t dimension = block->header.least_dimension + key;
        uint32_t is_last = block->pairs[2 * i] / BMP_LAST_OF_DIMENSION;
        postings[i] = bmp_posting(dimension, block->pairs[2 * i] % BMP_BLOCK_RECORDS,
                                  block->pairs[2 * i + 1]);
        ascends &= dimension >= least;
        least = (uint64_t)dimension + is_last;
        place += is_last;
    }
    return ascends && divide_up(place, BMP_GROUP_KEYS) == block->header.group_count;
}

varve_status bmp_read_block(const struct section *section, uint32_t number, struct bmp_block *block,
                            struct buffer *postings, varve_error *err)
{
    if (!bmp_open_block(bmp_of(section), number, block))
        return fail_section(err, section);
    buffer_reset(postings);
    size_t size = block->header.pair_count * sizeof(uint64_t);
    if (!buffer_reserve(postings, size))
        return fail_memory(err);
    postings->size = size;
    return read_postings(block, BUFFER_ITEMS(postings, uint64_t)) ? VARVE_OK
                                                                  : fail_section(err, section);
}

/* Sums stay in the order of the query's dimensions, so a score never depends on its block. */
static ALWAYS_INLINE void add_dimensions(const struct bmp_block *block, size_t width,
                                         struct sparse_vector query, float *sums)
{
    const uint8_t *groups[SOUGHT_AT_ONCE];
    uint32_t least = block->header.least_dimension;
    for (size_t i = 0; i < query.count; i++) {
        groups[i] = group_at(block, width,
                             find_number(block->fences, width, block->header.group_count,
                                         query.dimensions[i] - least));
        prefetch_past(groups[i], 0);
    }
    uint32_t starts[SOUGHT_AT_ONCE];
    float weights[SOUGHT_AT_ONCE];
    size_t found = 0;
    for (size_t i = 0; i < query.count; i++) {
        uint32_t key = query.dimensions[i] - least;
        size_t place = find_number(groups[i], width, BMP_GROUP_KEYS, key);
        starts[found] = number_at(groups[i], width, BMP_GROUP_KEYS + place);
        weights[found] = query.weights[i];
        prefetch_past(block->pairs, 2 * (uint64_t)starts[found]);
        found += number_at(groups[i], width, place) == key;
    }
    for (size_t i = 0; i < found; i++) {
        for (size_t pair = starts[i]; pair < block->header.pair_count; pair++) {
            uint8_t slot = block->pairs[2 * pair];
            sums[slot % BMP_BLOCK_RECORDS] += weights[i] * (float)block->pairs[2 * pair + 1];
            if (slot & BMP_LAST_OF_DIMENSION)
                break;
        }
    }
}

void bmp_score_block(const struct bmp_block *block, const struct sparse_vector *query,
                     float no_match, float scores[BMP_BLOCK_RECORDS])
{
    float sums[BMP_BLOCK_RECORDS] = {0};
    for (size_t done = 0; done < query->count && block->header.group_count > 0;
         done += SOUGHT_AT_ONCE) {
        struct sparse_vector some = {query->dimensions + done, query->weights + done,
                                     LESSER(query->count - done, SOUGHT_AT_ONCE)};
        if (block->header.number_bytes == sizeof(uint16_t))
            add_dimensions(block, sizeof(uint16_t), some, sums);
        else
            add_dimensions(block, sizeof(uint32_t), some, sums);
    }
    for (size_t slot = 0; slot < BMP_BLOCK_RECORDS; slot++) {
        float score = sums[slot] * f32_at(block->scales, slot);
        scores[slot] = sums[slot] > 0 ? score : no_match;
    }
}
