/* Tells from its first line that a whole input is of the wrong kind, so that one message can name
 * the cause, in place of a complaint about every line. */
#pragma once

#include "tools/cli/lines.h"

/* Refuses compressed files, and text in UTF-16 or UTF-32. */
varve_status sniff_text(const struct lines *lines, struct bytes first_line, varve_error *err);

/* Also refuses lines that end in CR alone. */
varve_status sniff_keys(const struct lines *lines, struct bytes first_line, varve_error *err);

/* Also refuses those, a JSON array, JSON that is spread over lines, CSV and TSV. */
varve_status sniff_json_lines(const struct lines *lines, struct bytes first_line, varve_error *err);
