unit_support = declare_dependency(
  link_with: static_library(
    'unit-support',
    'support.c',
    'vector_support.c',
    dependencies: [check, compaction],
  ),
  dependencies: [check, compaction, quick_start],
)

unit_programs = {
  'analysis': [],
  'bounds': [],
  'checkpoints': [],
  'documents': [],
  'estimates': [],
  'fold_plan': [],
  'integer_keys': [],
  'json': [],
  'kernels': [],
  'patches': [],
  'policy': [],
  'row_list': [],
  'row_map': [],
  'schema': [],
  'schema_additions': [],
  'shortlist': [],
  'tasks': [],
  'values': [],
  'vector_kernels': [],
  'vectors': [],
  'wire': ipc_wire,
}

# Without SIMDe, AVX-512 is tested only on a processor that has it.
if host_machine.cpu_family() == 'x86_64' and cc.has_header('simde/x86/avx512.h')
  unit_programs += {
    'kernels': declare_dependency(
      sources: 'emulated_avx512.c',
      # SIMDe adds signed integers where the processor wraps.
      compile_args: ['-DHAS_EMULATED_AVX512', '-fwrapv', '-Wno-psabi'],
    ),
  }
endif

foreach name, extra : unit_programs
  program = executable('unit-' + name, name + '.c', dependencies: [unit_support, extra])
  test(name, program, suite: 'unit', timeout: 120)
endforeach
