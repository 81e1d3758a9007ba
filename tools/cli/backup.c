/* backup: this process pins a generation and copies it, so it needs no daemon and no right to
 * write. */
#include <inttypes.h>
#include <signal.h>

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/meter.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

static bool is_interrupted(void *context)
{
    (void)context;
    return interruption != 0;
}

/* The unfinished copy is removed first; a second signal does not wait for that. */
static void defer_interruptions(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_interruption,
                               .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], SIG_IGN) != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

static varve_status print_copied(const struct command *command, const varve_snapshot *snapshot,
                                 varve_error *err)
{
    uint64_t generation = varve_snapshot_generation(snapshot);
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_printf(&out, "{\"generation\":%" PRIu64 "}\n", generation);
    } else {
        buffer_printf(&out, "copied generation %" PRIu64 ", with %s, to ", generation,
                      spell_count(varve_snapshot_live_rows(snapshot), "live row").text);
        printable_append(&out, bytes_of(command->operands[0]));
        buffer_u8(&out, '\n');
    }
    return print_buffer(&out, err);
}

varve_status check_backup(const struct command *command, varve_error *err)
{
    return command->operand_count == 1 ? VARVE_OK
                                       : fail(err, VARVE_INVALID, "backup needs one DEST");
}

varve_status run_backup(struct command *command, varve_error *err)
{
    varve_backup_options options = {
        .size = sizeof options, .progress = meter_callback, .is_cancelled = is_interrupted};
    AUTO(varve_snapshot) *snapshot = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    defer_interruptions();
    meter_start("copying", METER_BYTES);
    varve_status status = varve_snapshot_backup(snapshot, command->operands[0], &options, err);
    meter_erase();
    if (status == VARVE_CANCELLED)
        raise(interruption);
    TRY(status);
    return print_copied(command, snapshot, err);
}
