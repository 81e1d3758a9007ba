#include "tools/cli/input_flags.h"

static enum fit stated_fit(const char *value, const char *first)
{
    if (!value)
        return FITS_NEITHER;
    return strcmp(value, first) == 0 ? FITS_FIRST : FITS_SECOND;
}

varve_status open_inputs(const struct command *command, const char *const *paths, size_t count,
                         struct inputs *inputs, varve_error *err)
{
    const char *format = command->values[OPTION_FORMAT];
    inputs->options = (struct input_options){
        .format = format ? format_named(bytes_of(format)) : FORMAT_UNKNOWN,
        .encoding = command->values[OPTION_ENCODING],
        .layout = {(uint8_t)command->numbers[OPTION_DELIMITER],
                   command->numbers[OPTION_HEADER_LINE]},
        .stated = {[NUMBERS] = stated_fit(command->values[OPTION_DECIMAL], "point"),
                   [DATES] = stated_fit(command->values[OPTION_DATE_ORDER], "dmy")},
    };
    return inputs_open(inputs, paths, count, err);
}
