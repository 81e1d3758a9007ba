#include "io/format/manifest/checkpoints.h"

#include <unistr.h>

#include "io/base/limits.h"

bool checkpoint_name_is_valid(struct bytes name)
{
    return name.size > 0 && name.size <= MAX_CHECKPOINT_NAME_BYTES &&
           !u8_check(name.data, name.size);
}

bool checkpoints_are_sound(struct bytes list)
{
    struct cursor in = cursor_over(list);
    for (struct checkpoint checkpoint; checkpoints_next(&in, &checkpoint);)
        if (!checkpoint_name_is_valid(checkpoint.name))
            return false;
    return cursor_finished(&in);
}

bool checkpoints_reach(struct bytes list, struct checkpoint wanted)
{
    struct cursor in = cursor_over(list);
    for (struct checkpoint checkpoint; checkpoints_next(&in, &checkpoint);)
        if (bytes_equal(checkpoint.name, wanted.name))
            return checkpoint.value >= wanted.value;
    return false;
}

static void encode(struct checkpoint checkpoint, struct buffer *out)
{
    buffer_sized(out, checkpoint.name);
    buffer_varint(out, checkpoint.value);
}

varve_status checkpoints_set(struct buffer *list, struct checkpoint checkpoint, varve_error *err)
{
    SCOPED(buffer) changed = {0};
    struct cursor in = cursor_over(buffer_contents(list));
    size_t count = 0;
    bool is_known = false;
    for (struct checkpoint old; checkpoints_next(&in, &old); count++) {
        bool is_it = bytes_equal(old.name, checkpoint.name);
        encode(is_it ? checkpoint : old, &changed);
        is_known |= is_it;
    }
    if (!is_known && count >= MAX_CHECKPOINTS)
        return fail(err, VARVE_LIMIT, "checkpoint %s: the index has its limit of %d names",
                    QUOTED(checkpoint.name), MAX_CHECKPOINTS);
    if (!is_known)
        encode(checkpoint, &changed);
    buffer_reset(list);
    buffer_concat(list, &changed);
    return buffer_check(list, err);
}
