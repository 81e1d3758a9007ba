/* A row's values are its entries, each whole but for its label, after the model's fingerprint and
 * the leaf. They are in byte order, since a rewrite may reorder a leaf. What is expected is each
 * vector's entry when it is encoded alone. */
#include "tests/conformance/subjects/subjects.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"dense\",\"dim\":3,\"method\":\"tq\",\"metric\":\"dot\"}"},
    {.options = "{\"type\":\"dense\",\"dim\":17,\"method\":\"ivf_tq\",\"encoding\":\"u8\","
                "\"leaves\":9,\"multi\":true,\"stored\":false}"},
    {.options = "{\"type\":\"dense\",\"dim\":5,\"method\":\"scann\",\"encoding\":\"f16\","
                "\"metric\":\"l2\",\"leaves\":4}"},
    {.options = "{\"type\":\"binary\",\"dim\":40,\"method\":\"ivf\",\"leaves\":20,"
                "\"stored\":false}"},
    {.options =
         "{\"type\":\"binary\",\"dim\":64,\"method\":\"scann\",\"leaves\":5,\"multi\":true}"},
    {0},
};

/* Entries mostly come in order, and a row has few. */
static void insert_in_order(struct buffer *row, struct bytes entry)
{
    size_t at = row->size;
    while (at > 0 && memcmp(row->data + at - entry.size, entry.data, entry.size) > 0)
        at -= entry.size;
    buffer_insert(row, at, entry.data, entry.size);
}

/* False if a label is no row. */
static bool describe_run(const struct codes *codes, uint32_t leaf, struct run run,
                         struct buffer *rows)
{
    SCOPED(buffer) entry = {0};
    for (uint32_t place = 0; place < run.count; place++) {
        uint32_t row = run_word(run, place, ENTRY_LABEL);
        if (row >= codes->footer.rows)
            return false;
        buffer_reset(&entry);
        buffer_u64(&entry, codes->footer.fingerprint);
        buffer_u32(&entry, leaf);
        for (uint32_t word = ENTRY_LABEL + 1; word < run.entry_words; word++)
            buffer_u32(&entry, run_word(run, place, word));
        insert_in_order(&rows[row], buffer_contents(&entry));
    }
    return true;
}

static bool describe_codes(const struct codes *codes, struct buffer *rows)
{
    for (uint32_t leaf = 0; leaf < codes->footer.model_leaves; leaf++) {
        struct run run;
        if (!codes_find_run(codes, leaf, &run) || !describe_run(codes, leaf, run, rows))
            return false;
    }
    return true;
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    vectors_subject.generate(schema, has_value, sample);
    SCOPED(buffer) values = sample->expected;
    sample->expected = (struct buffer){0};
    const struct field *field = value_field(schema);
    size_t bytes = vector_bytes(&field->vector);
    for (size_t at = 0; at < values.size; at += bytes) {
        SCOPED(encoded) alone = {0};
        encoded_open(&alone, field, sample->model, bytes_at(values.data + at, bytes));
        EXPECT(describe_codes(&alone.codes, &sample->expected) && sample->expected.size > 0 &&
                   alone.codes.footer.fingerprint == sample->model->fingerprint,
               "a vector alone has no entry of its model's");
    }
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    const struct codes *codes = codes_of(section);
    struct codes_footer footer = codes->footer;
    /* A rewrite only estimates how many are left. */
    footer.strays = 0;
    BUFFER_PUSH(&decoded->summary, footer);
    return describe_codes(codes, decoded->values) ? VARVE_OK : fail_section(err, section);
}

const struct subject codes_subject = {variants, false, generate, decode};
