#include "io/format/column/writer.h"

#include "io/base/hash.h"
#include "io/format/segment/build.h"
#include "io/simd/pack.h"

/* With more distinct strings than this, a block does not look for repeats. */
#define MOST_CODES 512
#define CODE_SLOTS (4 * MOST_CODES)

void column_writer_start(struct column_writer *writer, const struct field *field, struct sink *sink)
{
    *writer =
        (struct column_writer){.blocks = row_blocks_writer_to(sink), .kind = field_column(field)};
}

static void write_shape(const struct column_writer *writer, struct buffer *out)
{
    uint64_t present[COLUMN_BLOCK_WORDS] = {0};
    uint32_t most = 0;
    for (uint32_t i = 0; i < writer->waiting_rows; i++) {
        uint32_t count = writer->value_ends[i] - (i > 0 ? writer->value_ends[i - 1] : 0);
        most = GREATER(most, count);
        present[i / 64] |= (uint64_t)(count > 0) << (i % 64);
    }
    if (most > 1) {
        buffer_u8(out, SHAPE_ANY);
        buffer_varint(out, writer->value_count);
        pack_values(out, writer->value_ends, writer->waiting_rows, bit_width(writer->value_count));
    } else if (most == 0 || writer->value_count == writer->waiting_rows) {
        buffer_u8(out, most == 0 ? SHAPE_EMPTY : SHAPE_ONE_EACH);
    } else {
        buffer_u8(out, SHAPE_AT_MOST_ONE);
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
    buffer_u64(out, least);
    buffer_varint(out, (greatest - least) / step);
    buffer_varint(out, step);
    pack_numbers(out, numbers, count, number_width((greatest - least) / step));
}

static struct bytes string_at(const struct column_writer *writer, uint32_t index)
{
    const uint32_t *ends = BUFFER_ITEMS(&writer->string_ends, uint32_t);
    uint32_t start = index > 0 ? ends[index - 1] : 0;
    return bytes_at(buffer_contents(&writer->values).data + start, ends[index] - start);
}

/* Gives each string a code, and notes where each code first came. 0 if too many are distinct. */
static uint32_t find_codes(struct column_writer *writer, uint32_t *firsts)
{
    uint16_t slots[CODE_SLOTS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < writer->value_count; i++) {
        struct bytes string = string_at(writer, i);
        size_t at = hash_bytes(string, 0) % CODE_SLOTS;
        while (slots[at] != 0 && !bytes_equal(string_at(writer, firsts[slots[at] - 1]), string))
            at = (at + 1) % CODE_SLOTS;
        if (slots[at] == 0 && count == MOST_CODES)
            return 0;
        if (slots[at] == 0) {
            firsts[count++] = i;
            slots[at] = (uint16_t)count;
        }
        buffer_u32(&writer->codes, slots[at] - 1U);
    }
    return count;
}

/* Leaves only the distinct strings, if that is worth it, and returns how many are left. */
static uint32_t drop_repeats(struct column_writer *writer)
{
    uint32_t firsts[MOST_CODES];
    uint32_t count = find_codes(writer, firsts);
    if (count == 0 || count == writer->value_count || writer->codes.failed)
        return writer->value_count;
    struct bytes distinct[MOST_CODES];
    for (uint32_t code = 0; code < count; code++)
        distinct[code] = string_at(writer, firsts[code]);
    uint32_t end = 0;
    for (uint32_t code = 0; code < count; code++) {
        if (distinct[code].size > 0)
            memmove(writer->values.data + end, distinct[code].data, distinct[code].size);
        end += (uint32_t)distinct[code].size;
        BUFFER_ITEMS(&writer->string_ends, uint32_t)[code] = end;
    }
    writer->values.size = end;
    return count;
}

static void write_strings(struct column_writer *writer, struct buffer *out)
{
    uint32_t count = drop_repeats(writer);
    uint32_t least = 0;
    uint32_t greatest = 0;
    size_t first_size = string_at(writer, 0).size;
    bool sizes_vary = false;
    for (uint32_t code = 1; code < count; code++) {
        struct bytes string = string_at(writer, code);
        least = bytes_compare(string, string_at(writer, least)) < 0 ? code : least;
        greatest = bytes_compare(string, string_at(writer, greatest)) > 0 ? code : greatest;
        sizes_vary |= string.size != first_size;
    }
    buffer_varint(out, count - 1);
    buffer_varint(out, least);
    buffer_varint(out, greatest);
    buffer_varint(out, (sizes_vary ? writer->values.size : first_size) << 1 | sizes_vary);
    if (count < writer->value_count)
        pack_values(out, BUFFER_ITEMS(&writer->codes, uint32_t), writer->value_count,
                    bit_width(count - 1));
    if (sizes_vary)
        pack_values(out, BUFFER_ITEMS(&writer->string_ends, uint32_t), count,
                    bit_width(writer->values.size));
    buffer_concat(out, &writer->values);
}

varve_status column_writer_flush(struct column_writer *writer, varve_error *err)
{
    if (writer->waiting_rows == 0)
        return VARVE_OK;
    TRY(buffer_check(&writer->values, err));
    TRY(buffer_check(&writer->string_ends, err));
    struct buffer *out = &writer->blocks.sink->buffer;
    write_shape(writer, out);
    if (writer->value_count > 0)
        (writer->kind == COLUMN_NUMBERS ? write_numbers : write_strings)(writer, out);
    TRY(row_blocks_writer_end_block(&writer->blocks, writer->waiting_rows, err));
    buffer_reset(&writer->values);
    buffer_reset(&writer->string_ends);
    buffer_reset(&writer->codes);
    writer->waiting_rows = 0;
    writer->value_count = 0;
    return VARVE_OK;
}

varve_status column_writer_finish(struct column_writer *writer, varve_error *err)
{
    TRY(column_writer_flush(writer, err));
    return row_blocks_writer_finish(&writer->blocks, err);
}

void column_writer_clear(struct column_writer *writer)
{
    buffer_clear(&writer->values);
    buffer_clear(&writer->string_ends);
    buffer_clear(&writer->codes);
    row_blocks_writer_clear(&writer->blocks);
}

varve_status column_build(const struct batch *batch, const struct field *field, struct sink *sink,
                          varve_error *err)
{
    SCOPED(column_writer) writer;
    column_writer_start(&writer, field, sink);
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
