/* The target `documents`. An input is lines of JSON: a schema, and then operations or additions to
 * the schema. An empty line commits. What was accepted must verify, must be the same after a merge,
 * and must come back the same when its export is loaded again. */
#include "daemon/commit/fields.h"
#include "io/schema/parse.h"
#include "tests/fuzz/sample.h"

static void insist_on_same(struct bytes a, struct bytes b, const char *what)
{
    INSIST(bytes_equal(a, b), "%s:\n%.*s\n%.*s", what, (int)a.size, a.data, (int)b.size, b.data);
}

static void check_schema_forms(const struct schema *schema, struct json_parser *parser)
{
    SCOPED(buffer) stored = {0};
    SCOPED(buffer) text = {0};
    SCOPED(buffer) stored_again = {0};
    AUTO(schema) *decoded = NULL;
    AUTO(schema) *parsed = NULL;
    const struct json *json = NULL;
    schema_encode(schema, &stored);
    SUCCEED(schema_decode(buffer_contents(&stored), &decoded, &last_error));
    schema_write_json(decoded, &text);
    SUCCEED(json_parse(parser, buffer_contents(&text), &json, &last_error));
    SUCCEED(schema_parse(json, &parsed, &last_error));
    schema_encode(parsed, &stored_again);
    INSIST(bytes_equal(buffer_contents(&stored), buffer_contents(&stored_again)),
           "the schema changes when it is printed: %.*s", (int)text.size, text.data);
}

/* Stages lines up to an empty one, and commits. False if any was refused. */
static bool commit_lines(struct writer *writer, struct json_parser *parser, struct bytes *rest)
{
    AUTO(transaction) *transaction = NULL;
    SUCCEED(transaction_begin(writer, &transaction, &last_error));
    SUCCEED(transaction_set_options(transaction, &(struct transaction_options){.skips_bad = true},
                                    &last_error));
    bool is_json = true;
    for (struct bytes line; (line = take_until(rest, '\n')).size > 0;) {
        const struct json *json = NULL;
        if (json_parse(parser, line, &json, &last_error) == VARVE_OK)
            SUCCEED(transaction_stage(transaction, json, &last_error));
        else
            is_json = false;
    }
    uint64_t generation = 0;
    SUCCEED(transaction_commit(transaction, &generation, &last_error));
    SCOPED(buffer) result = {0};
    buffer_u8(&result, '{');
    outcome_write_result(&transaction->outcome, true, generation, &result);
    buffer_u8(&result, '}');
    insist_on_json(buffer_contents(&result));
    if (outcome_listed(&transaction->outcome) > 0)
        error_set(&last_error, VARVE_REJECTED, "%.*s", (int)result.size, result.data);
    return is_json && transaction->outcome.rejected == 0;
}

static bool add_fields(struct writer *writer, struct json_parser *parser, struct bytes line)
{
    const struct json *json = NULL;
    uint64_t generation = 0;
    if (json_parse(parser, line, &json, &last_error) != VARVE_OK)
        return false;
    varve_status status = writer_add_fields(writer, json, &generation, &last_error);
    INSIST(status == VARVE_OK || status == VARVE_INVALID || status == VARVE_LIMIT, "%s",
           last_error.message);
    return status == VARVE_OK;
}

static int compare_lines(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

/* As upserts, sorted. */
static void export(struct fixture *fixture, struct buffer *out)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) lines = {0};
    varve_snapshot *snapshot = take_snapshot(fixture);
    varve_iterator *iterator = NULL;
    SUCCEED(varve_snapshot_iterate(snapshot, &iterator, &last_error));
    for (;;) {
        const varve_hit *hit = NULL;
        SUCCEED(varve_iterator_next(iterator, &hit, &last_error));
        if (!hit)
            break;
        struct bytes document = arena_copy(&arena, bytes_at(hit->document, hit->document_size));
        AUTO_FREE char *found = NULL;
        insist_on_json(document);
        SUCCEED(varve_snapshot_get(snapshot, hit->key, hit->key_size, &found, &last_error));
        insist_on_same(document, bytes_of(found), "its key gives another document");
        BUFFER_PUSH(&lines, document);
    }
    varve_iterator_free(iterator);
    varve_snapshot_release(snapshot);
    buffer_sort(&lines, sizeof(struct bytes), compare_lines);
    for (size_t i = 0; i < BUFFER_COUNT(&lines, struct bytes); i++)
        buffer_printf(out, "{\"upsert\":%s}\n", BUFFER_ITEMS(&lines, struct bytes)[i].data);
}

static void insist_on_export(struct fixture *fixture, const struct buffer *expected,
                             const char *what)
{
    SCOPED(buffer) found = {0};
    export(fixture, &found);
    insist_on_same(buffer_contents(expected), buffer_contents(&found), what);
    SUCCEED(varve_verify(fixture->path, NULL, &last_error));
}

/* A member need not fit a field that came after it, and vectors need their chunks. */
static bool can_load_export(const struct schema *schema)
{
    EACH_FIELD (field, schema)
        if (field->was_added ||
            (field->chunks_of.size > 0 && !schema_find(schema, field->chunks_of)->stored))
            return false;
    return true;
}

static void check_index(struct fixture *fixture, struct json_parser *parser)
{
    SCOPED(buffer) documents = {0};
    SUCCEED(varve_verify(fixture->path, NULL, &last_error));
    export(fixture, &documents);
    SUCCEED(try_merge(fixture, true));
    varve_status status = try_reorder(fixture, NULL, 0);
    /* It is refused where no field has the option. */
    INSIST(status == VARVE_OK || status == VARVE_INVALID, "%s", last_error.message);
    insist_on_export(fixture, &documents, "a merge changed the documents");
    if (!can_load_export(fixture->writer->head->schema))
        return;
    struct bytes lines = buffer_contents(&documents);
    apply(fixture, "{\"delete_where\":\"*\"}");
    INSIST(commit_lines(fixture->writer, parser, &lines), "an export was refused: %s\n%.*s",
           last_error.message, (int)documents.size, documents.data);
    insist_on_export(fixture, &documents, "loading an export changed the documents");
}

static bool run_documents(struct bytes input)
{
    static struct json_parser *parser;
    if (!parser)
        parser = json_parser_new(1);
    const struct json *json = NULL;
    AUTO(schema) *schema = NULL;
    if (json_parse(parser, take_until(&input, '\n'), &json, &last_error) != VARVE_OK ||
        schema_parse(json, &schema, &last_error) != VARVE_OK)
        return false;
    check_schema_forms(schema, parser);

    SCOPED(fixture) fixture;
    fixture_start(&fixture, unsynced_ops());
    restart_identities();
    SUCCEED(index_create(&fixture.root, INDEX_NAME, schema, &last_error));
    SUCCEED(fixture_try_open(&fixture));
    bool is_accepted = true;
    while (input.size > 0)
        is_accepted &= bytes_start_with(input, bytes_of("{\"fields\""))
                           ? add_fields(fixture.writer, parser, take_until(&input, '\n'))
                           : commit_lines(fixture.writer, parser, &input);
    if (fixture.writer->head->segment_count > 0)
        check_index(&fixture, parser);
    return is_accepted;
}

static void give_sample_seed(seed_taker *take)
{
    SCOPED(buffer) seed = {0};
    sample_write_schema(&seed);
    for (uint32_t key = 0; key < 2; key++) {
        write_json(&seed, "\n{'upsert':");
        sample_write_document(key, &seed);
        buffer_text(&seed, "}\n");
    }
    take(buffer_contents(&seed));
}

/* Short inputs make better use of the time, so each of these has one kind of field. */
static void give_seeds(seed_taker *take)
{
    static const struct {
        const char *field;
        const char *first;
        const char *second;
    } kinds[] = {
        {"'type':'text','stemmer':'french','boost':1.5,'column':true",
         "'L’amour d\\u00e9j\\ud83d\\ude00 U.S.A. 555-1234 東京 C++'", "1776"},
        {"'type':'text','chunked':true,'reorder':true,'positions':false", "['a b',null,'']", "'c'"},
        {"'type':'keyword','multi':true,'max_overlays':1", "['a',1.50,true]", "['b\\u0000']"},
        {"'type':'i64','stored':false", "-9223372036854775808", "{'$inc':1.999e3}"},
        {"'type':'u64','max_overlays':0", "18446744073709551615", "{'$inc':-1}"},
        {"'type':'f64'", "-1.7976931348623157e308", "{'$inc':5e-324}"},
        {"'type':'bool'", "true", "null"},
        {"'type':'date','multi':true", "['2024-02-29','0001-01-01T00:00:00.1234567-01:30']", "[]"},
        {"'type':'bytes'", "'q83vEg=='", "'q83vEg'"},
        {"'type':'json'", "{'a':[1,{'b':null}]}", "'x'"},
        {"'type':'dense','dim':3,'metric':'cosine','encoding':'f16','method':'tq','multi':true",
         "[[1,-2.5,3e-3],[0,1,0]]", "[4,5,6]"},
        {"'type':'dense','dim':2,'metric':'l2','encoding':'u8','leaves':2,'train_after':99",
         "[0,255]", "[1,2]"},
        {"'type':'binary','dim':16,'method':'scann'", "'q80='", "'AAA='"},
        {"'type':'sparse','weights':'f16'", "{'17':0.4,'65535':1e3}", "{}"},
        {"'type':'sparse','method':'bmp','reorder':true,'multi':true", "[{'1':2},{'1':0}]",
         "{'0':1}"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        SCOPED(buffer) seed = {0};
        write_json(&seed,
                   "{'key':'k','fields':{'k':{'type':'keyword'},'a.b':{%s}}}\n"
                   "{'add':{'k':1,'a':[{'b':%s,'c':0}]}}\n{'upsert':{'k':'2','a.b':%s}}\n\n"
                   "{'update':{'k':2,'a':{'b':%s}}}\n",
                   kinds[i].field, kinds[i].first, kinds[i].first, kinds[i].second);
        take(buffer_contents(&seed));
    }
    SCOPED(buffer) seed = {0};
    write_json(&seed,
               "{'key':'k','content_hash':'h','soft_delete_retention_seconds':60,'fields':"
               "{'k':{'type':'keyword'},'h':{'type':'u64'}}}\n"
               "{'upsert':{'k':1,'h':1,'n':5}}\n{'add':{'k':2}}\n{'add':{'k':3,'h':7}}\n\n"
               "{'fields':{'n':{'type':'i64'}}}\n{'soft_delete_where':{'field':'h','gt':5}}\n"
               "{'update':{'k':1,'n':{'$inc':1}}}\n{'soft_delete':2}\n\n"
               "{'delete_where':'n:9'}\n{'undelete':2}\n{'delete':3}\n");
    take(buffer_contents(&seed));
    give_sample_seed(take);
}

const struct target documents_target = {"documents", give_seeds, run_documents};
