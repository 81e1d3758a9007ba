/* The AVX-512 kernels over SIMDe's plain C intrinsics, so that any processor can check them. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>

#define EMULATED_INTRINSICS
#define __mmask16 simde__mmask16 // NOLINT(bugprone-reserved-identifier)
#define avx512_kernels emulated_avx512_kernels
/* The real set borrows from AVX2, which this processor may lack as well. */
#define avx2_kernels portable_kernels

#include "io/simd/avx512.c" // NOLINT(bugprone-suspicious-include)
