#include "tools/cli/status_disk.h"

#include "tools/cli/drawing.h"

#define SIZE_COLUMNS 11
#define SHARE_COLUMNS 5
#define BAR_COLUMNS 10

static const struct {
    const char *label;
    const char *remedy;
} causes[DISK_CAUSES] = {
    [DISK_LIVE] = {"live data", NULL},
    [DISK_DEAD] = {"dead rows", "`varve compact` frees it"},
    [DISK_JOURNAL] = {"journals", "recent commits, and room for more"},
    [DISK_PINNED] = {"held by pins", "freed when the readers below move on"},
    [DISK_IN_PROGRESS] = {"in progress", "open transactions and running jobs"},
    [DISK_SET_ASIDE] = {"set aside", "*.damaged, which are yours to remove"},
    [DISK_OTHER] = {"other", NULL},
};

const char *disk_cause_label(enum disk_cause cause)
{
    return causes[cause].label;
}

void write_disk_causes(struct buffer *out, const struct json *status)
{
    uint64_t total = json_member_u64(status, "disk_bytes");
    for (enum disk_cause cause = 0; cause < DISK_CAUSES; cause++) {
        uint64_t bytes = status_disk_bytes(status, cause);
        if (bytes == 0)
            continue;
        buffer_printf(out, "  %-12s", causes[cause].label);
        write_right(out, spell_size(bytes).text, SIZE_COLUMNS);
        write_right(out, spell_share(bytes, total).text, SHARE_COLUMNS);
        buffer_text(out, " ");
        write_bar(out, bytes, total, BAR_COLUMNS);
        if (causes[cause].remedy) {
            buffer_text(out, "  ");
            write_styled(out, STYLE_FAINT, bytes_of(causes[cause].remedy));
        }
        buffer_text(out, "\n");
    }
}

void pins_collect(struct buffer *pins, const char *index, const struct json *status)
{
    for (const struct json *pin = first_within(status, "pins"); pin; pin = pin->next) {
        struct held_pin held = {index, pin};
        BUFFER_PUSH(pins, held);
    }
}

static int compare_pins(const void *a, const void *b)
{
    static const char *const members[] = {"held_bytes", "age_seconds", "pid"};
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(members) && order == 0; i++)
        order = ORDER(json_member_u64(((const struct held_pin *)b)->pin, members[i]),
                      json_member_u64(((const struct held_pin *)a)->pin, members[i]));
    return order;
}

void pins_sort(struct buffer *pins)
{
    buffer_sort(pins, sizeof(struct held_pin), compare_pins);
}
