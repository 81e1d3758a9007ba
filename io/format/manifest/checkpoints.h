/* A manifest's checkpoints: names, each with a number, in the order in which they first came. The
 * list is used in its stored form. docs/format/manifest.md. */
#pragma once

#include "io/base/buffer.h"
#include "io/base/cursor.h"

struct checkpoint {
    struct bytes name;
    uint64_t value;
};

static inline bool checkpoints_next(struct cursor *in, struct checkpoint *checkpoint)
{
    if (cursor_left(in) == 0)
        return false;
    checkpoint->name = cursor_sized(in);
    checkpoint->value = cursor_varint(in);
    return !in->failed;
}

bool checkpoint_name_is_valid(struct bytes name);
bool checkpoints_are_sound(struct bytes list);

/* Whether the list has the name, with this value or a higher one. */
bool checkpoints_reach(struct bytes list, struct checkpoint wanted);

/* Replaces the list by one that has this checkpoint. VARVE_LIMIT if it would have too many names.
 */
varve_status checkpoints_set(struct buffer *list, struct checkpoint checkpoint, varve_error *err);
