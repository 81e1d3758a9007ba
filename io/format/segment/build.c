#include "io/format/segment/build.h"

/* Below this, handing work to another thread costs more than it saves. */
#define PARALLEL_FROM_BYTES (128 * KIB)
#define MOST_HELPERS 3

/* New documents have no updated rows and no order, so those representations have no builder. */
static section_builder *const section_builders[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = keys_build,     [REPRESENTATION_STORE] = store_build,
    [REPRESENTATION_TEXT] = text_build,     [REPRESENTATION_COLUMN] = column_build,
    [REPRESENTATION_VALUES] = values_build, [REPRESENTATION_VECTORS] = vectors_build,
    [REPRESENTATION_CODES] = codes_build,   [REPRESENTATION_MAXSCORE] = maxscore_build,
    [REPRESENTATION_BMP] = bmp_build,
};

struct section_work {
    const struct field *field;
    enum representation representation;
    struct sink sink;
};

struct build {
    const struct batch *batch;
    /* Of struct section_work. */
    struct buffer sections;
    atomic_size_t next_section;
    /* Whoever sets this writes `error`. */
    atomic_flag failed;
    varve_error error;
};

static void build_clear(struct build *build)
{
    for (size_t i = 0; i < BUFFER_COUNT(&build->sections, struct section_work); i++)
        sink_clear(&BUFFER_ITEMS(&build->sections, struct section_work)[i].sink);
    buffer_clear(&build->sections);
}

static void list_sections(struct build *build)
{
    const struct schema *schema = build->batch->schema;
    for (uint32_t number = 0; number < schema->field_count; number++) {
        if (number != schema->key && build->batch->fields[number].size == 0)
            continue;
        for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++) {
            struct section_work work = {.field = &schema->fields[number], .representation = kind};
            if (section_builders[kind] && representations[kind]->applies(schema, work.field))
                BUFFER_PUSH(&build->sections, work);
        }
    }
}

static void build_sections(void *argument)
{
    struct build *build = argument;
    size_t count = BUFFER_COUNT(&build->sections, struct section_work);
    for (size_t i = build->next_section++; i < count; i = build->next_section++) {
        /* From the end: the key's sections usually come first, and take less time than a text. */
        struct section_work *work =
            &BUFFER_ITEMS(&build->sections, struct section_work)[count - 1 - i];
        varve_error error;
        varve_status status =
            section_builders[work->representation](build->batch, work->field, &work->sink, &error);
        if (status != VARVE_OK && !atomic_flag_test_and_set(&build->failed))
            build->error = error;
    }
}

varve_status segment_build(const struct batch *batch, struct task_pool *pool,
                           struct segment_writer *writer, struct draft *draft, varve_error *err)
{
    SCOPED(build) build = {.batch = batch, .failed = ATOMIC_FLAG_INIT};
    list_sections(&build);
    TRY(buffer_check(&build.sections, err));

    struct task helpers[MOST_HELPERS];
    unsigned helper_count =
        batch->bytes < PARALLEL_FROM_BYTES ? 0 : LESSER(processor_count() - 1, MOST_HELPERS);
    for (unsigned i = 0; i < helper_count; i++) {
        helpers[i] = (struct task){.run = build_sections, .argument = &build};
        task_start(pool, &helpers[i]);
    }
    build_sections(&build);
    for (unsigned i = 0; i < helper_count; i++)
        task_wait(pool, &helpers[i]);
    TRY(error_copy(err, &build.error));

    for (size_t i = 0; i < BUFFER_COUNT(&build.sections, struct section_work); i++) {
        struct section_work *work = &BUFFER_ITEMS(&build.sections, struct section_work)[i];
        segment_writer_begin_section(writer, work->representation);
        TRY(sink_write_buffer(&writer->output.sink, &work->sink.buffer, err));
        segment_writer_end_section(writer, work->field, work->representation);
    }
    return segment_writer_finish(writer, batch->rows, draft, err);
}
