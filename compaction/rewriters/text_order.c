#include "compaction/rewriters/text_order.h"

#include "compaction/rewriters/terms.h"
#include "io/base/key_sort.h"
#include "io/format/text/chunks.h"
#include "io/format/text/writer.h"

struct posting {
    uint32_t frequency;
    uint32_t length;
    size_t first_gap;
};

struct text_move {
    struct rewrite *rewrite;
    const struct section *section;
    const struct new_order *order;
    struct text_writer writer;
    /* The new number of each row of the postings. In a chunked field, those are chunks. */
    uint32_t *moves;

    /* The term at hand. Of uint64_t: a posting's new row, above its place in the next. */
    struct buffer keys;
    struct buffer postings;
    /* Of uint32_t. */
    struct buffer gaps;
};

static void text_move_clear(struct text_move *move)
{
    text_writer_clear(&move->writer);
    free(move->moves);
    buffer_clear(&move->keys);
    buffer_clear(&move->postings);
    buffer_clear(&move->gaps);
}

static varve_status afford(const struct text_move *move, uint64_t more_bytes, varve_error *err)
{
    uint64_t held = text_section_of(move->section)->rows * sizeof *move->moves +
                    text_writer_bytes(&move->writer) + move->keys.capacity +
                    move->postings.capacity + move->gaps.capacity;
    return rewrite_afford(move->rewrite, held + more_bytes, err);
}

/* What the postings number from `start` up to `end`. */
struct span {
    uint32_t start;
    uint32_t end;
};

static struct span span_at(const struct text_move *move, uint32_t new_place)
{
    const struct section *section = move->section;
    uint32_t old = order_place(segment_order(move->rewrite->inputs->segment, section->field),
                               move->order->items[new_place]);
    return section->field->chunked
               ? (struct span){chunks_start(section, old), chunks_start(section, old + 1)}
               : (struct span){old, old + 1};
}

static varve_status write_lengths(struct text_move *move, varve_error *err)
{
    const struct section *section = move->section;
    for (uint32_t place = 0; section->field->chunked && place < section->rows; place++) {
        struct span span = span_at(move, place);
        TRY(text_writer_add_chunks(&move->writer, span.end - span.start, err));
    }
    uint32_t next = 0;
    for (uint32_t place = 0; place < section->rows; place++) {
        for (struct span span = span_at(move, place); span.start < span.end; span.start++) {
            move->moves[span.start] = next++;
            TRY(text_writer_add_length(
                &move->writer, length_entry(text_section_of(section)->lengths, span.start), err));
        }
    }
    text_writer_end_lengths(&move->writer);
    return VARVE_OK;
}

static varve_status gather_gaps(struct text_move *move, const struct posting_block *block,
                                varve_error *err)
{
    struct block_positions positions;
    if (!block_positions_open(&positions, block))
        return fail_section(err, move->section);
    size_t size = positions.total * sizeof(uint32_t);
    TRY(afford(move, size, err));
    void *gaps = buffer_reserve(&move->gaps, size + KERNEL_WRITE_SLACK * sizeof(uint32_t));
    if (!gaps)
        return fail_memory(err);
    block_positions_read_gaps(&positions, gaps);
    move->gaps.size += size;
    return VARVE_OK;
}

static varve_status gather_block(void *context, const struct term_source *source,
                                 const struct posting_block *block, bool is_last, varve_error *err)
{
    struct text_move *move = context;
    (void)is_last;
    size_t next_gap = BUFFER_COUNT(&move->gaps, uint32_t);
    for (uint32_t i = 0; i < block->count; i++) {
        struct posting posting = {
            posting_block_extra(block, i) + 1,
            length_of(text_section_of(source->section)->lengths, block->rows[i]), next_gap};
        buffer_u64(&move->keys, key_of(move->moves[block->rows[i]],
                                       (uint32_t)BUFFER_COUNT(&move->postings, struct posting)));
        BUFFER_PUSH(&move->postings, posting);
        next_gap += posting.frequency;
    }
    return move->section->field->positions ? gather_gaps(move, block, err) : afford(move, 0, err);
}

static varve_status write_term(struct text_move *move, struct bytes term, varve_error *err)
{
    void *spare = buffer_reserve(&move->keys, move->keys.size);
    TRY(buffer_check(&move->keys, err));
    TRY(buffer_check(&move->postings, err));
    uint64_t *keys = BUFFER_ITEMS(&move->keys, uint64_t);
    size_t count = BUFFER_COUNT(&move->keys, uint64_t);
    sort_by_upper_half(keys, spare, count);
    struct postings_writer *writer = &move->writer.postings;
    for (size_t i = 0; i < count; i++) {
        const struct posting *posting =
            &BUFFER_ITEMS(&move->postings, struct posting)[(uint32_t)keys[i]];
        if (writer->has_positions)
            buffer_append(&writer->gaps, BUFFER_ITEMS(&move->gaps, uint32_t) + posting->first_gap,
                          posting->frequency * sizeof(uint32_t));
        TRY(postings_writer_add(writer, upper_half(keys[i]), posting->frequency, posting->length,
                                err));
    }
    buffer_reset(&move->keys);
    buffer_reset(&move->postings);
    buffer_reset(&move->gaps);
    return text_writer_end_term(&move->writer, term, err);
}

varve_status text_rewrite_in_order(struct rewrite *rewrite, const struct section *section,
                                   const struct new_order *order, struct sink *sink,
                                   varve_error *err)
{
    const struct text_section *text = text_section_of(section);
    SCOPED(text_move) move = {.rewrite = rewrite, .section = section, .order = order};
    TRY(afford(&move, 0, err));
    move.moves = calloc(text->rows, sizeof *move.moves);
    if (!move.moves)
        return fail_memory(err);
    text_writer_start(&move.writer, section->field, length_mask(text->lengths), sink);
    move.writer.postings.may_group = true;
    TRY(write_lengths(&move, err));

    struct term_merge terms;
    TRY(term_merge_start(&terms, rewrite, &section, bytes_of(""), err));
    while (terms.least_count > 0) {
        term_merge_announce(&terms, 0, &move.writer.postings);
        TRY(term_merge_each_block(&terms, gather_block, &move, err));
        TRY(write_term(&move, term_merge_term(&terms), err));
        TRY(term_merge_next(&terms, err));
    }
    return text_writer_finish(&move.writer, err);
}
