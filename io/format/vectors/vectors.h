/* A field's vectors as they were given, in order of row. They serve exact search and reranking, and
 * stored documents, which do not hold them again. Of unstored sparse ones it keeps only the counts.
 * docs/format/vectors.md. */
#pragma once

#include "io/format/segment/segment.h"

struct vectors_footer {
    uint32_t count;
    /* 0 if every row has exactly one. */
    uint32_t has_ends;
};

_Static_assert(sizeof(struct vectors_footer) == 8, "stored layout");

struct vectors {
    const uint8_t *values;
    size_t vector_bytes;
    uint32_t count;
    uint32_t rows;
    /* Unless NULL: for each row, how many vectors it and those before it have. */
    const uint8_t *ends;
    /* Only for stored sparse ones: for each row, a u64 that says where its values end. */
    const uint8_t *byte_ends;
    uint64_t value_bytes;
};

extern const struct representation_ops vectors_representation;

/* False if it is malformed. */
bool vectors_decode(struct bytes bytes, const struct field *field, uint32_t rows,
                    struct vectors *vectors);

static inline const struct vectors *vectors_of(const struct section *section)
{
    return section->decoded;
}

/* The number of the row's first vector, or of the next row's. `row` may be one past the last.
 * Whatever the table holds, the answer is never past the count. */
static inline uint32_t vectors_start(const struct vectors *vectors, uint32_t row)
{
    if (!vectors->ends || row == 0)
        return row;
    return LESSER(u32_at(vectors->ends, row - 1), vectors->count);
}

static inline const uint8_t *vectors_at(const struct vectors *vectors, uint32_t number)
{
    return vectors->values + number * vectors->vector_bytes;
}

static inline uint32_t vectors_in_row(const struct vectors *vectors, uint32_t row)
{
    return vectors_start(vectors, row + 1) - vectors_start(vectors, row);
}

static inline uint64_t vectors_offset(const struct vectors *vectors, uint32_t row)
{
    if (!vectors->byte_ends || row == 0)
        return vectors_start(vectors, row) * vectors->vector_bytes;
    return LESSER(u64_at(vectors->byte_ends, row - 1), vectors->value_bytes);
}

static inline bool vectors_have_byte_ends(const struct field *field)
{
    return field->type == FIELD_SPARSE && field->stored;
}

/* Those of the rows from `first` up to `end`; none if the table is out of order. */
static inline struct bytes vectors_between(const struct vectors *vectors, uint32_t first,
                                           uint32_t end)
{
    uint64_t start = vectors_offset(vectors, first);
    uint64_t stop = vectors_offset(vectors, end);
    return bytes_at(vectors->values + start, stop - LESSER(start, stop));
}

static inline uint32_t vectors_row_of(const struct vectors *vectors, uint32_t number)
{
    return vectors->ends ? search_u32(vectors->ends, vectors->rows, number + 1) : number;
}

/* Whether the table ascends, with no more in a row than the field allows. */
bool vectors_are_in_order(const struct section *section);

/* Whether the segment has just so many vectors of the field. */
bool vectors_number_is(const struct segment *segment, const struct field *field, uint32_t count);
