/* Words are those that libunistring finds in the whole text; terms are folded and stemmed. */
#include <ctype.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwbrk.h>

#include "io/analysis/analyzer.h"
#include "io/analysis/words.h"
#include "io/base/limits.h"
#include "tests/unit/support.h"

#define RANDOM_TEXTS 40000

static const char *const ascii_pieces[] = {"a",  "Zq", "7", "09", "_", ":",  ",",  ";",  ".", "'",
                                           "\"", " ",  " ", "-",  "@", "\n", "\r", "\t", "/"};

/* One or more of each class that the rules name. */
static const char *const wider_pieces[] = {
    "é",      "ß",          "Ж",          "א",      "日",     "カ",     "ひ",
    "ก",      "٣",          "²",          "\u0301", "\u00AD", "\u200D", "\u2019",
    "\u00B7", "\u066C",     "\u203F",     "\u00A0", "\u3000", "\u2028", "\u202F",
    "\uFF9E", "\U0001F600", "\U0001F1EB", "\u2139",
};

static size_t separator_bytes(struct bytes text)
{
    struct bytes wide_space = bytes_of("\u3000");
    if (bytes_start_with(text, wide_space))
        return wide_space.size;
    return text.size > 0 && text.data[0] < 0x80 && !isalnum(text.data[0]) && text.data[0] != '_';
}

/* Unicode lets U+FF9E, or a joiner and U+2139, pull the punctuation or spaces before them into a
 * word. The splitter need not, so those do not count. */
static void append_word(struct buffer *out, struct bytes word)
{
    struct bytes rest = word;
    while (separator_bytes(rest) > 0)
        rest = bytes_from(rest, separator_bytes(rest));
    buffer_bytes(out, rest.size > 0 && rest.data[0] >= 0x80 ? rest : word);
    buffer_u8(out, '|');
}

static void split(struct word_splitter *splitter, struct bytes text, struct buffer *out)
{
    struct bytes word;
    word_splitter_start(splitter, text);
    while (word_splitter_next(splitter, &word))
        append_word(out, word);
    EXPECT_OK(word_splitter_check(splitter, &error));
}

static void split_whole(struct bytes text, struct buffer *out)
{
    AUTO_FREE char *breaks = malloc(text.size + 1);
    u8_wordbreaks(text.data, text.size, breaks);
    bool is_word = false;
    for (size_t start = 0, at = 0; at < text.size;) {
        ucs4_t character = 0;
        at += (size_t)u8_mbtouc(&character, text.data + at, text.size - at);
        is_word |=
            uc_is_general_category_withtable(character, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N);
        if (at < text.size && !breaks[at])
            continue;
        if (is_word)
            append_word(out, bytes_at(text.data + start, at - start));
        start = at;
        is_word = false;
    }
}

static void expect_agreement(struct word_splitter *splitter, struct bytes text)
{
    AUTO_FREE uint8_t *copy = exact_copy(text);
    SCOPED(buffer) found = {0};
    SCOPED(buffer) expected = {0};
    split(splitter, bytes_at(copy, text.size), &found);
    split_whole(text, &expected);
    EXPECT(bytes_equal(buffer_contents(&found), buffer_contents(&expected)),
           "%s splits as %s, not %s", QUOTED(text), QUOTED(buffer_contents(&found)),
           QUOTED(buffer_contents(&expected)));
}

START_TEST(every_ascii_character_splits_as_unicode_says)
{
    static const char neighbours[] = "a1_ ";
    SCOPED(word_splitter) splitter = {0};
    for (int character = 0; character < 128; character++) {
        for (size_t i = 0; i < 16; i++) {
            char text[] = {neighbours[i / 4], (char)character, neighbours[i % 4]};
            expect_agreement(&splitter, bytes_at(text, sizeof text));
        }
    }
}
END_TEST

START_TEST(random_text_splits_as_unicode_says)
{
    SCOPED(word_splitter) splitter = {0};
    SCOPED(buffer) text = {0};
    for (int round = 0; round < RANDOM_TEXTS; round++) {
        buffer_reset(&text);
        uint32_t wider_share = random_below(3);
        for (uint32_t left = random_below(12); left > 0; left--)
            buffer_text(&text, random_below(4) < wider_share ? ANY_OF(wider_pieces)
                                                             : ANY_OF(ascii_pieces));
        expect_agreement(&splitter, buffer_contents(&text));
    }
}
END_TEST

START_TEST(words_stay_whole)
{
    SCOPED(word_splitter) splitter = {0};
    SCOPED(buffer) words = {0};
    split(&splitter, bytes_of("Don't re-use 3.14, snake_case; café… 日本 __"), &words);
    EXPECT_TEXT(buffer_contents(&words), "Don't|re|use|3.14|snake_case|café|日|本|");
}
END_TEST

static const struct {
    const char *stemmer;
    const char *word;
    const char *term;
} terms[] = {
    {NULL, "AZaz09_", "azaz09_"},  {NULL, "Straße", "strasse"},
    {NULL, "CAFE\u0301", "café"},  {NULL, "ΟΔΌΣ", "οδόσ"},
    {NULL, "οδός", "οδόσ"},        {NULL, "\uFB01ne", "fine"},
    {NULL, "ＡＢ１", "ab1"},       {NULL, "hy\u00ADphen", "hyphen"},
    {NULL, "Don\u2019t", "don't"}, {NULL, "Running", "running"},
    {"english", "Running", "run"}, {"english", "Dog\u2019s", "dog"},
    {"german", "HÄUSER", "haus"},
};

START_TEST(words_become_terms)
{
    SCOPED(analyzer) analyzer = {0};
    struct bytes term;
    EXPECT_OK(analyzer_open(&analyzer, terms[_i].stemmer, &error));
    EXPECT_OK(analyzer_term(&analyzer, bytes_of(terms[_i].word), &term, &error));
    EXPECT_TEXT(term, terms[_i].term);
}
END_TEST

START_TEST(folding_does_not_stem)
{
    SCOPED(analyzer) analyzer = {0};
    struct bytes term;
    EXPECT_OK(analyzer_open(&analyzer, "english", &error));
    EXPECT_OK(analyzer_fold(&analyzer, bytes_of("Running"), &term, &error));
    EXPECT_TEXT(term, "running");
}
END_TEST

START_TEST(overlong_words_match_only_themselves)
{
    static const char endings[] = "aAb";
    SCOPED(analyzer) analyzer = {0};
    EXPECT_OK(analyzer_open(&analyzer, "english", &error));
    char word[MAX_TERM_BYTES + 1];
    uint8_t found[3][MAX_TERM_BYTES];
    memset(word, 'x', sizeof word);
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        word[MAX_TERM_BYTES] = endings[i];
        struct bytes term;
        EXPECT_OK(analyzer_term(&analyzer, bytes_at(word, sizeof word), &term, &error));
        ck_assert_uint_eq(term.size, MAX_TERM_BYTES);
        memcpy(found[i], term.data, term.size);
    }
    ck_assert_mem_eq(found[0], found[1], MAX_TERM_BYTES);
    ck_assert_mem_ne(found[0], found[2], MAX_TERM_BYTES);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_ascii_character_splits_as_unicode_says);
    tcase_add_test(tests, random_text_splits_as_unicode_says);
    tcase_add_test(tests, words_stay_whole);
    tcase_add_loop_test(tests, words_become_terms, 0, COUNT_OF(terms));
    tcase_add_test(tests, folding_does_not_stem);
    tcase_add_test(tests, overlong_words_match_only_themselves);
}
