#include "compaction/budget.h"

#include "compaction/read_ahead.h"
#include "compaction/row_map.h"
#include "io/format/envelope/output.h"

/* Reads get one such share of the budget, and writes another. */
#define IO_SHARES 8
/* The sink gathers up to two writes, and is copied as it grows. */
#define WRITES_IN_SINK 3

struct budget budget_divide(uint64_t total_bytes, uint64_t held_bytes, uint32_t input_count)
{
    uint64_t share = total_bytes / IO_SHARES;
    struct budget budget = {
        .total_bytes = total_bytes, .held_bytes = held_bytes, .input_count = input_count};
    budget.write_bytes = share >= 4 * OUTPUT_CHUNK_BYTES ? OUTPUT_CHUNK_BYTES : ARTIFACT_PAGE_BYTES;
    budget.write_count = (unsigned)LESSER(share / budget.write_bytes, OUTPUT_MOST_WRITES);
    uint64_t depth = LESSER(share / READ_WINDOW_BYTES, FILE_QUEUE_DEPTH) / input_count;
    budget.read_depth = (unsigned)LESSER(depth, MOST_READS_AHEAD);
    budget.read_bytes = READ_WINDOW_BYTES * budget.read_depth * input_count;
    uint64_t taken =
        held_bytes + budget.read_bytes + (budget.write_count + WRITES_IN_SINK) * budget.write_bytes;
    budget.spare_bytes = total_bytes - LESSER(taken, total_bytes);
    return budget;
}

uint64_t budget_least_for(uint64_t rows)
{
    return GREATER(LEAST_BUDGET_MB * MIB, 4 * row_map_bytes(rows));
}

uint64_t budget_needed_for(const struct budget *budget, uint64_t spare_bytes)
{
    uint64_t total = GREATER(round_up(budget->held_bytes + spare_bytes, MIB),
                             budget->total_bytes / MIB * MIB + MIB);
    while (budget_divide(total, budget->held_bytes, budget->input_count).spare_bytes < spare_bytes)
        total += MIB;
    return total;
}
