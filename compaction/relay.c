#include "compaction/relay.h"

#include <stdlib.h>

#include "io/base/cleanup.h"

static void piece_free(struct relay_piece *piece)
{
    buffer_clear(&piece->bytes);
    free(piece);
}

DEFINE_AUTO(relay_piece, piece_free)

static varve_status fail_closed(varve_error *err)
{
    return fail(err, VARVE_CANCELLED, "the other thread of the rewrite has failed");
}

static varve_status send_piece(struct relay *relay, bool ends_section, varve_error *err)
{
    struct buffer *bytes = &relay->sink.buffer;
    TRY(buffer_check(bytes, err));
    LOCKED(&relay->lock);
    while (relay->held_bytes > relay->room_bytes && !relay->is_closed)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (relay->is_closed)
        return fail_closed(err);
    struct relay_piece *piece = malloc(sizeof *piece);
    if (!piece)
        return fail_memory(err);
    *piece = (struct relay_piece){*bytes, ends_section, NULL};
    *(relay->oldest ? &relay->newest->next : &relay->oldest) = piece;
    relay->newest = piece;
    relay->held_bytes += bytes->capacity;
    relay->sink.drained += bytes->size;
    *bytes = (struct buffer){0};
    pthread_cond_signal(&relay->changed);
    return VARVE_OK;
}

static varve_status drain(struct sink *sink, varve_error *err)
{
    TRY(send_piece((struct relay *)sink, false, err));
    /* A little more than a piece, so that it seldom has to grow. */
    return buffer_reserve(&sink->buffer, RELAY_PIECE_BYTES + RELAY_PIECE_BYTES / 4)
               ? VARVE_OK
               : fail_memory(err);
}

void relay_start(struct relay *relay)
{
    *relay = (struct relay){
        .sink = {.drain = drain, .drain_at = RELAY_PIECE_BYTES},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,

    };
}

varve_status relay_end_section(struct relay *relay, varve_error *err)
{
    return send_piece(relay, true, err);
}

/* NULL once the relay is closed. */
static struct relay_piece *receive_piece(struct relay *relay)
{
    LOCKED(&relay->lock);
    while (!relay->oldest && !relay->is_closed)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (relay->is_closed)
        return NULL;
    struct relay_piece *piece = relay->oldest;
    relay->oldest = piece->next;
    relay->held_bytes -= piece->bytes.capacity;
    pthread_cond_signal(&relay->changed);
    return piece;
}

varve_status relay_take_section(struct relay *relay, struct sink *out, varve_error *err)
{
    for (;;) {
        AUTO(relay_piece) *piece = receive_piece(relay);
        if (!piece)
            return fail_closed(err);
        TRY(sink_write_buffer(out, &piece->bytes, err));
        if (piece->ends_section)
            return VARVE_OK;
    }
}

void relay_close(struct relay *relay)
{
    LOCKED(&relay->lock);
    relay->is_closed = true;
    pthread_cond_broadcast(&relay->changed);
}

void relay_clear(struct relay *relay)
{
    while (relay->oldest) {
        struct relay_piece *piece = relay->oldest;
        relay->oldest = piece->next;
        piece_free(piece);
    }
    sink_clear(&relay->sink);
}
