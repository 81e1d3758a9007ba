/* Carries what one thread builds to the thread that writes the output. The builder waits while too
 * much is on its way, so the memory is bounded however large its sections are. */
#pragma once

#include <pthread.h>

#include "io/base/limits.h"
#include "io/format/envelope/sink.h"

#define RELAY_PIECE_BYTES (256 * KIB)
/* Beyond its room: the pieces being built, let in last, and being written. Each may grow to twice
 * its size. */
#define RELAY_SLACK_BYTES (12 * RELAY_PIECE_BYTES)

struct relay_piece {
    struct buffer bytes;
    bool ends_section;
    struct relay_piece *next;
};

struct relay {
    /* The builder's. */
    struct sink sink;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct relay_piece *oldest;
    struct relay_piece *newest;
    uint64_t held_bytes;
    uint64_t room_bytes;
    bool is_closed;
};

/* The caller then sets `room_bytes`. */
void relay_start(struct relay *relay);
/* The builder calls it after each section. */
varve_status relay_end_section(struct relay *relay, varve_error *err);
/* Copies the next section to `out`, as it comes. */
varve_status relay_take_section(struct relay *relay, struct sink *out, varve_error *err);
/* Either side calls it when it fails. The other then gets VARVE_CANCELLED. */
void relay_close(struct relay *relay);
void relay_clear(struct relay *relay);
