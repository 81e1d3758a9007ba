/* Says on standard error what inference chose, in a few lines however many columns there are. */
#pragma once

#include "tools/infer/inference.h"

void explain_fields(const struct inference *inference, const char *index);

/* The choices that could surprise, and their reasons; at most `most` about single columns. */
void explain_surprises(const struct inference *inference, size_t most);
