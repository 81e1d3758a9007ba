/* varve._native: the reader library's calls, for the package's own modules. _native.pyi describes
 * them. Each lets go of the GIL while the library works. */
#include "tools/python/native/handle.h"
#include "tools/python/native/search.h"
#include "tools/python/native/values.h"

#include <varve/reader.h>

#include "io/base/limits.h"
#include "io/json/write.h"

static PyObject *encode(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *value = NULL;
    const char *what = NULL;
    if (!PyArg_ParseTuple(arguments, "Os", &value, &what))
        return NULL;
    SCOPED(arena) arena = {0};
    struct json tree;
    varve_error error;
    if (tree_from_python(value, what, &arena, &tree, &error))
        return raise_error(&error);
    SCOPED(buffer) text = {0};
    json_write_tree(&text, &tree);
    if (text.size > MAX_DOCUMENT_BYTES) {
        error_set(&error, VARVE_LIMIT, "%s: it is larger than the limit of %zu MiB", what,
                  MAX_DOCUMENT_BYTES / MIB);
        return raise_error(&error);
    }
    if (text.failed)
        return PyErr_NoMemory();
    return PyBytes_FromStringAndSize((const char *)text.data, (Py_ssize_t)text.size);
}

static PyObject *open_reader(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *path = NULL;
    int follow = 0;
    varve_reader_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "yzp", &path, &options.name, &follow))
        return NULL;
    options.follow = follow;
    varve_reader *reader = NULL;
    varve_error error;
    if (UNLOCKED(varve_reader_open(path, &options, &reader, &error)))
        return raise_error(&error);
    return handle_new(HANDLE_READER, reader);
}

static PyObject *trim(PyObject *module, PyObject *object)
{
    (void)module;
    AUTO(handle) *reader = handle_borrow(object, HANDLE_READER);
    if (!reader)
        return NULL;
    UNLOCKED(varve_reader_trim(reader->pointer));
    return Py_NewRef(Py_None);
}

static PyObject *wait_for(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    unsigned long long generation = 0;
    int timeout_ms = 0;
    if (!PyArg_ParseTuple(arguments, "OKi", &object, &generation, &timeout_ms))
        return NULL;
    AUTO(handle) *reader = handle_borrow(object, HANDLE_READER);
    if (!reader)
        return NULL;
    varve_error error;
    varve_status status =
        UNLOCKED(varve_reader_wait(reader->pointer, generation, timeout_ms, NULL, &error));
    if (status != VARVE_OK && status != VARVE_TIMEOUT)
        return raise_error(&error);
    return PyBool_FromLong(status == VARVE_OK);
}

static PyObject *take_snapshot(PyObject *module, PyObject *object)
{
    (void)module;
    AUTO(handle) *reader = handle_borrow(object, HANDLE_READER);
    if (!reader)
        return NULL;
    varve_snapshot *snapshot = NULL;
    varve_error error;
    if (UNLOCKED(varve_reader_snapshot(reader->pointer, &snapshot, &error)))
        return raise_error(&error);
    unsigned long long generation = varve_snapshot_generation(snapshot);
    unsigned long long live_rows = varve_snapshot_live_rows(snapshot);
    return Py_BuildValue("(NKK)", handle_new(HANDLE_SNAPSHOT, snapshot), generation, live_rows);
}

static PyObject *describe(PyObject *object,
                          varve_status (*call)(varve_snapshot *, char **, varve_error *))
{
    AUTO(handle) *snapshot = handle_borrow(object, HANDLE_SNAPSHOT);
    if (!snapshot)
        return NULL;
    char *json = NULL;
    varve_error error;
    if (UNLOCKED(call(snapshot->pointer, &json, &error)))
        return raise_error(&error);
    return take_string(json);
}

static PyObject *schema(PyObject *module, PyObject *object)
{
    (void)module;
    return describe(object, varve_snapshot_schema);
}

static PyObject *status(PyObject *module, PyObject *object)
{
    (void)module;
    return describe(object, varve_snapshot_status);
}

static varve_status read_key(PyObject *value, struct arena *arena, struct bytes *key,
                             varve_error *err)
{
    struct json tree;
    TRY(tree_from_python(value, "key", arena, &tree, err));
    *key = tree.text;
    bool is_integer = tree.type == JSON_NUMBER && !strpbrk((const char *)key->data, ".eE");
    if (tree.type != JSON_STRING && !is_integer)
        return fail(err, VARVE_INVALID, "key: it is neither a string nor an integer");
    return VARVE_OK;
}

static PyObject *get(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &object, &value))
        return NULL;
    AUTO(handle) *snapshot = handle_borrow(object, HANDLE_SNAPSHOT);
    if (!snapshot)
        return NULL;
    SCOPED(arena) arena = {0};
    struct bytes key;
    varve_error error;
    if (read_key(value, &arena, &key, &error))
        return raise_error(&error);
    char *json = NULL;
    varve_status found = UNLOCKED(
        varve_snapshot_get(snapshot->pointer, (const char *)key.data, key.size, &json, &error));
    if (found == VARVE_NOT_FOUND)
        return Py_NewRef(Py_None);
    return found == VARVE_OK ? take_string(json) : raise_error(&error);
}

/* The exception that a handler raises stays pending until the backup has given up. */
static bool is_interrupted(void *context)
{
    (void)context;
    PyGILState_STATE state = PyGILState_Ensure();
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return has_raised;
}

static PyObject *backup(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    const char *destination = NULL;
    if (!PyArg_ParseTuple(arguments, "Oy", &object, &destination))
        return NULL;
    AUTO(handle) *snapshot = handle_borrow(object, HANDLE_SNAPSHOT);
    if (!snapshot)
        return NULL;
    varve_backup_options options = {.size = sizeof options, .is_cancelled = is_interrupted};
    varve_error error;
    if (UNLOCKED(varve_snapshot_backup(snapshot->pointer, destination, &options, &error)))
        return raise_error(&error);
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"backup", backup, METH_VARARGS, NULL},
    {"document", search_document, METH_VARARGS, NULL},
    {"encode", encode, METH_VARARGS, NULL},
    {"get", get, METH_VARARGS, NULL},
    {"next_documents", search_next_documents, METH_O, NULL},
    {"open_reader", open_reader, METH_VARARGS, NULL},
    {"reply", search_reply, METH_O, NULL},
    {"schema", schema, METH_O, NULL},
    {"search", search_run, METH_VARARGS, NULL},
    {"select", search_select, METH_VARARGS, NULL},
    {"snapshot", take_snapshot, METH_O, NULL},
    {"status", status, METH_O, NULL},
    {"trim", trim, METH_O, NULL},
    {"wait", wait_for, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "varve._native", .m_size = -1,
                                     .m_methods = functions};
    if (!search_intern_names())
        return NULL;
    OWNED *module = PyModule_Create(&definition);
    if (!module || !handle_register(module) ||
        PyModule_AddStringConstant(module, "VERSION", VARVE_VERSION) < 0)
        return NULL;
    return TAKE(module);
}
