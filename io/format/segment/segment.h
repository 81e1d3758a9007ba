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
};

struct segment;

struct representation_ops {
    const char *name;
    bool (*applies)(const struct schema *schema, const struct field *field);
    size_t decoded_size;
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

/* VARVE_CORRUPT, naming the file, the representation and the field. */
#define fail_section(err, section) (section_describe_damage(section, err), VARVE_CORRUPT)
void section_describe_damage(const struct section *section, varve_error *err);
