#include "tools/benchmark/drivers/varve/vectors/writes.h"

#include <math.h>
#include <stdio.h>

#include "io/base/base64.h"
#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/measure.h"

/* A filter on one bucket passes 1% of the rows. */
#define BUCKETS 100
#define LONGEST_ROW_BYTES 32

static FILE *open_list(const char *path)
{
    FILE *list = fopen(path, "re");
    if (!list)
        err(EXIT_FAILURE, "%s", path);
    return list;
}

/* A row's key is its number. */
static bool next_key(FILE *list, char key[LONGEST_ROW_BYTES])
{
    if (!fgets(key, LONGEST_ROW_BYTES, list))
        return false;
    key[strcspn(key, "\n")] = '\0';
    return true;
}

/* To nine decimal places. With printf, this would take most of a load's time. */
static void write_number(float value, struct buffer *json)
{
    char digits[24];
    size_t start = sizeof digits;
    uint64_t billionths = (uint64_t)llrint(fabs((double)value) * 1e9);
    do {
        digits[--start] = (char)('0' + billionths % 10);
        billionths /= 10;
    } while (billionths > 0);
    if (value < 0)
        digits[--start] = '-';
    buffer_append(json, digits + start, sizeof digits - start);
    buffer_text(json, "e-9");
}

static void write_vector(const struct vector_file *vectors, size_t row, struct buffer *json)
{
    const void *vector = vector_file_at(vectors, row);
    if (vectors->is_binary) {
        buffer_u8(json, '"');
        base64_write((struct bytes){vector, vectors->bytes_each}, json);
        buffer_u8(json, '"');
        return;
    }
    const float *values = vector;
    for (size_t i = 0; i < vectors->dim; i++) {
        buffer_u8(json, i == 0 ? '[' : ',');
        write_number(values[i], json);
    }
    buffer_u8(json, ']');
}

void upsert_rows(varve_client *client, const char *list_path, const struct vector_file *vectors)
{
    varve_error error;
    SCOPED(buffer) json = {0};
    char key[LONGEST_ROW_BYTES];
    FILE *list = open_list(list_path);
    while (next_key(list, key)) {
        size_t row = strtoull(key, NULL, 10);
        buffer_reset(&json);
        buffer_printf(&json, "{\"id\":\"%s\",\"bucket\":%zu,\"vector\":", key, row % BUCKETS);
        write_vector(vectors, row, &json);
        buffer_u8(&json, '}');
        must(buffer_check(&json, &error), &error);
        must(varve_client_upsert(client, (const char *)json.data, json.size, &error), &error);
    }
    fclose(list);
}

void delete_rows(varve_client *client, const char *list_path)
{
    varve_error error;
    char key[LONGEST_ROW_BYTES];
    FILE *list = open_list(list_path);
    while (next_key(list, key))
        must(varve_client_delete(client, key, strlen(key), &error), &error);
    fclose(list);
}
