/* gzip and zstd, a piece at a time. Archives that were joined with cat are read as one. */
#pragma once

#include "io/base/buffer.h"

struct decompressor;

/* Whether more bytes are needed to tell if an input that begins so is compressed. */
bool may_begin_archive(struct bytes start);

/* `*decompressor` is left alone if `start` begins no archive. */
varve_status decompressor_new(struct bytes start, struct decompressor **decompressor,
                              varve_error *err);
void decompressor_free(struct decompressor *decompressor);

/* Appends at most `most_bytes` to `out`, and moves `in` past what it used. */
varve_status decompress(struct decompressor *decompressor, struct bytes *in, struct buffer *out,
                        size_t most_bytes, varve_error *err);

/* Whether another call may give more, with no more input. */
bool decompressor_has_more(const struct decompressor *decompressor);

/* Whether the input may end here. */
bool decompressor_is_whole(const struct decompressor *decompressor);
