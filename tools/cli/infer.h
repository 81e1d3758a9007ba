/* The two uses of inference: the verb `infer`, and an `upsert` into an index that is missing. */
#pragma once

#include "tools/cli/batch.h"
#include "tools/input/input.h"

/* Afterwards the index exists, though another writer may have been the one to make it. */
varve_status create_by_inference(struct batch *batch, struct inputs *inputs, varve_error *err);
