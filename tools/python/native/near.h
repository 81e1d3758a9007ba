/* The vectors of a request's "near" that come as buffers, and so never become JSON. */
#pragma once

#include "tools/python/native/arrays.h"

#include "libreader/request/from_json.h"

struct near_arrays {
    /* One for each entry of the request's `near`. It has no dimensions if JSON gave the vector. */
    struct array *items;
    size_t count;
};

/* `views` is a tuple with a memoryview or None for each entry, and must outlast the search. */
varve_status near_arrays_open(struct near_arrays *arrays, PyObject *views, struct arena *arena,
                              varve_error *err);

/* Points the request at them, or at copies where they are not laid out as the library needs. Only
 * the field says whether bytes are bits or numbers. It needs no GIL. */
varve_status near_arrays_attach(const struct near_arrays *arrays, varve_snapshot *snapshot,
                                const varve_request *request, struct arena *arena,
                                varve_error *err);
