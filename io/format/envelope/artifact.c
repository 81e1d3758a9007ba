#include "io/format/envelope/artifact.h"

#include "io/base/hash.h"

void artifact_ref_encode(const struct artifact_ref *ref, struct buffer *out)
{
    buffer_varint(out, ref->file);
    buffer_varint(out, ref->offset);
    buffer_varint(out, ref->size);
    buffer_u64(out, ref->checksum);
}

struct artifact_ref artifact_ref_decode(struct cursor *in)
{
    struct artifact_ref ref;
    ref.file = cursor_varint(in);
    ref.offset = cursor_varint(in);
    ref.size = cursor_varint(in);
    ref.checksum = cursor_u64(in);
    return ref;
}

void artifact_describe_damage(const struct artifact *artifact, const char *what, varve_error *err)
{
    const char *path = artifact->mapping->path;
    if (artifact->ref.offset == 0)
        error_set(err, VARVE_CORRUPT, "%s: damaged: %s", path, what);
    else
        error_set(err, VARVE_CORRUPT, "%s: damaged artifact at offset %" PRIu64 ": %s", path,
                  artifact->ref.offset, what);
}

varve_status format_check_version(uint32_t version, const char *path, varve_error *err)
{
    if (version <= FORMAT_VERSION)
        return VARVE_OK;
    return fail(err, VARVE_TOO_NEW, "%s: format %u, but this build reads up to %d; upgrade varve",
                path, version, FORMAT_VERSION);
}

static varve_status locate(struct artifact *artifact, varve_error *err)
{
    const struct artifact_ref *ref = &artifact->ref;
    struct bytes file = artifact->mapping->bytes;
    bool fits = ref->offset <= file.size && ref->size <= file.size - ref->offset;
    if (!fits || (ref->offset == 0 && ref->size != file.size))
        return fail(err, VARVE_CORRUPT,
                    "%s: damaged: it has %zu bytes, but the index expects %s%" PRIu64,
                    artifact->mapping->path, file.size, ref->offset > 0 ? "at least " : "",
                    ref->offset + ref->size);
    if (ref->offset % ARTIFACT_ALIGNMENT != 0)
        return fail_damaged(err, artifact, "it is not aligned");
    artifact->whole = bytes_at(file.data + ref->offset, ref->size);
    return VARVE_OK;
}

static varve_status check_header(const struct artifact *artifact, const struct index_id *index,
                                 enum artifact_kind kind, varve_error *err)
{
    struct artifact_header header;
    struct cursor in = cursor_over(artifact->whole);
    cursor_copy(&in, &header, sizeof header);
    if (memcmp(header.magic, ARTIFACT_MAGIC, sizeof header.magic) != 0)
        return fail_damaged(err, artifact, "it does not begin as an artifact does");
    /* A flipped bit must not be taken for a later release. */
    if (header.version > FORMAT_VERSION && artifact->payload.data) {
        size_t size = LESSER(artifact_paged_bytes(artifact), ARTIFACT_PAGE_BYTES);
        TRY(artifact_check_pages(artifact, 0, bytes_at(artifact->whole.data, size), err));
    }
    TRY(format_check_version(header.version, artifact->mapping->path, err));
    if (!index_id_equal(&header.index, index))
        return fail_damaged(err, artifact, "it belongs to another index");
    if (header.kind != kind || header.version == 0)
        return fail_damaged(err, artifact, "it is the wrong kind of artifact");
    return VARVE_OK;
}

/* Sets the payload, and gives the artifact's checksum, if its table of checksums is sound. */
static uint64_t read_trailer(struct artifact *artifact)
{
    struct cursor in = cursor_over(artifact->whole);
    cursor_bytes(&in, sizeof(struct artifact_header));
    struct artifact_trailer trailer;
    struct cursor end = cursor_over(cursor_tail(&in, sizeof trailer));
    cursor_copy(&end, &trailer, sizeof trailer);
    artifact->payload = cursor_bytes(&in, trailer.payload_bytes);
    uint64_t pages = divide_up(artifact_paged_bytes(artifact), ARTIFACT_PAGE_BYTES);
    struct bytes checksums = cursor_bytes(&in, pages * sizeof(uint64_t));
    if (!cursor_finished(&in) || hash_bytes(checksums, trailer.payload_bytes) != trailer.checksum)
        artifact->payload = (struct bytes){0};
    return trailer.checksum;
}

varve_status artifact_open(struct artifact *out, struct mapping *mapping,
                           const struct artifact_ref *ref, const struct index_id *index,
                           enum artifact_kind kind, varve_error *err)
{
    struct artifact artifact = {.mapping = mapping, .ref = *ref};
    TRY(locate(&artifact, err));
    uint64_t checksum = read_trailer(&artifact);
    TRY(check_header(&artifact, index, kind, err));
    if (!artifact.payload.data)
        return fail_damaged(err, &artifact, "its table of checksums is wrong");
    if (checksum != ref->checksum)
        return fail_damaged(err, &artifact, "it is not the artifact that the index expects");
    artifact_copy(out, &artifact);
    return VARVE_OK;
}

void artifact_copy(struct artifact *copy, const struct artifact *artifact)
{
    *copy = *artifact;
    mapping_ref(copy->mapping);
}

void artifact_clear(struct artifact *artifact)
{
    mapping_unref(TAKE(artifact->mapping));
}

varve_status artifact_check_pages(const struct artifact *artifact, uint64_t offset,
                                  struct bytes pages, varve_error *err)
{
    const uint8_t *checksums = artifact->payload.data + artifact->payload.size;
    for (size_t at = 0; at < pages.size; at += ARTIFACT_PAGE_BYTES) {
        uint64_t number = (offset + at) / ARTIFACT_PAGE_BYTES;
        struct bytes page = bytes_at(pages.data + at, LESSER(pages.size - at, ARTIFACT_PAGE_BYTES));
        if (hash_bytes(page, number) == load_u64(checksums + number * sizeof(uint64_t)))
            continue;
        uint64_t start = artifact->ref.offset + offset + at;
        return fail(err, VARVE_CORRUPT,
                    "%s: damaged: bytes %" PRIu64 " to %" PRIu64 " fail their checksum",
                    artifact->mapping->path, start, start + page.size);
    }
    return VARVE_OK;
}

varve_status artifact_verify(const struct artifact *artifact, varve_error *err)
{
    return artifact_check_pages(
        artifact, 0, bytes_at(artifact->whole.data, artifact_paged_bytes(artifact)), err);
}

varve_status artifact_verify_part(const struct artifact *artifact, struct bytes part,
                                  varve_error *err)
{
    uint64_t offset = (uint64_t)(part.data - artifact->whole.data);
    uint64_t start = offset - offset % ARTIFACT_PAGE_BYTES;
    uint64_t end =
        LESSER(round_up(offset + part.size, ARTIFACT_PAGE_BYTES), artifact_paged_bytes(artifact));
    return artifact_check_pages(artifact, start,
                                bytes_at(artifact->whole.data + start, end - start), err);
}
