/* Lists the live pins. The file is read, never mapped, and may hold anything.
 *
 * An entry that changes during the scan may be read torn, and then resolves to no generation. That
 * is safe: a pin stored so late can only be on the head. */
#pragma once

#include "ipc/pins/pins.h"

struct live_pin {
    uint32_t slot_number;
    uint32_t pid;
    /* Untrusted bytes, ending with a NUL. */
    char name[PIN_NAME_BYTES];
    uint64_t generation;
    struct artifact_ref manifest;
    uint32_t refs;
    uint32_t age_seconds;
};

/* Appends a struct live_pin for each. A missing file has none. */
varve_status pins_scan(const struct directory *directory, struct buffer *pins, varve_error *err);
