#include "daemon/methods/reading.h"

#include "ipc/pins/holder.h"
#include "libreader/view/head.h"

static varve_status open_directory(struct reading *reading, struct connection *connection,
                                   varve_error *err)
{
    const struct volume *root = &connection->catalog->root;
    TRY(call_get_index(connection, &reading->index, err));
    const char *name = index_name(reading->index);
    TRY(index_refuse_link(root, name, err));
    return directory_open(&reading->directory, root->directory.fd, name,
                          index_path_of(root, name).text, err);
}

/* The ring names a generation a moment before the writer takes it for its head. A client that has
 * heard of it must not then be answered from the one before. */
static struct view *newest_announced(struct writer *writer)
{
    struct announcement announced;
    uint64_t generation = ring_read_head(&writer->ring, &announced) ? announced.generation : 0;
    LOCKED(&writer->state_lock);
    /* A ring that is further ahead has been overwritten from outside, and nothing will follow. */
    while (writer->head->generation + 1 == generation && !writer->stopping)
        pthread_cond_wait(&writer->state_changed, &writer->state_lock);
    writer->upkeep.demand.served_generation = writer->head->generation;
    return view_ref(writer->head);
}

/* A file that was cut short since it was mapped would kill the daemon at the first touch. */
static bool is_safe_to_read(const struct reading *reading, struct connection *connection)
{
    uint64_t now_us = monotonic_us();
    if (reading->index == connection->inspected_index && now_us < connection->inspected_until_us)
        return true;
    bool is_safe = view_is_in_place(reading->view, &reading->directory);
    connection->inspected_index = is_safe ? reading->index : NULL;
    connection->inspected_until_us = now_us + INSPECT_EVERY_US;
    return is_safe;
}

varve_status reading_open(struct reading *reading, struct connection *connection, varve_error *err)
{
    TRY(open_directory(reading, connection, err));
    struct writer *writer = index_use_to_read(reading->index);
    if (writer) {
        reading->view = newest_announced(writer);
        index_end_use(reading->index);
    }
    if (reading->view && is_safe_to_read(reading, connection)) {
        reading->directory.id = artifact_index(&reading->view->manifest);
        return VARVE_OK;
    }
    /* An index that another daemon has, or that cannot be written, can still be read. */
    view_unref(TAKE(reading->view));
    return head_open_unpinned(&reading->directory, &reading->view, err);
}

/* As any reader does, it pins and then checks that the generation is still the head. */
varve_status reading_open_long(struct reading *reading, struct connection *connection,
                               const char *name, varve_error *err)
{
    struct directory *directory = &reading->directory;
    TRY(open_directory(reading, connection, err));
    TRY(ring_open(&reading->ring, directory, err));
    for (;;) {
        struct ring_mark mark = ring_mark_of(&reading->ring);
        struct announcement head;
        varve_status status = head_find(directory, &reading->ring, &head, err);
        if (status == VARVE_OK)
            reading->pin = pin_without_mapping(directory, name, head.generation, &head.manifest);
        bool has_moved = false;
        TRY(ring_check_moved(&reading->ring, mark, directory, &has_moved, err));
        if (!has_moved) {
            TRY(status);
            return reading->pin < 0 ? head_open_unpinned(directory, &reading->view, err)
                                    : view_open(directory, head.generation, &head.manifest, NULL,
                                                &reading->view, err);
        }
        close_descriptor(&reading->pin);
    }
}

void reading_clear(struct reading *reading)
{
    view_unref(TAKE(reading->view));
    close_descriptor(&reading->pin);
    ring_clear(&reading->ring);
    directory_clear(&reading->directory);
    if (reading->index)
        index_put(TAKE(reading->index));
}
