# inject.c takes the place of these.
failing_calls = []
foreach call : [
  'fcntl64',
  'fdatasync',
  'fstat64',
  'fstatat64',
  'fsync',
  'io_uring_queue_init',
  'io_uring_submit',
  'io_uring_submit_and_wait',
  'mkdirat',
  'mmap64',
  'munmap',
  'open64',
  'openat64',
  'posix_fallocate64',
  'pread64',
  'pwrite64',
  'read',
  'readdir64',
  'renameat',
  'unlinkat',
]
  failing_calls += '-Wl,--wrap=' + call
endforeach

program = executable(
  'fail-calls',
  'inject.c',
  'main.c',
  'works.c',
  # The compiler must not turn these into calls of one another.
  c_args: ['-fno-builtin-malloc', '-fno-builtin-calloc', '-fno-builtin-free'],
  link_args: failing_calls,
  dependencies: [engine_support, request_json],
)
test('calls', program, suite: 'faults', timeout: 300)
