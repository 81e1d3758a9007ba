#include "io/format/column/writer.h"

#include "io/format/segment/build.h"
#include "io/simd/pack.h"

#define LONGEST_SHARED_STRING 255

void column_writer_start(struct column_writer *writer, const struct field *field,
                         size_t shared_bytes, struct sink *sink)
{
    /* Bytes are mostly hashes and the like, which do not repeat. */
    bool shares = field->type != FIELD_BYTES;
    *writer = (struct column_writer){
        .blocks = row_blocks_writer_to(sink),
        .kind = field_column(field),
        .shared = {.most_strings = MOST_SHARED_STRINGS, .most_bytes = shares ? shared_bytes : 0},
        .own = {.most_strings = MOST_OWN_CODES, .most_bytes = 2 * COLUMN_BLOCK_BYTES},
    };
}

static void write_shape(const struct column_writer *writer, uint8_t flag, struct buffer *out)
{
    uint64_t present[COLUMN_BLOCK_WORDS] = {0};
    uint32_t most = 0;
    for (uint32_t i = 0; i < writer->waiting_rows; i++) {
        uint32_t count = writer->value_ends[i] - (i > 0 ? writer->value_ends[i - 1] : 0);
        most = GREATER(most, count);
        present[i / 64] |= (uint64_t)(count > 0) << (i % 64);
    }
    if (most > 1) {
        buffer_u8(out, SHAPE_ANY | flag);
        buffer_varint(out, writer->value_count);
        pack_values(out, writer->value_ends, writer->waiting_rows, bit_width(writer->value_count));
    } else if (most == 0 || writer->value_count == writer->waiting_rows) {
        buffer_u8(out, most == 0 ? SHAPE_EMPTY : SHAPE_ONE_EACH | flag);
    } else {
        buffer_u8(out, SHAPE_AT_MOST_ONE | flag);
        buffer_append(out, present, bitmap_words(writer->waiting_rows) * sizeof *present);
    }
}

/* The greatest common divisor of the numbers' distances. Dates and round prices have a large one.
 */
static uint64_t common_step(const uint64_t *numbers, size_t count, uint64_t least)
{
    uint64_t step = 0;
    for (size_t i = 0; i < count && step != 1; i++) {
        for (uint64_t other = numbers[i] - least; other != 0;) {
            uint64_t rest = step % other;
            step = other;
            other = rest;
        }
    }
    return GREATER(step, 1);
}

static void pack_numbers(struct buffer *out, const uint64_t *codes, size_t count, unsigned width)
{
    size_t size = packed_bytes(count, width);
    uint8_t *at = buffer_reserve(out, size + sizeof(uint64_t));
    if (!at)
        return;
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    for (size_t i = 0; i < count; i++) {
        waiting |= codes[i] << waiting_bits;
        waiting_bits += width;
        store_u64(at, waiting);
        at += waiting_bits / 8;
        waiting = width < 64 ? waiting >> (waiting_bits & ~7U) : 0;
        waiting_bits %= 8;
    }
    out->size += size;
}

static void write_numbers(struct column_writer *writer, struct buffer *out)
{
    uint64_t *numbers = BUFFER_ITEMS(&writer->values, uint64_t);
    size_t count = writer->value_count;
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = LESSER(least, numbers[i]);
        greatest = GREATER(greatest, numbers[i]);
    }
    uint64_t step = common_step(numbers, count, least);
    for (size_t i = 0; i < count; i++)
        numbers[i] -= least;
    for (size_t i = 0; step > 1 && i < count; i++)
        numbers[i] /= step;
    struct numbers_head head = {least, (greatest - least) / step, step};
    BUFFER_PUSH(out, head);
    pack_numbers(out, numbers, count, number_width(head.greatest_code));
}

/* Gives each of the block's strings a code in the set, if all fit and some have come before.
 * Otherwise it leaves the set as it was. */
static bool find_codes(struct column_writer *writer, struct string_set *set, size_t longest)
{
    uint32_t before = string_set_count(set);
    uint32_t *codes = (void *)buffer_reserve(&writer->codes, writer->value_count * sizeof *codes);
    bool all_fit = codes && set->most_bytes > 0;
    for (uint32_t i = 0; all_fit && i < writer->value_count; i++) {
        struct bytes string = string_between_ends(&writer->values, &writer->string_ends, i);
        all_fit = string.size <= longest && string_set_add(set, string, &codes[i]);
    }
    if (all_fit && string_set_count(set) - before < writer->value_count)
        return true;
    string_set_truncate(set, before);
    return false;
}

struct extremes {
    uint32_t least;
    uint32_t greatest;
};

/* The places of the least and the greatest of some strings. */
static struct extremes find_extremes(const struct buffer *bytes, const struct buffer *ends)
{
    struct extremes found = {0};
    for (uint32_t i = 1; i < BUFFER_COUNT(ends, uint32_t); i++) {
        struct bytes string = string_between_ends(bytes, ends, i);
        if (bytes_compare(string, string_between_ends(bytes, ends, found.least)) < 0)
            found.least = i;
        else if (bytes_compare(string, string_between_ends(bytes, ends, found.greatest)) > 0)
            found.greatest = i;
    }
    return found;
}

static void write_shared_strings(const struct column_writer *writer, struct buffer *out)
{
    const uint32_t *codes = BUFFER_ITEMS(&writer->codes, uint32_t);
    struct extremes extremes = find_extremes(&writer->values, &writer->string_ends);
    struct sharing_head head = {(uint16_t)codes[extremes.least], (uint16_t)codes[extremes.greatest],
                                (uint16_t)pack_width(codes, writer->value_count)};
    BUFFER_PUSH(out, head);
    pack_values(out, codes, writer->value_count, head.width);
}

static void write_own_strings(struct column_writer *writer, struct buffer *out)
{
    bool has_codes = writer->value_count > 1 && find_codes(writer, &writer->own, SIZE_MAX);
    const struct buffer *bytes = has_codes ? &writer->own.bytes : &writer->values;
    const struct buffer *ends = has_codes ? &writer->own.ends : &writer->string_ends;
    uint32_t count = (uint32_t)BUFFER_COUNT(ends, uint32_t);
    size_t first_size = string_between_ends(bytes, ends, 0).size;
    bool sizes_vary = false;
    for (uint32_t code = 1; code < count; code++)
        sizes_vary |= string_between_ends(bytes, ends, code).size != first_size;
    struct extremes extremes = find_extremes(bytes, ends);
    buffer_varint(out, count - 1);
    buffer_varint(out, extremes.least);
    buffer_varint(out, extremes.greatest);
    buffer_varint(out, (sizes_vary ? bytes->size : first_size) << 1 | sizes_vary);
    if (has_codes)
        pack_values(out, BUFFER_ITEMS(&writer->codes, uint32_t), writer->value_count,
                    bit_width(count - 1));
    if (sizes_vary)
        pack_values(out, BUFFER_ITEMS(ends, uint32_t), count, bit_width(bytes->size));
    buffer_concat(out, bytes);
    string_set_truncate(&writer->own, 0);
}

static void write_block(struct column_writer *writer, struct buffer *out)
{
    bool shares = writer->kind == COLUMN_STRINGS &&
                  find_codes(writer, &writer->shared, LONGEST_SHARED_STRING);
    write_shape(writer, shares ? SHARES_STRINGS : 0, out);
    if (shares)
        write_shared_strings(writer, out);
    else if (writer->value_count > 0)
        (writer->kind == COLUMN_NUMBERS ? write_numbers : write_own_strings)(writer, out);
}

varve_status column_writer_flush(struct column_writer *writer, varve_error *err)
{
    if (writer->waiting_rows == 0)
        return VARVE_OK;
    TRY(buffer_check(&writer->values, err));
    TRY(buffer_check(&writer->string_ends, err));
    write_block(writer, &writer->blocks.sink->buffer);
    TRY(buffer_check(&writer->codes, err));
    TRY(string_set_check(&writer->shared, err));
    TRY(string_set_check(&writer->own, err));
    TRY(row_blocks_writer_end_block(&writer->blocks, writer->waiting_rows, err));
    buffer_reset(&writer->values);
    buffer_reset(&writer->string_ends);
    writer->waiting_rows = 0;
    writer->value_count = 0;
    return VARVE_OK;
}

varve_status column_writer_finish(struct column_writer *writer, varve_error *err)
{
    struct sink *sink = writer->blocks.sink;
    TRY(column_writer_flush(writer, err));
    TRY(row_blocks_writer_finish(&writer->blocks, err));
    TRY(sink_write_buffer(sink, &writer->shared.bytes, err));
    TRY(sink_write_buffer(sink, &writer->shared.ends, err));
    buffer_u32(&sink->buffer, string_set_count(&writer->shared));
    return sink_settle(sink, err);
}

void column_writer_clear(struct column_writer *writer)
{
    buffer_clear(&writer->values);
    buffer_clear(&writer->string_ends);
    buffer_clear(&writer->codes);
    string_set_clear(&writer->shared);
    string_set_clear(&writer->own);
    row_blocks_writer_clear(&writer->blocks);
}

varve_status column_build(const struct batch *batch, const struct field *field, struct sink *sink,
                          varve_error *err)
{
    SCOPED(column_writer) writer;
    column_writer_start(&writer, field, MOST_SHARED_BYTES, sink);
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t value_row = 0;
    struct bytes value = {0};
    bool has_value = batch_values_next(&values, &value_row, &value);
    for (uint32_t row = 0; row < batch->rows; row++) {
        for (; has_value && value_row == row;
             has_value = batch_values_next(&values, &value_row, &value))
            column_writer_add(&writer, column_value_from(writer.kind, value));
        TRY(column_writer_end_row(&writer, err));
    }
    return column_writer_finish(&writer, err);
}
