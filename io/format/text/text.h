/* A text section: each row's length, and a term dictionary that is searched where it is mapped.
 * Each run of terms lies right behind its postings. docs/format/text.md. */
#pragma once

#include "io/base/bloom.h"
#include "io/base/hash.h"
#include "io/format/segment/segment.h"
#include "io/format/text/postings.h"

#define MOST_RUN_TERMS 32

struct text_footer {
    uint64_t tokens;
    /* Rows that have the field, though perhaps no token. */
    uint32_t present_rows;
    uint32_t run_count;
    uint32_t length_shift;
    /* Zero unless the field is chunked. */
    uint32_t chunk_count;
    /* The most terms that a run has. */
    uint32_t run_terms;
    /* Zero if there is no filter. */
    uint32_t filter_words;
};

_Static_assert(sizeof(struct text_footer) == 32, "stored layout");

struct text_section {
    struct text_footer footer;
    /* How many rows the lengths and postings number. In a chunked field, each of those is a chunk.
     */
    uint32_t rows;
    /* Only in a chunked field: for each row of the segment, where its chunks end. */
    const uint8_t *chunk_ends;
    /* Its data is NULL in a keyword column's postings. */
    struct length_table lengths;
    struct bytes runs;
    /* For each run: its first term's sort prefix, and the offset of its terms within `runs`. */
    const uint8_t *run_prefixes;
    const uint8_t *run_offsets;
    /* A Bloom filter of the terms. */
    const uint8_t *filter;
};

extern const struct representation_ops text_representation;

static inline const struct text_section *text_section_of(const struct section *section)
{
    return section->decoded;
}

static inline uint64_t term_hash(struct bytes term)
{
    return hash_bytes(term, 0);
}

static inline bool text_may_have(const struct text_section *text, struct bytes term)
{
    return text->footer.filter_words == 0 ||
           bloom_may_have(text->filter, text->footer.filter_words, term_hash(term));
}

#define TERM_COPY_BYTES 16

/* Steps through terms in order of their bytes. */
struct term_cursor {
    const struct text_section *text;
    uint32_t segment_rows;
    bool at_end;
    /* Also sets `at_end`. */
    bool damaged;
    struct term_info info;
    uint32_t term_size;
    uint8_t term[MAX_TERM_BYTES + TERM_COPY_BYTES];

    uint32_t next_run;
    uint32_t terms_left;
    struct cursor terms;
    struct cursor postings;
};

/* Moves to the first term that does not sort before `from`. */
void term_cursor_seek(struct term_cursor *cursor, const struct section *section, struct bytes from);
void term_cursor_next(struct term_cursor *cursor);
/* The same as a seek to a term past the present one, but quicker if it has not far to go. */
void term_cursor_skip(struct term_cursor *cursor, struct bytes from);

static inline struct bytes term_cursor_term(const struct term_cursor *cursor)
{
    return bytes_at(cursor->term, cursor->term_size);
}

/* `info->rows` is 0 if the section lacks the term. */
varve_status text_find_term(const struct section *section, struct bytes term,
                            struct term_info *info, varve_error *err);

bool text_open(const struct section *section);
varve_status text_verify(const struct section *section, const uint64_t *live, varve_error *err);
