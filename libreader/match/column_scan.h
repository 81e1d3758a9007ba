/* Matches a test by reading a column, a window at a time and only where it is asked for. A block's
 * least and greatest values often settle all of it. A row that an overlay has is judged by that
 * alone. */
#pragma once

#include "libreader/match/matcher.h"

/* Between calls the test may grow stricter. Some rows that then fail it may still match. */
struct matcher *column_scan_new(struct match_context *context, struct column_cursor *cursor,
                                const struct column_test *test, float score);

/* Corrects a window's bits for the rows that overlays have. */
void column_judge_patches(struct column_cursor *cursor, const struct column_test *test,
                          uint32_t window, uint64_t *bits);
