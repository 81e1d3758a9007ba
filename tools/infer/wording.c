#include "tools/infer/wording.h"

#include "tools/input/text.h"

#define ALWAYS_SAMPLED 1000
/* A prime, so that it does not fall in step with a pattern in the rows. */
#define SAMPLE_STRIDE 61
#define MOST_SAMPLED_BYTES 512
#define LONGEST_TYPED_CODE 20
#define LEAST_PROSE_WORDS 8
/* For scripts that put no spaces between words. */
#define LEAST_PROSE_BYTES 120

/* These make up about a fifth of English prose, and are rare in its neighbours. */
#define ENGLISH_WORDS "the of and to that with it for this are from by you has have his her which"
#define LONGEST_ENGLISH_WORD 5
#define LEAST_ENGLISH_WORDS 3
#define LEAST_ENGLISH_PERCENT 8

static void count_words(struct wording *wording, struct bytes text)
{
    for (size_t start = 0, end = 0; start < text.size; start = end + 1) {
        for (end = start; end < text.size && text.data[end] > ' ';)
            end++;
        struct bytes word = bytes_at(text.data + start, end - start);
        wording->words += word.size > 0;
        wording->english_words +=
            word.size > 1 && word.size <= LONGEST_ENGLISH_WORD && is_among(word, ENGLISH_WORDS);
    }
}

static bool is_address(struct bytes text)
{
    const uint8_t *dot = memrchr(text.data, '.', text.size);
    return memmem(text.data, text.size, "://", strlen("://")) || take_prefix(&text, "www.") ||
           take_prefix(&text, "/") || take_prefix(&text, "data:") ||
           (dot &&
            is_among(bytes_from(text, (size_t)(dot - text.data) + 1), "jpg jpeg png gif webp svg"));
}

static void judge_word(struct wording *wording, struct bytes word)
{
    bool has_digit = false;
    bool has_letter = false;
    for (size_t i = 0; i < word.size; i++) {
        /* A whole sentence of Chinese is one word here. */
        if (word.data[i] >= 0x80)
            return;
        has_digit |= is_digit(word.data[i]);
        has_letter |= is_letter(word.data[i]);
    }
    wording->codes += has_digit;
    wording->typed_codes += has_digit && has_letter && word.size <= LONGEST_TYPED_CODE;
}

void wording_add(struct wording *wording, struct bytes text)
{
    wording->strings++;
    wording->bytes += text.size;
    wording->longest = GREATER(wording->longest, text.size);
    if (wording->strings > ALWAYS_SAMPLED && wording->strings % SAMPLE_STRIDE != 0)
        return;
    text.size = LESSER(text.size, MOST_SAMPLED_BYTES);
    wording->sampled++;
    count_words(wording, text);
    if (holds(text, ' '))
        return;
    wording->addresses += is_address(text);
    judge_word(wording, text);
}

bool wording_is_prose(const struct wording *wording)
{
    return wording->words >= LEAST_PROSE_WORDS * wording->sampled ||
           wording->bytes >= LEAST_PROSE_BYTES * wording->strings;
}

bool wording_is_english(const struct wording *wording)
{
    return wording->english_words >= LEAST_ENGLISH_WORDS &&
           wording->english_words * 100 >= wording->words * LEAST_ENGLISH_PERCENT;
}
