/* What maintenance is running, due and failing, as the members that a daemon adds to a status. */
#pragma once

#include "daemon/commit/writer.h"

/* Returns a reference to the head that the report is about. */
struct view *report_on_open_index(struct writer *writer, struct buffer *out);

void report_on_closed_index(const struct writer_settings *settings, const struct view *head,
                            struct buffer *out);
