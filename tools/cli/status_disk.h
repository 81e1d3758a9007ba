/* Where the disk space went, and the readers whose pins hold some of it, for people. */
#pragma once

#include "io/report/totals.h"

/* "live data", "held by pins" and so on. */
const char *disk_cause_label(enum disk_cause cause);

/* A line for each cause that takes any space, with what would free it. */
void write_disk_causes(struct buffer *out, const struct json *status);

struct held_pin {
    const char *index;
    const struct json *pin;
};

/* Adds the pins of a status to `pins`, a buffer of struct held_pin. */
void pins_collect(struct buffer *pins, const char *index, const struct json *status);

/* Those that hold the most space come first, and then the oldest. */
void pins_sort(struct buffer *pins);
