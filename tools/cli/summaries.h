/* A reply's facets and stats, for people. */
#pragma once

#include <varve/reader.h>

#include "io/base/buffer.h"

/* Adds nothing if the request asked for neither. */
varve_status write_summaries(struct buffer *out, const varve_request *request,
                             const varve_results *results, varve_error *err);
