/* Maintenance, for people: a line for each job. */
#pragma once

#include "io/json/tree.h"

void write_running_jobs(struct buffer *out, const struct json *status);

/* What is paused, failing, quarantined or due. Each line names `index`, unless that is NULL. */
void write_held_up_work(struct buffer *out, const struct json *status, const char *index);
