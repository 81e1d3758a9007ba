/* The envelope around every artifact, and how to open one: docs/format/envelope.md. An artifact
 * does not depend on where it lies, so it moves by a plain copy. */
#pragma once

#include "io/base/cursor.h"
#include "io/base/limits.h"
#include "io/file/mapping.h"

#define FORMAT_VERSION 1
#define ARTIFACT_MAGIC "VARVEART"
#define ARTIFACT_ALIGNMENT 8
/* Each page of an artifact has a checksum of its own. */
#define ARTIFACT_PAGE_BYTES (64 * KIB)

/* These numbers are stored. */
enum artifact_kind {
    ARTIFACT_MANIFEST = 1,
    ARTIFACT_SCHEMA,
    ARTIFACT_LAYERS,
    ARTIFACT_SEGMENT,
    ARTIFACT_MASK,
    ARTIFACT_MASK_OVERLAY,
    ARTIFACT_COLUMN,
    ARTIFACT_COLUMN_OVERLAY,
    ARTIFACT_MODEL,
    ARTIFACT_CODES,
};

struct artifact_header {
    char magic[8];
    uint32_t version;
    uint32_t kind;
    struct index_id index;
};

struct artifact_trailer {
    uint64_t payload_bytes;
    /* Of the page checksums, seeded with the payload's size. */
    uint64_t checksum;
};

_Static_assert(sizeof(struct artifact_header) == 32, "stored layout");
_Static_assert(sizeof(struct artifact_trailer) == 16, "stored layout");

/* Where an artifact lies. At offset 0 it has a file of its own; otherwise it is in a journal. */
struct artifact_ref {
    uint64_t file;
    uint64_t offset;
    uint64_t size;
    uint64_t checksum;
};

static inline struct file_id artifact_file(const struct artifact_ref *ref)
{
    return (struct file_id){ref->file, ref->offset == 0 ? FILE_ARTIFACT : FILE_JOURNAL};
}

static inline bool artifact_ref_equal(const struct artifact_ref *a, const struct artifact_ref *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

void artifact_ref_encode(const struct artifact_ref *ref, struct buffer *out);
struct artifact_ref artifact_ref_decode(struct cursor *in);

struct artifact {
    struct mapping *mapping;
    struct artifact_ref ref;
    struct bytes whole;
    struct bytes payload;
};

/* Checks the envelope, and that it is the artifact that `ref` names, but not its pages. The
 * artifact takes a reference to the mapping. */
varve_status artifact_open(struct artifact *artifact, struct mapping *mapping,
                           const struct artifact_ref *ref, const struct index_id *index,
                           enum artifact_kind kind, varve_error *err);
void artifact_copy(struct artifact *copy, const struct artifact *artifact);
void artifact_clear(struct artifact *artifact);

static inline struct index_id artifact_index(const struct artifact *artifact)
{
    struct artifact_header header;
    memcpy(&header, artifact->whole.data, sizeof header);
    return header.index;
}

/* The bytes that the page checksums cover: the header and the payload. */
static inline uint64_t artifact_paged_bytes(const struct artifact *artifact)
{
    return sizeof(struct artifact_header) + artifact->payload.size;
}

/* Checks `pages`, which were read from `offset`, a multiple of the page size. */
varve_status artifact_check_pages(const struct artifact *artifact, uint64_t offset,
                                  struct bytes pages, varve_error *err);
varve_status artifact_verify(const struct artifact *artifact, varve_error *err);
/* Checks the pages that hold some bytes of the payload. */
varve_status artifact_verify_part(const struct artifact *artifact, struct bytes part,
                                  varve_error *err);

/* VARVE_CORRUPT, naming the artifact's file. */
#define fail_damaged(err, artifact, what) \
    (artifact_describe_damage(artifact, what, err), VARVE_CORRUPT)
void artifact_describe_damage(const struct artifact *artifact, const char *what, varve_error *err);

/* VARVE_TOO_NEW if `version` is past this build's. */
varve_status format_check_version(uint32_t version, const char *path, varve_error *err);
