#include "tests/support/sparse_set.h"

#include <stdio.h>

#define PROMINENT_ONE_IN 100
#define USUAL_WEIGHT 2

void sparse_set_create(struct sparse_set *set, const char *options, uint32_t keys, uint64_t seed)
{
    char schema[512];
    snprintf(schema, sizeof schema,
             "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
             "\"topic\":{\"type\":\"u64\"},\"shade\":{\"type\":\"u64\"},"
             "\"title\":{\"type\":\"text\",\"reorder\":true},"
             "\"body\":{\"type\":\"text\",\"chunked\":true,\"reorder\":true},"
             "\"point\":{\"type\":\"dense\",\"dim\":2,\"method\":\"flat\",\"metric\":\"l2\"},"
             "\"terms\":{\"type\":\"sparse\",%s}}}",
             options);
    *set = (struct sparse_set){.random = seed,
                               .has_prominent_rows = true,
                               .scale = 1,
                               .keys = keys,
                               .rows = calloc(keys, sizeof *set->rows)};
    REQUIRE(set->rows, "out of memory");
    fixture_create_with(&set->fixture, unsynced_ops(), schema);
    set->fixture.schema_json = NULL;
    set->field = *schema_find(set->fixture.writer->head->schema, bytes_of("terms"));
    set->has_chunks = set->field.chunks_of.size > 0;
}

void sparse_set_clear(struct sparse_set *set)
{
    MUST(varve_verify(set->fixture.path, NULL, &last_error));
    fixture_clear(&set->fixture);
    free(set->rows);
}

static bool one_in(struct sparse_set *set, uint32_t chances)
{
    return sparse_set_below(set, chances) == 0;
}

/* Above 0, and at most 1. */
static float draw_share(struct sparse_set *set)
{
    return (float)(1 + sparse_set_below(set, 1 << 16)) * 0x1p-16F;
}

static uint32_t topic_term(uint32_t topic, uint32_t which)
{
    return SPARSE_COMMON_TERMS + topic * SPARSE_TOPIC_TERMS + which;
}

/* Some vectors are alike for all of a topic, so that scores tie. */
static void draw_vector(struct sparse_set *set, uint32_t topic, float *weights)
{
    bool is_prominent = set->has_prominent_rows && one_in(set, PROMINENT_ONE_IN);
    float top = set->scale * (is_prominent ? SPARSE_GREATEST_WEIGHT : USUAL_WEIGHT);
    if (one_in(set, 5)) {
        weights[topic_term(topic, 0)] = top;
        return;
    }
    for (uint32_t term = 0; term < SPARSE_COMMON_TERMS; term++)
        weights[term] = one_in(set, 4) ? 0 : set->scale * draw_share(set) / 4;
    for (uint32_t which = 0; which < SPARSE_TOPIC_TERMS; which++)
        weights[topic_term(topic, which)] = one_in(set, 4) ? 0 : top * draw_share(set);
    if (one_in(set, 100))
        weights[SPARSE_TERMS - 1 - sparse_set_below(set, SPARSE_TERMS - SPARSE_FIRST_RARE_TERM)] =
            top * draw_share(set);
}

static void draw_vectors(struct sparse_set *set, struct sparse_row *row)
{
    memset(row->weights, 0, sizeof row->weights);
    row->unrounded = UINT64_MAX;
    row->count = set->field.multi ? 1 + sparse_set_below(set, SPARSE_MOST_VECTORS) : 1;
    if (set->has_gaps && one_in(set, 10))
        row->count = 0;
    for (uint32_t i = 0; i < row->count; i++)
        if (!set->has_gaps || !one_in(set, 10))
            draw_vector(
                set, one_in(set, 2) || i == 0 ? row->topic : sparse_set_below(set, SPARSE_TOPICS),
                row->weights[i]);
}

/* Dimensions descend, and now and then one has the weight 0. */
static void write_vector(struct sparse_set *set, const float *weights, struct buffer *out)
{
    uint32_t zero = sparse_set_below(set, 4 * SPARSE_TERMS);
    const char *comma = "";
    buffer_u8(out, '{');
    for (uint32_t term = SPARSE_TERMS; term-- > 0;) {
        if (weights[term] == 0 && term != zero)
            continue;
        buffer_printf(out, "%s\"%u\":%.9g", comma, sparse_dimension_of(term), weights[term]);
        comma = ",";
    }
    buffer_u8(out, '}');
}

static void write_vectors(struct sparse_set *set, const struct sparse_row *row, struct buffer *out)
{
    if (row->count == 0) {
        buffer_text(out, "\"terms\":null,\"body\":null");
        return;
    }
    buffer_text(out, set->field.multi ? "\"terms\":[" : "\"terms\":");
    for (uint32_t i = 0; i < row->count; i++) {
        buffer_text(out, i > 0 ? "," : "");
        write_vector(set, row->weights[i], out);
    }
    buffer_text(out, set->field.multi ? "]" : "");
    if (!set->has_chunks)
        return;
    for (uint32_t i = 0; i < row->count; i++)
        buffer_printf(out, "%s\"t%u w%u\"", i > 0 ? "," : ",\"body\":[", row->topic,
                      sparse_set_below(set, SPARSE_WORDS));
    buffer_u8(out, ']');
}

static void end_and_stage(struct transaction *transaction, struct buffer *operation)
{
    buffer_append(operation, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)operation->data));
}

static void sparse_set_upsert(struct sparse_set *set, struct transaction *transaction, uint32_t key)
{
    struct sparse_row *row = &set->rows[key];
    row->exists = true;
    row->is_soft_deleted = false;
    row->word = sparse_set_below(set, SPARSE_WORDS);
    row->topic = sparse_set_below(set, SPARSE_TOPICS);
    row->shade = sparse_set_below(set, SPARSE_SHADES);
    draw_vectors(set, row);
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"upsert\":{\"id\":%u,\"topic\":%u,\"shade\":%u,\"title\":\"w%u\",",
                  key, row->topic, row->shade, row->word);
    if (key % 4 == 0)
        buffer_printf(&operation, "\"point\":[%u,%u],", row->topic, row->shade);
    write_vectors(set, row, &operation);
    end_and_stage(transaction, &operation);
}

/* A new title rebuilds the document, whose vectors are then rounded again from their stored form.
 */
static void update(struct sparse_set *set, struct transaction *transaction, uint32_t key)
{
    struct sparse_row *row = &set->rows[key];
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"update\":{\"id\":%u,", key);
    uint32_t choice = sparse_set_below(set, 4);
    if (choice == 0 && set->field.stored) {
        row->word = sparse_set_below(set, SPARSE_WORDS);
        row->unrounded = UINT64_MAX;
        buffer_printf(&operation, "\"title\":\"w%u\"", row->word);
    } else if (choice == 1) {
        draw_vectors(set, row);
        write_vectors(set, row, &operation);
    } else {
        row->shade = sparse_set_below(set, SPARSE_SHADES);
        buffer_printf(&operation, "\"shade\":%u", row->shade);
    }
    end_and_stage(transaction, &operation);
}

/* `verb` is delete, soft_delete or undelete. */
static void stage_verb(struct sparse_set *set, struct transaction *transaction, uint32_t key,
                       const char *verb)
{
    char operation[48];
    snprintf(operation, sizeof operation, "{\"%s\":%u}", verb, key);
    MUST(try_stage(transaction, operation));
    struct sparse_row *row = &set->rows[key];
    row->exists &= strcmp(verb, "delete") != 0;
    row->is_soft_deleted = row->exists && strcmp(verb, "soft_delete") == 0;
}

/* Any upsert, update, delete, soft delete or undelete that the row allows. */
static void sparse_set_change(struct sparse_set *set, struct transaction *transaction, uint32_t key)
{
    const struct sparse_row *row = &set->rows[key];
    uint32_t choice = sparse_set_below(set, 10);
    if (choice < 3)
        stage_verb(set, transaction, key, choice == 0 ? "soft_delete" : "delete");
    else if (choice < 5 || !row->exists)
        sparse_set_upsert(set, transaction, key);
    else if (row->is_soft_deleted)
        stage_verb(set, transaction, key, "undelete");
    else
        update(set, transaction, key);
}

void sparse_set_commit_upserts(struct sparse_set *set, uint32_t first, uint32_t end)
{
    struct transaction *transaction = begin(&set->fixture);
    for (uint32_t key = first; key < end; key++)
        sparse_set_upsert(set, transaction, key);
    MUST(try_commit(transaction));
}

void sparse_set_commit_deletes(struct sparse_set *set, uint32_t first, uint32_t end)
{
    struct transaction *transaction = begin(&set->fixture);
    for (uint32_t key = first; key < end; key++)
        stage_verb(set, transaction, key, "delete");
    MUST(try_commit(transaction));
}

void sparse_set_commit_changes(struct sparse_set *set, uint32_t count)
{
    struct transaction *transaction = begin(&set->fixture);
    for (uint32_t i = 0; i < count; i++)
        sparse_set_change(set, transaction, sparse_set_below(set, set->keys));
    MUST(try_commit(transaction));
}

void sparse_query_make(struct sparse_query *query, struct sparse_set *set, bool is_typical)
{
    query->near = (varve_near){.size = sizeof query->near,
                               .field = "terms",
                               .values = query->weights,
                               .dimensions = query->dimensions};
    uint32_t first = topic_term(sparse_set_below(set, SPARSE_TOPICS), 0);
    uint32_t others_one_in = 1U << sparse_set_below(set, 7);
    for (uint32_t term = SPARSE_TERMS; term-- > 0;) {
        bool is_usual = term < SPARSE_COMMON_TERMS || term - first < SPARSE_TOPIC_TERMS;
        if (is_typical ? !is_usual : !one_in(set, is_usual ? 2 : others_one_in))
            continue;
        size_t place = query->near.value_count++;
        query->terms[place] = term;
        query->dimensions[place] = sparse_dimension_of(term);
        query->weights[place] = set->scale * (is_typical ? 1 : draw_share(set));
        if (!is_typical && one_in(set, 10))
            query->weights[place] = 0;
    }
}
