/* A row's values are its key and its content hash. Only a live row may be found by its key. */
#include "io/format/keys/keys.h"
#include "io/base/bitmap.h"
#include "tests/conformance/subjects/subjects.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"keyword\"}", .is_content_hash = true},
    {.options = "{\"type\":\"keyword\"}"},
    {0},
};

static void describe(struct key_entry entry, struct buffer *out)
{
    buffer_sized(out, entry.key);
    if (entry.content_hash.data)
        buffer_sized(out, entry.content_hash);
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    struct key_entry entry = {.key = buffer_contents(&sample->key)};
    SCOPED(buffer) hash = {0};
    if (has_value) {
        append_random_letters(&hash, random_below(20));
        buffer_text(&sample->json, ",\"value\":\"");
        buffer_concat(&sample->json, &hash);
        buffer_u8(&sample->json, '"');
        if (schema->content_hash != NO_FIELD)
            entry.content_hash = buffer_contents(&hash);
    }
    describe(entry, &sample->expected);
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    struct index_id index = artifact_index(section->artifact);
    for (uint32_t row = 0; row < section->rows; row++) {
        struct key_entry entry;
        struct key_match match;
        TRY(keys_get(section, row, &entry, err));
        TRY(keys_find(section, entry.key, key_hash(&index, entry.key), &match, err));
        if ((match.found && match.row == row) != (!live || bitmap_get(live, row)))
            return fail_section(err, section);
        describe(entry, &decoded->values[row]);
    }
    return VARVE_OK;
}

const struct subject keys_subject = {variants, true, generate, decode};
