#include "libreader/query/variants.h"

#include <unistr.h>

#include "io/format/text/misspellings.h"

#define FEWEST_CHARACTERS_FOR_ONE_TYPO 4
#define FEWEST_CHARACTERS_FOR_TWO_TYPOS 8
#define FEWEST_CHARACTERS_FOR_TYPO_IN_START 5
/* A shorter start has no ending yet. */
#define FEWEST_BYTES_BEFORE_ENDING 3
#define LONGEST_ENDING_BYTES 8

/* So many completions are looked at, to judge how common the word will be. */
#define COMPLETIONS_WEIGHED 64

struct variant {
    struct query_term term;
    enum tier tier;
    uint32_t rows;
};

struct variants {
    struct query_builder *builder;
    const struct field *field;
    struct bytes folded;
    struct bytes stem;
    /* Of struct variant. */
    struct buffer found;
};

static struct variants variants_of(struct query_builder *builder, const struct field *field,
                                   struct bytes word)
{
    struct variants variants = {.builder = builder, .field = field};
    variants.folded = query_analyse(builder, field, word, false);
    variants.stem = field->stemmer ? query_analyse(builder, field, word, true) : variants.folded;
    return variants;
}

static void variants_clear(struct variants *variants)
{
    buffer_clear(&variants->found);
}

static void add_variant(struct variants *variants, struct variant variant)
{
    variant.term.text = arena_copy(variants->builder->arena, variant.term.text);
    variants->found.failed |= !variant.term.text.data;
    BUFFER_PUSH(&variants->found, variant);
}

/* NULL if the segment lacks the field, or the builder has failed. */
static const struct section *dictionary_of(const struct variants *variants, uint32_t segment)
{
    struct query_builder *builder = variants->builder;
    if (query_builder_failed(builder) ||
        deadline_check(&builder->deadline, &builder->error) != VARVE_OK)
        return NULL;
    return segment_section(builder->view->segments[segment]->segment, variants->field,
                           REPRESENTATION_TEXT);
}

static uint32_t rows_with(const struct variants *variants, struct bytes term)
{
    uint64_t rows = 0;
    for (uint32_t segment = 0; segment < variants->builder->view->segment_count; segment++) {
        const struct section *section = dictionary_of(variants, segment);
        struct term_info info = {0};
        if (section)
            text_find_term(section, term, &info, &variants->builder->error);
        rows += info.rows;
    }
    return (uint32_t)LESSER(rows, UINT32_MAX);
}

static uint32_t rows_with_commonest_completion(const struct variants *variants)
{
    uint64_t rows = 0;
    for (uint32_t segment = 0; segment < variants->builder->view->segment_count; segment++) {
        const struct section *section = dictionary_of(variants, segment);
        if (!section)
            continue;
        struct term_cursor cursor;
        uint32_t most = 0;
        term_cursor_seek(&cursor, section, variants->folded);
        for (unsigned left = COMPLETIONS_WEIGHED;
             left > 0 && !cursor.at_end &&
             bytes_start_with(term_cursor_term(&cursor), variants->folded);
             left--) {
            most = GREATER(most, cursor.info.rows);
            term_cursor_next(&cursor);
        }
        rows += most;
    }
    return (uint32_t)LESSER(rows, UINT32_MAX);
}

/* Adds the stem of a word that might have been meant, if that is shorter than what was typed. The
 * dictionary's own order finds the others. */
static void try_word(struct variants *variants, struct bytes word, enum tier tier)
{
    struct query_builder *builder = variants->builder;
    struct bytes stem = word;
    if (query_builder_failed(builder) ||
        analyzer_stem(&builder->analyzer, &stem, &builder->error) != VARVE_OK ||
        bytes_equal(stem, word) || bytes_equal(stem, variants->stem) ||
        (tier == TIER_COMPLETED && bytes_start_with(stem, variants->folded)))
        return;
    uint32_t rows = rows_with(variants, stem);
    if (rows > 0)
        add_variant(variants, (struct variant){{.text = stem}, tier, rows});
}

/* "runni" may become "running", which is indexed as "run". So each ending that the word has begun
 * is finished. The stemmer has the last word, so one from another language does no harm. */
static void try_endings(struct variants *variants)
{
    static const char *const endings[] = {
        "ability", "able",  "ably",    "ally",   "alism",   "ality",   "ance",  "ancy",
        "ant",     "ate",   "ating",   "ation",  "ative",   "ator",    "edly",  "ement",
        "ence",    "ency",  "ently",   "fully",  "fulness", "ibility", "ible",  "ibly",
        "ical",    "icate", "ication", "icity",  "ies",     "ility",   "ingly", "ion",
        "ism",     "ities", "ity",     "ive",    "ively",   "iveness", "ivity", "ization",
        "ize",     "izing", "less",    "lessly", "ly",      "ment",    "ness",  "ogical",
        "ogy",     "ously", "ousness", "ing",    "ent",     "ful",     "ous",   "al",
        "ed",      "er",    "ic",      "acion",  "ando",    "iendo",   "mente", "ieren",
        "heit",    "keit",  "lich",    "ung",    "ait",     "eur",     "euse",  "ique",
    };
    struct bytes typed = variants->folded;
    uint8_t word[MAX_TERM_BYTES + LONGEST_ENDING_BYTES];
    if (typed.size < FEWEST_BYTES_BEFORE_ENDING)
        return;
    memcpy(word, typed.data, typed.size);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct bytes ending = bytes_of(endings[i]);
        /* A consonant that is doubled, as in "runn", comes before any letter of the ending. */
        for (size_t begun = !bytes_are(ending, "ing"); begun < LESSER(ending.size, typed.size);
             begun++) {
            if (memcmp(typed.data + typed.size - begun, ending.data, begun) != 0)
                continue;
            memcpy(word + typed.size, ending.data + begun, ending.size - begun);
            try_word(variants, bytes_at(word, typed.size + ending.size - begun), TIER_COMPLETED);
        }
    }
}

/* Tries the word with `removed` bytes at `at` replaced. */
static void try_edit(struct variants *variants, size_t at, size_t removed, struct bytes added)
{
    struct bytes typed = variants->folded;
    uint8_t word[MAX_TERM_BYTES + 1];
    memcpy(word, typed.data, at);
    memcpy(word + at, added.data, added.size);
    memcpy(word + at + added.size, typed.data + at + removed, typed.size - at - removed);
    try_word(variants, bytes_at(word, typed.size - removed + added.size), TIER_ONE_TYPO);
}

/* "runnign" is far from "run", but one typo from "running"; and any typo may change what the
 * stemmer takes off. So every word one typo away is tried, as far as the letters are ASCII. */
static void try_corrections(struct variants *variants)
{
    struct bytes typed = variants->folded;
    for (size_t at = 0; at <= typed.size; at++) {
        bool has_letter = at < typed.size && typed.data[at] < 0x80;
        if (at < typed.size && !has_letter)
            continue;
        for (const char *letter = "abcdefghijklmnopqrstuvwxyz"; *letter; letter++) {
            try_edit(variants, at, 0, bytes_at(letter, 1));
            if (has_letter)
                try_edit(variants, at, 1, bytes_at(letter, 1));
        }
        if (has_letter)
            try_edit(variants, at, 1, bytes_of(""));
        if (at + 1 < typed.size && typed.data[at + 1] < 0x80)
            try_edit(variants, at, 2, bytes_at((uint8_t[]){typed.data[at + 1], typed.data[at]}, 2));
    }
}

static void note_misspelling(void *context, struct bytes text, unsigned typos, bool is_start,
                             uint32_t rows)
{
    struct variants *variants = context;
    if (typos > 0)
        add_variant(variants, (struct variant){{.text = text, .is_prefix = is_start},
                                               typos > 1 || is_start ? TIER_FAR : TIER_ONE_TYPO,
                                               rows});
}

static unsigned typos_for(struct bytes word, struct looseness looseness)
{
    if (looseness.typos != TYPOS_BY_LENGTH)
        return (unsigned)looseness.typos;
    for (size_t i = 0; i < word.size; i++)
        if (word.data[i] >= '0' && word.data[i] <= '9')
            return 0;
    size_t length = u8_mbsnlen(word.data, word.size);
    return (length >= FEWEST_CHARACTERS_FOR_ONE_TYPO) + (length >= FEWEST_CHARACTERS_FOR_TWO_TYPOS);
}

static void search_dictionaries(struct variants *variants, struct bytes word,
                                struct looseness looseness)
{
    struct misspelling_search search = {
        .word = word,
        .most_typos = typos_for(word, looseness),
        .trusts_first_character = looseness.typos == TYPOS_BY_LENGTH,
        .finds_starts = looseness.is_unfinished &&
                        u8_mbsnlen(word.data, word.size) >= FEWEST_CHARACTERS_FOR_TYPO_IN_START,
        .found = note_misspelling,
        .context = variants,
    };
    for (uint32_t segment = 0;
         search.most_typos > 0 && segment < variants->builder->view->segment_count; segment++) {
        const struct section *section = dictionary_of(variants, segment);
        if (section)
            text_find_misspellings(section, &search, &variants->builder->error);
    }
}

static int compare_variants(const void *left, const void *right)
{
    const struct variant *a = left;
    const struct variant *b = right;
    int order =
        a->tier != b->tier ? ORDER(a->tier, b->tier) : bytes_compare(a->term.text, b->term.text);
    return order != 0 ? order : ORDER(b->term.is_prefix, a->term.is_prefix);
}

/* Each segment reports a term anew, and a prefix covers those that sort right after it. */
static struct query *leaf_of(struct variants *variants, enum tier tier)
{
    struct query_builder *builder = variants->builder;
    const struct variant *found = BUFFER_ITEMS(&variants->found, struct variant);
    size_t count = BUFFER_COUNT(&variants->found, struct variant);
    if (variants->found.failed && !query_builder_failed(builder))
        (void)fail_memory(&builder->error);
    struct query *leaf = query_new_leaf(builder, QUERY_VARIANTS, variants->field, count);
    if (!leaf)
        return NULL;
    buffer_sort(&variants->found, sizeof *found, compare_variants);
    uint32_t kept = 0;
    uint64_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        if (found[i].tier != tier)
            continue;
        const struct query_term *last = kept > 0 ? &leaf->terms[kept - 1] : NULL;
        if (!last ||
            !(last->is_prefix ? bytes_start_with : bytes_equal)(found[i].term.text, last->text)) {
            leaf->terms[kept++] = found[i].term;
            rows = 0;
        }
        rows += found[i].rows;
        leaf->likely_rows = (uint32_t)LESSER(GREATER(leaf->likely_rows, rows), UINT32_MAX);
    }
    leaf->term_count = kept;
    if (kept > 0)
        query_count_costly(builder);
    return kept > 0 ? leaf : NULL;
}

struct query *query_completions(struct query_builder *builder, const struct field *field,
                                struct bytes word)
{
    SCOPED(variants) variants = variants_of(builder, field, word);
    add_variant(&variants, (struct variant){{.text = variants.folded, .is_prefix = true},
                                            TIER_COMPLETED,
                                            rows_with_commonest_completion(&variants)});
    if (field->stemmer) {
        add_variant(&variants, (struct variant){{.text = variants.stem}, TIER_COMPLETED, 0});
        try_endings(&variants);
    }
    return leaf_of(&variants, TIER_COMPLETED);
}

/* "hapiness" is one typo from "happiness" in its stem too. But the stems of other words may lie as
 * close, as that of "very" does to that of "Verne", so this is only for a word that the field
 * lacks. */
static void guess_by_stems(struct variants *variants, struct looseness looseness)
{
    if (!variants->field->stemmer || variants->folded.size > MAX_TYPO_WORD_CHARACTERS ||
        rows_with(variants, variants->stem) > 0)
        return;
    if (looseness.is_unfinished && rows_with_commonest_completion(variants) > 0)
        return;
    looseness.is_unfinished = false;
    if (!bytes_equal(variants->stem, variants->folded))
        search_dictionaries(variants, variants->stem, looseness);
    try_corrections(variants);
}

void query_add_misspellings(struct query_builder *builder, struct query *const groups[TIER_COUNT],
                            const struct field *field, struct bytes word,
                            struct looseness looseness)
{
    SCOPED(variants) variants = variants_of(builder, field, word);
    if (typos_for(variants.folded, looseness) == 0)
        return;
    search_dictionaries(&variants, variants.folded, looseness);
    guess_by_stems(&variants, looseness);
    for (enum tier tier = TIER_ONE_TYPO; tier < TIER_COUNT; tier++)
        query_add(groups[tier], leaf_of(&variants, tier), OCCUR_SHOULD);
}
