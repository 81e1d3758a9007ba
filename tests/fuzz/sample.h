/* The indexes that targets start from. Each is made when it is first asked for. */
#pragma once

#include "libreader/search/search.h"
#include "tests/fuzz/target.h"

/* Two segments, with every kind of section and of layer between them. */
struct view *sample_view(void);
const struct directory *sample_directory(void);

void sample_write_schema(struct buffer *out);
void sample_write_document(uint32_t key, struct buffer *out);

/* Requests that read all that the field has stored. */
struct sample_request {
    const char *json;
    varve_request request;
};

/* The list ends with one that has no JSON. */
const struct sample_request *sample_requests(const struct field *field);

/* The whole index is the journal, which has a few commits and a seal, and the ring. */
struct small_index {
    struct file_id journal_file;
    size_t journal_bytes;
    /* Without the zeros at its end. */
    struct buffer records;
    struct ring_file ring;
};

const struct small_index *small_index(void);
/* Starts the fixture, and gives the directory of its index, which holds only this journal. */
int small_index_place(struct fixture *fixture, struct bytes records, size_t journal_bytes);

/* Answers the request, and writes the reply. A caller that takes the results has a sound index, so
 * the reply must then be JSON. */
varve_status search_checked(const struct view *view, const varve_request *request,
                            varve_results **results);
/* Fetches every match, as an export does. */
varve_status walk_matches(const struct view *view, const varve_request *request);
