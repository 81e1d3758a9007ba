/* A file of vectors from one of the sets of harness/vectors/sets.py. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vector_file {
    const void *data;
    size_t count;
    size_t dim;
    size_t bytes_each;
    bool is_binary;
};

/* The arguments are PATH TYPE DIM. It is mapped, so it is no part of the process's own memory. */
struct vector_file vector_file_open(char **arguments);
void vector_file_clear(struct vector_file *file);
const void *vector_file_at(const struct vector_file *file, size_t row);
