/* Encodes all of a segment's vectors for one field. */
#pragma once

#include "io/base/progress.h"
#include "io/format/envelope/sink.h"
#include "io/format/model/model.h"
#include "io/format/vectors/vectors.h"

/* It holds eight bytes for each entry, and advances by the vectors' size in all. */
varve_status codes_write(const struct model *model, const struct vectors *vectors,
                         const struct progress *progress, struct sink *sink, varve_error *err);
