/* XXH3, for checksums and hash tables. */
#pragma once

#include "io/base/bytes.h"

uint64_t hash_bytes(struct bytes bytes, uint64_t seed);
