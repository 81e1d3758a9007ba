#include "io/base/base64.h"

/* Each digit's value plus one. */
static const uint8_t base64_digits[256] = {
    ['A'] = 1,  ['B'] = 2,  ['C'] = 3,  ['D'] = 4,  ['E'] = 5,  ['F'] = 6,  ['G'] = 7,  ['H'] = 8,
    ['I'] = 9,  ['J'] = 10, ['K'] = 11, ['L'] = 12, ['M'] = 13, ['N'] = 14, ['O'] = 15, ['P'] = 16,
    ['Q'] = 17, ['R'] = 18, ['S'] = 19, ['T'] = 20, ['U'] = 21, ['V'] = 22, ['W'] = 23, ['X'] = 24,
    ['Y'] = 25, ['Z'] = 26, ['a'] = 27, ['b'] = 28, ['c'] = 29, ['d'] = 30, ['e'] = 31, ['f'] = 32,
    ['g'] = 33, ['h'] = 34, ['i'] = 35, ['j'] = 36, ['k'] = 37, ['l'] = 38, ['m'] = 39, ['n'] = 40,
    ['o'] = 41, ['p'] = 42, ['q'] = 43, ['r'] = 44, ['s'] = 45, ['t'] = 46, ['u'] = 47, ['v'] = 48,
    ['w'] = 49, ['x'] = 50, ['y'] = 51, ['z'] = 52, ['0'] = 53, ['1'] = 54, ['2'] = 55, ['3'] = 56,
    ['4'] = 57, ['5'] = 58, ['6'] = 59, ['7'] = 60, ['8'] = 61, ['9'] = 62, ['+'] = 63, ['/'] = 64,
};

/* The 24 bits of the next four digits. Anything but a digit sets higher ones. */
static inline uint32_t base64_group(struct bytes text)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < 4; i++)
        bits |= (i < text.size ? base64_digits[text.data[i]] - 1U : 0) << (18 - 6 * i);
    return bits;
}

bool base64_read(struct bytes text, struct buffer *out)
{
    for (int padding = text.size % 4 == 0 ? 2 : 0; padding > 0; padding--)
        text.size -= text.size > 0 && text.data[text.size - 1] == '=';
    uint8_t *decoded = buffer_reserve(out, text.size + sizeof(uint32_t));
    uint32_t all = 0;
    for (size_t done = 0; decoded && done < text.size; done += 4) {
        uint32_t bits = base64_group(bytes_from(text, done));
        store_u32(decoded + done / 4 * 3, __builtin_bswap32(bits << 8));
        all |= bits;
    }
    out->size = decoded ? text.size * 3 / 4 : 0;
    return text.size % 4 != 1 && all >> 24 == 0;
}

void base64_write(struct bytes bytes, struct buffer *out)
{
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = LESSER(bytes.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_u8(out,
                      (uint8_t)(i <= count ? BASE64_ALPHABET[bits >> (18 - 6 * i) & 63] : '='));
    }
}
