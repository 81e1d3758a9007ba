/* The inner loops of vector search and training, chosen once for this processor. Every version
 * gives exactly the portable one's results, floats included, so an index does not depend on its
 * machine. */
#pragma once

#include "io/schema/vector.h"

/* Arrays of floats are padded with zeros to a multiple of this. Stored vectors and runs are read up
 * to KERNEL_READ_SLACK_BYTES past their end. */
#define VECTOR_LANES 16

/* A run holds entries of 32-bit words, in blocks of this many. A block has the first word of each
 * of its entries, then the second, and so on. The last block may be narrower, so nothing is
 * padded. */
#define BLOCK_ENTRIES 16
/* The places of the words that begin an entry. Its code follows those that its kind has. */
enum {
    ENTRY_LABEL,
    ENTRY_BIAS,
    ENTRY_SCALE,
    ENTRY_SIGN_SCALE,
};

enum code_kind {
    /* Only a label before them. The score is minus the Hamming distance. */
    CODE_BITS,
    /* A byte for each dimension, 128 standing for zero. */
    CODE_BYTES,
    /* In each byte, low half first, two of TurboQuant's codes: a level, and 8 for a sign. */
    CODE_LEVELS,
    /* In each byte, two choices among 16 centres. */
    CODE_CHOICES,
};

static inline uint32_t code_header_words(enum code_kind kind)
{
    return kind == CODE_BITS ? 1 : kind == CODE_LEVELS ? 4 : 3;
}

/* So that two products with a byte fit in 16 bits, the values that meet CODE_BYTES are no
 * larger. */
#define MOST_POINT_VALUE 63
#define BYTE_ZERO 128
/* The eight Lloyd-Max levels of a normal variable, as whole numbers about LEVEL_ZERO. */
#define LEVEL_ZERO 64
#define LEVEL_BYTES 1, 25, 42, 57, 71, 86, 103, 127
#define CENTRES 16

/* Small whole numbers that stand for floats. A sum of products with them is worth
 * (sum - offset) * step. */
struct narrowed {
    const int8_t *values;
    int32_t offset;
    float step;
};

/* A query, made ready for one kind of code. The low halves of a word's four bytes come before their
 * high halves. */
struct scan_table {
    enum code_kind kind;
    uint32_t code_words;
    /* The query's bits; its values; or its product with each centre of each subspace. */
    struct narrowed first;
    /* For bytes, what `first` left out. For levels, what the signs multiply. */
    struct narrowed second;
    float bias_weight;
};

struct run_scan {
    const uint8_t *run;
    uint32_t count;
    /* It is added to every score. */
    float base;
    float floor;
};

/* How many points `assign` takes. */
#define POINT_GROUP 8

/* A point's search for its second centroid. That loses the square of its distance from the point
 * along `direction`, whose product with the point is `along`. */
struct second_choice {
    struct narrowed point;
    struct narrowed direction;
    float along;
    /* The label that it may not have. */
    uint32_t first;
};

/* How many `assign_again` takes. */
#define CHOICE_GROUP 4

/* One vector's search for its codes under the anisotropic loss: the square of the whole error, and
 * `extra_weight` times that of its part along `direction`, which has unit length. */
struct code_choice {
    /* For each subspace and each of its dimensions, the CENTRES centres' values. */
    const float *codebooks;
    uint32_t subspaces;
    uint32_t subspace_dims;
    const float *target;
    const float *direction;
    float extra_weight;
    /* 2 * CENTRES for each subspace. */
    float *scratch;
};

struct vector_kernels {
    const char *name;
    /* Scores the vectors with these numbers: the cosine with a query of unit length, the dot
     * product, or minus the distance. False if floats were not enough for some, which then score
     * NaN. */
    bool (*score)(const struct vector_type *type, const float *query, const uint8_t *values,
                  const uint32_t *numbers, uint32_t count, float *scores);
    /* Minus the Hamming distance. The query is padded with zeros to a multiple of 64 bytes. */
    void (*score_bits)(size_t bytes, const uint8_t *query, const uint8_t *values,
                       const uint32_t *numbers, uint32_t count, float *scores);
    /* Gives the labels and the scores of the entries that pass the floor, and returns how many. */
    uint32_t (*scan)(const struct scan_table *table, const struct run_scan *scan, uint32_t *labels,
                     float *scores);
    /* For each point, the place in a run of CODE_BYTES with the greatest bias + scale * product. */
    void (*assign)(const uint8_t *run, uint32_t count, uint32_t code_words,
                   const struct narrowed *points, uint32_t *places);
    void (*assign_again)(const uint8_t *run, uint32_t count, uint32_t code_words,
                         const struct second_choice *choices, uint32_t *places);
    float (*dot)(const float *a, const float *b, uint32_t width);
    /* Adds `factor` times `values` to `sums`. */
    void (*add_scaled)(float *sums, const float *values, float factor, uint32_t width);
    /* The Walsh-Hadamard transform, times `factor`. The size is a power of two. */
    void (*hadamard)(float *values, uint32_t size, float factor);
    /* Rounds to whole numbers of at most `most`. Its offset is their sum. */
    struct narrowed (*narrow)(const float *values, uint32_t width, int most, int8_t *out);
    /* The query's product with each centre of each subspace. */
    void (*multiply_centres)(const float *codebooks, uint32_t subspaces, uint32_t subspace_dims,
                             const float *query, float *products);
    /* A byte for each subspace, by coordinate descent from the nearest centres. */
    void (*choose_codes)(const struct code_choice *choice, uint8_t *codes);
};

/* Set before main, or as the library loads, to the best that the processor runs. */
extern const struct vector_kernels *vector_kernels;

extern const struct vector_kernels portable_vector_kernels;
extern const struct vector_kernels avx2_vector_kernels;
extern const struct vector_kernels avx512_vector_kernels;

/* Those that this processor runs, best first; NULL past the end. */
const struct vector_kernels *vector_kernels_supported(unsigned index);
