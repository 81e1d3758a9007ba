#include "libreader/view/head.h"

/* Other threads read the identity once it is known, so it is stored only once. */
static void learn_identity(struct directory *directory, const struct index_id *id)
{
    if (index_id_equal(&directory->id, &(struct index_id){0}))
        directory->id = *id;
}

varve_status head_scan_journal(struct directory *directory, const struct ring *ring,
                               struct mapping **journal, struct journal_scan *scan,
                               varve_error *err)
{
    TRY(journal_open_newest(directory, journal, err));
    TRY(journal_scan(*journal, scan, err));
    learn_identity(directory, &scan->last.index);
    uint64_t claimed = ring_claimed_head(ring, &directory->id);
    /* The ring is never synced, so after a power cut it may claim too little, or nothing. To remove
     * it is how a person accepts the loss. */
    if (!ring->was_absent)
        TRY(journal_check_successor(directory, scan, err));
    if (claimed <= scan->last.generation)
        return VARVE_OK;
    return fail(err, VARVE_CORRUPT,
                "%s: damaged: it ends at generation %" PRIu64 ", but generation %" PRIu64
                " was committed; restore the index, or remove its file \"%s\" to accept the loss",
                (*journal)->path, scan->last.generation, claimed, RING_FILE);
}

varve_status head_find(struct directory *directory, const struct ring *ring,
                       struct announcement *head, varve_error *err)
{
    if (ring_is_dropped(ring))
        return fail_dropped(err, directory);
    if (ring_read_head(ring, head)) {
        learn_identity(directory, &ring->file->index);
        return VARVE_OK;
    }
    AUTO(mapping) *journal = NULL;
    struct journal_scan scan;
    TRY(head_scan_journal(directory, ring, &journal, &scan, err));
    *head =
        (struct announcement){.generation = scan.last.generation, .manifest = scan.last.manifest};
    return VARVE_OK;
}

varve_status head_open_unpinned(struct directory *directory, struct view **view, varve_error *err)
{
    SCOPED(ring) ring = {0};
    TRY(ring_open(&ring, directory, err));
    for (;;) {
        struct ring_mark mark = ring_mark_of(&ring);
        struct announcement head;
        varve_status status = head_find(directory, &ring, &head, err);
        if (status == VARVE_OK)
            status = view_open(directory, head.generation, &head.manifest, NULL, view, err);
        bool has_moved = false;
        if (status == VARVE_CORRUPT)
            TRY(ring_check_moved(&ring, mark, directory, &has_moved, err));
        if (!has_moved)
            return status;
    }
}
