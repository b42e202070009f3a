/* The summary and the tables of hotlock-diff. */
#pragma once

#include "compare/request.h"
#include "view/view.h"

Result *view_diff(const char *const *variants, size_t count, const DiffOptions *options,
                  const View *view, const ReadRequest *reading, GError **error);
