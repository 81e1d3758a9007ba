#include "tools/infer/sparse_shape.h"

#include "io/base/limits.h"
#include "io/json/write.h"
#include "tools/input/text.h"
#include "tools/input/vectors.h"
#include "tools/input/words.h"

/* A name such as "01234" is a code, and would come back without its zero. */
static bool read_dimension(struct bytes name, uint32_t *dimension)
{
    uint64_t value = 0;
    for (size_t i = 0; i < name.size; i++) {
        value = 10 * value + (name.data[i] - (unsigned)'0');
        if (!is_digit(name.data[i]) || value > UINT32_MAX)
            return false;
    }
    *dimension = (uint32_t)value;
    return name.size == 1 || (name.size > 1 && name.data[0] != '0');
}

static bool is_weight(const struct json *value)
{
    if (value->type != JSON_NUMBER)
        return false;
    double weight = decimal_to_double((const char *)value->text.data, NULL);
    return weight >= 0 && weight <= LARGEST_LIKELY_WEIGHT;
}

static bool is_vector(const struct json *value)
{
    if (value->type != JSON_OBJECT || value->count > MAX_SPARSE_DIMENSIONS)
        return false;
    JSON_EACH (member, value)
        if (!read_dimension(member->name, &(uint32_t){0}) || !is_weight(member))
            return false;
    return true;
}

static void add_dimension(struct sparse_shape *shape, uint32_t dimension)
{
    for (size_t i = 0; i < shape->dimension_count; i++)
        if (shape->dimensions[i] == dimension)
            return;
    shape->dimensions[shape->dimension_count++] = dimension;
}

static void add_misfit(struct sparse_shape *shape, struct spot spot)
{
    if (!shape->misfit.file)
        shape->misfit = spot;
}

static void add_vector(struct sparse_shape *shape, const struct json *value, struct spot spot)
{
    if (!is_vector(value)) {
        add_misfit(shape, spot);
        return;
    }
    shape->has_lists |= shape->last_record == spot.record;
    shape->last_record = spot.record;
    uint32_t dimension = 0;
    JSON_EACH (member, value)
        if (shape->dimension_count < COUNT_OF(shape->dimensions) &&
            read_dimension(member->name, &dimension))
            add_dimension(shape, dimension);
}

void sparse_shape_add(struct sparse_shape *shape, const struct json *value, struct spot spot)
{
    if (value->type == JSON_NULL)
        return;
    if (value->type != JSON_ARRAY) {
        add_vector(shape, value, spot);
        return;
    }
    shape->has_lists = true;
    JSON_EACH (item, value)
        add_vector(shape, item, spot);
}

varve_status sparse_shape_add_cell(struct sparse_shape *shape, struct bytes cell, struct spot spot,
                                   const struct shape_tools *tools, varve_error *err)
{
    if (!looks_sparse(cell) && !bytes_are(cell, "[]")) {
        if (!shape->misfit.file && !means_missing(trim(cell)))
            add_misfit(shape, spot);
        return VARVE_OK;
    }
    const struct json *value = NULL;
    buffer_reset(tools->scratch);
    varve_status status = sparse_vector_read(cell, tools->scratch, NULL);
    if (status == VARVE_OK)
        status = json_parse(tools->parser, buffer_contents(tools->scratch), &value, NULL);
    if (status == VARVE_OK)
        sparse_shape_add(shape, value, spot);
    else
        add_misfit(shape, spot);
    return status == VARVE_NO_MEMORY ? fail_memory(err) : VARVE_OK;
}

static bool names_vectors(struct bytes name)
{
    static const char *const words[] = {"sparse", "splade", "vector", "embedding"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr((const char *)name.data, words[i]))
            return true;
    return false;
}

bool sparse_shape_is_meant(const struct sparse_shape *shape, struct bytes name)
{
    return shape->dimension_count > MOST_NESTED_MEMBERS ||
           (shape->dimension_count > 0 && names_vectors(name));
}
