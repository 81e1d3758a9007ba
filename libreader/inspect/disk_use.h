/* Why an index takes the space that it does. Each byte of its directory has one cause. */
#pragma once

#include "libreader/view/view.h"

/* Writes the members "disk_bytes" and "disk". `pinned` holds a struct file_id for each file of a
 * pinned generation; if it is NULL, some pin may need any file. */
varve_status disk_use_write_json(const struct directory *directory, const struct view *view,
                                 const struct buffer *pinned, struct buffer *out, varve_error *err);
