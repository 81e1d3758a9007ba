libbpf = dependency('libbpf', version: '>= 1.1', required: get_option('tracer'))
clang = find_program('clang', required: get_option('tracer'))
builds_tracer = libbpf.found() and clang.found()
if not builds_tracer
  subdir_done()
endif

# libbpf needs the target's registers, and Debian keeps asm/ under the target's own name.
bpf_architectures = {'x86_64': 'x86', 'aarch64': 'arm64', 'riscv64': 'riscv', 's390x': 's390'}
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: true).stdout().strip()
bpf_program = custom_target(
  input: 'probes.bpf.c',
  output: 'probes.bpf',
  depfile: 'probes.bpf.d',
  command: [
    clang,
    ['-target', 'bpf', '-O2', '-g', '-Wall'],
    '-D__@0@__'.format(host_machine.cpu_family()),
    '-D__TARGET_ARCH_' + bpf_architectures.get(host_machine.cpu_family(), host_machine.cpu_family()),
    ['-I@SOURCE_ROOT@', '-fdebug-compilation-dir=.'],
    ['-idirafter', libbpf.get_variable('includedir'), '-idirafter', '/usr/include' / multiarch],
    ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  ],
)

tracer_sources = files(
  '../cli/drawing.c',
  '../cli/human.c',
  '../cli/meter.c',
  '../cli/print.c',
  'arguments.c',
  'main.c',
  'privilege.c',
  'probes.c',
  'report.c',
  'target.c',
)
tracer_sources += custom_target(
  input: ['embed.S', bpf_program],
  output: 'embed.o',
  command: [cc.cmd_array(), '-DPROGRAM="@INPUT1@"', '-c', '@INPUT0@', '-o', '@OUTPUT@'],
)
