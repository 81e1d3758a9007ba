/* Writing JSON text. This half needs no parser, so readers link it. */
#pragma once

#include "io/base/buffer.h"

/* `text` is UTF-8. Control characters, C1 included, are escaped, so JSON is safe on a terminal. */
void json_write_string(struct buffer *out, struct bytes text);

/* The shortest spelling that reads back as the same finite value, whatever the locale. */
void json_write_double(struct buffer *out, double value);
void json_write_float(struct buffer *out, float value);

/* A comma, unless this is the first item of its array or object. */
void json_write_comma(struct buffer *out);

/* A comma if one is needed, then "name": */
void json_write_name(struct buffer *out, struct bytes name);

void json_write_text_member(struct buffer *out, const char *name, const char *text);
void json_write_number_member(struct buffer *out, const char *name, uint64_t number);
void json_write_bool_member(struct buffer *out, const char *name, bool value);

/* strtod, whatever the locale. */
double decimal_to_double(const char *text, char **end);
