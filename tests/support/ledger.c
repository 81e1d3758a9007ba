/* The ledger's documents and operations. */
#include "tests/support/ledger.h"

#include "io/base/base64.h"

#define BALLAST_EVERY 23
#define BALLAST_BYTES 30000

const char ledger_schema[] =
    "{\"key\":\"id\",\"content_hash\":\"rev\",\"soft_delete_retention_seconds\":20,\"fields\":{"
    "\"id\":{\"type\":\"keyword\"},\"rev\":{\"type\":\"u64\"},"
    "\"price\":{\"type\":\"i64\",\"max_overlays\":3},\"count\":{\"type\":\"u64\"},"
    "\"share\":{\"type\":\"f64\",\"max_overlays\":0},\"flag\":{\"type\":\"bool\"},"
    "\"day\":{\"type\":\"date\"},\"blob\":{\"type\":\"bytes\"},"
    "\"tags\":{\"type\":\"keyword\",\"multi\":true},\"extra\":{\"type\":\"json\"},"
    "\"title\":{\"type\":\"text\",\"column\":true},\"body\":{\"type\":\"text\",\"reorder\":true},"
    "\"parts\":{\"type\":\"text\",\"chunked\":true,\"reorder\":true},"
    "\"flat\":{\"type\":\"dense\",\"dim\":8,\"metric\":\"dot\",\"method\":\"flat\",\"encoding\":"
    "\"u8\"},"
    "\"tq\":{\"type\":\"dense\",\"dim\":8,\"metric\":\"dot\",\"method\":\"tq\",\"encoding\":"
    "\"f16\"},"
    "\"ivf\":{\"type\":\"dense\",\"dim\":8,\"metric\":\"dot\",\"method\":\"ivf_tq\",\"train_"
    "after\":40},"
    "\"scann\":{\"type\":\"dense\",\"dim\":8,\"metric\":\"dot\",\"method\":\"scann\",\"train_"
    "after\":60},"
    "\"bits\":{\"type\":\"binary\",\"dim\":32,\"method\":\"ivf\",\"train_after\":50},"
    "\"signs\":{\"type\":\"binary\",\"dim\":32,\"method\":\"flat\"},"
    "\"tree\":{\"type\":\"binary\",\"dim\":32,\"method\":\"scann\",\"train_after\":70},"
    "\"terms\":{\"type\":\"sparse\"},"
    "\"impacts\":{\"type\":\"sparse\",\"method\":\"bmp\",\"chunks_of\":\"parts\",\"reorder\":true}}"
    "}";

const char *const ledger_checkpoint_names[LEDGER_CHECKPOINTS] = {"first", "second"};
const char *const ledger_trained_fields[4] = {"ivf", "scann", "bits", "tree"};
const char *const ledger_binary_fields[3] = {"signs", "bits", "tree"};

uint64_t ledger_bits(uint32_t key, uint32_t stamp, unsigned purpose)
{
    uint64_t state = (uint64_t)key << 48 | (uint64_t)purpose << 32 | stamp;
    return random_next(&state);
}

static void write_base64(const char *name, uint32_t bits, struct buffer *out)
{
    buffer_printf(out, ",\"%s\":\"", name);
    base64_write(bytes_at(&bits, sizeof bits), out);
    buffer_u8(out, '"');
}

static void write_columns(uint32_t key, uint32_t stamp, struct buffer *out)
{
    uint64_t tags = ledger_bits(key, stamp, FOR_TAGS);
    buffer_printf(out, ",\"count\":%u,\"share\":%u.5,\"flag\":%s", stamp, stamp,
                  stamp % 2 ? "true" : "false");
    buffer_printf(out, ",\"day\":\"2020-01-%02uT10:00:00Z\"", 1 + stamp % 28);
    write_base64("blob", stamp, out);
    buffer_printf(out, ",\"tags\":[\"a%u\",\"b%u\"]", (unsigned)(tags % 16),
                  (unsigned)(tags / 16 % 3));
}

static void write_words(uint64_t bits, struct buffer *out)
{
    buffer_text(out, "\"all");
    for (unsigned word = 0; word < LEDGER_WORDS; word++)
        if (bits >> word & 1)
            buffer_printf(out, " w%u", word);
    buffer_u8(out, '"');
}

static void write_sparse(uint64_t bits, struct buffer *out)
{
    for (unsigned dimension = 0; dimension < LEDGER_SPARSE_DIMENSIONS; dimension++)
        if (ledger_sparse_weight(bits, dimension) > 0)
            buffer_printf(out, "%c\"%u\":%d", dimension == 0 ? '{' : ',', dimension,
                          ledger_sparse_weight(bits, dimension));
    buffer_u8(out, '}');
}

static void write_chunks(const char *name, uint32_t key, uint32_t version, unsigned purpose,
                         struct buffer *out)
{
    buffer_printf(out, ",\"%s\":", name);
    for (unsigned chunk = 0; chunk < ledger_chunk_count(key, version); chunk++) {
        buffer_u8(out, chunk == 0 ? '[' : ',');
        (purpose == FOR_PARTS ? write_words
                              : write_sparse)(ledger_bits(key, version, purpose | chunk << 8), out);
    }
    buffer_u8(out, ']');
}

static void write_vectors(uint32_t key, uint32_t version, struct buffer *out)
{
    static const char *const dense[] = {"flat", "tq", "ivf", "scann"};
    uint64_t bits = ledger_bits(key, version, FOR_DENSE);
    for (size_t field = 0; field < COUNT_OF(dense); field++) {
        buffer_printf(out, ",\"%s\":", dense[field]);
        for (unsigned place = 0; place < LEDGER_DIM; place++)
            buffer_printf(out, "%c%d", place == 0 ? '[' : ',', ledger_dense_value(bits, place));
        buffer_u8(out, ']');
    }
    for (size_t field = 0; field < COUNT_OF(ledger_binary_fields); field++)
        write_base64(ledger_binary_fields[field], (uint32_t)bits, out);
    buffer_text(out, ",\"terms\":");
    write_sparse(ledger_bits(key, version, FOR_SPARSE), out);
    write_chunks("impacts", key, version, FOR_SPARSE, out);
}

/* Some documents are large, so that journals fill and segments get files of their own. */
static void write_ballast(uint32_t key, uint32_t version, struct buffer *out)
{
    uint64_t state = ledger_bits(key, version, FOR_BALLAST);
    size_t size = state % BALLAST_EVERY == 0 ? BALLAST_BYTES : 0;
    buffer_text(out, ",\"extra\":{\"ballast\":\"");
    for (size_t done = 0; done < size; done += sizeof state)
        buffer_u64(out, (random_next(&state) & UINT64_C(0x1F1F1F1F1F1F1F1F)) +
                            UINT64_C(0x2828282828282828));
    buffer_text(out, "\"}");
}

void ledger_write_document(uint32_t key, const struct ledger_entry *entry, struct buffer *out)
{
    buffer_printf(out, "{\"id\":\"k%u\",\"rev\":%u,\"price\":%u", key, entry->version,
                  entry->price);
    write_columns(key, entry->columns, out);
    buffer_printf(out, ",\"title\":\"t%u\",\"body\":", entry->title);
    write_words(ledger_bits(key, entry->version, FOR_BODY), out);
    write_chunks("parts", key, entry->version, FOR_PARTS, out);
    write_vectors(key, entry->version, out);
    write_ballast(key, entry->version, out);
    buffer_u8(out, '}');
}

static void put(struct ledger *ledger, const char *verb, uint32_t key, uint32_t stamp,
                struct buffer *out)
{
    ledger->entries[key] = (struct ledger_entry){stamp, stamp, stamp, stamp, 0};
    buffer_printf(out, "{\"%s\":", verb);
    ledger_write_document(key, &ledger->entries[key], out);
    buffer_u8(out, '}');
}

void ledger_upsert(struct ledger *ledger, uint32_t key, uint32_t stamp, struct buffer *out)
{
    put(ledger, "upsert", key, stamp, out);
}

static void update(struct ledger_entry *entry, uint32_t key, uint32_t stamp, uint64_t *random,
                   struct buffer *out)
{
    buffer_printf(out, "{\"update\":{\"id\":\"k%u\"", key);
    switch (random_below(random, 4)) {
    case 0:
        buffer_printf(out, ",\"price\":%u", entry->price = stamp);
        break;
    case 1:
        buffer_text(out, ",\"price\":{\"$inc\":1}");
        entry->price++;
        break;
    case 2:
        write_columns(key, entry->columns = stamp, out);
        break;
    default:
        buffer_printf(out, ",\"title\":\"t%u\"", entry->title = stamp);
    }
    buffer_text(out, "}}");
}

void ledger_draw(struct ledger *ledger, uint32_t stamp, uint64_t began_us, uint64_t *random,
                 struct buffer *out)
{
    uint32_t key = random_below(random, LEDGER_KEYS);
    struct ledger_entry *entry = &ledger->entries[key];
    uint32_t choice = random_below(random, 16);
    /* Nothing expires while a transaction is open. */
    if (entry->hidden_us != 0 && wall_clock_us() < entry->hidden_us + LEDGER_RETENTION_US &&
        choice < 8) {
        buffer_printf(out, "{\"undelete\":\"k%u\"}", key);
        entry->hidden_us = 0;
    } else if (ledger_shows(entry) && choice < 7) {
        update(entry, key, stamp, random, out);
    } else if (ledger_shows(entry) && choice < 9) {
        buffer_printf(out, "{\"soft_delete\":\"k%u\"}", key);
        entry->hidden_us = began_us;
    } else if (choice == 9 || choice == 10) {
        buffer_printf(out, "{\"delete\":\"k%u\"}", key);
        *entry = (struct ledger_entry){0};
    } else if (entry->version == 0) {
        put(ledger, "add", key, stamp, out);
    } else {
        /* With the same content hash, it is written only if the document has been updated. */
        put(ledger, "upsert", key, choice == 11 ? entry->version : stamp, out);
    }
}

void ledger_delete_where(struct ledger *ledger, uint32_t least_price, uint32_t greatest_price,
                         struct buffer *out)
{
    buffer_printf(out, "{\"delete_where\":\"price:[%u TO %u]\"}", least_price, greatest_price);
    for (struct ledger_entry *entry = ledger->entries; entry < ledger->entries + LEDGER_KEYS;
         entry++)
        if (entry->price >= least_price && entry->price <= greatest_price)
            *entry = (struct ledger_entry){0};
}
