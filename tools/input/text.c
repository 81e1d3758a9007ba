#include "tools/input/text.h"

#include <unicase.h>
#include <unistr.h>

#define NO_BREAK_SPACE "\xC2\xA0"
#define HIGH_BITS UINT64_C(0x8080808080808080)

struct position position_after(struct bytes text)
{
    struct position position = {1, 1};
    for (const uint8_t *end = NULL; (end = memchr(text.data, '\n', text.size)); position.line++)
        text = bytes_from(text, (size_t)(end - text.data) + 1);
    for (size_t i = 0; i < text.size; i++)
        position.column += (text.data[i] & 0xC0) != 0x80;
    return position;
}

size_t utf8_prefix_size(struct bytes text)
{
    size_t ascii = 0;
    while (ascii + sizeof(uint64_t) <= text.size && !(load_u64(text.data + ascii) & HIGH_BITS))
        ascii += sizeof(uint64_t);
    const uint8_t *bad = u8_check(text.data + ascii, text.size - ascii);
    return bad ? (size_t)(bad - text.data) : text.size;
}

size_t span_until(struct bytes text, const char *stops)
{
    size_t size = strcspn((const char *)text.data, stops);
    while (size < text.size && text.data[size] == '\0')
        size += 1 + strcspn((const char *)text.data + size + 1, stops);
    return size;
}

struct bytes skip_blanks(struct bytes text)
{
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t' || text.data[0] == '\r'))
        text = bytes_from(text, 1);
    return text;
}

bool take_suffix(struct bytes *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || !bytes_are(bytes_from(*text, text->size - size), suffix))
        return false;
    text->size -= size;
    return true;
}

struct bytes trim(struct bytes text)
{
    do
        while (text.size > 0 && is_space(text.data[0]))
            text = bytes_from(text, 1);
    while (take_prefix(&text, NO_BREAK_SPACE));
    do
        while (text.size > 0 && is_space(text.data[text.size - 1]))
            text.size--;
    while (take_suffix(&text, NO_BREAK_SPACE));
    return text;
}

static char lower(uint8_t byte)
{
    return (char)(is_letter(byte) ? byte | 0x20 : byte);
}

bool is_among(struct bytes word, const char *list)
{
    while (*list) {
        size_t same = 0;
        while (same < word.size && list[same] > ' ' && list[same] == lower(word.data[same]))
            same++;
        if (same == word.size && list[same] <= ' ')
            return true;
        for (list += same; *list > ' ';)
            list++;
        list += *list == ' ';
    }
    return false;
}

void fold_name(struct buffer *out, struct bytes name)
{
    size_t size = 0;
    AUTO_FREE uint8_t *folded = u8_casefold(name.data, name.size, NULL, UNINORM_NFKC, NULL, &size);
    out->failed |= !folded;
    /* A leading underscore is kept, since `_id` and `id` often stand side by side. */
    for (size_t i = 0; folded && i < size; i++)
        if (!is_space(folded[i]) && folded[i] != '-' && (folded[i] != '_' || i == 0))
            buffer_u8(out, folded[i]);
}

bool names_match(struct bytes a, struct bytes b)
{
    SCOPED(buffer) first = {0};
    SCOPED(buffer) second = {0};
    fold_name(&first, a);
    fold_name(&second, b);
    return !first.failed && !second.failed &&
           bytes_equal(buffer_contents(&first), buffer_contents(&second));
}
