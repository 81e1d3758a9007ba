/* Streams the records of files into a batch, and keeps the batch's time while it waits for them. */
#pragma once

#include "tools/cli/batch.h"
#include "tools/convert/converter.h"

/* No paths mean standard input. `upsert` first creates the index, if it is missing. */
varve_status load_files(struct batch *batch, enum intent intent, const char *const *paths,
                        size_t count, varve_error *err);
