/* One generation, opened: its schema, its segments and their masks. A view is immutable, and shares
 * whatever has not changed with the view before it. Readers and the daemon both use it. */
#pragma once

#include "io/base/bitmap.h"
#include "io/format/codes/codes.h"
#include "io/format/keys/keys.h"
#include "io/format/mask/mask.h"
#include "io/format/model/model.h"
#include "io/format/overlay/overlay.h"

struct open_mask {
    struct layer layer;
    struct artifact artifact;
    struct mask_layer mask;
};

/* What has happened to one column since its segment was written. */
struct column_stack {
    const struct field *field;
    /* Unless NULL, it takes the place of the segment's own sections. */
    struct segment *folded;
    /* Oldest first. */
    struct column_overlay **overlays;
    uint32_t overlay_count;
};

/* Codes that take the place of a segment's own. An empty artifact says that it has none for the
 * present model, and is searched exactly. */
struct new_codes {
    struct artifact artifact;
    struct section section;
    struct codes codes;
};

/* A segment as one generation has it. */
struct segment_state {
    atomic_uint refs;
    struct manifest_segment entry;
    struct artifact layers;
    /* Of struct layer. */
    struct buffer layer_list;
    struct segment *segment;
    /* How many fields the schema had when the segment was written. */
    uint32_t indexed_fields;
    /* In order of field. */
    struct column_stack *columns;
    uint32_t column_count;
    struct column_overlay **overlays;
    uint32_t overlay_count;
    struct new_codes *new_codes;
    uint32_t new_codes_count;
    bool has_soft_deletes;
    /* The live rows less the soft-deleted ones; made when a search first needs it. */
    _Atomic(uint64_t *) visible;
    /* The masks applied to one another; made when a search first needs it. */
    _Atomic(uint64_t *) patched;
    uint32_t mask_count;
    struct open_mask masks[];
};

struct view {
    atomic_uint refs;
    struct artifact manifest;
    uint64_t generation;
    uint64_t time_us;
    uint64_t next_number;
    struct bytes checkpoints;
    struct artifact schema_artifact;
    struct schema *schema;
    /* NULL if no field has one. */
    struct models *models;
    uint64_t live_rows;
    uint64_t physical_rows;
    uint32_t segment_count;
    struct segment_state **segments;
};

/* Maps every file of the generation, so that none is needed by name afterwards. Masks and small
 * artifacts are checked in full. `previous` may be NULL. */
varve_status view_open(const struct directory *directory, uint64_t generation,
                       const struct artifact_ref *manifest, const struct view *previous,
                       struct view **view, varve_error *err);

struct damaged_segment {
    struct manifest_segment entry;
    varve_error fault;
    /* If only a column kept it from opening, a reference to the rest; otherwise NULL. */
    struct segment_state *state;
};

/* The same, but a segment that cannot be opened is left out, and added to `damaged`. So is a model,
 * or a segment's new codes, and `model_fault` is then set. Only a repair may use such a view. */
varve_status view_open_partly(const struct directory *directory, uint64_t generation,
                              const struct artifact_ref *manifest, struct buffer *damaged,
                              varve_error *model_fault, struct view **view, varve_error *err);

static inline struct view *view_ref(struct view *view)
{
    atomic_fetch_add_explicit(&view->refs, 1, memory_order_relaxed);
    return view;
}

void view_unref(struct view *view);
DEFINE_AUTO(view, view_unref)

/* NULL if the generation has no such segment. */
struct segment_state *view_segment(const struct view *view, uint64_t id);

typedef void artifact_visitor(const struct artifact *artifact, void *context);
void view_each_artifact(const struct view *view, artifact_visitor *visit, void *context);
void segment_state_each_artifact(const struct segment_state *state, artifact_visitor *visit,
                                 void *context);

/* Adds a struct file_id for each file that the generation names. */
void view_add_files(const struct view *view, struct buffer *files);

/* Whether each of its files still has its name and its length. */
bool view_is_in_place(const struct view *view, const struct directory *directory);

struct live_key {
    /* NULL if no live row has the key. */
    const struct segment_state *state;
    uint32_t segment_number;
    uint32_t row;
    struct key_entry entry;
};

varve_status view_find_key(const struct view *view, struct bytes key, uint64_t hash,
                           struct live_key *found, varve_error *err);

static inline struct segment_state *segment_state_ref(struct segment_state *state)
{
    atomic_fetch_add_explicit(&state->refs, 1, memory_order_relaxed);
    return state;
}

void segment_state_unref(struct segment_state *state);

/* Asks each mask in turn, so it costs no memory. */
bool segment_state_is_live(const struct segment_state *state, uint32_t row);

/* The bitmap of live rows, or NULL when every row is. It lasts as long as the state. */
varve_status segment_state_live_rows(struct segment_state *state, const uint64_t **live,
                                     varve_error *err);

static inline uint32_t segment_state_mask_overlays(const struct segment_state *state)
{
    return state->mask_count - (state->mask_count > 0 && state->masks[0].mask.live);
}

/* Whether a field has been added since the segment was written. */
static inline bool segment_state_lacks_fields(const struct segment_state *state)
{
    return state->indexed_fields < state->segment->schema->field_count;
}
