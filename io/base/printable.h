/* Users' text, made safe to show: control characters and bytes that are not UTF-8 become \xNN. */
#pragma once

#include "io/base/buffer.h"

/* Writes as much as fits, and a NUL. Returns how many bytes of `text` it used. */
size_t printable_copy(char *out, size_t capacity, struct bytes text);

void printable_append(struct buffer *out, struct bytes text);
