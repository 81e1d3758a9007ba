/* Builds a MaxScore section from a batch. This is the only place where its weights are rounded. */
#include <float.h>
#include <math.h>

#include "io/base/key_sort.h"
#include "io/base/numbering.h"
#include "io/format/maxscore/writer.h"
#include "io/format/segment/build.h"
#include "io/schema/sparse.h"

struct posting {
    uint32_t record;
    float weight;
};

/* One pass over the vectors counts each dimension's postings, and a second puts them in place. */
struct inversion {
    const struct batch *batch;
    const struct field *field;
    uint32_t records;
    struct numbering dimensions;
    /* Of uint32_t, by a dimension's number: its count, and then where its next posting goes. */
    struct buffer places;
    /* Each dimension above its number, ascending. */
    uint64_t *sorted;
    struct posting *postings;
};

static void inversion_clear(struct inversion *inversion)
{
    numbering_clear(&inversion->dimensions);
    buffer_clear(&inversion->places);
    free(inversion->sorted);
    free(inversion->postings);
}

static varve_status add_vector(struct inversion *inversion, struct bytes value, varve_error *err)
{
    struct cursor in = cursor_over(value);
    for (struct sparse_reader reader = sparse_reader_on(&in); sparse_reader_next(&reader);) {
        if (reader.weight == 0)
            continue;
        uint32_t number = 0;
        TRY(numbering_add(&inversion->dimensions, reader.dimension, &number, err));
        if (number == BUFFER_COUNT(&inversion->places, uint32_t))
            buffer_u32(&inversion->places, 0);
        TRY(buffer_check(&inversion->places, err));
        uint32_t place = BUFFER_ITEMS(&inversion->places, uint32_t)[number]++;
        if (inversion->postings)
            inversion->postings[place] = (struct posting){inversion->records, reader.weight};
    }
    return VARVE_OK;
}

static varve_status add_vectors(struct inversion *inversion, varve_error *err)
{
    const struct batch *batch = inversion->batch;
    struct batch_values values = batch_values_of(batch, &batch->fields[inversion->field->number]);
    uint32_t row = 0;
    struct bytes value;
    for (inversion->records = 0; batch_values_next(&values, &row, &value); inversion->records++)
        TRY(add_vector(inversion, value, err));
    return VARVE_OK;
}

static varve_status make_room(struct inversion *inversion, varve_error *err)
{
    size_t count = numbering_count(&inversion->dimensions);
    uint64_t *sorted = inversion->sorted = malloc(2 * count * sizeof *sorted);
    if (!sorted)
        return fail_memory(err);
    for (uint32_t number = 0; number < count; number++)
        sorted[number] = key_of(u32_at(inversion->dimensions.values.data, number), number);
    sort_by_upper_half(sorted, sorted + count, count);
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *place = &BUFFER_ITEMS(&inversion->places, uint32_t)[(uint32_t)sorted[i]];
        total += *place;
        *place = total - *place;
    }
    inversion->postings = calloc(total, sizeof *inversion->postings);
    return inversion->postings ? VARVE_OK : fail_memory(err);
}

static void quantize_scaled(unsigned bits, const struct posting *postings, uint32_t count,
                            struct coded_weight *weights)
{
    float minimum = FLT_MAX;
    float maximum = 0;
    for (uint32_t i = 0; i < count; i++) {
        minimum = LESSER(minimum, postings[i].weight);
        maximum = GREATER(maximum, postings[i].weight);
    }
    float top = (float)((1U << bits) - 1);
    float scale = (maximum - minimum) / top;
    for (uint32_t i = 0; i < count; i++) {
        float code = scale > 0 ? (postings[i].weight - minimum) / scale + 0.5F : 0;
        weights[i] = (struct coded_weight){(uint32_t)LESSER(code, top), minimum, scale};
    }
}

static void quantize(enum vector_encoding encoding, const struct posting *postings, uint32_t count,
                     struct coded_weight *weights)
{
    if (weights_are_scaled(encoding)) {
        quantize_scaled(weight_bits(encoding), postings, count, weights);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits =
            encoding == ENCODING_F16 ? half_of(postings[i].weight) : load_u32(&postings[i].weight);
        /* No weight rounds to zero, so a vector matches whatever its encoding is. */
        weights[i] = (struct coded_weight){.bits = GREATER(bits, 1)};
    }
}

static varve_status write_list(struct maxscore_writer *writer, const struct posting *postings,
                               const struct posting *end, varve_error *err)
{
    while (postings < end) {
        writer->count = (uint32_t)LESSER(end - postings, MAXSCORE_BLOCK);
        quantize(writer->encoding, postings, writer->count, writer->weights);
        for (uint32_t i = 0; i < writer->count; i++)
            writer->records[i] = postings++->record;
        TRY(maxscore_writer_flush(writer, err));
    }
    return VARVE_OK;
}

varve_status maxscore_build(const struct batch *batch, const struct field *field, struct sink *sink,
                            varve_error *err)
{
    SCOPED(inversion) inversion = {.batch = batch, .field = field};
    TRY(add_vectors(&inversion, err));
    uint32_t count = numbering_count(&inversion.dimensions);
    if (count == 0)
        return VARVE_OK;
    TRY(make_room(&inversion, err));
    TRY(add_vectors(&inversion, err));

    SCOPED(maxscore_writer) writer;
    maxscore_writer_start(&writer, field, sink);
    for (uint32_t i = 0, start = 0; i < count; i++) {
        uint32_t end = u32_at(inversion.places.data, (uint32_t)inversion.sorted[i]);
        TRY(write_list(&writer, inversion.postings + start, inversion.postings + end, err));
        TRY(maxscore_writer_end_list(&writer, upper_half(inversion.sorted[i]), err));
        start = end;
    }
    return maxscore_writer_finish(&writer, inversion.records, err);
}
