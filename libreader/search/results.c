#include "libreader/search/results.h"

#include <inttypes.h>

#include "io/json/write.h"

size_t varve_results_count(const varve_results *results)
{
    return results->count;
}

const varve_hit *varve_results_hit(const varve_results *results, size_t index)
{
    return index < results->count ? &results->hits[index] : NULL;
}

const varve_chunk *varve_results_chunk(const varve_results *results, size_t hit, size_t index)
{
    bool has_it = results->chunks && hit < results->count && index < results->chunks[hit].count;
    return has_it ? &results->chunks[hit].list[index] : NULL;
}

static const struct hit_branch *find_branch(const varve_results *results, size_t hit, size_t index)
{
    bool has_it = results->branches && hit < results->count && index < results->branches[hit].count;
    return has_it ? &results->branches[hit].list[index] : NULL;
}

const varve_branch *varve_results_branch(const varve_results *results, size_t hit, size_t index)
{
    const struct hit_branch *found = find_branch(results, hit, index);
    return found ? &found->branch : NULL;
}

const varve_chunk *varve_results_branch_chunk(const varve_results *results, size_t hit,
                                              size_t branch, size_t index)
{
    const struct hit_branch *found = find_branch(results, hit, branch);
    return found && index < found->chunks.count ? &found->chunks.list[index] : NULL;
}

const varve_pruning *varve_results_pruning(const varve_results *results, size_t index)
{
    return index < results->pruning_count ? &results->pruning[index] : NULL;
}

const varve_highlight *varve_results_highlight(const varve_results *results, size_t hit,
                                               size_t index)
{
    bool has_it =
        results->highlights && hit < results->count && index < results->highlights[hit].count;
    return has_it ? &results->highlights[hit].list[index] : NULL;
}

const char *varve_results_note(const varve_results *results, size_t index)
{
    return index < results->note_count ? results->notes[index] : NULL;
}

uint64_t varve_results_total(const varve_results *results)
{
    return results->total;
}

const varve_facet_value *varve_results_facet(const varve_results *results, size_t field,
                                             size_t index)
{
    return field < results->facet_count && index < results->facets[field].count
               ? &results->facets[field].values[index]
               : NULL;
}

const varve_stats *varve_results_stats(const varve_results *results, size_t field)
{
    return field < results->stats_count ? &results->stats[field].stats : NULL;
}

static void write_facets(const varve_results *results, struct buffer *out)
{
    buffer_text(out, ",\"facets\":{");
    for (const struct facet_result *facet = results->facets;
         facet < results->facets + results->facet_count; facet++) {
        json_write_name(out, bytes_of(facet->field));
        buffer_u8(out, '[');
        for (size_t i = 0; i < facet->count; i++) {
            json_write_comma(out);
            buffer_printf(out, "{\"value\":%s,\"count\":%" PRIu64 "}", facet->values[i].value,
                          facet->values[i].count);
        }
        buffer_u8(out, ']');
    }
    buffer_u8(out, '}');
}

static void write_stats(const varve_results *results, struct buffer *out)
{
    buffer_text(out, ",\"stats\":{");
    for (size_t i = 0; i < results->stats_count; i++) {
        const varve_stats *stats = &results->stats[i].stats;
        json_write_name(out, bytes_of(results->stats[i].field));
        buffer_printf(out, "{\"count\":%" PRIu64 ",\"min\":%s,\"max\":%s,\"sum\":%s}", stats->count,
                      stats->min, stats->max, stats->sum);
    }
    buffer_u8(out, '}');
}

static void write_chunks(const struct hit_chunks *chunks, struct buffer *out)
{
    buffer_text(out, ",\"chunks\":[");
    for (const varve_chunk *chunk = chunks->list; chunk < chunks->list + chunks->count; chunk++) {
        json_write_comma(out);
        buffer_u8(out, '{');
        json_write_text_member(out, "field", chunk->field);
        json_write_number_member(out, "ordinal", chunk->ordinal);
        json_write_name(out, bytes_of("score"));
        json_write_float(out, chunk->score);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void write_branch(const struct hit_branch *found, struct buffer *out)
{
    const varve_branch *branch = &found->branch;
    json_write_comma(out);
    buffer_u8(out, '{');
    json_write_text_member(out, "kind", branch->field ? "near" : "text");
    if (branch->field) {
        json_write_number_member(out, "near", branch->near);
        json_write_text_member(out, "field", branch->field);
    }
    json_write_number_member(out, "rank", branch->rank);
    json_write_name(out, bytes_of("score"));
    json_write_float(out, branch->score);
    if (found->chunks.count > 0)
        write_chunks(&found->chunks, out);
    buffer_u8(out, '}');
}

static void write_branches(const struct hit_branches *branches, struct buffer *out)
{
    buffer_text(out, ",\"branches\":[");
    for (size_t i = 0; i < branches->count; i++)
        write_branch(&branches->list[i], out);
    buffer_u8(out, ']');
}

static void write_pruning(const varve_results *results, struct buffer *out)
{
    buffer_text(out, ",\"pruning\":[");
    for (size_t i = 0; i < results->pruning_count; i++) {
        json_write_comma(out);
        buffer_u8(out, '{');
        json_write_text_member(out, "field", results->pruning[i].field);
        json_write_number_member(out, "blocks", results->pruning[i].blocks);
        json_write_number_member(out, "skipped", results->pruning[i].skipped);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void write_highlight(const varve_highlight *highlight, struct buffer *out)
{
    json_write_comma(out);
    buffer_u8(out, '{');
    json_write_text_member(out, "field", highlight->field);
    json_write_number_member(out, "ordinal", highlight->ordinal);
    buffer_text(out, ",\"ranges\":[");
    for (size_t i = 0; i < highlight->range_count; i++) {
        json_write_comma(out);
        buffer_printf(out, "[%zu,%zu]", highlight->ranges[i].start, highlight->ranges[i].end);
    }
    buffer_text(out, "],\"snippet\":");
    json_write_string(out, bytes_at(highlight->snippet, highlight->snippet_size));
    json_write_number_member(out, "snippet_start", highlight->snippet_start);
    json_write_number_member(out, "value_bytes", highlight->value_bytes);
    buffer_u8(out, '}');
}

static void write_highlights(const struct hit_highlights *highlights, struct buffer *out)
{
    buffer_text(out, ",\"highlights\":[");
    for (size_t i = 0; i < highlights->count; i++)
        write_highlight(&highlights->list[i], out);
    buffer_u8(out, ']');
}

static void write_notes(const varve_results *results, struct buffer *out)
{
    buffer_text(out, ",\"notes\":[");
    for (size_t i = 0; i < results->note_count; i++) {
        json_write_comma(out);
        json_write_string(out, bytes_of(results->notes[i]));
    }
    buffer_u8(out, ']');
}

static void write_hit(const varve_results *results, size_t index, struct buffer *out)
{
    const varve_hit *hit = &results->hits[index];
    json_write_comma(out);
    buffer_text(out, "{\"key\":");
    json_write_string(out, bytes_at(hit->key, hit->key_size));
    buffer_text(out, ",\"score\":");
    json_write_float(out, hit->score);
    buffer_text(out, ",\"doc\":");
    buffer_append(out, hit->document, hit->document_size);
    if (varve_results_chunk(results, index, 0))
        write_chunks(&results->chunks[index], out);
    if (results->branches)
        write_branches(&results->branches[index], out);
    if (results->highlights)
        write_highlights(&results->highlights[index], out);
    buffer_u8(out, '}');
}

varve_status varve_results_json(const varve_results *results, char **json, varve_error *err)
{
    *json = NULL;
    SCOPED(buffer) out = {0};
    buffer_u8(&out, '{');
    json_write_number_member(&out, "generation", results->generation);
    json_write_number_member(&out, "took_us", results->took_us);
    if (results->counted)
        json_write_number_member(&out, "total", results->total);
    buffer_text(&out, ",\"hits\":[");
    for (size_t i = 0; i < results->count; i++)
        write_hit(results, i, &out);
    buffer_u8(&out, ']');
    if (results->facet_count > 0)
        write_facets(results, &out);
    if (results->stats_count > 0)
        write_stats(results, &out);
    if (results->pruning_count > 0)
        write_pruning(results, &out);
    if (results->note_count > 0)
        write_notes(results, &out);
    buffer_u8(&out, '}');
    return buffer_take_string(&out, json, err);
}

void varve_results_free(varve_results *results)
{
    if (!results)
        return;
    buffer_clear(&results->text);
    arena_clear(&results->arena);
    free(results);
}
