#include "tests/conformance/spoil.h"

#include "io/base/hash.h"

/* Sizes and tables lie at the ends of a section, so those get more than their share. */
void spoil(uint8_t *bytes, size_t size)
{
    static const uint8_t extremes[] = {0, 1, 0x7F, 0x80, 0xFF};
    size_t reach = one_in(2) ? size : LESSER(size, 48);
    size_t at = one_in(2) ? random_below(reach) : size - 1 - random_below(reach);
    if (one_in(2))
        flip_bit(bytes + at, random_below(8));
    else
        memset(bytes + at, ANY_OF(extremes), one_in(2) ? 1 : LESSER(size - at, 8));
}

struct artifact_ref reseal(const struct artifact *artifact, const struct buffer *payload,
                           struct buffer *out)
{
    struct artifact_header header;
    memcpy(&header, artifact->whole.data, sizeof header);
    return artifact_wrap(out, &header.index, (enum artifact_kind)header.kind, payload);
}

struct artifact_ref spoil_segment(const struct segment *segment, const struct section *section,
                                  struct buffer *out)
{
    SCOPED(buffer) payload = {0};
    buffer_bytes(&payload, segment->artifact.payload);
    size_t covered = segment->section_count * sizeof(struct section_entry) +
                     offsetof(struct segment_footer, checksum);
    uint8_t *directory = payload.data + payload.size - sizeof(uint64_t) - covered;
    struct bytes part = section->bytes;
    do {
        if (one_in(10))
            spoil(directory, covered);
        else
            spoil(payload.data + (part.data - segment->artifact.payload.data), part.size);
    } while (one_in(4));
    store_u64(directory + covered, hash_bytes(bytes_at(directory, covered), 0));
    return reseal(&segment->artifact, &payload, out);
}

struct artifact_ref spoil_artifact(const struct artifact *artifact, struct bytes part,
                                   struct buffer *out)
{
    SCOPED(buffer) payload = {0};
    buffer_bytes(&payload, artifact->payload);
    do
        spoil(payload.data + (part.data - artifact->payload.data), part.size);
    while (one_in(4));
    return reseal(artifact, &payload, out);
}
