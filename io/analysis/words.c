#include "io/analysis/words.h"

#include <strings.h>

#include "io/analysis/characters.h"

/* Anything longer is an address or a path, which nobody types without its punctuation. */
#define MOST_JOINED_CHARACTERS 64

/* A telephone number is joined; a score or a range of pages is not. */
#define FEWEST_JOINED_DIGITS 7
#define THOUSANDS_DIGITS 3

struct span {
    size_t start;
    size_t end;
};

/* A word as it is being scanned. */
struct scan {
    struct span word;
    /* Of its last letter or digit. */
    enum character_class last;
    /* Both are empty if it has none. */
    struct span first_apostrophe;
    struct span last_apostrophe;
};

static struct bytes text_of(const struct word_splitter *splitter, struct span span)
{
    return bytes_at(splitter->text.data + span.start, span.end - span.start);
}

static void add_form(struct word_splitter *splitter, enum word_kind kind, size_t start, size_t end)
{
    splitter->forms[splitter->form_count++] =
        (struct word){text_of(splitter, (struct span){start, end}), kind};
}

static size_t skip_marks(struct bytes text, size_t at)
{
    for (struct character next; (next = character_at(text, at)).class == CLASS_MARK;)
        at += next.size;
    return at;
}

/* An apostrophe before a letter stays in the word, and so does a decimal point. */
static void scan_word(struct bytes text, struct scan *scan)
{
    for (size_t *at = &scan->word.end;;) {
        struct character here = character_at(text, *at);
        if (is_alphanumeric(here.class)) {
            scan->last = here.class;
        } else if (here.class == CLASS_APOSTROPHE &&
                   character_at(text, *at + here.size).class == CLASS_LETTER) {
            scan->last_apostrophe = (struct span){*at, *at + here.size};
            if (scan->first_apostrophe.end == 0)
                scan->first_apostrophe = scan->last_apostrophe;
        } else if (here.class != CLASS_MARK &&
                   (here.class != CLASS_FULL_STOP || scan->last != CLASS_DIGIT ||
                    character_at(text, *at + here.size).class != CLASS_DIGIT)) {
            return;
        }
        *at += here.size;
    }
}

/* Without their marks, so that equivalent spellings count alike. It stops at `enough`. */
static size_t count_characters(struct bytes text, size_t enough)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size && count < enough; count++)
        at = skip_marks(text, at + character_at(text, at).size);
    return count;
}

static bool is_spelt(struct bytes text, const char *letters)
{
    return text.size == strlen(letters) &&
           strncasecmp((const char *)text.data, letters, text.size) == 0;
}

/* As in French, Italian and Irish: l', d', qu', jusqu', dell', O'. */
static bool is_elision(struct bytes front, struct bytes rest)
{
    static const char *const contractions[] = {"ll", "re", "ve"};
    for (size_t i = 0; i < COUNT_OF(contractions); i++)
        if (is_spelt(rest, contractions[i]))
            return false;
    struct bytes ending = bytes_from(front, front.size - LESSER(front.size, 2));
    return count_characters(rest, 2) > 1 &&
           (count_characters(front, 3) <= 2 || is_spelt(ending, "qu") || is_spelt(ending, "ll"));
}

static void add_cores(struct word_splitter *splitter, const struct scan *scan)
{
    struct span word = scan->word;
    struct span apostrophe = scan->first_apostrophe;
    if (is_spelt(text_of(splitter, (struct span){scan->last_apostrophe.end, word.end}), "s")) {
        word.end = scan->last_apostrophe.start;
        add_form(splitter, WORD_CORE, word.start, word.end);
    }
    if (apostrophe.end < word.end &&
        is_elision(text_of(splitter, (struct span){word.start, apostrophe.start}),
                   text_of(splitter, (struct span){apostrophe.end, word.end}))) {
        add_form(splitter, WORD_CORE, apostrophe.end, word.end);
        add_form(splitter, WORD_ELISION, word.start, apostrophe.start);
    }
}

/* "v1.2" is also "1.2". */
static void add_version(struct word_splitter *splitter, struct span word)
{
    struct bytes text = text_of(splitter, word);
    if ((text.data[0] | 0x20) == 'v' && character_at(text, 1).class == CLASS_DIGIT &&
        memchr(text.data, '.', text.size))
        add_form(splitter, WORD_CORE, word.start + 1, word.end);
}

static void add_symbol(struct word_splitter *splitter, const struct scan *scan,
                       struct character symbol)
{
    size_t end = scan->word.end + symbol.size;
    struct character next = character_at(splitter->text, end);
    if (symbol.class == CLASS_PLUS && next.class == CLASS_PLUS)
        add_form(splitter, WORD_WITH_SYMBOL, scan->word.start, end + next.size);
    else if (symbol.class == CLASS_HASH && !is_alphanumeric(next.class))
        add_form(splitter, WORD_WITH_SYMBOL, scan->word.start, end);
}

static bool begins_thousands(struct bytes text, size_t at)
{
    unsigned digits = 0;
    for (struct character next;
         digits <= THOUSANDS_DIGITS && (next = character_at(text, at)).class == CLASS_DIGIT;
         digits++)
        at += next.size;
    return digits == THOUSANDS_DIGITS;
}

static bool joins_next_word(struct bytes text, const struct scan *scan, struct character between)
{
    if (between.class < CLASS_FULL_STOP || between.class > CLASS_SLASH)
        return false;
    size_t at = scan->word.end + between.size;
    enum character_class next = character_at(text, at).class;
    if (scan->last != CLASS_DIGIT || next != CLASS_DIGIT)
        return is_alphanumeric(next) && between.class != CLASS_COMMA;
    return between.class == CLASS_HYPHEN ||
           (between.class == CLASS_COMMA && begins_thousands(text, at));
}

static bool is_worth_joining(struct bytes joined, unsigned count)
{
    if (count_characters(joined, MOST_JOINED_CHARACTERS + 1) > MOST_JOINED_CHARACTERS ||
        count > MOST_JOINED_WORDS)
        return false;
    unsigned digits = 0;
    for (size_t at = 0; at < joined.size;) {
        struct character here = character_at(joined, at);
        if (here.class == CLASS_LETTER || here.class == CLASS_COMMA)
            return true;
        digits += here.class == CLASS_DIGIT;
        at += here.size;
    }
    return digits >= FEWEST_JOINED_DIGITS;
}

static void add_forms(struct word_splitter *splitter, const struct scan *scan)
{
    struct character next = character_at(splitter->text, scan->word.end);
    splitter->form_count = 0;
    splitter->next_form = 0;
    if (scan->first_apostrophe.end > 0)
        add_cores(splitter, scan);
    else if (scan->last == CLASS_DIGIT)
        add_version(splitter, scan->word);
    if (scan->last == CLASS_LETTER && next.class >= CLASS_PLUS)
        add_symbol(splitter, scan, next);
    if (splitter->joined_count++ == 0)
        splitter->joined_start = scan->word.start;
    if (joins_next_word(splitter->text, scan, next))
        return;
    struct span joined = {splitter->joined_start, scan->word.end};
    if (splitter->joined_count > 1 &&
        is_worth_joining(text_of(splitter, joined), splitter->joined_count))
        add_form(splitter, WORD_JOINED, joined.start, joined.end);
    splitter->joined_count = 0;
}

static enum word_kind next_of_any_kind(struct word_splitter *splitter, struct bytes *word)
{
    struct bytes text = splitter->text;
    size_t start = splitter->at;
    struct character first = character_at(text, start);
    for (; first.size > 0 && (first.class == CLASS_OTHER || first.class > CLASS_SIGN);
         first = character_at(text, start))
        start += first.size;
    splitter->at = start;
    if (first.size == 0)
        return WORD_END;
    struct scan scan = {.word = {start, start}};
    if (is_alphanumeric(first.class)) {
        scan_word(text, &scan);
        add_forms(splitter, &scan);
    } else {
        scan.word.end = skip_marks(text, start + first.size);
    }
    splitter->at = scan.word.end;
    *word = text_of(splitter, scan.word);
    if (is_alphanumeric(first.class))
        return WORD_PLAIN;
    return first.class == CLASS_CHARACTER ? WORD_CHARACTER : WORD_SIGN;
}

/* How many of the eight bytes at `at` are ASCII letters, before any that is not. It spares most
 * words a branch on their length, which cannot be predicted. */
static inline size_t count_letters(const uint8_t *at)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t bytes = load_u64(at);
    uint64_t lower = (bytes | 0x20 * ones) & 0x7F * ones;
    uint64_t letters = (lower + (0x80 - 'a') * ones) & ~(lower + (0x7F - 'z') * ones) & ~bytes;
    uint64_t others = ~letters & 0x80 * ones;
    return others != 0 ? (size_t)__builtin_ctzll(others) / 8 : sizeof bytes;
}

/* Whether white space, or one mark of punctuation and then white space, comes next. */
static inline bool ends_plainly(struct bytes text, size_t at)
{
    if (at == text.size || text.data[at] <= ' ')
        return true;
    return text.data[at] < 0x80 && text.data[at] != '#' &&
           (at + 1 == text.size || text.data[at + 1] <= ' ');
}

enum word_kind word_splitter_next(struct word_splitter *splitter, struct bytes *word)
{
    if (splitter->next_form < splitter->form_count) {
        *word = splitter->forms[splitter->next_form].text;
        return splitter->forms[splitter->next_form++].kind;
    }
    /* Most words are ASCII, and have no other form. */
    struct bytes text = splitter->text;
    size_t start = splitter->at;
    while (start < text.size && text.data[start] < 0x80 &&
           !is_alphanumeric(ascii_classes[text.data[start]]))
        start++;
    size_t end =
        start + (text.size - start >= sizeof(uint64_t) ? count_letters(text.data + start) : 0);
    while (end < text.size && is_alphanumeric(ascii_classes[text.data[end]]))
        end++;
    if (end == start || splitter->joined_count > 0 || !ends_plainly(text, end)) {
        splitter->at = start;
        return next_of_any_kind(splitter, word);
    }
    splitter->at = end;
    *word = bytes_at(text.data + start, end - start);
    return WORD_PLAIN;
}
