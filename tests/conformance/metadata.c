/* Masks and their overlays, manifests, lists of layers and schemas: round trip, truncation and bit
 * flips, both under the envelope's checksums and with those made to fit. */
#include "io/base/hash.h"
#include "io/format/mask/mask.h"
#include "io/schema/parse.h"
#include "tests/conformance/fixture.h"

static const struct index_id index_id = {{1, 2, 3}};

/* What is known of an artifact without reading it. */
struct context {
    uint32_t rows;
    uint32_t dead_count;
    /* The values that went in, in the form that `decode` writes. */
    struct buffer expected;
};

struct format {
    enum artifact_kind kind;
    /* Writes a payload, whose size grows with `context->rows`. */
    void (*generate)(struct context *context, struct buffer *out);
    varve_status (*decode)(const struct artifact *artifact, const struct context *context,
                           struct buffer *out);
    /* Whether the payload alone shows every flipped bit. */
    bool checks_itself;
    /* Whether a payload that is cut between two entries is just a shorter one. */
    bool may_end_early;
};

static void encode_deaths(enum artifact_kind kind, const uint64_t *live, uint32_t rows,
                          struct buffer *out)
{
    SCOPED(buffer) dead = {0};
    for (uint32_t row = 0; row < rows; row++)
        if (!bitmap_get(live, row))
            buffer_u32(&dead, row);
    uint32_t count = (uint32_t)BUFFER_COUNT(&dead, uint32_t);
    if (kind == ARTIFACT_MASK)
        mask_encode(live, rows, count, out);
    else
        mask_overlay_encode(BUFFER_ITEMS(&dead, uint32_t), count, rows, out);
}

static void generate_deaths(enum artifact_kind kind, struct context *context, struct buffer *out)
{
    AUTO_FREE uint64_t *live = calloc(bitmap_words(context->rows), sizeof *live);
    for (uint32_t row = 0; row < context->rows; row++) {
        if (row == context->rows - 1 || one_in(4))
            context->dead_count++;
        else
            bitmap_set(live, row);
    }
    encode_deaths(kind, live, context->rows, out);
    buffer_append(&context->expected, live, bitmap_words(context->rows) * sizeof *live);
}

static varve_status decode_deaths(enum artifact_kind kind, const struct artifact *artifact,
                                  const struct context *context, struct buffer *out)
{
    struct layer layer = {.kind = kind, .rows = context->dead_count};
    struct mask_layer mask;
    TRY(mask_layer_open(artifact, &layer, context->rows, &mask, &error));
    TRY(mask_layer_verify(artifact, &mask, &error));
    AUTO_FREE uint64_t *live = calloc(bitmap_words(context->rows), sizeof *live);
    bitmap_fill(live, context->rows);
    EXPECT(mask_layer_apply(&mask, live, context->rows), "a live row could not be deleted");
    for (uint32_t row = 0; row < context->rows; row++)
        EXPECT(mask_layer_deletes(&mask, row) != bitmap_get(live, row), "row %u", row);
    buffer_append(out, live, bitmap_words(context->rows) * sizeof *live);
    EXPECT(mask.live || !mask_layer_apply(&mask, live, context->rows), "a row died twice");
    return VARVE_OK;
}

static void generate_mask(struct context *context, struct buffer *out)
{
    generate_deaths(ARTIFACT_MASK, context, out);
}

static varve_status decode_mask(const struct artifact *artifact, const struct context *context,
                                struct buffer *out)
{
    return decode_deaths(ARTIFACT_MASK, artifact, context, out);
}

static void generate_overlay(struct context *context, struct buffer *out)
{
    generate_deaths(ARTIFACT_MASK_OVERLAY, context, out);
}

static varve_status decode_overlay(const struct artifact *artifact, const struct context *context,
                                   struct buffer *out)
{
    return decode_deaths(ARTIFACT_MASK_OVERLAY, artifact, context, out);
}

static uint64_t any_number(void)
{
    return random_bits(random_below(65));
}

static struct artifact_ref any_ref(void)
{
    struct artifact_ref ref = {.checksum = random_u64()};
    ref.file = any_number();
    ref.offset = any_number();
    ref.size = any_number();
    return ref;
}

static void describe_manifest(const struct manifest *manifest, struct buffer *out)
{
    buffer_append(out, manifest, offsetof(struct manifest, segments));
    buffer_concat(out, &manifest->segments);
    buffer_bytes(out, manifest->checkpoints);
}

static void generate_manifest(struct context *context, struct buffer *out)
{
    SCOPED(manifest) manifest = {.generation = UINT64_MAX, .schema = any_ref()};
    manifest.time_us = any_number();
    manifest.next_number = any_number();
    for (uint32_t i = 0; i < context->rows / 20; i++) {
        struct manifest_segment segment = {.rows = MAX_SEGMENT_ROWS >> i % 30, .layers = any_ref()};
        segment.id = any_number();
        segment.deleted_rows = random_below(segment.rows + 1);
        BUFFER_PUSH(&manifest.segments, segment);
    }
    SCOPED(buffer) checkpoints = {0};
    for (uint32_t i = 0; i < LESSER(context->rows / 16, MAX_CHECKPOINTS); i++) {
        SCOPED(buffer) name = {0};
        buffer_printf(&name, "é%u", i);
        struct checkpoint checkpoint = {buffer_contents(&name), any_number()};
        EXPECT_OK(checkpoints_set(&checkpoints, checkpoint, &error));
    }
    manifest.checkpoints = buffer_contents(&checkpoints);
    manifest_encode(&manifest, out);
    describe_manifest(&manifest, &context->expected);
}

static varve_status decode_manifest(const struct artifact *artifact, const struct context *context,
                                    struct buffer *out)
{
    (void)context;
    SCOPED(manifest) manifest = {0};
    TRY(manifest_decode(artifact, &manifest, &error));
    describe_manifest(&manifest, out);
    return VARVE_OK;
}

static void describe_layer(const struct layer *layer, struct buffer *out)
{
    buffer_u32(out, layer->kind);
    buffer_u32(out, layer->rows);
    buffer_u32(out, layer->field);
    BUFFER_PUSH(out, layer->ref);
}

static void add_layer(struct context *context, enum artifact_kind kind, uint32_t rows,
                      uint32_t field, struct buffer *out)
{
    struct layer layer = {kind, rows, any_ref(), field};
    layer_encode(&layer, out);
    describe_layer(&layer, &context->expected);
}

static void generate_layers(struct context *context, struct buffer *out)
{
    add_layer(context, ARTIFACT_SEGMENT, context->rows, 1 + random_below(MAX_FIELDS), out);
    for (uint32_t i = 0; i < context->rows / 20; i++) {
        add_layer(context, i == 0 ? ARTIFACT_MASK : ARTIFACT_MASK_OVERLAY, 1 + i % 9, 0, out);
        context->dead_count += 1 + i % 9;
    }
}

static void generate_column_layers(struct context *context, struct buffer *out)
{
    static const uint32_t fields[] = {0, 200, MAX_FIELDS - 1, SOFT_DELETE_FIELD};
    generate_layers(context, out);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (i % 2 == 0)
            add_layer(context, ARTIFACT_COLUMN, context->rows, fields[i], out);
        for (size_t left = i; left > 0; left--)
            add_layer(context, ARTIFACT_COLUMN_OVERLAY, 1 + random_below(context->rows), fields[i],
                      out);
    }
}

static varve_status decode_layers(const struct artifact *artifact, const struct context *context,
                                  struct buffer *out)
{
    struct manifest_segment segment = {.rows = context->rows, .deleted_rows = context->dead_count};
    SCOPED(buffer) layers = {0};
    TRY(layers_decode(artifact, &segment, &layers, &error));
    for (size_t i = 0; i < BUFFER_COUNT(&layers, struct layer); i++)
        describe_layer(&BUFFER_ITEMS(&layers, struct layer)[i], out);
    return VARVE_OK;
}

static void describe_schema(const struct schema *schema, struct buffer *out)
{
    schema_write_json(schema, out);
    EACH_FIELD (field, schema) {
        buffer_u32(out, field->number);
        buffer_u8(out, field->was_added);
    }
}

static void generate_schema(struct context *context, struct buffer *out)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"key\":\"id\",\"content_hash\":\"hash\",\"fields\":{");
    for (uint32_t i = 0; i < context->rows / 7; i++) {
        enum field_type type = i % FIELD_TYPE_COUNT;
        bool is_vector = type == FIELD_DENSE || type == FIELD_BINARY;
        buffer_printf(&text, "\"f%u\":{\"type\":\"%s\",\"multi\":%s%s},", i, field_types[type].name,
                      one_in(2) ? "true" : "false",
                      is_vector ? ",\"dim\":24,\"method\":\"scann\",\"leaves\":9" : "");
    }
    buffer_text(&text, "\"id\":{\"type\":\"keyword\"},\"hash\":{\"type\":\"u64\"},"
                       "\"few\":{\"type\":\"sparse\",\"weights\":\"u4\",\"stored\":false},"
                       "\"parts\":{\"type\":\"text\",\"chunked\":true,\"reorder\":true},"
                       "\"terms\":{\"type\":\"sparse\",\"method\":\"bmp\",\"reorder\":true,"
                       "\"chunks_of\":\"parts\"},"
                       "\"body\":{\"type\":\"text\",\"stemmer\":\"english\",\"boost\":2.5}}}");
    buffer_u8(&text, 0);
    AUTO(schema) *first = schema_from((const char *)text.data);
    AUTO(schema) *schema = NULL;
    struct bytes addition = bytes_of("{\"soft_delete_retention_seconds\":4294967295,"
                                     "\"fields\":{\"late\":{\"type\":\"date\"}}}");
    EXPECT_OK(schema_extend(first, parsed(addition), &schema, &error));
    schema_encode(schema, out);
    describe_schema(schema, &context->expected);
}

static varve_status decode_schema(const struct artifact *artifact, const struct context *context,
                                  struct buffer *out)
{
    (void)context;
    AUTO(schema) *schema = NULL;
    varve_status status = schema_decode(artifact->payload, &schema, &error);
    /* The decoder is given no file to name; whoever opens a view does that. */
    if (status == VARVE_INVALID || status == VARVE_TOO_NEW)
        return fail_damaged(&error, artifact, "the schema is malformed");
    if (status == VARVE_OK)
        describe_schema(schema, out);
    return status;
}

static const struct format formats[] = {
    {ARTIFACT_MASK, generate_mask, decode_mask, true, false},
    {ARTIFACT_MASK_OVERLAY, generate_overlay, decode_overlay, false, false},
    {ARTIFACT_MANIFEST, generate_manifest, decode_manifest, false, false},
    {ARTIFACT_LAYERS, generate_layers, decode_layers, false, false},
    {ARTIFACT_LAYERS, generate_column_layers, decode_layers, false, true},
    {ARTIFACT_SCHEMA, generate_schema, decode_schema, false, false},
};

struct example {
    const struct format *format;
    struct context context;
    struct buffer payload;
    struct buffer whole;
    struct artifact_ref ref;
};

static struct example example_of(const struct format *format, uint32_t rows)
{
    struct example example = {.format = format, .context.rows = rows};
    format->generate(&example.context, &example.payload);
    example.ref = artifact_wrap(&example.whole, &index_id, format->kind, &example.payload);
    return example;
}

static void example_clear(struct example *example)
{
    buffer_clear(&example->context.expected);
    buffer_clear(&example->payload);
    buffer_clear(&example->whole);
}

static varve_status read_back(const struct example *example, struct bytes whole,
                              struct artifact_ref ref, struct buffer *out)
{
    SCOPED(heap_file) file = heap_file_of(whole);
    SCOPED(artifact) artifact = {0};
    buffer_reset(out);
    TRY(artifact_open(&artifact, file.mapping, &ref, &index_id, example->format->kind, &error));
    TRY(artifact_verify(&artifact, &error));
    return example->format->decode(&artifact, &example->context, out);
}

/* Reads the payload as it now is, in a fresh envelope. */
static varve_status read_resealed(const struct example *example, struct buffer *out)
{
    SCOPED(buffer) whole = {0};
    struct artifact_ref ref =
        artifact_wrap(&whole, &index_id, example->format->kind, &example->payload);
    return read_back(example, buffer_contents(&whole), ref, out);
}

START_TEST(payloads_come_back)
{
    static const uint32_t sizes[] = {1, 63, 64, 65, 128, 5000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        SCOPED(example) example = example_of(&formats[_i], sizes[i]);
        SCOPED(buffer) values = {0};
        EXPECT_OK(read_back(&example, buffer_contents(&example.whole), example.ref, &values));
        ck_assert(
            bytes_equal(buffer_contents(&values), buffer_contents(&example.context.expected)));
    }
}
END_TEST

START_TEST(truncation_is_refused)
{
    SCOPED(example) example = example_of(&formats[_i], 70);
    SCOPED(buffer) values = {0};
    for (size_t size = 0; size < example.whole.size; size++)
        expect_refusal(
            read_back(&example, bytes_at(example.whole.data, size), example.ref, &values),
            HEAP_FILE_NAME, "size", size);
    while (example.payload.size > 0) {
        example.payload.size--;
        varve_status status = read_resealed(&example, &values);
        if (status == VARVE_OK && example.format->may_end_early)
            ck_assert(values.size < example.context.expected.size &&
                      bytes_start_with(buffer_contents(&example.context.expected),
                                       buffer_contents(&values)));
        else
            expect_refusal(status, HEAP_FILE_NAME, "payload size", example.payload.size);
    }
}
END_TEST

START_TEST(every_flip_is_caught)
{
    SCOPED(example) example = example_of(&formats[_i], 70);
    SCOPED(buffer) values = {0};
    for (size_t bit = 0; bit < 8 * example.whole.size; bit++) {
        flip_bit(example.whole.data, bit);
        expect_refusal(read_back(&example, buffer_contents(&example.whole), example.ref, &values),
                       HEAP_FILE_NAME, "bit", bit);
        flip_bit(example.whole.data, bit);
    }
}
END_TEST

START_TEST(resealed_flips_stay_in_bounds)
{
    SCOPED(example) example = example_of(&formats[_i], 70);
    SCOPED(buffer) values = {0};
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * example.payload.size; bit++) {
        flip_bit(example.payload.data, bit);
        varve_status status = read_resealed(&example, &values);
        if (status != VARVE_OK || example.format->checks_itself)
            expect_refusal(status, HEAP_FILE_NAME, "payload bit", bit);
        refused += status != VARVE_OK;
        flip_bit(example.payload.data, bit);
    }
    ck_assert_uint_gt(refused, 0);
}
END_TEST

/* Each layer is a letter for its kind, and a digit for its field. */
static varve_status read_layers(const char *layers)
{
    static const enum artifact_kind kinds[] = {
        ['S'] = ARTIFACT_SEGMENT, ['M'] = ARTIFACT_MASK,           ['m'] = ARTIFACT_MASK_OVERLAY,
        ['C'] = ARTIFACT_COLUMN,  ['c'] = ARTIFACT_COLUMN_OVERLAY, ['?'] = ARTIFACT_SCHEMA,
    };
    static const struct format format = {.kind = ARTIFACT_LAYERS, .decode = decode_layers};
    SCOPED(example) example = {.format = &format, .context.rows = 9};
    for (const char *at = layers; *at; at += 2) {
        bool is_mask = *at == 'M' || *at == 'm';
        add_layer(&example.context, kinds[(size_t)*at], is_mask ? 1 : 9, at[1] - '0',
                  &example.payload);
        example.context.dead_count += is_mask;
    }
    SCOPED(buffer) values = {0};
    return read_resealed(&example, &values);
}

START_TEST(layers_keep_their_order)
{
    static const char *const sound[] = {"S3c0", "S3C0", "S3m0c1c1", "S3M0m0C1c1c2C3"};
    static const char *const unsound[] = {"c1",     "C1S3",   "S3S3",   "S3?0",
                                          "S3m0M0", "S3c1m0", "S3C1M0", "S3c1C1",
                                          "S3C1C1", "S3c2c1", "S3C2C1"};
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        EXPECT_OK(read_layers(sound[i]));
    for (size_t i = 0; i < COUNT_OF(unsound); i++)
        expect_refusal(read_layers(unsound[i]), HEAP_FILE_NAME, unsound[i], i);
}
END_TEST

/* Reads a manifest that has these bytes for its checkpoints. */
static varve_status read_checkpoints(struct bytes list)
{
    static const struct format format = {.kind = ARTIFACT_MANIFEST, .decode = decode_manifest};
    SCOPED(example) example = {.format = &format};
    manifest_encode(&(struct manifest){.generation = 1, .checkpoints = list}, &example.payload);
    SCOPED(buffer) values = {0};
    return read_resealed(&example, &values);
}

static varve_status read_checkpoint_named(size_t name_bytes)
{
    SCOPED(buffer) list = {0};
    buffer_varint(&list, name_bytes);
    append_random_letters(&list, name_bytes);
    buffer_varint(&list, UINT64_MAX);
    return read_checkpoints(buffer_contents(&list));
}

START_TEST(malformed_checkpoints_are_refused)
{
    /* No value, half a value, half a name, a name that is not UTF-8, and a byte left over. */
    static const char *const unsound[] = {"\1x", "\1x\200", "\3x\1", "\1\377\1", "\1x\1\1"};
    EXPECT_OK(read_checkpoints(bytes_of("\1x\1\1y\2")));
    for (size_t i = 0; i < COUNT_OF(unsound); i++)
        expect_refusal(read_checkpoints(bytes_of(unsound[i])), HEAP_FILE_NAME, "list", i);
    EXPECT_OK(read_checkpoint_named(MAX_CHECKPOINT_NAME_BYTES));
    expect_refusal(read_checkpoint_named(MAX_CHECKPOINT_NAME_BYTES + 1), HEAP_FILE_NAME, "long", 0);
    expect_refusal(read_checkpoint_named(0), HEAP_FILE_NAME, "empty", 0);
}
END_TEST

static uint64_t fnv1a(struct bytes bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ bytes.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Each fault is the only one, and both the mask's checksum and the envelope's are made to fit. */
START_TEST(each_fault_of_a_mask_is_named)
{
    static const struct {
        const char *magic;
        uint32_t rows;
        uint32_t dead_count;
        uint32_t word_count;
        /* The first word has every row live. */
        uint64_t second_word;
        const char *message;
    } masks[] = {
        {MASK_MAGIC, 70, 2, 2, 0x0F, NULL},
        {"VARVEXX1", 70, 2, 2, 0x0F, "wrong magic or version"},
        {"VARVEMK2", 70, 2, 2, 0x0F, "wrong magic or version"},
        {MASK_MAGIC, 71, 2, 2, 0x1F, "does not fit its segment"},
        {MASK_MAGIC, 70, 3, 2, 0x07, "does not fit its segment"},
        {MASK_MAGIC, 70, 2, 1, 0x0F, "does not fit its segment"},
        {MASK_MAGIC, 70, 2, 3, 0x0F, "does not fit its segment"},
        {MASK_MAGIC, 70, 2, 2, 0x1F, "disagree with its count"},
        {MASK_MAGIC, 70, 2, 2, 0x07, "disagree with its count"},
        {MASK_MAGIC, 70, 2, 2, 0x47, "past its last row"},
    };
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        SCOPED(example) example = {.format = &formats[0], .context = {.rows = 70, .dead_count = 2}};
        uint64_t words[] = {UINT64_MAX, masks[i].second_word, 0};
        buffer_text(&example.payload, masks[i].magic);
        buffer_u32(&example.payload, masks[i].rows);
        buffer_u32(&example.payload, masks[i].dead_count);
        buffer_append(&example.payload, words, masks[i].word_count * sizeof *words);
        buffer_u64(&example.payload, fnv1a(buffer_contents(&example.payload)));
        SCOPED(buffer) values = {0};
        EXPECT_FAILURE(read_resealed(&example, &values),
                       masks[i].message ? VARVE_CORRUPT : VARVE_OK,
                       masks[i].message ? masks[i].message : "");
    }
}
END_TEST

START_TEST(the_envelope_tells_artifacts_apart)
{
    SCOPED(example) example = example_of(&formats[0], 70);
    SCOPED(heap_file) file = heap_file_of(buffer_contents(&example.whole));
    struct artifact artifact;
    struct artifact_ref *ref = &example.ref;
    struct index_id other = {{9}};
    EXPECT_FAILURE(artifact_open(&artifact, file.mapping, ref, &other, ARTIFACT_MASK, &error),
                   VARVE_CORRUPT, "another index");
    EXPECT_FAILURE(artifact_open(&artifact, file.mapping, ref, &index_id, ARTIFACT_SCHEMA, &error),
                   VARVE_CORRUPT, "wrong kind");
    ref->checksum++;
    EXPECT_FAILURE(artifact_open(&artifact, file.mapping, ref, &index_id, ARTIFACT_MASK, &error),
                   VARVE_CORRUPT, "not the artifact");
}
END_TEST

START_TEST(a_newer_version_is_told_from_damage)
{
    SCOPED(example) example = example_of(&formats[0], 70);
    SCOPED(buffer) values = {0};
    struct bytes whole = buffer_contents(&example.whole);
    store_u32(example.whole.data + offsetof(struct artifact_header, version), FORMAT_VERSION + 1);
    EXPECT_FAILURE(read_back(&example, whole, example.ref, &values), VARVE_CORRUPT, "checksum");

    size_t paged_bytes = sizeof(struct artifact_header) + example.payload.size;
    uint8_t *page_checksum = example.whole.data + paged_bytes;
    store_u64(page_checksum, hash_bytes(bytes_at(whole.data, paged_bytes), 0));
    example.ref.checksum =
        hash_bytes(bytes_at(page_checksum, sizeof(uint64_t)), example.payload.size);
    store_u64(example.whole.data + whole.size - sizeof(uint64_t), example.ref.checksum);
    EXPECT_FAILURE(read_back(&example, whole, example.ref, &values), VARVE_TOO_NEW,
                   "upgrade varve");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, payloads_come_back, 0, COUNT_OF(formats));
    tcase_add_loop_test(tests, truncation_is_refused, 0, COUNT_OF(formats));
    tcase_add_loop_test(tests, every_flip_is_caught, 0, COUNT_OF(formats));
    tcase_add_loop_test(tests, resealed_flips_stay_in_bounds, 0, COUNT_OF(formats));
    tcase_add_test(tests, layers_keep_their_order);
    tcase_add_test(tests, malformed_checkpoints_are_refused);
    tcase_add_test(tests, each_fault_of_a_mask_is_named);
    tcase_add_test(tests, the_envelope_tells_artifacts_apart);
    tcase_add_test(tests, a_newer_version_is_told_from_damage);
}
