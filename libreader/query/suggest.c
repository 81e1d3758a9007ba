#include "libreader/query/suggest.h"

#include <stdio.h>

#include "io/analysis/analyzer.h"
#include "io/analysis/speller.h"

#define CHARACTERS_FOR_EACH_TYPO 3

const struct field *nearest_field(const struct schema *schema, struct bytes name)
{
    SCOPED(analyzer) analyzer = {0};
    struct speller speller;
    struct bytes folded;
    if (analyzer_fold(&analyzer, name, &folded, NULL) != VARVE_OK ||
        !speller_start(&speller, folded))
        return NULL;
    const struct field *nearest = NULL;
    unsigned fewest = LESSER(speller.length / CHARACTERS_FOR_EACH_TYPO, MAX_TYPOS) + 1;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (analyzer_fold(&analyzer, field->name, &folded, NULL) != VARVE_OK)
            break;
        unsigned typos = speller_compare(&speller, folded);
        nearest = typos < fewest ? field : nearest;
        fewest = LESSER(fewest, typos);
    }
    return nearest;
}

struct suggestion suggest_field(const struct schema *schema, struct bytes name)
{
    struct suggestion suggestion = {"; a member that it does not name is stored, but not indexed"};
    const struct field *field = nearest_field(schema, name);
    if (field)
        snprintf(suggestion.text, sizeof suggestion.text, "; did you mean %s?",
                 QUOTED(field->name));
    return suggestion;
}
