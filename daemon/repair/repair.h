/* Makes a damaged index whole again, at the price of its damaged segments. A segment goes with all
 * of its masks and overlays, and no other is touched, so nothing deleted or replaced can come back.
 * No file is lost: each that the index stops naming first gets a second name. */
#pragma once

#include "daemon/commit/writer.h"
#include "io/file/hidden.h"
#include "libreader/inspect/progress.h"

/* The index must not be open. `out` receives the type RepairReport of io.varve. */
varve_status index_repair(const struct volume *root, const char *name,
                          const struct writer_settings *settings,
                          const struct pass_progress *progress, struct buffer *out,
                          varve_error *err);
