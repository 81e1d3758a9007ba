#include "io/analysis/analyzer.h"

#include <inttypes.h>
#include <libstemmer.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "io/base/hash.h"
#include "io/base/limits.h"

#define RIGHT_SINGLE_QUOTE 0x2019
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

/* False if the word turns out not to be ASCII. */
static bool fold_ascii(struct buffer *out, struct bytes word)
{
    uint8_t *folded = buffer_reserve(out, word.size);
    for (size_t i = 0; folded && i < word.size; i++) {
        uint8_t byte = word.data[i];
        if (byte >= 0x80)
            return false;
        folded[i] = byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
    }
    out->size = folded ? word.size : 0;
    return true;
}

/* Invisible characters, such as soft hyphens, go; a typeset apostrophe becomes a typed one. */
static void fold_unicode(struct buffer *out, struct bytes word)
{
    size_t size = 0;
    AUTO_FREE uint8_t *folded = u8_casefold(word.data, word.size, NULL, UNINORM_NFKC, NULL, &size);
    out->failed |= !folded;
    for (size_t at = 0; folded && at < size;) {
        ucs4_t character = 0;
        size_t length = (size_t)u8_mbtouc(&character, folded + at, size - at);
        if (character == RIGHT_SINGLE_QUOTE)
            buffer_u8(out, '\'');
        else if (!uc_is_property_default_ignorable_code_point(character))
            buffer_append(out, folded + at, length);
        at += length;
    }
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
    if (!fold_ascii(&analyzer->term, word))
        fold_unicode(&analyzer->term, word);
    shorten(&analyzer->term);
    *term = buffer_contents(&analyzer->term);
    return buffer_check(&analyzer->term, err);
}

varve_status analyzer_term(struct analyzer *analyzer, struct bytes word, struct bytes *term,
                           varve_error *err)
{
    TRY(analyzer_fold(analyzer, word, term, err));
    /* A term of full length may have been shortened in the middle of a character. */
    if (!analyzer->stemmer || term->size == MAX_TERM_BYTES)
        return VARVE_OK;
    const sb_symbol *stem = sb_stemmer_stem(analyzer->stemmer, term->data, (int)term->size);
    if (!stem)
        return fail_memory(err);
    size_t size = (size_t)sb_stemmer_length(analyzer->stemmer);
    if (size > 0 && size <= MAX_TERM_BYTES)
        *term = bytes_at(stem, size);
    return VARVE_OK;
}
