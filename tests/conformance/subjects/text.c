/* A row's values are its length, then each of its terms in order, with frequency and positions. */
#include <stdio.h>

#include "io/analysis/analyzer.h"
#include "io/format/text/text.h"
#include "tests/conformance/subjects/subjects.h"

/* These documents need two and four bytes for a length; the second has the widest frequency. */
#define LONG_EVERY 500
#define LONG_WORDS 300
#define HUGE_SERIAL 5000
#define HUGE_WORDS 70000

static const struct variant variants[] = {
    {.options = "{\"type\":\"text\",\"stored\":false}"},
    {.options = "{\"type\":\"text\",\"positions\":false}"},
    {.options = "{\"type\":\"text\",\"multi\":true}"},
    {.options = "{\"type\":\"text\",\"multi\":true,\"positions\":false}"},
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
        {"w", "w"}, {"W", "w"}, {"SharedBeginning", "sharedbeginning"}, {"É", "é"}};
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

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    if (!has_value && sample->serial != HUGE_SERIAL)
        return;
    const struct field *field = value_field(schema);
    SCOPED(buffer) tokens = {0};
    struct token token = {0};
    buffer_text(&sample->json, field->multi ? ",\"value\":[" : ",\"value\":");
    for (uint32_t i = 0, values = field->multi ? 1 + random_below(3) : 1; i < values; i++) {
        buffer_text(&sample->json, i > 0 ? ",\"" : "\"");
        uint32_t words = word_count_for(i == 0 ? sample->serial : 0);
        for (uint32_t word = 0; word < words; word++, token.position++) {
            add_word(&token, words == HUGE_WORDS || one_in(3), &sample->json);
            BUFFER_PUSH(&tokens, token);
        }
        buffer_u8(&sample->json, '"');
        token.position += VALUE_POSITION_GAP;
    }
    buffer_text(&sample->json, field->multi ? "]" : "");
    describe(&tokens, field->positions, &sample->expected);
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
    if (info.rows == 0 || !postings_open(&postings, &info, section->rows))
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

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    const struct text_section *text = text_section_of(section);
    buffer_u64(&decoded->summary, text->footer.tokens);
    buffer_u32(&decoded->summary, text->footer.present_rows);
    for (uint32_t row = 0; row < section->rows; row++)
        if (length_entry(text->lengths, row) != 0)
            buffer_u32(&decoded->values[row], length_of(text->lengths, row));
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, section, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor))
        TRY(decode_term(section, term_cursor_term(&cursor), decoded, err));
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}

const struct subject text_subject = {variants, false, generate, decode};
