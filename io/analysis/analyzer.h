/* Turns a word into the term that the index holds: without its case, accents and punctuation, in
 * Unicode's compatibility form, and stemmed. Documents and queries pass through the same code. */
#pragma once

#include "io/base/buffer.h"

/* Recorded with each text field. A change to words or terms needs a new version, and the old one
 * must go on working for the fields that name it. */
#define ANALYZER_VERSION 1

/* Between the values of one field: wider than any slop, so that no phrase spans two of them. */
#define VALUE_POSITION_GAP 1024

struct analyzer {
    struct sb_stemmer *stemmer;
    struct buffer term;
};

/* The names of the Snowball stemmers, ending with NULL. */
const char *const *analyzer_stemmers(void);

/* `stemmer` is one of those names, or NULL for none. */
varve_status analyzer_open(struct analyzer *analyzer, const char *stemmer, varve_error *err);
void analyzer_clear(struct analyzer *analyzer);

/* The term has at most MAX_TERM_BYTES, and lasts until the analyzer's next call. */
varve_status analyzer_term(struct analyzer *analyzer, struct bytes word, struct bytes *term,
                           varve_error *err);

/* The same without stemming, for the start of a word. */
varve_status analyzer_fold(struct analyzer *analyzer, struct bytes word, struct bytes *term,
                           varve_error *err);

/* Replaces a term that is folded already by its stem. */
varve_status analyzer_stem(struct analyzer *analyzer, struct bytes *term, varve_error *err);
