/* Base64 in its standard alphabet, as JSON holds bytes and bits. */
#pragma once

#include "io/base/buffer.h"

#define BASE64_ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Fills an empty buffer. Padding may be left out. False if the text is not base64. */
bool base64_read(struct bytes text, struct buffer *out);
void base64_write(struct bytes bytes, struct buffer *out);
