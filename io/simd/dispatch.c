/* Chooses the kernels. VARVE_KERNELS=portable or avx2 picks a lesser set, to compare or test. */
#include <stdlib.h>

#include "io/simd/kernels.h"
#include "io/simd/vectors.h"

const struct kernels *kernels = &portable_kernels;
const struct vector_kernels *vector_kernels = &portable_vector_kernels;

const struct kernels *kernels_supported(unsigned index)
{
    const struct kernels *supported[4] = {0};
    unsigned count = 0;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi"))
        supported[count++] = &avx512_kernels;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        supported[count++] = &avx2_kernels;
#endif
    supported[count++] = &portable_kernels;
    return index < count ? supported[index] : NULL;
}

const struct vector_kernels *vector_kernels_supported(unsigned index)
{
    const struct vector_kernels *supported[4] = {0};
    unsigned count = 0;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vpopcntdq"))
        supported[count++] = &avx512_vector_kernels;
    /* Every processor with AVX2 has F16C too. */
    if (__builtin_cpu_supports("avx2"))
        supported[count++] = &avx2_vector_kernels;
#endif
    supported[count++] = &portable_vector_kernels;
    return index < count ? supported[index] : NULL;
}

__attribute__((constructor)) static void choose_kernels(void)
{
    kernels = kernels_supported(0);
    vector_kernels = vector_kernels_supported(0);
    const char *wanted = secure_getenv("VARVE_KERNELS");
    for (unsigned i = 0; wanted && kernels_supported(i); i++)
        if (strcmp(kernels_supported(i)->name, wanted) == 0)
            kernels = kernels_supported(i);
    for (unsigned i = 0; wanted && vector_kernels_supported(i); i++)
        if (strcmp(vector_kernels_supported(i)->name, wanted) == 0)
            vector_kernels = vector_kernels_supported(i);
}
