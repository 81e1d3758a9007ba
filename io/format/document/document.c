#include "io/format/document/document.h"

#include "io/json/write.h"

struct walk {
    struct cursor in;
    const char *const *wanted;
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

static bool walk_value(struct walk *walk, struct document_item item, enum choice choice,
                       unsigned depth)
{
    if (item.tag == DOCUMENT_ARRAY || item.tag == DOCUMENT_OBJECT)
        return walk_container(walk, item.tag == DOCUMENT_OBJECT, choice, depth + 1);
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

bool document_write_json(struct bytes document, const char *const *wanted, struct buffer *out)
{
    struct walk walk = {.in = cursor_over(document), .wanted = wanted, .out = out};
    bool sound = walk_document(&walk, wanted ? SELECT : WRITE);
    out->failed |= walk.path.failed;
    buffer_clear(&walk.path);
    return sound;
}

bool document_is_sound(struct bytes document)
{
    struct walk walk = {.in = cursor_over(document)};
    return walk_document(&walk, SKIP);
}
