/* The method Watch. It follows the ring as any reader does, and holds no generation meanwhile. */
#include "daemon/methods/reading.h"
#include "libreader/view/head.h"

/* Asleep, it looks this often whether its client is still there. */
#define CHECK_CLIENT_US (500 * US_PER_MS)

static varve_status find_generation(struct reading *reading, uint64_t wanted,
                                    struct announcement *found, varve_error *err)
{
    if (ring_read_from(&reading->ring, wanted, found)) {
        bool has_ended = found->generation < wanted && ring_is_dropped(&reading->ring);
        return has_ended ? fail_dropped(err, &reading->directory) : VARVE_OK;
    }
    AUTO(view) *view = NULL;
    TRY(head_open_unpinned(&reading->directory, &view, err));
    *found = announcement_of(view);
    return VARVE_OK;
}

static varve_status await_generation(struct connection *connection, struct reading *reading,
                                     uint64_t wanted, struct announcement *found, varve_error *err)
{
    for (;;) {
        struct ring_mark mark = ring_mark_of(&reading->ring);
        TRY(find_generation(reading, wanted, found, err));
        if (found->generation >= wanted)
            return VARVE_OK;
        ring_sleep(&reading->ring, mark, monotonic_us() + CHECK_CLIENT_US);
        TRY(connection_check(connection, err));
        if (!ring_is_dropped(&reading->ring) &&
            !ring_is_in_place(&reading->ring, &reading->directory)) {
            ring_clear(&reading->ring);
            TRY(ring_open(&reading->ring, &reading->directory, err));
        }
    }
}

static varve_status run_watch(struct connection *connection, varve_error *err)
{
    SCOPED(reading) reading = READING_CLOSED;
    if (connection->index)
        return fail(err, VARVE_INVALID, "commit or abort the open transaction first");
    TRY(reading_open(&reading, connection, err));
    uint64_t wanted = reading.view->generation;
    view_unref(TAKE(reading.view));
    TRY(call_read_number(connection, "generation", 1, INT64_MAX, &wanted, err));
    TRY(ring_open(&reading.ring, &reading.directory, err));
    for (;;) {
        struct announcement found;
        TRY(await_generation(connection, &reading, wanted, &found, err));
        json_write_number_member(&connection->reply, "generation", found.generation);
        json_write_number_member(&connection->reply, "live_rows", found.live_rows);
        if (!connection->wants_more)
            return VARVE_OK;
        TRY(connection_send_more(connection, err));
        wanted = found.generation + 1;
    }
}

static const struct json_rule watch_rules[] = {
    {"index", JSON_STRING, true}, {"generation", JSON_NUMBER, false}, {0}};

const struct method watch_methods[] = {
    {"io.varve.Watch", watch_rules, run_watch},
    {0},
};
