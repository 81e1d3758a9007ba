/* Scores stored vectors. */
#include "libreader/near/parts.h"

#include <float.h>
#include <math.h>

#define COMPARED_AT_ONCE 128

static float within_floats(double score)
{
    return (float)(score > FLT_MAX ? FLT_MAX : score < -FLT_MAX ? -FLT_MAX : score);
}

/* For values so large or so small that their squares leave the range of a float. */
static float score_in_doubles(const struct vector_type *type, const float *query,
                              const uint8_t *vector)
{
    double product = 0;
    double squares = 0;
    for (size_t i = 0; i < type->dim; i++) {
        double value =
            (double)vector_value(type, vector, i) - (type->metric == METRIC_L2 ? query[i] : 0);
        product += query[i] * value;
        squares += value * value;
    }
    if (type->metric == METRIC_COSINE)
        return (float)fmax(-1, fmin(product / sqrt(squares), 1));
    return within_floats(type->metric == METRIC_DOT ? product : -sqrt(squares));
}

varve_status score_vectors(const struct near_query *query, const struct section *section,
                           const uint32_t *numbers, uint32_t count, float *scores, varve_error *err)
{
    const struct vector_type *type = &query->field->vector;
    const struct vectors *vectors = vectors_of(section);
    if (vector_is_binary(type)) {
        vector_kernels->score_bits(vectors->vector_bytes, query->vector, vectors->values, numbers,
                                   count, scores);
        return VARVE_OK;
    }
    if (vector_kernels->score(type, query->vector, vectors->values, numbers, count, scores))
        return VARVE_OK;
    for (uint32_t i = 0; i < count; i++) {
        if (!isnan(scores[i]))
            continue;
        if (!vector_is_sound(type, vectors_at(vectors, numbers[i])))
            return fail_section(err, section);
        scores[i] = score_in_doubles(type, query->vector, vectors_at(vectors, numbers[i]));
    }
    return VARVE_OK;
}

static void count_from(uint32_t first, uint32_t numbers[SCORED_AT_ONCE])
{
    for (uint32_t i = 0; i < SCORED_AT_ONCE; i++)
        numbers[i] = first + i;
}

static varve_status score_several(struct near_search *search, const struct near_part *part,
                                  uint32_t row, float *nearest, varve_error *err)
{
    uint32_t first = vectors_start(vectors_of(part->vectors), row);
    uint32_t end = vectors_start(vectors_of(part->vectors), row + 1);
    if (first >= end)
        return fail_section(err, part->vectors);
    double sum = 0;
    *nearest = -INFINITY;
    for (uint32_t next = first; next < end;) {
        uint32_t numbers[SCORED_AT_ONCE];
        float scores[SCORED_AT_ONCE];
        uint32_t count = 0;
        while (next < end && count < SCORED_AT_ONCE)
            numbers[count++] = next++;
        TRY(score_vectors(search->query, part->vectors, numbers, count, scores, err));
        for (uint32_t i = 0; i < count; i++) {
            sum += scores[i];
            *nearest = GREATER(*nearest, scores[i]);
        }
    }
    varve_combine combine = search->query->options.combine;
    float combined = within_floats(combine == VARVE_COMBINE_SUM ? sum : sum / (end - first));
    shortlist_offer(&search->best, combine == VARVE_COMBINE_MAX ? *nearest : combined,
                    part->first_label + row);
    return VARVE_OK;
}

/* Hardly any pass, so the floor is first compared with many at once. */
static void offer_rows(struct shortlist *best, uint32_t first_label, const uint32_t *rows,
                       const float *scores, uint32_t count)
{
    for (size_t start = 0; start < count; start += COMPARED_AT_ONCE) {
        size_t end = LESSER(start + COMPARED_AT_ONCE, count);
        int passing = 0;
        for (size_t i = start; i < end; i++)
            passing += scores[i] > best->floor;
        for (size_t i = start; passing > 0 && i < end; i++)
            shortlist_offer(best, scores[i], first_label + rows[i]);
    }
}

varve_status score_rows(struct near_search *search, const struct near_part *part,
                        const uint32_t *rows, uint32_t count, float *nearest, varve_error *err)
{
    const struct vectors *vectors = vectors_of(part->vectors);
    if (vectors->ends && search->query->field->multi) {
        for (uint32_t i = 0; i < count; i++)
            TRY(score_several(search, part, rows[i], &nearest[i], err));
        return VARVE_OK;
    }
    uint32_t numbers[SCORED_AT_ONCE];
    for (uint32_t i = 0; vectors->ends && i < count; i++) {
        numbers[i] = vectors_start(vectors, rows[i]);
        if (vectors_start(vectors, rows[i] + 1) != numbers[i] + 1)
            return fail_section(err, part->vectors);
    }
    TRY(score_vectors(search->query, part->vectors, vectors->ends ? numbers : rows, count, nearest,
                      err));
    offer_rows(&search->best, part->first_label, rows, nearest, count);
    return VARVE_OK;
}

/* Gives some of the allowed rows from `*from`, a multiple of 64, and moves that past them. */
static uint32_t take_allowed(const struct near_part *part, uint32_t *from, uint32_t *rows)
{
    uint32_t total = part->vectors->rows;
    uint32_t count = 0;
    if (!part->allowed) {
        count_from(*from, rows);
        count = LESSER(total - *from, SCORED_AT_ONCE);
        *from += count;
        return count;
    }
    for (; *from < total && count + 64 <= SCORED_AT_ONCE; *from += 64)
        for (uint64_t word = part->allowed[*from / 64]; word != 0;)
            rows[count++] = *from + take_lowest_bit(&word);
    return count;
}

static uint32_t keep_with_vectors(const struct vectors *vectors, uint32_t *rows, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += vectors_start(vectors, rows[i]) != vectors_start(vectors, rows[i] + 1);
    }
    return kept;
}

varve_status score_part(struct near_search *search, const struct near_part *part, varve_error *err)
{
    const struct vectors *vectors = vectors_of(part->vectors);
    for (uint32_t from = 0; from < vectors->rows;) {
        uint32_t rows[SCORED_AT_ONCE];
        float scores[SCORED_AT_ONCE];
        uint32_t count = take_allowed(part, &from, rows);
        if (vectors->ends)
            count = keep_with_vectors(vectors, rows, count);
        TRY(deadline_check(&search->plan->deadline, err));
        TRY(score_rows(search, part, rows, count, scores, err));
    }
    return VARVE_OK;
}
