/* The encoder's part for vectors. They go to their field, and the stored document keeps only a
 * mark. */
#pragma once

#include "io/format/document/encode.h"

/* `json` is not null. */
varve_status encode_vectors(struct document_encoder *encoder, const struct field *field,
                            const struct json *json, varve_error *err);

/* Once the whole document is read: a field with "chunks_of" is missing, or has a vector for each
 * chunk. */
varve_status check_chunk_counts(struct document_encoder *encoder, varve_error *err);

/* For a member that is no field. One named as a dimension of a sparse field, like "terms.17", would
 * only be stored, which nobody can mean. */
varve_status refuse_lone_dimension(struct document_encoder *encoder, struct bytes path,
                                   varve_error *err);
