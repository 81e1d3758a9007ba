#include "tests/conformance/fixture.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/format/segment/build.h"
#include "io/format/vectors/vectors.h"

#define TRAINING_VECTORS 200

/* Counts through the cases, and sets the fixture's on the way. */
static int visit_cases(struct fixture *fixture, int wanted)
{
    int count = 0;
    for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++) {
        const struct subject *subject = subjects[kind];
        for (size_t i = 0; subject && subject->variants && subject->variants[i].options; i++)
            if (count++ == wanted)
                *fixture = (struct fixture){
                    .representation = kind, .subject = subject, .variant = subject->variants[i]};
    }
    return count;
}

int case_count(void)
{
    struct fixture unused;
    return visit_cases(&unused, -1);
}

static void open_volume(struct volume *volume)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/index-XXXXXX", scratch_path());
    ck_assert_ptr_nonnull(mkdtemp(path));
    EXPECT_OK(directory_open(&volume->directory, AT_FDCWD, path, path, &error));
    store_u64(volume->directory.id.bytes, random_u64());
    volume->ops = &posix_file_ops;
    volume->next_number = 1;
}

static void open_model(struct fixture *fixture)
{
    fixture->models = calloc(1, sizeof *fixture->models + sizeof(struct model));
    EXPECT(fixture->models, "out of memory");
    fixture->models->refs = 1;
    fixture->models->count = 1;
    SCOPED(buffer) values = {0};
    for (uint32_t i = 0; i < TRAINING_VECTORS; i++)
        append_random_vector(&fixture->field->vector, &values);
    make_model(fixture->field, &values, &fixture->model_payload, fixture->models->items);
}

static void open_variant(struct fixture *fixture)
{
    const struct recipe *recipe = fixture->variant.recipe;
    snprintf(fixture->name, sizeof fixture->name, "%s %s",
             recipe ? recipe->name : representations[fixture->representation]->name,
             fixture->variant.options);
    char text[256];
    snprintf(text, sizeof text,
             "{\"key\":\"id\",%s\"fields\":{\"id\":{\"type\":\"keyword\"},\"value\":%s}}",
             fixture->variant.is_content_hash ? "\"content_hash\":\"value\"," : "",
             fixture->variant.options);
    fixture->schema = schema_from(text);
    fixture->field = fixture->subject->belongs_to_key
                         ? &fixture->schema->fields[fixture->schema->key]
                         : value_field(fixture->schema);
    if (fixture->representation == REPRESENTATION_CODES)
        open_model(fixture);
    open_volume(&fixture->volume);
}

void fixture_open(struct fixture *fixture, int case_number)
{
    EXPECT(visit_cases(fixture, case_number) > case_number && fixture->subject, "no such case");
    open_variant(fixture);
}

void fixture_open_schema(struct fixture *fixture, const char *text)
{
    *fixture = (struct fixture){.schema = schema_from(text)};
    open_volume(&fixture->volume);
}

static void open_column_variant(struct fixture *fixture, struct variant variant)
{
    *fixture = (struct fixture){
        .representation = REPRESENTATION_COLUMN, .subject = &column_subject, .variant = variant};
    open_variant(fixture);
}

void fixture_open_recipe(struct fixture *fixture, const struct recipe *recipe, bool is_multi)
{
    open_column_variant(
        fixture, (struct variant){.options = recipe_options(recipe, is_multi), .recipe = recipe});
}

/* The text variants come last, and take no overlays. */
static int updatable_variant_count(void)
{
    int count = 0;
    while (!strstr(column_subject.variants[count].options, "\"text\""))
        count++;
    return count;
}

int column_case_count(void)
{
    return updatable_variant_count() + 2 * recipe_count;
}

void fixture_open_column(struct fixture *fixture, int case_number)
{
    int beyond = case_number - updatable_variant_count();
    if (beyond < 0)
        open_column_variant(fixture, column_subject.variants[case_number]);
    else
        fixture_open_recipe(fixture, &recipes[beyond / 2], beyond % 2);
}

void fixture_clear(struct fixture *fixture)
{
    for (uint32_t serial = 0; serial < BUFFER_COUNT(&fixture->samples, struct sample); serial++) {
        struct sample *sample = fixture_sample(fixture, serial);
        buffer_clear(&sample->key);
        buffer_clear(&sample->json);
        buffer_clear(&sample->expected);
    }
    buffer_clear(&fixture->samples);
    models_unref(fixture->models);
    buffer_clear(&fixture->model_payload);
    schema_unref(fixture->schema);
    directory_clear(&fixture->volume.directory);
}

size_t fixture_file_count(const struct fixture *fixture)
{
    SCOPED(buffer) files = {0};
    EXPECT_OK(directory_files(&fixture->volume.directory, &files, &error));
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++)
        count += BUFFER_ITEMS(&files, struct file_id)[i].kind == FILE_ARTIFACT;
    return count;
}

const struct file_ops *back_end(unsigned index)
{
    const struct file_ops *ops = index == 0 ? &posix_file_ops : NULL;
    if (index == 1 && uring_file_ops(&ops) < 0) {
        fputs("io_uring is refused here, so only plain calls were tested\n", stderr);
        return NULL;
    }
    return ops;
}

struct heap_file heap_file_of(struct bytes bytes)
{
    struct heap_file file = {calloc(1, sizeof(struct mapping) + sizeof HEAP_FILE_NAME),
                             exact_copy(bytes)};
    EXPECT(file.mapping, "out of memory");
    /* This reference is never dropped, so nothing tries to unmap the bytes. */
    file.mapping->refs = 1;
    file.mapping->bytes = bytes_at(file.bytes, bytes.size);
    memcpy(file.mapping->path, HEAP_FILE_NAME, sizeof HEAP_FILE_NAME);
    return file;
}

void give_file(const struct fixture *fixture, struct mapping *mapping)
{
    if (mapping->file.number != 0)
        return;
    mapping->file = (struct file_id){mapping->bytes.size, FILE_JOURNAL};
    struct file_name name = file_name_of(mapping->file);
    AUTO_CLOSE int fd =
        openat(fixture->volume.directory.fd, name.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat info;
    EXPECT(fd >= 0 && ftruncate(fd, (off_t)mapping->bytes.size) == 0 && fstat(fd, &info) == 0,
           "cannot make %s", name.text);
    mapping->inode = info.st_ino;
}

void heap_file_clear(struct heap_file *file)
{
    EXPECT(!file->mapping || file->mapping->refs == 1, "a reference to a mapping has leaked");
    free(TAKE(file->mapping));
    free(TAKE(file->bytes));
}

void expect_refusal(varve_status status, const char *file, const char *what, size_t place)
{
    EXPECT(status != VARVE_OK, "%s %zu: the damage went unnoticed", what, place);
    EXPECT(status == VARVE_CORRUPT && strstr(error.message, file), "%s %zu: status %d, \"%s\"",
           what, place, status, error.message);
    error.message[0] = '\0';
}

uint32_t fixture_add_sample(struct fixture *fixture, bool has_value)
{
    struct sample sample = {.serial = (uint32_t)BUFFER_COUNT(&fixture->samples, struct sample),
                            .variant = &fixture->variant,
                            .model = fixture->models ? fixture->models->items : NULL};
    buffer_printf(&sample.key, "%u", sample.serial);
    append_random_letters(&sample.key, sample.serial % 100 == 99 ? 200 : random_below(4));
    buffer_text(&sample.json, "{\"id\":\"");
    buffer_concat(&sample.json, &sample.key);
    if (fixture->ballast_bytes > 0) {
        buffer_text(&sample.json, "\",\"ballast\":\"");
        append_random_letters(&sample.json, fixture->ballast_bytes);
    }
    buffer_u8(&sample.json, '"');
    fixture->subject->generate(fixture->schema, has_value, &sample);
    buffer_u8(&sample.json, '}');
    BUFFER_PUSH(&fixture->samples, sample);
    return sample.serial;
}

void specimen_generate(struct specimen *specimen, struct fixture *fixture, uint32_t rows,
                       enum presence presence)
{
    static const uint32_t percentages[PRESENCE_COUNT] = {100, 80, 2, 0};
    for (uint32_t row = 0; row < rows; row++)
        buffer_u32(&specimen->serials,
                   fixture_add_sample(fixture, random_below(100) < percentages[presence]));
    specimen_build(specimen, fixture);
}

static void fill_batch(struct batch *batch, const struct fixture *fixture,
                       const struct buffer *serials)
{
    SCOPED(document_encoder) encoder;
    EXPECT_OK(document_encoder_open(&encoder, fixture->schema, &error));
    for (size_t row = 0; row < BUFFER_COUNT(serials, uint32_t); row++) {
        const struct sample *sample = fixture_sample(fixture, u32_at(serials->data, row));
        struct encoded_document document;
        EXPECT_OK(
            document_encode(&encoder, parsed(buffer_contents(&sample->json)), &document, &error));
        uint64_t hash = key_hash(&fixture->volume.directory.id, document.entry.key);
        /* A document that was replaced while it waited must leave no trace. */
        if (one_in(20)) {
            EXPECT_OK(batch_add(batch, &document, hash, &error));
            batch_document(batch, batch_count(batch) - 1)->cancelled = true;
        }
        EXPECT_OK(batch_add(batch, &document, hash, &error));
    }
    batch_close(batch);
}

void specimen_build(struct specimen *specimen, struct fixture *fixture)
{
    AUTO(batch) *batch = NULL;
    EXPECT_OK(batch_new(fixture->schema, &batch, &error));
    batch->models = fixture->models;
    fill_batch(batch, fixture, &specimen->serials);
    AUTO(task_pool) *pool = NULL;
    if (fixture->ballast_bytes > 0)
        EXPECT_OK(task_pool_new(2, &pool, &error));
    SCOPED(segment_writer) writer;
    segment_writer_start(&writer, &fixture->volume);
    EXPECT_OK(segment_build(batch, pool, &writer, &specimen->draft, &error));
    specimen_open(specimen, fixture);
    if (fixture->field->reorder && (fixture->representation == REPRESENTATION_ORDER || !one_in(4)))
        specimen_shuffle(specimen, fixture, fixture->field, AMPLE_BUDGET_BYTES);
}

/* The item at each place, and then the place of each item. */
static uint32_t *random_order(uint32_t count)
{
    uint32_t *items = calloc(2 * (size_t)count, sizeof *items);
    EXPECT(items, "out of memory");
    for (uint32_t item = 0; item < count; item++) {
        uint32_t place = random_below(item + 1);
        items[item] = items[place];
        items[place] = item;
    }
    for (uint32_t place = 0; place < count; place++)
        items[count + items[place]] = place;
    return items;
}

void specimen_shuffle(struct specimen *specimen, struct fixture *fixture, const struct field *field,
                      uint64_t budget_bytes)
{
    const struct segment *segment = specimen->segment;
    if (!segment_section(segment, field, ordered_representation(field)))
        return;
    const struct section *vectors = segment_section(segment, field, REPRESENTATION_VECTORS);
    uint32_t count = vectors ? vectors_of(vectors)->count : segment->rows;
    AUTO_FREE uint32_t *items = random_order(count);
    struct new_order order = {.field = field, .items = items, .places = items + count};
    SCOPED(rewrite) rewrite = {.volume = &fixture->volume,
                               .new_orders = &order,
                               .new_order_count = 1,
                               .budget_bytes = budget_bytes,
                               .input_count = 1,
                               .inputs = {{.segment = segment}}};
    EXPECT_OK(rewrite_run(&rewrite, &error));
    segment_unref(TAKE(specimen->segment));
    heap_file_clear(&specimen->heap);
    draft_clear(&specimen->draft);
    specimen->draft = rewrite.draft;
    rewrite.draft = (struct draft){0};
    specimen_open(specimen, fixture);
}

varve_status open_segment(const struct fixture *fixture, struct mapping *mapping,
                          const struct artifact_ref *ref, struct segment **segment)
{
    SCOPED(artifact) artifact = {0};
    TRY(artifact_open(&artifact, mapping, ref, &fixture->volume.directory.id, ARTIFACT_SEGMENT,
                      &error));
    give_file(fixture, mapping);
    return segment_open(&artifact, fixture->schema, segment, &error);
}

void specimen_open(struct specimen *specimen, const struct fixture *fixture)
{
    const struct draft *draft = &specimen->draft;
    if (draft->ref.file != 0) {
        EXPECT_OK(segment_open_draft(&fixture->volume.directory, draft, fixture->schema,
                                     &specimen->segment, &error));
        return;
    }
    specimen->heap = heap_file_of(buffer_contents(&draft->bytes));
    EXPECT_OK(open_segment(fixture, specimen->heap.mapping, &draft->ref, &specimen->segment));
}

const struct section *subject_section(const struct fixture *fixture, const struct segment *segment)
{
    return segment_section(segment, fixture->field, fixture->representation);
}

varve_status decode_segment(const struct fixture *fixture, const struct segment *segment,
                            const uint64_t *live, struct decoded *decoded)
{
    decoded_start(decoded, segment->rows);
    decoded->segment = segment;
    const struct section *section = subject_section(fixture, segment);
    return section ? fixture->subject->decode(section, live, decoded, &error) : VARVE_OK;
}

static void check_postings(const struct fixture *fixture, const struct segment *segment,
                           const struct decoded *column)
{
    SCOPED(decoded) postings = {0};
    decoded_start(&postings, segment->rows);
    const struct section *section = segment_section(segment, fixture->field, REPRESENTATION_VALUES);
    if (section)
        EXPECT_OK(values_subject.decode(section, NULL, &postings, &error));
    SCOPED(buffer) expected = {0};
    for (uint32_t row = 0; row < segment->rows; row++) {
        buffer_reset(&expected);
        describe_postings(buffer_contents(&column->values[row]), &expected);
        EXPECT(bytes_equal(buffer_contents(&postings.values[row]), buffer_contents(&expected)),
               "%s: the postings disagree with the column on row %u", fixture->name, row);
    }
}

void specimen_check(const struct specimen *specimen, const struct fixture *fixture,
                    struct buffer *summary)
{
    const struct segment *segment = specimen->segment;
    ck_assert_uint_eq(segment->rows, BUFFER_COUNT(&specimen->serials, uint32_t));
    SCOPED(decoded) decoded = {0};
    EXPECT(segment_verify(segment, specimen->live, &error) == VARVE_OK &&
               decode_segment(fixture, segment, specimen->live, &decoded) == VARVE_OK,
           "%s: %s", fixture->name, error.message);
    for (uint32_t row = 0; row < segment->rows; row++) {
        const struct sample *sample = specimen_sample(specimen, fixture, row);
        struct bytes found = buffer_contents(&decoded.values[row]);
        EXPECT(bytes_equal(found, buffer_contents(&sample->expected)),
               "%s: row %u of %u, from %s, decodes to %s", fixture->name, row, segment->rows,
               QUOTED(buffer_contents(&sample->json)), QUOTED(found));
    }
    if (fixture->representation == REPRESENTATION_COLUMN && fixture->field->type == FIELD_KEYWORD)
        check_postings(fixture, segment, &decoded);
    if (summary)
        buffer_concat(summary, &decoded.summary);
}

void specimen_clear(struct specimen *specimen)
{
    segment_unref(TAKE(specimen->segment));
    heap_file_clear(&specimen->heap);
    draft_clear(&specimen->draft);
    buffer_clear(&specimen->serials);
    free(TAKE(specimen->live));
}
