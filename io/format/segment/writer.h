/* Lays sections out in a segment. Building and rewriting both go through it. */
#pragma once

#include "io/format/envelope/output.h"
#include "io/format/segment/segment.h"

struct segment_writer {
    struct artifact_output output;
    struct buffer entries;
    uint64_t section_start;
};

/* Each section's bytes then go to `writer->output.sink`, in any order. */
void segment_writer_start(struct segment_writer *writer, struct volume *volume);
/* The same for a folded column. */
void segment_writer_start_column(struct segment_writer *writer, struct volume *volume);
void segment_writer_begin_section(struct segment_writer *writer,
                                  enum representation representation);
/* Ends the section that has just been written. One with no bytes is left out. */
void segment_writer_end_section(struct segment_writer *writer, const struct field *field,
                                enum representation representation);
varve_status segment_writer_finish(struct segment_writer *writer, uint32_t rows,
                                   struct draft *draft, varve_error *err);
void segment_writer_clear(struct segment_writer *writer);

/* Maps and opens a segment that was finished with `needs_file`. */
varve_status segment_open_draft(const struct directory *directory, const struct draft *draft,
                                struct schema *schema, struct segment **segment, varve_error *err);
