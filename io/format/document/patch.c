#include "io/format/document/patch.h"

struct patching {
    struct cursor in;
    const struct member_change *change;
    struct buffer *out;
    bool is_placed;
    unsigned depth;
};

static bool is_container(struct document_item item)
{
    return item.tag == DOCUMENT_ARRAY || item.tag == DOCUMENT_OBJECT;
}

/* The whole of the value that begins at the cursor. */
static struct bytes take_value(struct cursor *in)
{
    const uint8_t *start = in->at;
    size_t depth = 0;
    do {
        struct document_item item = document_next_item(in);
        depth += is_container(item);
        depth -= item.tag == DOCUMENT_END && depth > 0;
    } while (depth > 0 && !in->failed);
    return bytes_at(start, (size_t)(in->at - start));
}

static void place(struct patching *patching, struct bytes path, bool nests)
{
    if (patching->is_placed || patching->change->value.size == 0)
        return;
    patching->is_placed = true;
    size_t opened = 0;
    for (const uint8_t *dot = NULL; nests && (dot = memchr(path.data, '.', path.size)); opened++) {
        document_write_item(patching->out, DOCUMENT_NAME,
                            bytes_at(path.data, (size_t)(dot - path.data)));
        buffer_u8(patching->out, DOCUMENT_OBJECT);
        path = bytes_from(path, (size_t)(dot - path.data) + 1);
    }
    document_write_item(patching->out, DOCUMENT_NAME, path);
    buffer_bytes(patching->out, patching->change->value);
    for (; opened > 0; opened--)
        buffer_u8(patching->out, DOCUMENT_END);
}

static void patch_value(struct patching *patching, struct bytes path, bool is_in_array);

/* A null where an object is needed is as good as no member. */
static bool gives_way(const struct patching *patching, bool is_in_array)
{
    struct cursor ahead = patching->in;
    struct document_item item = document_next_item(&ahead);
    const struct member_change *change = patching->change;
    return item.tag == DOCUMENT_LITERAL && bytes_are(item.bytes, "null") && !is_in_array &&
           change->may_nest && change->value.size > 0 && !patching->is_placed;
}

/* Returns whether the member lies on the way to the path's end. */
static bool patch_member(struct patching *patching, struct bytes name, struct bytes path,
                         bool is_in_array)
{
    if (bytes_equal(name, path)) {
        take_value(&patching->in);
        place(patching, path, false);
        return false;
    }
    bool is_on_the_way = path_is_within(path, name);
    bool goes = is_on_the_way ? gives_way(patching, is_in_array)
                              : patching->change->takes_dotted && path_is_within(name, path);
    if (goes) {
        take_value(&patching->in);
        return false;
    }
    document_write_item(patching->out, DOCUMENT_NAME, name);
    if (is_on_the_way)
        patch_value(patching, bytes_from(path, name.size + 1), is_in_array);
    else
        buffer_bytes(patching->out, take_value(&patching->in));
    return is_on_the_way;
}

static bool takes_end(struct cursor *in)
{
    struct cursor ahead = *in;
    if (document_next_item(&ahead).tag != DOCUMENT_END)
        return false;
    *in = ahead;
    return true;
}

static void patch_value(struct patching *patching, struct bytes path, bool is_in_array)
{
    struct cursor *in = &patching->in;
    struct document_item item = document_next_item(in);
    document_write_item(patching->out, item.tag, item.bytes);
    if (!is_container(item))
        return;
    if (++patching->depth > MAX_DOCUMENT_DEPTH + 1)
        cursor_fail(in);
    bool is_blocked = false;
    while (!takes_end(in)) {
        if (item.tag == DOCUMENT_ARRAY)
            patch_value(patching, path, true);
        else
            is_blocked |= patch_member(patching, document_next_item(in).bytes, path, is_in_array);
    }
    if (item.tag == DOCUMENT_OBJECT && !is_in_array)
        place(patching, path, patching->change->may_nest && !is_blocked);
    buffer_u8(patching->out, DOCUMENT_END);
    patching->depth--;
}

bool document_patch(struct bytes document, const struct member_change *change, struct buffer *out)
{
    struct patching patching = {.in = cursor_over(document), .change = change, .out = out};
    patch_value(&patching, change->path, false);
    return cursor_finished(&patching.in);
}

void patcher_apply(struct patcher *patcher, const struct member_change *change)
{
    struct buffer *out = &patcher->results[patcher->turn++ % 2];
    out->size = 0;
    patcher->damaged |= !document_patch(patcher->document, change, out);
    patcher->document = buffer_contents(out);
}

void patcher_start_column(struct patcher *patcher)
{
    patcher->value.size = 0;
}

void patcher_add_value(struct patcher *patcher, const struct field *field,
                       struct column_value value)
{
    if (field->multi && patcher->value.size == 0)
        buffer_u8(&patcher->value, DOCUMENT_ARRAY);
    /* The buffer that the next result will go to is free until then. */
    struct buffer *spelling = &patcher->results[patcher->turn % 2];
    spelling->size = 0;
    column_value_spell(field, value, spelling);
    document_write_item(&patcher->value,
                        field_has_string_values(field) ? DOCUMENT_STRING : DOCUMENT_LITERAL,
                        buffer_contents(spelling));
}

/* An object must not appear where the schema expects some other field's value, or too deep. */
static bool may_nest(const struct schema *schema, struct bytes name)
{
    size_t depth = 1;
    for (size_t size = 0; size < name.size; size++) {
        if (name.data[size] != '.')
            continue;
        const struct field *outer = schema_find(schema, bytes_at(name.data, size));
        if ((outer && outer->type != FIELD_JSON) || ++depth > MAX_DOCUMENT_DEPTH)
            return false;
    }
    return true;
}

void patcher_end_column(struct patcher *patcher, const struct schema *schema,
                        const struct field *field)
{
    if (field->multi && patcher->value.size > 0)
        buffer_u8(&patcher->value, DOCUMENT_END);
    struct member_change change = {.path = field->name,
                                   .value = buffer_contents(&patcher->value),
                                   .may_nest = field->stored && may_nest(schema, field->name)};
    patcher_apply(patcher, &change);
}

void patcher_clear(struct patcher *patcher)
{
    buffer_clear(&patcher->value);
    buffer_clear(&patcher->results[0]);
    buffer_clear(&patcher->results[1]);
}
