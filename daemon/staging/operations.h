/* The kinds of operation. Each is given the value of its member. A bad one gives VARVE_REJECTED,
 * with its code in the encoder, and stages nothing. */
#pragma once

#include "daemon/staging/version.h"

typedef varve_status operation_stager(struct transaction *transaction, const struct json *json,
                                      varve_error *err);

operation_stager stage_upsert;
operation_stager stage_add;
operation_stager stage_update;
operation_stager stage_delete;
operation_stager stage_soft_delete;
operation_stager stage_undelete;
operation_stager stage_delete_where;
operation_stager stage_soft_delete_where;

/* Puts the document in the place of its key's version, if one was found. */
varve_status stage_replacement(struct transaction *transaction, const struct version *version,
                               const struct encoded_document *document, varve_error *err);

/* Gives `*document`, which was encoded from `json`, the version's values for the kept columns. */
varve_status keep_columns(struct transaction *transaction, const struct version *version,
                          const struct json *json, struct encoded_document *document,
                          varve_error *err);

/* Deletes every visible document of the base that no operation has named. */
varve_status stage_pruning(struct transaction *transaction, varve_error *err);

void updater_free(struct updater *updater);

#define reject(transaction, code, err, ...) \
    ((transaction)->encoder.rejection = (code), fail(err, VARVE_REJECTED, __VA_ARGS__))
