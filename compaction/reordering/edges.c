#include "compaction/reordering/edges.h"

#include "io/format/bmp/block.h"
#include "io/format/order/order.h"
#include "io/format/text/chunks.h"

/* A weight under a quarter of its vector's greatest hardly moves a bound. Leaving those out gives
 * better blocks, in about half the time and memory. */
#define LEAST_IMPACT 64

struct reading {
    struct edge_source *source;
    edge_visitor *visit;
    void *context;
    uint32_t next_term;
};

static const struct section *section_of(const struct edge_source *source, size_t which)
{
    const struct field *field = source->fields[which];
    return segment_section(source->segment, field, ordered_representation(field));
}

uint32_t edge_source_items(const struct edge_source *source)
{
    return source->fields[0]->type == FIELD_TEXT ? source->segment->rows
                                                 : bmp_of(section_of(source, 0))->footer.records;
}

static varve_status read_term(struct reading *reading, const struct section *section,
                              const struct term_info *info, varve_error *err)
{
    const struct segment *segment = reading->source->segment;
    const struct order *own = segment_order(segment, section->field);
    const struct order *first = segment_order(segment, reading->source->fields[0]);
    struct postings postings;
    if (!postings_open(&postings, info, text_section_of(section)->rows))
        return fail_section(err, section);
    /* One past the place of the last edge: a row counts once, however many chunks have the term. */
    uint32_t end = 0;
    for (uint32_t number = 0; number < postings.block_count; number++) {
        struct posting_block block;
        if (!postings_read_block(&postings, number, &block))
            return fail_section(err, section);
        struct edge edges[POSTING_BLOCK];
        size_t count = 0;
        for (uint32_t i = 0; i < block.count; i++) {
            uint32_t place = section->field->chunked
                                 ? chunks_find_row(section, block.rows[i], end - (end > 0))
                                 : block.rows[i];
            if (place == NO_CHUNK_ROW)
                return fail_section(err, section);
            if (place + 1 != end)
                edges[count++] =
                    (struct edge){reading->next_term, order_place(first, order_item(own, place))};
            end = place + 1;
        }
        TRY(reading->visit(reading->context, edges, count, err));
    }
    reading->next_term++;
    return VARVE_OK;
}

static varve_status read_text(struct reading *reading, const struct section *section,
                              varve_error *err)
{
    if (!chunks_ascend(section))
        return fail_section(err, section);
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, section, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor))
        if (cursor.info.rows > 1)
            TRY(read_term(reading, section, &cursor.info, err));
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}

static varve_status read_bmp(struct reading *reading, const struct section *section,
                             varve_error *err)
{
    const struct bmp *index = bmp_of(section);
    SCOPED(buffer) postings = {0};
    SCOPED(buffer) edges = {0};
    for (uint32_t number = 0; number < index->block_count; number++) {
        struct bmp_block block;
        TRY(bmp_read_block(section, number, &block, &postings, err));
        buffer_reset(&edges);
        for (size_t i = 0; i < block.header.pair_count; i++) {
            uint64_t posting = u64_at(postings.data, i);
            if (bmp_posting_impact(posting) < LEAST_IMPACT)
                continue;
            struct edge edge = {.item = number * BMP_BLOCK_RECORDS + bmp_posting_slot(posting)};
            if (edge.item >= index->footer.records)
                return fail_section(err, section);
            TRY(numbering_add(&reading->source->dimensions, upper_half(posting), &edge.term, err));
            BUFFER_PUSH(&edges, edge);
        }
        TRY(buffer_check(&edges, err));
        TRY(reading->visit(reading->context, BUFFER_ITEMS(&edges, struct edge),
                           BUFFER_COUNT(&edges, struct edge), err));
    }
    return VARVE_OK;
}

varve_status edge_source_read(struct edge_source *source, edge_visitor *visit, void *context,
                              varve_error *err)
{
    struct reading reading = {source, visit, context, 0};
    for (size_t i = 0; i < source->field_count; i++)
        TRY((source->fields[i]->type == FIELD_TEXT ? read_text : read_bmp)(
            &reading, section_of(source, i), err));
    return VARVE_OK;
}

void edge_source_clear(struct edge_source *source)
{
    numbering_clear(&source->dimensions);
}
