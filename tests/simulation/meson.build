# schedule.c takes the place of these.
simulated_calls = []
foreach call : [
  'clock_gettime',
  'getrandom',
  'open64',
  'pthread_cond_broadcast',
  'pthread_cond_clockwait',
  'pthread_cond_wait',
  'pthread_mutex_lock',
  'pthread_mutex_unlock',
  'usleep',
]
  simulated_calls += '-Wl,--wrap=' + call
endforeach

simulation = declare_dependency(
  link_whole: static_library(
    'simulation',
    'actors.c',
    'client.c',
    'machine.c',
    'main.c',
    'schedule.c',
    'world.c',
    dependencies: engine_support,
  ),
  link_args: simulated_calls,
  dependencies: engine_support,
)
test('seeds', executable('simulate', dependencies: simulation), suite: 'simulation', timeout: 300)

if get_option('b_sanitize') == 'none'
  planted = find_program('planted.py')
  # The linker takes these copies in place of the library's own.
  planted_sources = generator(
    planted,
    arguments: ['plant', '@INPUT@', '@OUTPUT@'],
    output: 'planted_@PLAINNAME@',
  ).process(
    '../../daemon/commit/journal.c',
    '../../daemon/commit/recovery.c',
    '../../daemon/maintenance/job.c',
    '../../daemon/maintenance/retire.c',
    '../../io/format/envelope/output.c',
  )
  program = executable('simulate-planted', planted_sources, dependencies: simulation)
  test('planted', planted, args: ['catch', program], suite: 'simulation', timeout: 300)
endif
