/* Block-max pruning over all the segments of a field at once. Superblocks are opened, and blocks
 * scored, in order of falling bound, until no bound reaches the worst score that is kept.
 *
 * A first round opens only the few best superblocks. That raises the floor, so that the next need
 * not open most of the others. */
#include <float.h>

#include "io/base/key_sort.h"
#include "io/format/bmp/block.h"
#include "libreader/match/constant.h"
#include "libreader/sparse/bounds.h"
#include "libreader/sparse/parts.h"

#define FIRST_SUPERBLOCKS 32
/* Of the first round's blocks, those that are not among the best wait for the second. */
#define FIRST_BLOCKS 32
#define BLOCKS_AHEAD 2
/* With more than one row in so many allowed, nearly every block has one. */
#define ROWS_PER_MARKED_ROW 16
#define SHELF_BLOCKS (BMP_SHELF_SUPERBLOCKS * BMP_SUPERBLOCK_BLOCKS)

struct shelf {
    const struct sparse_part *part;
    /* Unless NULL, a byte for each superblock of the part: its blocks that have an allowed row. */
    const uint8_t *allowed_blocks;
    struct shelf_bounds bounds;
    /* The superblocks that this round opens. */
    uint64_t chosen[BMP_SHELF_SUPERBLOCKS / 64];
};

/* The lists hold uint64_t: the complement of a bound's bits, above a number that gives the shelf
 * and the place in it. */
struct pruner {
    struct sparse_search *search;
    struct sparse_part *parts;
    /* Of struct shelf. */
    struct buffer shelves;
    struct buffer superblocks;
    size_t opened;
    struct buffer blocks;
};

static void pruner_clear(struct pruner *pruner)
{
    buffer_clear(&pruner->shelves);
    buffer_clear(&pruner->superblocks);
    buffer_clear(&pruner->blocks);
}

static uint64_t bounded(float bound, size_t number)
{
    return key_of(~load_u32(&bound), (uint32_t)number);
}

static float bound_of(uint64_t key)
{
    uint32_t bits = ~upper_half(key);
    return f32_at(&bits, 0);
}

static varve_status sort_best_first(struct buffer *list, varve_error *err)
{
    void *spare = buffer_reserve(list, list->size);
    TRY(buffer_check(list, err));
    sort_by_upper_half(BUFFER_ITEMS(list, uint64_t), spare, BUFFER_COUNT(list, uint64_t));
    return VARVE_OK;
}

/* Rows come in any order, so one that only equals the floor may still displace another. */
static float least_bound(const struct pruner *pruner)
{
    float floor = top_floor(pruner->search->top);
    return GREATER(floor, FLT_TRUE_MIN);
}

static const uint8_t *mark_allowed_blocks(const struct sparse_part *part)
{
    struct records *records = part->records;
    uint32_t rows = records->vectors->rows;
    if (part->near->allowed_rows >= rows / ROWS_PER_MARKED_ROW)
        return NULL;
    struct match_context of_blocks = records->context;
    of_blocks.rows = bmp_of(records->index)->block_count;
    uint64_t *marks = match_new_bitmap(&of_blocks);
    for (uint32_t base = 0; marks && base < rows; base += 64) {
        for (uint64_t word = part->near->allowed[base / 64]; word != 0;) {
            uint32_t row = base + take_lowest_bit(&word);
            for (uint32_t vector = vectors_start(records->vectors, row);
                 vector < vectors_start(records->vectors, row + 1); vector++)
                bitmap_set(marks, order_place(records->order, vector) / BMP_BLOCK_RECORDS);
        }
    }
    return (const uint8_t *)marks;
}

static unsigned allowed_blocks_of(const struct shelf *shelf, uint32_t place)
{
    return shelf->allowed_blocks
               ? shelf->allowed_blocks[shelf->bounds.shelf.first_superblock + place]
               : UINT8_MAX;
}

static void add_shelves(struct pruner *pruner, const struct sparse_part *part)
{
    struct records *records = part->records;
    struct shelf shelf = {.part = part, .allowed_blocks = mark_allowed_blocks(part)};
    for (uint32_t number = 0; number < bmp_of(records->index)->footer.shelf_count; number++) {
        if (match_must_end(&records->context) || !shelf_bounds_open(&shelf.bounds, records, number))
            return;
        float sums[BMP_SHELF_SUPERBLOCKS];
        shelf_bound_superblocks(&shelf.bounds, sums);
        size_t first = BUFFER_COUNT(&pruner->shelves, struct shelf) * BMP_SHELF_SUPERBLOCKS;
        for (uint32_t place = 0; place < shelf.bounds.shelf.superblock_count; place++)
            if (sums[place] > 0 && allowed_blocks_of(&shelf, place) != 0)
                buffer_u64(&pruner->superblocks, bounded(sums[place], first + place));
        BUFFER_PUSH(&pruner->shelves, shelf);
    }
}

static varve_status list_superblocks(struct pruner *pruner, varve_error *err)
{
    const struct near_search *near = pruner->search->near;
    pruner->parts = ARENA_ARRAY(near->arena, struct sparse_part, near->part_count);
    if (!pruner->parts)
        return fail_memory(err);
    arena_reset(&near->plan->scratch->segment_arena);
    for (uint32_t i = 0; i < near->part_count; i++) {
        TRY(sparse_part_open(pruner->search, &near->parts[i], &pruner->parts[i], err));
        if (pruner->parts[i].records)
            add_shelves(pruner, &pruner->parts[i]);
    }
    TRY(error_copy(err, &pruner->search->error));
    TRY(buffer_check(&pruner->shelves, err));
    if (BUFFER_COUNT(&pruner->shelves, struct shelf) > UINT32_MAX / SHELF_BLOCKS)
        return fail(err, VARVE_LIMIT,
                    "near: the field has too many shelves; compact it with a larger memory budget");
    return sort_best_first(&pruner->superblocks, err);
}

static void list_blocks(struct pruner *pruner, size_t number)
{
    struct shelf *shelf = &BUFFER_ITEMS(&pruner->shelves, struct shelf)[number];
    uint8_t places[BMP_SHELF_SUPERBLOCKS];
    uint32_t count = 0;
    for (size_t word = 0; word < COUNT_OF(shelf->chosen); word++)
        while (shelf->chosen[word] != 0)
            places[count++] = (uint8_t)(64 * word + take_lowest_bit(&shelf->chosen[word]));
    uint64_t *listed =
        (void *)buffer_reserve(&pruner->blocks, sizeof *listed * count * BMP_SUPERBLOCK_BLOCKS);
    if (count == 0 || !listed)
        return;
    float sums[SHELF_BLOCKS];
    shelf_bound_blocks(&shelf->bounds, places, count, sums);
    float least = least_bound(pruner);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned allowed = allowed_blocks_of(shelf, places[i]);
        for (size_t within = 0; within < BMP_SUPERBLOCK_BLOCKS; within++) {
            size_t block = places[i] * (size_t)BMP_SUPERBLOCK_BLOCKS + within;
            listed[kept] = bounded(sums[block], number * SHELF_BLOCKS + block);
            kept += (sums[block] >= least) & allowed >> within;
        }
    }
    pruner->blocks.size += kept * sizeof *listed;
}

static bool has_superblocks_left(const struct pruner *pruner)
{
    return pruner->opened < BUFFER_COUNT(&pruner->superblocks, uint64_t) &&
           bound_of(u64_at(pruner->superblocks.data, pruner->opened)) >= least_bound(pruner);
}

static varve_status open_superblocks(struct pruner *pruner, size_t until, varve_error *err)
{
    struct shelf *shelves = BUFFER_ITEMS(&pruner->shelves, struct shelf);
    for (; pruner->opened < until && has_superblocks_left(pruner); pruner->opened++) {
        uint32_t number = (uint32_t)u64_at(pruner->superblocks.data, pruner->opened);
        bitmap_set(shelves[number / BMP_SHELF_SUPERBLOCKS].chosen, number % BMP_SHELF_SUPERBLOCKS);
    }
    for (size_t number = 0; number < BUFFER_COUNT(&pruner->shelves, struct shelf); number++)
        list_blocks(pruner, number);
    return sort_best_first(&pruner->blocks, err);
}

struct listed_block {
    const struct sparse_part *part;
    uint32_t number;
    /* Otherwise the grid is damaged. */
    bool exists;
};

static struct listed_block block_at(const struct pruner *pruner, size_t place)
{
    uint32_t listed = (uint32_t)u64_at(pruner->blocks.data, place);
    const struct shelf *shelf =
        &BUFFER_ITEMS(&pruner->shelves, struct shelf)[listed / SHELF_BLOCKS];
    uint32_t number =
        shelf->bounds.shelf.first_superblock * BMP_SUPERBLOCK_BLOCKS + listed % SHELF_BLOCKS;
    return (struct listed_block){shelf->part, number, number < shelf->part->records->blocks};
}

static void score_block(struct pruner *pruner, struct listed_block block)
{
    struct records *records = block.part->records;
    if (match_must_end(&records->context) || !records_check(records, block.exists))
        return;
    struct matches found;
    records->matcher->ops->fill(records->matcher, block.number * BMP_BLOCK_RECORDS,
                                records->context.rows, top_floor_for_ties(pruner->search->top),
                                &found);
    sparse_part_offer(pruner->search, block.part, &found);
}

/* Takes the best off the list: `enough` of them, if by then there is a floor. */
static varve_status score_blocks(struct pruner *pruner, size_t enough, varve_error *err)
{
    const struct sparse_search *search = pruner->search;
    size_t count = BUFFER_COUNT(&pruner->blocks, uint64_t);
    size_t done = 0;
    for (; done < count && (done < enough || top_floor(search->top) < 0); done++) {
        if (search->error.status != VARVE_OK ||
            bound_of(u64_at(pruner->blocks.data, done)) < least_bound(pruner))
            break;
        struct listed_block later = block_at(pruner, LESSER(done + BLOCKS_AHEAD, count - 1));
        if (later.exists)
            bmp_prefetch_block(bmp_of(later.part->records->index), later.number);
        score_block(pruner, block_at(pruner, done));
    }
    if (done > 0)
        buffer_remove(&pruner->blocks, 0, done * sizeof(uint64_t));
    return error_copy(err, &search->error);
}

varve_status bmp_collect(struct sparse_search *search, varve_error *err)
{
    SCOPED(pruner) pruner = {.search = search};
    TRY(list_superblocks(&pruner, err));
    uint32_t probes = search->near->query->options.probes;
    size_t cap = probes > 0 ? probes : UINT32_MAX;
    TRY(open_superblocks(&pruner, LESSER(cap, FIRST_SUPERBLOCKS), err));
    TRY(score_blocks(&pruner, FIRST_BLOCKS, err));
    /* The cap gives way rather than leave the page short. */
    do {
        TRY(open_superblocks(&pruner, cap, err));
        TRY(score_blocks(&pruner, SIZE_MAX, err));
        cap *= 2;
    } while (top_floor(search->top) < 0 && has_superblocks_left(&pruner));
    for (uint32_t i = 0; i < search->near->part_count; i++)
        sparse_part_close(search, &pruner.parts[i]);
    return VARVE_OK;
}
