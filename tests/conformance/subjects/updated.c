/* An updated row has one byte for a value, and any other has none. */
#include "io/format/updated/updated.h"
#include "tests/conformance/subjects/subjects.h"

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    (void)err;
    for (uint32_t row = 0; row < section->rows; row++)
        if (updated_has(section, row))
            buffer_u8(&decoded->values[row], 1);
    return VARVE_OK;
}

const struct subject updated_subject = {.decode = decode};
