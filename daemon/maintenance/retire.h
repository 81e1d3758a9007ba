/* Unlinks exactly the files that neither the head nor any pinned generation names. Work in progress
 * needs no protection: what it writes is not yet the journal's, and what it reads is either in the
 * head or mapped already. */
#pragma once

#include "daemon/commit/writer.h"

/* Readers do not say when they let go, so while they hold files it schedules itself again. */
varve_status writer_retire(struct writer *writer, varve_error *err);

/* Appends a struct file_id for each file that the head does not name, and that is still there. */
varve_status writer_list_old_files(struct writer *writer, struct buffer *files, varve_error *err);

void pinned_generations_free(struct pinned_generation *list);
