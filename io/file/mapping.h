/* A numbered file, mapped whole and read-only. It holds no descriptor, outlives the file's name,
 * and is not inherited by a forked child, which would otherwise keep retired files on disk. */
#pragma once

#include <stdatomic.h>

#include "io/file/directory.h"

struct mapping {
    atomic_uint refs;
    struct file_id file;
    uint64_t inode;
    struct bytes bytes;
    char path[];
};

/* A file that is missing or empty is VARVE_CORRUPT. */
varve_status mapping_open(const struct directory *directory, struct file_id file,
                          struct mapping **mapping, varve_error *err);

static inline struct mapping *mapping_ref(struct mapping *mapping)
{
    atomic_fetch_add_explicit(&mapping->refs, 1, memory_order_relaxed);
    return mapping;
}

void mapping_unref(struct mapping *mapping);
DEFINE_AUTO(mapping, mapping_unref)

/* Whether the file still has its name and its length. Touching a page that was cut off is fatal. */
varve_status mapping_check(const struct directory *directory, const struct mapping *mapping,
                           varve_error *err);

/* Takes the pages out of this process's resident set. They stay in the page cache. */
void mapping_release_pages(const struct mapping *mapping);
