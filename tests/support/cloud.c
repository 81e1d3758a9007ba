#include "tests/support/cloud.h"

#include <math.h>
#include <stdio.h>

#include "io/base/base64.h"
#include "io/json/write.h"

/* Of a large cloud, only about so many documents are fetched. */
#define MOST_DOCUMENTS 60
/* Half precision holds any value up to 32 that is a multiple of one in so many. */
#define STEPS_IN_ONE 64

/* Near enough: the sum of four even spreads. */
static float random_normal(uint64_t *random)
{
    uint64_t bits = random_next(random);
    uint64_t sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return ((float)sum / 0x10000 - 2) * sqrtf(3);
}

static size_t value_count(const struct cloud *cloud)
{
    return (size_t)cloud->keys * cloud->most_vectors * cloud->type.dim;
}

static void allocate(struct cloud *cloud)
{
    cloud->rows = calloc(cloud->keys, sizeof *cloud->rows);
    cloud->values = calloc(value_count(cloud), sizeof *cloud->values);
    REQUIRE(cloud->rows && cloud->values, "out of memory");
}

void cloud_create(struct cloud *cloud, struct fixture *fixture, const struct file_ops *ops,
                  const char *options, uint32_t keys, uint64_t *random)
{
    char schema[512];
    snprintf(schema, sizeof schema,
             "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
             "\"title\":{\"type\":\"text\"},\"group\":{\"type\":\"u64\"},"
             "\"shade\":{\"type\":\"u64\"},\"vector\":{%s}}}",
             options);
    fixture_create_with(fixture, ops, schema);
    fixture->schema_json = NULL;
    const struct field *field = schema_find(fixture->writer->head->schema, bytes_of("vector"));
    *cloud = (struct cloud){.type = field->vector,
                            .is_multi = field->multi,
                            .is_stored = field->stored,
                            .scale = 1,
                            .keys = keys,
                            .most_vectors = CLOUD_MOST_VECTORS};
    ck_assert_uint_le(cloud->type.dim, CLOUD_MOST_DIM);
    allocate(cloud);
    cloud_move_centres(cloud, random);
}

void cloud_move_centres(struct cloud *cloud, uint64_t *random)
{
    for (size_t group = 0; group < CLOUD_GROUPS; group++)
        for (size_t i = 0; i < cloud->type.dim; i++)
            cloud->centres[group][i] = random_normal(random);
}

void cloud_scale_centres(struct cloud *cloud, float factor)
{
    for (size_t group = 0; group < CLOUD_GROUPS; group++)
        for (size_t i = 0; i < cloud->type.dim; i++)
            cloud->centres[group][i] *= factor;
}

void cloud_allow_vectors(struct cloud *cloud, uint32_t most_vectors)
{
    cloud_clear(cloud);
    cloud->most_vectors = most_vectors;
    allocate(cloud);
}

void cloud_copy(struct cloud *copy, const struct cloud *cloud)
{
    cloud_clear(copy);
    *copy = *cloud;
    allocate(copy);
    memcpy(copy->rows, cloud->rows, cloud->keys * sizeof *cloud->rows);
    memcpy(copy->values, cloud->values, value_count(cloud) * sizeof *cloud->values);
}

void cloud_clear(struct cloud *cloud)
{
    free(TAKE(cloud->rows));
    free(TAKE(cloud->values));
}

/* No value is zero, so neither is a vector. */
void cloud_draw(const struct cloud *cloud, uint32_t group, uint64_t *random, float *values)
{
    for (size_t i = 0; i < cloud->type.dim; i++) {
        float value = cloud->centres[group][i] + 0.7F * random_normal(random);
        if (cloud->type.encoding == ENCODING_BITS)
            values[i] = value > 0;
        else if (cloud->type.encoding == ENCODING_U8)
            values[i] = floorf(128 + 20 * value);
        else
            values[i] = (2 * floorf(value * STEPS_IN_ONE / 2) + 1) / STEPS_IN_ONE * cloud->scale;
    }
}

void cloud_pack_bits(const struct cloud *cloud, const float *values, uint8_t *bits)
{
    memset(bits, 0, cloud->type.dim / 8);
    for (size_t i = 0; i < cloud->type.dim; i++)
        bits[i / 8] |= (uint8_t)((values[i] > 0) << i % 8);
}

static void write_vector(const struct cloud *cloud, const float *values, struct buffer *out)
{
    if (vector_is_binary(&cloud->type)) {
        uint8_t bits[CLOUD_MOST_DIM / 8];
        cloud_pack_bits(cloud, values, bits);
        buffer_u8(out, '"');
        base64_write(bytes_at(bits, cloud->type.dim / 8), out);
        buffer_u8(out, '"');
        return;
    }
    for (size_t i = 0; i < cloud->type.dim; i++) {
        buffer_u8(out, i == 0 ? '[' : ',');
        json_write_float(out, values[i]);
    }
    buffer_u8(out, ']');
}

static void write_vectors(const struct cloud *cloud, uint32_t key, struct buffer *out)
{
    uint32_t count = cloud->rows[key].count;
    bool is_list = cloud->is_multi && count > 0;
    buffer_text(out, is_list ? "\"vector\":[" : count > 0 ? "\"vector\":" : "\"vector\":null");
    for (uint32_t i = 0; i < count; i++) {
        buffer_text(out, i > 0 ? "," : "");
        write_vector(cloud, cloud_vector(cloud, key, i), out);
    }
    buffer_text(out, is_list ? "]" : "");
}

static void stage_text(struct transaction *transaction, struct buffer *operation)
{
    buffer_append(operation, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)operation->data));
    REQUIRE(transaction->outcome.rejected == 0, "%s",
            BUFFER_ITEMS(&transaction->outcome.rejections, struct rejected_operation)->message);
}

void cloud_stage_row(const struct cloud *cloud, struct transaction *transaction, uint32_t key)
{
    const struct cloud_row *row = &cloud->rows[key];
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation,
                  "{\"upsert\":{\"id\":\"k%u\",\"title\":\"w%u\",\"group\":%u,\"shade\":%u%s", key,
                  row->word, row->group, row->shade, row->count > 0 ? "," : "");
    if (row->count > 0)
        write_vectors(cloud, key, &operation);
    stage_text(transaction, &operation);
}

static void draw_vectors(struct cloud *cloud, uint32_t key, uint64_t *random)
{
    struct cloud_row *row = &cloud->rows[key];
    row->count = 1 + (cloud->is_multi ? random_below(random, CLOUD_MOST_VECTORS) : 0);
    if (cloud->is_sparse && random_below(random, 5) == 0)
        row->count = 0;
    for (uint32_t i = 0; i < row->count; i++)
        cloud_draw(cloud, row->group, random, cloud_vector(cloud, key, i));
}

void cloud_upsert(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  uint64_t *random)
{
    cloud->rows[key] = (struct cloud_row){.exists = true};
    cloud->rows[key].group = random_below(random, CLOUD_GROUPS);
    cloud->rows[key].shade = random_below(random, CLOUD_SHADES);
    draw_vectors(cloud, key, random);
    cloud_stage_row(cloud, transaction, key);
}

void cloud_update(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  uint64_t *random)
{
    struct cloud_row *row = &cloud->rows[key];
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"update\":{\"id\":\"k%u\",", key);
    uint32_t choice = random_below(random, 3);
    if (choice == 0) {
        buffer_printf(&operation, "\"title\":\"w%u\"", ++row->word);
    } else if (choice == 1) {
        row->shade = random_below(random, CLOUD_SHADES);
        buffer_printf(&operation, "\"shade\":%u", row->shade);
    } else {
        draw_vectors(cloud, key, random);
        write_vectors(cloud, key, &operation);
    }
    stage_text(transaction, &operation);
}

void cloud_delete(struct cloud *cloud, struct transaction *transaction, uint32_t key,
                  const char *verb)
{
    char operation[48];
    snprintf(operation, sizeof operation, "{\"%s\":\"k%u\"}", verb, key);
    MUST(try_stage(transaction, operation));
    struct cloud_row *row = &cloud->rows[key];
    row->exists &= strcmp(verb, "delete") != 0;
    row->is_soft_deleted = row->exists && strcmp(verb, "soft_delete") == 0;
}

void cloud_commit_upserts(struct cloud *cloud, struct fixture *fixture, uint32_t first,
                          uint32_t end, uint64_t *random)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key++)
        cloud_upsert(cloud, transaction, key, random);
    MUST(try_commit(transaction));
}

void cloud_commit_deletes(struct cloud *cloud, struct fixture *fixture, uint32_t first,
                          uint32_t end)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key++)
        cloud_delete(cloud, transaction, key, "delete");
    MUST(try_commit(transaction));
}

varve_status try_train(struct fixture *fixture)
{
    return run_training_request(fixture->writer, bytes_of("vector"), &(struct rewrite_request){0},
                                &last_error);
}

struct vector_status vector_status_of(struct fixture *fixture)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    AUTO_FREE char *text = NULL;
    MUST(varve_snapshot_status(snapshot, &text, &last_error));
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture->reader);
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    MUST(json_parse(parser, bytes_of(text), &json, &last_error));
    const struct json *field = json_member(json, "vectors")->first;
    struct vector_status status = {.vectors = json_member_u64(field, "vectors"),
                                   .encoded = json_member_u64(field, "encoded")};
    const char *fingerprint = strstr(text, "\"fingerprint\":\"");
    if (fingerprint) {
        status.fingerprint = strtoull(fingerprint + strlen("\"fingerprint\":\""), NULL, 16);
        status.leaves = json_member_u64(json_member(field, "model"), "leaves");
        status.trained_on = json_member_u64(json_member(field, "model"), "trained_on");
    }
    return status;
}

static void check_document(const struct cloud *cloud, uint32_t key, const char *json)
{
    char title[32];
    snprintf(title, sizeof title, "\"title\":\"w%u\"", cloud->rows[key].word);
    REQUIRE(strstr(json, title), "%s is the wrong version", json);
    if (!cloud->is_stored || cloud->rows[key].count == 0) {
        REQUIRE(!strstr(json, "\"vector\""), "%s should show no vector", json);
        return;
    }
    SCOPED(buffer) expected = {0};
    write_vectors(cloud, key, &expected);
    buffer_u8(&expected, '\0');
    REQUIRE(strstr(json, (const char *)expected.data), "%s lacks %s", json, expected.data);
}

void cloud_check_documents(const struct cloud *cloud, varve_snapshot *snapshot)
{
    uint32_t stride = (uint32_t)divide_up(cloud->keys, MOST_DOCUMENTS);
    uint64_t live = 0;
    for (uint32_t key = 0; key < cloud->keys; key++) {
        const struct cloud_row *row = &cloud->rows[key];
        live += row->exists;
        if ((key + varve_snapshot_generation(snapshot)) % stride != 0)
            continue;
        char name[16];
        AUTO_FREE char *json = NULL;
        snprintf(name, sizeof name, "k%u", key);
        EXPECT(row->exists && !row->is_soft_deleted ? VARVE_OK : VARVE_NOT_FOUND,
               varve_snapshot_get(snapshot, name, strlen(name), &json, &last_error));
        if (json)
            check_document(cloud, key, json);
    }
    REQUIRE(varve_snapshot_live_rows(snapshot) == live, "the number of live rows is wrong");
}
