/* The steps of writer_open, for a repair, which finds the head in its own way. */
#pragma once

#include "daemon/commit/writer.h"

/* Takes the index's lock. The writer has no head yet. */
varve_status writer_lock(int root, const char *name, const char *path,
                         const struct writer_settings *settings, struct writer **writer,
                         varve_error *err);

/* Goes on from `writer->head`, which `last` made. The next record begins a journal. */
varve_status writer_take_head(struct writer *writer, const struct record_header *last,
                              varve_error *err);

/* Writes nothing. */
void writer_free(struct writer *writer);
