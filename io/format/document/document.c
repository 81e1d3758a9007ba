#include "io/format/document/document.h"

#include "io/json/write.h"
#include "io/schema/sparse.h"
#include <stdlib.h>

/* Where a field's last mark ended. Sparse vectors differ in size, so without this each of many
 * marks would pass over all the vectors before it. */
struct vector_place {
    struct cursor in;
    uint32_t next;
};

struct walk {
    struct cursor in;
    const char *const *wanted;
    const struct vector_source *vectors;
    /* By field; NULL until one has a second mark. */
    struct vector_place *vector_places;
    struct buffer path;
    struct buffer *out;
};

enum choice {
    SKIP,
    /* Only those of its members that are wanted. */
    SELECT,
    WRITE,
};

static enum choice choose(const struct walk *walk)
{
    struct bytes path = buffer_contents(&walk->path);
    enum choice choice = SKIP;
    for (const char *const *name = walk->wanted; *name; name++) {
        struct bytes wanted = bytes_of(*name);
        if (bytes_equal(wanted, path))
            return WRITE;
        if (bytes_start_with(wanted, path) && wanted.data[path.size] == '.')
            choice = SELECT;
    }
    return choice;
}

/* Returns whether it wrote anything that was asked for. */
static bool walk_value(struct walk *walk, struct document_item item, enum choice choice,
                       unsigned depth);

/* Writes one item or member, and takes it back if nothing in it is wanted. */
static bool walk_child(struct walk *walk, struct document_item item, bool is_member,
                       enum choice choice, unsigned depth)
{
    size_t path_size = walk->path.size;
    size_t out_size = choice == SKIP ? 0 : walk->out->size;
    enum choice child_choice = choice;
    if (is_member) {
        if (item.tag != DOCUMENT_NAME)
            cursor_fail(&walk->in);
        if (choice == SELECT) {
            buffer_text(&walk->path, depth > 1 ? "." : "");
            buffer_bytes(&walk->path, item.bytes);
            child_choice = choose(walk);
        }
        if (child_choice != SKIP)
            json_write_name(walk->out, item.bytes);
        item = document_next_item(&walk->in);
    } else if (choice != SKIP) {
        json_write_comma(walk->out);
    }
    bool wrote = walk_value(walk, item, child_choice, depth);
    if (!wrote && choice != SKIP)
        walk->out->size = out_size;
    walk->path.size = path_size;
    return wrote;
}

static bool walk_container(struct walk *walk, bool is_object, enum choice choice, unsigned depth)
{
    /* A multi field's array is not counted against the limit. */
    if (depth > MAX_DOCUMENT_DEPTH + 1) {
        cursor_fail(&walk->in);
        return false;
    }
    bool wrote = choice == WRITE;
    if (choice != SKIP)
        buffer_u8(walk->out, is_object ? '{' : '[');
    for (struct document_item item = document_next_item(&walk->in); item.tag != DOCUMENT_END;
         item = document_next_item(&walk->in))
        wrote |= walk_child(walk, item, is_object, choice, depth);
    if (choice != SKIP)
        buffer_u8(walk->out, is_object ? '}' : ']');
    return wrote;
}

void document_write_mark(struct buffer *out, const struct vector_mark *mark)
{
    uint64_t numbers[] = {mark->field, mark->first, mark->count, mark->is_list};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        size += varint_bytes(numbers[i]);
    buffer_varint(out, size << DOCUMENT_TAG_BITS | DOCUMENT_VECTORS);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_varint(out, numbers[i]);
}

static bool read_mark(struct bytes bytes, struct vector_mark *mark)
{
    struct cursor in = cursor_over(bytes);
    mark->field = cursor_count(&in, MAX_FIELDS - 1);
    mark->first = cursor_count(&in, MAX_FIELD_VALUES);
    mark->count = cursor_count(&in, MAX_FIELD_VALUES);
    mark->is_list = cursor_count(&in, 1) == 1;
    return cursor_finished(&in) && (mark->is_list || mark->count == 1);
}

static void skip_vector(const struct vector_type *type, struct cursor *in)
{
    if (vector_is_sparse(type))
        sparse_skip(in);
    else
        cursor_bytes(in, vector_bytes(type));
}

static void write_vector(const struct vector_type *type, struct cursor *in, struct buffer *out)
{
    if (vector_is_sparse(type)) {
        sparse_write_json(in, out);
        return;
    }
    const uint8_t *encoded = cursor_bytes(in, vector_bytes(type)).data;
    if (!in->failed && vector_is_sound(type, encoded))
        vector_write_json(type, encoded, out);
    else
        cursor_fail(in);
}

static bool write_vectors(struct walk *walk, const struct vector_mark *mark)
{
    const struct vector_source *source = walk->vectors;
    const struct field *field = schema_field(source->schema, mark->field);
    if (!field || !field_is_vector(field))
        return false;
    struct cursor in = cursor_over(source->find(source->context, field));
    uint32_t next = 0;
    if (mark->first > 0) {
        if (!walk->vector_places)
            walk->vector_places = calloc(source->schema->field_count, sizeof *walk->vector_places);
        walk->out->failed |= !walk->vector_places;
    }
    struct vector_place *place = walk->vector_places ? &walk->vector_places[mark->field] : NULL;
    if (place && place->next > 0 && place->next <= mark->first) {
        in = place->in;
        next = place->next;
    }
    for (; next < mark->first && !in.failed; next++)
        skip_vector(&field->vector, &in);
    buffer_text(walk->out, mark->is_list ? "[" : "");
    for (; next < mark->first + mark->count && !in.failed; next++) {
        buffer_text(walk->out, next > mark->first ? "," : "");
        write_vector(&field->vector, &in, walk->out);
    }
    buffer_text(walk->out, mark->is_list ? "]" : "");
    if (place)
        *place = (struct vector_place){in, next};
    return !in.failed;
}

static bool walk_vectors(struct walk *walk, struct bytes bytes, enum choice choice)
{
    struct vector_mark mark;
    bool writes = choice == WRITE && walk->vectors;
    if (!read_mark(bytes, &mark) || (writes && !write_vectors(walk, &mark)))
        cursor_fail(&walk->in);
    return writes;
}

static bool walk_value(struct walk *walk, struct document_item item, enum choice choice,
                       unsigned depth)
{
    if (item.tag == DOCUMENT_ARRAY || item.tag == DOCUMENT_OBJECT)
        return walk_container(walk, item.tag == DOCUMENT_OBJECT, choice, depth + 1);
    if (item.tag == DOCUMENT_VECTORS)
        return walk_vectors(walk, item.bytes, choice);
    if (item.tag != DOCUMENT_STRING && item.tag != DOCUMENT_LITERAL)
        cursor_fail(&walk->in);
    else if (choice == WRITE && item.tag == DOCUMENT_STRING)
        json_write_string(walk->out, item.bytes);
    else if (choice == WRITE)
        buffer_bytes(walk->out, item.bytes);
    return choice == WRITE;
}

static bool walk_document(struct walk *walk, enum choice choice)
{
    if (document_next_item(&walk->in).tag != DOCUMENT_OBJECT)
        return false;
    walk_container(walk, true, choice, 1);
    return cursor_finished(&walk->in);
}

bool document_write_json(struct bytes document, const char *const *wanted,
                         const struct vector_source *vectors, struct buffer *out)
{
    struct walk walk = {
        .in = cursor_over(document), .wanted = wanted, .vectors = vectors, .out = out};
    bool sound = walk_document(&walk, wanted ? SELECT : WRITE);
    out->failed |= walk.path.failed;
    buffer_clear(&walk.path);
    free(walk.vector_places);
    return sound;
}

bool document_is_sound(struct bytes document)
{
    struct walk walk = {.in = cursor_over(document)};
    return walk_document(&walk, SKIP);
}
