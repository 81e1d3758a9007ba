#include "io/report/events.h"

const char *const event_names[EVENT_KINDS] = {
    [EVENT_COMMIT] = "commit",         [EVENT_WAIT] = "wait",
    [EVENT_STAGE] = "stage",           [EVENT_BUILD] = "build",
    [EVENT_STALL] = "stall",           [EVENT_SYNC] = "sync",
    [EVENT_SEARCH] = "search",         [EVENT_MERGE] = "merge",
    [EVENT_COMPACTION] = "compaction", [EVENT_TRAINING] = "training",
    [EVENT_REORDERING] = "reordering", [EVENT_FOLD] = "fold",
    [EVENT_EXPIRY] = "expiry",         [EVENT_EVACUATION] = "evacuation",
    [EVENT_PUBLISH] = "publish",       [EVENT_PINS] = "pins",
    [EVENT_RETIRE] = "retire",
};
