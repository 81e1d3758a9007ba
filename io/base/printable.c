#include "io/base/printable.h"

#include <stdio.h>
#include <unistr.h>

#define ESCAPE_BYTES 4

/* C0 and C1 controls drive terminals; the overrides and isolates reorder what follows them. */
static bool is_control(ucs4_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

size_t printable_copy(char *out, size_t capacity, struct bytes text)
{
    size_t used = 0;
    size_t written = 0;
    while (used < text.size && written + ESCAPE_BYTES < capacity) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, text.data + used, text.size - used);
        if (size > 0 && !is_control(character)) {
            memcpy(out + written, text.data + used, (size_t)size);
            written += (size_t)size;
            used += (size_t)size;
        } else {
            snprintf(out + written, ESCAPE_BYTES + 1, "\\x%02x", text.data[used]);
            written += ESCAPE_BYTES;
            used++;
        }
    }
    out[written] = '\0';
    return used;
}

void printable_append(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        char piece[256];
        text = bytes_from(text, printable_copy(piece, sizeof piece, text));
        buffer_text(out, piece);
    }
}
