install_data('settings/varved.conf', install_dir: get_option('sysconfdir') / 'varve')

daemon_args = ['-DVARVE_INTERFACES="@0@"'.format(interfaces_folder)]
if cc.has_header('sys/sdt.h', required: get_option('probes'))
  daemon_args += '-DVARVE_PROBES'
endif

daemon_dependencies = [compaction, ipc_write, request_json, dependency('libsystemd')]

# All of the daemon but its main function, so that the tests can run it too.
daemon = declare_dependency(
  link_with: static_library(
    'daemon',
    'commit/edit.c',
    'commit/encode.c',
    'commit/fields.c',
    'commit/journal.c',
    'commit/lifecycle.c',
    'commit/recovery.c',
    'commit/writer.c',
    'maintenance/background.c',
    'maintenance/encoding.c',
    'maintenance/evacuate.c',
    'maintenance/expiry.c',
    'maintenance/folds.c',
    'maintenance/job.c',
    'maintenance/purge.c',
    'maintenance/report.c',
    'maintenance/requested.c',
    'maintenance/retire.c',
    'maintenance/steering.c',
    'maintenance/training.c',
    'maintenance/vector_chores.c',
    'methods/indexes.c',
    'methods/jobs.c',
    'methods/methods.c',
    'methods/reading.c',
    'methods/rescue.c',
    'methods/search.c',
    'methods/service.c',
    'methods/status.c',
    'methods/transactions.c',
    'methods/watch.c',
    'observe/log.c',
    'observe/meters.c',
    'repair/repair.c',
    'repair/survey.c',
    'server/catalog.c',
    'server/connection.c',
    'server/listener.c',
    'server/peers.c',
    'server/server.c',
    'server/service.c',
    'server/supervisor.c',
    'server/turns.c',
    'settings/settings.c',
    'settings/sources.c',
    'staging/changes.c',
    'staging/commit.c',
    'staging/deletes.c',
    'staging/documents.c',
    'staging/group.c',
    'staging/outcome.c',
    'staging/relocation.c',
    'staging/row_edits.c',
    'staging/row_set.c',
    'staging/spill.c',
    'staging/stage.c',
    'staging/update.c',
    'staging/update_rebuild.c',
    'staging/update_record.c',
    'staging/version.c',
    c_args: daemon_args,
    dependencies: daemon_dependencies,
  ),
  dependencies: daemon_dependencies,
)

subdir('systemd')
