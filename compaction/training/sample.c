#include "compaction/training/sample.h"

#include "io/base/bitmap.h"
#include "io/base/scramble.h"

static struct bytes live_in_row(const struct vector_input *input, uint32_t row)
{
    return input->live && !bitmap_get(input->live, row)
               ? bytes_of("")
               : vectors_between(input->vectors, row, row + 1);
}

uint64_t count_live_vectors(const struct vector_input *inputs, size_t input_count)
{
    uint64_t count = 0;
    for (const struct vector_input *input = inputs; input < inputs + input_count; input++) {
        uint64_t bytes = 0;
        for (uint32_t row = 0; row < input->vectors->rows; row++)
            bytes += live_in_row(input, row).size;
        count += bytes / input->vectors->vector_bytes;
    }
    return count;
}

struct draw {
    const uint8_t **sample;
    size_t wanted;
    size_t count;
    uint64_t left;
    uint64_t seed;
};

/* Takes it with the chance that leaves exactly enough, and puts it at a random place. */
static void consider(struct draw *draw, const uint8_t *vector)
{
    if (scramble_below(&draw->seed, draw->left--) >= draw->wanted - draw->count)
        return;
    size_t place = scramble_below(&draw->seed, draw->count + 1);
    draw->sample[draw->count] = vector;
    draw->sample[draw->count++] = draw->sample[place];
    draw->sample[place] = vector;
}

void draw_sample(const struct vector_input *inputs, size_t input_count, uint64_t total,
                 const uint8_t **sample, size_t wanted)
{
    struct draw draw = {.sample = sample, .wanted = wanted, .left = total};
    for (const struct vector_input *input = inputs; input < inputs + input_count; input++) {
        for (uint32_t row = 0; row < input->vectors->rows; row++) {
            struct bytes values = live_in_row(input, row);
            for (size_t at = 0; at < values.size; at += input->vectors->vector_bytes)
                consider(&draw, values.data + at);
        }
    }
}
