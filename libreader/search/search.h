/* Answers one request from one generation. */
#pragma once

#include <varve/reader.h>

#include "libreader/search/scratch.h"
#include "libreader/view/view.h"

varve_status search_view(const struct view *view, const varve_request *request,
                         struct scratch *scratch, varve_results **results, varve_error *err);
