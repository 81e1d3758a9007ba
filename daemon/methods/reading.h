/* The generation that one call reads. It does not hold the writer, so however long the call takes,
 * no commit, rewrite or drop waits for it. */
#pragma once

#include "daemon/methods/methods.h"

struct reading {
    struct served_index *index;
    struct directory directory;
    /* Open only for a long reading. */
    struct ring ring;
    struct view *view;
    int pin;
};

#define READING_CLOSED ((struct reading){.directory = DIRECTORY_CLOSED, .pin = -1})

/* The newest generation. It needs no pin: its files stay mapped even if they are retired. */
varve_status reading_open(struct reading *reading, struct connection *connection, varve_error *err);

/* For a long one. Its files are opened afresh, and pinned under `name`, so that `status` shows who
 * holds them and `purge` waits. */
varve_status reading_open_long(struct reading *reading, struct connection *connection,
                               const char *name, varve_error *err);

void reading_clear(struct reading *reading);
