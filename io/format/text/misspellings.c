#include "io/format/text/misspellings.h"

#include <unistr.h>

#include "io/analysis/speller.h"
#include "io/base/bitmap.h"

#define LONGEST_CHARACTER_BYTES 4
#define LAST_CHARACTER 0x10FFFF
#define FIRST_SURROGATE 0xD800
#define PAST_SURROGATES 0xE000

struct walk {
    const struct misspelling_search *search;
    struct speller speller;
    /* How many characters of the speller's path are a start that may yet lead to a match. */
    unsigned depth;
    /* The path in UTF-8, and where each of its characters begins. */
    uint8_t text[SPELLER_DEPTH * LONGEST_CHARACTER_BYTES];
    unsigned offsets[SPELLER_DEPTH + 1];
    /* The depth of the start that has been reported, if the path still has it; otherwise 0. */
    unsigned start_depth;
};

static unsigned typos_allowed(const struct walk *walk)
{
    bool is_suspect =
        walk->search->trusts_first_character && walk->speller.path[0] != walk->speller.word[0];
    return is_suspect ? LESSER(walk->search->most_typos, 1) : walk->search->most_typos;
}

/* Puts a character after the path, and keeps it if a match can begin so. */
static bool try_character(struct walk *walk, ucs4_t character)
{
    unsigned fewest = speller_step(&walk->speller, walk->depth, character);
    if (fewest > typos_allowed(walk))
        return false;
    unsigned offset = walk->offsets[walk->depth];
    walk->offsets[++walk->depth] =
        offset + (unsigned)u8_uctomb(walk->text + offset, character, LONGEST_CHARACTER_BYTES);
    return true;
}

static void back_up(struct walk *walk, unsigned depth)
{
    walk->depth = depth;
    if (walk->start_depth > depth)
        walk->start_depth = 0;
}

/* A character that the word lacks is a typo. If none is left to spend, only those of the word that
 * the path has reached need trying, or the one before, for a swap. */
static bool try_characters_after(struct walk *walk, ucs4_t last)
{
    const struct speller *speller = &walk->speller;
    const uint64_t *within = speller->states[walk->depth].within;
    unsigned allowed = walk->depth > 0 ? typos_allowed(walk) : walk->search->most_typos;
    uint64_t places = (UINT64_C(1) << speller->length) - 1;
    if (within[allowed - 1] & (2 * places + 1))
        return last < LAST_CHARACTER &&
               try_character(walk, last + 1 == FIRST_SURROGATE ? PAST_SURROGATES : last + 1);
    for (;;) {
        ucs4_t next = LAST_CHARACTER + 1;
        for (uint64_t left = (within[allowed] | within[allowed] >> 1) & places; left != 0;) {
            ucs4_t character = speller->word[take_lowest_bit(&left)];
            next = character > last && character < next ? character : next;
        }
        if (next > LAST_CHARACTER || try_character(walk, next))
            return next <= LAST_CHARACTER;
        last = next;
    }
}

/* Moves the path to the next start that may lead to a match, after `refused` has failed to. */
static bool leap(struct walk *walk, ucs4_t refused)
{
    while (!try_characters_after(walk, refused)) {
        if (walk->depth == 0)
            return false;
        back_up(walk, walk->depth - 1);
        refused = walk->speller.path[walk->depth];
    }
    return true;
}

static struct bytes path_of(const struct walk *walk)
{
    return bytes_at(walk->text, walk->offsets[walk->depth]);
}

static void report_start(struct walk *walk, const struct term_cursor *cursor)
{
    const struct misspelling_search *search = walk->search;
    unsigned length = walk->speller.length;
    for (unsigned depth = GREATER(length, 2) - 1; walk->start_depth == 0 && depth <= walk->depth;
         depth++) {
        if (speller_typos(&walk->speller, depth) > 1)
            continue;
        walk->start_depth = depth;
        search->found(search->context, bytes_at(walk->text, walk->offsets[depth]), 1, true,
                      cursor->info.rows);
    }
}

/* Makes as much of the term the path as can be. False, with the character, if one is refused. */
static bool follow(struct walk *walk, struct bytes term, ucs4_t *refused)
{
    size_t shared = shared_prefix(path_of(walk), term);
    unsigned depth = walk->depth;
    while (walk->offsets[depth] > shared)
        depth--;
    back_up(walk, depth);
    for (size_t at = walk->offsets[depth]; at < term.size;) {
        at += (size_t)u8_mbtouc(refused, term.data + at, term.size - at);
        if (!try_character(walk, *refused))
            return false;
    }
    return true;
}

varve_status text_find_misspellings(const struct section *section,
                                    const struct misspelling_search *search, varve_error *err)
{
    struct walk walk;
    walk.search = search;
    walk.depth = 0;
    walk.start_depth = 0;
    walk.offsets[0] = 0;
    if (!speller_start(&walk.speller, search->word) || search->word.size == 0 ||
        search->most_typos == 0)
        return VARVE_OK;
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, section, bytes_of("")); !cursor.at_end;) {
        ucs4_t refused = 0;
        bool is_whole = follow(&walk, term_cursor_term(&cursor), &refused);
        unsigned typos = speller_typos(&walk.speller, walk.depth);
        if (search->finds_starts)
            report_start(&walk, &cursor);
        if (is_whole && walk.depth > 0 && typos <= typos_allowed(&walk))
            search->found(search->context, term_cursor_term(&cursor), typos, false,
                          cursor.info.rows);
        if (is_whole)
            term_cursor_next(&cursor);
        else if (leap(&walk, refused))
            term_cursor_skip(&cursor, path_of(&walk));
        else
            break;
    }
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}
