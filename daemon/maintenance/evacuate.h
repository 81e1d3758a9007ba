/* Moves what is still live out of an old journal that is mostly dead. */
#pragma once

#include "daemon/commit/writer.h"

/* The caller holds `state_lock`. */
bool evacuation_is_due(const struct writer *writer);
varve_status run_evacuation(struct writer *writer, varve_error *err);
