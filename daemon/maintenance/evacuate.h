/* Moves what is still live out of an old journal that is mostly dead. */
#pragma once

#include "daemon/commit/writer.h"

bool evacuation_is_due(const struct view *view);
varve_status run_evacuation(struct writer *writer, varve_error *err);
