/* What the daemon times, by the names that `status` gives. */
#pragma once

/* In the order that people see them. docs/monitoring.md says what each covers, and what its
 * amount counts. */
enum event {
    EVENT_COMMIT,
    EVENT_WAIT,
    EVENT_STAGE,
    EVENT_BUILD,
    EVENT_STALL,
    EVENT_SYNC,
    EVENT_SEARCH,
    EVENT_MERGE,
    EVENT_COMPACTION,
    EVENT_TRAINING,
    EVENT_REORDERING,
    EVENT_FOLD,
    EVENT_EXPIRY,
    EVENT_EVACUATION,
    EVENT_PUBLISH,
    EVENT_PINS,
    EVENT_RETIRE,
    EVENT_KINDS,
};

extern const char *const event_names[EVENT_KINDS];
