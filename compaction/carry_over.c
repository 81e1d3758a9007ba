#include "compaction/carry_over.h"

void carry_over_deletes(const struct rewrite_input *input, const uint64_t *live_now,
                        struct buffer *dead_rows)
{
    uint32_t rows = input->segment->rows;
    for (uint32_t index = 0; live_now && index < bitmap_words(rows); index++) {
        uint64_t dead = ~live_now[index] & (input->map.kept ? input->map.kept[index] : UINT64_MAX);
        while (dead != 0) {
            uint32_t row = index * 64 + take_lowest_bit(&dead);
            if (row < rows)
                buffer_u32(dead_rows, row_map_place(&input->map, row));
        }
    }
}

/* One column then and now. Folds may have combined its layers meanwhile, and evacuation moved them.
 */
struct comparison {
    struct column_source then;
    struct column_source now;
    struct arena arena;
    /* The rows that may differ, and those that the rewrite knew to be updated. */
    uint64_t *suspects;
    uint64_t *known;
};

static void comparison_clear(struct comparison *comparison)
{
    arena_clear(&comparison->arena);
}

static bool are_same_bytes(const struct artifact *a, const struct artifact *b)
{
    return a->ref.size == b->ref.size && a->ref.checksum == b->ref.checksum;
}

static bool have_same_base(const struct column_source *a, const struct column_source *b)
{
    if (!a->updated || !b->updated)
        return a->updated == b->updated;
    return are_same_bytes(a->updated->artifact, b->updated->artifact);
}

static struct column_source without_oldest(struct column_source source, uint32_t count)
{
    if (count > 0)
        source.overlays += count;
    source.overlay_count -= count;
    return source;
}

/* Only a row of a layer above those that the two share can differ. With none, `suspects` stays
 * NULL. */
static varve_status find_suspects(struct comparison *comparison, varve_error *err)
{
    const struct column_source *then = &comparison->then;
    const struct column_source *now = &comparison->now;
    bool shares_base = have_same_base(then, now);
    uint32_t shared = 0;
    while (shares_base && shared < LESSER(then->overlay_count, now->overlay_count) &&
           are_same_bytes(&then->overlays[shared]->artifact, &now->overlays[shared]->artifact))
        shared++;
    if (shares_base && shared == then->overlay_count && shared == now->overlay_count)
        return VARVE_OK;

    size_t size = bitmap_words(now->rows) * sizeof(uint64_t);
    comparison->suspects = arena_zeroed(&comparison->arena, size);
    comparison->known = arena_zeroed(&comparison->arena, size);
    if (!comparison->suspects || !comparison->known)
        return fail_memory(err);

    struct column_source older = without_oldest(*then, shared);
    struct column_source newer = without_oldest(*now, shared);
    for (uint32_t i = 0; i < now->overlay_count; i++)
        TRY(column_overlay_check(now->overlays[i], err));
    if (!shares_base)
        TRY(column_source_verify(now, err));
    TRY(column_source_mark_rows(&older, false, comparison->suspects, err));
    TRY(column_source_mark_rows(&newer, !shares_base, comparison->suspects, err));
    return column_source_mark_rows(then, true, comparison->known, err);
}

static bool are_equal(struct row_values a, struct row_values b)
{
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++) {
        struct column_value left = row_value(a, i);
        struct column_value right = row_value(b, i);
        if (column_value_compare(&left, &right) != 0)
            return false;
    }
    return a.count == b.count;
}

/* A row's first update is carried over even if it changed no value, because its content hash must
 * match nothing from then on. */
static varve_status write_differences(struct comparison *comparison, const struct row_map *map,
                                      struct overlay_writer *writer, varve_error *err)
{
    struct column_cursor *then = column_cursor_new(&comparison->arena, &comparison->then);
    struct column_cursor *now = column_cursor_new(&comparison->arena, &comparison->now);
    if (!then || !now)
        return fail_memory(err);
    for (uint32_t index = 0; index < bitmap_words(comparison->now.rows); index++) {
        for (uint64_t word = comparison->suspects[index]; word != 0;) {
            uint32_t row = index * 64 + take_lowest_bit(&word);
            struct row_values values = column_cursor_get(now, row);
            bool is_current = bitmap_get(comparison->known, row) &&
                              are_equal(column_cursor_get(then, row), values);
            if (!is_current && row_map_keeps(map, row))
                TRY(overlay_writer_copy_row(writer, row_map_place(map, row), values, err));
        }
    }
    TRY(column_cursor_check(then, err));
    return column_cursor_check(now, err);
}

varve_status carry_over_updates(const struct rewrite_input *input, const struct segment_state *now,
                                const struct field *field, struct overlay_writer *writer,
                                varve_error *err)
{
    if (!segment_state_stack(now, field->number))
        return VARVE_OK;
    SCOPED(comparison) comparison = {.then = rewrite_input_column(input, field),
                                     .now = segment_state_column(now, field)};
    TRY(find_suspects(&comparison, err));
    return comparison.suspects ? write_differences(&comparison, &input->map, writer, err)
                               : VARVE_OK;
}
