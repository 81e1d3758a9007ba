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
    /* Ends a journal once the next is durable. It repeats that one's first manifest. */
    RECORD_HANDOVER,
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

/* The record that follows `last`, and says that `first` has begun another journal. */
varve_status handover_encode(const struct record_header *last, const struct record_header *first,
                             struct buffer *record, varve_error *err);

struct journal_scan {
    /* The last commit or seal. */
    struct record_header last;
    /* The journal that a handover names; 0 if there is none. */
    uint64_t successor;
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

/* The last good commit or seal, whatever lies before it. False if there is none. */
bool journal_find_last_good(const struct mapping *journal, struct record_header *last);

/* Maps the journal with the highest number. */
varve_status journal_open_newest(const struct directory *directory, struct mapping **journal,
                                 varve_error *err);

/* VARVE_CORRUPT if the scan found a handover, and there is no journal so new. */
varve_status journal_check_successor(const struct directory *directory,
                                     const struct journal_scan *scan, varve_error *err);
