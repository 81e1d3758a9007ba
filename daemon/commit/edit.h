/* The difference between the head and the next generation, and the journal record that makes it.
 * A failed allocation is remembered, and shows when the record is encoded. */
#pragma once

#include "io/format/envelope/output.h"
#include "io/format/journal/record.h"
#include "io/format/overlay/writer.h"
#include "libreader/view/view.h"

struct edit_layer {
    struct layer layer;
    /* The whole artifact, if the record is to hold it; the reference then lacks its place. */
    struct bytes pending;
};

struct edit_segment {
    struct manifest_segment entry;
    /* Of struct edit_layer. Empty while the segment is as the head has it. */
    struct buffer layers;
    const struct segment_state *state;
};

struct edit {
    struct volume *volume;
    uint64_t head_journal;
    struct edit_layer schema;
    struct bytes schema_bytes;
    struct bytes checkpoints;
    /* Of struct manifest_model. */
    struct buffer models;
    /* Of struct edit_segment. */
    struct buffer segments;
    /* Of struct draft *: all that the edit names, and those of them that it made itself. */
    struct buffer drafts;
    struct buffer own_drafts;
    /* It frees space or only deletes, so on a full disk it may use the reserve. */
    bool is_essential;
    /* The head may name files that the next generation will not. */
    bool frees_files;
    /* Its record begins a journal, however much room the last one has. */
    bool needs_new_journal;
    bool failed;
};

/* The edit borrows from `head`, and from every draft that it is given. */
void edit_start(struct edit *edit, struct volume *volume, const struct view *head);
/* For an index's first generation. `schema` is a whole artifact. */
void edit_start_first(struct edit *edit, struct volume *volume, const struct artifact_ref *ref,
                      struct bytes schema);
void edit_clear(struct edit *edit);

/* `schema` is a whole artifact, whose reference lacks its place. */
void edit_set_schema(struct edit *edit, const struct artifact_ref *ref, struct bytes schema);

/* Adds a segment that was written under `schema` before the segment `before`, or last if there is
 * none. Returns its ID. */
uint64_t edit_add_segment(struct edit *edit, struct draft *data, uint32_t rows,
                          const struct schema *schema, uint64_t before);
void edit_remove_segment(struct edit *edit, uint64_t id);

/* Removes each segment that is left with no live row, and that `may_remove` allows. */
void edit_remove_dead_segments(struct edit *edit, bool (*may_remove)(void *context, uint64_t id),
                               void *context);

/* `rows` holds ascending uint32_t, all live. With none, nothing changes. */
varve_status edit_delete_rows(struct edit *edit, uint64_t id, const struct buffer *rows,
                              varve_error *err);

/* Puts a mask's or a column's overlay on top of its others. */
void edit_add_layer(struct edit *edit, uint64_t id, const struct layer *layer, struct draft *draft);

/* Finishes the overlay, and puts it on top of its column. With no rows, nothing changes. */
varve_status edit_add_overlay(struct edit *edit, uint64_t id, struct overlay_writer *writer,
                              varve_error *err);

/* Puts one layer in the place of `count` of those of its mask or column, beneath any newer ones. */
void edit_replace_layers(struct edit *edit, uint64_t id, uint32_t first, uint32_t count,
                         const struct layer *layer, struct draft *draft);

/* The model has a file of its own. The caller gives every segment codes that fit it, or none. */
void edit_set_model(struct edit *edit, uint32_t field, struct draft *model);

/* Replaces the segment's codes for the field. With NULL it has none, until they are made again. */
varve_status edit_set_codes(struct edit *edit, uint64_t id, uint32_t field, struct draft *codes,
                            varve_error *err);

/* A new segment was `encoded_with` models that may since have been replaced; if so, its codes
 * go. */
varve_status edit_drop_stale_codes(struct edit *edit, uint64_t id,
                                   const struct models *encoded_with, const struct view *head,
                                   varve_error *err);

#define EVERY_JOURNAL 0

/* Copies into the record whatever lies in a journal from `offset` on. */
void edit_move_out_of(struct edit *edit, uint64_t journal, uint64_t offset);

/* Where a record is to lie, and what it makes. */
struct record_place {
    uint64_t journal;
    uint64_t offset;
    uint64_t generation;
};

/* A journal's first record also takes a copy of the schema, which keeps no old journal alive. */
varve_status edit_encode(const struct edit *edit, struct record_place place, struct buffer *record,
                         varve_error *err);
