#include "io/format/maxscore/maxscore.h"

#include "io/base/cursor.h"
#include "io/format/vectors/vectors.h"

/* A block of gaps no wider than this cannot overflow when they are summed. */
#define WIDEST_SAFE_SUM 24
#define WIDEST_GAP 31

bool maxscore_open_list(const struct maxscore *index, uint32_t number, struct maxscore_list *list)
{
    uint64_t start = number > 0 ? u64_at(index->list_ends, number - 1) : 0;
    struct cursor in = cursor_between(index->lists, start, u64_at(index->list_ends, number));
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof(uint32_t)));
    list->index = index;
    list->block_count = cursor_u32(&footer);
    list->maxima = cursor_tail(&in, list->block_count * sizeof(float)).data;
    list->block_ends = cursor_tail(&in, list->block_count * sizeof(uint32_t)).data;
    list->last_records = cursor_tail(&in, list->block_count * sizeof(uint32_t)).data;
    list->blocks = cursor_rest(&in);
    return !in.failed && list->block_count > 0;
}

struct bytes maxscore_block_bytes(const struct maxscore_list *list, uint32_t number)
{
    uint32_t start = number > 0 ? u32_at(list->block_ends, number - 1) : 0;
    struct cursor in = cursor_between(list->blocks, start, u32_at(list->block_ends, number));
    return cursor_rest(&in);
}

bool maxscore_read_block(const struct maxscore_list *list, uint32_t number,
                         struct maxscore_block *block)
{
    uint32_t records = list->index->footer.records;
    struct cursor in = cursor_over(maxscore_block_bytes(list, number));
    uint32_t count = cursor_u8(&in) + 1U;
    unsigned width = cursor_u8(&in);
    uint64_t first = cursor_count(&in, records);
    first += number > 0 ? (uint64_t)u32_at(list->last_records, number - 1) + 1 : 0;
    const uint8_t *gaps = cursor_bytes(&in, packed_bytes(count - 1, width)).data;
    block->count = count;
    block->encoding = list->index->encoding;
    block->codes = cursor_bytes(&in, packed_bytes(count, weight_bits(block->encoding))).data;
    block->runs = cursor_rest(&in);
    if (in.failed || count > MAXSCORE_BLOCK || width > WIDEST_GAP || first >= records)
        return false;

    block->records[0] = (uint32_t)first;
    if (count > 1)
        kernels->unpack_ascending(gaps, width, count - 1, block->records[0], block->records + 1);
    for (uint32_t i = 1; width > WIDEST_SAFE_SUM && i < count; i++)
        if (block->records[i] <= block->records[i - 1])
            return false;
    for (uint32_t i = count; i < MAXSCORE_BLOCK; i++)
        block->records[i] = INT32_MAX;
    uint32_t last = block->records[count - 1];
    return last < records && last == u32_at(list->last_records, number);
}

/* The weights up to `end` share a minimum and a scale. */
struct run {
    uint32_t end;
    float minimum;
    float scale;
};

/* False at the end of the block, and where `in` fails. */
static inline bool next_run(struct cursor *in, const struct maxscore_block *block, struct run *run)
{
    if (run->end == block->count)
        return false;
    if (!weights_are_scaled(block->encoding)) {
        run->end = block->count;
        return true;
    }
    uint8_t header = cursor_u8(in);
    run->end += header % RUN_HAS_SCALE + 1U;
    run->scale = 0;
    cursor_copy(in, &run->minimum, sizeof run->minimum);
    if (header & RUN_HAS_SCALE)
        cursor_copy(in, &run->scale, sizeof run->scale);
    if (run->end > block->count)
        cursor_fail(in);
    return !in->failed;
}

const uint8_t *maxscore_block_weights(const struct maxscore_block *block,
                                      float room[MAXSCORE_ARRAY])
{
    if (block->encoding == ENCODING_F32)
        return block->runs.size == 0 ? block->codes : NULL;
    uint32_t bits[MAXSCORE_ARRAY];
    kernels->unpack(block->codes, weight_bits(block->encoding), block->count, bits);
    struct cursor in = cursor_over(block->runs);
    size_t next = 0;
    for (struct run run = {0}; next_run(&in, block, &run);) {
        for (; block->encoding == ENCODING_F16 && next < run.end; next++)
            room[next] = half_to_float((uint16_t)bits[next]);
        for (; next < run.end; next++)
            room[next] = coded_weight_value(
                ENCODING_U8, (struct coded_weight){bits[next], run.minimum, run.scale});
    }
    return cursor_finished(&in) ? (const uint8_t *)room : NULL;
}

bool maxscore_block_codes(const struct maxscore_block *block,
                          struct coded_weight codes[MAXSCORE_ARRAY])
{
    uint32_t bits[MAXSCORE_ARRAY];
    kernels->unpack(block->codes, weight_bits(block->encoding), block->count, bits);
    struct cursor in = cursor_over(block->runs);
    size_t next = 0;
    for (struct run run = {0}; next_run(&in, block, &run);)
        for (; next < run.end; next++)
            codes[next] = (struct coded_weight){bits[next], run.minimum, run.scale};
    return cursor_finished(&in);
}

static bool maxscore_applies(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return field->vector.method == METHOD_MAXSCORE;
}

static bool maxscore_open(const struct section *section)
{
    struct maxscore *index = section->decoded;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof index->footer));
    cursor_copy(&footer, &index->footer, sizeof index->footer);
    uint32_t count = index->footer.dimension_count;
    index->encoding = section->field->vector.encoding;
    index->list_ends = cursor_tail(&in, count * sizeof(uint64_t)).data;
    index->dimensions = cursor_tail(&in, count * sizeof(uint32_t)).data;
    index->lists = cursor_rest(&in);
    return !in.failed && count > 0 && index->footer.records <= MAX_SEGMENT_VECTORS &&
           u64_at(index->list_ends, count - 1) == index->lists.size;
}

static bool block_is_sound(const struct maxscore_list *list, uint32_t number)
{
    struct maxscore_block block;
    float room[MAXSCORE_ARRAY];
    const uint8_t *weights =
        maxscore_read_block(list, number, &block) ? maxscore_block_weights(&block, room) : NULL;
    float maximum = f32_at(list->maxima, number);
    bool is_sound = weights && maximum <= 2 * (float)MAX_SPARSE_WEIGHT;
    for (uint32_t i = 0; is_sound && i < block.count; i++)
        is_sound = f32_at(weights, i) > 0 && f32_at(weights, i) <= maximum;
    return is_sound;
}

static bool list_is_sound(const struct maxscore *index, uint32_t number)
{
    struct maxscore_list list;
    if (!maxscore_open_list(index, number, &list))
        return false;
    for (uint32_t block = 0; block < list.block_count; block++)
        if (!block_is_sound(&list, block))
            return false;
    return number == 0 || u32_at(index->dimensions, number - 1) < u32_at(index->dimensions, number);
}

static varve_status maxscore_verify(const struct section *section, const uint64_t *live,
                                    varve_error *err)
{
    (void)live;
    const struct maxscore *index = maxscore_of(section);
    for (uint32_t number = 0; number < index->footer.dimension_count; number++)
        if (!list_is_sound(index, number))
            return fail_section(err, section);
    return VARVE_OK;
}

static bool maxscore_agrees(const struct section *section, const struct segment *segment)
{
    return vectors_number_is(segment, section->field, maxscore_of(section)->footer.records);
}

const struct representation_ops maxscore_representation = {
    .name = "maxscore",
    .applies = maxscore_applies,
    .decoded_size = sizeof(struct maxscore),
    .open = maxscore_open,
    .verify = maxscore_verify,
    .agrees = maxscore_agrees,
};
