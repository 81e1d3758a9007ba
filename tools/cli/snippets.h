/* A highlight for people: its snippet on one line, with the matches marked. */
#pragma once

#include <varve/reader.h>

#include "io/base/buffer.h"

/* Without colour, the marks are brackets. It keeps the first match within `columns`. */
void write_snippet(struct buffer *out, const varve_highlight *highlight, size_t columns);
