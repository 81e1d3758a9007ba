#include "io/format/segment/segment.h"

#include <stdio.h>

#include "io/base/bitmap.h"
#include "io/base/hash.h"
#include "io/format/bmp/bmp.h"
#include "io/format/codes/codes.h"
#include "io/format/column/column.h"
#include "io/format/keys/keys.h"
#include "io/format/maxscore/maxscore.h"
#include "io/format/order/order.h"
#include "io/format/store/store.h"
#include "io/format/updated/updated.h"
#include "io/format/values/values.h"
#include "io/format/vectors/vectors.h"

const struct representation_ops *const representations[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = &keys_representation,
    [REPRESENTATION_STORE] = &store_representation,
    [REPRESENTATION_TEXT] = &text_representation,
    [REPRESENTATION_COLUMN] = &column_representation,
    [REPRESENTATION_VALUES] = &values_representation,
    [REPRESENTATION_UPDATED] = &updated_representation,
    [REPRESENTATION_VECTORS] = &vectors_representation,
    [REPRESENTATION_CODES] = &codes_representation,
    [REPRESENTATION_MAXSCORE] = &maxscore_representation,
    [REPRESENTATION_BMP] = &bmp_representation,
    [REPRESENTATION_ORDER] = &order_representation,
};

/* A key table and stored documents; or a column and its updated rows. */
#define FEWEST_SECTIONS 2

_Static_assert(FEWEST_SECTIONS * sizeof(struct section_entry) + sizeof(struct segment_footer) >=
                   KERNEL_READ_SLACK_BYTES,
               "kernels read past the end of a section");

void section_describe_damage(const struct section *section, varve_error *err)
{
    char what[sizeof(struct quoted) + 64];
    snprintf(what, sizeof what, "the %s section of field %s is malformed",
             representations[section->representation]->name, QUOTED(section->field->name));
    artifact_describe_damage(section->artifact, what, err);
}

varve_status section_check_pages(const struct section *section, uint64_t first, uint64_t last,
                                 varve_error *err)
{
    for (uint64_t page = first; page <= last; page++) {
        uint64_t bit = UINT64_C(1) << page % 64;
        if (section->checked_pages[page / 64] & bit)
            continue;
        TRY(artifact_verify_part(
            section->artifact,
            bytes_at(section->artifact->whole.data + page * ARTIFACT_PAGE_BYTES, 1), err));
        section->checked_pages[page / 64] |= bit;
    }
    return VARVE_OK;
}

/* Sections are in order of field, then of representation. */
static uint64_t section_order(const struct field *field, enum representation representation)
{
    return (uint64_t)field->number * REPRESENTATION_COUNT + representation;
}

static int compare_with_section(const void *order, const void *item)
{
    const struct section *section = item;
    return ORDER(load_u64(order), section_order(section->field, section->representation));
}

const struct section *segment_section(const struct segment *segment, const struct field *field,
                                      enum representation representation)
{
    uint64_t order = section_order(field, representation);
    return bsearch(&order, segment->sections, segment->section_count, sizeof(struct section),
                   compare_with_section);
}

static varve_status open_section(struct segment *segment, struct bytes body,
                                 const struct section_entry *entry, struct section *section,
                                 varve_error *err)
{
    const struct schema *schema = segment->schema;
    struct cursor in = cursor_between(body, entry->offset, entry->offset + entry->size);
    const struct field *field = schema_field(schema, entry->field);
    if (in.failed || !field || entry->representation >= REPRESENTATION_COUNT ||
        !representations[entry->representation]->applies(schema, field))
        return fail_damaged(err, &segment->artifact,
                            "a section does not fit the segment or the schema");
    const struct representation_ops *ops = representations[entry->representation];
    *section = (struct section){
        .representation = (enum representation)entry->representation,
        .field = field,
        .rows = segment->rows,
        .bytes = cursor_rest(&in),
        .artifact = &segment->artifact,
        .decoded = arena_zeroed(&segment->arena, ops->decoded_size),
        .checked_pages = segment->checked_pages,
    };
    if (!section->decoded)
        return fail_memory(err);
    return ops->open(section) ? VARVE_OK : fail_section(err, section);
}

static varve_status open_sections(struct segment *segment, varve_error *err)
{
    struct cursor in = cursor_over(segment->artifact.payload);
    struct segment_footer footer;
    struct cursor end = cursor_over(cursor_tail(&in, sizeof footer));
    cursor_copy(&end, &footer, sizeof footer);
    struct bytes entries = cursor_tail(&in, footer.section_count * sizeof(struct section_entry));
    struct bytes covered =
        bytes_at(entries.data, entries.size + offsetof(struct segment_footer, checksum));
    if (in.failed || hash_bytes(covered, 0) != footer.checksum || footer.rows == 0 ||
        footer.rows > MAX_SEGMENT_ROWS || footer.section_count < FEWEST_SECTIONS)
        return fail_damaged(err, &segment->artifact, "its directory of sections is wrong");

    segment->rows = footer.rows;
    segment->section_count = footer.section_count;
    segment->sections = ARENA_ARRAY(&segment->arena, struct section, footer.section_count);
    uint64_t pages = divide_up(artifact_paged_bytes(&segment->artifact), ARTIFACT_PAGE_BYTES);
    segment->checked_pages = arena_zeroed(&segment->arena, bitmap_words(pages) * sizeof(uint64_t));
    if (!segment->sections || !segment->checked_pages)
        return fail_memory(err);
    struct bytes body = cursor_rest(&in);
    for (uint32_t i = 0; i < footer.section_count; i++) {
        struct section_entry entry;
        memcpy(&entry, entries.data + i * sizeof entry, sizeof entry);
        struct section *section = &segment->sections[i];
        TRY(open_section(segment, body, &entry, section, err));
        uint64_t order = section_order(section->field, section->representation);
        if (i > 0 && compare_with_section(&order, section - 1) <= 0)
            return fail_damaged(err, &segment->artifact, "its sections are out of order");
    }
    return VARVE_OK;
}

static varve_status check_agreement(struct segment *segment, varve_error *err)
{
    for (uint32_t i = 0; i < segment->section_count; i++) {
        const struct section *section = &segment->sections[i];
        const struct representation_ops *ops = representations[section->representation];
        if (ops->agrees && !ops->agrees(section, segment))
            return fail_section(err, section);
        segment->has_text_order |=
            section->representation == REPRESENTATION_ORDER && section->field->type == FIELD_TEXT;
    }
    return VARVE_OK;
}

static varve_status open_any(const struct artifact *artifact, struct schema *schema,
                             struct segment **segment, varve_error *err)
{
    *segment = calloc(1, sizeof **segment);
    if (!*segment)
        return fail_memory(err);
    (*segment)->refs = 1;
    (*segment)->schema = schema_ref(schema);
    artifact_copy(&(*segment)->artifact, artifact);
    TRY(open_sections(*segment, err));
    return check_agreement(*segment, err);
}

varve_status segment_open(const struct artifact *artifact, struct schema *schema,
                          struct segment **out, varve_error *err)
{
    AUTO(segment) *segment = NULL;
    TRY(open_any(artifact, schema, &segment, err));
    segment->keys = segment_section(segment, &schema->fields[schema->key], REPRESENTATION_KEYS);
    segment->store = segment_section(segment, &schema->fields[schema->key], REPRESENTATION_STORE);
    if (!segment->keys || !segment->store)
        return fail_damaged(err, artifact, "it lacks its keys or its documents");
    *out = TAKE(segment);
    return VARVE_OK;
}

varve_status segment_open_column(const struct artifact *artifact, struct schema *schema,
                                 uint32_t field, struct segment **out, varve_error *err)
{
    AUTO(segment) *segment = NULL;
    TRY(open_any(artifact, schema, &segment, err));
    const struct section *first = segment->sections;
    const struct section *last = first + segment->section_count - 1;
    if (first->field->number != field || last->field != first->field ||
        first->representation != REPRESENTATION_COLUMN ||
        last->representation != REPRESENTATION_UPDATED)
        return fail_damaged(err, artifact, "it is not the column that the index expects");
    *out = TAKE(segment);
    return VARVE_OK;
}

void segment_unref(struct segment *segment)
{
    if (!segment || atomic_fetch_sub(&segment->refs, 1) > 1)
        return;
    artifact_clear(&segment->artifact);
    schema_unref(segment->schema);
    arena_clear(&segment->arena);
    free(segment);
}

varve_status segment_verify(const struct segment *segment, const uint64_t *live, varve_error *err)
{
    TRY(artifact_verify(&segment->artifact, err));
    for (uint32_t i = 0; i < segment->section_count; i++) {
        const struct section *section = &segment->sections[i];
        TRY(representations[section->representation]->verify(section, live, err));
    }
    return VARVE_OK;
}
