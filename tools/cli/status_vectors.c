#include "tools/cli/status_vectors.h"

#include "io/base/limits.h"
#include "io/base/printable.h"
#include "tools/cli/human.h"
#include "tools/input/text.h"

static void write_model(struct buffer *out, const struct json *model)
{
    uint64_t leaves = json_member_u64(model, "leaves");
    buffer_text(out, "model ");
    printable_append(out, json_member_text(model, "fingerprint"));
    buffer_printf(out, ": %s %s, %s, trained on %s", spell_number(leaves).text,
                  leaves == 1 ? "leaf" : "leaves",
                  spell_count(json_member_u64(model, "probes"), "probe").text,
                  spell_count(json_member_u64(model, "trained_on"), "vector").text);
}

static const struct json *find_options(const struct json *schema, struct bytes name)
{
    const struct json *field = first_within(schema, "fields");
    while (field && !bytes_equal(field->name, name))
        field = field->next;
    return field;
}

static void write_outlook(struct buffer *out, const struct json *options)
{
    uint64_t train_after = json_member_u64(options, "train_after");
    uint64_t fewest = GREATER(json_member_u64(options, "leaves"), FEWEST_TRAINING_VECTORS);
    buffer_text(out, "no model yet, so searches are exact");
    if (train_after > 0)
        buffer_printf(out, "; training is due at %s",
                      spell_count(GREATER(train_after, fewest), "live vector").text);
    else
        buffer_text(out, "; `varve train` makes one");
}

void write_model_line(struct buffer *out, const struct json *entry, const struct json *schema)
{
    const struct json *model = json_member(entry, "model");
    if (is_among(json_member_text(entry, "method"), "flat tq maxscore bmp"))
        return;
    write_style(out, STYLE_FAINT);
    buffer_text(out, "  ");
    if (model)
        write_model(out, model);
    else
        write_outlook(out, find_options(schema, json_member_text(entry, "field")));
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}
