#include "tools/python/native/near.h"

#include "libreader/handle/state.h"

static size_t count_values(const struct array *array)
{
    return (size_t)array->shape[array->dimensions - 1];
}

static Py_ssize_t stride_of(const struct array *array)
{
    return array->strides[array->dimensions - 1];
}

/* A model gives one embedding the shape (1, dim). */
static varve_status open_vector(PyObject *view, struct array *array, varve_error *err)
{
    TRY(array_open(view, array, err));
    for (int axis = 0; axis + 1 < array->dimensions; axis++)
        if (array->shape[axis] != 1)
            return fail(err, VARVE_INVALID, "the array has %zd rows, but a query is one vector",
                        array->shape[axis]);
    if (count_values(array) > MAX_VECTOR_DIM)
        return fail(err, VARVE_INVALID, "the vector has %zu values, but the limit is %d",
                    count_values(array), MAX_VECTOR_DIM);
    return VARVE_OK;
}

varve_status near_arrays_open(struct near_arrays *arrays, PyObject *views, struct arena *arena,
                              varve_error *err)
{
    arrays->count = (size_t)PyTuple_Size(views);
    if (arrays->count == 0)
        return VARVE_OK;
    arrays->items = arena_zeroed(arena, arrays->count * sizeof *arrays->items);
    if (!arrays->items)
        return fail_memory(err);
    for (size_t i = 0; i < arrays->count; i++) {
        PyObject *view = PyTuple_GetItem(views, (Py_ssize_t)i);
        varve_error cause;
        if (PyMemoryView_Check(view) && open_vector(view, &arrays->items[i], &cause) != VARVE_OK)
            return fail(err, cause.status, "near: %s", cause.message);
    }
    return VARVE_OK;
}

static varve_status attach_bits(const struct array *array, varve_near *near, struct arena *arena,
                                varve_error *err)
{
    near->values = NULL;
    near->bits = array->data;
    near->byte_count = count_values(array);
    if (stride_of(array) == 1 && array->data)
        return VARVE_OK;
    uint8_t *copy = arena_alloc(arena, near->byte_count);
    for (size_t i = 0; copy && i < near->byte_count; i++)
        copy[i] = array->data[(Py_ssize_t)i * stride_of(array)];
    near->bits = copy;
    return copy ? VARVE_OK : fail_memory(err);
}

static bool is_plain_floats(const struct array *array)
{
    return array->kind == ITEMS_FLOAT && array->item_bytes == sizeof(float) &&
           !array->is_big_endian && stride_of(array) == sizeof(float) && array->data &&
           (uintptr_t)array->data % _Alignof(float) == 0;
}

static varve_status attach_values(const struct array *array, varve_near *near, struct arena *arena,
                                  varve_error *err)
{
    near->value_count = count_values(array);
    if (is_plain_floats(array)) {
        near->values = (const void *)array->data;
        return VARVE_OK;
    }
    float *copy = ARENA_ARRAY(arena, float, near->value_count);
    for (size_t i = 0; copy && i < near->value_count; i++)
        copy[i] = (float)array_item(array, array->data + (Py_ssize_t)i * stride_of(array));
    near->values = copy;
    return copy ? VARVE_OK : fail_memory(err);
}

/* The request has bits already where the caller gave `bytes`, which are never numbers. */
static bool holds_bits(const struct array *array, const varve_near *near,
                       const struct schema *schema)
{
    if (array->kind != ITEMS_UNSIGNED || array->item_bytes != 1)
        return false;
    const struct field *field = schema_find(schema, bytes_of(near->field));
    return near->bits || (field && field->type == FIELD_BINARY);
}

varve_status near_arrays_attach(const struct near_arrays *arrays, varve_snapshot *snapshot,
                                const varve_request *request, struct arena *arena, varve_error *err)
{
    for (size_t i = 0; i < arrays->count && request->near && request->near[i]; i++) {
        const struct array *array = &arrays->items[i];
        /* It lies in `arena`. */
        varve_near *near = (varve_near *)request->near[i];
        if (array->dimensions == 0)
            continue;
        TRY(snapshot_check(snapshot, err));
        bool is_bits = holds_bits(array, near, snapshot->view->schema);
        TRY((is_bits ? attach_bits : attach_values)(array, near, arena, err));
    }
    return VARVE_OK;
}
