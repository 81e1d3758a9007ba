/* A search request, as harness/request.py spells it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum action {
    ACTION_COUNT,
    ACTION_RANK,
    ACTION_SORT,
    ACTION_FACET,
};

struct request {
    enum action action;
    /* The most hits, and the most values of a facet. */
    uint32_t limit;
    /* NULL for any. */
    const char *category;
    bool has_prices;
    int64_t least_price;
    int64_t most_price;
    /* NULL matches everything. */
    const char *text;
};

/* The request points into `spelling`, which is cut up. */
struct request request_parse(char *spelling);
