/* A place in the input. */
#pragma once

#include <stdint.h>

struct spot {
    const char *file;
    uint64_t line;
    /* The record's number in the whole input, from 1. */
    uint64_t record;
};
