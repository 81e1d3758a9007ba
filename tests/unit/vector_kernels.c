/* Every set of vector kernels gives the portable set's bits, and those agree with plain arithmetic
 * in doubles. Arrays have their exact size, so that a sanitizer holds the kernels to their slack.
 */
#include <math.h>

#include "io/base/bitmap.h"
#include "io/simd/kernels.h"
#include "tests/unit/vector_support.h"

/* Of the sum of the sizes of a result's terms. */
#define TOLERANCE 1e-5

#define PORTABLE (&portable_vector_kernels)

static const uint32_t dims[] = {1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 100, 384, 777};
static const uint32_t counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 50};
static const uint32_t widths[] = {16, 32, 48, 112, 1040};

/* Everything that a test has allocated. */
static struct buffer arrays;

static void *new_array(size_t count, size_t size)
{
    void *array = calloc(GREATER(count, 1), size);
    EXPECT(array, "out of memory");
    BUFFER_PUSH(&arrays, array);
    return array;
}

#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))

static void free_arrays(void)
{
    for (size_t i = 0; i < BUFFER_COUNT(&arrays, void *); i++)
        free(BUFFER_ITEMS(&arrays, void *)[i]);
    buffer_clear(&arrays);
}

static float *random_floats(size_t count)
{
    float *values = NEW_ARRAY(float, round_up(count, VECTOR_LANES));
    for (size_t i = 0; i < count; i++)
        values[i] = random_normal();
    return values;
}

/* The slack is all ones, which as floats are not numbers. */
static uint8_t *random_bytes(size_t count)
{
    uint8_t *bytes = NEW_ARRAY(uint8_t, count + KERNEL_READ_SLACK_BYTES);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(8);
    memset(bytes + count, UINT8_MAX, KERNEL_READ_SLACK_BYTES);
    return bytes;
}

/* The last is among them, since a read past it leaves the array. */
static uint32_t *random_numbers(uint32_t count)
{
    uint32_t *numbers = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = random_below(count);
    numbers[random_below(count)] = count - 1;
    return numbers;
}

/* Fails unless a kernel's output has the same bytes as the portable one's. */
#define EXPECT_SAME(set, found, portable, count)                       \
    EXPECT(bytes_equal(bytes_at(found, (count) * sizeof *(found)),     \
                       bytes_at(portable, (count) * sizeof *(found))), \
           "%s: %s differs from the portable kernel's", (set)->name, #found)

struct sum {
    double value;
    double size;
};

static void add_term(struct sum *sum, double term)
{
    sum->value += term;
    sum->size += fabs(term);
}

#define EXPECT_CLOSE(found, sum)                                                                  \
    EXPECT(fabs((found) - (sum).value) <= TOLERANCE * (sum).size, "%s is %.9g, not %.9g", #found, \
           found, (sum).value)

static struct sum plain_score(const struct vector_type *type, const float *query,
                              const uint8_t *vector)
{
    struct sum product = {0};
    double squares = 0;
    double distance = 0;
    for (size_t i = 0; i < type->dim; i++) {
        double value = vector_value(type, vector, i);
        add_term(&product, query[i] * value);
        squares += value * value;
        distance += (query[i] - value) * (query[i] - value);
    }
    if (type->metric == METRIC_L2)
        return (struct sum){-sqrt(distance), sqrt(distance)};
    return type->metric == METRIC_DOT ? product : (struct sum){product.value / sqrt(squares), 1};
}

static void check_scores(const struct vector_kernels *set, const struct vector_type *type,
                         uint32_t count)
{
    SCOPED(buffer) stored = {0};
    for (uint32_t i = 0; i < count; i++)
        append_random_vector(type, &stored);
    const uint8_t *values =
        memcpy(random_bytes(stored.size), buffer_contents(&stored).data, stored.size);
    float *query = random_floats(type->dim);
    vector_normalise(query, type->dim);
    const uint32_t *numbers = random_numbers(count);
    float *scores = NEW_ARRAY(float, count);
    float *portable = NEW_ARRAY(float, count);
    EXPECT(set->score(type, query, values, numbers, count, scores) &&
               PORTABLE->score(type, query, values, numbers, count, portable),
           "%s: floats were not enough for %u dimensions", set->name, type->dim);
    EXPECT_SAME(set, scores, portable, count);
    for (uint32_t i = 0; i < count; i++) {
        struct sum expected = plain_score(type, query, values + numbers[i] * vector_bytes(type));
        EXPECT_CLOSE(scores[i], expected);
    }
}

START_TEST(stored_vectors_are_scored)
{
    for (enum vector_encoding encoding = 0; encoding < ENCODING_BITS; encoding++)
        for (enum vector_metric metric = 0; metric < METRIC_HAMMING; metric++)
            for (size_t i = 0; i < COUNT_OF(dims); i++)
                check_scores(
                    vector_kernels_supported(_i),
                    &(struct vector_type){.dim = dims[i], .metric = metric, .encoding = encoding},
                    ANY_OF(counts));
}
END_TEST

START_TEST(a_score_beyond_floats_is_reported)
{
    const struct vector_kernels *set = vector_kernels_supported(_i);
    const float query[VECTOR_LANES] = {0.6F, 0.8F};
    const float values[2 * VECTOR_LANES] = {3e38F, 3e38F, 3, 4, 3e-30F, 4e-30F};
    for (enum vector_metric metric = 0; metric < METRIC_HAMMING; metric++) {
        struct vector_type type = {.dim = 2, .metric = metric, .encoding = ENCODING_F32};
        float scores[3];
        ck_assert(
            !set->score(&type, query, (const uint8_t *)values, (uint32_t[]){0, 1, 2}, 3, scores));
        ck_assert(isnan(scores[0]) && isfinite(scores[1]));
        ck_assert(isnan(scores[2]) || metric != METRIC_COSINE);
    }
}
END_TEST

static void check_distances(const struct vector_kernels *set, size_t bytes, uint32_t count)
{
    uint8_t *values = random_bytes(count * bytes);
    uint8_t *query = NEW_ARRAY(uint8_t, round_up(bytes + 1, 64));
    const uint32_t *numbers = random_numbers(count);
    /* One distance is the greatest that there can be. */
    for (size_t i = 0; i < bytes; i++)
        query[i] = (uint8_t)~values[numbers[0] * bytes + i];
    float *scores = NEW_ARRAY(float, count);
    float *expected = NEW_ARRAY(float, count);
    set->score_bits(bytes, query, values, numbers, count, scores);
    for (uint32_t i = 0; i < count; i++)
        for (size_t at = 0; at < bytes; at++)
            expected[i] -= (float)count_bits(query[at] ^ values[numbers[i] * bytes + at]);
    EXPECT_SAME(set, scores, expected, count);
}

START_TEST(hamming_distances_are_exact)
{
    for (size_t bytes = 1; bytes <= 130; bytes++)
        for (int round = 0; round < 4; round++)
            check_distances(vector_kernels_supported(_i), bytes, ANY_OF(counts));
    check_distances(vector_kernels_supported(_i), MAX_VECTOR_DIM / 8, 35);
}
END_TEST

/* Now and then every value is at one end, where a narrow sum would overflow. */
static struct narrowed random_narrowed(size_t count, int most)
{
    int8_t *values = NEW_ARRAY(int8_t, count);
    int end = one_in(4) ? (one_in(2) ? most : -most) : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = (int8_t)(end != 0 ? end : (int)random_below(2 * most + 1) - most);
    return (struct narrowed){values, (int32_t)random_below(2000) - 1000,
                             (float)(1 + random_below(999)) / 1000};
}

static struct run random_run(enum code_kind kind, uint32_t code_words, uint32_t count)
{
    uint32_t header = code_header_words(kind);
    uint32_t words = header + code_words;
    uint8_t *data = random_bytes(sizeof(uint32_t) * words * count);
    uint32_t *entry = NEW_ARRAY(uint32_t, words);
    for (uint32_t place = 0; place < count; place++) {
        bool is_extreme = one_in(8);
        for (uint32_t word = ENTRY_LABEL; word < words; word++)
            entry[word] = is_extreme && word >= header ? UINT32_MAX : (uint32_t)random_bits(32);
        for (uint32_t word = ENTRY_BIAS; word < header; word++)
            entry[word] = load_u32(&(float){random_normal()});
        run_write(data, count, words, place, entry);
    }
    return (struct run){data, count, words};
}

/* `at` is the byte's place in its code. */
static void add_code_byte(const struct scan_table *table, size_t at, uint8_t byte, int sums[2])
{
    static const int levels[] = {LEVEL_BYTES};
    const int8_t *first = table->first.values;
    if (table->kind == CODE_BITS) {
        sums[0] += (int)count_bits(byte ^ (uint8_t)first[at]);
        return;
    }
    if (table->kind == CODE_BYTES) {
        sums[0] += byte * first[at];
        sums[1] += byte * table->second.values[at];
        return;
    }
    for (size_t half = 0; half < 2; half++) {
        size_t place = at / 4 * 8 + half * 4 + at % 4;
        int code = byte >> (4 * half) & 15;
        if (table->kind == CODE_CHOICES) {
            sums[0] += first[place * CENTRES + code];
        } else {
            sums[0] += levels[code % 8] * first[place];
            sums[1] += code / 8 * 2 * table->second.values[place];
        }
    }
}

static double worth(const struct narrowed *narrowed, int sum)
{
    return (double)(sum - narrowed->offset) * narrowed->step;
}

static struct sum plain_estimate(const struct scan_table *table, struct run run, uint32_t place)
{
    uint32_t *entry = NEW_ARRAY(uint32_t, run.entry_words);
    run_read(run, place, entry);
    const uint8_t *code = (const uint8_t *)(entry + code_header_words(table->kind));
    int sums[2] = {0};
    for (size_t at = 0; at < table->code_words * sizeof *entry; at++)
        add_code_byte(table, at, code[at], sums);
    if (table->kind == CODE_BITS)
        return (struct sum){-sums[0], sums[0]};
    struct sum estimate = {0};
    add_term(&estimate, (double)f32_at(entry, ENTRY_BIAS) * table->bias_weight);
    add_term(&estimate, worth(&table->first, sums[0]) * f32_at(entry, ENTRY_SCALE));
    if (table->kind != CODE_CHOICES)
        add_term(&estimate,
                 worth(&table->second, sums[1]) *
                     f32_at(entry, table->kind == CODE_BYTES ? ENTRY_SCALE : ENTRY_SIGN_SCALE));
    return estimate;
}

static struct scan_table random_table(enum code_kind kind, uint32_t code_words)
{
    static const size_t values_in_word[] = {
        [CODE_BITS] = 4, [CODE_BYTES] = 4, [CODE_LEVELS] = 8, [CODE_CHOICES] = 8 * CENTRES};
    int most = kind == CODE_BYTES ? MOST_POINT_VALUE : INT8_MAX;
    struct scan_table table = {
        .kind = kind, .code_words = code_words, .bias_weight = (float)random_below(2)};
    table.first = random_narrowed(code_words * values_in_word[kind], most);
    table.second = random_narrowed(code_words * values_in_word[kind], most);
    return table;
}

/* The floor is some entry's own score, which must not pass. */
static void check_floor(const struct vector_kernels *set, const struct scan_table *table,
                        struct run_scan scan, const uint32_t *all_labels, const float *all_scores)
{
    uint32_t *labels = NEW_ARRAY(uint32_t, scan.count);
    float *scores = NEW_ARRAY(float, scan.count);
    scan.floor = all_scores[random_below(scan.count)];
    uint32_t count = set->scan(table, &scan, labels, scores);
    uint32_t passed = 0;
    for (uint32_t i = 0; i < scan.count; i++) {
        if (all_scores[i] <= scan.floor)
            continue;
        EXPECT(labels[passed] == all_labels[i] && scores[passed] == all_scores[i],
               "%s: entry %u should pass the floor", set->name, i);
        passed++;
    }
    EXPECT(count == passed, "%s: %u entries passed, not %u", set->name, count, passed);
}

static void check_scan(const struct vector_kernels *set, enum code_kind kind, uint32_t code_words,
                       uint32_t count)
{
    struct scan_table table = random_table(kind, code_words);
    struct run run = random_run(kind, code_words, count);
    struct run_scan scan = {
        .run = run.data, .count = count, .base = random_normal(), .floor = -INFINITY};
    uint32_t *labels = NEW_ARRAY(uint32_t, count);
    float *scores = NEW_ARRAY(float, count);
    float *portable = NEW_ARRAY(float, count);
    EXPECT(PORTABLE->scan(&table, &scan, labels, portable) == count &&
               set->scan(&table, &scan, labels, scores) == count,
           "%s: some of %u entries of kind %d are missing", set->name, count, kind);
    EXPECT_SAME(set, scores, portable, count);
    for (uint32_t i = 0; i < count; i++) {
        struct sum expected = plain_estimate(&table, run, i);
        add_term(&expected, scan.base);
        EXPECT_CLOSE(scores[i], expected);
        EXPECT(labels[i] == run_word(run, i, ENTRY_LABEL), "%s: label %u", set->name, i);
    }
    check_floor(set, &table, scan, labels, scores);
}

START_TEST(runs_of_every_kind_are_scanned)
{
    static const uint32_t code_words[] = {1, 2, 3, 5, 16, 33};
    const struct vector_kernels *set = vector_kernels_supported(_i);
    for (enum code_kind kind = CODE_BITS; kind <= CODE_CHOICES; kind++) {
        for (size_t i = 0; i < COUNT_OF(code_words); i++)
            for (size_t count = 0; count < COUNT_OF(counts); count++)
                check_scan(set, kind, code_words[i], counts[count]);
        for (int round = 0; round < 8; round++)
            check_scan(set, kind, MAX_VECTOR_DIM / 16, 17);
    }
}
END_TEST

static struct sum plain_closeness(struct run run, uint32_t place, struct narrowed point,
                                  float bias_weight)
{
    struct scan_table table = {.kind = CODE_BYTES,
                               .code_words = run.entry_words - code_header_words(CODE_BYTES),
                               .first = point,
                               .second = {.values = point.values},
                               .bias_weight = bias_weight};
    return plain_estimate(&table, run, place);
}

static void check_assignment(const struct vector_kernels *set, uint32_t code_words, uint32_t count)
{
    struct run run = random_run(CODE_BYTES, code_words, count);
    struct narrowed points[POINT_GROUP];
    for (size_t i = 0; i < POINT_GROUP; i++)
        points[i] = random_narrowed(code_words * sizeof(uint32_t), MOST_POINT_VALUE);
    uint32_t places[POINT_GROUP];
    uint32_t portable[POINT_GROUP];
    set->assign(run.data, count, code_words, points, places);
    PORTABLE->assign(run.data, count, code_words, points, portable);
    EXPECT_SAME(set, places, portable, POINT_GROUP);
    for (size_t i = 0; i < POINT_GROUP; i++) {
        EXPECT(places[i] < count, "%s: there is no place %u", set->name, places[i]);
        struct sum best = plain_closeness(run, places[i], points[i], 1);
        for (uint32_t place = 0; place < count; place++)
            EXPECT(plain_closeness(run, place, points[i], 1).value <=
                       best.value + TOLERANCE * best.size,
                   "%s: place %u beats %u", set->name, place, places[i]);
    }
}

static struct sum plain_second(struct run run, uint32_t place, const struct second_choice *choice)
{
    struct sum merit = plain_closeness(run, place, choice->point, 1);
    double along = choice->along - plain_closeness(run, place, choice->direction, 0).value;
    add_term(&merit, -along * along);
    return merit;
}

/* The label that each may not have is that of the place that it would otherwise get. */
static void check_second_assignment(const struct vector_kernels *set, uint32_t code_words,
                                    uint32_t count)
{
    struct run run = random_run(CODE_BYTES, code_words, count);
    struct second_choice choices[CHOICE_GROUP];
    for (size_t i = 0; i < CHOICE_GROUP; i++) {
        choices[i] = (struct second_choice){.along = 30 * random_normal()};
        choices[i].point = random_narrowed(code_words * sizeof(uint32_t), MOST_POINT_VALUE);
        choices[i].direction = random_narrowed(code_words * sizeof(uint32_t), MOST_POINT_VALUE);
        choices[i].direction.step /= 100;
    }
    uint32_t firsts[CHOICE_GROUP];
    PORTABLE->assign_again(run.data, count, code_words, choices, firsts);
    for (size_t i = 0; i < CHOICE_GROUP; i++)
        choices[i].first = run_word(run, firsts[i], ENTRY_LABEL);
    uint32_t places[CHOICE_GROUP];
    uint32_t portable[CHOICE_GROUP];
    set->assign_again(run.data, count, code_words, choices, places);
    PORTABLE->assign_again(run.data, count, code_words, choices, portable);
    EXPECT_SAME(set, places, portable, CHOICE_GROUP);
    for (size_t i = 0; i < CHOICE_GROUP; i++) {
        EXPECT(places[i] < count && places[i] != firsts[i], "%s: place %u", set->name, places[i]);
        struct sum best = plain_second(run, places[i], &choices[i]);
        for (uint32_t place = 0; place < count; place++)
            EXPECT(place == firsts[i] || plain_second(run, place, &choices[i]).value <=
                                             best.value + TOLERANCE * best.size,
                   "%s: place %u beats %u", set->name, place, places[i]);
    }
}

START_TEST(points_get_their_best_other_centroid)
{
    for (uint32_t code_words = 1; code_words < 30; code_words += code_words)
        for (size_t i = 1; i < COUNT_OF(counts); i++)
            check_second_assignment(vector_kernels_supported(_i), code_words + i % 2, counts[i]);
}
END_TEST

START_TEST(points_get_their_best_centroid)
{
    for (uint32_t code_words = 1; code_words < 30; code_words += code_words)
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_assignment(vector_kernels_supported(_i), code_words + i % 2, counts[i]);
}
END_TEST

static float *copy_of(const float *values, size_t count)
{
    return memcpy(NEW_ARRAY(float, count), values, count * sizeof *values);
}

START_TEST(products_and_scaled_sums_agree)
{
    const struct vector_kernels *set = vector_kernels_supported(_i);
    for (const uint32_t *width = widths; width < widths + COUNT_OF(widths); width++) {
        const float *a = random_floats(*width);
        const float *b = random_floats(*width);
        float *sums = copy_of(a, *width);
        float factor = random_normal();
        set->add_scaled(sums, b, factor, *width);
        struct sum expected = {0};
        for (uint32_t i = 0; i < *width; i++) {
            EXPECT(sums[i] == a[i] + b[i] * factor, "%s: sum %u is wrong", set->name, i);
            add_term(&expected, (double)a[i] * b[i]);
        }
        float product = set->dot(a, b, *width);
        EXPECT_SAME(set, &product, &(float){PORTABLE->dot(a, b, *width)}, 1);
        EXPECT_CLOSE(product, expected);
    }
}
END_TEST

START_TEST(the_transform_is_hadamards)
{
    const struct vector_kernels *set = vector_kernels_supported(_i);
    for (uint32_t size = VECTOR_LANES; size <= 512; size *= 2) {
        const float *given = random_floats(size);
        float *values = copy_of(given, size);
        float *portable = copy_of(given, size);
        set->hadamard(values, size, 0.3F);
        PORTABLE->hadamard(portable, size, 0.3F);
        EXPECT_SAME(set, values, portable, size);
        for (uint32_t row = 0; row < size; row++) {
            struct sum expected = {0};
            for (uint32_t i = 0; i < size; i++)
                add_term(&expected, (count_bits(row & i) % 2 ? -0.3 : 0.3) * given[i]);
            EXPECT_CLOSE(values[row], expected);
        }
    }
}
END_TEST

static void check_narrowing(const struct vector_kernels *set, uint32_t width, int most, float size)
{
    float *values = random_floats(width);
    for (uint32_t i = 0; i < width; i++)
        values[i] *= size;
    struct narrowed found = set->narrow(values, width, most, NEW_ARRAY(int8_t, width));
    struct narrowed portable = PORTABLE->narrow(values, width, most, NEW_ARRAY(int8_t, width));
    EXPECT_SAME(set, found.values, portable.values, width);
    EXPECT_SAME(set, &found.step, &portable.step, 1);
    int sum = 0;
    int largest = 0;
    for (uint32_t i = 0; i < width; i++) {
        EXPECT(fabs((double)found.values[i] * found.step - values[i]) <= 0.5001 * found.step,
               "%s: %g became %d steps of %g", set->name, values[i], found.values[i], found.step);
        sum += found.values[i];
        largest = GREATER(largest, abs(found.values[i]));
    }
    EXPECT(found.offset == sum && largest == (size > 0 ? most : 0), "%s: width %u, size %g",
           set->name, width, size);
}

START_TEST(narrowing_rounds_to_the_nearest_step)
{
    static const float sizes[] = {0, 1e-20F, 1, 1e30F};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (size_t size = 0; size < COUNT_OF(sizes); size++)
            check_narrowing(vector_kernels_supported(_i), widths[i],
                            i % 2 ? MOST_POINT_VALUE : INT8_MAX, sizes[size]);
}
END_TEST

static void check_centres(const struct vector_kernels *set, uint32_t subspaces, uint32_t each)
{
    const float *codebooks = random_floats(subspaces * each * CENTRES);
    const float *query = random_floats(subspaces * each);
    float *products = NEW_ARRAY(float, (size_t)subspaces *CENTRES);
    float *portable = NEW_ARRAY(float, (size_t)subspaces *CENTRES);
    set->multiply_centres(codebooks, subspaces, each, query, products);
    PORTABLE->multiply_centres(codebooks, subspaces, each, query, portable);
    EXPECT_SAME(set, products, portable, subspaces * CENTRES);
    for (uint32_t i = 0; i < subspaces * CENTRES; i++) {
        struct sum expected = {0};
        for (uint32_t dim = i / CENTRES * each; dim < (i / CENTRES + 1) * each; dim++)
            add_term(&expected, (double)query[dim] * codebooks[dim * CENTRES + i % CENTRES]);
        EXPECT_CLOSE(products[i], expected);
    }
}

START_TEST(centres_are_multiplied)
{
    for (uint32_t each = 1; each <= MOST_SUBSPACE_DIMS; each++)
        for (uint32_t words = 1; words <= 5; words++)
            check_centres(vector_kernels_supported(_i), words * CODES_IN_WORD, each);
}
END_TEST

static double plain_loss(const struct code_choice *choice, const uint8_t *codes)
{
    double squares = 0;
    double along = 0;
    for (uint32_t dim = 0; dim < choice->subspaces * choice->subspace_dims; dim++) {
        double miss = (double)choice->target[dim] -
                      choice->codebooks[dim * CENTRES + codes[dim / choice->subspace_dims]];
        squares += miss * miss;
        along += miss * choice->direction[dim];
    }
    return squares + choice->extra_weight * along * along;
}

static uint8_t *choose(const struct vector_kernels *set, const struct code_choice *choice)
{
    uint8_t *codes = NEW_ARRAY(uint8_t, choice->subspaces);
    uint8_t *portable = NEW_ARRAY(uint8_t, choice->subspaces);
    set->choose_codes(choice, codes);
    PORTABLE->choose_codes(choice, portable);
    EXPECT_SAME(set, codes, portable, choice->subspaces);
    return codes;
}

static void expect_nearest(const struct code_choice *choice, const uint8_t *codes)
{
    double loss = plain_loss(choice, codes);
    uint8_t *others = NEW_ARRAY(uint8_t, choice->subspaces);
    for (uint32_t i = 0; i < choice->subspaces * CENTRES; i++) {
        memcpy(others, codes, choice->subspaces);
        others[i / CENTRES] = i % CENTRES;
        EXPECT(plain_loss(choice, others) >= loss * (1 - TOLERANCE),
               "subspace %u has a nearer centre", i / CENTRES);
    }
}

/* Returns whether the weight led to other codes than the nearest, with less loss. */
static bool check_choice(const struct vector_kernels *set, uint32_t subspaces, uint32_t each)
{
    float *direction = random_floats(subspaces * each);
    vector_normalise(direction, subspaces * each);
    struct code_choice choice = {.subspaces = subspaces,
                                 .subspace_dims = each,
                                 .direction = direction,
                                 .scratch = NEW_ARRAY(float, subspaces * 2 * CENTRES)};
    choice.codebooks = random_floats(subspaces * each * CENTRES);
    choice.target = random_floats(subspaces * each);
    const uint8_t *nearest = choose(set, &choice);
    expect_nearest(&choice, nearest);
    choice.extra_weight = 30;
    double nearest_loss = plain_loss(&choice, nearest);
    double loss = plain_loss(&choice, choose(set, &choice));
    EXPECT(loss <= nearest_loss * (1 + TOLERANCE), "%s: the descent went up", set->name);
    return loss < nearest_loss;
}

START_TEST(codes_are_the_nearest_or_have_less_loss)
{
    unsigned improved = 0;
    for (uint32_t each = 1; each <= MOST_SUBSPACE_DIMS; each++)
        for (uint32_t round = 0; round < 10; round++)
            improved +=
                check_choice(vector_kernels_supported(_i), (1 + round % 5) * CODES_IN_WORD, each);
    ck_assert_uint_gt(improved, 15);
}
END_TEST

void add_tests(TCase *tests)
{
    int sets = 0;
    while (vector_kernels_supported(sets))
        sets++;
    tcase_add_checked_fixture(tests, NULL, free_arrays);
    tcase_add_loop_test(tests, stored_vectors_are_scored, 0, sets);
    tcase_add_loop_test(tests, a_score_beyond_floats_is_reported, 0, sets);
    tcase_add_loop_test(tests, hamming_distances_are_exact, 0, sets);
    tcase_add_loop_test(tests, runs_of_every_kind_are_scanned, 0, sets);
    tcase_add_loop_test(tests, points_get_their_best_centroid, 0, sets);
    tcase_add_loop_test(tests, points_get_their_best_other_centroid, 0, sets);
    tcase_add_loop_test(tests, products_and_scaled_sums_agree, 0, sets);
    tcase_add_loop_test(tests, the_transform_is_hadamards, 0, sets);
    tcase_add_loop_test(tests, narrowing_rounds_to_the_nearest_step, 0, sets);
    tcase_add_loop_test(tests, centres_are_multiplied, 0, sets);
    tcase_add_loop_test(tests, codes_are_the_nearest_or_have_less_loss, 0, sets);
}
