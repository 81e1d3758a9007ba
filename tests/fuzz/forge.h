/* Makes views in which one part of the sample has other bytes, with every checksum above it made
 * right, so that the bytes reach their decoder. Each new artifact is an allocation of its own,
 * where AddressSanitizer sees a read past its ends. */
#pragma once

#include "compaction/rewrite.h"
#include "tests/fuzz/sample.h"

enum part_form {
    PART_PAYLOAD,
    PART_SECTION,
    /* A segment's section entries and counts. */
    PART_DIRECTORY,
    /* One stored document, before compression. */
    PART_DOCUMENT,
};

struct part {
    enum part_form form;
    const struct artifact *artifact;
    /* For a section or a document. */
    const struct section *section;
    /* Unless NULL, the view has only this field and the key, which makes it quick to use. */
    const struct field *field;
};

struct forgery {
    struct part part;
    struct bytes bytes;
    /* What the list of layers is to say of a mask or an overlay; for a document, its row. */
    uint32_t rows;
    /* It is opened as a reader's first view, and not after the sample. */
    bool is_first;
};

/* What the sample has there. The bytes last until forge_reset. */
struct forgery forgery_unchanged(const struct part *part);

varve_status forge_view(const struct forgery *forgery, struct view **view);
/* A view with the rewrite's output as its one segment. */
varve_status forge_rewritten(const struct view *before, const struct rewrite *rewrite,
                             struct view **view);

/* No forged view is left. */
void forge_reset(void);
