/* An index's directory, and the names of the files in it. Files are reached through the
 * directory's descriptor, so a rename or a new index at the same path cannot mix two indexes. */
#pragma once

#include <inttypes.h>

#include "io/base/buffer.h"

#define RING_FILE "ring"
#define PINS_FILE "pins"
#define LOCK_FILE "lock"
#define RESERVE_FILE "reserve"
#define NEW_JOURNAL_FILE "journal.new"
/* While it exists, background maintenance is paused. */
#define PAUSED_FILE "paused"
/* Ends the name of each file that a repair has set aside. */
#define SET_ASIDE_SUFFIX ".damaged"

/* In a root that has this file, a service manager runs the daemon. */
#define MANAGED_FILE "managed"

/* Random, and stamped on everything that belongs to one index. */
struct index_id {
    uint8_t bytes[16];
};

static inline bool index_id_equal(const struct index_id *a, const struct index_id *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct directory {
    int fd;
    /* For messages only. */
    char *path;
    /* Zero until the ring or the journal has been read. */
    struct index_id id;
};

#define DIRECTORY_CLOSED ((struct directory){.fd = -1})

/* Opens `name` under the descriptor `parent`; `path` is what messages will call it. */
varve_status directory_open(struct directory *directory, int parent, const char *name,
                            const char *path, varve_error *err);
void directory_clear(struct directory *directory);

/* Journals and artifact files take their numbers from one counter, which never repeats. */
enum file_kind {
    FILE_JOURNAL,
    FILE_ARTIFACT,
};

struct file_id {
    uint64_t number;
    enum file_kind kind;
};

struct file_name {
    char text[32];
};

struct file_name file_name_of(struct file_id file);
#define FILE_NAME(file) (file_name_of(file).text)

/* False if `name` is not that of a numbered file. */
bool file_name_parse(const char *name, struct file_id *file);

bool file_name_is_set_aside(const char *name);
/* Whether an index may have a file of this name. */
bool file_name_is_of_index(const char *name);

/* `files` is a buffer of struct file_id. */
bool files_contain(const struct buffer *files, uint64_t number);
void files_add(struct buffer *files, struct file_id file);

/* Appends every name in the directory `fd` but "." and "..", each ending with a NUL. */
varve_status directory_names(int fd, const char *path, struct buffer *names, varve_error *err);

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name that is being declared.
#define EACH_NAME(name, names)                                           \
    for (const char *name = (const char *)(names)->data;                 \
         (name) && (name) < (const char *)(names)->data + (names)->size; \
         (name) += strlen(name) + 1)
// NOLINTEND(bugprone-macro-parentheses)

/* Appends a struct file_id for each numbered file, and sorts them by number. */
varve_status directory_files(const struct directory *directory, struct buffer *files,
                             varve_error *err);

/* VARVE_NOT_FOUND unless the directory holds any of an index's files. */
varve_status directory_check_is_index(const struct directory *directory, varve_error *err);

bool directory_has(const struct directory *directory, const char *name);

/* The space that a file takes on disk; 0 if it is gone. */
uint64_t directory_file_bytes(const struct directory *directory, const char *name);
