#include "compaction/setbacks.h"

static struct setback *find(const struct buffer *setbacks, uint64_t segment)
{
    for (size_t i = 0; i < SETBACK_COUNT(setbacks); i++)
        if (SETBACKS(setbacks)[i].segment == segment)
            return &SETBACKS(setbacks)[i];
    return NULL;
}

uint64_t setbacks_retry_at(const struct buffer *setbacks, uint64_t segment)
{
    const struct setback *setback = find(setbacks, segment);
    return setback ? setback->retry_at_us : 0;
}

uint64_t setbacks_rewrite_at(const struct buffer *setbacks, uint64_t segment)
{
    const struct setback *setback = find(setbacks, segment);
    return setback && !setback->is_of_pass ? setback->retry_at_us : 0;
}

static uint64_t wait_after(uint32_t attempts)
{
    uint64_t wait_us = FIRST_SETBACK_US;
    for (; attempts > 1 && wait_us < LONGEST_SETBACK_US; attempts--)
        wait_us *= 2;
    return LESSER(wait_us, LONGEST_SETBACK_US);
}

static void add(struct buffer *setbacks, uint64_t segment, uint64_t now_us,
                const varve_error *error, bool is_of_pass)
{
    if (!find(setbacks, segment)) {
        struct setback fresh = {.segment = segment};
        setbacks->failed = false;
        BUFFER_PUSH(setbacks, fresh);
    }
    struct setback *setback = find(setbacks, segment);
    if (!setback || setback->retry_at_us == NEVER)
        return;
    setback->attempts = 1 + (setback->is_of_pass == is_of_pass ? setback->attempts : 0);
    setback->is_of_pass = is_of_pass;
    setback->retry_at_us = now_us == NEVER ? NEVER : now_us + wait_after(setback->attempts);
    setback->error = *error;
}

void setbacks_add(struct buffer *setbacks, uint64_t segment, uint64_t now_us,
                  const varve_error *error)
{
    add(setbacks, segment, now_us, error, false);
}

void setbacks_add_for_pass(struct buffer *setbacks, uint64_t segment, uint64_t now_us,
                           const varve_error *error)
{
    add(setbacks, segment, now_us, error, true);
}

void setbacks_prune(struct buffer *setbacks, const struct view *view)
{
    for (size_t i = SETBACK_COUNT(setbacks); i-- > 0;)
        if (!view_segment(view, SETBACKS(setbacks)[i].segment))
            buffer_remove(setbacks, i * sizeof(struct setback), sizeof(struct setback));
}
