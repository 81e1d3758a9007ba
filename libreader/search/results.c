#include "libreader/search/results.h"

#include "io/json/write.h"

size_t varve_results_count(const varve_results *results)
{
    return results->count;
}

const varve_hit *varve_results_hit(const varve_results *results, size_t index)
{
    return index < results->count ? &results->hits[index] : NULL;
}

uint64_t varve_results_total(const varve_results *results)
{
    return results->total;
}

static void write_hit(const varve_hit *hit, struct buffer *out)
{
    json_write_comma(out);
    buffer_text(out, "{\"key\":");
    json_write_string(out, bytes_at(hit->key, hit->key_size));
    buffer_text(out, ",\"score\":");
    json_write_float(out, hit->score);
    buffer_text(out, ",\"doc\":");
    buffer_append(out, hit->document, hit->document_size);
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
        write_hit(&results->hits[i], &out);
    buffer_text(&out, "]}");
    return buffer_take_string(&out, json, err);
}

void varve_results_free(varve_results *results)
{
    if (results)
        buffer_clear(&results->text);
    free(results);
}
