engine_support = declare_dependency(
  link_with: static_library(
    'test-support',
    'support/cloud.c',
    'support/cloud_search.c',
    'support/disk.c',
    'support/fixture.c',
    'support/history.c',
    'support/ledger.c',
    'support/ledger_check.c',
    'support/model.c',
    'support/sparse_search.c',
    'support/sparse_set.c',
    'support/table.c',
    'support/table_search.c',
    dependencies: [daemon, check],
  ),
  dependencies: [daemon, check, quick_start],
)

# Each is SUITE/NAME.c, with any further sources that it needs.
engine_tests = {
  'crash/backups': [],
  'crash/kills': [],
  'crash/power_cuts': [],
  'crash/prepared': [],
  'crash/repairs': [],
  'crash/training': [],
  'crash/updates': [],
  'maintenance/automatic': [],
  'maintenance/costs': [],
  'maintenance/overlays': [],
  'maintenance/purge': [],
  'maintenance/reordering': [],
  'maintenance/repair': [],
  'maintenance/rewrites': [],
  'maintenance/steering': [],
  'maintenance/threads': [],
  'maintenance/tidying': [],
  'maintenance/training': [],
  'maintenance/vector_chores': [],
  'maintenance/vector_damage': [],
  'model/catalogue': [],
  'model/chunks': ['model/chunk_oracle.c'],
  'model/columns': [],
  'model/fusion': [],
  'model/groups': [],
  'model/history': [],
  'model/mutations': [],
  'model/near': [],
  'model/ranking': ['model/oracle.c'],
  'model/recall': [],
  'model/reordered_text': [],
  'model/sparse': [],
  'model/syntax': [],
  'model/vector_values': [],
  'readers/handles': [],
  'readers/pins': [],
}
foreach path, sources : engine_tests
  parts = path.split('/')
  program = executable('-'.join(parts), path + '.c', sources, dependencies: engine_support)
  test(parts[1], program, suite: parts[0], timeout: 300)
endforeach

subdir('unit')
subdir('conformance')
# These take over calls that the thread sanitizer must have.
if get_option('b_sanitize') != 'thread'
  subdir('faults')
  subdir('fuzz')
  subdir('simulation')
endif
subdir('soak')
subdir('cli')
subdir('limits')
subdir('protocol')
if get_option('b_sanitize') == 'none'
  subdir('compat')
  subdir('package')
endif
subdir('typescript')
if python_headers.found()
  subdir('python')
endif
