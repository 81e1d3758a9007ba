/* What a person types: words, "phrases", +must and -not. Whatever is not one of those is only
 * punctuation, so nothing here can fail to parse. */
#include <unistr.h>

#include "io/analysis/characters.h"
#include "libreader/query/loose.h"

/* Phones and word processors turn a typed quote into one of the others. */
static const char *const quotes[] = {"\"", "\u201C", "\u201D", "\u201E"};

static size_t leading_quote(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (bytes_start_with(text, bytes_of(quotes[i])))
            return strlen(quotes[i]);
    return 0;
}

/* The length of `text` up to the first place where `leading` finds something. */
static size_t span_until(struct bytes text, size_t (*leading)(struct bytes text))
{
    size_t size = 0;
    while (size < text.size && leading(bytes_from(text, size)) == 0)
        size += (size_t)GREATER(u8_mblen(text.data + size, text.size - size), 1);
    return size;
}

/* Takes a quoted phrase, or else everything up to the next white space. */
static struct bytes take_item(struct bytes *text)
{
    size_t opening = leading_quote(*text);
    if (opening > 0) {
        struct bytes rest = bytes_from(*text, opening);
        size_t size = span_until(rest, leading_quote);
        if (size < rest.size) {
            *text = bytes_from(rest, size + leading_quote(bytes_from(rest, size)));
            return bytes_at(rest.data, size);
        }
    }
    struct bytes item = bytes_at(text->data, span_until(*text, leading_space));
    *text = bytes_from(*text, item.size);
    return item;
}

struct box {
    struct query_builder *builder;
    const varve_request *request;
    struct query *items;
    enum occur usual;
    const uint8_t *end;
};

static bool is_loose(const struct box *box)
{
    return box->request->prefix || box->request->typos;
}

static void add_exact(struct box *box, struct query *clause, enum occur occur)
{
    bool weighs_as_loose = is_loose(box) && occur != OCCUR_MUST_NOT;
    query_add(box->items, weighs_as_loose ? query_as_tiers(box->builder, clause) : clause, occur);
}

/* A space after the last word says that it is finished; a hyphen or an apostrophe does not. */
static bool is_unfinished(const struct box *box, struct words words)
{
    struct word last = words.list[words.count - 1];
    struct bytes word = words_take_last(&words).text;
    struct bytes rest = bytes_at(word.data + word.size, (size_t)(box->end - word.data) - word.size);
    struct word_splitter splitter;
    word_splitter_start(&splitter, rest);
    return box->request->prefix && last.kind != WORD_WITH_SYMBOL &&
           word_splitter_next(&splitter, &word) == WORD_END &&
           span_until(rest, leading_space) == rest.size &&
           span_until(rest, leading_quote) == rest.size;
}

/* An input method shows each syllable while it is still being typed. */
static bool ends_in_unfinished_syllable(const struct box *box, struct words words)
{
    return words.count > 0 && starts_with_hangul(words.list[words.count - 1].text) &&
           is_unfinished(box, words);
}

static void add_word(struct box *box, struct words words, enum occur occur)
{
    bool can_be_loose = (words.count > 0 && words.list->kind == WORD_PLAIN) ||
                        ends_in_unfinished_syllable(box, words);
    if (!is_loose(box) || !can_be_loose || occur == OCCUR_MUST_NOT) {
        add_exact(box, query_word(box->builder, NULL, words), occur);
        return;
    }
    struct looseness looseness = {is_unfinished(box, words),
                                  box->request->typos ? TYPOS_BY_LENGTH : 0};
    query_add(box->items, query_loose(box->builder, NULL, words, looseness), occur);
}

static struct query *pair_at(struct box *box, struct words run, size_t first)
{
    return first + 1 < run.count ? query_word(box->builder, NULL,
                                              (struct words){.list = run.list + first, .count = 2})
                                 : NULL;
}

/* With no dictionary, any two neighbours may be a word. To match all, each character must be in a
 * pair that matches. */
static void add_pairs(struct box *box, struct words run)
{
    if (ends_in_unfinished_syllable(box, run)) {
        add_word(box, (struct words){.list = run.list + run.count - 2, .count = 2}, box->usual);
        run.count--;
    }
    for (size_t i = 0; i < run.count && !query_builder_failed(box->builder); i++) {
        struct query *either = query_new(box->builder, QUERY_BOOLEAN);
        if (box->usual == OCCUR_MUST && i > 0)
            query_add(either, pair_at(box, run, i - 1), OCCUR_SHOULD);
        query_add(either, pair_at(box, run, i), OCCUR_SHOULD);
        add_exact(box, query_close(box->builder, either), box->usual);
    }
}

/* Whether punctuation makes them one thing to seek, as in "std::map", and not a list. */
static bool belong_together(const struct box *box, struct word before, struct word after)
{
    const uint8_t *gap = before.text.data + before.text.size;
    if (before.kind != after.kind || after.kind != WORD_PLAIN)
        return before.kind == after.kind && gap == after.text.data;
    for (; gap < after.text.data; gap++)
        if (*gap == ',' || *gap == ';' || *gap >= 0x80)
            return false;
    return !box->request->plain;
}

/* The joined form comes after its last word, and so within a few of any of them. */
static bool is_joined_to_earlier(struct words words, size_t place)
{
    size_t end = LESSER(words.count, place + (size_t)MOST_JOINED_WORDS * MOST_WORD_FORMS);
    for (size_t later = place; later < end; later++)
        if (words.list[later].kind == WORD_JOINED)
            return words.list[later].text.data < words.list[place].text.data;
    return false;
}

/* How many of the words, from the first on, are sought as one. */
static size_t piece_length(const struct box *box, struct words words)
{
    struct word before = words.list[0];
    for (size_t i = 1; i < words.count; i++) {
        if (word_shares_position(words.list[i].kind))
            continue;
        if (!belong_together(box, before, words.list[i]) && !is_joined_to_earlier(words, i))
            return i;
        before = words.list[i];
    }
    return words.count;
}

static void add_pieces(struct box *box, struct words words)
{
    while (words.count > 0 && !query_builder_failed(box->builder)) {
        struct words piece = {.list = words.list,
                              .count = piece_length(box, words),
                              .needs_all = box->usual == OCCUR_MUST};
        piece.stand_alone = box->request->plain && piece.list->kind == WORD_PLAIN;
        if (piece.list->kind == WORD_CHARACTER && piece.count > 2)
            add_pairs(box, piece);
        else
            add_word(box, piece, box->usual);
        words.list += piece.count;
        words.count -= piece.count;
    }
}

static void add_items(struct box *box, struct bytes text)
{
    while (text.size > 0) {
        /* "--force" is a word as people write it, not an exclusion. */
        bool is_doubled = text.size > 1 && text.data[1] == text.data[0];
        bool has_sign = (text.data[0] == '+' || text.data[0] == '-') && !is_doubled;
        enum occur signed_occur = text.data[0] == '+' ? OCCUR_MUST : OCCUR_MUST_NOT;
        enum occur occur = has_sign ? signed_occur : box->usual;
        text = bytes_from(text, has_sign);
        const uint8_t *start = text.data;
        struct bytes item = take_item(&text);
        struct words words = query_split(box->builder, item);
        if (item.data > start)
            add_exact(box, query_phrase(box->builder, NULL, words, 0), occur);
        else if (has_sign)
            add_word(box, words, occur);
        else
            add_pieces(box, words);
        text = bytes_from(text, leading_space(text));
    }
}

struct query *query_from_search_box(struct query_builder *builder, struct bytes text,
                                    const varve_request *request)
{
    text = bytes_from(text, leading_space(text));
    if (text.size == 0)
        return query_new(builder, QUERY_ALL);
    struct box box = {builder, request, query_new(builder, QUERY_BOOLEAN),
                      request->match_all ? OCCUR_MUST : OCCUR_SHOULD, text.data + text.size};
    if (request->plain)
        add_pieces(&box, query_split(builder, text));
    else
        add_items(&box, text);
    return query_close(builder, box.items);
}
