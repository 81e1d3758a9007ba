/* Finds the column that is obviously the key, if one is. */
#pragma once

#include "tools/infer/census.h"

struct key_choice {
    /* NULL if a key has to be generated. */
    const struct column *column;
    /* One that has the name of a key, but repeats a value; or NULL. */
    const struct column *repeating;
    /* One that is called `id`, `sku` or the like, but whose values cannot be keys; or NULL. */
    const struct column *unfit;
};

varve_status choose_key(const struct census *census, struct key_choice *choice, varve_error *err);
