/* Checks a whole text section: order, counts, bounds, and that postings add up to lengths. */
#include "io/base/bitmap.h"
#include "io/format/text/chunks.h"
#include "io/format/text/text.h"

struct audit {
    const struct section *section;
    const struct text_section *text;
    /* For each row, the frequencies seen so far. */
    uint32_t *tokens;
    struct bm25 bm25;
};

static bool bound_holds(const uint8_t *bound, const struct bm25 *bm25, float score)
{
    return !bound || score <= bound_score(bound_cost(bound, bm25), bm25);
}

static bool block_is_sound(struct audit *audit, const struct postings *postings, uint32_t index,
                           uint32_t *rows)
{
    struct posting_block block;
    struct block_positions positions;
    if (!postings_read_block(postings, index, &block))
        return false;
    if (audit->section->field->positions ? !block_positions_open(&positions, &block)
                                         : block.positions.size > 0)
        return false;
    for (uint32_t place = 0; place < block.count && postings->bitmap; place++)
        if (!bitmap_has(postings->bitmap, block.rows[place]))
            return false;
    float best = 0;
    for (uint32_t place = 0; place < block.count && audit->text->lengths.data; place++) {
        uint32_t row = block.rows[place];
        uint32_t frequency = posting_block_extra(&block, place) + 1;
        float score =
            bm25_score(&audit->bm25, (float)frequency, length_of(audit->text->lengths, row));
        best = GREATER(best, score);
        audit->tokens[row] += frequency;
    }
    *rows += block.count;
    return bound_holds(postings->bounds ? postings_bound(postings, index) : NULL, &audit->bm25,
                       best) &&
           bound_holds(postings->list_bound, &audit->bm25, best);
}

static bool term_is_sound(struct audit *audit, const struct term_info *info)
{
    struct postings postings;
    if (!postings_open(&postings, info, audit->text->rows))
        return false;
    uint32_t rows = 0;
    for (uint32_t index = 0; index < postings.block_count; index++)
        if (!block_is_sound(audit, &postings, index, &rows))
            return false;
    uint32_t marked = 0;
    for (size_t i = 0; postings.bitmap && i < bitmap_words(audit->text->rows); i++)
        marked += count_bits(u64_at(postings.bitmap, i));
    return rows == info->rows && (!postings.bitmap || marked == rows);
}

static bool terms_are_sound(struct audit *audit)
{
    struct term_cursor cursor;
    uint8_t previous[MAX_TERM_BYTES];
    size_t previous_size = 0;
    uint32_t runs_seen = 0;
    for (term_cursor_seek(&cursor, audit->section, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor)) {
        struct bytes term = term_cursor_term(&cursor);
        if (runs_seen > 0 && bytes_compare(bytes_at(previous, previous_size), term) >= 0)
            return false;
        if (cursor.next_run > runs_seen &&
            u64_at(audit->text->run_prefixes, runs_seen++) != bytes_sort_prefix(term))
            return false;
        if (cursor.terms_left >= audit->text->footer.run_terms ||
            !text_may_have(audit->text, term) || !term_is_sound(audit, &cursor.info))
            return false;
        previous_size = term.size;
        memcpy(previous, term.data, term.size);
    }
    return !cursor.damaged;
}

static bool lengths_are_sound(const struct audit *audit)
{
    uint64_t tokens = 0;
    uint32_t present_rows = 0;
    for (uint32_t row = 0; row < audit->text->rows && audit->text->lengths.data; row++) {
        if (audit->tokens[row] != length_of(audit->text->lengths, row))
            return false;
        tokens += audit->tokens[row];
        present_rows += length_entry(audit->text->lengths, row) != 0;
    }
    return tokens == audit->text->footer.tokens && present_rows == audit->text->footer.present_rows;
}

varve_status text_verify(const struct section *section, const uint64_t *live, varve_error *err)
{
    (void)live;
    const struct text_section *text = text_section_of(section);
    if (!chunks_ascend(section) || (text->chunk_ends && text->footer.present_rows != text->rows))
        return fail_section(err, section);
    AUTO_FREE uint32_t *tokens = calloc(text->rows, sizeof *tokens);
    if (!tokens)
        return fail_memory(err);
    struct bm25 bm25 = {1, BM25_BASE, bm25_slope(text->footer.tokens, text->footer.present_rows)};
    struct audit audit = {section, text, tokens, bm25};
    return terms_are_sound(&audit) && lengths_are_sound(&audit) ? VARVE_OK
                                                                : fail_section(err, section);
}
