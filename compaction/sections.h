/* Hands each section of a rewrite to its rewriter. Most stream to the output. With a pool and
 * enough memory, a second thread builds the others meanwhile, and they follow those. */
#pragma once

#include "compaction/rewrite.h"

varve_status rewrite_sections(struct rewrite *rewrite, struct segment_writer *writer,
                              varve_error *err);
