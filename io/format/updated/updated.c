#include "io/format/updated/updated.h"

#include "io/base/bitmap.h"

static bool updated_open(const struct section *section)
{
    uint32_t rows = section->rows;
    return section->bytes.size == bitmap_words(rows) * sizeof(uint64_t) &&
           (rows % 64 == 0 || u64_at(section->bytes.data, rows / 64) >> (rows % 64) == 0);
}

/* Opening has checked all there is to check. */
static varve_status updated_verify(const struct section *section, const uint64_t *live,
                                   varve_error *err)
{
    (void)live;
    return updated_open(section) ? VARVE_OK : fail_section(err, section);
}

const struct representation_ops updated_representation = {
    .name = "updated",
    .applies = field_takes_overlays,
    .decoded_size = 0,
    .open = updated_open,
    .verify = updated_verify,
};
