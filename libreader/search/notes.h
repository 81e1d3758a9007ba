/* Says why a search found nothing, where the cause may lie in the schema and not in the documents.
 */
#pragma once

#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* A filter may be all that keeps a caller from others' documents, so under one it reads none. */
varve_status note_causes(const struct plan *plan, varve_results *results, varve_error *err);

/* For a fused page that ends early. */
varve_status note_few_candidates(uint32_t candidates, varve_results *results, varve_error *err);

varve_status note_unscored_text(varve_results *results, varve_error *err);
