#include "io/analysis/characters.h"

#include <stdlib.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

const uint8_t ascii_classes[256] = {
    ['a' ... 'z'] = CLASS_LETTER, ['A' ... 'Z'] = CLASS_LETTER, ['0' ... '9'] = CLASS_DIGIT,
    ['\''] = CLASS_APOSTROPHE,    ['`'] = CLASS_APOSTROPHE,     ['*'] = CLASS_SLASH,
    ['.'] = CLASS_FULL_STOP,      [','] = CLASS_COMMA,          ['-'] = CLASS_HYPHEN,
    ['_'] = CLASS_HYPHEN,         ['/'] = CLASS_SLASH,          ['&'] = CLASS_SLASH,
    ['+'] = CLASS_PLUS,           ['#'] = CLASS_HASH,
};

struct class_range {
    ucs4_t first;
    ucs4_t last;
    enum character_class class;
};

/* Ascending. These come before a character's general category. */
static const struct class_range exceptions[] = {
    {0x00B4, 0x00B4, CLASS_APOSTROPHE}, /* an acute accent, typed for one */
    {0x00B7, 0x00B7, CLASS_SLASH},
    {0x02BB, 0x02BC, CLASS_APOSTROPHE},
    {0x05F3, 0x05F4, CLASS_APOSTROPHE}, /* Hebrew's geresh and gershayim */
    {0x0640, 0x0640, CLASS_MARK},       /* Arabic's tatweel */
    {0x1100, 0x115E, CLASS_CHARACTER},  /* Hangul, spelt in its parts */
    {0x1160, 0x11FF, CLASS_MARK},
    {0x200B, 0x200B, CLASS_OTHER}, /* a space of no width */
    {0x2010, 0x2013, CLASS_HYPHEN},
    {0x2018, 0x2019, CLASS_APOSTROPHE},
    {0x2212, 0x2212, CLASS_HYPHEN},
    {0x2F00, 0x2FD5, CLASS_CHARACTER}, /* radicals, which text from a PDF has for ideographs */
    {0x3005, 0x3007, CLASS_CHARACTER},
    {0x3041, 0x3096, CLASS_CHARACTER}, /* Hiragana */
    {0x309D, 0x309F, CLASS_CHARACTER},
    {0x30A1, 0x30FA, CLASS_SIGN}, /* Katakana */
    {0x30FC, 0x30FF, CLASS_SIGN},
    {0x3105, 0x3163, CLASS_CHARACTER}, /* Bopomofo, and Hangul's letters */
    {0x3165, 0x318E, CLASS_CHARACTER},
    {0x31F0, 0x31FF, CLASS_SIGN},
    {0x3400, 0x4DBF, CLASS_CHARACTER}, /* ideographs */
    {0x4E00, 0x9FFF, CLASS_CHARACTER},
    {0xA960, 0xA97C, CLASS_CHARACTER}, /* Hangul */
    {0xAC00, 0xD7A3, CLASS_CHARACTER},
    {0xD7B0, 0xD7FB, CLASS_MARK},
    {0xF900, 0xFAFF, CLASS_CHARACTER},
    {0xFF66, 0xFF9D, CLASS_SIGN}, /* half-width Katakana, its voicing, and Hangul */
    {0xFF9E, 0xFF9F, CLASS_MARK},
    {0xFFA1, 0xFFDC, CLASS_CHARACTER},
    {0x20000, 0x3FFFD, CLASS_CHARACTER},
};

static int compare_to_range(const void *key, const void *item)
{
    ucs4_t character = *(const ucs4_t *)key;
    const struct class_range *range = item;
    return (character > range->last) - (character < range->first);
}

/* Thai and Lao, Myanmar, Khmer. */
static bool is_of_unspaced_alphabet(ucs4_t character)
{
    return (character >= 0x0E00 && character <= 0x0EFF) ||
           (character >= 0x1000 && character <= 0x109F) ||
           (character >= 0x1780 && character <= 0x17FF);
}

static enum character_class class_beyond_ascii(ucs4_t character);

/* A circled letter, a unit in a square, full-width punctuation. A trade mark sign is not a word. */
static enum character_class class_by_plain_form(ucs4_t character)
{
    ucs4_t parts[UC_DECOMPOSITION_MAX_LENGTH];
    int tag = 0;
    if (uc_decomposition(character, &tag, parts) <= 0 || tag == UC_DECOMP_SUPER ||
        tag == UC_DECOMP_COMPAT)
        return CLASS_OTHER;
    return parts[0] < 0x80 ? ascii_classes[parts[0]] : class_beyond_ascii(parts[0]);
}

static enum character_class class_beyond_ascii(ucs4_t character)
{
    const struct class_range *range =
        bsearch(&character, exceptions, COUNT_OF(exceptions), sizeof *exceptions, compare_to_range);
    if (range)
        return range->class;
    if (uc_is_property_default_ignorable_code_point(character))
        return CLASS_MARK;
    if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_L))
        return is_of_unspaced_alphabet(character) ? CLASS_SIGN : CLASS_LETTER;
    if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_M))
        return CLASS_MARK;
    if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_N))
        return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Nl) ? CLASS_LETTER
                                                                                : CLASS_DIGIT;
    return class_by_plain_form(character);
}

struct character character_beyond_ascii(struct bytes text)
{
    ucs4_t character = 0;
    int size = u8_mbtouc(&character, text.data, text.size);
    return (struct character){class_beyond_ascii(character), (unsigned)size};
}

bool starts_with_hangul(struct bytes text)
{
    ucs4_t first = 0;
    if (text.size > 0)
        u8_mbtouc(&first, text.data, text.size);
    return (first >= 0x1100 && first <= 0x11FF) || (first >= 0x3131 && first <= 0x318E) ||
           (first >= 0xAC00 && first <= 0xD7A3);
}
