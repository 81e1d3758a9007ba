/* The field that a user would make of a column. */
#pragma once

#include "tools/infer/column.h"

enum role {
    ROLE_KEY,
    ROLE_PROSE,
    /* Short text, which is also sorted and faceted. */
    ROLE_LABEL,
    ROLE_KEYWORD,
    ROLE_I64,
    ROLE_U64,
    ROLE_F64,
    ROLE_DATE,
    ROLE_BOOL,
    ROLE_DENSE,
    ROLE_SPARSE,
    /* No type fits its shape. */
    ROLE_JSON,
    /* It is stored, but gets no field. */
    ROLE_UNINDEXED,
    /* An object whose members have fields, or a member of one that is only stored. */
    ROLE_NONE,
};

enum role choose_role(const struct column *column);

/* Whether it is a member of an object whose members get no fields. */
bool lies_in_shapeless(const struct column *column);

static inline bool role_is_number(enum role role)
{
    return role == ROLE_I64 || role == ROLE_U64 || role == ROLE_F64;
}

static inline bool role_is_string(enum role role)
{
    return role == ROLE_PROSE || role == ROLE_LABEL || role == ROLE_KEYWORD;
}

/* Whether its name or its values say that the digits are no quantity. */
bool is_code(const struct column *column);
