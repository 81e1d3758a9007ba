/* Python's values as a JSON tree, with no text in between. Documents and requests both come this
 * way, so a value means the same in a filter as it did when it was stored. */
#pragma once

#include "tools/python/native/bridge.h"

#include "io/base/arena.h"
#include "io/json/tree.h"

/* The tree lies in `arena`, and borrows nothing from Python. `what` begins each message. A value
 * that JSON cannot hold exactly is VARVE_INVALID, and too much is VARVE_LIMIT. */
varve_status tree_from_python(PyObject *value, const char *what, struct arena *arena,
                              struct json *tree, varve_error *err);
