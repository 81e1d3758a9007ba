#include "io/format/column/column.h"

static struct packed_values read_packed(struct cursor *in, uint32_t count)
{
    unsigned width = cursor_count(in, 32);
    return (struct packed_values){cursor_bytes(in, packed_bytes(count, width)).data, width};
}

static uint64_t sum_of(struct packed_values values, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += packed_get(values.data, values.width, i);
    return sum;
}

varve_status column_block_open(const struct section *section, const struct row_block *stored,
                               struct column_block *block, varve_error *err)
{
    struct cursor in = cursor_over(stored->bytes);
    *block = (struct column_block){.kind = field_column(section->field)};
    block->value_count = cursor_count(&in, COLUMN_BLOCK_BYTES + MAX_FIELD_VALUES);
    block->has_counts = cursor_count(&in, 1);
    if (block->has_counts)
        block->counts = read_packed(&in, stored->rows);
    if (block->kind == COLUMN_NUMBERS) {
        block->least = cursor_u64(&in);
        block->greatest = cursor_u64(&in);
        block->low = read_packed(&in, block->value_count);
        block->high = read_packed(&in, block->value_count);
    } else {
        block->sizes = read_packed(&in, block->value_count);
        uint64_t size = in.failed ? 0 : sum_of(block->sizes, block->value_count);
        block->strings = cursor_over(cursor_bytes(&in, size));
    }
    if (!cursor_finished(&in) || stored->rows > COLUMN_BLOCK_ROWS)
        return fail_section(err, section);
    uint64_t counted = block->has_counts ? sum_of(block->counts, stored->rows) : stored->rows;
    return counted == block->value_count ? VARVE_OK : fail_section(err, section);
}

struct bytes column_block_next(struct column_block *block)
{
    uint32_t place = block->next_value++;
    if (block->kind == COLUMN_STRINGS)
        return cursor_bytes(&block->strings,
                            packed_get(block->sizes.data, block->sizes.width, place));
    uint64_t high = packed_get(block->high.data, block->high.width, place);
    block->number =
        block->least + (high << 32 | packed_get(block->low.data, block->low.width, place));
    return bytes_at(&block->number, sizeof block->number);
}

/* The key table serves as the key's column. */
static bool column_applies(const struct schema *schema, const struct field *field)
{
    return field_column(field) != COLUMN_NONE && field->number != schema->key;
}

static bool block_is_sound(struct column_block *block, uint32_t rows, bool multi)
{
    for (uint32_t place = 0; place < rows && !multi; place++)
        if (column_block_count(block, place) > 1)
            return false;
    for (uint32_t i = 0; i < block->value_count && block->kind == COLUMN_NUMBERS; i++) {
        uint64_t number = load_u64(column_block_next(block).data);
        if (number < block->least || number > block->greatest)
            return false;
    }
    return true;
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
        if (!block_is_sound(&block, stored.rows, section->field->multi))
            return fail_section(err, section);
    }
    return VARVE_OK;
}

const struct representation_ops column_representation = {
    "column", column_applies, sizeof(struct row_blocks), row_blocks_open, column_verify,
};
