conformance_fixture = static_library(
  'conformance-fixture',
  'fixture.c',
  'subjects/column.c',
  'subjects/keys.c',
  'subjects/store.c',
  'subjects/subjects.c',
  'subjects/text.c',
  dependencies: unit_support,
)

foreach name : ['round_trip', 'rewrite', 'damage', 'metadata', 'journal']
  program = executable(
    'conformance-' + name,
    name + '.c',
    link_with: conformance_fixture,
    dependencies: unit_support,
  )
  test(name, program, suite: 'conformance', timeout: 120)
endforeach
