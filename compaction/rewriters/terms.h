/* Walks the dictionaries of a rewrite's inputs together, in order of term. */
#pragma once

#include "compaction/rewriters/rewriter.h"
#include "io/format/text/postings_writer.h"
#include "io/format/text/text.h"

struct term_source {
    struct rewrite_input *input;
    const struct section *section;
    /* For the rows that its postings number. At first it is the input's. */
    const struct row_map *map;
    struct term_cursor cursor;
    /* Of the cursor's term; it settles most comparisons. */
    uint64_t prefix;
    /* Unless NULL, its clean full blocks go straight here, and are not visited. */
    struct postings_writer *copies_to;
};

struct term_merge {
    struct rewrite *rewrite;
    /* Those that stand at the least term, in the order of the inputs. None at the end. */
    struct term_source *least[MOST_REWRITE_INPUTS];
    uint32_t least_count;
    /* Those that have terms left. */
    struct term_source *sources[MOST_REWRITE_INPUTS];
    uint32_t source_count;
    struct term_source storage[MOST_REWRITE_INPUTS];
};

/* It begins at the first term that is not before `from`. `sections` is as a section_rewriter gets
 * it. */
varve_status term_merge_start(struct term_merge *merge, struct rewrite *rewrite,
                              const struct section *const *sections, struct bytes from,
                              varve_error *err);
varve_status term_merge_next(struct term_merge *merge, varve_error *err);

static inline struct bytes term_merge_term(const struct term_merge *merge)
{
    return term_cursor_term(&merge->least[0]->cursor);
}

/* Tells the writer how many rows the least term may have, with `more_rows` from elsewhere. */
void term_merge_announce(const struct term_merge *merge, uint64_t more_rows,
                         struct postings_writer *writer);

/* `is_last` says that no block of the term follows. */
typedef varve_status posting_block_visitor(void *context, const struct term_source *source,
                                           const struct posting_block *block, bool is_last,
                                           varve_error *err);

/* Visits the blocks of the least term's postings, input by input, but for those whose span is dead.
 */
varve_status term_merge_each_block(struct term_merge *merge, posting_block_visitor *visit,
                                   void *context, varve_error *err);
