#include "libreader/inspect/disk_use.h"

#include <limits.h>
#include <stdio.h>

#include "io/json/write.h"
#include "libreader/view/vectors.h"

enum cause {
    CAUSE_LIVE,
    CAUSE_DEAD,
    CAUSE_JOURNAL,
    CAUSE_PINNED,
    CAUSE_IN_PROGRESS,
    CAUSE_SET_ASIDE,
    CAUSE_OTHER,
    CAUSE_COUNT,
};

static const char *const cause_names[CAUSE_COUNT] = {
    [CAUSE_LIVE] = "live_bytes",
    [CAUSE_DEAD] = "dead_bytes",
    [CAUSE_JOURNAL] = "journal_bytes",
    [CAUSE_PINNED] = "pinned_bytes",
    [CAUSE_IN_PROGRESS] = "in_progress_bytes",
    [CAUSE_SET_ASIDE] = "set_aside_bytes",
    [CAUSE_OTHER] = "other_bytes",
};

static enum cause cause_of(const char *name, const struct buffer *named,
                           const struct buffer *pinned)
{
    struct file_id file;
    if (file_name_is_set_aside(name))
        return CAUSE_SET_ASIDE;
    if (!file_name_parse(name, &file))
        return strcmp(name, NEW_JOURNAL_FILE) == 0 ? CAUSE_IN_PROGRESS : CAUSE_OTHER;
    if (files_contain(named, file.number))
        return file.kind == FILE_JOURNAL ? CAUSE_JOURNAL : CAUSE_LIVE;
    return !pinned || files_contain(pinned, file.number) ? CAUSE_PINNED : CAUSE_IN_PROGRESS;
}

/* Until it is retired, a file that a repair has set aside has two names. */
static bool has_second_name(const struct directory *directory, const char *name)
{
    char second[NAME_MAX + sizeof SET_ASIDE_SUFFIX];
    snprintf(second, sizeof second, "%s" SET_ASIDE_SUFFIX, name);
    return directory_has(directory, second);
}

/* A file may take less space than its length, or have been retired since the view was opened. */
static void move_bytes(uint64_t *bytes, enum cause from, enum cause to, uint64_t count)
{
    count = LESSER(count, bytes[from]);
    bytes[from] -= count;
    bytes[to] += count;
}

static void claim_from_journal(const struct artifact *artifact, void *bytes)
{
    if (artifact->mapping->file.kind == FILE_JOURNAL)
        move_bytes(bytes, CAUSE_JOURNAL, CAUSE_LIVE, artifact->ref.size);
}

/* Rows are taken to be of one size. */
static uint64_t dead_bytes_of(const struct segment_state *state)
{
    double share = (double)state->entry.deleted_rows / (double)state->entry.rows;
    uint64_t hidden = segment_state_hidden_bytes(state);
    return hidden + (uint64_t)(share * (double)(state->segment->artifact.ref.size - hidden));
}

varve_status disk_use_write_json(const struct directory *directory, const struct view *view,
                                 const struct buffer *pinned, struct buffer *out, varve_error *err)
{
    SCOPED(buffer) names = {0};
    SCOPED(buffer) named = {0};
    TRY(directory_names(directory->fd, directory->path, &names, err));
    view_add_files(view, &named);
    uint64_t bytes[CAUSE_COUNT] = {0};
    EACH_NAME (name, &names)
        if (!has_second_name(directory, name))
            bytes[cause_of(name, &named, pinned)] += directory_file_bytes(directory, name);
    for (uint32_t i = 0; i < view->segment_count; i++) {
        segment_state_each_artifact(view->segments[i], claim_from_journal, bytes);
        move_bytes(bytes, CAUSE_LIVE, CAUSE_DEAD, dead_bytes_of(view->segments[i]));
    }

    uint64_t total = 0;
    buffer_text(out, ",\"disk\":{");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        json_write_number_member(out, cause_names[cause], bytes[cause]);
        total += bytes[cause];
    }
    buffer_u8(out, '}');
    json_write_number_member(out, "disk_bytes", total);
    return buffer_check(&named, err);
}
