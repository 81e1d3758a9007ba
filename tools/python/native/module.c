/* varve._native: the reader library's calls, for the package's own modules. _native.pyi describes
 * them. Each lets go of the GIL while the library works. */
#include "tools/python/native/handle.h"
#include "tools/python/native/near.h"
#include "tools/python/native/values.h"

#include "io/base/limits.h"
#include "libreader/request/from_json.h"

/* Enough that taking the GIL back costs little beside them. */
#define DOCUMENTS_A_STEP 64

/* Runs one call of the library without the GIL. */
#define UNLOCKED(call) \
    __extension__({    \
        WITHOUT_GIL(); \
        (call);        \
    })

/* The slots of a Hit, in the order that make_hit fills them. */
static const char *const hit_slots[] = {"key", "score", "_answer", "_place", "_doc"};
static PyObject *hit_slot_names[COUNT_OF(hit_slots)];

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

static varve_status read_request(PyObject *members, struct request_memory *memory,
                                 varve_request *request, varve_error *err)
{
    struct json tree;
    TRY(tree_from_python(members, "request", &memory->strings, &tree, err));
    *request = (varve_request){.size = sizeof *request, .limit = DEFAULT_HIT_LIMIT};
    return request_apply_json(&tree, memory, request, err);
}

DEFINE_AUTO(varve_snapshot, varve_snapshot_release)

struct question {
    varve_request request;
    struct request_memory memory;
    struct near_arrays arrays;
};

static void question_clear(struct question *question)
{
    request_memory_clear(&question->memory);
}

/* A reader's newest snapshot is taken here, so that a search lets go of the GIL only once. */
static varve_status run_search(const struct handle *source, struct question *question,
                               varve_results **results, uint64_t *generation, varve_error *err)
{
    WITHOUT_GIL();
    AUTO(varve_snapshot) *newest = NULL;
    if (source->kind == HANDLE_READER)
        TRY(varve_reader_snapshot(source->pointer, &newest, err));
    varve_snapshot *snapshot = newest ? newest : source->pointer;
    TRY(near_arrays_attach(&question->arrays, snapshot, &question->request,
                           &question->memory.strings, err));
    TRY(varve_snapshot_search(snapshot, &question->request, results, err));
    *generation = varve_snapshot_generation(snapshot);
    return VARVE_OK;
}

/* Filling the slots from here costs a fraction of a call of __init__. */
static PyObject *make_hit(PyTypeObject *type, PyObject *answer, const varve_hit *found,
                          size_t index)
{
    OWNED *hit = PyType_GenericAlloc(type, 0);
    OWNED *key = hit ? PyUnicode_DecodeUTF8(found->key, (Py_ssize_t)found->key_size, NULL) : NULL;
    OWNED *score = key ? PyFloat_FromDouble(found->score) : NULL;
    OWNED *place = score ? PyLong_FromSize_t(index) : NULL;
    if (!place)
        return NULL;
    PyObject *values[COUNT_OF(hit_slots)] = {key, score, answer, place, Py_None};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (PyObject_SetAttr(hit, hit_slot_names[i], values[i]) < 0)
            return NULL;
    return TAKE(hit);
}

static PyObject *make_hits(PyTypeObject *type, PyObject *answer, const varve_results *results)
{
    size_t count = varve_results_count(results);
    OWNED *hits = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; hits && i < count; i++) {
        PyObject *hit = make_hit(type, answer, varve_results_hit(results, i), i);
        if (!hit || PyList_SetItem(hits, (Py_ssize_t)i, hit) < 0)
            return NULL;
    }
    return TAKE(hits);
}

static PyObject *search(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    PyObject *members = NULL;
    PyObject *views = NULL;
    PyTypeObject *hit_type = NULL;
    PyObject *answer = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO!O!O", &object, &members, &PyTuple_Type, &views,
                          &PyType_Type, &hit_type, &answer))
        return NULL;
    AUTO(handle) *source =
        handle_borrow(object, handle_is(object, HANDLE_READER) ? HANDLE_READER : HANDLE_SNAPSHOT);
    if (!source)
        return NULL;
    SCOPED(question) question = {0};
    varve_results *results = NULL;
    uint64_t generation = 0;
    varve_error error;
    if (read_request(members, &question.memory, &question.request, &error) ||
        near_arrays_open(&question.arrays, views, &question.memory.strings, &error) ||
        run_search(source, &question, &results, &generation, &error))
        return raise_error(&error);
    OWNED *handle = handle_new(HANDLE_RESULTS, results);
    OWNED *hits = handle ? make_hits(hit_type, answer, results) : NULL;
    if (!hits)
        return NULL;
    OWNED *total = question.request.count
                       ? PyLong_FromUnsignedLongLong(varve_results_total(results))
                       : Py_NewRef(Py_None);
    return Py_BuildValue("(OOKO)", handle, hits, (unsigned long long)generation, total);
}

static PyObject *document_of(const varve_hit *hit)
{
    return PyUnicode_DecodeUTF8(hit->document, (Py_ssize_t)hit->document_size, NULL);
}

static PyObject *document(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    Py_ssize_t place = 0;
    if (!PyArg_ParseTuple(arguments, "On", &object, &place))
        return NULL;
    AUTO(handle) *results = handle_borrow(object, HANDLE_RESULTS);
    if (!results)
        return NULL;
    const varve_hit *hit = varve_results_hit(results->pointer, (size_t)place);
    return hit ? document_of(hit) : PyErr_Format(PyExc_IndexError, "there is no hit %zd", place);
}

static PyObject *reply(PyObject *module, PyObject *object)
{
    (void)module;
    AUTO(handle) *results = handle_borrow(object, HANDLE_RESULTS);
    if (!results)
        return NULL;
    char *json = NULL;
    varve_error error;
    if (varve_results_json(results->pointer, &json, &error))
        return raise_error(&error);
    return take_string(json);
}

static PyObject *select_documents(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object = NULL;
    PyObject *members = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &object, &members))
        return NULL;
    AUTO(handle) *snapshot = handle_borrow(object, HANDLE_SNAPSHOT);
    if (!snapshot)
        return NULL;
    SCOPED(request_memory) memory = {0};
    varve_request request;
    varve_iterator *iterator = NULL;
    varve_error error;
    if (read_request(members, &memory, &request, &error) ||
        UNLOCKED(varve_snapshot_select(snapshot->pointer, &request, &iterator, &error)))
        return raise_error(&error);
    return handle_new(HANDLE_ITERATOR, iterator);
}

static varve_status gather(varve_iterator *iterator, struct buffer *array, varve_error *err)
{
    WITHOUT_GIL();
    buffer_u8(array, '[');
    for (size_t count = 0; count < DOCUMENTS_A_STEP && array->size < MIB; count++) {
        const varve_hit *hit = NULL;
        TRY(varve_iterator_next(iterator, &hit, err));
        if (!hit)
            break;
        buffer_text(array, count > 0 ? "," : "");
        buffer_append(array, hit->document, hit->document_size);
    }
    buffer_u8(array, ']');
    return buffer_check(array, err);
}

static PyObject *next_documents(PyObject *module, PyObject *object)
{
    (void)module;
    AUTO(handle) *iterator = handle_borrow(object, HANDLE_ITERATOR);
    if (!iterator)
        return NULL;
    SCOPED(buffer) array = {0};
    varve_error error;
    if (gather(iterator->pointer, &array, &error))
        return raise_error(&error);
    return PyUnicode_DecodeUTF8((const char *)array.data, (Py_ssize_t)array.size, NULL);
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
    {"document", document, METH_VARARGS, NULL},
    {"encode", encode, METH_VARARGS, NULL},
    {"get", get, METH_VARARGS, NULL},
    {"next_documents", next_documents, METH_O, NULL},
    {"open_reader", open_reader, METH_VARARGS, NULL},
    {"reply", reply, METH_O, NULL},
    {"schema", schema, METH_O, NULL},
    {"search", search, METH_VARARGS, NULL},
    {"select", select_documents, METH_VARARGS, NULL},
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
    for (size_t i = 0; i < COUNT_OF(hit_slots); i++) {
        hit_slot_names[i] = PyUnicode_InternFromString(hit_slots[i]);
        if (!hit_slot_names[i])
            return NULL;
    }
    OWNED *module = PyModule_Create(&definition);
    if (!module || !handle_register(module) ||
        PyModule_AddStringConstant(module, "VERSION", VARVE_VERSION) < 0)
        return NULL;
    return TAKE(module);
}
