#include "tools/infer/hints.h"

#include "tools/input/text.h"

static const struct {
    enum hint kind;
    const char *words;
} last_words[] = {
    {HINT_SOME_ID, "id ids uuid guid"},
    {HINT_TYPED_CODE, "isbn issn ean upc gtin asin sku mpn doi barcode"},
    {HINT_CODE, "code zip zipcode postcode plz phone telephone tel fax mobile version iban ssn"},
    {HINT_TITLE, "title headline"},
    {HINT_NAME, "name names author authors director artist artists actor actors cast subject"},
    {HINT_PROSE, "description body text content summary abstract overview synopsis plot note notes "
                 "comment comments review message bio"},
    {HINT_CATEGORY, "category categories genre genres tag tags type kind status state color colour "
                    "size country language lang currency section gender priority level"},
};

static bool is_upper(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool starts_word(struct bytes name, size_t at)
{
    return at == 0 || !is_letter(name.data[at - 1]) ||
           (is_upper(name.data[at]) && !is_upper(name.data[at - 1]));
}

/* Shortens `name` to what comes before the word. Digits are passed over, as in isbn13. */
static struct bytes take_last_word(struct bytes *name)
{
    while (name->size > 0 && !is_letter(name->data[name->size - 1]))
        name->size--;
    size_t start = name->size - (name->size > 0);
    while (!starts_word(*name, start))
        start--;
    struct bytes word = bytes_from(*name, start);
    name->size = start;
    return word;
}

static enum hint kind_of_word(struct bytes word)
{
    for (size_t i = 0; i < COUNT_OF(last_words); i++)
        if (is_among(word, last_words[i].words))
            return last_words[i].kind;
    return HINT_NONE;
}

struct hints hints_of(struct bytes name)
{
    if (is_among(name, "id _id objectid object_id _id.$oid " GENERATED_KEY))
        return (struct hints){HINT_OWN_ID, true, true};
    bool names_a_key = is_among(name, "sku uuid guid uid key slug code");
    struct bytes last = take_last_word(&name);
    bool is_whole_name = name.size == 0;
    struct bytes before = take_last_word(&name);
    enum hint kind = kind_of_word(last);
    if (is_among(last, "number no num nr") && kind_of_word(before) == HINT_CODE)
        kind = HINT_CODE;
    else if (is_among(last, "number no num nr code") &&
             is_among(before, "part product item model serial article"))
        kind = HINT_TYPED_CODE;
    return (struct hints){kind, is_whole_name, names_a_key};
}

bool is_named_after(struct bytes name, const char *path)
{
    take_last_word(&name);
    struct bytes stem = take_last_word(&name);
    const char *slash = strrchr(path, '/');
    for (const char *at = slash ? slash + 1 : path; stem.size > 0 && *at; at++)
        if (strncasecmp(at, (const char *)stem.data, stem.size) == 0)
            return true;
    return false;
}
