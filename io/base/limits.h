/* The limits that a user can meet. docs/limits.md lists them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* A limit that is a plain number, as a string for a message. */
#define SPELLING_OF(limit) SPELLING_OF_TOKEN(limit)
#define SPELLING_OF_TOKEN(token) #token

/* Documents */
#define MAX_KEY_BYTES 65536
#define MAX_DOCUMENT_BYTES (200 * MIB)
#define MAX_DOCUMENT_DEPTH 128
#define MAX_DOCUMENT_VALUES (8 * MIB)
#define MAX_FIELD_VALUES 1000000
#define MAX_UPDATE_MEMBERS 1024
#define MAX_TERM_BYTES 255

/* Schemas and indexes */
#define MAX_FIELDS 1024
#define MAX_FIELD_NAME_BYTES 255
#define MAX_INDEX_NAME_BYTES 200
#define MAX_SEGMENT_ROWS (UINT32_C(1) << 29)
#define MAX_SEGMENTS_BEFORE_WAIT 96
#define MAX_MASK_OVERLAYS 64
#define MOST_MAX_OVERLAYS 1024
/* How far past its max_overlays a column may get before commits wait for the fold. */
#define MAX_EXTRA_OVERLAYS 16
#define MAX_STAGED_UPDATE_BYTES (2 * GIB)
#define LEAST_BUDGET_MB 1
#define MAX_CHECKPOINTS 256
#define MAX_CHECKPOINT_NAME_BYTES 128

/* Vectors */
#define MAX_VECTOR_DIM 16384
#define MAX_MODEL_LEAVES 65536
#define FEWEST_TRAINING_VECTORS 32
#define MAX_SEGMENT_VECTORS INT32_MAX
/* Of all the segments that one `near` searches, dead rows included. */
#define MAX_NEAR_ROWS UINT32_MAX
#define MAX_SPARSE_DIMENSIONS 65536
#define MAX_SPARSE_QUERY_DIMENSIONS 4096
/* So that no dot product overflows a float. */
#define MAX_SPARSE_WEIGHT 1e15

/* Queries */
#define MAX_QUERY_BYTES (64 * KIB)
/* A word or a prefix counts once for each field that it reaches. */
#define MAX_QUERY_TERMS 16384
#define MAX_QUERY_PREFIXES 1024
#define MAX_QUERY_DEPTH 64
#define MAX_FILTER_VALUES 1000000
#define MAX_SORT_FIELDS 16
#define MAX_SUMMARY_FIELDS 256
#define MAX_HIT_CHUNKS 100
#define MAX_TYPOS 2
#define MAX_TYPO_WORD_CHARACTERS 40
#define MAX_TYPO_WORDS 16
#define MAX_HIT_HIGHLIGHTS 20
#define MAX_HIGHLIGHT_RANGES 100
#define MAX_HIGHLIGHTED_BYTES MIB
#define MAX_PHRASE_SLOP 1000
#define MAX_BOOST 1e6
#define MAX_NEARS 16
#define MAX_FUSION_CANDIDATES 10000

/* The socket */
#define MAX_MESSAGE_BYTES (MAX_DOCUMENT_BYTES + 8 * MIB)
#define MAX_CONNECTIONS 1024
/* Those of search.sock are counted apart, so that they cannot keep a writer out. */
#define MAX_SEARCH_CONNECTIONS 512
#define MAX_SEARCH_MESSAGE_BYTES MIB
/* Of all the large calls from search.sock that are being served. */
#define MAX_SEARCH_CALLS_BYTES (8 * MIB)
/* Offset and limit together; also the most keys of one Get, and values of one facet. */
#define MAX_SOCKET_HITS 10000
#define MAX_SOCKET_HITS_BYTES (64 * MIB)
/* Of all the large replies that clients of search.sock have yet to read. */
#define MAX_UNREAD_REPLY_BYTES (512 * MIB)
#define MAX_SETTINGS_FILE_BYTES MIB
#define MAX_CALL_OPERATIONS 100000
#define MAX_LISTED_REJECTIONS 1000
#define MAX_IDLE_TRANSACTION_SECONDS 300

/* Readers */
#define MAX_READER_SLOTS 1024
