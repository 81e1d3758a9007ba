#include "io/format/keys/writer.h"

#include "io/format/segment/build.h"

/* With five bits of one word set for each key, about one absent key in a hundred gets past. */
#define BLOOM_BITS_PER_KEY 12

/* A key's places in the tables are fetched while so many later keys are added. */
#define KEYS_AHEAD 16

/* Either place is NULL if it belongs to another pass. */
struct waiting_key {
    uint8_t *bloom_word;
    uint64_t bloom_bits;
    uint8_t *home;
    uint32_t held;
};

struct keys_writer {
    struct sink *sink;
    struct key_table_shape shape;
    /* The three tables lie end to end. These four are offsets into that whole. */
    uint64_t bloom_start;
    uint64_t slots_start;
    uint64_t window_start;
    uint64_t window_end;
    uint8_t *window;
    /* Of uint32_t: slots that found no room before the end of the window. */
    struct buffer overflow;
    struct waiting_key waiting[KEYS_AHEAD];
    uint32_t next_waiting;
    uint32_t next_row;
    uint64_t entry_bytes;
};

static void keys_writer_clear(struct keys_writer *writer)
{
    free(writer->window);
    buffer_clear(&writer->overflow);
}

static struct key_table_shape shape_for(uint32_t rows)
{
    return (struct key_table_shape){
        .bloom_words = (uint32_t)divide_up((uint64_t)rows * BLOOM_BITS_PER_KEY, 64),
        .home_count = rows + rows / 4 + 1,
        .row_mask = key_row_mask(rows),
    };
}

/* NULL if it belongs to another pass. */
static uint8_t *in_window(const struct keys_writer *writer, uint64_t offset)
{
    bool is_within = offset >= writer->window_start && offset < writer->window_end;
    return is_within ? writer->window + (offset - writer->window_start) : NULL;
}

static void fill_slot(struct keys_writer *writer, uint8_t *home, uint32_t held)
{
    const uint8_t *end = writer->window + (writer->window_end - writer->window_start);
    uint8_t *slot = home;
    while (slot < end && load_u32(slot) != 0)
        slot += sizeof held;
    if (slot < end)
        store_u32(slot, held);
    else
        buffer_u32(&writer->overflow, held);
}

varve_status keys_writer_add_dead(struct keys_writer *writer, const struct key_entry *entry,
                                  varve_error *err)
{
    uint32_t row = writer->next_row++;
    uint8_t *offset = in_window(writer, row / KEY_GROUP_ROWS * sizeof(uint64_t));
    if (offset && row % KEY_GROUP_ROWS == 0)
        store_u64(offset, writer->entry_bytes);
    writer->entry_bytes += key_entry_bytes(entry);
    if (writer->window_start > 0)
        return VARVE_OK;
    key_entry_encode(entry, &writer->sink->buffer);
    return sink_settle(writer->sink, err);
}

/* Enters the key that has waited longest, and gives its place in the queue to another. */
static void enter_key(struct keys_writer *writer, struct waiting_key later)
{
    struct waiting_key *key = &writer->waiting[writer->next_waiting++ % KEYS_AHEAD];
    if (key->bloom_word)
        store_u64(key->bloom_word, load_u64(key->bloom_word) | key->bloom_bits);
    if (key->home)
        fill_slot(writer, key->home, key->held);
    *key = later;
}

varve_status keys_writer_add(struct keys_writer *writer, const struct key_entry *entry,
                             uint64_t hash, varve_error *err)
{
    const struct key_table_shape *shape = &writer->shape;
    struct waiting_key key = {
        in_window(writer,
                  writer->bloom_start + bloom_word(shape->bloom_words, hash) * sizeof(uint64_t)),
        bloom_bits(hash),
        in_window(writer, writer->slots_start + key_first_slot(shape, hash) * sizeof(uint32_t)),
        key_fingerprint(shape, hash) | (writer->next_row + 1),
    };
    __builtin_prefetch(key.bloom_word);
    __builtin_prefetch(key.home);
    enter_key(writer, key);
    return keys_writer_add_dead(writer, entry, err);
}

static varve_status write_window(struct keys_writer *writer, key_source *source,
                                 const void *context, varve_error *err)
{
    struct bytes window = bytes_at(writer->window, writer->window_end - writer->window_start);
    memset(writer->window, 0, window.size);
    SCOPED(buffer) carried = writer->overflow;
    writer->overflow = (struct buffer){0};
    for (size_t i = 0; i < BUFFER_COUNT(&carried, uint32_t); i++)
        fill_slot(writer, writer->window, BUFFER_ITEMS(&carried, uint32_t)[i]);
    writer->next_row = 0;
    writer->entry_bytes = 0;
    TRY(source(context, writer, err));
    for (unsigned i = 0; i < KEYS_AHEAD; i++)
        enter_key(writer, (struct waiting_key){0});
    TRY(buffer_check(&writer->overflow, err));
    return sink_write(writer->sink, window, err);
}

varve_status keys_write(key_source *source, const void *context, uint32_t rows,
                        uint64_t memory_bytes, struct sink *sink, varve_error *err)
{
    SCOPED(keys_writer) writer = {.sink = sink, .shape = shape_for(rows)};
    writer.bloom_start = divide_up(rows, KEY_GROUP_ROWS) * sizeof(uint64_t);
    writer.slots_start = writer.bloom_start + writer.shape.bloom_words * sizeof(uint64_t);
    uint64_t end = writer.slots_start + writer.shape.home_count * sizeof(uint32_t);
    uint64_t window_bytes = round_up(LESSER(memory_bytes, end), sizeof(uint64_t));
    writer.window = malloc(window_bytes);
    if (!writer.window)
        return fail_memory(err);
    for (; writer.window_start < end; writer.window_start = writer.window_end) {
        writer.window_end = LESSER(writer.window_start + window_bytes, end);
        TRY(write_window(&writer, source, context, err));
    }
    buffer_u32(&writer.overflow, 0);
    TRY(sink_write_buffer(sink, &writer.overflow, err));
    buffer_u32(&sink->buffer, writer.shape.bloom_words);
    buffer_u32(&sink->buffer, writer.shape.home_count);
    buffer_u32(&sink->buffer,
               writer.shape.home_count + (uint32_t)BUFFER_COUNT(&writer.overflow, uint32_t));
    return sink_settle(sink, err);
}

static varve_status add_batch(const void *context, struct keys_writer *writer, varve_error *err)
{
    const struct batch *batch = context;
    for (uint32_t number = 0; number < batch_count(batch); number++) {
        const struct batch_document *document = batch_document(batch, number);
        struct key_entry entry = batch_key(batch, number);
        if (!document->cancelled)
            TRY(keys_writer_add(writer, &entry, document->key_hash, err));
    }
    return VARVE_OK;
}

varve_status keys_build(const struct batch *batch, const struct field *field, struct sink *sink,
                        varve_error *err)
{
    (void)field;
    return keys_write(add_batch, batch, batch->rows, UINT64_MAX, sink, err);
}
