#include "tools/infer/key.h"

#include "tools/input/text.h"

/* So many records with no repeat make it unlikely that a column such as author_id is another
 * table's key. */
#define CONVINCING_RECORDS 100

/* Better ones come first. */
enum rank {
    RANK_GENERATED,
    RANK_OWN_ID,
    RANK_NAMED_AFTER_FILE,
    RANK_FIRST_COLUMN,
    RANK_KEY_NAME,
    RANK_SOME_ID,
    RANK_UNFIT,
};

static enum rank rank_name(const struct census *census, const struct column *column)
{
    if (column->hints.kind == HINT_OWN_ID)
        return bytes_are(column->name, GENERATED_KEY) ? RANK_GENERATED : RANK_OWN_ID;
    if (is_named_after(column->name, census->spot.file))
        return RANK_NAMED_AFTER_FILE;
    if (column == COLUMNS(census)[0])
        return RANK_FIRST_COLUMN;
    if (column->hints.names_a_key)
        return RANK_KEY_NAME;
    return census->records >= CONVINCING_RECORDS ? RANK_SOME_ID : RANK_UNFIT;
}

/* Where nearly every record has an `id`, one that lacks it is a bad record. */
static bool is_complete(const struct census *census, const struct column *column)
{
    if (column->hints.kind == HINT_OWN_ID)
        return column->records * 2 > census->records;
    return column->records == census->records;
}

static enum rank rank_of(const struct census *census, const struct column *column)
{
    bool is_fit = column->may_be_key && !column_is_multi(column) && !column->has_objects &&
                  !column->has_unfit_key && is_complete(census, column);
    return is_fit ? rank_name(census, column) : RANK_UNFIT;
}

static varve_status find_named(const struct census *census, struct key_choice *choice,
                               varve_error *err)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        const struct column *column = COLUMNS(census)[i];
        if (bytes_are(column->name, census->key) || (column->may_be_key && !choice->column))
            choice->column = column;
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", QUOTED(column->name));
    }
    if (choice->column || strcmp(census->key, GENERATED_KEY) == 0)
        return VARVE_OK;
    struct bytes list = buffer_contents(&names);
    return fail(err, VARVE_INVALID, "--key names %s, which the input lacks; it has %.*s",
                QUOTED(bytes_of(census->key)), (int)list.size, (const char *)list.data);
}

varve_status choose_key(const struct census *census, struct key_choice *choice, varve_error *err)
{
    *choice = (struct key_choice){0};
    if (census->key)
        return find_named(census, choice, err);
    enum rank best = RANK_UNFIT;
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        const struct column *column = COLUMNS(census)[i];
        enum rank rank = rank_of(census, column);
        bool repeats = column->repeat.spot.file && rank != RANK_GENERATED;
        if (repeats && rank != RANK_UNFIT && !choice->repeating)
            choice->repeating = column;
        if (rank == RANK_UNFIT && column->hints.names_a_key && !column->parent)
            choice->unfit = column;
        if (!repeats && rank < best) {
            best = rank;
            choice->column = column;
        }
    }
    return VARVE_OK;
}
