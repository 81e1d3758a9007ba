#include "io/format/column/column.h"

static struct packed_values read_packed(struct cursor *in, uint32_t count, unsigned width)
{
    return (struct packed_values){cursor_bytes(in, packed_bytes(count, width)).data, width};
}

static void read_shape(struct cursor *in, struct column_block *block)
{
    if (block->shape == SHAPE_ONE_EACH) {
        block->value_count = block->rows;
    } else if (block->shape == SHAPE_AT_MOST_ONE) {
        block->present = cursor_bytes(in, bitmap_words(block->rows) * sizeof(uint64_t)).data;
        for (size_t i = 0; i < bitmap_words(block->rows) && !in->failed; i++) {
            block->ranks[i] = (uint16_t)block->value_count;
            block->value_count += count_bits(u64_at(block->present, i));
        }
    } else {
        block->value_count = cursor_count(in, COLUMN_BLOCK_BYTES + MAX_FIELD_VALUES);
        block->value_ends = read_packed(in, block->rows, bit_width(block->value_count));
    }
}

static void read_numbers(struct cursor *in, struct column_block *block)
{
    struct numbers_head head;
    cursor_copy(in, &head, sizeof head);
    block->least.number = head.least;
    block->step = head.step;
    block->greatest.number = head.least + head.greatest_code * head.step;
    block->codes = read_packed(in, block->value_count, number_width(head.greatest_code));
}

static void read_shared_strings(struct cursor *in, const struct string_table *shared,
                                struct column_block *block)
{
    struct sharing_head head;
    cursor_copy(in, &head, sizeof head);
    if (GREATER(head.least, head.greatest) >= shared->count ||
        head.width > bit_width(MOST_SHARED_STRINGS - 1)) {
        cursor_fail(in);
        return;
    }
    block->has_codes = true;
    block->strings = *shared;
    block->codes = read_packed(in, block->value_count, head.width);
    block->least.string = column_block_string(block, head.least);
    block->greatest.string = column_block_string(block, head.greatest);
}

static void read_own_strings(struct cursor *in, struct column_block *block)
{
    uint32_t last = cursor_count(in, block->value_count - 1);
    uint32_t least = cursor_count(in, last);
    uint32_t greatest = cursor_count(in, last);
    uint32_t size_and_flag = cursor_count(in, UINT32_MAX);
    struct string_table *strings = &block->strings;
    strings->count = last + 1;
    block->has_codes = strings->count < block->value_count;
    if (block->has_codes && strings->count > MOST_OWN_CODES)
        cursor_fail(in);
    if (block->has_codes)
        block->codes = read_packed(in, block->value_count, bit_width(last));
    uint64_t total = size_and_flag >> 1;
    if (size_and_flag & 1) {
        strings->ends = read_packed(in, strings->count, bit_width(total));
    } else {
        strings->size = (uint32_t)total;
        total *= strings->count;
    }
    strings->bytes = cursor_bytes(in, total);
    if (in->failed)
        return;
    block->least.string = column_block_string(block, least);
    block->greatest.string = column_block_string(block, greatest);
}

varve_status column_block_open(const struct section *section, const struct row_block *stored,
                               struct column_block *block, varve_error *err)
{
    struct cursor in = cursor_over(stored->bytes);
    *block = (struct column_block){
        .kind = field_column(section->field), .first_row = stored->first_row, .rows = stored->rows};
    uint8_t shape = cursor_u8(&in);
    block->shares_strings = block->kind == COLUMN_STRINGS && shape > SHARES_STRINGS;
    shape -= block->shares_strings ? SHARES_STRINGS : 0;
    if (shape > (section->field->multi ? SHAPE_ANY : SHAPE_AT_MOST_ONE))
        return fail_section(err, section);
    block->shape = (enum block_shape)shape;
    if (block->shape != SHAPE_EMPTY && stored->rows <= COLUMN_BLOCK_ROWS) {
        read_shape(&in, block);
        if (block->value_count == 0)
            cursor_fail(&in);
        if (block->shares_strings)
            read_shared_strings(&in, &column_section_of(section)->shared, block);
        else
            (block->kind == COLUMN_NUMBERS ? read_numbers : read_own_strings)(&in, block);
    }
    return cursor_finished(&in) && !block->damaged && stored->rows <= COLUMN_BLOCK_ROWS
               ? VARVE_OK
               : fail_section(err, section);
}

bool column_open(const struct section *section)
{
    struct string_table *shared = &((struct column_section *)section->decoded)->shared;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof(uint32_t)));
    shared->count = cursor_u32(&footer);
    shared->ends =
        (struct packed_values){cursor_tail(&in, shared->count * sizeof(uint32_t)).data, 32};
    if (in.failed || shared->count > MOST_SHARED_STRINGS)
        return false;
    shared->bytes =
        cursor_tail(&in, shared->count > 0 ? u32_at(shared->ends.data, shared->count - 1) : 0);
    return !in.failed && row_blocks_open_within(section, cursor_rest(&in));
}

/* The key table serves as the key's column. */
static bool column_applies(const struct schema *schema, const struct field *field)
{
    return field_column(field) != COLUMN_NONE && field->number != schema->key;
}

static bool block_is_sound(struct column_block *block)
{
    uint32_t counted = 0;
    for (uint32_t place = 0; place < block->rows; place++) {
        struct row_values values = column_block_row(block, place);
        for (uint32_t i = 0; i < values.count; i++) {
            struct column_value value = row_value(values, i);
            if (column_value_compare(&value, &block->least) < 0 ||
                column_value_compare(&value, &block->greatest) > 0)
                return false;
        }
        counted += values.count;
    }
    return counted == block->value_count && !block->damaged;
}

static varve_status column_verify(const struct section *section, const uint64_t *live,
                                  varve_error *err)
{
    (void)live;
    for (uint32_t i = 0; i < row_blocks_of(section)->count; i++) {
        struct row_block stored;
        struct column_block block;
        TRY(row_blocks_get(section, i, &stored, err));
        TRY(column_block_open(section, &stored, &block, err));
        if (!block_is_sound(&block))
            return fail_section(err, section);
    }
    return VARVE_OK;
}

const struct representation_ops column_representation = {
    .name = "column",
    .applies = column_applies,
    .decoded_size = sizeof(struct column_section),
    .open = column_open,
    .verify = column_verify,
};
