/* The daemon's maintenance, for people: what is running, due, failing and quarantined. */
#pragma once

#include "io/base/buffer.h"
#include "io/json/tree.h"

/* Adds nothing if all four lists are empty, or `maintenance` is NULL. */
void write_jobs(struct buffer *out, const struct json *maintenance);
