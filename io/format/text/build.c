/* Inverts one text field of a batch: split it into numbered words, analyse and sort the distinct
 * ones, then put every occurrence in its term's place with one counting sort. */
#include "io/format/segment/build.h"
#include "io/analysis/analyzer.h"
#include "io/analysis/words.h"
#include "io/base/string_sort.h"
#include "io/format/text/word_table.h"
#include "io/format/text/writer.h"

#define WORDS_AT_ONCE 128
/* Set in the number of a word that is another form of the one before it. */
#define SHARES_POSITION (UINT32_C(1) << 31)

/* One value of the field. Its words follow those of the value before it. In a chunked field, the
 * value's own number serves as its row. */
struct span {
    uint32_t row;
    uint32_t word_count;
};

struct occurrence {
    uint32_t row;
    uint32_t position;
};

struct inversion {
    const struct field *field;
    struct word_table table;
    /* Of uint32_t: every word's number, in the order of the text. */
    struct buffer text;
    bool has_shared_positions;
    struct buffer spans;
    /* Of uint32_t. */
    struct buffer length_entries;
    uint32_t greatest_entry;

    struct arena terms;
    struct numbered_string *sorted;
    /* For each word, the place in `sorted` of the first word with the same term. */
    uint32_t *term_places;
    /* For each such place, where its occurrences end. */
    uint32_t *ends;
    struct occurrence *occurrences;
};

#define LENGTH_ENTRIES(inversion) BUFFER_ITEMS(&(inversion)->length_entries, uint32_t)

static void inversion_clear(struct inversion *inversion)
{
    word_table_clear(&inversion->table);
    buffer_clear(&inversion->text);
    buffer_clear(&inversion->spans);
    arena_clear(&inversion->terms);
    buffer_clear(&inversion->length_entries);
    free(inversion->sorted);
    free(inversion->term_places);
    free(inversion->ends);
    free(inversion->occurrences);
}

static varve_status split_value(struct inversion *inversion, struct word_splitter *splitter,
                                const uint8_t *text_end, struct span *span, varve_error *err)
{
    size_t count = WORDS_AT_ONCE;
    while (count == WORDS_AT_ONCE) {
        struct bytes words[WORDS_AT_ONCE];
        uint8_t forms[WORDS_AT_ONCE];
        size_t form_count = 0;
        enum word_kind kind = WORD_END;
        for (count = 0;
             count < WORDS_AT_ONCE && (kind = word_splitter_next(splitter, &words[count])); count++)
            if (word_shares_position(kind))
                forms[form_count++] = (uint8_t)count;
        uint32_t *numbers = (void *)buffer_reserve(&inversion->text, count * sizeof *numbers);
        if (!numbers)
            return fail_memory(err);
        TRY(word_table_number(&inversion->table, words, count, text_end, numbers, err));
        for (size_t i = 0; i < form_count; i++)
            numbers[forms[i]] |= SHARES_POSITION;
        inversion->has_shared_positions |= form_count > 0;
        inversion->text.size += count * sizeof *numbers;
        span->word_count += (uint32_t)count;
    }
    return VARVE_OK;
}

static varve_status split_values(struct inversion *inversion, const struct batch *batch,
                                 varve_error *err)
{
    const struct buffer *source = &batch->fields[inversion->field->number];
    /* Any key's hash will do as a seed that nobody outside can know. */
    TRY(word_table_open(&inversion->table, source->size, batch_document(batch, 0)->key_hash, err));
    bool is_chunked = inversion->field->chunked;
    buffer_zeros(&inversion->length_entries, is_chunked ? 0 : batch->rows * sizeof(uint32_t));
    struct word_splitter splitter;
    struct batch_values values = batch_values_of(batch, source);
    struct span span = {0};
    struct bytes value;
    while (batch_values_next(&values, &span.row, &value)) {
        if (is_chunked) {
            span.row = (uint32_t)BUFFER_COUNT(&inversion->length_entries, uint32_t);
            buffer_u32(&inversion->length_entries, 0);
        }
        TRY(buffer_check(&inversion->length_entries, err));
        span.word_count = 0;
        word_splitter_start(&splitter, value);
        TRY(split_value(inversion, &splitter, source->data + source->size, &span, err));
        BUFFER_PUSH(&inversion->spans, span);
    }
    return buffer_check(&inversion->spans, err);
}

static varve_status sort_terms(struct inversion *inversion, varve_error *err)
{
    uint32_t count = word_table_count(&inversion->table);
    inversion->sorted = malloc((count + 1) * sizeof *inversion->sorted);
    inversion->term_places = malloc((count + 1) * sizeof *inversion->term_places);

    if (!inversion->sorted || !inversion->term_places)
        return fail_memory(err);
    SCOPED(analyzer) analyzer = {0};
    TRY(analyzer_open(&analyzer, inversion->field->stemmer, err));
    for (uint32_t number = 0; number < count; number++) {
        struct bytes word = BUFFER_ITEMS(&inversion->table.words, struct bytes)[number];
        struct bytes term;
        TRY(analyzer_term(&analyzer, word, &term, err));
        term = bytes_start_with(word, term) ? bytes_at(word.data, term.size)
                                            : arena_copy(&inversion->terms, term);
        if (!term.data)
            return fail_memory(err);
        inversion->sorted[number] = numbered_string_of(term, number);
    }
    TRY(sort_strings(inversion->sorted, count, err));

    uint32_t first = 0;
    for (uint32_t place = 0; place < count; place++) {
        if (numbered_string_compare(&inversion->sorted[first], &inversion->sorted[place]) != 0)
            first = place;
        inversion->term_places[inversion->sorted[place].number] = first;
    }
    return VARVE_OK;
}

static uint32_t term_place_of(const struct inversion *inversion, uint32_t word)
{
    return inversion->term_places[word & ~SHARES_POSITION];
}

/* Whether the same term stands at this word's position already. `end` follows the words before it.
 */
static bool is_repeat(const struct inversion *inversion, const uint32_t *end, uint32_t word)
{
    for (uint32_t later = word; later & SHARES_POSITION;) {
        later = *--end;
        if (term_place_of(inversion, later) == term_place_of(inversion, word))
            return true;
    }
    return false;
}

/* A stemmer may make one term of two forms of a word. */
static void drop_repeats(struct inversion *inversion)
{
    uint32_t *text = BUFFER_ITEMS(&inversion->text, uint32_t);
    const uint32_t *next = text;
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&inversion->spans, struct span); i++) {
        struct span *span = &BUFFER_ITEMS(&inversion->spans, struct span)[i];
        size_t start = kept;
        for (const uint32_t *end = next + span->word_count; next < end; next++)
            if (!is_repeat(inversion, text + kept, *next))
                text[kept++] = *next;
        span->word_count = (uint32_t)(kept - start);
    }
    inversion->text.size = kept * sizeof *text;
}

static void measure_rows(struct inversion *inversion)
{
    for (size_t i = 0; i < BUFFER_COUNT(&inversion->spans, struct span); i++) {
        struct span span = BUFFER_ITEMS(&inversion->spans, struct span)[i];
        uint32_t *entry = &LENGTH_ENTRIES(inversion)[span.row];
        *entry = GREATER(*entry, 1) + span.word_count;
        inversion->greatest_entry = GREATER(inversion->greatest_entry, *entry);
    }
}

static varve_status sort_occurrences(struct inversion *inversion, varve_error *err)
{
    uint32_t *text = BUFFER_ITEMS(&inversion->text, uint32_t);
    size_t total = BUFFER_COUNT(&inversion->text, uint32_t);
    uint32_t places = word_table_count(&inversion->table);
    uint32_t *next = calloc(places + 1, sizeof *next);
    inversion->ends = next;
    inversion->occurrences = malloc((total + 1) * sizeof *inversion->occurrences);
    if (!next || !inversion->occurrences)
        return fail_memory(err);
    for (size_t i = 0; i < total; i++) {
        uint32_t place = term_place_of(inversion, text[i]);
        text[i] = place | (text[i] & SHARES_POSITION);
        next[place + 1]++;
    }
    for (uint32_t place = 0; place < places; place++)
        next[place + 1] += next[place];

    struct occurrence at = {NO_ROW, 0};
    for (size_t i = 0; i < BUFFER_COUNT(&inversion->spans, struct span); i++) {
        struct span span = BUFFER_ITEMS(&inversion->spans, struct span)[i];
        at.position = span.row == at.row ? at.position + VALUE_POSITION_GAP : 0;
        at.row = span.row;
        for (uint32_t word = 0; word < span.word_count; word++, text++, at.position++) {
            at.position -= (*text & SHARES_POSITION) != 0;
            inversion->occurrences[next[*text & ~SHARES_POSITION]++] = at;
        }
    }
    return VARVE_OK;
}

static varve_status write_postings(const struct inversion *inversion, const struct occurrence *at,
                                   const struct occurrence *end, struct postings_writer *writer,
                                   varve_error *err)
{
    while (at < end) {
        const struct occurrence *first = at;
        uint32_t next_position = 0;
        for (; at < end && at->row == first->row; at++) {
            buffer_u32(&writer->gaps, at->position - next_position);
            next_position = at->position + 1;
        }
        uint32_t length = LENGTH_ENTRIES(inversion)[first->row] - 1;
        TRY(postings_writer_add(writer, first->row, (uint32_t)(at - first), length, err));
    }
    return VARVE_OK;
}

static varve_status write_chunk_counts(const struct batch *batch, const struct field *field,
                                       struct text_writer *writer, varve_error *err)
{
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t value_row = 0;
    struct bytes value;
    bool has_value = batch_values_next(&values, &value_row, &value);
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint32_t count = 0;
        for (; has_value && value_row == row;
             has_value = batch_values_next(&values, &value_row, &value))
            count++;
        TRY(text_writer_add_chunks(writer, count, err));
    }
    return VARVE_OK;
}

static varve_status write_section(const struct inversion *inversion, const struct batch *batch,
                                  struct sink *sink, varve_error *err)
{
    SCOPED(text_writer) writer;
    text_writer_start(&writer, inversion->field, inversion->greatest_entry, sink);
    if (inversion->field->chunked)
        TRY(write_chunk_counts(batch, inversion->field, &writer, err));
    for (size_t row = 0; row < BUFFER_COUNT(&inversion->length_entries, uint32_t); row++)
        TRY(text_writer_add_length(&writer, LENGTH_ENTRIES(inversion)[row], err));
    text_writer_end_lengths(&writer);

    const struct occurrence *start = inversion->occurrences;
    for (uint32_t place = 0; place < word_table_count(&inversion->table); place++) {
        const struct occurrence *end = inversion->occurrences + inversion->ends[place];
        postings_writer_expect(&writer.postings, (uint64_t)(end - start));
        TRY(write_postings(inversion, start, end, &writer.postings, err));
        TRY(text_writer_end_term(&writer, numbered_string_bytes(&inversion->sorted[place]), err));
        start = end;
    }
    return text_writer_finish(&writer, err);
}

varve_status text_build(const struct batch *batch, const struct field *field, struct sink *sink,
                        varve_error *err)
{
    SCOPED(inversion) inversion = {.field = field};
    TRY(split_values(&inversion, batch, err));
    /* Every document that had the field may have been cancelled. */
    if (inversion.spans.size == 0)
        return VARVE_OK;
    TRY(sort_terms(&inversion, err));
    if (inversion.has_shared_positions)
        drop_repeats(&inversion);
    measure_rows(&inversion);
    TRY(sort_occurrences(&inversion, err));
    return write_section(&inversion, batch, sink, err);
}
