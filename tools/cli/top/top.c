/* top: a live view on a terminal; anywhere else, one frame after another. */
#include "io/base/clock.h"
#include "tools/cli/human.h"
#include "tools/cli/print.h"
#include "tools/cli/top/frame.h"
#include "tools/cli/top/live.h"
#include "tools/cli/top/screen.h"
#include "tools/cli/verbs.h"

static varve_status look_again(struct history *history, varve_error *err)
{
    SCOPED(survey) survey = {0};
    survey_take(&survey, &history->scope);
    return history_add(history, &survey, err);
}

static varve_status print_frame(const struct command *command, const struct history *history,
                                bool is_first, varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        write_frame_json(&out, history);
    } else {
        buffer_text(&out, is_first ? "" : "\n");
        write_frame(&out, history, (struct area){terminal_columns(STDOUT_FILENO), SIZE_MAX}, 0);
    }
    return print_buffer(&out, err);
}

/* Each frame ends an interval, so even the first has rates. */
static varve_status print_frames(const struct command *command, struct history *history,
                                 uint64_t interval_us, varve_error *err)
{
    uint64_t frames = command_has(command, OPTION_FRAMES) ? command->numbers[OPTION_FRAMES] : NEVER;
    for (uint64_t frame = 0; frame < frames; frame++) {
        struct timespec pause = timespec_of_us(interval_us);
        nanosleep(&pause, NULL);
        TRY(look_again(history, err));
        TRY(print_frame(command, history, frame == 0, err));
    }
    return VARVE_OK;
}

varve_status run_top(struct command *command, varve_error *err)
{
    SCOPED(history) history = {0};
    TRY(scope_find(&history.scope, command, err));
    TRY(look_again(&history, err));
    TRY(error_copy(err, &history.survey.error));

    uint64_t interval_us = command_has(command, OPTION_INTERVAL)
                               ? command->numbers[OPTION_INTERVAL] * US_PER_MS
                               : US_PER_SECOND;
    bool wants_frames = command_has(command, OPTION_JSON) || command_has(command, OPTION_FRAMES);
    if (wants_frames || !screen_is_possible())
        return print_frames(command, &history, interval_us, err);
    return show_live(&history, interval_us, err);
}
