/* A JSON record. It has its own types, so all it can need is a key, or its dates spelt anew. */
#pragma once

#include "tools/convert/converter.h"

/* Leaves `*text` alone if it needs no change, or is malformed: the client reports that. */
varve_status convert_document(struct converter *converter, struct bytes *text, varve_error *err);
