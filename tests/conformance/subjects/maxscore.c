/* A row's values are the postings of its vectors. */
#include "io/format/maxscore/maxscore.h"
#include "tests/conformance/subjects/sparse.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"sparse\",\"stored\":false}"},
    {.options = "{\"type\":\"sparse\",\"weights\":\"f16\",\"multi\":true,\"stored\":false}"},
    {.options = "{\"type\":\"sparse\",\"weights\":\"u8\"}"},
    {.options = "{\"type\":\"sparse\",\"weights\":\"u4\",\"multi\":true,\"stored\":false}"},
    {0},
};

static bool decode_list(const struct maxscore *index, uint32_t number, struct decoded *records)
{
    struct maxscore_list list;
    if (!maxscore_open_list(index, number, &list))
        return false;
    for (uint32_t which = 0; which < list.block_count; which++) {
        struct maxscore_block block;
        float room[MAXSCORE_ARRAY];
        const uint8_t *weights =
            maxscore_read_block(&list, which, &block) ? maxscore_block_weights(&block, room) : NULL;
        if (!weights)
            return false;
        for (uint32_t i = 0; i < block.count; i++) {
            EXPECT(block.records[i] < records->rows, "a posting lies past the last record");
            struct sparse_posting posting = {0, u32_at(index->dimensions, number),
                                             f32_at(weights, i)};
            BUFFER_PUSH(&records->values[block.records[i]], posting);
        }
    }
    return true;
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    const struct maxscore *index = maxscore_of(section);
    buffer_u32(&decoded->summary, index->footer.records);
    buffer_u32(&decoded->summary, index->footer.dimension_count);
    SCOPED(decoded) records = {0};
    decoded_start(&records, index->footer.records);
    for (uint32_t number = 0; number < index->footer.dimension_count; number++)
        if (!decode_list(index, number, &records))
            return fail_section(err, section);
    return sparse_gather_rows(section, &records, decoded, err);
}

const struct subject maxscore_subject = {variants, false, sparse_generate, decode};
