#include "tests/fuzz/sample.h"

#include <fcntl.h>

#include "daemon/maintenance/folds.h"
#include "io/base/base64.h"
#include "io/format/journal/record.h"
#include "libreader/request/from_json.h"
#include "libreader/search/results.h"
#include "libreader/search/walk.h"

/* Enough for two full blocks of postings. */
#define FIRST_ROWS 270
#define SECOND_ROWS 40
#define DIM 8
#define SPARSE_DIMENSIONS 6
#define MOST_FIELDS 32
#define MOST_REQUESTS 8
#define DELETES_TO_FOLD 8

static const char schema[] =
    "{'key':'id','content_hash':'rev','fields':{'id':{'type':'keyword'},'rev':{'type':'u64'},"
    "'price':{'type':'i64','max_overlays':3},'share':{'type':'f64','max_overlays':0},"
    "'flag':{'type':'bool'},'day':{'type':'date'},'blob':{'type':'bytes'},"
    "'sizes':{'type':'i64','multi':true},'shop.name':{'type':'keyword','max_overlays':2},"
    "'tags':{'type':'keyword','multi':true},'extra':{'type':'json'},"
    "'title':{'type':'text','column':true,'stemmer':'english','boost':2},"
    "'notes':{'type':'text','positions':false,'multi':true},"
    "'body':{'type':'text','reorder':true},"
    "'parts':{'type':'text','chunked':true,'reorder':true},"
    "'flat':{'type':'dense','dim':8,'metric':'l2','method':'flat','encoding':'u8','multi':true},"
    "'tq':{'type':'dense','dim':8,'metric':'dot','method':'tq','encoding':'f16'},"
    "'ivf':{'type':'dense','dim':8,'method':'ivf_tq','leaves':4},"
    "'scann':{'type':'dense','dim':8,'metric':'l2','method':'scann','leaves':4},"
    "'bits':{'type':'binary','dim':32,'method':'ivf','leaves':4},"
    "'terms':{'type':'sparse'},'rough':{'type':'sparse','weights':'u4'},"
    "'impacts':{'type':'sparse','method':'bmp','chunks_of':'parts','reorder':true}}}";

static struct {
    struct fixture fixture;
    struct view *view;
    struct scratch_pool scratch;
    struct request_memory memory[MOST_FIELDS][MOST_REQUESTS];
    struct sample_request requests[MOST_FIELDS][MOST_REQUESTS + 1];
} sample = {.scratch.lock = PTHREAD_MUTEX_INITIALIZER};

void sample_write_schema(struct buffer *out)
{
    write_json(out, "%s", schema);
}

static void write_words(uint64_t *random, struct buffer *out)
{
    static const char *const words[] = {"red",  "fox",    "foxes", "running", "café",
                                        "東京", "e-mail", "dog",   "3.14",    "Straße"};
    buffer_text(out, "\"all");
    for (uint32_t left = random_below(random, 4); left > 0; left--)
        buffer_printf(out, " %s", words[random_below(random, 1 + random_below(random, 10))]);
    buffer_printf(out, " w%u\"", random_below(random, 40));
}

static void write_dense(uint64_t *random, struct buffer *out)
{
    for (unsigned place = 0; place < DIM; place++)
        buffer_printf(out, "%c%u", place == 0 ? '[' : ',', 1 + random_below(random, 16));
    buffer_u8(out, ']');
}

static void write_sparse(uint64_t *random, struct buffer *out)
{
    buffer_printf(out, "{\"0\":%u", 1 + random_below(random, 200));
    buffer_printf(out, ",\"%u\":0.5}", 1 + random_below(random, SPARSE_DIMENSIONS));
}

static void write_bits(uint64_t *random, struct buffer *out)
{
    uint32_t bits = (uint32_t)random_next(random);
    buffer_u8(out, '"');
    base64_write(bytes_at(&bits, sizeof bits), out);
    buffer_u8(out, '"');
}

/* With no count, the value is not in a list. */
static void write_member(const char *name, void (*write)(uint64_t *, struct buffer *),
                         unsigned count, uint64_t *random, struct buffer *out)
{
    buffer_printf(out, ",\"%s\":%s", name, count > 0 ? "[" : "");
    write(random, out);
    for (unsigned i = 1; i < count; i++) {
        buffer_u8(out, ',');
        write(random, out);
    }
    buffer_text(out, count > 0 ? "]" : "");
}

static void write_rare_members(uint32_t key, uint64_t *random, struct buffer *out)
{
    write_json(out, ",'share':%u.25,'day':'2020-01-%02uT10:00:00Z','sizes':[%u,-3]", key,
               1 + key % 28, key);
    write_json(out, ",'shop':{'name':'a%u'},'extra':[{'a':null},1e3,'\\n']", key);
    write_member("blob", write_bits, 0, random, out);
    write_member("flat", write_dense, 1 + key % 3, random, out);
    write_member("tq", write_dense, 0, random, out);
    write_member("ivf", write_dense, 0, random, out);
    write_member("scann", write_dense, 0, random, out);
    write_member("bits", write_bits, 0, random, out);
    write_member("rough", write_sparse, 0, random, out);
}

/* Most fields are in only some documents, which keeps the sections short. */
void sample_write_document(uint32_t key, struct buffer *out)
{
    uint64_t random = key;
    unsigned chunks = 1 + key % 3;
    write_json(out, "{'id':'k%u','rev':%u,'price':%d", key, key, (int)(key * 7 % 50) - 9);
    write_member("title", write_words, 0, &random, out);
    write_member("body", write_words, 0, &random, out);
    write_member("terms", write_sparse, 0, &random, out);
    if (key % 2 == 0) {
        write_json(out, ",'flag':%s,'tags':['a%u','b%u']", key % 3 ? "true" : "false", key % 31,
                   key % 3);
        write_member("notes", write_words, chunks, &random, out);
        write_member("parts", write_words, chunks, &random, out);
        write_member("impacts", write_sparse, chunks, &random, out);
    }
    if (key % 4 == 0)
        write_rare_members(key, &random, out);
    buffer_u8(out, '}');
}

/* One commit. An operation has the number of its key twice; with none, it is an upsert. */
static void commit_each(struct fixture *fixture, const char *operation, uint32_t first,
                        uint32_t end, uint32_t step)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key += step) {
        SCOPED(buffer) text = {0};
        write_json(&text, operation ? operation : "{'upsert':", key, key);
        if (!operation) {
            sample_write_document(key, &text);
            buffer_u8(&text, '}');
        }
        buffer_u8(&text, '\0');
        SUCCEED(try_stage(transaction, (const char *)text.data));
    }
    SUCCEED(try_commit(transaction));
}

static void add_layers(struct fixture *fixture)
{
    static const char some[] = "{'update':{'id':'k%u','price':%u,'shop.name':'new','share':0.5}}";
    static const char others[] =
        "{'update':{'id':'k%u','sizes':[1,%u],'tags':['a1','c'],'flag':null,'blob':'AAAA'}}";
    for (uint32_t round = 0; round < 4; round++)
        commit_each(fixture, some, round, FIRST_ROWS, 9);
    commit_each(fixture, "{'delete':'k%u'}", 100, 130, 1);
    for (uint32_t round = 1; round < DELETES_TO_FOLD; round++)
        commit_each(fixture, "{'delete':'k%u'}", 130 + round, 131 + round, 1);
    SUCCEED(run_folds(fixture->writer, FOLD_AT_LIMITS, &last_error));
    commit_each(fixture, some, 0, 100, 2);
    commit_each(fixture, some, FIRST_ROWS - 20, FIRST_ROWS + 20, 7);
    commit_each(fixture, others, 0, 100, 12);
    commit_each(fixture, others, 200, FIRST_ROWS + SECOND_ROWS, 1);
    commit_each(fixture, "{'soft_delete':'k%u'}", 205, FIRST_ROWS + SECOND_ROWS, 33);
    commit_each(fixture, "{'delete':'k%u'}", 7, FIRST_ROWS + SECOND_ROWS, 70);
}

static void remove_sample(void)
{
    fixture_clear(&sample.fixture);
}

struct view *sample_view(void)
{
    if (sample.view)
        return sample.view;
    struct fixture *fixture = &sample.fixture;
    SCOPED(buffer) json = {0};
    sample_write_schema(&json);
    buffer_u8(&json, '\0');
    restart_identities();
    stop_wall_clock(true);
    fixture_create_with(fixture, unsynced_ops(), (const char *)json.data);
    atexit(remove_sample);
    commit_each(fixture, NULL, 0, FIRST_ROWS, 1);
    SUCCEED(try_reorder(fixture, NULL, NEVER));
    /* The first segment gets its codes as layers, and the second as sections. */
    AUTO(view) *untrained = writer_head(fixture->writer);
    EACH_FIELD (field, untrained->schema)
        if (field_is_vector(field) && vector_needs_training(&field->vector))
            SUCCEED(run_training_request(fixture->writer, field->name, &(struct rewrite_request){0},
                                         &last_error));
    commit_each(fixture, NULL, FIRST_ROWS, FIRST_ROWS + SECOND_ROWS, 1);
    add_layers(fixture);
    sample.view = writer_head(fixture->writer);
    stop_wall_clock(false);
    return sample.view;
}

const struct directory *sample_directory(void)
{
    sample_view();
    return &sample.fixture.writer->volume.directory;
}

/* In each, @ stands for the field's name, and # for a value of its type. */
static const char *const text_requests[] = {
    "{'text':'all red w7','search_fields':['@'],'highlight':true,'fields':['@']}",
    "{'text':'+all +fox -dog','search_fields':['@'],'count':true,'fields':[]}",
    "{'text':'\\'all red\\' e-mail','search_fields':['@'],'fields':[]}",
    "{'text':'runnign fo','search_fields':['@'],'typos':true,'prefix':true,'fields':[]}",
    "{'query':'@:(w1* AND all) OR NOT @:*','exhaustive':true,'fields':[]}",
    "{'text':'all','search_fields':['@'],'fields':[]}",
    NULL,
};
static const char *const column_requests[] = {
    "{'filter':{'field':'@','eq':#},'count':true,'fields':['@']}",
    "{'filter':{'field':'@','gte':#},'sort':['@:desc'],'fields':['@']}",
    "{'filter':{'not':{'field':'@','exists':false}},'facets':['@'],'stats':['@'],'fields':[]}",
    "{'filter':{'or':[{'field':'@','lt':#},{'field':'id','eq':'k4'}]},'sort':['@'],'fields':[]}",
    "{'filter':{'field':'@','in':[#]},'soft_deleted':true,'fields':[]}",
    NULL,
};
static const char *const vector_requests[] = {
    "{'near':[{'field':'@','vector':#,'probes':2,'rerank':4}],'limit':2,'fields':[]}",
    "{'near':[{'field':'@','vector':#}],'fields':['@']}",
    "{'near':[{'field':'@','vector':#,'exact':true,'combine':'sum'}],'fields':[]}",
    "{'near':[{'field':'@','vector':#}],'filter':'id:k2*','limit':3,'fields':[]}",
    NULL,
};
static const char *const sparse_requests[] = {
    "{'near':[{'field':'@','vector':#}],'limit':2,'fields':['@']}",
    "{'near':[{'field':'@','vector':#,'exact':true,'combine':'sum'}],'fields':[]}",
    "{'near':[{'field':'@','vector':#}],'filter':'id:k2*','limit':3,'fields':[]}",
    "{'near':[{'field':'@','vector':#}],'filter':'id:k20','fields':[]}",
    NULL,
};
static const char *const other_requests[] = {"{'fields':['@'],'count':true}", NULL};

static const struct {
    const char *const *requests;
    const char *value;
} by_type[FIELD_TYPE_COUNT] = {
    [FIELD_TEXT] = {text_requests, ""},
    [FIELD_KEYWORD] = {column_requests, "'a4'"},
    [FIELD_I64] = {column_requests, "12"},
    [FIELD_U64] = {column_requests, "12"},
    [FIELD_F64] = {column_requests, "8.25"},
    [FIELD_BOOL] = {column_requests, "true"},
    [FIELD_DATE] = {column_requests, "'2020-01-09T10:00:00Z'"},
    [FIELD_BYTES] = {column_requests, "'AAAA'"},
    [FIELD_JSON] = {other_requests, ""},
    [FIELD_DENSE] = {vector_requests, "[1,2,3,4,5,6,7,8]"},
    [FIELD_BINARY] = {vector_requests, "'q83vEg=='"},
    [FIELD_SPARSE] = {sparse_requests, "{'0':1,'2':40.5,'5':9}"},
};

static void add_request(const struct field *field, const char *pattern, size_t number)
{
    SCOPED(buffer) text = {0};
    for (; *pattern; pattern++)
        if (*pattern == '@' || *pattern == '#')
            write_json(&text, "%s",
                       *pattern == '@' ? field_name(field) : by_type[field->type].value);
        else
            write_json(&text, "%c", *pattern);
    struct request_memory *memory = &sample.memory[field->number][number];
    struct sample_request *made = &sample.requests[field->number][number];
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    made->json = (const char *)arena_copy(&memory->strings, buffer_contents(&text)).data;
    made->request = (varve_request){.size = sizeof made->request, .limit = DEFAULT_HIT_LIMIT};
    SUCCEED(json_parse(parser, buffer_contents(&text), &json, &last_error));
    SUCCEED(request_apply_json(json, memory, &made->request, &last_error));
    SUCCEED(search_checked(sample_view(), &made->request, NULL));
}

const struct sample_request *sample_requests(const struct field *field)
{
    const struct schema *all = sample_view()->schema;
    if (field == &all->soft_delete)
        field = &all->fields[all->key];
    const char *const *patterns = by_type[field->type].requests;
    if (sample.requests[field->number]->json)
        return sample.requests[field->number];
    size_t count = 0;
    for (; patterns[count]; count++)
        add_request(field, patterns[count], count);
    if (field->column)
        add_request(field, column_requests[2], count);
    return sample.requests[field->number];
}

const struct small_index *small_index(void)
{
    static struct small_index small;
    if (small.records.size > 0)
        return &small;
    SCOPED(fixture) fixture;
    restart_identities();
    stop_wall_clock(true);
    fixture_create(&fixture, unsynced_ops());
    commit_each(&fixture, "{'upsert':{'id':'k%u','title':'red fox','version':%u}}", 0, 4, 1);
    commit_each(&fixture, "{'update':{'id':'k%u','version':9}}", 1, 2, 1);
    commit_each(&fixture, "{'delete':'k%u'}", 2, 3, 1);
    struct writer *writer = fixture.writer;
    SUCCEED(writer_seal(writer, &last_error));
    const struct mapping *journal = writer->head->manifest.mapping;
    small.journal_file = journal->file;
    small.journal_bytes = journal->bytes.size;
    buffer_append(&small.records, journal->bytes.data,
                  writer->journal.last.offset + writer->journal.last.size);
    memcpy(&small.ring, writer->ring.file, sizeof small.ring);
    stop_wall_clock(false);
    return &small;
}

int small_index_place(struct fixture *fixture, struct bytes records, size_t journal_bytes)
{
    struct file_id journal = small_index()->journal_file;
    fixture_start(fixture, unsynced_ops());
    INSIST(mkdir(fixture->path, 0755) == 0, "%s: cannot create", fixture->path);
    int directory = open(fixture->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    write_file(directory, FILE_NAME(journal), records, journal_bytes);
    return directory;
}

varve_status search_checked(const struct view *view, const varve_request *request,
                            varve_results **out)
{
    AUTO(scratch) *scratch = NULL;
    AUTO(varve_results) *results = NULL;
    AUTO_FREE char *json = NULL;
    SUCCEED(scratch_take(&sample.scratch, &scratch, &last_error));
    TRY(search_view(view, request, NULL, scratch, &results, &last_error));
    SUCCEED(varve_results_json(results, &json, &last_error));
    if (out) {
        insist_on_json(bytes_of(json));
        *out = TAKE(results);
    }
    return VARVE_OK;
}

varve_status walk_matches(const struct view *view, const varve_request *request)
{
    AUTO(scratch) *scratch = NULL;
    SCOPED(walk) walk = {0};
    SUCCEED(scratch_take(&sample.scratch, &scratch, &last_error));
    TRY(walk_start(&walk, view, request, NULL, scratch, &last_error));
    for (const varve_hit *hit = &walk.hit; hit;)
        TRY(walk_next(&walk, &hit, &last_error));
    return VARVE_OK;
}
