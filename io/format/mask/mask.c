#include "io/format/mask/mask.h"

#include "io/base/bitmap.h"

#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static uint64_t fnv1a(struct bytes bytes)
{
    uint64_t hash = FNV_OFFSET_BASIS;
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ bytes.data[i]) * FNV_PRIME;
    return hash;
}

void mask_encode(const uint64_t *live, uint32_t rows, uint32_t dead_count, struct buffer *out)
{
    size_t start = out->size;
    buffer_text(out, MASK_MAGIC);
    buffer_u32(out, rows);
    buffer_u32(out, dead_count);
    buffer_append(out, live, bitmap_words(rows) * sizeof *live);
    buffer_u64(out, fnv1a(bytes_from(buffer_contents(out), start)));
}

void mask_overlay_encode(const uint32_t *dead_rows, uint32_t dead_count, uint32_t rows,
                         struct buffer *out)
{
    buffer_u32(out, rows);
    buffer_u32(out, dead_count);
    buffer_append(out, dead_rows, dead_count * sizeof *dead_rows);
}

static const char *whole_mask_fault(const struct mask_layer *mask, uint32_t rows)
{
    uint64_t live_count = 0;
    for (size_t i = 0; i < bitmap_words(rows); i++)
        live_count += count_bits(mask->live[i]);
    if (rows % 64 != 0 && mask->live[rows / 64] >> (rows % 64) != 0)
        return "a mask has bits set past its last row";
    return live_count + mask->dead_count == rows ? NULL : "a mask's bits disagree with its count";
}

static const char *overlay_fault(const struct mask_layer *mask, uint32_t rows)
{
    for (uint32_t i = 0; i < mask->dead_count; i++)
        if (mask->dead_rows[i] >= rows || (i > 0 && mask->dead_rows[i] <= mask->dead_rows[i - 1]))
            return "an overlay's rows are out of order or out of range";
    return NULL;
}

varve_status mask_layer_open(const struct artifact *artifact, const struct layer *layer,
                             uint32_t segment_rows, struct mask_layer *mask, varve_error *err)
{
    bool whole = layer->kind == ARTIFACT_MASK;
    struct cursor in = cursor_over(artifact->payload);
    if (whole && !bytes_are(cursor_bytes(&in, strlen(MASK_MAGIC)), MASK_MAGIC))
        return fail_damaged(err, artifact, "a mask has the wrong magic or version");
    uint32_t rows = cursor_u32(&in);
    *mask = (struct mask_layer){.dead_count = cursor_u32(&in)};
    /* Artifacts are aligned, and so are these arrays within them. */
    if (whole) {
        mask->live = (const void *)cursor_bytes(&in, bitmap_words(rows) * sizeof(uint64_t)).data;
        cursor_u64(&in);
    } else {
        mask->dead_rows = (const void *)cursor_bytes(&in, mask->dead_count * sizeof(uint32_t)).data;
    }
    if (!cursor_finished(&in) || rows != segment_rows || mask->dead_count != layer->rows)
        return fail_damaged(err, artifact, "a mask or overlay does not fit its segment");
    const char *fault = whole ? whole_mask_fault(mask, rows) : overlay_fault(mask, rows);
    return fault ? fail_damaged(err, artifact, fault) : VARVE_OK;
}

varve_status mask_layer_verify(const struct artifact *artifact, const struct mask_layer *mask,
                               varve_error *err)
{
    struct cursor in = cursor_over(artifact->payload);
    struct bytes checksum = cursor_tail(&in, sizeof(uint64_t));
    if (mask->live && fnv1a(cursor_rest(&in)) != load_u64(checksum.data))
        return fail_damaged(err, artifact, "a mask fails its checksum");
    return VARVE_OK;
}

bool mask_layer_deletes(const struct mask_layer *mask, uint32_t row)
{
    if (mask->live)
        return !bitmap_get(mask->live, row);
    uint32_t place = search_u32(mask->dead_rows, mask->dead_count, row);
    return place < mask->dead_count && mask->dead_rows[place] == row;
}

bool mask_layer_apply(const struct mask_layer *mask, uint64_t *live, uint32_t segment_rows)
{
    /* A whole mask is always the lowest layer. */
    if (mask->live) {
        memcpy(live, mask->live, bitmap_words(segment_rows) * sizeof *live);
        return true;
    }
    for (uint32_t i = 0; i < mask->dead_count; i++) {
        if (!bitmap_get(live, mask->dead_rows[i]))
            return false;
        bitmap_unset(live, mask->dead_rows[i]);
    }
    return true;
}
