/* Builds a filter as a tree. Its values are never parsed as query text, so they may come from
 * anyone. <varve/reader.h> includes this file.
 *
 *     varve_value groups[] = {varve_value_string("staff"), varve_value_string(user)};
 *     varve_value ten = varve_value_i64(10);
 *     varve_filter *parts[] = {varve_filter_in("acl", groups, 2),
 *                              varve_filter_range("price", &ten, true, NULL, false)};
 *     varve_filter *filter = varve_filter_and(parts, 2);
 *     request.filter_tree = filter;
 *     ...
 *     varve_filter_free(filter);
 *
 * Each function copies the names and values that it is given, and takes over the filters. None
 * returns NULL: if memory runs out, the result fails any search that uses it. Fields and types are
 * checked by the search. A finished filter may be shared by threads.
 */
#ifndef VARVE_FILTER_H
#define VARVE_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct varve_filter varve_filter;

/* A value as a document would give it. Its members are private: use the functions below. */
typedef struct varve_value {
    int kind;
    uint64_t bits;
    const char *text;
} varve_value;

/* A keyword, a date, or base64. The value borrows `text`. */
varve_value varve_value_string(const char *text);
varve_value varve_value_sized_string(const char *text, size_t size);
varve_value varve_value_i64(int64_t number);
varve_value varve_value_u64(uint64_t number);
varve_value varve_value_f64(double number);
varve_value varve_value_bool(bool truth);

/* On a multi field, each of these four matches if any one of the values does. */
varve_filter *varve_filter_equal(const char *field, varve_value value);
/* With no values it matches nothing. */
varve_filter *varve_filter_in(const char *field, const varve_value *values, size_t count);
/* A NULL end is open. */
varve_filter *varve_filter_range(const char *field, const varve_value *lower, bool includes_lower,
                                 const varve_value *upper, bool includes_upper);
varve_filter *varve_filter_exists(const char *field);

/* An empty list is an error, and so is a NULL in it. */
varve_filter *varve_filter_and(varve_filter *const *parts, size_t count);
varve_filter *varve_filter_or(varve_filter *const *parts, size_t count);
varve_filter *varve_filter_not(varve_filter *part);

void varve_filter_free(varve_filter *filter);

#ifdef __cplusplus
}
#endif

#endif
