/* A field's vectors as its model encodes them: a run for each leaf, labelled with rows. They are a
 * section of the segment, or an artifact of their own once the model has changed.
 * docs/format/vectors.md. */
#pragma once

#include "io/format/codes/run.h"
#include "io/format/segment/segment.h"

struct codes_footer {
    /* Of the model. */
    uint64_t fingerprint;
    uint32_t model_leaves;
    uint32_t entry_words;
    uint32_t field;
    uint32_t rows;
    uint32_t entries;
    /* How many leaves have any. */
    uint32_t runs;
    /* About how many of the vectors came after the model's training, and fit it badly. */
    uint32_t strays;
    uint32_t reserved;
};

_Static_assert(sizeof(struct codes_footer) == 40, "stored layout");

struct codes {
    struct codes_footer footer;
    const uint8_t *entries;
    /* For each run, its leaf, and how many entries it and those before it have. */
    const uint8_t *leaves;
    const uint8_t *ends;
};

extern const struct representation_ops codes_representation;

static inline const struct codes *codes_of(const struct section *section)
{
    return section->decoded;
}

/* False if the table is malformed there. */
static inline bool codes_run_at(const struct codes *codes, uint32_t place, struct run *run)
{
    uint32_t start = place > 0 ? u32_at(codes->ends, place - 1) : 0;
    uint32_t end = u32_at(codes->ends, place);
    if (start >= end || end > codes->footer.entries)
        return false;
    size_t words = codes->footer.entry_words;
    *run = (struct run){codes->entries + start * words * sizeof(uint32_t), end - start,
                        (uint32_t)words};
    return true;
}

/* The same by leaf. One with no entries gives an empty run. */
bool codes_find_run(const struct codes *codes, uint32_t leaf, struct run *run);

/* Whether the leaves ascend, and each has its run. */
bool codes_are_in_order(const struct codes *codes);

/* Checks that each vector has equally many entries. Both sections have been verified. */
varve_status codes_verify_rows(const struct section *codes, const struct section *vectors,
                               varve_error *err);
