#include "tools/python/native/search.h"

#include "io/base/limits.h"
#include "libreader/request/from_json.h"
#include "tools/python/native/handle.h"
#include "tools/python/native/near.h"
#include "tools/python/native/values.h"

/* Enough that taking the GIL back costs little beside them. */
#define DOCUMENTS_A_STEP 64

/* The slots of a Hit, in the order that make_hit fills them. */
static const char *const hit_slots[] = {"key", "score", "_answer", "_place", "_doc"};
static PyObject *hit_slot_names[COUNT_OF(hit_slots)];

bool search_intern_names(void)
{
    for (size_t i = 0; i < COUNT_OF(hit_slots); i++) {
        hit_slot_names[i] = PyUnicode_InternFromString(hit_slots[i]);
        if (!hit_slot_names[i])
            return false;
    }
    return true;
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
static varve_status answer_question(const struct handle *source, struct question *question,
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

PyObject *search_run(PyObject *module, PyObject *arguments)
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
        answer_question(source, &question, &results, &generation, &error))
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

PyObject *search_document(PyObject *module, PyObject *arguments)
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

PyObject *search_reply(PyObject *module, PyObject *object)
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

PyObject *search_select(PyObject *module, PyObject *arguments)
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

PyObject *search_next_documents(PyObject *module, PyObject *object)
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
