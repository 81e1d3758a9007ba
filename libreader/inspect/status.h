/* The JSON of `varve status`, as readers and the daemon both give it. */
#pragma once

#include "ipc/pins/scan.h"
#include "libreader/view/view.h"

/* What only a daemon knows. */
struct daemon_status {
    const char *io_backend;
    /* More members, as JSON that begins with a comma. */
    struct bytes members;
};

/* `pins` holds struct live_pin. `daemon` may be NULL. */
varve_status status_write_json(const struct directory *directory, const struct view *view,
                               const struct buffer *pins, const struct daemon_status *daemon,
                               struct buffer *out, varve_error *err);

/* Adds a struct file_id for each file of a pinned generation. `head` saves work. */
varve_status pin_add_files(const struct directory *directory, const struct live_pin *pin,
                           const struct view *head, struct buffer *files, varve_error *err);
