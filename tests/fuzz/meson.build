# The targets take the place of these.
replaced_calls = []
foreach call : ['backup_view', 'clock_gettime', 'getrandom', 'mapping_open', 'ring_sleep']
  replaced_calls += '-Wl,--wrap=' + call
endforeach

fuzz_targets = declare_dependency(
  link_whole: static_library(
    'fuzz-targets',
    'artifacts.c',
    'documents.c',
    'forge.c',
    'journal.c',
    'sample.c',
    'searches.c',
    'target.c',
    'varlink.c',
    dependencies: engine_support,
  ),
  link_args: replaced_calls,
  dependencies: engine_support,
)

test(
  'replay',
  executable('fuzz-replay', 'replay.c', dependencies: fuzz_targets),
  args: meson.current_source_dir() / 'failed',
  suite: 'fuzz',
  timeout: 300,
)

# Only `run` builds it, with clang.
executable(
  'fuzz',
  'libfuzzer.c',
  link_args: '-fsanitize=fuzzer',
  dependencies: fuzz_targets,
  build_by_default: false,
)
