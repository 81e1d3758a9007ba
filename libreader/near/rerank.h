/* Finds candidates in runs of codes, and gives the best of them their exact scores. */
#pragma once

#include "io/format/model/probe.h"
#include "libreader/near/sweep.h"

struct reranker {
    /* The caller sets these four. */
    struct near_search *search;
    const struct probe *probe;
    size_t wanted;
    /* It compares estimates with exact scores as it goes, and stops where the rest cannot be hits.
     * That may be before or after `wanted` candidates. */
    bool adapts;

    struct shortlist candidates;
    /* A row may have several entries. This is a hash table of the labels, plus one, that have been
     * reranked. */
    uint32_t *seen;
    size_t seen_slots;
    size_t seen_count;
    /* Of their estimates, and the most by which one was too low. */
    double squared_error;
    double worst_shortfall;
    /* The score of the last hit at the latest look, and one past the last candidate that beat it.
     */
    float last_hit;
    size_t gains_end;
    /* The score of the last hit before the latest call, and how many rows have beaten it since. */
    float bar;
    size_t newcomers;
};

/* `runs` holds struct probed_run. It may be called again, with others. */
varve_status rerank_runs(struct reranker *reranker, const struct buffer *runs, varve_error *err);
