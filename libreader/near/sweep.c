/* The scan is bound by memory, which one core reads half as fast again from several places at once.
 * So several runs take turns with a piece each, and the next pieces are fetched a line of each at a
 * time. */
#include "libreader/near/sweep.h"

#define STREAMS 8
#define PIECE_BYTES 2048
#define MOST_PIECE_ENTRIES 256

struct slice {
    /* NULL once the stream has ended. */
    const struct probed_run *of;
    uint32_t start;
    struct run run;
};

struct sweep {
    const struct scan_table *table;
    struct shortlist *candidates;
    const struct probed_run *next_run;
    const struct probed_run *end;
    uint32_t piece_entries;
    uint32_t piece_lines;
};

static struct slice piece_after(struct sweep *sweep, const struct slice *last)
{
    struct slice piece = {last->of, last->start + last->run.count, {0}};
    if (!piece.of || piece.start == piece.of->run.count)
        piece = (struct slice){sweep->next_run < sweep->end ? sweep->next_run++ : NULL, 0, {0}};
    if (piece.of)
        piece.run = run_part(piece.of->run, piece.start, sweep->piece_entries);
    return piece;
}

/* One turn's share of the lines of all the pieces. */
static void fetch_share(const struct sweep *sweep, const struct slice *pieces, uint32_t turn)
{
    size_t end = (size_t)sweep->piece_lines * (turn + 1) / STREAMS;
    for (size_t line = (size_t)sweep->piece_lines * turn / STREAMS; line < end; line++) {
        for (size_t i = 0; i < STREAMS; i++) {
            size_t last = run_bytes(pieces[i].run).size;

            prefetch_past(pieces[i].run.data, LESSER(line * CACHE_LINE_BYTES, last));
        }
    }
}

static varve_status scan_piece(const struct sweep *sweep, const struct slice *piece,
                               varve_error *err)
{
    const struct near_part *part = piece->of->part;
    uint32_t rows[MOST_PIECE_ENTRIES];
    float estimates[MOST_PIECE_ENTRIES];
    struct run_scan scan = {piece->run.data, piece->run.count, piece->of->base,
                            sweep->candidates->floor};
    uint32_t count = vector_kernels->scan(sweep->table, &scan, rows, estimates);
    for (uint32_t i = 0; i < count; i++) {
        if (rows[i] >= part->vectors->rows)
            return fail_section(err, part->codes);
        if (!part->allowed || bitmap_get(part->allowed, rows[i]))
            shortlist_offer(sweep->candidates, estimates[i], part->first_label + rows[i]);
    }
    return VARVE_OK;
}

varve_status sweep_runs(const struct buffer *runs, const struct scan_table *table,
                        const struct deadline *deadline, struct shortlist *candidates,
                        varve_error *err)
{
    if (runs->size == 0)
        return VARVE_OK;
    const struct probed_run *first = BUFFER_ITEMS(runs, struct probed_run);
    size_t block_bytes = sizeof(uint32_t) * BLOCK_ENTRIES * first->run.entry_words;
    size_t blocks = LESSER(divide_up(PIECE_BYTES, block_bytes), MOST_PIECE_ENTRIES / BLOCK_ENTRIES);
    struct sweep sweep = {table,
                          candidates,
                          first,
                          first + BUFFER_COUNT(runs, struct probed_run),
                          (uint32_t)(blocks * BLOCK_ENTRIES),
                          (uint32_t)(blocks * block_bytes / CACHE_LINE_BYTES + 1)};
    struct slice pieces[2][STREAMS] = {0};
    for (unsigned round = 0, left = 1; left > 0; round++) {
        const struct slice *present = pieces[round % 2];
        struct slice *coming = pieces[(round + 1) % 2];
        left = 0;
        for (size_t i = 0; i < STREAMS; i++) {
            coming[i] = piece_after(&sweep, &present[i]);
            left += coming[i].of != NULL;
        }
        for (uint32_t turn = 0; turn < STREAMS; turn++) {
            fetch_share(&sweep, coming, turn);
            if (present[turn].of)
                TRY(scan_piece(&sweep, &present[turn], err));
        }
        TRY(deadline_check(deadline, err));
    }
    return VARVE_OK;
}
