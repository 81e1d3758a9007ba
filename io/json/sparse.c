#include "io/json/sparse.h"

#include <inttypes.h>

static bool read_dimension(struct bytes name, uint32_t *dimension)
{
    uint64_t value = 0;
    for (size_t i = 0; i < name.size; i++) {
        unsigned digit = name.data[i] - (unsigned)'0';
        value = 10 * value + digit;
        if (digit > 9 || value > UINT32_MAX)
            return false;
    }
    *dimension = (uint32_t)value;
    return name.size > 0;
}

varve_status sparse_from_json(const struct json *object, struct arena *arena,
                              struct sparse_vector *vector, varve_error *err)
{
    uint32_t *dimensions = ARENA_ARRAY(arena, uint32_t, object->count);
    float *weights = ARENA_ARRAY(arena, float, object->count);
    if (!dimensions || !weights)
        return fail_memory(err);
    size_t count = 0;
    JSON_EACH (member, object) {
        if (!read_dimension(member->name, &dimensions[count]))
            return fail(err, VARVE_INVALID,
                        "the dimension %s, at index %zu, is not a whole number from 0 to %" PRIu32
                        "; a sparse vector is like {\"17\": 0.4}",
                        QUOTED(member->name), count, UINT32_MAX);
        if (member->type != JSON_NUMBER)
            return fail(err, VARVE_INVALID,
                        "the weight of dimension %" PRIu32 ", at index %zu, is %s, not a number",
                        dimensions[count], count, json_type_name(member->type));
        count++;
    }
    *vector = (struct sparse_vector){dimensions, weights, count};
    return json_to_floats(object, weights, err);
}
