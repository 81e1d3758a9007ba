#include "libreader/highlight/marks.h"

#define TOKENS_BETWEEN_LOOKS 64

struct sought_term {
    struct bytes text;
    bool is_prefix;
    /* Unless NULL, the term counts only as the start of this phrase. */
    const struct query *phrase;
};

struct token {
    varve_range range;
    uint32_t position;
    struct bytes term;
};

struct tokens {
    /* Of struct token. */
    struct buffer list;
    struct arena terms;
};

#define TERMS(sought) BUFFER_ITEMS(&(sought)->terms, struct sought_term)
#define TERM_COUNT(sought) BUFFER_COUNT(&(sought)->terms, struct sought_term)

static void tokens_clear(struct tokens *tokens)
{
    buffer_clear(&tokens->list);
    arena_clear(&tokens->terms);
}

/* The words of a phrase with slop are marked wherever they stand. */
static void gather(struct sought *sought, const struct query *query)
{
    if (query->occur == OCCUR_MUST_NOT || query->boost == 0)
        return;
    for (const struct query *child = query->first_child; child; child = child->next)
        gather(sought, child);
    bool is_phrase = query->kind == QUERY_PHRASE && query->slop == 0;
    for (uint32_t i = 0; query->field == sought->field && i < (is_phrase ? 1 : query->term_count);
         i++) {
        struct sought_term term = {query->terms[i].text, query->terms[i].is_prefix,
                                   is_phrase ? query : NULL};
        BUFFER_PUSH(&sought->terms, term);
        sought->has_prefixes |= term.is_prefix;
        if (term.is_prefix)
            bitmap_set(sought->prefix_sizes, (uint32_t)term.text.size);
    }
}

static int compare_texts(const void *a, const void *b)
{
    return bytes_compare(((const struct sought_term *)a)->text,
                         ((const struct sought_term *)b)->text);
}

static int compare_terms(const void *left, const void *right)
{
    const struct sought_term *a = left;
    const struct sought_term *b = right;
    uint32_t length = a->phrase ? a->phrase->term_count : 0;
    int order = compare_texts(a, b);
    order = order != 0 ? order : ORDER(a->is_prefix, b->is_prefix);
    order = order != 0 ? order : ORDER(length, b->phrase ? b->phrase->term_count : 0);
    for (uint32_t i = 1; order == 0 && i < length; i++)
        order = bytes_compare(a->phrase->terms[i].text, b->phrase->terms[i].text);
    return order;
}

/* A word that is typed a thousand times is sought once. */
static void sort_distinct(struct sought *sought)
{
    struct sought_term *terms = TERMS(sought);
    buffer_sort(&sought->terms, sizeof *terms, compare_terms);
    size_t kept = 0;
    for (size_t i = 0; i < TERM_COUNT(sought); i++)
        if (kept == 0 || compare_terms(&terms[kept - 1], &terms[i]) != 0)
            terms[kept++] = terms[i];
    sought->terms.size = kept * sizeof *terms;
}

varve_status sought_open(struct sought *sought, const struct query *query,
                         const struct field *field, varve_error *err)
{
    sought->field = field;
    gather(sought, query);
    TRY(buffer_check(&sought->terms, err));
    sort_distinct(sought);
    return sought->terms.size > 0 ? analyzer_open(&sought->analyzer, field->stemmer, err)
                                  : VARVE_OK;
}

void sought_clear(struct sought *sought)
{
    buffer_clear(&sought->terms);
    analyzer_clear(&sought->analyzer);
}

static varve_status analyse(struct sought *sought, struct bytes text, struct tokens *tokens,
                            varve_error *err)
{
    struct word_splitter splitter;
    word_splitter_start(&splitter, text);
    struct token token = {0};
    struct bytes word;
    for (enum word_kind kind; token.range.end < MAX_HIGHLIGHTED_BYTES &&
                              (kind = word_splitter_next(&splitter, &word));) {
        token.range.start = (size_t)(word.data - text.data);
        token.range.end = token.range.start + word.size;
        token.position += !word_shares_position(kind);
        TRY(analyzer_term(&sought->analyzer, word, &token.term, err));
        token.term = arena_copy(&tokens->terms, token.term);
        if (!token.term.data)
            return fail_memory(err);
        BUFFER_PUSH(&tokens->list, token);
    }
    return buffer_check(&tokens->list, err);
}

/* Where the phrase ends, if it begins with this token; otherwise 0. */
static size_t phrase_end(const struct query *phrase, const struct token *first,
                         const struct token *end)
{
    uint32_t found = 1;
    for (const struct token *token = first + 1;
         token < end && token->position <= first->position + found; token++) {
        if (token->position != first->position + found ||
            !bytes_equal(token->term, phrase->terms[found].text))
            continue;
        if (++found == phrase->term_count)
            return token->range.end;
    }
    return 0;
}

/* The same for the longest match of any term that has this text. */
static size_t match_end(const struct sought *sought, struct bytes text, const struct token *token,
                        const struct token *end)
{
    const struct sought_term *terms = TERMS(sought);
    const struct sought_term *term = bsearch(&(struct sought_term){.text = text}, terms,
                                             TERM_COUNT(sought), sizeof *terms, compare_texts);
    while (term && term > terms && bytes_equal(term[-1].text, text))
        term--;
    size_t longest = 0;
    for (; term && term < terms + TERM_COUNT(sought) && bytes_equal(term->text, text); term++) {
        if (!term->is_prefix && text.size < token->term.size)
            continue;
        size_t own = term->phrase ? phrase_end(term->phrase, token, end) : token->range.end;
        longest = GREATER(longest, own);
    }
    return longest;
}

/* Another form of a word may begin before the words that have been marked. */
static void add_range(struct buffer *ranges, varve_range range)
{
    while (ranges->size > 0) {
        varve_range last = BUFFER_ITEMS(ranges, varve_range)[BUFFER_COUNT(ranges, varve_range) - 1];
        if (last.end < range.start)
            break;
        range = (varve_range){LESSER(last.start, range.start), GREATER(last.end, range.end)};
        ranges->size -= sizeof last;
    }
    BUFFER_PUSH(ranges, range);
}

varve_status sought_mark(struct sought *sought, struct bytes text, const struct deadline *deadline,
                         struct buffer *ranges, varve_error *err)
{
    SCOPED(tokens) tokens = {0};
    buffer_reset(ranges);
    TRY(analyse(sought, text, &tokens, err));
    const struct token *list = BUFFER_ITEMS(&tokens.list, struct token);
    size_t count = BUFFER_COUNT(&tokens.list, struct token);
    for (size_t i = 0; i < count; i++) {
        if (i % TOKENS_BETWEEN_LOOKS == 0)
            TRY(deadline_check(deadline, err));
        struct bytes term = list[i].term;
        size_t end = match_end(sought, term, &list[i], list + count);
        for (uint32_t size = 1; sought->has_prefixes && end == 0 && size < term.size; size++)
            if (bitmap_get(sought->prefix_sizes, size))
                end = match_end(sought, bytes_at(term.data, size), &list[i], list + count);
        if (end > 0)
            add_range(ranges, (varve_range){list[i].range.start, end});
    }
    return buffer_check(ranges, err);
}
