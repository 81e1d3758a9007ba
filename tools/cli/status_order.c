#include "tools/cli/status_order.h"

#include <inttypes.h>

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"

static void write_state(struct buffer *out, const struct json *order)
{
    uint64_t passes = json_member_u64(order, "unconverged_passes");
    if (!json_member_is_true(order, "reordered"))
        buffer_text(out, "not reordered");
    else if (json_member_is_true(order, "converged"))
        buffer_text(out, "reordered, converged");
    else
        buffer_text(out, "reordered, not converged");
    if (passes > 0)
        buffer_printf(out, " after %" PRIu64 " %s", passes, passes == 1 ? "pass" : "passes");
}

static void write_sizes(struct buffer *out, uint64_t bytes, uint64_t order_bytes)
{
    buffer_printf(out, "; %s", spell_size(bytes).text);
    if (order_bytes > 0)
        buffer_printf(out, ", and %s for the order", spell_size(order_bytes).text);
}

void write_segment_orders(struct buffer *out, const struct json *segment)
{
    for (const struct json *order = first_within(segment, "order"); order; order = order->next) {
        if (json_member_u64(order, "bytes") == 0)
            continue;
        write_style(out, STYLE_FAINT);
        buffer_text(out, "  ");
        printable_append(out, order->name);
        buffer_text(out, ": ");
        write_state(out, order);
        write_sizes(out, json_member_u64(order, "bytes"), json_member_u64(order, "order_bytes"));
        write_style(out, STYLE_PLAIN);
        buffer_text(out, "\n");
    }
}

struct order_total {
    uint64_t segments;
    uint64_t converged;
    uint64_t bytes;
    uint64_t order_bytes;
};

static struct order_total total_of(const struct json *segment, struct bytes field)
{
    struct order_total total = {0};
    for (; segment; segment = segment->next) {
        const struct json *order = first_within(segment, "order");
        while (order && !bytes_equal(order->name, field))
            order = order->next;
        /* A segment that holds nothing of the field has nothing to reorder. */
        if (json_member_u64(order, "bytes") == 0)
            continue;
        total.segments++;
        total.converged += json_member_is_true(order, "converged");
        total.bytes += json_member_u64(order, "bytes");
        total.order_bytes += json_member_u64(order, "order_bytes");
    }
    return total;
}

/* Fields are only ever added, so the segment that lists the most lists them all. */
static const struct json *first_field(const struct json *segment)
{
    const struct json *longest = NULL;
    for (; segment; segment = segment->next) {
        const struct json *orders = json_member(segment, "order");
        if (orders && (!longest || orders->count > longest->count))
            longest = orders;
    }
    return longest ? longest->first : NULL;
}

bool write_order_totals(struct buffer *out, const struct json *status, const char *only)
{
    const struct json *segments = first_within(status, "segments");
    bool has_converged = true;
    for (const struct json *field = first_field(segments); field; field = field->next) {
        if (only && !bytes_are(field->name, only))
            continue;
        struct order_total total = total_of(segments, field->name);
        buffer_text(out, "  ");
        printable_append(out, field->name);
        buffer_printf(out, ": converged in %s of %s", spell_number(total.converged).text,
                      spell_count(total.segments, "segment").text);
        write_sizes(out, total.bytes, total.order_bytes);
        buffer_text(out, "\n");
        has_converged &= total.converged == total.segments;
    }
    return has_converged;
}
