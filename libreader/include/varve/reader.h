/* Search a Varve index in your own process. Link with `pkg-config --libs varve-reader`.
 *
 *     varve_reader *reader;
 *     varve_snapshot *snapshot;
 *     varve_results *results;
 *     varve_error err;
 *     varve_request request = {.size = sizeof request, .text = "red fox", .limit = 10};
 *     if (varve_reader_open("indexes/books", NULL, &reader, &err) ||
 *         varve_reader_snapshot(reader, &snapshot, &err) ||
 *         varve_snapshot_search(snapshot, &request, &results, &err))
 *         errx(1, "%s", err.message);
 *     for (size_t i = 0; i < varve_results_count(results); i++)
 *         puts(varve_results_hit(results, i)->key);
 *
 * Threads: any number may share a reader or a snapshot. An iterator serves one at a time.
 *
 * Fork: a reader keeps working in the child, which pins for itself. Snapshots and iterators taken
 * before the fork fail there with VARVE_FORKED, and may still be released.
 *
 * Disk space: a snapshot keeps its generation's files on disk until it is released, and a reader
 * keeps its latest snapshot ready for the next call. A reader that may sit idle should call
 * varve_reader_trim, or be opened with `follow`.
 *
 * Structs that begin with `size` grow in later releases: zero them, and set it to their sizeof.
 * Those that the library hands out grow too, but for varve_range, so use them only through its
 * pointers. A string given through a `char **` is yours, for varve_free. Every function that frees
 * accepts NULL. */
#ifndef VARVE_READER_H
#define VARVE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <varve/error.h>
#include <varve/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct varve_reader varve_reader;
typedef struct varve_snapshot varve_snapshot;
typedef struct varve_results varve_results;
typedef struct varve_iterator varve_iterator;

/* The release of the library that is loaded, such as "1.0.0". The string is static. */
const char *varve_reader_version(void);

/* Frees a string that this library returned through a `char **`. */
void varve_free(void *string);

/* Readers */

typedef struct varve_reader_options {
    size_t size;
    /* Shown beside this reader's pins in `varve status`. Default: the program's name. */
    const char *name;
    /* Run a thread that maps each new generation ahead of the queries, and lets the old go. */
    bool follow;
} varve_reader_options;

/* Opens the index in the directory `path`; no daemon is needed. `options` may be NULL. */
varve_status varve_reader_open(const char *path, const varve_reader_options *options,
                               varve_reader **reader, varve_error *err);

/* Snapshots that are still held stay valid until they are released. */
void varve_reader_close(varve_reader *reader);

/* Pins the newest generation. When nothing has changed this makes no system call. */
varve_status varve_reader_snapshot(varve_reader *reader, varve_snapshot **snapshot,
                                   varve_error *err);

typedef struct varve_generation {
    size_t size;
    uint64_t generation;
    uint64_t live_rows;
    uint64_t physical_rows;
    /* When it was committed, in microseconds since 1970. */
    uint64_t time_us;
} varve_generation;

/* Sleeps until `generation` or a later one is published, or fails with VARVE_TIMEOUT. A negative
 * timeout waits for ever. `found`, unless NULL, describes the first such generation that the ring
 * still remembers, so that a caller can step through them all. */
varve_status varve_reader_wait(varve_reader *reader, uint64_t generation, int timeout_ms,
                               varve_generation *found, varve_error *err);

/* Lets go of the snapshot and the scratch memory that the reader keeps between calls. */
void varve_reader_trim(varve_reader *reader);

/* Snapshots */

void varve_snapshot_release(varve_snapshot *snapshot);
uint64_t varve_snapshot_generation(const varve_snapshot *snapshot);
/* Soft-deleted documents are among them. */
uint64_t varve_snapshot_live_rows(const varve_snapshot *snapshot);

/* The schema as JSON, with every default spelt out. */
varve_status varve_snapshot_schema(varve_snapshot *snapshot, char **json, varve_error *err);

/* Counts, segments, disk use and other readers' pins, as the JSON of `varve status`. A reader
 * knows nothing of the daemon, so `io_backend` is null. */
varve_status varve_snapshot_status(varve_snapshot *snapshot, char **json, varve_error *err);

/* The document with this key as one line of JSON; VARVE_NOT_FOUND if it is absent or
 * soft-deleted. */
varve_status varve_snapshot_get(varve_snapshot *snapshot, const char *key, size_t key_size,
                                char **json, varve_error *err);

/* Search */

/* How a document with several vectors scores. */
typedef enum varve_combine {
    VARVE_COMBINE_MAX,
    VARVE_COMBINE_SUM,
    VARVE_COMBINE_AVG,
} varve_combine;

/* Ranks the documents by how near their vectors are. A score is the cosine, the dot product, or
 * minus the Euclidean or the Hamming distance, and is always exact. */
typedef struct varve_near {
    size_t size;
    const char *field;
    /* The query: `values` for a dense field, `bits` for a binary one, and for a sparse one,
     * `values` with as many `dimensions`. */
    const float *values;
    size_t value_count;
    const uint8_t *bits;
    size_t byte_count;
    /* How many of the model's leaves are scanned, and how many of the best candidates are then
     * scored exactly. Default: enough to find 95% of the nearest. For a sparse field with the
     * method bmp, `probes` caps the superblocks that are visited. Default: an exact answer. */
    uint32_t probes;
    uint32_t rerank;
    /* Score every vector. So do a sum and an average, unless `probes` or `rerank` is set. */
    bool exact;
    varve_combine combine;
    /* In any order. An empty sparse vector needs neither these nor `values`. */
    const uint32_t *dimensions;
    /* Its share in a fusion. Default: 1. */
    bool has_weight;
    float weight;
} varve_near;

/* How the branches of a request, which are its text and each `near`, make one ranking. */
typedef enum varve_fusion {
    /* Each adds its weight over 60 plus the document's rank in it. */
    VARVE_FUSION_RRF,
    /* Each adds its weight times its score, scaled so that its candidates span 0 to 1. */
    VARVE_FUSION_WEIGHTED,
} varve_fusion;

typedef struct varve_request {
    size_t size;
    /* What a person typed: words, "phrases", +must, -not. It never fails to parse. With neither
     * this nor `query`, everything matches. */
    const char *text;
    /* The strict query language, in place of `text`. A mistake is VARVE_BAD_QUERY. */
    const char *query;
    /* The text fields that unqualified words reach, ending with NULL. Default: all. */
    const char *const *search_fields;
    /* The members that each hit's document holds, ending with NULL. Default: all but vectors. An
     * empty list reads no stored data. */
    const char *const *fields;
    /* How many hits to return, after skipping `offset`. Zero returns none. */
    uint32_t limit;
    uint32_t offset;
    /* `text` is words only, with no operators. */
    bool plain;
    /* Every word of `text` is needed; by default any one is enough. */
    bool match_all;
    /* Also count every match. */
    bool count;
    /* Score every match instead of pruning. The answer is the same, only slower. */
    bool exhaustive;
    /* Soft-deleted documents match too. */
    bool soft_deleted;
    /* Only documents that pass both of these match; neither adds to a score. The first is in the
     * query language, and must not be empty. */
    const char *filter;
    const varve_filter *filter_tree;
    /* Each of these three ends with NULL. An entry of `sort` is a column or _score, with :asc or
     * :desc if wanted. Default: by score. */
    const char *const *sort;
    /* Columns whose commonest values, and whose count, least, greatest and sum, are wanted. */
    const char *const *facets;
    const char *const *stats;
    /* The most values for each facet. Default: 10. */
    uint32_t facet_limit;
    /* Fail with VARVE_TIMEOUT once so much time has passed. Default: never. */
    uint32_t timeout_ms;
    /* The last word of `text` may be unfinished; its words may be misspelt. Exact matches come
     * first. */
    bool prefix;
    bool typos;
    /* Find where each hit matches: see varve_results_highlight. */
    bool highlight;
    /* It ends with NULL, and excludes `sort`. Several, or one beside a text or query, are fused. */
    const varve_near *const *near;
    varve_fusion fusion;
    /* How many of its best documents each branch gives to a fusion. Default: 100. */
    uint32_t candidates;
    /* The share of the text or query in a fusion. Default: 1. */
    bool has_text_weight;
    float text_weight;
} varve_request;

/* Both strings end with a NUL, and last as long as the results. A key may also contain NULs. */
typedef struct varve_hit {
    const char *key;
    size_t key_size;
    /* The document, as one line of JSON. */
    const char *document;
    size_t document_size;
    float score;
} varve_hit;

/* The results own their memory, and may outlive the snapshot. */
varve_status varve_snapshot_search(varve_snapshot *snapshot, const varve_request *request,
                                   varve_results **results, varve_error *err);

size_t varve_results_count(const varve_results *results);
/* Best first, or as sorted; NULL past the end. */
const varve_hit *varve_results_hit(const varve_results *results, size_t index);

typedef struct varve_chunk {
    const char *field;
    /* Its place in the field's array, from zero. */
    uint32_t ordinal;
    float score;
} varve_chunk;

/* The chunks of a hit that matched, best first and at most 100; NULL past the end of either. */
const varve_chunk *varve_results_chunk(const varve_results *results, size_t hit, size_t index);

/* How a fused hit did in one branch of the request. */
typedef struct varve_branch {
    /* NULL for the text or query. Otherwise `near` is its place in the request's list. */
    const char *field;
    uint32_t near;
    /* From 1. */
    uint32_t rank;
    float score;
} varve_branch;

/* The branches that had the hit among their candidates, the text first; NULL past the end. */
const varve_branch *varve_results_branch(const varve_results *results, size_t hit, size_t index);
/* That branch's own best chunks. Those of varve_results_chunk are a fusion of all of them. */
const varve_chunk *varve_results_branch_chunk(const varve_results *results, size_t hit,
                                              size_t branch, size_t index);

/* How many blocks of a sparse field a search could have scored, and how many of them it did not. */
typedef struct varve_pruning {
    const char *field;
    uint64_t blocks;
    uint64_t skipped;
} varve_pruning;

/* One for each sparse `near`, in their order; NULL past the end. */
const varve_pruning *varve_results_pruning(const varve_results *results, size_t index);

/* Bytes of UTF-8, from `start` up to `end`. */
typedef struct varve_range {
    size_t start;
    size_t end;
} varve_range;

/* Where one value of a stored text field matches. */
typedef struct varve_highlight {
    const char *field;
    /* Its place among the field's values, from zero. */
    uint32_t ordinal;
    /* In the original value, and ascending. Some may lie outside the snippet. */
    const varve_range *ranges;
    size_t range_count;
    /* The best part of the value, or all of a short one, with no markup. It ends with a NUL. */
    const char *snippet;
    size_t snippet_size;
    /* Where it lies in the value, and how long the whole value is. */
    size_t snippet_start;
    size_t value_bytes;
} varve_highlight;

/* In the order of the document, if the request asked for them; NULL past the end of either. */
const varve_highlight *varve_results_highlight(const varve_results *results, size_t hit,
                                               size_t index);

/* For people: why a search may have found nothing, such as a member that is not indexed. NULL past
 * the end. */
const char *varve_results_note(const varve_results *results, size_t index);

/* The exact number of matches, if the request asked to count them; otherwise 0. */
uint64_t varve_results_total(const varve_results *results);

/* A column's values are given as JSON, so that every type is exact. They last as long as the
 * results. */
typedef struct varve_facet_value {
    const char *value;
    /* The matching documents that have it. */
    uint64_t count;
} varve_facet_value;

typedef struct varve_stats {
    /* Of values, not documents. */
    uint64_t count;
    /* "null" if there is no value, or for `sum`, if the type has none. */
    const char *min;
    const char *max;
    const char *sum;
} varve_stats;

/* `field` is a place in the request's list. Commonest first; NULL past the end of either. */
const varve_facet_value *varve_results_facet(const varve_results *results, size_t field,
                                             size_t index);
const varve_stats *varve_results_stats(const varve_results *results, size_t field);

/* The whole reply, as the JSON of `varve search`. */
varve_status varve_results_json(const varve_results *results, char **json, varve_error *err);
void varve_results_free(varve_results *results);

/* Iteration */

/* Visits every document that is not soft-deleted. The iterator holds the snapshot until it is
 * freed. */
varve_status varve_snapshot_iterate(varve_snapshot *snapshot, varve_iterator **iterator,
                                    varve_error *err);
/* The same for every match of a request, whole and unscored, in no particular order. */
varve_status varve_snapshot_select(varve_snapshot *snapshot, const varve_request *request,
                                   varve_iterator **iterator, varve_error *err);
/* Sets `*hit` to the next document, valid until the next call, or to NULL at the end. */
varve_status varve_iterator_next(varve_iterator *iterator, const varve_hit **hit, varve_error *err);
void varve_iterator_free(varve_iterator *iterator);

/* Whole indexes */

typedef struct varve_verify_options {
    size_t size;
    /* Called for each fault; the message names the damaged file. */
    void (*problem)(void *context, const char *message);
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
} varve_verify_options;

/* Checks every checksum and invariant of the newest generation, while writes go on. Returns
 * VARVE_CORRUPT, with the first fault, if it found any. `options` may be NULL. */
varve_status varve_verify(const char *path, const varve_verify_options *options, varve_error *err);

typedef struct varve_backup_options {
    size_t size;
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    /* Asked now and then. If it says so, the backup fails with VARVE_CANCELLED. */
    bool (*is_cancelled)(void *context);
    void *context;
} varve_backup_options;

/* Copies the snapshot to the directory `destination`, which must be absent or empty. The copy is an
 * index. It appears whole and durable, or not at all. `options` may be NULL. */
varve_status varve_snapshot_backup(varve_snapshot *snapshot, const char *destination,
                                   const varve_backup_options *options, varve_error *err);

/* Calls `visit` with the name of each index under `root`, in order of name. */
varve_status varve_list(const char *root, void (*visit)(void *context, const char *name),
                        void *context, varve_error *err);

#ifdef __cplusplus
}
#endif

#endif
