/* The compiled BPF program, as data of the tracer. PROGRAM is its path. */
    .section .rodata
    .balign 8
    .globl bpf_program_start, bpf_program_end
    .hidden bpf_program_start, bpf_program_end
bpf_program_start:
    .incbin PROGRAM
bpf_program_end:

    .section .note.GNU-stack, "", %progbits
