/* The progress bar, on standard error when that is a terminal. A process has one terminal, so it
 * has one bar. */
#pragma once

#include <stdint.h>

enum meter_unit {
    METER_BYTES,
    METER_DOCUMENTS,
};

/* Nothing is drawn until the first update. */
void meter_start(const char *label, enum meter_unit unit);

/* `total` is 0 where it is not known. Cheap enough to call for every record. */
void meter_update(uint64_t done, uint64_t total);

/* meter_update, as the libraries' `progress` callback. */
void meter_callback(void *context, uint64_t done, uint64_t total);

/* Clears the line for other output. A later update draws the bar again. */
void meter_erase(void);
