/* Merges the postings of a range of terms. A full block whose span loses no row is copied as it is;
 * the survivors of other blocks are gathered into new ones. */
#pragma once

#include "compaction/rewriters/rewriter.h"
#include "io/format/text/writer.h"

struct term_range {
    struct rewrite *rewrite;
    /* For each input: its section or NULL, and where the rows of its postings go. */
    const struct section *const *sections;
    const struct row_map *const *maps;
    struct text_writer *writer;
    /* Memory that the caller holds. */
    uint64_t held_bytes;
    /* The range ends before `until`, or with the last term if its data is NULL. */
    struct bytes from;
    struct bytes until;
};

varve_status term_range_write(const struct term_range *range, varve_error *err);
