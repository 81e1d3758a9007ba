/* metrics: an index that cannot be read is a sample and a message, not a failure, so that a scrape
 * still shows the others. */
#include "io/report/prometheus.h"
#include "tools/cli/print.h"
#include "tools/cli/survey.h"
#include "tools/cli/verbs.h"

varve_status run_metrics(struct command *command, varve_error *err)
{
    struct scope scope;
    SCOPED(survey) survey = {0};
    TRY(scope_find(&scope, command, err));
    survey_take(&survey, &scope);
    TRY(error_copy(err, &survey.error));

    SCOPED(buffer) reports = {0};
    EACH_SIGHTING (sighting, &survey) {
        struct index_report report = {sighting->name, sighting->status.root};
        BUFFER_PUSH(&reports, report);
        if (!report.status)
            print_message("varve: %s", sighting->error.message);
    }
    TRY(buffer_check(&reports, err));

    SCOPED(buffer) out = {0};
    const struct index_report *indexes = BUFFER_ITEMS(&reports, struct index_report);
    size_t count = BUFFER_COUNT(&reports, struct index_report);
    if (command_has(command, OPTION_JSON))
        prometheus_write_json(indexes, count, survey.daemon_is_up, &out);
    else
        prometheus_write(indexes, count, survey.daemon_is_up, &out);
    return print_buffer(&out, err);
}
