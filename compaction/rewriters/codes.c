/* Rewrites a field's codes, a leaf at a time. Nothing is encoded again: a full block of kept
 * entries is copied with new labels, only the labels of a dead one are read, and the rest are
 * repacked. */
#include "compaction/rewriters/rewriter.h"
#include "io/format/codes/writer.h"
#include "io/format/vectors/vectors.h"

#define NO_LEAF UINT32_MAX

struct codes_merge {
    struct rewrite *rewrite;
    const struct section *const *sections;
    struct codes_writer writer;
    /* The place of each input's next run. */
    uint32_t next[MOST_REWRITE_INPUTS];
};

static void codes_merge_clear(struct codes_merge *merge)
{
    codes_writer_clear(&merge->writer);
}

static varve_status repack(struct codes_writer *writer, struct run block, uint64_t kept,
                           const uint32_t *labels, varve_error *err)
{
    while (kept != 0) {
        uint32_t place = take_lowest_bit(&kept);
        uint32_t *entry = codes_writer_entry(writer);
        run_read(block, place, entry);
        entry[ENTRY_LABEL] = labels[place];
        TRY(codes_writer_add(writer, err));
    }
    return VARVE_OK;
}

static varve_status add_block(struct codes_merge *merge, uint32_t number, struct run block,
                              varve_error *err)
{
    struct rewrite_input *input = &merge->rewrite->inputs[number];
    size_t label_bytes = block.count * sizeof(uint32_t);
    TRY(rewrite_reach(merge->rewrite, input, bytes_at(block.data, label_bytes), err));
    uint32_t labels[BLOCK_ENTRIES];
    uint64_t kept = 0;
    for (uint32_t place = 0; place < block.count; place++) {
        uint32_t row = u32_at(block.data, place);
        if (row >= input->segment->rows)
            return fail_section(err, merge->sections[number]);
        kept |= (uint64_t)row_map_keeps(&input->map, row) << place;
        labels[place] = row_map_place(&input->map, row);
    }
    if (kept == 0)
        return rewrite_skip(merge->rewrite, input, bytes_from(run_bytes(block), label_bytes), err);
    TRY(rewrite_reach(merge->rewrite, input, run_bytes(block), err));
    if (kept == (1U << BLOCK_ENTRIES) - 1)
        return codes_writer_add_block(&merge->writer, block, labels, err);
    return repack(&merge->writer, block, kept, labels, err);
}

static uint32_t next_leaf(const struct codes_merge *merge, uint32_t number)
{
    const struct section *section = merge->sections[number];
    if (!section || merge->rewrite->inputs[number].map.kept_rows == 0 ||
        merge->next[number] == codes_of(section)->footer.runs)
        return NO_LEAF;
    return u32_at(codes_of(section)->leaves, merge->next[number]);
}

static uint32_t least_leaf(const struct codes_merge *merge)
{
    uint32_t least = NO_LEAF;
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
        least = LESSER(least, next_leaf(merge, i));
    return least;
}

static varve_status merge_leaf(struct codes_merge *merge, uint32_t leaf, varve_error *err)
{
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        struct run run = {0};
        if (next_leaf(merge, i) == leaf)
            codes_run_at(codes_of(merge->sections[i]), merge->next[i]++, &run);
        for (uint32_t start = 0; start < run.count; start += BLOCK_ENTRIES)
            TRY(add_block(merge, i, run_part(run, start, BLOCK_ENTRIES), err));
    }
    return codes_writer_end_leaf(&merge->writer, leaf, err);
}

/* Which vectors they are is not known. Rows mostly die oldest first, so the strays are taken to be
 * the last to go. That errs only towards training once too often. */
static uint32_t count_strays(const struct rewrite *rewrite, const struct field *field,
                             const struct section *const *sections)
{
    uint64_t strays = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct rewrite_input *input = &rewrite->inputs[i];
        const struct section *vectors =
            segment_section(input->segment, field, REPRESENTATION_VECTORS);
        if (!sections[i] || !vectors)
            continue;
        uint64_t kept = (uint64_t)vectors_of(vectors)->count * input->map.kept_rows / vectors->rows;
        strays += LESSER(codes_of(sections[i])->footer.strays, kept);
    }
    return (uint32_t)strays;
}

/* Codes serve only if every vector has one. */
static bool some_input_lacks_codes(const struct rewrite *rewrite, const struct field *field,
                                   const struct section *const *sections)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct rewrite_input *input = &rewrite->inputs[i];
        if (!sections[i] && input->map.kept_rows > 0 &&
            segment_section(input->segment, field, REPRESENTATION_VECTORS))
            return true;
    }
    return false;
}

static varve_status check_inputs(const struct codes_merge *merge, struct codes_footer *footer,
                                 varve_error *err)
{
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        if (!merge->sections[i])
            continue;
        const struct codes *codes = codes_of(merge->sections[i]);
        if (footer->entry_words == 0)
            *footer = codes->footer;
        if (codes->footer.fingerprint != footer->fingerprint ||
            codes->footer.entry_words != footer->entry_words ||
            codes->footer.model_leaves != footer->model_leaves || !codes_are_in_order(codes))
            return fail_section(err, merge->sections[i]);
        if (merge->rewrite->inputs[i].map.kept_rows == 0)
            TRY(rewrite_skip(merge->rewrite, &merge->rewrite->inputs[i], merge->sections[i]->bytes,
                             err));
    }
    return VARVE_OK;
}

varve_status codes_rewrite(struct rewrite *rewrite, const struct field *field,
                           const struct section *const *sections, struct sink *sink,
                           varve_error *err)
{
    if (some_input_lacks_codes(rewrite, field, sections))
        return VARVE_OK;
    SCOPED(codes_merge) merge = {.rewrite = rewrite, .sections = sections};
    struct codes_footer footer = {0};
    TRY(check_inputs(&merge, &footer, err));
    footer.rows = rewrite->rows;
    footer.strays = count_strays(rewrite, field, sections);
    /* The waiting entries, and two tables that may have grown to twice their size. */
    TRY(rewrite_afford(rewrite,
                       sizeof(uint32_t) * (BLOCK_ENTRIES * (uint64_t)footer.entry_words +
                                           4 * (uint64_t)footer.model_leaves),
                       err));
    TRY(codes_writer_open(&merge.writer, footer, sink, err));
    for (uint32_t leaf = least_leaf(&merge); leaf != NO_LEAF; leaf = least_leaf(&merge))
        TRY(merge_leaf(&merge, leaf, err));
    return codes_writer_finish(&merge.writer, err);
}
