/* Vectors as programs print them: [0.1,0.2], NumPy's [0.1 0.2] and array([0.1, 0.2]), PostgreSQL's
 * {0.1,0.2}, or numbers with no brackets at all. */
#pragma once

#include "io/base/buffer.h"

/* What was met, up to the end or to the fault. */
struct vector_reading {
    size_t numbers;
    bool has_decimal_mark;
    /* The fault is that "..." stands for some of the values. */
    bool is_elided;
    /* The fault is that the text ends within brackets. */
    bool is_cut_off;
};

/* Appends a JSON array of numbers, or of such arrays, with no digit lost. Anything else is
 * VARVE_INVALID, with its cause. */
varve_status vector_read(struct bytes text, struct buffer *out, struct vector_reading *reading,
                         varve_error *err);

/* Whether it begins as a sparse vector does, or a list of them. Braces with no colon inside them
 * are PostgreSQL's. */
bool looks_sparse(struct bytes text);

/* The same for {"17":0.4} and Python's {17: 0.4}: it appends a JSON object, or an array of them.
 * Whether the names are dimensions is left to the reader of that. */
varve_status sparse_vector_read(struct bytes text, struct buffer *out, varve_error *err);
