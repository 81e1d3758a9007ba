#include "daemon/maintenance/expiry.h"

#include "io/base/clock.h"
#include "libreader/view/columns.h"

/* Each pass reads every soft delete, so passes are a share of the retention period apart. */
#define PASSES_PER_PERIOD 16
#define SHORTEST_PAUSE_US (100 * US_PER_MS)
#define LONGEST_PAUSE_US (60 * US_PER_SECOND)

struct sweep {
    uint64_t now_us;
    uint64_t retention_us;
    /* When the first of the soft deletes that stay runs out. */
    uint64_t next_us;
    /* Of uint32_t: one segment's rows that have run out. */
    struct buffer rows;
    struct arena arena;
};

static void sweep_clear(struct sweep *sweep)
{
    buffer_clear(&sweep->rows);
    arena_clear(&sweep->arena);
}

static void judge(struct sweep *sweep, uint32_t row, uint64_t number)
{
    uint64_t end_us = (uint64_t)number_as_signed(number) + sweep->retention_us;
    if (end_us <= sweep->now_us)
        buffer_u32(&sweep->rows, row);
    else
        sweep->next_us = LESSER(sweep->next_us, end_us);
}

static varve_status find_expired(struct sweep *sweep, struct segment_state *state, varve_error *err)
{
    struct column_source source = segment_state_column(state, &state->segment->schema->soft_delete);
    const uint64_t *live = NULL;
    TRY(column_source_verify(&source, err));
    TRY(segment_state_live_rows(state, &live, err));
    arena_reset(&sweep->arena);
    struct column_cursor *cursor = column_cursor_new(&sweep->arena, &source);
    if (!cursor)
        return fail_memory(err);

    buffer_reset(&sweep->rows);
    for (uint32_t window = 0; window < divide_up(source.rows, WINDOW_ROWS); window++) {
        uint64_t wanted[WINDOW_WORDS];
        struct number_window times;
        window_from_bitmap(wanted, live, window, source.rows);
        column_cursor_numbers(cursor, window, wanted, &times);
        EACH_PLACE (place, times.present)
            judge(sweep, window * WINDOW_ROWS + place, times.numbers[place]);
    }
    return column_cursor_check(cursor, err);
}

static varve_status delete_expired(struct writer *writer, struct sweep *sweep, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    sweep->retention_us = head->schema->retention_seconds * US_PER_SECOND;
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    bool changes = false;
    for (uint32_t i = 0; i < head->segment_count; i++) {
        if (!head->segments[i]->has_soft_deletes)
            continue;
        TRY(find_expired(sweep, head->segments[i], err));
        TRY(edit_delete_rows(&edit, head->segments[i]->entry.id, &sweep->rows, err));
        changes |= sweep->rows.size > 0;
    }
    return changes ? writer_publish(writer, &edit, err) : VARVE_OK;
}

/* Returns whether the time had come. Whatever is expected from here on brings it forward again. */
static bool take_time(struct writer *writer, bool has_turn)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    if (has_turn ? wall_clock_us() < upkeep->expire_at_us : !expiry_is_due(writer))
        return false;
    upkeep->expire_at_us = NEVER;
    return true;
}

static varve_status expire(struct writer *writer, bool has_turn, varve_error *err)
{
    if (!take_time(writer, has_turn))
        return VARVE_OK;
    SCOPED(sweep) sweep = {.now_us = wall_clock_us(), .next_us = NEVER};
    varve_status status = delete_expired(writer, &sweep, err);
    uint64_t pause_us = LESSER(GREATER(sweep.retention_us / PASSES_PER_PERIOD, SHORTEST_PAUSE_US),
                               LONGEST_PAUSE_US);
    writer_expect_expiry(writer,
                         GREATER(status == VARVE_OK ? sweep.next_us : 0, sweep.now_us + pause_us));
    return status;
}

bool expiry_is_due(const struct writer *writer)
{
    return writer->upkeep.open_transactions == 0 && wall_clock_us() >= writer->upkeep.expire_at_us;
}

varve_status run_expiry(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->expiry_lock);
    return expire(writer, false, err);
}

static void count_transactions(struct writer *writer, int change)
{
    LOCKED(&writer->state_lock);
    writer->upkeep.open_transactions += (unsigned)change;
}

void expiry_pause(struct writer *writer)
{
    LOCKED(&writer->expiry_lock);
    /* A failure must not keep writes out. The background lane meets it too, and reports it. */
    expire(writer, true, NULL);
    count_transactions(writer, 1);
}

void expiry_resume(struct writer *writer)
{
    count_transactions(writer, -1);
}
