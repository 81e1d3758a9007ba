#include "io/analysis/analyzer.h"

#include <inttypes.h>
#include <libstemmer.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "io/analysis/characters.h"
#include "io/base/hash.h"
#include "io/base/limits.h"

#define FRACTION_SLASH 0x2044
#define BREVE 0x0306
#define CYRILLIC_I 0x0438
#define TATWEEL 0x0640
#define HASH_DIGITS 16

_Static_assert(VALUE_POSITION_GAP > MAX_PHRASE_SLOP, "a phrase must stay inside one value");

const char *const *analyzer_stemmers(void)
{
    return sb_stemmer_list();
}

varve_status analyzer_open(struct analyzer *analyzer, const char *stemmer, varve_error *err)
{
    *analyzer = (struct analyzer){0};
    if (!stemmer)
        return VARVE_OK;
    analyzer->stemmer = sb_stemmer_new(stemmer, "UTF_8");
    if (!analyzer->stemmer)
        return fail(err, VARVE_TOO_NEW, "cannot start the %s stemmer; upgrade libstemmer", stemmer);
    return VARVE_OK;
}

void analyzer_clear(struct analyzer *analyzer)
{
    sb_stemmer_delete(TAKE(analyzer->stemmer));
    buffer_clear(&analyzer->term);
}

/* False if the word turns out to have more than ASCII's letters and digits. */
static bool fold_plain(struct buffer *out, struct bytes word)
{
    uint8_t *folded = buffer_reserve(out, word.size);
    for (size_t i = 0; folded && i < word.size; i++) {
        if (!is_alphanumeric(ascii_classes[word.data[i]]))
            return false;
        /* Digits have that bit already. */
        folded[i] = word.data[i] | 0x20;
    }
    out->size = folded ? word.size : 0;
    return true;
}

/* The marks that people leave out. Those of Indic scripts and of kana make other words, and so does
 * the one on the Cyrillic short i. */
static bool is_accent(ucs4_t mark, ucs4_t letter)
{
    static const ucs4_t ranges[][2] = {
        {0x0300, 0x036F},   {0x0483, 0x0489}, {0x0591, 0x05C7}, {0x0610, 0x061A},
        {TATWEEL, TATWEEL}, {0x064B, 0x065F}, {0x0670, 0x0670}, {0x1AB0, 0x1AFF},
        {0x1DC0, 0x1DFF},   {0x20D0, 0x20FF}, {0xFE20, 0xFE2F},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (mark >= ranges[i][0] && mark <= ranges[i][1])
            return mark != BREVE || letter != CYRILLIC_I;
    return uc_is_property_default_ignorable_code_point(mark);
}

/* For the letters that Unicode does not take apart, and the digits of other scripts. */
static void append_letter(struct buffer *out, ucs4_t letter, struct bytes spelling)
{
    static const struct {
        ucs4_t letter;
        char plain[4];
    } plain_forms[] = {
        {U'æ', "ae"}, {U'ð', "d"}, {U'ø', "o"}, {U'þ', "th"}, {U'đ', "d"},
        {U'ħ', "h"},  {U'ı', "i"}, {U'ł', "l"}, {U'œ', "oe"}, {U'ŧ', "t"},
    };
    for (size_t i = 0; letter >= 0x80 && i < COUNT_OF(plain_forms); i++)
        if (letter == plain_forms[i].letter)
            spelling = bytes_of(plain_forms[i].plain);
    int digit = letter >= 0x80 ? uc_decimal_value(letter) : -1;
    if (digit >= 0)
        buffer_u8(out, (uint8_t)('0' + digit));
    else
        buffer_bytes(out, spelling);
}

/* `text` is case folded and decomposed, or else ASCII. */
static void keep_letters(struct buffer *out, struct bytes text)
{
    ucs4_t before = 0;
    bool follows_digit = false;
    for (size_t at = 0; at < text.size;) {
        ucs4_t here = 0;
        struct bytes spelling =
            bytes_at(text.data + at, (size_t)u8_mbtouc(&here, text.data + at, text.size - at));
        enum character_class class = character_at(text, at).class;
        at += spelling.size;
        bool is_decimal_point = (class == CLASS_FULL_STOP || here == FRACTION_SLASH) &&
                                follows_digit && character_at(text, at).class == CLASS_DIGIT;
        if (here < 0x80 && class == CLASS_LETTER)
            buffer_u8(out, (uint8_t)(here | 0x20));
        else if (class >= CLASS_LETTER && class <= CLASS_SIGN)
            append_letter(out, here, spelling);
        else if (is_decimal_point || class >= CLASS_PLUS ||
                 (class == CLASS_MARK && !is_accent(here, before)))
            buffer_bytes(out, spelling);
        before = here;
        follows_digit = class == CLASS_DIGIT;
    }
}

static bool is_ascii(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= 0x80)
            return false;
    return true;
}

/* Stemmers expect whole characters, and a typo is counted in those. */
static void recompose(struct buffer *term)
{
    size_t size = 0;
    AUTO_FREE uint8_t *composed = u8_normalize(UNINORM_NFC, term->data, term->size, NULL, &size);
    term->failed |= !composed;
    term->size = 0;
    buffer_append(term, composed, composed ? size : 0);
}

static void fold_fully(struct buffer *out, struct bytes word)
{
    if (is_ascii(word)) {
        keep_letters(out, word);
        return;
    }
    size_t size = 0;
    AUTO_FREE uint8_t *folded = u8_casefold(word.data, word.size, NULL, UNINORM_NFKD, NULL, &size);
    out->failed |= !folded;
    keep_letters(out, bytes_at(folded, folded ? size : 0));
    /* A few letters are equivalent to nothing but an accent. */
    if (out->size == 0)
        buffer_bytes(out, word);
    /* Hangul is typed a letter at a time, so a syllable is left in its letters, for prefixes. */
    if (!is_ascii(buffer_contents(out)) && !starts_with_hangul(buffer_contents(out)))
        recompose(out);
}

/* An overlong term keeps its start and a hash of the whole, so it still matches only itself. */
static void shorten(struct buffer *term)
{
    if (term->size <= MAX_TERM_BYTES)
        return;
    uint64_t hash = hash_bytes(buffer_contents(term), 0);
    term->size = MAX_TERM_BYTES - HASH_DIGITS;
    buffer_printf(term, "%0*" PRIx64, HASH_DIGITS, hash);
}

varve_status analyzer_fold(struct analyzer *analyzer, struct bytes word, struct bytes *term,
                           varve_error *err)
{
    buffer_reset(&analyzer->term);
    if (!fold_plain(&analyzer->term, word))
        fold_fully(&analyzer->term, word);
    shorten(&analyzer->term);
    *term = buffer_contents(&analyzer->term);
    return buffer_check(&analyzer->term, err);
}

varve_status analyzer_term(struct analyzer *analyzer, struct bytes word, struct bytes *term,
                           varve_error *err)
{
    TRY(analyzer_fold(analyzer, word, term, err));
    return analyzer_stem(analyzer, term, err);
}

varve_status analyzer_stem(struct analyzer *analyzer, struct bytes *term, varve_error *err)
{
    /* A term of full length may have been shortened in the middle of a character. */
    if (!analyzer->stemmer || term->size >= MAX_TERM_BYTES)
        return VARVE_OK;
    const sb_symbol *stem = sb_stemmer_stem(analyzer->stemmer, term->data, (int)term->size);
    if (!stem)
        return fail_memory(err);
    size_t size = (size_t)sb_stemmer_length(analyzer->stemmer);
    if (size > 0 && size <= MAX_TERM_BYTES)
        *term = bytes_at(stem, size);
    return VARVE_OK;
}
