/* The public calls that pass over a whole index: verify and backup. */
#include "io/base/options.h"
#include "libreader/handle/state.h"
#include "libreader/inspect/backup.h"
#include "libreader/inspect/verify.h"

static void tell_problem(void *context, const varve_error *fault, const struct segment_state *state)
{
    const varve_verify_options *options = context;
    (void)state;
    if (options->problem)
        options->problem(options->context, fault->message);
}

static varve_status tell_verified(void *context, uint64_t done_bytes, uint64_t total_bytes,
                                  varve_error *err)
{
    const varve_verify_options *options = context;
    (void)err;
    if (options->progress)
        options->progress(options->context, done_bytes, total_bytes);
    return VARVE_OK;
}

varve_status varve_verify(const char *path, const varve_verify_options *given, varve_error *err)
{
    varve_verify_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    TRY(directory_open(&directory, AT_FDCWD, path, path, err));
    AUTO(reader_state) *state = NULL;
    AUTO(varve_snapshot) *snapshot = NULL;
    varve_error cause;
    varve_status status = reader_state_open(&directory, "verify", &state, &cause);
    if (status == VARVE_OK)
        status = reader_state_snapshot(state, &snapshot, &cause);
    if (status == VARVE_CORRUPT)
        tell_problem(&options, &cause, NULL);
    if (status != VARVE_OK)
        return error_copy(err, &cause);
    return verify_view(&(struct verification){.directory = &state->directory,
                                              .ring = reader_state_ring(state),
                                              .view = snapshot->view,
                                              .problem = tell_problem,
                                              .context = &options,
                                              .progress = {tell_verified, &options}},
                       err);
}

static varve_status tell_copied(void *context, uint64_t done_bytes, uint64_t total_bytes,
                                varve_error *err)
{
    const varve_backup_options *options = context;
    if (options->progress)
        options->progress(options->context, done_bytes, total_bytes);
    if (options->is_cancelled && options->is_cancelled(options->context))
        return fail(err, VARVE_CANCELLED, "the backup was cancelled, and nothing of it is left");
    return VARVE_OK;
}

varve_status varve_snapshot_backup(varve_snapshot *snapshot, const char *destination,
                                   const varve_backup_options *given, varve_error *err)
{
    varve_backup_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(snapshot_check(snapshot, err));
    return backup_view(&snapshot->state->directory, snapshot->view, destination, &posix_file_ops,
                       &(struct pass_progress){tell_copied, &options}, err);
}
