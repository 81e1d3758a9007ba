/* How text becomes words and terms, and how typos are counted. */
#include <uninorm.h>
#include <unistr.h>

#include "io/analysis/analyzer.h"
#include "io/analysis/speller.h"
#include "io/analysis/words.h"
#include "io/base/limits.h"
#include "tests/unit/support.h"

#define RANDOM_TEXTS 10000
#define FULL_WIDTH_OFFSET 0xFEE0

/* A space before each position, and = before each other form. */
static void write_terms(struct bytes text, struct buffer *out)
{
    AUTO_FREE uint8_t *copy = exact_copy(text);
    SCOPED(analyzer) analyzer = {0};
    struct word_splitter splitter;
    struct bytes word;
    word_splitter_start(&splitter, bytes_at(copy, text.size));
    for (enum word_kind kind; (kind = word_splitter_next(&splitter, &word));) {
        struct bytes term;
        EXPECT_OK(analyzer_term(&analyzer, word, &term, &error));
        EXPECT(term.size > 0, "%s has an empty term", QUOTED(text));
        if (out->size > 0)
            buffer_u8(out, word_shares_position(kind) ? '=' : ' ');
        buffer_bytes(out, term);
    }
}

static const char *const texts[][2] = {
    {"Don't re-use it.", "dont re use=reuse it"},
    {"don\u2019t don\u02BCt we'll", "dont dont well"},
    {"Ann's l'amour O'Brien's", "anns=ann lamour=amour=l obriens=obrien=brien=o"},
    {"'quoted' dogs' 5\" nail", "quoted dogs 5 nail"},
    {"ABC-123 snake_case U.S.A. AT&T", "abc 123=abc123 snake case=snakecase u s a=usa at t=att"},
    {"std::map note: (x a,b a--b", "std map note x a b a b"},
    {"3.14 1,000.50 1,5 1/2 10-12", "3.14 1 000.50=1000.50 1 5 1 2 10 12"},
    {"555-1234 v1.2-beta", "555 1234=5551234 v1.2=1.2 beta=v1.2beta"},
    {"C++ C# C#m a+b 5++", "c=c++ c=c# c m a b 5"},
    {"a/b/c/d/e/f/g", "a b c d e f g"},
    {"用户身份api验证", "用 户 身 份 api 验 证"},
    {"서울에 ｶﾞｽ がす", "\u1109\u1165 \u110B\u116E\u11AF \u110B\u1166 ガ ス が す"},
    {"ไม้ 5㎏ Foo™ ٣٤", "ไ ม้ 5kg foo 34"},
    {"hy\u00ADphen a\u200Bb \u0301x \U0001F600", "hyphen a b x"},
    {"a\xFF"
     "b",
     "a b"},
};

START_TEST(text_becomes_terms)
{
    SCOPED(buffer) found = {0};
    write_terms(bytes_of(texts[_i][0]), &found);
    EXPECT_TEXT(buffer_contents(&found), texts[_i][1]);
}
END_TEST

static void expect_same_terms(struct bytes text, struct bytes equivalent)
{
    SCOPED(buffer) own = {0};
    SCOPED(buffer) other = {0};
    write_terms(text, &own);
    write_terms(equivalent, &other);
    EXPECT(bytes_equal(buffer_contents(&own), buffer_contents(&other)),
           "%s gives %s, but %s gives %s", QUOTED(text), QUOTED(buffer_contents(&own)),
           QUOTED(equivalent), QUOTED(buffer_contents(&other)));
}

/* ASCII takes a quick way of its own, which full-width text cannot. */
START_TEST(full_width_text_splits_as_ascii_does)
{
    static const char *const pieces[] = {"a",  "Zq", "longerword", "7", "090", "_", ":",
                                         ",",  ".",  "\"",         " ", " ",   "-", "+",
                                         "++", "#",  "&",          "/", "\n"};
    for (int round = 0; round < RANDOM_TEXTS; round++) {
        SCOPED(buffer) text = {0};
        SCOPED(buffer) wide = {0};
        for (uint32_t left = 1 + random_below(8); left > 0; left--)
            buffer_text(&text, ANY_OF(pieces));
        for (size_t i = 0; i < text.size; i++) {
            uint8_t bytes[4];
            ucs4_t character = text.data[i] + (text.data[i] > ' ' ? FULL_WIDTH_OFFSET : 0);
            buffer_append(&wide, bytes, (size_t)u8_uctomb(bytes, character, sizeof bytes));
        }
        expect_same_terms(buffer_contents(&text), buffer_contents(&wide));
    }
}
END_TEST

START_TEST(equivalent_spellings_give_the_same_terms)
{
    static const char *const pieces[] = {
        "é",      "ệ",      "Å", "\u212B", "ß", "Й", "ё", "ΐ", "한", "글", "が", "ｶﾞ", "ガ",
        "\uF900", "\u2F00", "क़", "Ⓐ",      "a", "s", "1", " ", "-",  "'",  "ç",  "ō"};
    const uninorm_t forms[] = {UNINORM_NFC, UNINORM_NFD, UNINORM_NFKC, UNINORM_NFKD};
    for (int round = 0; round < RANDOM_TEXTS; round++) {
        SCOPED(buffer) text = {0};
        for (uint32_t left = 1 + random_below(6); left > 0; left--)
            buffer_text(&text, ANY_OF(pieces));
        size_t size = 0;
        AUTO_FREE uint8_t *other = u8_normalize(ANY_OF(forms), text.data, text.size, NULL, &size);
        expect_same_terms(buffer_contents(&text), bytes_at(other, size));
    }
}
END_TEST

static const struct {
    const char *stemmer;
    const char *word;
    const char *term;
} terms[] = {
    {NULL, "AZaz09", "azaz09"},     {NULL, "Straße", "strasse"},      {NULL, "CAFE\u0301", "cafe"},
    {NULL, "ΟΔΌΣ", "οδοσ"},         {NULL, "οδός", "οδοσ"},           {NULL, "\uFB01ne", "fine"},
    {NULL, "ＡＢ１", "ab1"},        {NULL, "Łódź", "lodz"},           {NULL, "Ærø", "aero"},
    {NULL, "İstanbul", "istanbul"}, {NULL, "Ёлка", "елка"},           {NULL, "Мой", "мой"},
    {NULL, "שָׁלוֹם", "שלום"},         {NULL, "किताब", "किताब"},         {NULL, "Running", "running"},
    {"english", "Running", "run"},  {"english", "Dog\u2019s", "dog"}, {"german", "HÄUSER", "haus"},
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

static const struct {
    const char *word;
    const char *other;
    unsigned typos;
} misspellings[] = {
    {"fox", "fox", 0}, {"fox", "fx", 1},      {"fox", "foox", 1},  {"fox", "box", 1},
    {"fox", "ofx", 1}, {"кошка", "кокша", 1}, {"abcd", "badc", 2}, {"ab", "", 2},
    {"fox", "cat", 3}, {"ca", "abc", 3},
};

START_TEST(typos_are_counted)
{
    struct speller speller;
    ck_assert(speller_start(&speller, bytes_of(misspellings[_i].word)));
    ck_assert_uint_eq(speller_compare(&speller, bytes_of(misspellings[_i].other)),
                      misspellings[_i].typos);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_becomes_terms, 0, COUNT_OF(texts));
    tcase_add_test(tests, full_width_text_splits_as_ascii_does);
    tcase_add_test(tests, equivalent_spellings_give_the_same_terms);
    tcase_add_loop_test(tests, words_become_terms, 0, COUNT_OF(terms));
    tcase_add_test(tests, folding_does_not_stem);
    tcase_add_test(tests, overlong_words_match_only_themselves);
    tcase_add_loop_test(tests, typos_are_counted, 0, COUNT_OF(misspellings));
}
