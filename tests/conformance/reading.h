/* Every way that there is to read a column through its overlays. Each must survive any bytes. */
#pragma once

#include "io/format/overlay/cursor.h"
#include "tests/conformance/fixture.h"

struct reading {
    const char *name;
    /* Fills in every row of a started `decoded`, in the column subject's form. */
    varve_status (*read)(const struct column_source *source, struct decoded *decoded);
};

#define READING_COUNT 4
/* The first is a plain scan. */
extern const struct reading readings[READING_COUNT];

varve_status read_column(const struct reading *reading, const struct column_source *source,
                         struct decoded *decoded);
