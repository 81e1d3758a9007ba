/* A segment: one section for each representation of each field. docs/format/segment.md.
 *
 * To add a representation, give it a number here and a row in each table that is indexed by it:
 * `representations` (open, verify), `section_builders`, and compaction's `section_rewriters`. */
#pragma once

#include "io/format/envelope/artifact.h"
#include "io/schema/schema.h"

/* These numbers are stored. The key table and the stored documents belong to the key's field. */
enum representation {
    REPRESENTATION_KEYS,
    REPRESENTATION_STORE,
    REPRESENTATION_TEXT,
    REPRESENTATION_COLUMN,
    REPRESENTATION_VALUES,
    REPRESENTATION_UPDATED,
    REPRESENTATION_VECTORS,
    REPRESENTATION_CODES,
    REPRESENTATION_MAXSCORE,
    REPRESENTATION_BMP,
    REPRESENTATION_ORDER,
    REPRESENTATION_COUNT,
};

struct section {
    enum representation representation;
    const struct field *field;
    uint32_t rows;
    struct bytes bytes;
    const struct artifact *artifact;
    /* The representation's own struct, which points into `bytes`. */
    void *decoded;
    /* Unless NULL, a bit for each page of the artifact that has passed its checksum. */
    _Atomic uint64_t *checked_pages;
};

struct segment;

struct representation_ops {
    const char *name;
    bool (*applies)(const struct schema *schema, const struct field *field);
    size_t decoded_size;
    /* It begins on a cache line of the file, so that an item spans as few as it can. */
    bool is_aligned;
    /* A rewrite does little more than copy its bytes. */
    bool is_plain;
    /* Fills in `decoded`, at a cost that does not grow with the section. False if malformed. */
    bool (*open)(const struct section *section);
    /* Decodes everything, and checks every invariant. `live` is NULL when every row is. */
    varve_status (*verify)(const struct section *section, const uint64_t *live, varve_error *err);
    /* Unless NULL: whether it fits the field's other sections. */
    bool (*agrees)(const struct section *section, const struct segment *segment);
};

extern const struct representation_ops *const representations[REPRESENTATION_COUNT];

struct section_entry {
    uint32_t field;
    uint32_t representation;
    uint64_t offset;
    uint64_t size;
};

struct segment_footer {
    uint32_t rows;
    uint32_t section_count;
    /* Of the section entries and the two counts. */
    uint64_t checksum;
};

_Static_assert(sizeof(struct section_entry) == 24, "stored layout");
_Static_assert(sizeof(struct segment_footer) == 16, "stored layout");

struct segment {
    atomic_uint refs;
    struct artifact artifact;
    struct schema *schema;
    uint32_t rows;
    uint32_t section_count;
    struct section *sections;
    _Atomic uint64_t *checked_pages;
    const struct section *keys;
    const struct section *store;
    /* Whether any of its text sections has an order of its own. */
    bool has_text_order;
    struct arena arena;
};

/* A folded column is laid out as a segment too: one that has only that field's sections. */
varve_status segment_open_column(const struct artifact *artifact, struct schema *schema,
                                 uint32_t field, struct segment **segment, varve_error *err);
varve_status segment_open(const struct artifact *artifact, struct schema *schema,
                          struct segment **segment, varve_error *err);

static inline struct segment *segment_ref(struct segment *segment)
{
    atomic_fetch_add_explicit(&segment->refs, 1, memory_order_relaxed);
    return segment;
}

void segment_unref(struct segment *segment);
DEFINE_AUTO(segment, segment_unref)

/* NULL where no row of the segment has a value for the field. */
const struct section *segment_section(const struct segment *segment, const struct field *field,
                                      enum representation representation);

/* Checks every checksum and every section. */
varve_status segment_verify(const struct segment *segment, const uint64_t *live, varve_error *err);

varve_status section_check_pages(const struct section *section, uint64_t first, uint64_t last,
                                 varve_error *err);

/* For bytes that a write relies on, where a wrong answer would be for good. Each page's checksum is
 * checked once in the life of the segment. */
static inline varve_status section_check(const struct section *section, struct bytes part,
                                         varve_error *err)
{
    if (!section->checked_pages || part.size == 0)
        return VARVE_OK;
    uint64_t offset = (uint64_t)(part.data - section->artifact->whole.data);
    uint64_t first = offset / ARTIFACT_PAGE_BYTES;
    uint64_t last = (offset + part.size - 1) / ARTIFACT_PAGE_BYTES;
    uint64_t word = atomic_load_explicit(&section->checked_pages[first / 64], memory_order_relaxed);
    return first == last && word >> first % 64 & 1 ? VARVE_OK
                                                   : section_check_pages(section, first, last, err);
}

/* VARVE_CORRUPT, naming the file, the representation and the field. */
#define fail_section(err, section) (section_describe_damage(section, err), VARVE_CORRUPT)
void section_describe_damage(const struct section *section, varve_error *err);
