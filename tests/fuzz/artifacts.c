/* The targets `segment` and `layers`. An input names a part of the sample, and gives it new bytes.
 * The view is then opened, verified, searched and rewritten. Whatever passes verification must give
 * no further sign of damage, and neither must what is rewritten from it. */
#include "compaction/fold.h"
#include "compaction/reordering/reorder.h"
#include "io/format/codes/build.h"
#include "io/simd/kernels.h"
#include "io/simd/vectors.h"
#include "libreader/inspect/status.h"
#include "libreader/inspect/verify.h"
#include "libreader/view/vectors.h"
#include "tests/fuzz/forge.h"

#define BUDGET_BYTES (64 * MIB)
#define MOST_KERNEL_SETS 3

enum rewriting {
    MERGE_AND_COMPACT,
    MERGE,
    REORDER,
    FOLD_AND_ENCODE,
    REWRITING_COUNT,
};

/* The part's bytes follow it. */
struct choices {
    uint8_t part;
    uint8_t rewriting;
    uint8_t kernels;
    uint8_t is_first;
    /* What to search, where the part is of no one field. */
    uint16_t field;
    uint16_t rows;
};

struct trial {
    struct view *view;
    struct volume volume;
    bool is_sound;
};

#define USE(trial, call)                                                                          \
    __extension__({                                                                               \
        varve_status used = (call);                                                               \
        INSIST(!(trial)->is_sound || used != VARVE_CORRUPT, "it was verified, but %s: %s", #call, \
               last_error.message);                                                               \
        used == VARVE_OK;                                                                         \
    })

static void note_problem(void *context, const varve_error *fault, const struct segment_state *state)
{
    (void)state;
    *(bool *)context = false;
    last_error = *fault;
}

/* Forged journals have no records to check. */
static varve_status stop_before_journals(void *context, uint64_t done_bytes, uint64_t total_bytes,
                                         varve_error *err)
{
    (void)context;
    (void)err;
    return done_bytes < total_bytes ? VARVE_OK : VARVE_CANCELLED;
}

static bool passes_verification(const struct view *view)
{
    bool is_sound = true;
    varve_error error;
    verify_view(&(struct verification){.directory = sample_directory(),
                                       .view = view,
                                       .problem = note_problem,
                                       .context = &is_sound,
                                       .progress = {stop_before_journals, NULL}},
                &error);
    return is_sound;
}

/* Only a fetch that returns vectors checks that a document's marks name some that the row has. */
static varve_status excuse_marks(varve_status status, bool fetches_vectors)
{
    bool is_excused = status == VARVE_CORRUPT && fetches_vectors &&
                      strstr(last_error.message, "the store section");
    return is_excused ? VARVE_OK : status;
}

static void search(const struct trial *trial, const struct part *part, const struct field *field)
{
    for (const struct sample_request *next = sample_requests(field); next->json; next++)
        USE(trial, excuse_marks(search_checked(trial->view, &next->request, NULL),
                                field_is_vector(field)));
    if (part->field)
        return;
    varve_request everything = {.size = sizeof everything};
    varve_request marked = {.size = sizeof marked, .text = "all", .filter = "id:(k0 k270 k272)"};
    marked.limit = 3;
    marked.highlight = true;
    SCOPED(buffer) status = {0};
    USE(trial, excuse_marks(walk_matches(trial->view, &everything), true));
    USE(trial, search_checked(trial->view, &marked, NULL));
    USE(trial, status_write_json(sample_directory(), trial->view, &(struct buffer){0}, NULL,
                                 &status, &last_error));
}

static bool add_input(const struct trial *trial, struct segment_state *state,
                      struct rewrite *rewrite)
{
    struct rewrite_input *input = &rewrite->inputs[rewrite->input_count++];
    input->segment = state->segment;
    input->state = state;
    return USE(trial, segment_state_live_rows(state, &input->live, &last_error));
}

static void finish_rewrite(struct trial *trial, struct rewrite *rewrite)
{
    rewrite->volume = &trial->volume;
    rewrite->budget_bytes = BUDGET_BYTES;
    AUTO(view) *after = NULL;
    if (!USE(trial, rewrite_run(rewrite, &last_error)) || rewrite->rows == 0 ||
        !USE(trial, forge_rewritten(trial->view, rewrite, &after)))
        return;
    INSIST(!trial->is_sound || passes_verification(after),
           "it was verified, but not after a rewrite: %s", last_error.message);
}

static void merge(struct trial *trial, bool drops_dead_rows)
{
    SCOPED(rewrite) rewrite = {.drops_dead_rows = drops_dead_rows};
    for (uint32_t i = 0; i < LESSER(trial->view->segment_count, MOST_REWRITE_INPUTS); i++)
        if (!add_input(trial, trial->view->segments[i], &rewrite))
            return;
    finish_rewrite(trial, &rewrite);
}

static void reorder(struct trial *trial, struct segment_state *state)
{
    SCOPED(reordering) reordering = {
        .segment = state->segment, .only_field = NO_FIELD, .budget_bytes = BUDGET_BYTES};
    SCOPED(rewrite) rewrite = {0};
    if (!add_input(trial, state, &rewrite) || !USE(trial, reordering_run(&reordering, &last_error)))
        return;
    rewrite.new_orders = BUFFER_ITEMS(&reordering.orders, struct new_order);
    rewrite.new_order_count = BUFFER_COUNT(&reordering.orders, struct new_order);
    finish_rewrite(trial, &rewrite);
}

static void fold_column(struct trial *trial, struct segment_state *state,
                        const struct column_stack *stack, enum artifact_kind kind)
{
    SCOPED(fold) fold = {
        .count = stack->overlay_count,
        .layer = {.kind = kind, .rows = state->entry.rows, .field = stack->field->number}};
    if (fold.count > 0)
        USE(trial, column_fold_run(&fold, state, &trial->volume, &last_error));
}

static void encode_vectors(const struct trial *trial, const struct segment_state *state,
                           const struct field *field)
{
    const struct model *model = models_find(trial->view->models, field->number);
    const struct section *vectors = segment_state_vectors(state, field);
    SCOPED(sink) sink = {0};
    if (model && vectors && vectors_are_in_order(vectors))
        USE(trial,
            codes_write(model, vectors_of(vectors), &(struct progress){0}, &sink, &last_error));
}

static void fold_and_encode(struct trial *trial, struct segment_state *state)
{
    SCOPED(fold) mask = {.count = state->mask_count,
                         .layer = {.kind = ARTIFACT_MASK, .rows = state->entry.deleted_rows}};
    if (segment_state_mask_overlays(state) > 0)
        USE(trial, mask_fold_run(&mask, state, &trial->volume, &last_error));
    for (uint32_t i = 0; i < state->column_count; i++) {
        fold_column(trial, state, &state->columns[i], ARTIFACT_COLUMN_OVERLAY);
        fold_column(trial, state, &state->columns[i], ARTIFACT_COLUMN);
    }
    EACH_FIELD (field, trial->view->schema)
        encode_vectors(trial, state, field);
}

static void rewrite_view(struct trial *trial, enum rewriting rewriting)
{
    if (rewriting == MERGE_AND_COMPACT || rewriting == MERGE) {
        merge(trial, rewriting == MERGE_AND_COMPACT);
        return;
    }
    for (uint32_t i = 0; i < LESSER(trial->view->segment_count, 2); i++)
        (rewriting == REORDER ? reorder : fold_and_encode)(trial, trial->view->segments[i]);
}

static void choose_kernels(unsigned choice)
{
    kernels = kernels_supported(choice) ? kernels_supported(choice) : &portable_kernels;
    vector_kernels = vector_kernels_supported(choice) ? vector_kernels_supported(choice)
                                                      : &portable_vector_kernels;
}

static bool try_forgery(const struct forgery *forgery, const struct choices *choices)
{
    const struct schema *schema = sample_view()->schema;
    AUTO(view) *view = NULL;
    if (forge_view(forgery, &view) != VARVE_OK)
        return false;
    struct trial trial = {
        .view = view,
        .volume = {.directory = *sample_directory(), .ops = unsynced_ops()},
        .is_sound = passes_verification(view),
    };
    /* For an output that is too large for memory. */
    trial.volume.next_number = sample_view()->next_number;
    const struct field *field = forgery->part.field;
    search(&trial, &forgery->part,
           field ? field : &schema->fields[choices->field % schema->field_count]);
    rewrite_view(&trial, choices->rewriting % REWRITING_COUNT);
    return trial.is_sound;
}

static bool run_on(const struct buffer *parts, struct bytes input)
{
    struct cursor in = cursor_over(input);
    struct choices choices;
    cursor_copy(&in, &choices, sizeof choices);
    if (in.failed || choices.part >= BUFFER_COUNT(parts, struct part))
        return false;
    struct forgery forgery = {BUFFER_ITEMS(parts, struct part)[choices.part], cursor_rest(&in),
                              choices.rows, choices.is_first & 1};
    choose_kernels(choices.kernels % MOST_KERNEL_SETS);
    bool is_sound = try_forgery(&forgery, &choices);
    choose_kernels(0);
    forge_reset();
    return is_sound;
}

static void give_seeds_of(const struct buffer *parts, seed_taker *take)
{
    for (size_t i = 0; i < BUFFER_COUNT(parts, struct part); i++) {
        struct forgery forgery = forgery_unchanged(&BUFFER_ITEMS(parts, struct part)[i]);
        struct choices choices = {.part = (uint8_t)i,
                                  .rewriting = (uint8_t)(i % REWRITING_COUNT),
                                  .kernels = (uint8_t)(i % MOST_KERNEL_SETS),
                                  .rows = (uint16_t)forgery.rows};
        SCOPED(buffer) seed = {0};
        BUFFER_PUSH(&seed, choices);
        buffer_bytes(&seed, forgery.bytes);
        take(buffer_contents(&seed));
    }
}

static void add_part(struct buffer *parts, struct part part)
{
    BUFFER_PUSH(parts, part);
}

static void add_sections(struct buffer *parts, const struct segment *segment,
                         const struct field *only_field)
{
    add_part(parts, (struct part){PART_DIRECTORY, &segment->artifact, NULL, only_field});
    for (uint32_t i = 0; i < segment->section_count; i++) {
        const struct section *section = &segment->sections[i];
        const struct field *field = section == segment->store ? NULL : section->field;
        add_part(parts, (struct part){PART_SECTION, &segment->artifact, section, field});
    }
}

static const struct buffer *segment_parts(void)
{
    static struct buffer parts;
    const struct view *view = sample_view();
    if (parts.size > 0)
        return &parts;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment *segment = view->segments[i]->segment;
        add_sections(&parts, segment, NULL);
        add_part(&parts, (struct part){PART_DOCUMENT, &segment->artifact, segment->store, NULL});
    }
    return &parts;
}

static void add_payload(struct buffer *parts, const struct artifact *artifact,
                        const struct field *field)
{
    add_part(parts, (struct part){PART_PAYLOAD, artifact, NULL, field});
}

static void add_layers(struct buffer *parts, const struct segment_state *state)
{
    add_payload(parts, &state->layers, NULL);
    for (uint32_t i = 0; i < state->mask_count; i++)
        add_payload(parts, &state->masks[i].artifact,
                    schema_find(state->segment->schema, bytes_of("notes")));
    for (uint32_t i = 0; i < state->column_count; i++) {
        const struct column_stack *stack = &state->columns[i];
        if (stack->folded)
            add_sections(parts, stack->folded, stack->field);
        for (uint32_t number = 0; number < stack->overlay_count; number++)
            add_payload(parts, &stack->overlays[number]->artifact, stack->field);
    }
    for (uint32_t i = 0; i < state->new_codes_count; i++)
        add_payload(parts, &state->new_codes[i].artifact, state->new_codes[i].section.field);
}

static const struct buffer *layer_parts(void)
{
    static struct buffer parts;
    const struct view *view = sample_view();
    if (parts.size > 0)
        return &parts;
    add_payload(&parts, &view->manifest, NULL);
    add_payload(&parts, &view->schema_artifact, NULL);
    for (uint32_t i = 0; i < view->models->count; i++) {
        const struct model *model = &view->models->items[i];
        if (model->artifact.mapping)
            add_payload(&parts, &model->artifact, &view->schema->fields[model->field]);
    }
    for (uint32_t i = 0; i < view->segment_count; i++)
        add_layers(&parts, view->segments[i]);
    return &parts;
}

static void give_segment_seeds(seed_taker *take)
{
    unsigned seen = 0;
    const struct part *parts = BUFFER_ITEMS(segment_parts(), struct part);
    for (size_t i = 0; i < BUFFER_COUNT(segment_parts(), struct part); i++)
        seen |= parts[i].section ? 1U << parts[i].section->representation : 0;
    /* That one is only in folded columns. */
    INSIST((seen | 1U << REPRESENTATION_UPDATED) + 1 == 1U << REPRESENTATION_COUNT,
           "the sample lacks some representation");
    give_seeds_of(segment_parts(), take);
}

static void give_layer_seeds(seed_taker *take)
{
    unsigned seen = 1U << ARTIFACT_SEGMENT;
    const struct part *parts = BUFFER_ITEMS(layer_parts(), struct part);
    for (size_t i = 0; i < BUFFER_COUNT(layer_parts(), struct part); i++)
        seen |=
            1U << load_u32(parts[i].artifact->whole.data + offsetof(struct artifact_header, kind));
    INSIST(seen + (1U << ARTIFACT_MANIFEST) == 2U << ARTIFACT_CODES,
           "the sample lacks some kind of artifact");
    give_seeds_of(layer_parts(), take);
}

static bool run_segment(struct bytes input)
{
    return run_on(segment_parts(), input);
}

static bool run_layers(struct bytes input)
{
    return run_on(layer_parts(), input);
}

const struct target segment_target = {"segment", give_segment_seeds, run_segment};
const struct target layers_target = {"layers", give_layer_seeds, run_layers};
