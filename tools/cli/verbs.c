#include "tools/cli/verbs.h"

#define ONE_TRANSACTION                                                                  \
    "All of it is one transaction, unless --commit-every or --commit-interval divides\n" \
    "it. If any record is rejected, nothing is committed, unless --skip-bad is given.\n"

#define ABOUT_FORMATS                                                                    \
    "FILE is JSON Lines, a JSON array, CSV or TSV, and may be compressed with gzip or\n" \
    "zstd; - or none means standard input.\n"

#define ABOUT_FILES ABOUT_FORMATS ONE_TRANSACTION

#define WITH_LAYOUT (WITH(FORMAT) | WITH(ENCODING) | WITH(DELIMITER) | WITH(HEADER_LINE))
#define WITH_NOTATION (WITH(DATE_ORDER) | WITH(DECIMAL))
#define WITH_WRITING (WITH(SKIP_BAD) | WITH(CHECKPOINT) | WITH_BATCHING | WITH_LAYOUT)

#define ABOUT_FILTERS                                                             \
    "EXPR is the query language, such as 'year:>=2000 AND tags:fox', or, if it\n" \
    "begins with {, a JSON tree, such as '{\"field\": \"year\", \"gte\": 2000}'.\n"

const struct verb verbs[] = {
    {
        .name = "create",
        .synopsis = "INDEX --schema FILE",
        .summary = "Make a new index",
        .details = "INDEX is the directory to make. FILE may be - for standard input.\n",
        .example = "echo '{\"key\": \"id\", \"fields\": {\"id\": {\"type\": \"keyword\"},\n"
                   "       \"title\": {\"type\": \"text\", \"stemmer\": \"english\"}}}' |\n"
                   "    varve create indexes/books --schema -\n",
        .options = WITH(SCHEMA),
        .check = check_create,
        .run = run_create,
    },
    {
        .name = "schema",
        .synopsis = "INDEX",
        .summary = "Show the schema, or add fields to it",
        .details =
            "Every default is spelt out, in a form that `varve create` reads back.\n"
            "\n"
            "--add rewrites nothing, so older documents are not indexed for the new fields\n"
            "until they are upserted again. It can also change a field's max_overlays, leaves\n"
            "or train_after, turn its reorder on, and change soft_delete_retention_seconds.\n"
            "FILE may be - for standard input.\n",
        .example = "varve schema indexes/books > schema.json\n"
                   "echo '{\"fields\": {\"price\": {\"type\": \"i64\"}}}' |\n"
                   "    varve schema indexes/books --add -\n",
        .options = WITH(ADD),
        .run = run_schema,
    },
    {
        .name = "infer",
        .synopsis = "[FILE...]",
        .summary = "Print the schema that upsert would infer",
        .details = ABOUT_FORMATS "It reads all of the input, and changes nothing.\n",
        .example = "varve infer books.csv > schema.json\n"
                   "varve create indexes/books --schema schema.json\n",
        .options = WITH(KEY) | WITH(SKIP_BAD) | WITH_LAYOUT | WITH_NOTATION,
        .takes_operands = true,
        .takes_no_directory = true,
        .run = run_infer,
    },
    {
        .name = "upsert",
        .synopsis = "INDEX [FILE...]",
        .summary = "Insert documents, or wholly replace them",
        .details = ABOUT_FILES
        "\n"
        "A missing index is created, with a schema inferred from all of the input.\n"
        "\n"
        "--prune makes the index mirror the input. It deletes nothing if the input is\n"
        "empty, cannot be read to its end, or has a rejected record.\n",
        .example =
            "varve upsert indexes/books books.csv\n"
            "echo '{\"id\": \"a\", \"title\": \"The red fox\"}' |\n"
            "    varve upsert indexes/books\n"
            "varve upsert indexes/books nightly.jsonl --prune --keep views,rating\n"
            "varve upsert indexes/books part-17.jsonl --checkpoint import=17\n"
            "tail -F feed.jsonl | varve upsert indexes/books --commit-interval 1 --skip-bad\n",
        .options = WITH_WRITING | WITH_NOTATION | WITH(KEY) | WITH(PRUNE) | WITH(KEEP),
        .takes_operands = true,
        .check = check_upsert,
        .run = run_upsert,
    },
    {
        .name = "add",
        .synopsis = "INDEX [FILE...]",
        .summary = "Insert documents; a live key is rejected",
        .details = ABOUT_FILES,
        .example = "varve add indexes/books monday.jsonl tuesday.jsonl\n"
                   "varve add indexes/books archive.jsonl --commit-every 100000 --skip-bad\n",
        .options = WITH_WRITING | WITH_NOTATION,
        .takes_operands = true,
        .run = run_add,
    },
    {
        .name = "update",
        .synopsis = "INDEX [FILE...]",
        .summary = "Change some fields of documents",
        .details = "Each record has the key, and the fields to change: a value sets, null unsets,\n"
                   "and {\"$inc\":N} adds. A key that is missing or soft-deleted is rejected.\n"
                   "Columns change in place; any other field rebuilds the document.\n"
                   "In a table, an empty cell changes nothing.\n"
                   "\n" ABOUT_FILES,
        .example =
            "echo '{\"id\": \"a\", \"price\": 12, \"sold\": {\"$inc\": 1}, \"tags\": null}' |\n"
            "    varve update indexes/books\n",
        .options = WITH_WRITING | WITH_NOTATION,
        .takes_operands = true,
        .run = run_update,
    },
    {
        .name = "delete",
        .synopsis = "INDEX [KEY...]",
        .summary = "Delete documents by key or by filter",
        .details =
            "A missing key is accepted. A soft delete becomes a real one after the schema's\n"
            "soft_delete_retention_seconds.\n"
            "\n" ONE_TRANSACTION "\n" ABOUT_FILTERS,
        .example = "varve delete indexes/books a b\n"
                   "varve delete indexes/books --keys withdrawn.txt\n"
                   "varve delete indexes/books --where 'year:<1900' --soft\n",
        .options = WITH_WRITING | WITH(KEYS) | WITH(WHERE) | WITH(SOFT),
        .takes_operands = true,
        .check = check_delete,
        .run = run_delete,
    },
    {
        .name = "undelete",
        .synopsis = "INDEX KEY...",
        .summary = "Undo soft deletes",
        .details = "A missing key is rejected. `varve search --soft-deleted` finds what can be\n"
                   "brought back.\n"
                   "\n" ONE_TRANSACTION,
        .example = "varve undelete indexes/books a b\n",
        .options = WITH_WRITING | WITH(KEYS),
        .takes_operands = true,
        .check = check_undelete,
        .run = run_undelete,
    },
    {
        .name = "apply",
        .synopsis = "INDEX [FILE...]",
        .summary = "Run mixed operations in order",
        .details = "Each line is one of:\n"
                   "  {\"upsert\":DOCUMENT}, {\"add\":DOCUMENT}, {\"update\":DOCUMENT}\n"
                   "  {\"delete\":KEY}, {\"soft_delete\":KEY}, {\"undelete\":KEY}\n"
                   "  {\"delete_where\":FILTER}, {\"soft_delete_where\":FILTER}\n"
                   "A FILTER is a string or a tree. It cannot follow an upsert, add, update or\n"
                   "undelete. In a table, a column called _op names each row's operation.\n"
                   "\n" ABOUT_FILES,
        .example = "printf '%s\\n' '{\"delete\": \"a\"}' '{\"upsert\": {\"id\": \"b\"}}' |\n"
                   "    varve apply indexes/books\n",
        .options = WITH_WRITING | WITH_NOTATION,
        .takes_operands = true,
        .run = run_apply,
    },
    {
        .name = "get",
        .synopsis = "INDEX KEY...",
        .summary = "Show documents by key",
        .details = "If a key is missing, the others are still shown, and the exit status is 1.\n"
                   "Long vectors are abridged, except with --json.\n",
        .example = "varve get indexes/books a b --json\n",
        .takes_operands = true,
        .check = check_get,
        .run = run_get,
    },
    {
        .name = "export",
        .synopsis = "INDEX",
        .summary = "Print every live document",
        .details = "The documents come from one snapshot, as JSON Lines that `varve upsert`\n"
                   "reads back. Soft-deleted ones are left out.\n"
                   "\n" ABOUT_FILTERS,
        .example = "varve export indexes/books > books.jsonl\n"
                   "varve export indexes/books --filter 'year:[1990 TO 1999]'\n",
        .options = WITH(LOSSY) | WITH(FILTER),
        .run = run_export,
    },
    {
        .name = "search",
        .synopsis = "INDEX [TEXT...]",
        .summary = "Find the documents that match best",
        .details =
            "TEXT is what a person types into a search box: words, \"phrases\", +must and\n"
            "-not. It never fails to parse; without it, everything matches. Put text after\n"
            "-- if it is -h or begins with two dashes.\n"
            "\n" ABOUT_FILTERS "An option that takes a list may also be repeated.\n"
            "\n"
            "The JSON of --near is an array of numbers, base64 for a binary field, an\n"
            "object such as {\"17\": 0.4} for a sparse one, or an object with vector and any\n"
            "of probes, rerank, exact, combine and weight. FIELD=@FILE reads that from FILE,\n"
            "and FIELD=@- from standard input.\n"
            "\n"
            "--near may be repeated, and given beside TEXT or --query; their rankings are\n"
            "then fused. --probes, --rerank, --exact, --combine and --weight belong to the\n"
            "--near before them, or to all if they come first.\n"
            "\n"
            "A request's members are text, query, plain, match, prefix, typos, highlight,\n"
            "filter, soft_deleted, sort, limit, offset, count, facets, facet_limit, stats,\n"
            "fields, search_fields, near, fusion, candidates, text_weight, exhaustive and\n"
            "timeout_ms. The flags give their defaults, but --filter cannot be replaced.\n",
        .example = "varve search indexes/books red fox -arctic\n"
                   "varve search indexes/books 'artic fo' --prefix --typos\n"
                   "varve search indexes/books --query 'title:\"red fox\"~2 AND den*' --count\n"
                   "varve search indexes/books --filter 'price:<20' --sort year:desc --facet tags\n"
                   "varve search indexes/books --near embedding=@query.json --filter year:2024\n"
                   "varve search indexes/books red fox --near embedding=@query.json --weight 2 \\\n"
                   "    --near 'terms={\"17\": 0.4, \"902\": 1.1}'\n"
                   "echo '{\"text\": \"fox\", \"limit\": 3}' |\n"
                   "    varve search indexes/books --requests -\n",
        .options = WITH(QUERY) | WITH(PLAIN) | WITH(MATCH) | WITH(PREFIX) | WITH(TYPOS) |
                   WITH(HIGHLIGHT) | WITH(LIMIT) | WITH(OFFSET) | WITH(FILTER) |
                   WITH(SOFT_DELETED) | WITH(SORT) | WITH(FACET) | WITH(FACET_LIMIT) | WITH(STATS) |
                   WITH(COUNT) | WITH(FIELDS) | WITH(SEARCH_FIELDS) | WITH(EXHAUSTIVE) |
                   WITH(NEAR) | WITH_NEARNESS | WITH_FUSING | WITH(TIMEOUT_MS) | WITH(REQUESTS) |
                   WITH(SAME_SNAPSHOT),
        .takes_operands = true,
        .takes_dashed_text = true,
        .check = check_search,
        .run = run_search,
    },
    {
        .name = "status",
        .synopsis = "INDEX",
        .summary = "Show counts, disk use, pins, times and jobs",
        .details = "It needs no daemon, starts none, and never waits for a writer.\n",
        .example = "varve status indexes/books\n",
        .run = run_status,
    },
    {
        .name = "top",
        .synopsis = "ROOT|INDEX",
        .summary = "Show commits, times, jobs and readers, live",
        .details =
            "Press q to leave. If the output is not a terminal, frames are printed one after\n"
            "another. It starts no daemon, and holds no pin between looks.\n",
        .example = "varve top indexes\n"
                   "varve top indexes/books --interval 10 --frames 6 > minute.txt\n",
        .options = WITH(INTERVAL) | WITH(FRAMES),
        .run = run_top,
    },
    {
        .name = "metrics",
        .synopsis = "ROOT|INDEX",
        .summary = "Print metrics for Prometheus",
        .details =
            "With no daemon, it gives what a reader can see. An index that cannot be read has\n"
            "varve_index_readable 0, and the exit status is still 0.\n",
        .example = "varve metrics indexes > varve.new && mv varve.new varve.prom\n",
        .run = run_metrics,
    },
    {
        .name = "watch",
        .synopsis = "INDEX",
        .summary = "Print a line for each new generation",
        .details = "It begins with the current one, and runs until it is interrupted or the index\n"
                   "is dropped.\n",
        .example = "varve watch indexes/books --json\n",
        .run = run_watch,
    },
    {
        .name = "merge",
        .synopsis = "INDEX",
        .summary = "Merge all segments into one",
        .details = "Dead rows are kept, unless --compact is given. Searches and writes go on.\n",
        .example = "varve merge indexes/books --compact\n",
        .options = WITH(COMPACT),
        .run = run_merge,
    },
    {
        .name = "compact",
        .synopsis = "INDEX",
        .summary = "Drop dead rows from each segment",
        .details = "Searches and writes go on. The space returns once no reader pins the old\n"
                   "files; `varve status` lists the pins.\n",
        .example = "varve compact indexes/books --memory-budget-mb 64\n"
                   "varve compact indexes/books --segment 12\n",
        .options = WITH(SEGMENT) | WITH(MEMORY_BUDGET_MB),
        .run = run_compact,
    },
    {
        .name = "purge",
        .synopsis = "INDEX",
        .summary = "Erase deleted documents from every file",
        .details = "It returns once no file of the index holds a document that was deleted or\n"
                   "replaced before it began. Soft-deleted ones stay. Readers that pin old files\n"
                   "make it wait; after --timeout it names them, and the exit status is 1.\n",
        .example = "varve delete indexes/books a && varve purge indexes/books --timeout 60\n",
        .options = WITH(TIMEOUT),
        .run = run_purge,
    },
    {
        .name = "train",
        .synopsis = "INDEX FIELD",
        .summary = "Train a vector field's model afresh",
        .details =
            "The daemon trains by itself once the field has train_after vectors; until then\n"
            "its searches are exact. Use this to train sooner, or after the vectors have\n"
            "changed in kind. Searches and writes go on.\n",
        .example = "varve train indexes/books embedding\n",
        .takes_operands = true,
        .check = check_train,
        .run = run_train,
    },
    {
        .name = "reorder",
        .synopsis = "INDEX [FIELD]",
        .summary = "Put like documents together in a field's index",
        .details =
            "It makes a text field smaller, and a sparse one with the method bmp faster. The\n"
            "field needs \"reorder\": true in the schema; without FIELD, all such fields are\n"
            "reordered. Scores do not change, and searches and writes go on. The daemon also\n"
            "reorders large segments by itself.\n"
            "\n"
            "With --budget, a segment's pass may end early, and the next one resumes it.\n",
        .example = "varve reorder indexes/books\n"
                   "varve reorder indexes/books terms --budget 10\n",
        .options = WITH(BUDGET),
        .takes_operands = true,
        .check = check_reorder,
        .run = run_reorder,
    },
    {
        .name = "cancel",
        .synopsis = "INDEX [JOB]",
        .summary = "Cancel a merge or another running job",
        .details =
            "JOB is a number that `varve status` shows; without it, all of the index's jobs\n"
            "are cancelled. Nothing is lost but their work so far. Background work starts\n"
            "again after a minute, unless it is paused.\n",
        .example = "varve cancel indexes/books 7\n",
        .takes_operands = true,
        .check = check_cancel,
        .run = run_cancel,
    },
    {
        .name = "pause",
        .synopsis = "INDEX",
        .summary = "Pause background maintenance",
        .details =
            "Merges, compactions, folds, training and reordering stop until `varve resume`,\n"
            "across restarts too. Writes go on, and do whatever maintenance they cannot go\n"
            "on without.\n",
        .example = "varve pause indexes/books\n",
        .run = run_pause,
    },
    {
        .name = "resume",
        .synopsis = "INDEX",
        .summary = "Resume background maintenance",
        .details = "It undoes `varve pause`.\n",
        .example = "varve resume indexes/books\n",
        .run = run_resume,
    },
    {
        .name = "backup",
        .synopsis = "INDEX DEST",
        .summary = "Copy one generation, while writes go on",
        .details =
            "DEST is a new or empty directory. It becomes an index, whole or not at all, and\n"
            "every checksum is checked on the way. To restore it, put it in the index's\n"
            "place, or back it up to there.\n",
        .example = "varve backup indexes/books backups/books-monday\n",
        .takes_operands = true,
        .check = check_backup,
        .run = run_backup,
    },
    {
        .name = "verify",
        .synopsis = "INDEX",
        .summary = "Check every checksum and invariant",
        .details =
            "Each damaged file is named, and the exit status is 1. Nothing is changed.\n"
            "\n"
            "With --repair, damaged segments leave the index, and their documents with them.\n"
            "Their files are kept as INDEX/*.damaged. No deleted or replaced document comes\n"
            "back. The exit status is 0 if the index is sound afterwards.\n",
        .example = "varve verify indexes/books\n"
                   "varve verify indexes/books --repair\n",
        .options = WITH(REPAIR),
        .run = run_verify,
    },
    {
        .name = "list",
        .synopsis = "ROOT",
        .summary = "Name the indexes in a directory",
        .details = "They are listed one a line, in order of name.\n",
        .example = "varve list indexes\n",
        .run = run_list,
    },
    {
        .name = "drop",
        .synopsis = "INDEX",
        .summary = "Remove an index",
        .details = "It does not ask first, and cannot be undone.\n",
        .example = "varve drop indexes/books\n",
        .run = run_drop,
    },
    {0},
};

const struct verb *verb_find(const char *name)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (strcmp(verb->name, name) == 0)
            return verb;
    return NULL;
}
