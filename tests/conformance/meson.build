conformance_fixture = static_library(
  'conformance-fixture',
  'bulk.c',
  'fixture.c',
  'reading.c',
  'spoil.c',
  'stack.c',
  'subjects/bmp.c',
  'subjects/codes.c',
  'subjects/column.c',
  'subjects/keys.c',
  'subjects/maxscore.c',
  'subjects/order.c',
  'subjects/recipes.c',
  'subjects/sparse.c',
  'subjects/store.c',
  'subjects/subjects.c',
  'subjects/text.c',
  'subjects/updated.c',
  'subjects/values.c',
  'subjects/vectors.c',
  dependencies: unit_support,
)

conformance_programs = [
  'round_trip',
  'rewrite',
  'weights',
  'copying',
  'budget',
  'key_passes',
  'damage',
  'encodings',
  'layers',
  'layer_damage',
  'metadata',
  'models',
  'journal',
]

foreach name : conformance_programs
  program = executable(
    'conformance-' + name,
    name + '.c',
    link_with: conformance_fixture,
    dependencies: unit_support,
  )
  test(name, program, suite: 'conformance', timeout: 120)
endforeach
