/* A row's value is its whole document, which is generated in the spelling that comes back. */
#include "io/format/store/store.h"
#include "io/format/document/document.h"
#include "tests/conformance/subjects/subjects.h"

/* One document in so many is larger than a block. */
#define LARGE_EVERY 700

static const struct variant variants[] = {{.options = "{\"type\":\"json\"}"}, {0}};

static void generate_value(struct buffer *out, unsigned depth_left)
{
    static const char *const scalars[] = {
        "null",
        "true",
        "false",
        "-0.10",
        "123456789012345678901234567890",
        "\"\"",
        "\"é日本\"",
        "\"\\n\\u0000\\\"\"",
    };
    if (depth_left == 0 || one_in(3)) {
        buffer_text(out, ANY_OF(scalars));
        return;
    }
    bool is_object = one_in(2);
    buffer_u8(out, is_object ? '{' : '[');
    for (uint32_t i = 0, count = random_below(4); i < count; i++) {
        buffer_text(out, i > 0 ? "," : "");
        if (is_object)
            buffer_printf(out, "\"m%u\":", i);
        generate_value(out, depth_left - 1);
    }
    buffer_u8(out, is_object ? '}' : ']');
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    (void)schema;
    if (has_value) {
        buffer_text(&sample->json, ",\"value\":");
        generate_value(&sample->json, 3);
    }
    if (sample->serial % LARGE_EVERY == LARGE_EVERY - 1) {
        buffer_text(&sample->json, ",\"large\":\"");
        append_random_letters(&sample->json, 2 * STORE_BLOCK_BYTES);
        buffer_u8(&sample->json, '"');
    }
    buffer_concat(&sample->expected, &sample->json);
    buffer_u8(&sample->expected, '}');
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    SCOPED(store_reader) reader = {0};
    for (uint32_t i = 0; i < section->rows; i++) {
        /* Neighbours swap, so that the reader also has to step back. */
        uint32_t row = (i ^ 1) < section->rows ? i ^ 1 : i;
        struct bytes document;
        TRY(store_reader_get(&reader, section, row, &document, err));
        if (!document_write_json(document, NULL, NULL, &decoded->values[row]))
            return fail_section(err, section);
    }
    return VARVE_OK;
}

const struct subject store_subject = {variants, true, generate, decode};
