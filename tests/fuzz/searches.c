/* The targets `query`, for the language and search-box text, and `request`, for JSON requests and
 * their filter trees. Both search the sample. */
#include "libreader/request/from_json.h"
#include "libreader/search/results.h"
#include "tests/fuzz/sample.h"

/* The first byte of a query's input. The text follows. */
enum {
    IS_TEXT = 1,
    IS_FILTER = 2,
    IS_PLAIN = 4,
    MATCHES_ALL = 8,
    HAS_PREFIX = 16,
    HAS_TYPOS = 32,
    HIGHLIGHTS = 64,
    COUNTS = 128,
};

static bool is_approximate(const varve_request *request)
{
    return request->near && *request->near;
}

static void compare_with_exhaustive(varve_request request, const varve_results *pruned)
{
    static const char *const no_fields[] = {NULL};
    request.exhaustive = true;
    request.highlight = false;
    request.fields = no_fields;
    request.timeout_ms = 0;
    AUTO(varve_results) *whole = NULL;
    SUCCEED(search_checked(sample_view(), &request, &whole));
    INSIST(whole->count == pruned->count && whole->total == pruned->total,
           "pruning changed the number of hits");
    for (size_t i = 0; i < whole->count; i++)
        INSIST(strcmp(whole->hits[i].key, pruned->hits[i].key) == 0 &&
                   whole->hits[i].score == pruned->hits[i].score,
               "hit %zu is %s with %.9g, but %s with %.9g once pruned", i, whole->hits[i].key,
               whole->hits[i].score, pruned->hits[i].key, pruned->hits[i].score);
}

static varve_status answer(const varve_request *request)
{
    AUTO(varve_results) *results = NULL;
    varve_status status = search_checked(sample_view(), request, &results);
    INSIST(status == VARVE_OK || status == VARVE_INVALID || status == VARVE_BAD_QUERY ||
               status == VARVE_LIMIT || status == VARVE_TIMEOUT,
           "status %d: %s", status, last_error.message);
    if (status == VARVE_OK && !is_approximate(request))
        compare_with_exhaustive(*request, results);
    return status;
}

static bool run_query(struct bytes input)
{
    if (input.size == 0)
        return false;
    unsigned flags = input.data[0];
    AUTO_FREE char *text = strndup((const char *)input.data + 1, input.size - 1);
    varve_request request = {.size = sizeof request,
                             .limit = 3,
                             .highlight = flags & HIGHLIGHTS,
                             .count = flags & COUNTS};
    if (!(flags & IS_TEXT)) {
        *(flags & IS_FILTER ? &request.filter : &request.query) = text;
        return answer(&request) == VARVE_OK;
    }
    request.text = text;
    request.plain = flags & IS_PLAIN;
    request.match_all = flags & MATCHES_ALL;
    request.prefix = flags & HAS_PREFIX;
    request.typos = flags & HAS_TYPOS;
    varve_status status = answer(&request);
    INSIST(status == VARVE_OK || status == VARVE_LIMIT, "search-box text failed: %s",
           last_error.message);
    return status == VARVE_OK;
}

static void give_query_seeds(seed_taker *take)
{
    static const struct {
        uint8_t flags;
        const char *text;
    } queries[] = {
        {IS_TEXT | HIGHLIGHTS, "+red \"all fox\" -dog e-mail “café” std::map --force"},
        {IS_TEXT | MATCHES_ALL | COUNTS, "東京 用户身份 カタカナ ไทย 한국어 й Straße"},
        {IS_TEXT | HAS_PREFIX | HAS_TYPOS | HIGHLIGHTS, "runnign foxs ca"},
        {IS_TEXT | IS_PLAIN, "don’t l'amour U.S.A. AT&T 1,000 555-1234 C++ v1.2 titel:fox"},
        {HIGHLIGHTS, "title:(red OR fox)^2 AND NOT body:\"all dog\"~2 || !parts:fo* && foxs~1"},
        {COUNTS, "+`shop.name`:a4 -notes:* (red\\:fox)^0.5 * title:>all"},
        {IS_FILTER, "price:[-5 TO 20} rev:{10 TO *] share:<=1e2 flag:true sizes:-3"},
        {IS_FILTER, "day:>=2020-01-05 day:\"2020-01-09T11:00:00.5+01:00\" blob:AAAA"},
        {IS_FILTER | COUNTS, "tags:(a1 OR \"b2\") AND tags:a* AND id:[k1 TO k5] OR id:k7 ivf:*"},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        SCOPED(buffer) seed = {0};
        buffer_u8(&seed, queries[i].flags);
        buffer_text(&seed, queries[i].text);
        take(buffer_contents(&seed));
    }
}

static bool run_request(struct bytes input)
{
    static struct json_parser *parser;
    if (!parser)
        parser = json_parser_new(0);
    const struct json *json = NULL;
    varve_status verdict = json_validate(parser, input, &last_error);
    varve_status status = json_parse(parser, input, &json, &last_error);
    INSIST((status == VARVE_OK) == (verdict == VARVE_OK), "parsing and validation disagree: %s",
           last_error.message);
    SCOPED(request_memory) memory = {0};
    varve_request request = {.size = sizeof request, .limit = DEFAULT_HIT_LIMIT};
    return status == VARVE_OK &&
           request_apply_json(json, &memory, &request, &last_error) == VARVE_OK &&
           answer(&request) == VARVE_OK;
}

static void give_request_seeds(seed_taker *take)
{
    static const char *const others[] = {
        "{'text':'red fox','match':'all','plain':true,'offset':2,'limit':5,'timeout_ms':90000,"
        "'sort':['flag','_score','id:desc'],'facets':['tags','day'],'facet_limit':2,"
        "'filter':{'and':[{'field':'price','gt':-1,'lte':3e1},{'field':'tags','in':['b1']}]}}",
        "{'query':'parts:red','fusion':'weighted','text_weight':0.5,'candidates':20,'near':["
        "{'field':'impacts','vector':{'0':1},'weight':2,'probes':1},"
        "{'field':'scann','vector':[1,2,3,4,5,6,7,8],'probes':2,'rerank':30}],'count':true}",
        "{'text':'dog','fusion':'rrf','highlight':true,'stats':['share'],'fields':['shop','flat'],"
        "'near':[{'field':'flat','vector':[0,0,0,0,9,9,9,9],'combine':'avg'}]}",
    };
    const struct schema *schema = sample_view()->schema;
    for (uint32_t i = 0; i < schema->field_count; i++)
        for (const struct sample_request *next = sample_requests(&schema->fields[i]); next->json;
             next++)
            take(bytes_of(next->json));
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        SCOPED(buffer) seed = {0};
        write_json(&seed, "%s", others[i]);
        take(buffer_contents(&seed));
    }
}

const struct target query_target = {"query", give_query_seeds, run_query};
const struct target request_target = {"request", give_request_seeds, run_request};
