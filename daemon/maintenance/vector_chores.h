/* When the heavy lane trains and encodes. Searches are right without either, only slower, so
 * neither begins while anyone waits. */
#pragma once

#include "daemon/commit/writer.h"

/* CHORE_TRAIN, CHORE_ENCODE or CHORE_NONE. The caller holds `state_lock`. */
enum chore choose_vector_chore(const struct writer *writer, uint64_t now_us);

varve_status run_vector_chore(struct writer *writer, enum chore chore, varve_error *err);
