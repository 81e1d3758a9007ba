/* Makes segments for one variant of one representation, and reads them back. */
#pragma once

#include "compaction/rewrite.h"
#include "tests/conformance/subjects/recipes.h"

#define AMPLE_BUDGET_BYTES (64 * MIB)

struct fixture {
    enum representation representation;
    const struct subject *subject;
    struct variant variant;
    /* For messages. */
    char name[128];
    struct schema *schema;
    /* The one whose section is read. */
    const struct field *field;
    /* For codes only. Every segment shares the one model, which borrows the payload. */
    struct models *models;
    struct buffer model_payload;
    struct volume volume;
    /* Of struct sample: every document so far. */
    struct buffer samples;
    /* Each new document has so many letters more, to make its segment large. */
    uint32_t ballast_bytes;
};

/* Cases number the variants of all representations in turn. */
int case_count(void);
void fixture_open(struct fixture *fixture, int case_number);
/* These number the columns that take overlays: the variants, then each recipe single and multi. */
int column_case_count(void);
void fixture_open_column(struct fixture *fixture, int case_number);
void fixture_open_recipe(struct fixture *fixture, const struct recipe *recipe, bool is_multi);
/* It has no subject, and makes no samples. */
void fixture_open_schema(struct fixture *fixture, const char *text);
void fixture_clear(struct fixture *fixture);

static inline struct sample *fixture_sample(const struct fixture *fixture, uint32_t serial)
{
    return &BUFFER_ITEMS(&fixture->samples, struct sample)[serial];
}

/* Makes up a document, and returns its serial. */
uint32_t fixture_add_sample(struct fixture *fixture, bool has_value);

/* Not counting those of give_file. */
size_t fixture_file_count(const struct fixture *fixture);

/* The back ends that this kernel allows; NULL past the end. */
const struct file_ops *back_end(unsigned index);

/* Stands in for a file's mapping, but lies on the heap, where a sanitizer guards both its ends. */
struct heap_file {
    struct mapping *mapping;
    uint8_t *bytes;
};

#define HEAP_FILE_NAME "heap-file"

struct heap_file heap_file_of(struct bytes bytes);
/* A rewrite checks that its inputs' files are still there, so a heap file gets one of its size. */
void give_file(const struct fixture *fixture, struct mapping *mapping);
void heap_file_clear(struct heap_file *file);

static inline void flip_bit(uint8_t *bytes, size_t bit)
{
    bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
}

/* The error says that the file is damaged, or from the future, and names it. */
void expect_refusal(varve_status status, const char *file, const char *what, size_t place);

/* A segment, and the documents that it should hold. */
struct specimen {
    /* Of uint32_t: each row's sample. */
    struct buffer serials;
    struct draft draft;
    struct heap_file heap;
    struct segment *segment;
    /* NULL when every row is live. */
    uint64_t *live;
};

enum presence {
    IN_EVERY_ROW,
    IN_MOST_ROWS,
    IN_FEW_ROWS,
    IN_NO_ROW,
    PRESENCE_COUNT,
};

static inline const struct sample *specimen_sample(const struct specimen *specimen,
                                                   const struct fixture *fixture, uint32_t row)
{
    return fixture_sample(fixture, u32_at(specimen->serials.data, row));
}

/* Builds a segment of new documents. */
void specimen_generate(struct specimen *specimen, struct fixture *fixture, uint32_t rows,
                       enum presence presence);
/* Builds a segment of the documents in `serials`. A field with `reorder` is mostly shuffled. */
void specimen_build(struct specimen *specimen, struct fixture *fixture);
/* Rewrites the segment with the field in a random order, unless no row has the field. */
void specimen_shuffle(struct specimen *specimen, struct fixture *fixture, const struct field *field,
                      uint64_t budget_bytes);
/* Opens the segment in `draft`. */
void specimen_open(struct specimen *specimen, const struct fixture *fixture);
/* It passes verification, every row decodes to what went in, and a column's postings agree with it.
 * Appends the section's summary. */
void specimen_check(const struct specimen *specimen, const struct fixture *fixture,
                    struct buffer *summary);
void specimen_clear(struct specimen *specimen);

const struct section *subject_section(const struct fixture *fixture, const struct segment *segment);
varve_status decode_segment(const struct fixture *fixture, const struct segment *segment,
                            const uint64_t *live, struct decoded *decoded);

varve_status open_segment(const struct fixture *fixture, struct mapping *mapping,
                          const struct artifact_ref *ref, struct segment **segment);
