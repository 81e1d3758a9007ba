/* A journal's records, and how to find the last good one: docs/format/journal.md. */
#pragma once

#include "io/format/envelope/artifact.h"

#define RECORD_MAGIC "VARVEREC"
/* A torn write cannot touch an earlier record, since they share no block. */
#define RECORD_ALIGNMENT (4 * KIB)

enum record_kind {
    RECORD_COMMIT = 1,
    /* Says that the record before it was synced. It repeats that record's manifest. */
    RECORD_SEAL,
};

struct record_header {
    char magic[8];
    uint32_t version;
    uint32_t kind;
    /* Of everything after it, padding included. */
    uint64_t checksum;
    struct index_id index;
    uint64_t journal;
    uint64_t offset;
    uint64_t size;
    uint64_t generation;
    struct artifact_ref manifest;
};

_Static_assert(sizeof(struct record_header) == 104, "stored layout");

uint64_t record_checksum(struct bytes record);

/* Pads a record that begins with room for its header, and fills that in. */
varve_status record_finish(struct buffer *record, struct record_header header, varve_error *err);

/* The record that says that `last` was synced, and is to follow it. */
varve_status seal_encode(const struct record_header *last, struct buffer *record, varve_error *err);

struct journal_scan {
    struct record_header last;
    /* Where the last good record ends. */
    uint64_t end;
    /* Whether only zeros follow it. */
    bool clean_tail;
};

/* A torn tail is normal. No good record, or a bad one before a good one, is VARVE_CORRUPT. */
varve_status journal_scan(const struct mapping *journal, struct journal_scan *scan,
                          varve_error *err);

/* Follows the records from the start until they reach `end`, and gives the one that does. */
varve_status journal_follow_to(const struct mapping *journal, uint64_t end,
                               struct record_header *last, varve_error *err);

/* The last good record, whatever lies before it. False if there is none. */
bool journal_find_last_good(const struct mapping *journal, struct record_header *last);

/* Maps the journal with the highest number. */
varve_status journal_open_newest(const struct directory *directory, struct mapping **journal,
                                 varve_error *err);
