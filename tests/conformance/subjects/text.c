/* A row's values are its length, then each of its terms in order, with frequency and positions.
 * In a chunked field, they are each chunk's ordinal and then the same of that chunk. */
#include <stdio.h>

#include "io/analysis/analyzer.h"
#include "io/format/order/order.h"
#include "io/format/text/chunks.h"
#include "tests/conformance/subjects/subjects.h"

/* These documents need two and four bytes for a length; the second has the widest frequency. */
#define LONG_EVERY 500
#define LONG_WORDS 300
#define HUGE_SERIAL 5000
#define HUGE_WORDS 70000
/* These have more chunks than a block of postings has room for. */
#define MANY_CHUNKS_EVERY 700
#define MANY_CHUNKS 400

static const struct variant variants[] = {
    {.options = "{\"type\":\"text\",\"stored\":false}"},
    {.options = "{\"type\":\"text\",\"positions\":false}"},
    {.options = "{\"type\":\"text\",\"multi\":true}"},
    {.options = "{\"type\":\"text\",\"multi\":true,\"positions\":false}"},
    {.options = "{\"type\":\"text\",\"chunked\":true,\"stored\":false}"},
    {.options = "{\"type\":\"text\",\"chunked\":true,\"positions\":false}"},
    {.options = "{\"type\":\"text\",\"multi\":true,\"reorder\":true,\"stored\":false}"},
    {.options = "{\"type\":\"text\",\"chunked\":true,\"reorder\":true,\"stored\":false}"},
    {0},
};

struct token {
    char term[28];
    uint32_t position;
};

static int compare_tokens(const void *left, const void *right)
{
    const struct token *a = left;
    const struct token *b = right;
    int order = strcmp(a->term, b->term);
    return order != 0 ? order : ORDER(a->position, b->position);
}

/* Some terms are in most rows and some in one; some share more than a sort prefix. */
static void add_word(struct token *token, bool is_common, struct buffer *json)
{
    static const char *const spellings[][2] = {
        {"w", "w"}, {"W", "w"}, {"SharedBeginning", "sharedbeginning"}, {"É", "e"}};
    uint32_t spelling = is_common ? 0 : random_below(COUNT_OF(spellings));
    unsigned number = is_common ? 0 : (unsigned)random_bits(random_below(11));
    snprintf(token->term, sizeof token->term, "%s%u", spellings[spelling][1], number);
    buffer_text(json, spellings[spelling][0]);
    buffer_text(json, token->term + strlen(spellings[spelling][1]));
    buffer_text(json, one_in(5) ? ", " : " ");
}

static uint32_t word_count_for(uint32_t serial)
{
    if (serial == HUGE_SERIAL)
        return HUGE_WORDS;
    return serial % LONG_EVERY == LONG_EVERY - 1 ? LONG_WORDS : random_below(7);
}

static void describe(struct buffer *tokens, bool has_positions, struct buffer *out)
{
    buffer_sort(tokens, sizeof(struct token), compare_tokens);
    const struct token *sorted = BUFFER_ITEMS(tokens, struct token);
    size_t count = BUFFER_COUNT(tokens, struct token);
    buffer_u32(out, (uint32_t)count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sorted[end].term, sorted[first].term) == 0)
            end++;
        buffer_sized(out, bytes_of(sorted[first].term));
        buffer_u32(out, (uint32_t)(end - first));
        for (size_t i = first; has_positions && i < end; i++)
            buffer_u32(out, sorted[i].position);
    }
}

/* Appends a string of so many words, the first of which has this position. */
static void add_string(uint32_t words, uint32_t position, struct buffer *tokens,
                       struct buffer *json)
{
    buffer_u8(json, '"');
    for (struct token token = {.position = position}; token.position < position + words;
         token.position++) {
        add_word(&token, words == HUGE_WORDS || one_in(3), json);
        BUFFER_PUSH(tokens, token);
    }
    buffer_u8(json, '"');
}

static void generate_whole(const struct field *field, struct sample *sample)
{
    SCOPED(buffer) tokens = {0};
    uint32_t position = 0;
    buffer_text(&sample->json, field->multi ? "[" : "");
    for (uint32_t i = 0, values = field->multi ? 1 + random_below(3) : 1; i < values; i++) {
        buffer_text(&sample->json, i > 0 ? "," : "");
        uint32_t words = word_count_for(i == 0 ? sample->serial : 0);
        add_string(words, position, &tokens, &sample->json);
        position += words + VALUE_POSITION_GAP;
    }
    buffer_text(&sample->json, field->multi ? "]" : "");
    describe(&tokens, field->positions, &sample->expected);
}

/* A lone string is one chunk, and a null is an empty one. */
static void generate_chunks(const struct field *field, struct sample *sample)
{
    bool has_many = sample->serial % MANY_CHUNKS_EVERY == MANY_CHUNKS_EVERY - 1;
    uint32_t count = has_many ? MANY_CHUNKS : 1 + random_below(4);
    bool is_array = count > 1 || one_in(2);
    buffer_text(&sample->json, is_array ? "[" : "");
    for (uint32_t ordinal = 0; ordinal < count; ordinal++) {
        SCOPED(buffer) tokens = {0};
        buffer_text(&sample->json, ordinal > 0 ? "," : "");
        uint32_t words = word_count_for(ordinal == count - 1 ? sample->serial : 0);
        if (words == 0 && is_array && one_in(2))
            buffer_text(&sample->json, "null");
        else
            add_string(words, 0, &tokens, &sample->json);
        buffer_u32(&sample->expected, ordinal);
        describe(&tokens, field->positions, &sample->expected);
    }
    buffer_text(&sample->json, is_array ? "]" : "");
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    static const char *const absences[] = {"", ",\"value\":null", ",\"value\":[]"};
    const struct field *field = value_field(schema);
    if (!has_value && sample->serial != HUGE_SERIAL) {
        buffer_text(&sample->json, absences[random_below(field->multi ? 3 : 2)]);
        return;
    }
    buffer_text(&sample->json, ",\"value\":");
    (field->chunked ? generate_chunks : generate_whole)(field, sample);
}

static bool decode_block(const struct posting_block *block, struct bytes term, bool has_positions,
                         struct decoded *decoded)
{
    struct block_positions positions;
    if (has_positions && !block_positions_open(&positions, block))
        return false;
    for (uint32_t place = 0; place < block->count; place++) {
        EXPECT(block->rows[place] < decoded->rows, "a posting lies past the last row");
        struct buffer *out = &decoded->values[block->rows[place]];
        uint32_t frequency = posting_block_extra(block, place) + 1;
        buffer_sized(out, term);
        buffer_u32(out, frequency);
        if (!has_positions)
            continue;
        AUTO_FREE uint32_t *found = malloc(frequency * sizeof *found);
        block_positions_read(&positions, place, found);
        buffer_append(out, found, frequency * sizeof *found);
    }
    return true;
}

static varve_status decode_term(const struct section *section, struct bytes term,
                                struct decoded *decoded, varve_error *err)
{
    struct term_info info;
    struct postings postings;
    TRY(text_find_term(section, term, &info, err));
    if (info.rows == 0 || !postings_open(&postings, &info, decoded->rows))
        return fail_section(err, section);
    buffer_sized(&decoded->summary, term);
    buffer_u32(&decoded->summary, info.rows);
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct posting_block block;
        if (!postings_read_block(&postings, index, &block) ||
            !decode_block(&block, term, section->field->positions, decoded))
            return fail_section(err, section);
    }
    return VARVE_OK;
}

/* `decoded` has a row for each that the postings number. */
static varve_status decode_texts(const struct section *section, struct decoded *decoded,
                                 varve_error *err)
{
    const struct text_section *text = text_section_of(section);
    buffer_u64(&decoded->summary, text->footer.tokens);
    buffer_u32(&decoded->summary, text->footer.present_rows);
    for (uint32_t row = 0; row < text->rows; row++)
        if (length_entry(text->lengths, row) != 0)
            buffer_u32(&decoded->values[row], length_of(text->lengths, row));
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, section, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor))
        TRY(decode_term(section, term_cursor_term(&cursor), decoded, err));
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}

static varve_status decode_chunks(const struct section *section, struct decoded *decoded,
                                  varve_error *err)
{
    SCOPED(decoded) chunks = {0};
    decoded_start(&chunks, text_section_of(section)->rows);
    TRY(decode_texts(section, &chunks, err));
    buffer_concat(&decoded->summary, &chunks.summary);
    for (uint32_t chunk = 0, row = 0; chunk < chunks.rows; chunk++) {
        row = chunks_find_row(section, chunk, row);
        if (row == NO_CHUNK_ROW)
            return fail_section(err, section);
        EXPECT(row < decoded->rows && text_has_row(section, row), "chunk %u has no row", chunk);
        buffer_u32(&decoded->values[row], chunk - chunks_start(section, row));
        buffer_concat(&decoded->values[row], &chunks.values[chunk]);
    }
    return VARVE_OK;
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    SCOPED(decoded) places = {0};
    decoded_start(&places, decoded->rows);
    TRY((section->field->chunked ? decode_chunks : decode_texts)(section, &places, err));
    buffer_concat(&decoded->summary, &places.summary);
    const struct order *order = segment_order(decoded->segment, section->field);
    for (uint32_t row = 0; row < decoded->rows; row++)
        buffer_concat(&decoded->values[row], &places.values[order_place(order, row)]);
    return VARVE_OK;
}

const struct subject text_subject = {variants, false, generate, decode};
