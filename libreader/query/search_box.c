/* What a person types: words, "phrases", +must and -not. Whatever is not one of those is only
 * punctuation, so nothing here can fail to parse. */
#include <unistr.h>

#include "libreader/query/query.h"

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

static void add_items(struct query_builder *builder, struct query *parent, struct bytes text,
                      enum occur usual)
{
    while (text.size > 0) {
        enum occur occur = usual;
        /* "--force" is a word as people write it, not an exclusion. */
        bool is_doubled = text.size > 1 && text.data[1] == text.data[0];
        if ((text.data[0] == '+' || text.data[0] == '-') && !is_doubled) {
            occur = text.data[0] == '+' ? OCCUR_MUST : OCCUR_MUST_NOT;
            text = bytes_from(text, 1);
        }
        const uint8_t *start = text.data;
        struct bytes item = take_item(&text);
        bool is_quoted = item.data > start;
        query_add(parent,
                  is_quoted ? query_phrase(builder, NULL, item, 0)
                            : query_word(builder, NULL, item),
                  occur);
        text = bytes_from(text, leading_space(text));
    }
}

struct query *query_from_search_box(struct query_builder *builder, struct bytes text, bool plain,
                                    bool match_all)
{
    text = bytes_from(text, leading_space(text));
    if (text.size == 0)
        return query_new(builder, QUERY_ALL);
    enum occur usual = match_all ? OCCUR_MUST : OCCUR_SHOULD;
    struct query *items = query_new(builder, QUERY_BOOLEAN);
    if (plain)
        query_add_words(builder, items, text, usual);
    else
        add_items(builder, items, text, usual);
    return query_close(builder, items);
}
