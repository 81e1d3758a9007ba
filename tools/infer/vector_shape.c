#include "tools/infer/vector_shape.h"

#include <math.h>

#include "io/base/limits.h"
#include "tools/input/vectors.h"
#include "tools/input/words.h"

/* With a digit each, and a space between them. */
#define SHORTEST_VECTOR_BYTES (2 * FEWEST_VECTOR_VALUES - 1)
/* After so many cells of other kinds, and no vector, the rest are not tried. */
#define MOST_TRIED_MISFITS 100

static void keep_first(struct spot *kept, struct spot spot)
{
    if (!kept->file)
        *kept = spot;
}

static void add_misfit(struct vector_shape *shape, struct spot spot)
{
    shape->misfits++;
    keep_first(&shape->misfit, spot);
}

static bool has_fitting_length(const struct vector_shape *shape, const struct json *list)
{
    if (list->type != JSON_ARRAY || list->count < FEWEST_VECTOR_VALUES)
        return false;
    return shape->dim > 0 ? list->count == shape->dim : list->count <= MAX_VECTOR_DIM;
}

/* It judges the floats that would be stored. `values` has room for the longest vector. */
static bool add_vector(struct vector_shape *shape, const struct json *list, struct spot spot,
                       float *values)
{
    if (!has_fitting_length(shape, list) || list->first->type != JSON_NUMBER ||
        json_to_floats(list, values, NULL) != VARVE_OK)
        return false;
    bool has_direction = false;
    bool has_fraction = false;
    for (size_t i = 0; i < list->count; i++) {
        if (isinf(values[i]))
            return false;
        has_direction |= values[i] != 0;
        has_fraction = has_fraction || values[i] != truncf(values[i]);
    }
    if (!has_direction)
        keep_first(&shape->zeros, spot);
    keep_first(&shape->first, spot);
    shape->dim = list->count;
    shape->vectors++;
    shape->has_fraction |= has_fraction;
    shape->has_lists |= shape->last_record == spot.record;
    shape->last_record = spot.record;
    return true;
}

static bool add_vectors(struct vector_shape *shape, const struct json *list, struct spot spot,
                        float *values)
{
    if (list->first->type != JSON_ARRAY)
        return add_vector(shape, list, spot, values);
    shape->has_lists = true;
    JSON_EACH (item, list)
        if (!add_vector(shape, item, spot, values))
            return false;
    return true;
}

varve_status vector_shape_add(struct vector_shape *shape, const struct json *value,
                              struct spot spot, const struct shape_tools *tools, bool *has_fitted,
                              varve_error *err)
{
    *has_fitted = false;
    if (value->type == JSON_NULL)
        return VARVE_OK;
    if (value->type == JSON_ARRAY && !value->first) {
        keep_first(&shape->empty, spot);
        return VARVE_OK;
    }
    if (value->type == JSON_ARRAY) {
        buffer_reset(tools->scratch);
        if (!buffer_reserve(tools->scratch, MAX_VECTOR_DIM * sizeof(float)))
            return fail_memory(err);
        *has_fitted = add_vectors(shape, value, spot, BUFFER_ITEMS(tools->scratch, float));
    }
    if (!*has_fitted)
        add_misfit(shape, spot);
    return VARVE_OK;
}

/* [1, 2, ..., 9] is more likely a remark than a vector. */
static bool has_lost_values(const struct vector_reading *reading)
{
    return reading->has_decimal_mark &&
           (reading->is_elided ||
            (reading->is_cut_off && reading->numbers >= FEWEST_VECTOR_VALUES));
}

static varve_status add_cut(struct vector_shape *shape, const char *cause, struct spot spot,
                            struct arena *arena, varve_error *err)
{
    if (shape->cut_cause)
        return VARVE_OK;
    shape->cut = spot;
    shape->cut_cause = (const char *)arena_copy(arena, bytes_of(cause)).data;
    return shape->cut_cause ? VARVE_OK : fail_memory(err);
}

varve_status vector_shape_add_cell(struct vector_shape *shape, struct bytes cell, struct spot spot,
                                   const struct shape_tools *tools, bool *has_fitted,
                                   varve_error *err)
{
    *has_fitted = false;
    if (shape->misfits >= MOST_TRIED_MISFITS && shape->vectors == 0)
        return VARVE_OK;
    if (cell.size < SHORTEST_VECTOR_BYTES && !holds(cell, '[')) {
        if (!means_missing(trim(cell)))
            add_misfit(shape, spot);
        return VARVE_OK;
    }
    struct vector_reading reading;
    const struct json *value = NULL;
    varve_error cause;
    buffer_reset(tools->scratch);
    varve_status status = vector_read(cell, tools->scratch, &reading, &cause);
    if (status == VARVE_OK)
        status = json_parse(tools->parser, buffer_contents(tools->scratch), &value, &cause);
    if (status == VARVE_OK)
        return vector_shape_add(shape, value, spot, tools, has_fitted, err);
    if (status == VARVE_NO_MEMORY)
        return fail_memory(err);
    if (has_lost_values(&reading))
        return add_cut(shape, cause.message, spot, tools->arena, err);
    add_misfit(shape, spot);
    return VARVE_OK;
}

const struct spot *vector_shape_spoiler(const struct vector_shape *shape)
{
    if (!shape->has_fraction)
        return NULL;
    if (shape->misfits > 0)
        return &shape->misfit;
    return shape->empty.file && !shape->has_lists ? &shape->empty : NULL;
}
