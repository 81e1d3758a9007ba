#include "libreader/view/vectors.h"

#include <inttypes.h>
#include <stdio.h>

const struct section *segment_state_codes(const struct segment_state *state,
                                          const struct field *field)
{
    for (uint32_t i = 0; i < state->new_codes_count; i++) {
        const struct section *section = &state->new_codes[i].section;
        if (section->field->number == field->number)
            return section->bytes.size > 0 ? section : NULL;
    }
    return segment_section(state->segment, field, REPRESENTATION_CODES);
}

varve_status new_codes_open(struct new_codes *codes, const struct field *field, uint32_t rows,
                            varve_error *err)
{
    struct section section = {
        .representation = REPRESENTATION_CODES,
        .field = field,
        .rows = rows,
        .bytes = codes->artifact.payload,
        .artifact = &codes->artifact,
        .decoded = &codes->codes,
    };
    if (section.bytes.size > 0 && !codes_representation.open(&section))
        return fail_section(err, &section);
    codes->section = section;
    return VARVE_OK;
}

static varve_status fail_fingerprint(const struct section *codes, uint64_t segment,
                                     const struct model *model, varve_error *err)
{
    char expected[40] = "the field has no model";
    if (model)
        snprintf(expected, sizeof expected, "its model's is %016" PRIx64, model->fingerprint);
    char what[sizeof(struct quoted) + 160];
    snprintf(what, sizeof what,
             "segment %" PRIu64 " has codes for field %s with the fingerprint %016" PRIx64
             ", but %s",
             segment, QUOTED(codes->field->name), codes_of(codes)->footer.fingerprint, expected);
    return fail_damaged(err, codes->artifact, what);
}

static varve_status check_field(const struct segment_state *state, const struct field *field,
                                const struct model *model, varve_error *err)
{
    const struct section *codes = segment_state_codes(state, field);
    if (!codes)
        return VARVE_OK;
    const struct codes_footer *footer = &codes_of(codes)->footer;
    if (!model || footer->fingerprint != model->fingerprint)
        return fail_fingerprint(codes, state->entry.id, model, err);
    const struct section *vectors = segment_state_vectors(state, field);
    bool fits = vectors &&
                footer->entries == (uint64_t)vectors_of(vectors)->count * model->header.copies &&
                footer->entry_words == model_entry_words(model) &&
                footer->model_leaves == model->header.leaves;
    return fits ? VARVE_OK : fail_section(err, codes);
}

varve_status segment_state_check_codes(const struct segment_state *state,
                                       const struct models *models, varve_error *err)
{
    EACH_FIELD (field, state->segment->schema)
        if (field_is_vector(field))
            TRY(check_field(state, field, models_find(models, field->number), err));
    return VARVE_OK;
}

varve_status segment_state_verify_codes(const struct segment_state *state, varve_error *err)
{
    EACH_FIELD (field, state->segment->schema) {
        const struct section *vectors =
            field_is_vector(field) ? segment_state_vectors(state, field) : NULL;
        const struct section *codes = vectors ? segment_state_codes(state, field) : NULL;
        if (codes && codes->artifact != vectors->artifact) {
            TRY(artifact_verify(codes->artifact, err));
            TRY(codes_representation.verify(codes, NULL, err));
        }
        if (codes)
            TRY(codes_verify_rows(codes, vectors, err));
    }
    return VARVE_OK;
}

struct vector_counts view_count_vectors(const struct view *view, const struct field *field)
{
    struct vector_counts counts = {0};
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        const struct section *vectors = segment_state_vectors(state, field);
        uint64_t count = vectors ? vectors_of(vectors)->count : 0;
        counts.all += count;
        const struct section *codes = segment_state_codes(state, field);
        uint64_t live = count * (state->entry.rows - state->entry.deleted_rows) / state->entry.rows;
        counts.encoded += codes ? count : 0;
        counts.likely_live += live;
        counts.likely_strays += codes ? LESSER(codes_of(codes)->footer.strays, live) : 0;
    }
    return counts;
}
