#include "io/report/totals.h"

#include <stdio.h>

const char *disk_cause_name(enum disk_cause cause)
{
    static const char *const names[DISK_CAUSES] = {
        [DISK_LIVE] = "live",
        [DISK_DEAD] = "dead",
        [DISK_JOURNAL] = "journal",
        [DISK_PINNED] = "pinned",
        [DISK_IN_PROGRESS] = "in_progress",
        [DISK_SET_ASIDE] = "set_aside",
        [DISK_OTHER] = "other",
    };
    return names[cause];
}

uint64_t status_disk_bytes(const struct json *status, enum disk_cause cause)
{
    char name[32];
    snprintf(name, sizeof name, "%s_bytes", disk_cause_name(cause));
    return json_member_u64(json_member(status, "disk"), name);
}

uint64_t whole_number(const struct json *value)
{
    uint64_t number = 0;
    return json_to_u64(value, UINT64_MAX, &number) ? number : 0;
}

uint64_t count_within(const struct json *object, const char *name)
{
    const struct json *member = json_member(object, name);
    return member ? member->count : 0;
}

uint64_t segment_overlays(const struct json *segment)
{
    uint64_t total = json_member_u64(segment, "mask_overlays") +
                     json_member_u64(segment, "soft_delete_overlays");
    for (const struct json *field = first_within(segment, "overlays"); field; field = field->next)
        total += whole_number(field);
    return total;
}

uint64_t status_overlays(const struct json *status)
{
    uint64_t total = 0;
    for (const struct json *each = first_within(status, "segments"); each; each = each->next)
        total += segment_overlays(each);
    return total;
}

uint64_t status_greatest_of_pins(const struct json *status, const char *name)
{
    uint64_t greatest = 0;
    for (const struct json *pin = first_within(status, "pins"); pin; pin = pin->next)
        greatest = GREATER(greatest, json_member_u64(pin, name));
    return greatest;
}

const struct json *status_event(const struct json *status, const char *name)
{
    return json_member(json_member(json_member(status, "activity"), "events"), name);
}
