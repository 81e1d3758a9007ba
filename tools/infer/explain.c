#include "tools/infer/explain.h"

#include <inttypes.h>

#include "tools/cli/human.h"
#include "tools/cli/print.h"
#include "tools/input/dates.h"

#define MOST_LIST_BYTES 72
#define ROLE_BIT(role) (1U << ROLE_##role)

static const struct group {
    const char *label;
    unsigned roles;
} groups[] = {
    {"searched", ROLE_BIT(PROSE) | ROLE_BIT(LABEL)},
    {"keywords", ROLE_BIT(KEYWORD)},
    {"numbers", ROLE_BIT(I64) | ROLE_BIT(U64) | ROLE_BIT(F64)},
    {"dates", ROLE_BIT(DATE)},
    {"booleans", ROLE_BIT(BOOL)},
    {"vectors", ROLE_BIT(DENSE) | ROLE_BIT(SPARSE)},
    {"only stored", ROLE_BIT(JSON) | ROLE_BIT(UNINDEXED)},
};

static void print_row(const char *label, struct bytes text)
{
    print_message("  %-12s %.*s", label, (int)text.size, (const char *)text.data);
}

static void explain_group(const struct inference *inference, const struct group *group)
{
    SCOPED(buffer) list = {0};
    size_t unlisted = 0;
    for (size_t i = 0; i < COLUMN_COUNT(&inference->census); i++) {
        const struct column *column = COLUMNS(&inference->census)[i];
        if (!(group->roles & 1U << inference->roles[i]))
            continue;
        if (list.size > 0 && (unlisted > 0 || list.size + column->name.size > MOST_LIST_BYTES)) {
            unlisted++;
            continue;
        }
        buffer_text(&list, list.size > 0 ? ", " : "");
        buffer_bytes(&list, column->name);
        buffer_text(&list, column == inference->boosted ? " (boosted)" : "");
        buffer_text(&list, is_stemmed(column, inference->roles[i]) ? " (English)" : "");
        buffer_text(&list, inference->roles[i] == ROLE_SPARSE ? " (sparse)" : "");
        if (inference->roles[i] == ROLE_DENSE)
            buffer_printf(&list, " (%" PRIu32 ", %s)", column->vector.dim, metric_of(column));
    }
    if (unlisted > 0)
        buffer_printf(&list, " and %zu more", unlisted);
    if (list.size > 0)
        print_row(group->label, buffer_contents(&list));
}

void explain_fields(const struct inference *inference, const char *index)
{
    const struct column *key = inference->key.column;
    print_message("varve: inferred a schema from %s; `varve schema %s` shows it",
                  spell_count(inference->census.records, "record").text, index);
    print_row("key", key ? key->name : bytes_of(GENERATED_KEY " (generated)"));
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        explain_group(inference, &groups[i]);
}

static void explain_repeat(const struct column *column, const char *outcome)
{
    const struct example *repeat = &column->repeat;
    print_message("varve: %s:%" PRIu64 ": column %s repeats %s, so %s", repeat->spot.file,
                  repeat->spot.line, QUOTED(column->name), QUOTED(example_text(repeat)), outcome);
}

static void explain_key(const struct key_choice *key)
{
    if (key->column && key->column->repeat.spot.file)
        explain_repeat(key->column, "later records replace earlier ones with the same key");
    if (key->repeating && (!key->column || key->repeating->hints.kind == HINT_OWN_ID))
        explain_repeat(key->repeating, "it is not the key");
    if (key->column)
        return;
    if (key->unfit)
        print_message("varve: column %s is not the key, which needs one string, or one integer in "
                      "plain digits, in each record",
                      QUOTED(key->unfit->name));
    print_message(
        "varve: each record's key is generated from its position and content (--key FIELD "
        "names one).");
    print_message("  A second load of the same input adds nothing, but an edited or moved record");
    print_message("  is added beside its old version, unless you give --prune.");
}

/* The value that keeps a column of numbers or dates from being one, or NULL. */
static const struct example *find_spoiler(const struct column *column, const char **kind)
{
    uint64_t filled = column->values - column->markers;
    bool is_dated = column->dates > 0 && column->dates * 2 >= filled;
    bool is_numeric = column->numbers > 0 && column->numbers * 2 >= filled && !is_code(column);
    const struct example *spoiler = is_numeric ? &column->not_number : &column->not_date;
    *kind = is_numeric ? "numbers" : "dates";
    if (is_numeric && !spoiler->spot.file)
        spoiler = &column->odd_number;
    if (!spoiler->spot.file)
        return NULL;
    if (is_numeric || is_dated)
        return spoiler;
    *kind = "dates, whose year needs four digits";
    return has_short_year(example_text(spoiler)) ? spoiler : NULL;
}

/* False if there is nothing to say. */
static bool write_vector_surprise(struct buffer *note, const struct column *column, enum role role)
{
    const struct vector_shape *shape = &column->vector;
    const struct spot *spoiler = role != ROLE_NONE ? vector_shape_spoiler(shape) : NULL;
    if (spoiler)
        buffer_printf(note,
                      "%s:%" PRIu64 ": column %s has no vector of %" PRIu32
                      " numbers here, as it has at %s:%" PRIu64 ", so --near cannot search it",
                      spoiler->file, spoiler->line, QUOTED(column->name), shape->dim,
                      shape->first.file, shape->first.line);
    else if (role == ROLE_DENSE && shape->zeros.file)
        buffer_printf(note,
                      "%s:%" PRIu64 ": column %s has a vector of zeros, which has no cosine, so "
                      "its metric is l2",
                      shape->zeros.file, shape->zeros.line, QUOTED(column->name));
    return note->size > 0;
}

/* False if there is nothing to say. */
static bool write_sparse_surprise(struct buffer *note, const struct column *column, enum role role)
{
    const struct sparse_shape *shape = &column->sparse;
    if (role == ROLE_SPARSE || shape->dimension_count == 0 || lies_in_shapeless(column))
        return false;
    if (!shape->misfit.file)
        buffer_printf(note,
                      "column %s has too few numbered members to be taken for sparse vectors; if "
                      "it holds them, create the index with a schema that gives it "
                      "{\"type\":\"sparse\"}",
                      QUOTED(column->name));
    else if (sparse_shape_is_meant(shape, column->name))
        buffer_printf(note,
                      "%s:%" PRIu64 ": column %s has no sparse vector here, with weights from 0 to "
                      "%d, as it has elsewhere, so --near cannot search it",
                      shape->misfit.file, shape->misfit.line, QUOTED(column->name),
                      LARGEST_LIKELY_WEIGHT);
    return note->size > 0;
}

/* Leaves `note` empty if there is nothing to say. */
static void write_surprise(struct buffer *note, const struct column *column, enum role role)
{
    if (write_vector_surprise(note, column, role) || write_sparse_surprise(note, column, role))
        return;
    const char *kind = NULL;
    const struct example *spoiler = role_is_string(role) ? find_spoiler(column, &kind) : NULL;
    if (spoiler)
        buffer_printf(note, "%s:%" PRIu64 ": column %s has %s, so it holds strings and not %s",
                      spoiler->spot.file, spoiler->spot.line, QUOTED(column->name),
                      QUOTED(example_text(spoiler)), kind);
    else if (role_is_string(role) && column->has_json_numbers && !is_code(column))
        buffer_printf(note,
                      "column %s has numbers among its strings; they stay numbers, and are indexed "
                      "as they are spelt",
                      QUOTED(column->name));
    else if (role == ROLE_JSON && column->has_objects && column->values > 0)
        buffer_printf(note, "column %s has both objects and plain values, so it is only stored",
                      QUOTED(column->name));
}

/* Such as an API's reply, {"data":[...]}. */
static void explain_wrapper(const struct census *census)
{
    for (size_t i = 0; census->records == 1 && i < COLUMN_COUNT(census); i++) {
        const struct column *column = COLUMNS(census)[i];
        if (column->parent || !column_is_multi(column) || !column->has_objects)
            continue;
        print_message("varve: the input is one record; if the records are those in %s, pipe it "
                      "through jq '.[%s]'",
                      QUOTED(column->name), QUOTED(column->name));
        return;
    }
}

void explain_surprises(const struct inference *inference, size_t most)
{
    const struct census *census = &inference->census;
    explain_key(&inference->key);
    if (!inference->key.column)
        explain_wrapper(census);
    size_t count = 0;
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        SCOPED(buffer) note = {0};
        write_surprise(&note, COLUMNS(census)[i], inference->roles[i]);
        if (note.size > 0 && ++count <= most)
            print_message("varve: %.*s", (int)note.size, (const char *)note.data);
    }
    if (count > most)
        print_message("varve: ... and %zu more such columns; `varve infer` lists them all",
                      count - most);
}
