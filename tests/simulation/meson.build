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
    'history.c',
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
