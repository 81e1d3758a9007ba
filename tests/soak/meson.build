program = executable(
  'soak',
  'gauges.c',
  'main.c',
  'reader.c',
  'writer.c',
  dependencies: [engine_support, client_static],
)
test('slice', program, args: varved, suite: 'soak', timeout: 300)
