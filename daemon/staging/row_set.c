#include "daemon/staging/row_set.h"

#include "io/base/bitmap.h"

#define PAGE_ROWS 8192

varve_status row_set_add(struct row_set *set, uint32_t row, uint32_t segment_rows, varve_error *err)
{
    if (!set->pages) {
        set->pages = calloc(divide_up(segment_rows, PAGE_ROWS), sizeof *set->pages);
        if (!set->pages)
            return fail_memory(err);
        set->page_count = (uint32_t)divide_up(segment_rows, PAGE_ROWS);
    }
    uint64_t **page = &set->pages[row / PAGE_ROWS];
    if (!*page)
        *page = calloc(bitmap_words(PAGE_ROWS), sizeof **page);
    if (!*page)
        return fail_memory(err);
    bitmap_set(*page, row % PAGE_ROWS);
    set->count++;
    return VARVE_OK;
}

bool row_set_has(const struct row_set *set, uint32_t row)
{
    const uint64_t *page = set->pages ? set->pages[row / PAGE_ROWS] : NULL;
    return page && bitmap_get(page, row % PAGE_ROWS);
}

void row_set_list(const struct row_set *set, struct buffer *rows)
{
    for (uint32_t number = 0; number < set->page_count; number++)
        for (uint32_t index = 0; set->pages[number] && index < bitmap_words(PAGE_ROWS); index++)
            for (uint64_t word = set->pages[number][index]; word != 0;)
                buffer_u32(rows, number * PAGE_ROWS + index * 64 + take_lowest_bit(&word));
}

void row_set_clear(struct row_set *set)
{
    for (uint32_t number = 0; number < set->page_count; number++)
        free(set->pages[number]);
    free(set->pages);
    *set = (struct row_set){0};
}
