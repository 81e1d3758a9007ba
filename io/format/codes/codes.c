#include "io/format/codes/codes.h"

#include "io/base/cursor.h"
#include "io/format/vectors/vectors.h"
#include "io/simd/kernels.h"

#define MOST_ENTRY_WORDS (MAX_VECTOR_DIM / 2)

_Static_assert(2 * sizeof(uint32_t) + sizeof(struct codes_footer) + sizeof(uint64_t) +
                       sizeof(struct artifact_trailer) >=
                   KERNEL_READ_SLACK_BYTES,
               "kernels read past the end of a run");

bool codes_find_run(const struct codes *codes, uint32_t leaf, struct run *run)
{
    /* A leaf's place is its number, less the empty leaves before it. */
    uint32_t empty = codes->footer.model_leaves - codes->footer.runs;
    uint32_t place = leaf - LESSER(leaf, empty);
    uint32_t end = LESSER(leaf + 1, codes->footer.runs);
    if (empty == 0)
        return codes_run_at(codes, leaf, run);
    place += search_u32(codes->leaves + place * sizeof(uint32_t), end - place, leaf);
    *run = (struct run){0};
    return place == end || u32_at(codes->leaves, place) != leaf || codes_run_at(codes, place, run);
}

bool codes_are_in_order(const struct codes *codes)
{
    for (uint32_t place = 0, least = 0; place < codes->footer.runs; place++) {
        struct run run;
        uint32_t leaf = u32_at(codes->leaves, place);
        if (leaf < least || leaf >= codes->footer.model_leaves || !codes_run_at(codes, place, &run))
            return false;
        least = leaf + 1;
    }
    return true;
}

static bool codes_apply(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return vector_needs_training(&field->vector) || field->vector.method == METHOD_TQ;
}

static bool codes_open(const struct section *section)
{
    struct codes *codes = section->decoded;
    struct codes_footer *footer = &codes->footer;
    struct cursor in = cursor_over(section->bytes);
    struct cursor end = cursor_over(cursor_tail(&in, sizeof *footer));
    cursor_copy(&end, footer, sizeof *footer);
    if (footer->entry_words < 2 || footer->entry_words > MOST_ENTRY_WORDS)
        return false;
    codes->entries =
        cursor_bytes(&in, (uint64_t)footer->entries * footer->entry_words * sizeof(uint32_t)).data;
    codes->leaves = cursor_bytes(&in, footer->runs * sizeof(uint32_t)).data;
    codes->ends = cursor_bytes(&in, footer->runs * sizeof(uint32_t)).data;
    return cursor_finished(&in) && footer->field == section->field->number &&
           footer->rows == section->rows && footer->runs > 0 &&
           footer->runs <= footer->model_leaves && footer->model_leaves <= MAX_MODEL_LEAVES &&
           u32_at(codes->ends, footer->runs - 1) == footer->entries;
}

/* Adds to `counts`, unless that is NULL. False if a label is no row. */
static bool count_labels(const struct codes *codes, uint32_t *counts)
{
    struct run run;
    for (uint32_t place = 0; place < codes->footer.runs && codes_run_at(codes, place, &run);
         place++) {
        for (uint32_t i = 0; i < run.count; i++) {
            uint32_t row = run_word(run, i, ENTRY_LABEL);
            if (row >= codes->footer.rows)
                return false;
            if (counts)
                counts[row]++;
        }
    }
    return true;
}

static varve_status codes_verify(const struct section *section, const uint64_t *live,
                                 varve_error *err)
{
    (void)live;
    const struct codes *codes = codes_of(section);
    return codes_are_in_order(codes) && count_labels(codes, NULL) ? VARVE_OK
                                                                  : fail_section(err, section);
}

varve_status codes_verify_rows(const struct section *codes, const struct section *vectors,
                               varve_error *err)
{
    AUTO_FREE uint32_t *counts = calloc(codes->rows, sizeof *counts);
    if (!counts)
        return fail_memory(err);
    uint32_t copies = codes_of(codes)->footer.entries / vectors_of(vectors)->count;
    bool is_sound = count_labels(codes_of(codes), counts);
    for (uint32_t row = 0; row < codes->rows; row++)
        is_sound &= counts[row] == copies * (vectors_start(vectors_of(vectors), row + 1) -
                                             vectors_start(vectors_of(vectors), row));
    return is_sound ? VARVE_OK : fail_section(err, codes);
}

const struct representation_ops codes_representation = {
    .name = "codes",
    .applies = codes_apply,
    .decoded_size = sizeof(struct codes),
    .open = codes_open,
    .verify = codes_verify,
};
