/* Copies one generation to a new index. It reads the view's mappings alone, so files may be retired
 * meanwhile, and it checks every checksum on the way, so that no backup is damaged from the start.
 */
#pragma once

#include "io/file/ops.h"
#include "libreader/inspect/progress.h"
#include "libreader/view/view.h"

/* `destination` appears whole and durable, or not at all. */
varve_status backup_view(const struct directory *source, const struct view *view,
                         const char *destination, const struct file_ops *ops,
                         const struct pass_progress *progress, varve_error *err);
