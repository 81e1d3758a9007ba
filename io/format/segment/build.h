/* Builds a segment from a batch. */
#pragma once

#include "io/base/tasks.h"
#include "io/format/segment/batch.h"
#include "io/format/segment/writer.h"

/* Writes one section of a closed batch, or nothing if the field has no values. */
typedef varve_status section_builder(const struct batch *batch, const struct field *field,
                                     struct sink *sink, varve_error *err);

section_builder keys_build;
section_builder store_build;
section_builder text_build;
section_builder column_build;
section_builder values_build;
section_builder vectors_build;
section_builder codes_build;
section_builder maxscore_build;
section_builder bmp_build;

/* The batch is closed, and has rows. A large one's sections are built side by side in `pool`. */
varve_status segment_build(const struct batch *batch, struct task_pool *pool,
                           struct segment_writer *writer, struct draft *draft, varve_error *err);
