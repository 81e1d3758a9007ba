/* Figures that a status does not hold, but that follow from it. */
#pragma once

#include "io/json/tree.h"

/* The parts of a status's "disk", which add up to its "disk_bytes". */
enum disk_cause {
    DISK_LIVE,
    DISK_DEAD,
    DISK_JOURNAL,
    DISK_PINNED,
    DISK_IN_PROGRESS,
    DISK_SET_ASIDE,
    DISK_OTHER,
    DISK_CAUSES,
};

/* "live", "in_progress" and so on. */
const char *disk_cause_name(enum disk_cause cause);
uint64_t status_disk_bytes(const struct json *status, enum disk_cause cause);

/* 0 unless `value` is a whole number. */
uint64_t whole_number(const struct json *value);

/* How many items the array or object has that is this member of `object`. */
uint64_t count_within(const struct json *object, const char *name);

/* Those of the mask, of soft deletes and of every column. */
uint64_t segment_overlays(const struct json *segment);
uint64_t status_overlays(const struct json *status);

/* The greatest value that any pin has for this member; 0 if there are no pins. */
uint64_t status_greatest_of_pins(const struct json *status, const char *name);

/* The daemon's account of one kind of event; NULL if it keeps none. */
const struct json *status_event(const struct json *status, const char *name);
